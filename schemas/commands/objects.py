"""Commands that copy, group, delete and reshape objects."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Model, Name, Number, Vec2, Vec3
from .fields import MAX_COPIES, Positive, Setting, Unit


class Duplicate(Model):
    """Copies an object with its children. These transforms are relative to its parent, as in `set`."""

    op: Literal["duplicate"] = "duplicate"
    object: Name
    name: Name
    location: Vec3 | None = None
    rotation: Vec3 | None = None
    scale: Vec3 | None = None


class Array(Model):
    """A row or ring of copies, named <object>_2 and up."""

    op: Literal["array"] = "array"
    object: Name
    count: Annotated[int, Field(ge=2, le=MAX_COPIES)]
    """With the original."""
    offset: Vec3 = [0, 0, 0]
    turn: Number = 0
    """Degrees about Z for each step, around `center`."""
    center: Vec3 | None = None


class Scatter(Model):
    """Copies standing at random on the upward faces of a surface, named <object>_2 and up."""

    op: Literal["scatter"] = "scatter"
    object: Name
    on: Name
    count: Annotated[int, Field(ge=1, le=MAX_COPIES)]
    center: Vec2 | None = None
    radius: Positive | None = None
    """Keep within this distance of `center`, in XY."""
    spacing: Annotated[float, Field(ge=0, le=1e6)] = 0
    scale_spread: Annotated[float, Field(ge=0, le=0.9)] = 0.2
    seed: Annotated[int, Field(ge=0)] = 0


class Parent(Model):
    """Parents an object, or frees it, without moving it."""

    op: Literal["parent"] = "parent"
    object: Name
    to: Name | None = None


class Delete(Model):
    """Deletes an object that the run made, with its children. The user's objects are hidden instead."""

    op: Literal["delete"] = "delete"
    object: Name


class Collection(Model):
    """Moves objects into a collection, which is made if needed."""

    op: Literal["collection"] = "collection"
    name: Name
    objects: list[Name] = []


class Modifier(Model):
    """Adds a modifier, or changes the one of that name."""

    op: Literal["modifier"] = "modifier"
    object: Name
    type: Literal[
        "ARRAY", "BEVEL", "BOOLEAN", "CAST", "DECIMATE", "DISPLACE", "MIRROR", "SIMPLE_DEFORM",
        "SMOOTH", "SOLIDIFY", "SUBSURF", "WELD", "WIREFRAME",
    ]  # fmt: skip
    name: Name | None = None
    settings: list[Setting] = []
    """By Blender's Python names; objects by name. DISPLACE also takes `noise_scale`."""


class ShapeKey(Model):
    """Adds a shape key that scales, then shifts, the vertices near a point (object space)."""

    op: Literal["shape_key"] = "shape_key"
    object: Name
    name: Name
    offset: Vec3 = [0, 0, 0]
    scale: Vec3 = [1, 1, 1]
    center: Vec3 = [0, 0, 0]
    radius: Positive | None = None
    """The effect fades to nothing at this distance; the whole mesh if not given."""
    value: Unit = 1
