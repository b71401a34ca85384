"""Patterns of pieces that cover a rectangle from the origin, as cells with no joints between them."""

from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..geometry.transforms import unit
from .cells import cell_areas, clipped, rectangles, stacked
from .noise import gradient_noise

_SHORTEST_END = 0.22  # of a piece's length: a shorter one at a course's end is joined to its neighbour


def course_levels(extent: float, height: float, irregularity: float, rng: Generator) -> Array:
    """The heights of the joints between a whole number of courses."""
    heights = np.exp(irregularity * rng.uniform(-0.5, 0.5, max(1, round(extent / height))))
    return np.r_[0, np.cumsum(heights)] * extent / heights.sum()


def courses(
    levels: Array, starts: ArrayLike, ends: ArrayLike, length: float, irregularity: float, rng: Generator
) -> Array:
    """Running bond. Each course may have its own start and end."""
    rows = len(levels) - 1
    start, end = (np.broadcast_to(limit, rows)[:, None] for limit in (starts, ends))
    spread = 0.55 * irregularity
    lengths = length * (
        1 + rng.uniform(-spread, spread, (rows, int((end - start).max() / length / (1 - spread)) + 3))
    )
    lead = np.arange(rows)[:, None] % 2 / 2 + irregularity * rng.uniform(0, 1, (rows, 1))
    joints = start.min() + np.cumsum(lengths, axis=1) - lengths - lead * length
    joints = np.where(joints > end - _SHORTEST_END * length, end, joints)
    joints = np.where(joints < np.minimum(start + _SHORTEST_END * length, end), start, joints)
    joints = np.c_[start, joints, end]
    cells = rectangles(joints[:, :-1], levels[:-1, None], joints[:, 1:], levels[1:, None])
    return cells[cell_areas(cells) > 0]


def roughened(cells: Array, size: Array, rng: Generator, waviness: float) -> Array:
    """Coursed blocks as rubble: the beds wander, and tall or long blocks are split on a slant."""
    waves = [
        gradient_noise(np.dstack([cells / size / 1.7, np.full(cells.shape[:2], z)]))
        for z in rng.uniform(0, 99, 2)
    ]
    cells = cells + np.stack(waves, -1) * waviness * size.min() * (0.45, 0.3)
    extents = np.ptp(cells, axis=1) / size
    tall = extents[:, 1] > rng.uniform(1.1, 2.2, len(cells))
    split = tall | (extents[:, 0] > rng.uniform(1.0, 3.0, len(cells)))
    whole = cells[split]
    normals = unit(np.where(tall[split, None], (0, 1), (1, 0)) + rng.normal(0, (0.1, 0.3), (len(whole), 2)))
    through = whole.mean(1) + np.ptp(whole, axis=1) * rng.uniform(-0.15, 0.15, (len(whole), 2))
    offsets = (normals * through).sum(1)
    return stacked([cells[~split], clipped(whole, normals, offsets), clipped(whole, -normals, -offsets)])


def stack_bond(extent: Array, size: Array) -> Array:
    x, y = (np.arange(np.ceil(whole / step)) * step for whole, step in zip(extent, size, strict=True))
    return rectangles(x, y[:, None], x + size[0], y[:, None] + size[1])


def herringbone(extent: Array, size: Array) -> Array:
    length, width = size
    steps = np.arange(-np.ceil(2 * length / width), np.ceil((extent.sum() / 2 + length) / width) + 1) * width
    bands = np.arange(-np.ceil(extent[1] / length / 2) - 2, np.ceil(extent[0] / length / 2) + 2) * length
    x, y = steps + bands[:, None], steps - bands[:, None]
    lying = rectangles(x, y, x + length, y + width)
    cells = np.vstack([lying, rectangles(x + length, y + width - length, x + length + width, y + width)])
    return cells[((cells.max(1) > 0) & (cells.min(1) < extent)).all(1)]


def voronoi(extent: Array, size: Array, rng: Generator) -> Array:
    """Crazy paving: a power diagram, so that small stones lie among large ones."""
    shape = np.ceil(extent / size).astype(int) + 6
    sites = np.indices(shape).transpose(1, 2, 0) - 2.5 + rng.uniform(-0.42, 0.42, (*shape, 2))
    sites[:, ::2, 0] += 0.3
    weights = rng.uniform(0, 0.45, shape)
    centres, own = sites[2:-2, 2:-2].reshape(-1, 2), weights[2:-2, 2:-2].ravel()
    cells = np.repeat(rectangles(-1.4, -1.4, 1.4, 1.4), len(centres), axis=0)
    for i, j in sorted(product(range(5), repeat=2), key=lambda step: np.hypot(step[0] - 2, step[1] - 2))[1:]:
        window = np.s_[i : shape[0] - 4 + i, j : shape[1] - 4 + j]
        away = sites[window].reshape(-1, 2) - centres
        cells = clipped(cells, away, ((away * away).sum(1) + own - weights[window].ravel()) / 2)
    return (cells + centres[:, None]) * size
