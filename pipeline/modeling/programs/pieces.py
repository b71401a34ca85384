"""What a running program has made: pieces, the sections that hold them, and the things that handles name."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np

from ....schemas.commands import Append, Modifier, Text, TextureHint
from ....schemas.programs import ObjectSnapshot
from ....schemas.replies import Order
from ...geometry.arrays import Array, concatenated_ranges
from ...geometry.boxes import CORNER_SIGNS, aabb
from ...geometry.transforms import apply
from ..model import Component, Geometry, Placements
from ..refinement import simple_faces

_DIRECTIONS = np.array([step for step in product(range(-2, 3), repeat=3) if max(map(abs, step)) == 2], float)
"""In which a mesh's outermost points are sought. Those bound it exactly along its axes, closely elsewhere."""
_SAMPLE = 2_000
"""About how many of a large mesh's vertices, or of many copies, are searched for those points."""
_MAX_RAY_TRIANGLES = 600_000
"""Of one piece's copies. Past it rays meet the boxes of the copies, and then one box round them all."""
_BOX_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
BooleanOperation = Literal["difference", "intersect", "union"]


@dataclass(eq=False)
class Piece:
    component: Component
    """For the copies of a prototype, or for a `command`, its geometry is only a box."""
    matrix: Array
    """To the world, or to its prototype's space."""
    line: int
    name: str | None = None
    """That the program gave it."""
    material: str | None = None
    prototype: "SectionDraft | None" = None
    command: Append | Text | Order | None = None
    """Makes the object, in place of a mesh."""
    modifiers: list[Modifier] = field(default_factory=list)
    cutters: list["Piece"] = field(default_factory=list)
    """Their matrices lead to this piece's own space."""
    operation: BooleanOperation = "difference"
    """What it does as a cutter."""
    shadow: Literal["cast", "only", "none"] = "cast"
    hidden: bool = False
    texture_hint: TextureHint | None = None

    @cached_property
    def _outline(self) -> Array:
        points = self.prototype.outline if self.prototype else outermost(self.component.geometry.vertices)
        if copies := self.component.copies:
            return outermost(_repeated(points, copies.matrices[_candidates(copies.matrices[:, :3, 3])]))
        return points

    def keep_copies(self, kept: Array) -> None:
        assert self.component.copies
        self.hidden = not kept.any()
        if not self.hidden:
            self.component = replace(self.component, copies=chosen(self.component.copies, kept))
            vars(self).pop("_outline", None)
            vars(self).pop("_triangles", None)

    def points(self) -> Array:
        """Its outermost points."""
        return apply(self.matrix, np.vstack([self._outline, *(tool.points() for tool in self._united)]))

    @property
    def _united(self) -> list["Piece"]:
        return [tool for tool in self.cutters if tool.operation == "union"]

    def triangles(self) -> Array:
        """For rays, as [triangle, corner, axis]."""
        return apply(self.matrix, np.vstack([self._triangles, *(tool.triangles() for tool in self._united)]))

    @cached_property
    def _triangles(self) -> Array:
        if self.prototype:
            corners = np.vstack([piece.triangles() for piece in self.prototype.shown()])
        else:
            corners = triangles_of(self.component.geometry)
        if not (copies := self.component.copies):
            return corners
        for shape in (corners, triangles_of(box_geometry(aabb(corners)))):
            if len(shape) * len(copies.matrices) <= _MAX_RAY_TRIANGLES:
                return _repeated(shape.reshape(-1, 3), copies.matrices).reshape(-1, 3, 3)
        return triangles_of(box_geometry(aabb(self._outline)))

    @property
    def mesh_faces(self) -> int:
        """Of one copy, subdivided."""
        return len(self.component.geometry.face_sizes) * 4**self.component.subdivisions

    def counts(self) -> tuple[int, int]:
        """The faces and the copies that it shows."""
        faces, inner = self.prototype.counts if self.prototype else (self.mesh_faces, 0)
        count = len(self.component.copies.matrices) if self.component.copies else 0
        return faces * max(count, 1), count * max(inner, 1)


@dataclass
class Effect:
    """Commands that one call gave, with positions in the world."""

    commands: list[Any]
    line: int
    removal: list[Any] = field(default_factory=list)
    """What takes them back, besides deleting the objects that they make."""
    verbatim: bool = False
    """The program wrote them out, so their names and units stay."""


@dataclass(eq=False)
class SectionDraft:
    name: str
    kind: Literal["section", "prototype", "setting"]
    lines: tuple[int, int]
    pieces: list[Piece] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    replaceable: bool = False
    """Its name was computed, so merging cannot find it, and a later section of the name takes its place."""
    calls: dict[str, int] = field(default_factory=dict)
    """How often it has called each function, from which their seeds follow."""

    def shown(self) -> list[Piece]:
        return [piece for piece in self.pieces if not piece.hidden]

    def points(self) -> Array:
        return np.vstack([piece.points() for piece in self.shown()])

    @cached_property
    def outline(self) -> Array:
        """Once it is complete, as are its `counts`."""
        return outermost(self.points())

    @cached_property
    def counts(self) -> tuple[int, int]:
        counts = [piece.counts() for piece in self.shown()]
        return sum(faces for faces, _ in counts), sum(copies for _, copies in counts)


@dataclass(eq=False)
class Thing:
    """What one call or one `with` block made, or one of the user's objects."""

    name: str
    pieces: list[Piece] = field(default_factory=list)
    object: ObjectSnapshot | None = None

    def shown(self) -> list[Piece]:
        """Or all of them, if all are hidden."""
        return [piece for piece in self.pieces if not piece.hidden] or self.pieces


def chosen(places: Placements, kept: Array) -> Placements:
    return Placements(places.matrices[kept], None if places.tints is None else places.tints[kept])


def base_of(points: Array) -> Array:
    """The middle of the bottom of their box."""
    low, high = aabb(points)
    return np.array([*(low + high)[:2] / 2, low[2]])


def outermost(points: Array) -> Array:
    if len(points) <= len(_DIRECTIONS):
        return points
    if len(points) > _SAMPLE:
        points = points.take(_candidates(points), axis=0)
    return points[np.unique((_DIRECTIONS @ points.T).argmax(1))]


def _candidates(points: Array) -> Array:
    """The indices of a sample, and of the extremes along each axis."""
    sample = np.arange(0, len(points), 1 + len(points) // _SAMPLE)
    return np.concatenate([sample, points.argmin(0), points.argmax(0)])


def _repeated(points: Array, matrices: Array) -> Array:
    return (points @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]).reshape(-1, 3)


def box_geometry(box: Array) -> Geometry:
    return Geometry.from_faces(np.where(CORNER_SIGNS < 0, box[0], box[1]), _BOX_QUADS)


def triangles_of(geometry: Geometry) -> Array:
    simple = simple_faces(geometry)
    sizes = simple.face_sizes
    starts = np.cumsum(sizes) - sizes
    seconds = concatenated_ranges(starts + 1, sizes - 2)
    fans = np.c_[np.repeat(starts, sizes - 2), seconds, seconds + 1]
    return simple.vertices[simple.corners[fans]].astype(float)
