"""How a run did, and how the runs' predictions compare with their outcomes."""

from typing import Literal

from .base import Model
from .rating import Rating
from .state import Ruling, Status
from .verdicts import Forecast

Likeness = Literal[
    "good_match", "partial_match", "target_differs", "judged_alike", "gaps_left", "not_judged", "no_image"
]


class Correctness(Model):
    """The result's gates: checks of layers 1 to 4, but for those that are only listed or only warn."""

    passed: int
    total: int
    share: float | None
    """Missing if no check applied."""
    failures: list[str]
    rulings: list[Ruling]
    """The thresholds that the user changed, or kept when asked."""


class Autonomy(Model):
    interventions: int
    approvals: int
    automatic_approvals: int
    """Given by `--yes`."""


class SelfCorrection(Model):
    """Faults of the run's own rounds that its result no longer has, and those that the user found instead."""

    by_checks: int
    by_looking: int
    reported_after: int


class Cost(Model):
    seconds: float
    rounds: int
    render_seconds: float
    """How long the render worker was busy: fitting, rendering, checking and exporting."""
    input_tokens: int
    output_tokens: int
    usd: float
    unmetered_calls: int
    """Answered through the mailbox, where neither tokens nor money are known."""


class SelfScore(Model):
    """What the run's own judge or critic gave the result. It never counts as quality."""

    total: float
    out_of: int

    @property
    def on_rating_scale(self) -> float:
        return round(1 + 4 * self.total / self.out_of, 2)


class Scorecard(Model):
    status: Status
    replay: bool
    round: int | None
    """The one that is scored: the result, or else the round that the run stands at."""
    likeness: Likeness
    """Whether it looks like its image: by the fit's measure with no model, or else by the run's critic."""
    correctness: Correctness
    autonomy: Autonomy
    self_correction: SelfCorrection
    cost: Cost
    quality: float | None
    """The mean blind rating, from 1 to 5. Missing means not rated."""
    ratings: list[Rating]
    self_score: SelfScore | None
    forecast: Forecast | None


class Bias(Model):
    """A prediction less the blind rating, over the runs that have both."""

    runs: int
    mean: float
    mean_absolute: float


class Outcomes(Model):
    """The means of the runs that were predicted to be equally difficult."""

    difficulty: int
    runs: int
    share_done: float
    rounds: float
    interventions: float
    usd: float
    quality: float | None


class Calibration(Model):
    self_score: Bias | None
    readiness: Bias | None
    by_difficulty: list[Outcomes]
