"""A match's own requests to the render worker, and their results."""

from ...schemas.base import Model
from ...schemas.checks import Check
from ...schemas.fit import FitOptions
from ...schemas.jobs import Terms, WorkerCopy, WorkerJob
from ...schemas.receipts import Receipt

MEASUREMENTS = "measurements.json"
"""The file that an `AssessJob` writes into its folder."""


class ImportTargetJob(WorkerJob):
    scene: WorkerCopy
    source: str


class FitJob(WorkerJob):
    scene: WorkerCopy
    options: FitOptions


class AssessJob(WorkerJob):
    scene: WorkerCopy
    terms: Terms
    receipt: Receipt
    measure_into: str | None = None
    """A folder for the measurements, if an agent will want them."""


class Assessment(Model):
    error: float
    checks: list[Check]
