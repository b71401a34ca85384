"""What the fit is asked, and what it finds."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Model, Name, Number
from .calls import Picture
from .commands import Property, Set
from .scope import Scope

MODELERS = 3
"""How many builders may work beside the first."""
Pin = Literal["colors", "light", "camera", "placement"]
PixelBox = Annotated[list[Number], Field(min_length=4, max_length=4)]
"""Left, top, right and bottom in the target."""


class Departures(Model):
    """Where the scene is meant to differ from the target, as the builders have said."""

    leave: list[Name] = []
    """Objects and materials that stay as they are."""
    pins: list[Pin] = []
    masks: list[PixelBox] = []

    def joined(self, other: "Departures") -> "Departures":
        return Departures(
            leave=list(dict.fromkeys(self.leave + other.leave)),
            pins=list(dict.fromkeys(self.pins + other.pins)),
            masks=self.masks + [box for box in other.masks if box not in self.masks],
        )


class FitOptions(Model):
    departures: Departures = Departures()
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


class Assignment(Model):
    """The sections that one modeler gets, and enlarged pictures of them."""

    sections: list[str]
    pictures: list[Picture]


class Measurements(Model):
    """How a screenshot differs from the target, for builders and critics."""

    text: str
    pictures: list[Picture]
    critic_pictures: list[Picture] = []
    """What a critic is shown instead, if there are any."""
    assignments: list[Assignment] = []
