"""Commands that make one object from a few numbers or from a GLB file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..base import Name, Vec2, Vec3
from .fields import (
    MAX_POINTS,
    NewObject,
    Positive,
    Segments,
    Size,
    Unit,
)


class NewShape(NewObject):
    material: Name | None = None
    bevel: Annotated[float, Field(ge=0, le=1e3)] = 0
    """Rounds the sharp edges by this width."""
    smooth: bool = True
    """Shade smooth, keeping edges over 35 degrees sharp."""


class Primitive(NewShape):
    """A basic shape that fills `size` and is centred on `location`. An `empty` groups other objects."""

    op: Literal["primitive"] = "primitive"
    shape: Literal["cube", "plane", "sphere", "icosphere", "cylinder", "cone", "torus", "monkey", "empty"]
    size: Size = [1, 1, 1]
    """Full extents. A torus's third value is its tube's thickness."""
    segments: Segments = 48
    """Around. An icosphere has 20 faces at 4, 80 at 8 and 320 at 16."""
    taper: Unit | None = None
    """Top radius over bottom radius, for a cylinder or cone."""


class Mesh(NewShape):
    """A mesh from vertices and faces (counter-clockwise from outside)."""

    op: Literal["mesh"] = "mesh"
    vertices: Annotated[list[Vec3], Field(min_length=3, max_length=MAX_POINTS)]
    faces: Annotated[
        list[Annotated[list[int], Field(min_length=3)]], Field(min_length=1, max_length=MAX_POINTS)
    ]

    @model_validator(mode="after")
    def _faces_use_vertices(self) -> Self:
        for index, face in enumerate(self.faces):
            if len(set(face)) < len(face) or min(face) < 0 or max(face) >= len(self.vertices):
                raise ValueError(f"face {index} needs distinct indices from 0 to {len(self.vertices) - 1}")
        return self


class Lathe(NewShape):
    """Spins a profile about Z: vases, bowls, bottles, legs, lampshades."""

    op: Literal["lathe"] = "lathe"
    profile: Annotated[list[Vec2], Field(min_length=2, max_length=500)]
    """[radius, z] points. Radius 0 closes an end."""
    curved: bool = False
    """Pass a smooth curve through the points."""
    segments: Segments = 48


class Extrude(NewShape):
    """Raises a closed outline in XY from z = 0 to `depth`."""

    op: Literal["extrude"] = "extrude"
    outline: Annotated[list[Vec2], Field(min_length=3, max_length=2_000)]
    depth: Positive
    curved: bool = False


class Sweep(NewShape):
    """A tube along a path: handles, stems, cables, rails."""

    op: Literal["sweep"] = "sweep"
    path: Annotated[list[Vec3], Field(min_length=2, max_length=500)]
    radius: Positive
    end_radius: Positive | None = None
    curved: bool = True
    closed: bool = False
    segments: Segments = 16


class Text(NewShape):
    """Centred lettering in XY. Rotation [90, 0, 0] stands it up, facing -Y."""

    op: Literal["text"] = "text"
    body: Annotated[str, Field(min_length=1, max_length=1_000)]
    height: Positive = 1
    depth: Annotated[float, Field(ge=0, le=1e3)] = 0
    fit: Annotated[list[Positive], Field(min_length=2, max_length=2)] | None = None
    """A width and a height, which the letters are stretched to fill."""


class Import(NewObject):
    """A GLB file from the run folder, under an empty at its floor centre."""

    op: Literal["import"] = "import"
    file: Name
    """Relative to the run folder."""
    height: Positive | None = None
