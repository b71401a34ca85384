"""An asset's own requests to the render worker, and their results."""

from ...schemas.assembly import Base, Layout
from ...schemas.base import Model
from ...schemas.checks import Check
from ...schemas.jobs import Terms, WorkerJob
from ...schemas.parts import Parts
from ...schemas.receipts import Receipt


class RunFolderJob(WorkerJob):
    folder: str


class SelectionJob(RunFolderJob):
    names: list[str]


class PhotoFitJob(RunFolderJob):
    parts: Parts
    height: float | None = None


class SpecJob(RunFolderJob):
    layout: Layout
    height: float | None = None
    own_meshes: bool


class RecheckJob(RunFolderJob):
    number: int
    terms: Terms


class AssembleJob(RunFolderJob):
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


class ExportJob(RunFolderJob):
    number: int
    terms: Terms
    out: str
    base: Base


class PublishJob(WorkerJob):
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
