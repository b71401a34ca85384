"""The camera through which a program's pixels are meant."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.arrays import Array
from ...geometry.transforms import apply, unit
from ...vision.cameras import project

_MIN_DEPTH = 1e-3  # metres: what is nearer, or behind the camera, is projected from here


@dataclass(frozen=True)
class ProgramView:
    to_world: Array
    projection: Array
    """From the camera's space to clip space, perspective or orthographic."""
    size: tuple[int, int]

    @cached_property
    def _to_camera(self) -> Array:
        return np.linalg.inv(self.to_world)

    @property
    def forward(self) -> Array:
        return -self.to_world[:3, 2]

    def rays(self, pixels: ArrayLike) -> tuple[Array, Array]:
        """Origins in the camera's plane, and directions of the length that adds a metre of depth."""
        clip = (np.reshape(pixels, (-1, 2)) / self.size * 2 - 1) * [1, -1]
        matrix, count = self.projection, len(clip)
        if matrix[3, 3]:
            origins = np.c_[(clip - matrix[:2, 3]) / matrix.diagonal()[:2], np.zeros(count)]
            return apply(self.to_world, origins), np.tile(self.forward, (count, 1))
        directions = np.c_[(clip + matrix[:2, 2]) / matrix.diagonal()[:2], -np.ones(count)]
        return np.tile(self.to_world[:3, 3], (count, 1)), directions @ self.to_world[:3, :3].T

    def depths(self, points: ArrayLike) -> Array:
        return (np.asarray(points) - self.to_world[:3, 3]) @ self.forward

    def pixels(self, points: ArrayLike) -> Array:
        matrix, rows = self.projection @ self._to_camera, np.reshape(points, (-1, 3))
        return np.column_stack(project(matrix, rows, self.size, dtype=float, min_depth=_MIN_DEPTH))

    def box(self, points: Array) -> Array | None:
        """The top left and the bottom right corner. None if all is behind the camera."""
        if (self.depths(points) <= 0).all():
            return None
        pixels = self.pixels(points)
        return np.array([pixels.min(0), pixels.max(0)])

    def metres_per_pixel(self, point: ArrayLike) -> float:
        origins, directions = self.rays([(0, 0), (1, 0)])
        first, second = origins + directions * self.depths(point)
        return float(np.linalg.norm(second - first))

    def level_axes(self) -> Array:
        """Columns: to the picture's right, away from the camera, and up."""
        right = unit(self.to_world[:3, 0] * [1, 1, 0])
        right = right if right.any() else np.array([1.0, 0, 0])
        return np.column_stack([right, np.cross([0, 0, 1], right), [0, 0, 1]])
