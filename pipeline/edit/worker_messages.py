"""A conversation's own requests to the render worker, and their results."""

from ...schemas.base import Model
from ...schemas.jobs import SealedSpec, WorkerCopy, WorkerJob


class EditBriefingJob(WorkerJob):
    """Gathers what the builder is told."""

    scene: WorkerCopy
    selection: list[str]


class EditBriefing(Model):
    reference: str
    """Of the language and the library."""
    scene: str


class QuickPictureJob(WorkerJob):
    """Renders the camera's view with few samples, or an overview if there is no camera."""

    scene: WorkerCopy
    path: str


class EditProgramJob(WorkerJob):
    """Runs a turn's program, and tries its commands on the worker's copy."""

    scene: WorkerCopy
    number: int
    """Of the round."""
    program: str
    selection: list[str]


class EditChecksJob(WorkerJob):
    """Checks the scene. Only what the turn has added can fail it."""

    scene: WorkerCopy
    sealed: SealedSpec
    added: list[str]
