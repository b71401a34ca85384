"""Messages between the driver and its workers. Paths in them are absolute; they are not kept."""

from typing import Any

from .base import Model
from .calls import Request
from .checks import Check
from .commands import Set
from .fit import FitOptions
from .scope import Scope
from .transactions import Receipt, Screenshot, Transaction


class Job(Model):
    """A worker picks the handler by the class's name."""


class Done(Model):
    value: Any = None
    error: str | None = None
    bad_input: bool = False


class Progress(Model):
    fraction: float = 0
    stage: str = ""
    commands: list[Set] | None = None
    """The fit's best so far."""


class Text(Model):
    text: str


class AskJob(Job):
    folder: str
    request: Request
    prompt: str
    sources: list[str]
    """Where each of the request's pictures is copied from."""
    ceiling: float
    """The most that the call can cost."""
    repeat: int
    """How many earlier calls of the run had this step."""


class ImportImageJob(Job):
    source: str
    destination: str


class Mirror(Model):
    """The scene that a job wants: a saved copy, brought to a list of transactions."""

    snapshot: str
    version: int
    folder: str
    owner: str
    scope: Scope
    frame: tuple[int, int]
    transactions: list[str]


class InspectJob(Job):
    mirror: Mirror


class TrialJob(Job):
    mirror: Mirror
    transaction: Transaction


class FitJob(Job):
    mirror: Mirror
    options: FitOptions


class ScreenshotJob(Job):
    mirror: Mirror
    command: Screenshot


class AssessJob(Job):
    mirror: Mirror
    receipt: Receipt
    measure_into: str | None = None
    """A folder for the measurements, if an agent will want them."""


class Assessment(Model):
    error: float
    checks: list[Check]
