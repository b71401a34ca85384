"""The values and the base models that several commands share."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Model, Name, Number, Vec3

MAX_COPIES = 2_000
MAX_POINTS = 200_000

Positive = Annotated[float, Field(gt=0, le=1e6)]
Unit = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[list[Annotated[float, Field(ge=0, le=1e6)]], Field(min_length=3, max_length=3)]
Segments = Annotated[int, Field(ge=3, le=256)]
ArrayFile = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
"""The hash that names a file in the run folder's `arrays/`."""
Shadow = Literal["cast", "only", "none"]
Hdri = Literal["city", "courtyard", "forest", "interior", "night", "studio", "sunrise", "sunset"]
Value = bool | Number | Annotated[str, Field(max_length=255)] | Annotated[list[Number], Field(max_length=4)]


class Setting(Model):
    name: Name
    value: Value


class NewObject(Model):
    name: Name
    """Must not be in use."""
    location: Vec3 = [0, 0, 0]
    rotation: Vec3 = [0, 0, 0]
    """XYZ Euler."""
    parent: Name | None = None
    """Location and rotation stay in world space."""
