"""What the builder and the photo's analyst answer."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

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
    fit: bool
    """False only if the user's notes ask for a look that the target lacks, which the fit would undo."""
    leave: list[str]
    """Objects that the user's notes ask to leave alone; the fit will too."""


class Build(Model):
    """What is accepted from a builder: a `ProgramReply` with any field but its plan left out, or commands."""

    forecast: Forecast | None = None
    plan: Annotated[str, Field(max_length=20_000)]
    edits: Annotated[list[TextEdit], Field(max_length=500)] = []
    program: str = ""
    commands: Annotated[list[BuilderCommand], Field(max_length=1_000)] = []
    """Instead of a program and edits. They are applied as they are, and join no program."""
    fit: bool = True
    leave: list[Name] = []

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.commands and (self.program or self.edits):
            raise ValueError("give a program or commands, not both")
        if not (self.commands or self.model_fields_set & {"program", "edits"}):
            raise ValueError("program: Field required")
        return self
