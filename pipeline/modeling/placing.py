"""Where copies go: varied placements, spaced points in a region, and heaps."""

from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..geometry.transforms import from_rotation_vector
from .model import Placements
from .pieces import random_tints
from .regions import FlatRegion
from .registry import refuse

_MAX_DRAWS = 2_000_000
_DARTS = 12  # thrown for each point that is wanted
_TRIALS = 32  # places tried for each thing in a heap
_SITES = 6000  # to choose them from
_ROLLS = (1.5, 0.5, 0)  # how far it may roll after each round of trials, in its own radii
_HEAP_SLOPE = 0.4  # the tangent of a heap's angle of repose
_HEAP_TILT = 28  # degrees, of a thing that lies on others
_FOOTPRINT = 11  # cells of the heap's height map along a thing's length
_MAX_MAP = 2000  # cells along a side


def turned(turns: ArrayLike, tilt: float, rng: Generator) -> Array:
    """Rotations by these degrees about Z, which then lean any way by up to `tilt`."""
    angles = np.radians(np.asarray(turns, float))
    way = rng.uniform(0, 2 * np.pi, len(angles))
    leans = np.radians(tilt) * np.sqrt(rng.random((len(way), 1))) * np.c_[np.cos(way), np.sin(way), 0 * way]
    return from_rotation_vector(leans) @ from_rotation_vector(np.outer(angles, (0, 0, 1)))


def placed(
    points: Array,
    turns: ArrayLike,
    rng: Generator,
    *,
    variation: float,
    tilt: float = 0,
    color: float | None = None,
) -> Placements:
    """`variation` is in size and proportions, and in colour unless `color` is given."""
    count = len(points)
    scales = np.exp(variation * (rng.uniform(-1, 1, (count, 1)) + rng.uniform(-0.3, 0.3, (count, 3))))
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = turned(np.broadcast_to(turns, count), tilt, rng) * scales[:, None]
    matrices[:, :3, 3] = points
    color = variation if color is None else color
    return Placements(matrices, random_tints(count, color, rng) if color else None)


def random_points(region: FlatRegion, count: int, rng: Generator) -> Array:
    """In plane coordinates. There may be fewer, if the region fills almost none of its bounds."""
    found, drawn = np.zeros((0, 2)), 0
    while len(found) < count and drawn < _MAX_DRAWS:
        batch = min(int(1.2 * (count - len(found)) * (drawn + 1) / (len(found) + 1)) + 64, _MAX_DRAWS)
        points = rng.random((batch, 2)) * region.size
        found, drawn = np.vstack([found, points[region.contains(points)]]), drawn + batch
    if not len(found):
        raise refuse("There is no room in the region: what it must avoid covers it.")
    return found[:count]


def spaced_points(region: FlatRegion, count: int, spacing: float, rng: Generator) -> Array:
    """Up to `count` points, no two nearer than `spacing`, by dart throwing in rounds."""
    darts = random_points(region, min(_DARTS * count + 200, _MAX_DRAWS), rng)
    kept = darts[:0]
    for batch in np.array_split(darts, _DARTS):
        kept = _thinned(np.vstack([kept, batch]), spacing)
        if len(kept) >= count:
            break
    return kept[:count]


def _thinned(points: Array, spacing: float) -> Array:
    """Without those that are too near an earlier one. A grid's cell is so small that it holds only one."""
    cells = (points / (spacing * 0.5**0.5)).astype(np.int64) + 2
    stride = cells[:, 1].max() + 3
    keys, first = np.unique(cells[:, 0] * stride + cells[:, 1], return_index=True)
    points, clear = points[first], np.ones(len(first), bool)
    for i, j in product(range(3), range(-2, 3)):
        if (i, j) > (0, 0):
            other = np.searchsorted(keys, keys + i * stride + j).clip(max=len(keys) - 1)
            near = (((points[other] - points) ** 2).sum(1) < spacing**2) & (first[other] != first)
            clear[np.where(first[other] > first, other, np.arange(len(first)))[near]] = False
    return points[clear][np.argsort(first[clear])]


