"""A match's own requests to the render worker, and their results."""

from ...schemas.base import Model
from ...schemas.camera import CameraMarks, SolvedCamera
from ...schemas.checks import Check
from ...schemas.fit import FitOptions, Measurements
from ...schemas.jobs import SealedSpec, WorkerCopy, WorkerJob
from ...schemas.receipts import Receipt
from ...schemas.replies import BuilderCommand
from ...schemas.spec import Spec
from ...schemas.textures import TextureOptions

MEASUREMENTS = "measurements.json"
"""The file that an `AssessJob` writes into its folder."""
GUIDE = "guide"
"""The folder of a run that holds the aids to reading its target."""
BACKGROUND_PHOTO = "photo.jpg"
"""The target as a solved camera's background image."""


class ImportTargetJob(WorkerJob):
    """Converts the target, and works out what belongs behind the scene's transparent pixels."""

    scene: WorkerCopy
    source: str


class BriefingJob(WorkerJob):
    """Gathers what a builder is told that would take too long in the user's Blender."""

    scene: WorkerCopy
    may_order: bool
    textures: bool = False
    exif_lens: float | None = None


class Briefing(Model):
    reference: str
    """Of the language and the library."""
    guide: Measurements
    """Its pictures are in `GUIDE`."""
    scene: str


class ProgramJob(WorkerJob):
    """Runs a builder's program, and tries what it changes on the worker's copy. Paths are absolute."""

    scene: WorkerCopy
    number: int
    """Of the round."""
    program: str
    snapshot: str
    """The file of the scene that the program sees."""
    origin: list[str] | None = None
    """If given, that file is first written from the scene at these transactions."""
    before: str | None = None
    """The file of the compiled program that the scene holds."""
    compiled: str
    """Where this one goes, if it works."""
    spec: Spec


class FitJob(WorkerJob):
    """Runs the numeric fit, and reports its best commands so far as progress."""

    scene: WorkerCopy
    options: FitOptions


class TextureJob(WorkerJob):
    """Makes textures from the target, and leaves their files in the run folder."""

    scene: WorkerCopy
    options: TextureOptions


class LookJob(WorkerJob):
    """Reads the target's light, and solves the scene's for it."""

    scene: WorkerCopy


class CameraJob(WorkerJob):
    """Solves the target's camera for the scene."""

    scene: WorkerCopy
    marks: CameraMarks | None = None
    exif_lens: float | None = None
    original: str | None = None
    """The user's own file, from which `BACKGROUND_PHOTO` is made."""


class CameraPlan(Model):
    camera: SolvedCamera
    commands: list[BuilderCommand] = []
    grid: Receipt | None = None


class AssessJob(WorkerJob):
    """Checks the scene, and compares its screenshot with the target."""

    scene: WorkerCopy
    sealed: SealedSpec
    receipt: Receipt
    measure_into: str | None = None
    """A folder for the measurements, if an agent will want them."""
    for_judge: bool = False
    """Also render a second view there."""
    compares: bool = True
    """False if the target's pixels are not what the screenshot should show."""


class Assessment(Model):
    error: float | None
    checks: list[Check]
