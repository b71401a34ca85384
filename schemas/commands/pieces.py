"""Commands that programs compile to: sections, prototypes, and their pieces from array files."""

from typing import Annotated, Literal

from pydantic import Field

from ..base import Model, Name, Vec3
from .fields import ArrayFile, NewObject, Shadow


class Section(Model):
    """An empty that stands for one thing, whose pieces are its children. Removed by `delete`.

    If the run has made one of this name, it loses its pieces and takes this transform.
    """

    op: Literal["section"] = "section"
    name: Name
    location: Vec3 = [0, 0, 0]
    rotation: Vec3 = [0, 0, 0]


class Prototype(Model):
    """A section at the origin that shows only through `instances`. Replacing it changes them."""

    op: Literal["prototype"] = "prototype"
    name: Name


class NewPiece(NewObject):
    scale: Vec3 = [1, 1, 1]
    shadow: Shadow = "cast"
    """`only` hides it from all but shadow rays."""


class MeshFile(NewPiece):
    """A mesh from an array file. Objects of the same file, material and angle share their data."""

    op: Literal["mesh_file"] = "mesh_file"
    file: ArrayFile
    material: Name | None = None
    smooth_angle: Annotated[float, Field(ge=0, le=180)] = 35
    """Edges that bend more are shaded sharp."""
    bevel: Annotated[float, Field(ge=0, le=1e3)] = 0
    subdivisions: Annotated[int, Field(ge=0, le=5)] = 0
    placements: ArrayFile | None = None
    """If given, the mesh shows only as instances at these places, in the object's space."""


class Append(NewObject):
    """The objects of a library asset, from the run's copy of it, under an empty."""

    op: Literal["append"] = "append"
    file: ArrayFile
    """Its name in the run folder's `library/`."""
    origin: Vec3 = [0, 0, 0]
    """The asset's point that goes to `location`."""
    scale: Vec3 = [1, 1, 1]


class Instances(NewPiece):
    """One object that shows a prototype at many places, which are in the object's space."""

    op: Literal["instances"] = "instances"
    prototype: Name
    placements: ArrayFile
