"""Where rays meet triangles, which are given by their corners: [triangle, 3, 3]."""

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


def first_hits(corners: Array, origins: Array, directions: Array) -> Array:
    """For each of a few rays, the nearest triangle's distance in lengths of its direction, or infinity."""
    low, high = triangle_boxes(corners)
    centers, reach = (low + high) / 2, dot(high - low, high - low) / 4
    found = []
    for origin, direction in zip(origins, directions, strict=True):
        offsets = centers - origin
        near = dot(offsets, offsets) - (offsets @ unit(direction)) ** 2 <= reach * (1 + _EDGE_TOLERANCE)
        found.append(_distances(corners[near], origin, direction).min(initial=np.inf))
    return np.array(found)


def top_heights(corners: Array, places: Array) -> Array:
    """The z of the highest triangle over or under each (x, y) of many. Minus infinity where there is none."""
    low, high = (box * [1, 1, 0] for box in triangle_boxes(corners))
    flat, above = np.c_[places, np.zeros(len(places))], corners[..., 2].max() + 1
    heights = np.full(len(places), -np.inf)
    for place, triangle in BVH(flat, flat).pairs(BVH(low, high)):
        np.maximum.at(heights, place, above - _distances(corners[triangle], flat[place] + above * Z, -Z))
    return heights
