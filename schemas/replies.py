"""What the builder and the photo's analyst answer."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .base import Model, Name
from .commands import AnyCommand, NewObject, Positive
from .fit import Departures, Pin, PixelBox
from .parts import Parts
from .verdicts import Forecast


class Order(NewObject):
    """Buys a generated mesh of an object in the target. `location` is the middle of its base."""

    op: Literal["order"] = "order"
    description: Annotated[str, Field(min_length=3, max_length=1_000)]
    """Which object, and how it looks. The same words again reuse the same mesh."""
    pixel_box: PixelBox
    """Left, top, right and bottom in the target."""
    height: Positive


BuilderCommand = Annotated[AnyCommand | Order, Field(discriminator="op")]


class Analysis(Parts):
    forecast: Forecast | None = None
    """Always give it."""


class TextEdit(Model):
    """Replaces a passage of the program."""

    old: Annotated[str, Field(min_length=1)]
    """Its exact text, which must occur just once."""
    new: str


class ProgramReply(Model):
    forecast: Forecast
    plan: str
    """What you change and why, in a few sentences."""
    edits: list[TextEdit]
    """Small changes to the program as it stands. Empty if there are none."""
    program: str
    """Python, merged into the program by name after the edits. Empty if the edits are all."""
    leave: list[str]
    """Objects and materials that the user's notes set, or ask to leave alone; the fit will too."""
    pins: list[Pin]
    """What the user's notes change all over the picture, which the fit would undo. Otherwise empty."""
    masks: list[PixelBox]
    """Left, top, right, bottom of each place where the user's notes depart from the target, if any."""


class Build(Model):
    """What is accepted from a builder: a `ProgramReply` with any field but its plan left out, or commands."""

    forecast: Forecast | None = None
    plan: Annotated[str, Field(max_length=20_000)]
    edits: Annotated[list[TextEdit], Field(max_length=500)] = []
    program: str = ""
    commands: Annotated[list[BuilderCommand], Field(max_length=1_000)] = []
    """Instead of a program and edits. They are applied as they are, and join no program."""
    fit: bool = True
    """False turns the fit off for this round, if the user has given notes."""
    leave: list[Name] = []
    pins: list[Pin] = []
    masks: Annotated[list[PixelBox], Field(max_length=100)] = []

    @property
    def departures(self) -> Departures:
        return Departures(leave=self.leave, pins=self.pins, masks=self.masks)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.commands and (self.program or self.edits):
            raise ValueError("give a program or commands, not both")
        if not (self.commands or self.model_fields_set & {"program", "edits"}):
            raise ValueError("program: Field required")
        return self


class AskedEditReply(Model):
    program: str
    """Python that makes the change. Empty if you only answer or ask."""
    say: str
    """To the user, in their language: a sentence on what you did, or your answer, or your question."""
    asks: bool
    """True if you need the user's answer before you can act."""
    look_again: bool
    """True if you must see a render to know that the change is right."""


class EditReply(Model):
    """What is accepted from an editor: an `AskedEditReply` with any field but `say` left out."""

    program: str = ""
    say: Annotated[str, Field(min_length=1, max_length=4_000)]
    asks: bool = False
    look_again: bool = False
