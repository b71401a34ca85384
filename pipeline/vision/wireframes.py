"""A blockout and the ground as line drawings through a camera, quickly enough to follow a drag."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..geometry.meshes import area_vectors, has_area
from ..geometry.transforms import unit
from .cameras import project
from .imaging import Size

_CREASE_COSINE, _FLAT_COSINE = np.cos(np.radians([25, 0.5]))
"""Faces that meet at more than the first angle make an edge that always shows; below the second, none."""
_GRID_CELLS = 7
"""From the grid's middle to its edge."""
_CELLS_PER_HEIGHT, _LEAST_HEIGHT = 4, 0.01
"""The grid's spacing follows the camera's height above the ground."""
_FRAME_REACH = 3
"""Lines are cut so many half frames from the frame's middle, and so before they pass behind the camera."""


class Viewpoint(NamedTuple):
    world_to_clip: Array
    eye: Array
    size: Size

    def pixels(self, points: ArrayLike) -> Array:
        return np.column_stack(
            project(self.world_to_clip, np.reshape(points, (-1, 3)), self.size, dtype=float)
        )

    def _margins(self, points: Array) -> Array:
        """[..., 4]: how far points are inside each side of the widened frame."""
        clip = points @ self.world_to_clip[:, :3].T + self.world_to_clip[:, 3]
        return _FRAME_REACH * clip[..., 3:] + np.concatenate([clip[..., :2], -clip[..., :2]], -1)

    def sees(self, points: Array) -> Array:
        return np.asarray((self._margins(points) > 0).all(-1))

    def segments(self, ends: Array) -> Array:
        """From [n, 2, 3] in the world to [m, 2, 2] in pixels, without what is out of sight."""
        first, last = np.moveaxis(self._margins(ends), 1, 0)
        crossing = first / np.where(first == last, 1, first - last)
        shares = np.stack(
            [np.where(first < 0, crossing, 0).max(1), np.where(last < 0, crossing, 1).min(1)], 1
        )
        kept = (shares[:, 0] < shares[:, 1]) & (np.maximum(first, last) >= 0).all(1)
        cut = ends[kept, :1] + shares[kept, :, None] * (ends[kept, 1:] - ends[kept, :1])
        return self.pixels(cut).reshape(-1, 2, 2)


@dataclass(frozen=True)
class Wireframe:
    """The edges of some meshes, but for those within a flat face."""

    ends: Array
    """[edge, 2, 3]."""
    normals: Array
    """[edge, 2, 3], of the faces on its two sides. A border has its one face's, and the opposite."""

    @classmethod
    def of_triangles(cls, points: Array, triangles: Array) -> Self:
        triangles = triangles[has_area(points, triangles)]
        sides = np.sort(np.stack([triangles, np.roll(triangles, 1, 1)], -1).reshape(-1, 2), 1).astype(
            np.int64
        )
        normals, keys = unit(area_vectors(points, triangles)).repeat(3, 0), sides @ [len(points), 1]
        first = np.unique(keys, return_index=True)[1]
        last = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
        pairs = np.stack([normals[first], np.where((first == last)[:, None], -1, 1) * normals[last]], 1)
        bent = (pairs[:, 0] * pairs[:, 1]).sum(1) < _FLAT_COSINE
        return cls(points[sides[first[bent]]], pairs[bent])

    def _classified(self, eye: Array) -> tuple[Array, Array]:
        """Which edges are creases, and how many of each one's faces are turned to the eye."""
        creases = (self.normals[:, 0] * self.normals[:, 1]).sum(1) < _CREASE_COSINE
        return creases, ((self.normals * (eye - self.ends[:, :1])).sum(2) > 0).sum(1)

    def drawing(self, view: Viewpoint) -> tuple[Array, Array]:
        """Segments in pixels: the creases and outlines in front, and the creases at the back."""
        creases, facing = self._classified(view.eye)
        front = (creases & (facing > 0)) | (facing == 1)
        return view.segments(self.ends[front]), view.segments(self.ends[creases & (facing == 0)])

    def corners(self, view: Viewpoint) -> Array:
        """The ends of the creases that are in sight."""
        points = self.ends[self._classified(view.eye)[0]].reshape(-1, 3)
        return points[view.sees(points)]


def ground_grid(view: Viewpoint) -> tuple[Array, float]:
    """Lines [n, 2, 3] on z = 0 where a perspective camera looks, and their spacing, a round length."""
    height, forward = max(abs(float(view.eye[2])), _LEAST_HEIGHT), view.world_to_clip[3, :3]
    wanted = height / _CELLS_PER_HEIGHT
    decade = 10 ** np.floor(np.log10(wanted))
    spacing = float(next(step * decade for step in (1, 2, 5, 10) if step * decade >= wanted))
    # To where the line of sight meets the ground, but no farther than keeps the grid's near edge underfoot.
    ahead = height / max(-forward[2], height / (_GRID_CELLS * spacing))
    middle = np.round((view.eye + ahead * forward) / spacing) * (1, 1, 0)
    cells = range(-_GRID_CELLS, _GRID_CELLS + 1)
    along_x = np.array([[(cells[0], at, 0), (cells[-1], at, 0)] for at in cells])
    return spacing * (np.concatenate([along_x, along_x[..., [1, 0, 2]]]) + middle), spacing