class HeightMap:
    """The top of a heap, on which ellipsoids of up to `reach` in radius come to rest."""

    def __init__(self, extent: Array, reach: float) -> None:
        self.cell = max(2 * reach / _FOOTPRINT, extent.max() / _MAX_MAP)
        margin = int(reach / self.cell) + 1
        rows, self._stride = (extent / self.cell).astype(int) + 2 * margin + 1
        self._heights = np.zeros(rows * self._stride)
        window = np.indices((2 * margin + 1,) * 2).reshape(2, -1).T
        self._offsets, self._steps = (window - margin) * self.cell, window @ (self._stride, 1)

    def _covered(self, cells: Array) -> Array:
        return (cells @ (self._stride, 1))[..., None] + self._steps

    def rests(self, cells: Array, turns: Array, radii: Array) -> Array:
        """How high each centre would be."""
        middle, half = _ellipsoid_columns(turns, radii, self._offsets)
        on_heap = np.where(half > 0, self._heights[self._covered(cells)] - middle + half, 0).max(1)
        return np.maximum(on_heap, np.linalg.norm(turns[:, 2] * radii, axis=1))

    def add(self, cell: Array, turn: Array, radii: Array, height: float) -> None:
        (middle,), (half,) = _ellipsoid_columns(turn[None], radii, self._offsets)
        covered = self._covered(cell)[half > 0]
        self._heights[covered] = np.maximum(self._heights[covered], (height + middle + half)[half > 0])


def heaped(region: FlatRegion, count: int, size: Array, variation: float, rng: Generator) -> Placements:
    """In plane coordinates. Ellipsoids are dropped one by one, and each rolls into the nearest hollow."""
    copies = placed(np.zeros((count, 3)), 0, rng, variation=variation)
    scales = np.einsum("nii->ni", copies.matrices[:, :3, :3]).copy()
    top = HeightMap(region.size, float((scales * size).max()) / 2)
    sites = random_points(region, _SITES, rng)
    inland = np.linalg.norm(region.nearest_on_edge(sites) - sites, axis=1)
    # Things keep off the edge, and only well inside it do they pile up.
    costs = -_HEAP_SLOPE * inland + np.maximum(size[:2].min() / 2 - inland, 0)
    cells, (x, y) = (sites / top.cell).astype(int), sites.T.copy()
    for matrix, scale in zip(copies.matrices, scales, strict=True):
        radii, tried = scale * size / 2, rng.integers(len(sites), size=_TRIALS)
        turns = turned(rng.uniform(0, 360, _TRIALS), _HEAP_TILT, rng)
        turns[::4] = turned(rng.uniform(0, 360, _TRIALS // 4), 0, rng)
        for distance in _ROLLS:
            rests = top.rests(cells[tried], turns, radii)
            best = np.argmin(rests + costs[tried])
            site, turn, height = tried[best], turns[best].copy(), rests[best]
            near = np.flatnonzero((x - x[site]) ** 2 + (y - y[site]) ** 2 <= (distance * radii.max()) ** 2)
            tried, turns[::2] = np.r_[site, near[rng.integers(len(near), size=_TRIALS - 1)]], turn
        top.add(cells[site], turn, radii, height)
        matrix[:3, :3] = turn * scale
        matrix[:3, 3] = np.r_[(cells[site] + 0.5) * top.cell, height] - turn[:, 2] * radii[2]
    return copies


def _ellipsoid_columns(turns: Array, radii: Array, offsets: Array) -> tuple[Array, Array]:
    """For each turn and each (x, y) from the centre: the middle of the solid there, and half its height."""
    to_sphere = turns / radii
    across, up = offsets @ to_sphere[:, :2], to_sphere[:, 2:]
    a, b, c = (
        (up * up).sum(-1),
        (across @ up.transpose(0, 2, 1))[..., 0],
        np.einsum("ijk,ijk->ij", across, across),
    )
    return -b / a, np.sqrt(np.maximum(b * b - a * (c - 1), 0)) / a
