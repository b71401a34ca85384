"""A match's own requests to the render worker, and their results."""

from ...schemas.base import Model
from ...schemas.checks import Check
from ...schemas.fit import FitOptions
from ...schemas.jobs import SealedSpec, WorkerCopy, WorkerJob
from ...schemas.receipts import Receipt

MEASUREMENTS = "measurements.json"
"""The file that an `AssessJob` writes into its folder."""


class ImportTargetJob(WorkerJob):
    """Converts the target, and works out what belongs behind the scene's transparent pixels."""

    scene: WorkerCopy
    source: str


class FitJob(WorkerJob):
    """Runs the numeric fit, and reports its best commands so far as progress."""

    scene: WorkerCopy
    options: FitOptions


class AssessJob(WorkerJob):
    """Checks the scene, and compares its screenshot with the target."""

    scene: WorkerCopy
    sealed: SealedSpec
    receipt: Receipt
    measure_into: str | None = None
    """A folder for the measurements, if an agent will want them."""
    for_judge: bool = False
    """Also render a second view there."""


class Assessment(Model):
    error: float
    checks: list[Check]
