"""What the asset critic answers."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from .base import Model, Name, Vec3
from .parts import MAX_PARTS, Joint, JointType, Shape

PASS_SCORE = 85
"""Of the critic's 100."""


class PartCritique(Model):
    name: Name
    size_ok: bool
    position_ok: bool
    orientation_ok: bool
    comment: Annotated[str, Field(max_length=600)] = ""
    """What is wrong, with a direction and an amount; empty if nothing is."""
    corrected_world_size: Vec3 | None = None
    """The whole new size, not a change."""
    corrected_world_center: Vec3 | None = None
    """At rest, with every joint shut. Its children move with it."""
    suggested_rotation_delta: Vec3 | None = None
    """XYZ degrees in world space. About the joint's own axis, it changes how far the part is open."""
    joint_type: JointType | None = None
    joint: Joint | None = None
    """Only the fields to change."""
    shape: Shape | None = None
    """Only the fields to change. `pieces` replaces all of the part's pieces."""
    locked: bool = False
    """True once its numbers are right: nothing will change them again."""

    @property
    def moves(self) -> bool:
        """Whether it changes any of the part's numbers."""
        boxes = (
            self.corrected_world_size,
            self.corrected_world_center,
            any(self.suggested_rotation_delta or ()),
        )
        return any((*boxes, self.joint_type, self.joint and self.joint.model_fields_set))


class Critique(Model):
    reasoning: Annotated[str, Field(max_length=4_000)]
    """What you see, before you score."""
    score: Annotated[float, Field(ge=0, le=100)]
    parts: Annotated[list[PartCritique], Field(max_length=MAX_PARTS)]
    """One entry for each part."""

    @model_validator(mode="after")
    def _one_entry_each(self) -> Self:
        names = [part.name for part in self.parts]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f'"{twice}" has two entries: put all that concerns it into one')
        return self
