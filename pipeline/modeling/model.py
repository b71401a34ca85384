"""What the library returns: meshes as arrays, with their materials and copies. Metres; +Z is up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ...schemas.commands import Material
from ..geometry.arrays import Array

TINT = "tint"
"""The attribute, on vertices and on instances, by which the library's materials vary their colour.

It holds the factor less 1, so that a mesh without it keeps the material's own colour.
"""


@dataclass(frozen=True)
class Geometry:
    """A polygon mesh. Faces wind counter-clockwise, seen from outside."""

    vertices: Array
    corners: Array
    """The vertex indices of all faces, one face after another."""
    face_sizes: Array
    uvs: Array | None = None
    """For each corner. Where it can, a generator gives them in metres, with U along the grain."""
    tints: Array | None = None
    """For each vertex, linear RGB factors on the material's colour."""

    @classmethod
    def from_faces(cls, vertices: ArrayLike, *faces: ArrayLike) -> "Geometry":
        """Each array of `faces` has one row for each face, so its faces are all of one size."""
        groups = [np.atleast_2d(np.asarray(group, np.int32)) for group in faces]
        return cls(
            np.asarray(vertices, np.float32).reshape(-1, 3),
            np.concatenate([group.ravel() for group in groups]),
            np.concatenate([np.full(len(group), group.shape[1], np.int32) for group in groups]),
        )

    def transformed(self, matrix: Array) -> "Geometry":
        """By a 4x4 matrix that does not mirror."""
        return replace(self, vertices=(self.vertices @ matrix[:3, :3].T + matrix[:3, 3]).astype(np.float32))


def joined(pieces: Sequence[Geometry]) -> Geometry:
    """One mesh of them all, with no vertices merged."""
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])])
    uvs = tints = None
    if any(piece.uvs is not None for piece in pieces):
        uvs = np.vstack(
            [np.zeros((len(p.corners), 2), np.float32) if p.uvs is None else p.uvs for p in pieces]
        )
    if any(piece.tints is not None for piece in pieces):
        tints = np.vstack([np.ones((len(p.vertices), 3)) if p.tints is None else p.tints for p in pieces])
    return Geometry(
        np.vstack([piece.vertices for piece in pieces]),
        np.concatenate([p.corners + start for p, start in zip(pieces, starts, strict=True)]).astype(np.int32),
        np.concatenate([piece.face_sizes for piece in pieces]),
        uvs,
        tints,
    )


@dataclass(frozen=True)
class Placements:
    """Where the copies of something go."""

    matrices: Array
    """[copy, 4, 4], of a turn, a scale along the copy's own axes and a shift."""
    tints: Array | None = None
    """For each copy, linear RGB factors on its materials' colours."""


@dataclass(frozen=True)
class Component:
    """One mesh with one material, such as a tree's trunk, or its leaf and where all the leaves go."""

    name: str
    geometry: Geometry
    material: Material | None = None
    copies: Placements | None = None
    """If given, the mesh shows only as these instances."""
    smooth_angle: float = 35
    """Degrees. Edges that bend more are shaded sharp: 0 is flat shading, and 180 all smooth."""
    bevel: float = 0
    """The width of a Bevel modifier, which stays live."""
    subdivisions: int = 0
    """The levels of a Subdivision Surface modifier, which stays live."""


Model = list[Component]
