"""What the fit is asked, and what it finds."""

from typing import Literal

from .base import Model
from .calls import Picture
from .commands import Property, Set
from .scope import Scope


class FitOptions(Model):
    scope: Scope = Scope()
    owner: str = ""
    """The run's id, by which its own objects are told from the user's."""
    requested: list[Property] = []
    """Properties that the builder asked to have solved, besides those the fit picks itself."""
    built: bool = False
    """Whether a builder made the scene for this target, so that it is never taken to show something else."""
    seconds: float | None = None
    """Return the best so far after this long."""


class MatchQuality(Model):
    """How like the target a fit left the scene."""

    level: Literal["good", "partial", "unrelated"]
    explanation: str = ""
    """How much is left, where, and what would help."""


class FitResult(Model):
    commands: list[Set]
    """Empty if nothing gives a clear gain."""
    error_before: float
    error_after: float
    converged: bool
    """Whether fitting again would gain nothing."""
    quality: MatchQuality | None = None
    """Missing if the time ran out."""
    warnings: list[str] = []
    findings: list[str] = []
    """What was wrong, in short sentences."""


class Measurements(Model):
    """How a screenshot differs from the target, for builders and critics."""

    text: str
    pictures: list[Picture]
    critic_pictures: list[Picture] = []
    """What a critic is shown instead, if there are any."""
