"""What the builder and the photo's analyst answer."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Model, Name, Number
from .commands import AnyCommand, NewObject, Positive
from .parts import Parts
from .verdicts import Forecast


class Order(NewObject):
    """Buys a generated mesh of an object in the target. `location` is the middle of its base."""

    op: Literal["order"] = "order"
    description: Annotated[str, Field(min_length=3, max_length=1_000)]
    """Which object, and how it looks. The same words again reuse the same mesh."""
    pixel_box: Annotated[list[Number], Field(min_length=4, max_length=4)]
    """Left, top, right and bottom in the target."""
    height: Positive


BuilderCommand = Annotated[AnyCommand | Order, Field(discriminator="op")]


class Analysis(Parts):
    forecast: Forecast | None = None
    """Always give it."""


class Build(Model):
    forecast: Forecast | None = None
    """Always give it."""
    plan: Annotated[str, Field(max_length=4_000)]
    """What these commands change and why, in a few sentences."""
    commands: Annotated[list[BuilderCommand], Field(min_length=1, max_length=1_000)]
    fit: bool = True
    """False only if the user's notes ask for a look that the target lacks, which the fit would undo."""
    leave: list[Name] = []
    """Objects that the user's notes ask to leave alone; the fit will too."""
