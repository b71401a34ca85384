"""Messages between the driver and its workers. Paths in them are absolute; they are not kept."""

from typing import Any

from .assembly import Base, Layout
from .base import Model
from .calls import Outcome, ProviderName, Request
from .checks import Check
from .commands import Set
from .fit import FitOptions
from .parts import Parts
from .receipts import Receipt
from .scope import Scope
from .spec import Spec
from .transactions import Screenshot, Transaction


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


class TextResult(Model):
    text: str


class AskJob(Job):
    folder: str
    provider: ProviderName
    request: Request
    bought: Outcome | None = None
    """Set to collect what an earlier job ordered."""
    prompt: str = ""
    sources: list[str] = []
    """Where each of the request's pictures is copied from."""
    ceiling: float = 0
    """The most that the call can cost."""
    repeat: int = 0
    """How many earlier calls of the run had this step."""


class ProbeJob(Job):
    """Tries the agent worker's connection, at no cost."""


class Probe(Model):
    works: bool
    message: str
    models: list[str] = []
    """What the server offers."""


class ImportImageJob(Job):
    source: str
    destination: str
    whole: str | None = None


class Mirror(Model):
    """The scene that a job wants: a saved copy, brought to a list of transactions."""

    snapshot: str
    version: int
    folder: str
    owner: str
    scope: Scope
    frame: tuple[int, int]
    transactions: list[str]


class ImportTargetJob(Job):
    mirror: Mirror
    source: str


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


class Terms(Model):
    """The sealed spec, and the assertions that the user has ruled on."""

    spec: Spec
    ruled: list[str]
    version: int


class DigestJob(Job):
    """Writes what the mirror's meshes are to a file."""

    mirror: Mirror
    file: str


class RebuildJob(Job):
    """Checks the mirror's meshes against such a file."""

    mirror: Mirror
    file: str


class AssessJob(Job):
    mirror: Mirror
    terms: Terms
    receipt: Receipt
    measure_into: str | None = None
    """A folder for the measurements, if an agent will want them."""


class Assessment(Model):
    error: float
    checks: list[Check]


class CheckJob(Job):
    file: str
    spec: Spec | None = None
    mirror: bool = False


class ReportJob(Job):
    folder: str


class BlindJob(Job):
    base: str
    references: str


class AssetJob(Job):
    folder: str


class SelectionJob(AssetJob):
    names: list[str]


class PhotoFitJob(AssetJob):
    parts: Parts
    height: float | None = None


class SpecJob(AssetJob):
    layout: Layout
    height: float | None = None
    own_meshes: bool


class RecheckJob(AssetJob):
    number: int
    terms: Terms


class AssembleJob(AssetJob):
    number: int
    terms: Terms
    layout: Layout
    height: float | None = None
    unfitted: list[str] = []


class Assembled(Model):
    checks: list[Check]
    receipt: Receipt
    notes: list[str]
    warnings: list[str]


class ExportJob(AssetJob):
    number: int
    terms: Terms
    out: str
    base: Base


class PublishJob(Job):
    source: str
    out: str
    approved: bool = False
    """Whether the user has agreed that their edited files are replaced, once they are copied."""


class Published(Model):
    edited: dict[str, str] = {}
    """The hashes of the user's files that are in the way. If there are any, nothing was written."""
    backup: str | None = None
    """The subfolder to which the earlier export was copied."""


class Exported(Model):
    sound: bool
    """Whether all that was written passes. A Blender without USD fails a check, but writes the rest."""
    checks: list[Check]
    notes: list[str]
