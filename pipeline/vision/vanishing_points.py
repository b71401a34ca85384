"""The points at which a picture's straight edges meet, found greedily by consensus."""

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array

MOST_POINTS = 3
LEAST_EDGES = 5
"""Any two edges meet, and three or four often do by chance."""
TOLERANCE = 0.6
"""Pixels by which an edge's ends may miss the line from its middle to the point."""
_LONGEST_CANDIDATES = 40
_REFITS = 2
_SCALE = 1000  # pixels to a unit of the homogeneous coordinates, which keeps the fit well conditioned


class VanishingPoint(NamedTuple):
    point: Array
    """Homogeneous pixels. The last value is near 0 for edges that are parallel in the picture."""
    edges: Array
    """The indices of those that meet there."""


def find_vanishing_points(edges: Array, most: int = MOST_POINTS) -> list[VanishingPoint]:
    """`edges` are rows of x1, y1, x2, y2, longest first. The best supported point comes first."""
    ones = np.ones((len(edges), 1))
    starts, ends = (np.hstack([part / _SCALE, ones]) for part in (edges[:, :2], edges[:, 2:]))
    lines, lengths = np.cross(starts, ends), np.linalg.norm(ends - starts, axis=1)
    middles = (starts + ends) / 2

    def agreeing(points: Array, among: Array) -> Array:
        rays = np.cross(points[:, None], middles[among])
        misses = np.abs((rays * starts[among]).sum(axis=-1))
        return misses * _SCALE < TOLERANCE * np.linalg.norm(rays[..., :2], axis=-1)

    found, free = list[VanishingPoint](), np.arange(len(edges))
    while len(found) < most and len(free) >= LEAST_EDGES:
        first, second = np.triu_indices(min(len(free), _LONGEST_CANDIDATES), 1)
        votes = agreeing(np.cross(lines[free[first]], lines[free[second]]), free)
        members = free[votes[np.argmax(votes @ lengths[free])]]
        for _ in range(_REFITS):
            if len(members) < LEAST_EDGES:
                return found
            point = np.linalg.svd(lines[members])[2][-1]
            members = free[agreeing(point[None], free)[0]]
        if len(members) < LEAST_EDGES:
            break
        found.append(VanishingPoint(point * (_SCALE, _SCALE, 1), members))
        free = np.setdiff1d(free, members)
    return found
