"""An asset's own requests to the render worker, and their results."""

from ...schemas.assembly import Base, Layout
from ...schemas.base import Model
from ...schemas.checks import Check
from ...schemas.jobs import SealedSpec, WorkerJob
from ...schemas.parts import Parts
from ...schemas.receipts import Receipt


class RunFolderJob(WorkerJob):
    """A job that reads its further inputs from the run folder."""

    folder: str


class SelectionJob(RunFolderJob):
    """Makes parts of these objects of the starting scene."""

    names: list[str]


class PhotoFitJob(RunFolderJob):
    """Fits the parts and a camera to the photo."""

    parts: Parts
    height: float | None = None


class SpecJob(RunFolderJob):
    """Derives the spec from the approved parts."""

    layout: Layout
    height: float | None = None
    own_meshes: bool


class RecheckJob(RunFolderJob):
    """Rebuilds a round and checks it against a changed spec."""

    number: int
    sealed: SealedSpec


class AssembleJob(RunFolderJob):
    """Makes a round: fits, builds, checks and renders a layout."""

    number: int
    sealed: SealedSpec
    layout: Layout
    height: float | None = None
    unfitted: list[str] = []
    """The parts that the photo fit must leave as they are."""


class Assembled(Model):
    checks: list[Check]
    receipt: Receipt
    notes: list[str]
    warnings: list[str]


class ExportJob(RunFolderJob):
    """Rebuilds a round, exports it to a staging folder and checks the files."""

    number: int
    sealed: SealedSpec
    out: str
    base: Base


class PublishJob(WorkerJob):
    """Moves a staged export into the user's folder."""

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
