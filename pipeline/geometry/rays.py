"""Where rays meet triangles, which are given by their corners: [triangle, 3, 3]."""

from functools import cached_property

import numpy as np

from .arrays import Array, cross, dot
from .boxes import triangle_boxes
from .bvh import BVH
from .transforms import Z, unit

_EDGE_TOLERANCE = 1e-6  # in barycentric coordinates, so that no ray slips between two triangles


def _distances(corners: Array, origins: Array, directions: Array) -> Array:
    """Möller and Trumbore's test, row by row, in lengths of each ray's direction. Infinite for a miss."""
    first, second, offset = (
        corners[:, 1] - corners[:, 0],
        corners[:, 2] - corners[:, 0],
        origins - corners[:, 0],
    )
    directions = np.broadcast_to(directions, first.shape).copy()
    p, q = cross(directions, second), cross(offset, first)
    with np.errstate(divide="ignore", invalid="ignore"):
        u, v, t = np.array([dot(offset, p), dot(directions, q), dot(second, q)]) / dot(first, p)
        met = (u >= -_EDGE_TOLERANCE) & (v >= -_EDGE_TOLERANCE) & (u + v <= 1 + _EDGE_TOLERANCE) & (t >= 0)
    return np.where(met, t, np.inf)


class RayTarget:
    """Triangles that many rays will meet."""

    def __init__(self, corners: Array) -> None:
        self.corners = corners
        self._low, self._high = triangle_boxes(corners)
        self._centers = (self._low + self._high) / 2
        self._radii_squared = dot(self._high - self._low, self._high - self._low) / 4 * (1 + _EDGE_TOLERANCE)

    def first_hit(self, origin: Array, direction: Array) -> float:
        """The nearest triangle's distance in lengths of the direction, or infinity."""
        offsets = self._centers - origin
        near = dot(offsets, offsets) - (offsets @ unit(direction)) ** 2 <= self._radii_squared
        return float(_distances(self.corners[near], origin, direction).min(initial=np.inf))

    def top_heights(self, places: Array) -> Array:
        """The z of the highest triangle over or under each (x, y). Minus infinity where there is none."""
        flat, above = np.c_[places, np.zeros(len(places))], self._high[:, 2].max() + 1
        heights = np.full(len(places), -np.inf)
        for place, triangle in BVH(flat, flat).pairs(self._footprints):
            drops = _distances(self.corners[triangle], flat[place] + above * Z, -Z)
            np.maximum.at(heights, place, above - drops)
        return heights

    @cached_property
    def _footprints(self) -> BVH:
        return BVH(self._low * [1, 1, 0], self._high * [1, 1, 0])
