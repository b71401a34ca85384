"""Messages between the driver and its workers. Paths in them are absolute; they are not kept."""

from typing import Any

from .base import Model
from .calls import Outcome, ProviderName, Request
from .commands import Set
from .scope import Scope
from .spec import Spec
from .transactions import Screenshot, Transaction


class WorkerJob(Model):
    """A request to a worker process, which picks the handler by the class's name."""


class Done(Model):
    """A worker's answer: the job's result, or a sentence on why there is none."""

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


class AskJob(WorkerJob):
    """Sends one call to a provider."""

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


class ProbeJob(WorkerJob):
    """Tries the agent worker's connection, at no cost."""


class KeychainJob(WorkerJob):
    """Puts the connection's key in the system's keychain, or with none takes it out."""

    variable: str


class Probe(Model):
    works: bool
    message: str
    models: list[str] = []
    """What the server offers."""


class ImportImageJob(WorkerJob):
    """Converts an image into a plain sRGB PNG of limited size, and with `whole` into a full-size one too."""

    source: str
    destination: str
    whole: str | None = None


class WorkerCopy(Model):
    """The scene that a job wants: a saved copy, brought to a list of transactions."""

    snapshot: str
    version: int
    folder: str
    owner: str
    scope: Scope
    frame: tuple[int, int]
    transactions: list[str]


class InspectJob(WorkerJob):
    """Summarizes the scene in words, for an agent."""

    scene: WorkerCopy


class TrialJob(WorkerJob):
    """Applies a transaction to the worker's copy, to see whether it works."""

    scene: WorkerCopy
    transaction: Transaction


class CompileJob(WorkerJob):
    """Runs a program that stands alone, and tries its commands on the worker's copy."""

    scene: WorkerCopy
    number: int
    """With which its transaction's id starts."""
    program: str


class TriedProgram(Model):
    transaction: Transaction | None = None
    """None if it changes nothing."""
    printed: str = ""


class ScreenshotJob(WorkerJob):
    scene: WorkerCopy
    command: Screenshot


class SealedSpec(Model):
    """The sealed spec, and the assertions that the user has ruled on."""

    spec: Spec
    ruled: list[str]
    version: int


class DigestJob(WorkerJob):
    """Writes what the scene's meshes are to a file."""

    scene: WorkerCopy
    file: str


class RebuildJob(WorkerJob):
    """Checks the scene's meshes against such a file."""

    scene: WorkerCopy
    file: str


class CheckJob(WorkerJob):
    """Checks a file, or with `mirror` a saved copy of the open scene."""

    file: str
    spec: Spec | None = None
    mirror: bool = False


class ReportJob(WorkerJob):
    """Writes a run's `report.html`."""

    folder: str


class BlindJob(WorkerJob):
    """Serves a blind rating of the runs under `base`, until the rater is done."""

    base: str
    references: str
