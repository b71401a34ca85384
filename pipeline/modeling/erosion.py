"""Mountains as grids of heights: their spurs, and the valleys that running water cuts into them.

Erosion follows the stream power law, solved implicitly. Sums along the streams are taken by pointer
doubling, so that no loop runs over cells.
"""

from itertools import pairwise

import numpy as np

from ..geometry.arrays import Array

_NEIGHBOURS = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
_DOUBLINGS = 7  # follows a stream for 128 cells
_STEPS = 6
_CREEP = 0.12  # the share by which each step moves a cell to its neighbours' mean


def eroded(heights: Array, strength: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The new heights, and how many cells drain through each. Cells should be about square."""
    start = heights
    for _ in range(_STEPS):
        receivers = _receivers(heights, rng)
        flowing = receivers != np.arange(heights.size)
        drained = _drainage(np.where(flowing, receivers, heights.size))
        cutting = strength * np.sqrt(drained) * flowing
        own, weights = heights.ravel() / (1 + cutting), cutting / (1 + cutting)
        for _ in range(_DOUBLINGS):
            own, weights = own + weights * own[receivers], weights * weights[receivers]
            receivers = receivers[receivers]
        heights = (own + weights * heights.ravel()[receivers]).reshape(start.shape)
        heights += _CREEP * (neighbour_means(heights) - heights) + 0.12 * (start - heights)
    return heights, drained.reshape(start.shape)


def neighbour_means(values: Array) -> Array:
    padded = np.pad(values, 1, mode="edge")
    return (padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]) / 4


def _receivers(heights: Array, rng: np.random.Generator) -> Array:
    """A steep way down from each cell, or the cell itself. Chance keeps the streams off the grid's lines."""
    rows, columns = heights.shape
    padded = np.pad(heights, 1, constant_values=np.inf)
    steepest, steps = np.zeros(heights.shape), np.zeros(heights.shape, int)
    for i, j in _NEIGHBOURS:
        slopes = (heights - padded[1 + i : 1 + i + rows, 1 + j : 1 + j + columns]) / np.hypot(i, j)
        slopes *= rng.uniform(0.6, 1, heights.shape)
        steps = np.where(slopes > steepest, i * columns + j, steps)
        steepest = np.maximum(steepest, slopes)
    return np.arange(heights.size) + steps.ravel()


def _drainage(receivers: Array) -> Array:
    """Water that goes no further is received by a cell past the last."""
    receivers = np.append(receivers, len(receivers))
    drained = np.ones(len(receivers))
    for _ in range(_DOUBLINGS):
        drained += np.bincount(receivers, drained, len(drained))
        receivers = receivers[receivers]
    return drained[:-1]


def spurred(crest: Array, rows: int, slope: float, rng: np.random.Generator) -> Array:
    """One flank of a range, from its crest down: forking spurs, whose sides fall by `slope` a cell."""
    columns = len(crest)
    heights = np.zeros((rows, columns))
    heights[0] = crest
    gap = max(int(0.55 * crest.max() / slope), 4)
    roots = np.array([start + crest[start : start + gap].argmax() for start in range(0, columns, gap)])
    roots = roots[np.diff(roots, prepend=-gap) > gap / 3]
    starts = np.column_stack([0 * roots, roots, crest[roots]])
    drift = -np.interp(roots, np.arange(columns), np.gradient(crest)) / slope
    bearings, lengths = (
        0.6 * drift.clip(-1, 1) + rng.normal(0, 0.25, len(roots)),
        np.full(len(roots), 0.9 * rows),
    )
    t = np.linspace(0, 1, rows)
    for generation in range(3):
        count = len(starts)
        turns = bearings[:, None] + (rng.normal(0, 0.6 / rows**0.5, (count, rows))).cumsum(axis=1)
        steps = np.stack([np.cos(turns), np.sin(turns)], axis=-1) * lengths[:, None, None] / rows
        row, column = (starts[:, None, :2] + steps.cumsum(axis=1)).round().astype(int).transpose(2, 0, 1)
        falls = np.exp(rng.normal(0, 0.7, (count, rows // 6 + 1))).repeat(6, axis=1)[:, :rows] * (1.4 - t)
        falls = falls.cumsum(axis=1) / falls.sum(axis=1, keepdims=True)
        drops = starts[:, 2] if generation == 0 else lengths * slope * rng.uniform(0.6, 0.8, count)
        levels = starts[:, 2:] - drops[:, None] * falls
        inside = (row > 0) & (row < rows) & (column >= 0) & (column < columns)
        np.maximum.at(heights, (row[inside], column[inside]), levels[inside])
        parent, place = np.arange(count).repeat(6), rng.integers(int(0.8 * rows), size=6 * count)
        starts = np.column_stack([values[parent, place] for values in (row, column, levels)])
        bearings = turns[parent, place] + rng.uniform(0.6, 1.1, len(parent)) * (-1) ** np.arange(len(parent))
        lengths = lengths[parent] * rng.uniform(0.25, 0.5, len(parent))
    return _banked(heights, slope)


def _banked(heights: Array, slope: float) -> Array:
    """Raised until nothing falls faster than `slope`: a chamfer distance transform."""
    rise = slope * np.arange(heights.shape[1])
    heights = np.maximum(
        np.maximum.accumulate(heights + rise, axis=1) - rise,
        np.maximum.accumulate((heights - rise)[:, ::-1], axis=1)[:, ::-1] + rise,
    )
    shifts = np.arange(-2, 3)[:, None]
    beside = (np.arange(heights.shape[1]) + shifts).clip(0, heights.shape[1] - 1)
    falls = slope * np.hypot(1, shifts)
    for rows in (heights, heights[::-1]):
        for previous, row in pairwise(rows):
            np.maximum(row, (previous[beside] - falls).max(axis=0), out=row)
    return heights
