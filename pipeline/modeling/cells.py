"""Many convex polygons at once, as [cell, corner, 2]: counter-clockwise, and padded with the last corner."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array, rolled
from ..geometry.transforms import unit
from .regions import FlatRegion, cross2

_TOLERANCE = 1e-7


def rectangles(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> Array:
    corners = np.broadcast_arrays(left, bottom, right, bottom, right, top, left, top)
    return np.stack(corners, -1).reshape(-1, 4, 2).astype(float)


def stacked(groups: list[Array]) -> Array:
    width = max(cells.shape[1] for cells in groups)
    return np.vstack([cells[:, np.minimum(np.arange(width), cells.shape[1] - 1)] for cells in groups])


def cell_areas(cells: Array) -> Array:
    spokes = cells - cells[:, :1]
    return cross2(spokes, rolled(spokes, -1, axis=1)).sum(1) / 2


def _real_corners(cells: Array) -> Array:
    return np.abs(cells - rolled(cells, 1, axis=1)).sum(-1) > _TOLERANCE


def clipped(cells: Array, normals: Array, offsets: ArrayLike) -> Array:
    """The part of each cell where point · normal ≤ offset. If there is none, the cell has no area."""
    beyond = (cells @ normals[..., None])[..., 0] - np.asarray(offsets)[..., None]
    cut = np.flatnonzero((beyond > 0).any(1))
    if not len(cut):
        return cells
    own, beyond = cells[cut], beyond[cut]
    following = rolled(beyond, -1, axis=1)
    crosses = (beyond > 0) != (following > 0)
    shares = beyond / np.where(crosses, beyond - following, 1)
    points = np.stack([own, own + shares[..., None] * (rolled(own, -1, axis=1) - own)], axis=2)
    kept = np.stack([(beyond <= 0) & _real_corners(own), crosses], axis=2).reshape(len(own), -1)
    counts = kept.sum(1, keepdims=True)
    slots = np.minimum(np.arange(max(counts.max(), cells.shape[1])), np.maximum(counts - 1, 0))
    order = np.take_along_axis(np.argsort(~kept, axis=1, kind="stable"), slots, axis=1)
    result = cells[:, np.minimum(np.arange(order.shape[1]), cells.shape[1] - 1)]
    result[cut] = points.reshape(len(own), -1, 2)[np.arange(len(own))[:, None], order]
    return result


def shrunk(cells: Array, margin: ArrayLike) -> Array:
    """With every edge moved inward."""
    edges = rolled(cells, -1, axis=1) - cells
    real = rolled(_real_corners(cells), -1, axis=1)
    normals = unit(edges[..., ::-1] * (1, -1)) * real[..., None]
    offsets = (normals * cells).sum(-1) - real * np.asarray(margin)[..., None]
    for side in range(normals.shape[1]):
        cells = clipped(cells, normals[:, side], offsets[:, side])
    return cells


def trimmed(cells: Array, region: FlatRegion) -> tuple[Array, Array]:
    """What lies in the region, and the cell that each part came from. A hole's corner splits a cell."""
    low, high = cells.min(1), cells.max(1)
    # Cuts across the pieces come first, so that a cut along one is no longer than it must be.
    edges = region.edges[np.argsort(np.abs(unit(np.diff(region.edges, axis=1))[:, 0, 0]), kind="stable")]
    near = np.zeros(len(cells), bool)
    for edge in edges:
        near |= ((low < edge.max(0)) & (high > edge.min(0))).all(1)
    parts, sources = cells[near], np.flatnonzero(near)
    for start, end in edges:
        along = unit(end - start)
        normal = np.array([along[1], -along[0]])
        cut = _crossed(parts, start, along, float(np.linalg.norm(end - start)))
        if cut.any():
            halves = [clipped(parts[cut], side * normal, side * normal @ start) for side in (1, -1)]
            parts = stacked([parts[~cut], *halves])
            sources = np.r_[sources[~cut], sources[cut], sources[cut]]
    parts, sources = stacked([cells[~near], parts]), np.r_[np.flatnonzero(~near), sources]
    kept = region.contains(parts.mean(1)) & (cell_areas(parts) > _TOLERANCE**2)
    return parts[kept], sources[kept]


def _crossed(cells: Array, start: Array, along: Array, length: float) -> Array:
    """Which cells a line segment runs through."""
    x, y = (cells - start) @ along, cross2(along, cells - start)
    next_x, next_y = rolled(x, -1, axis=1), rolled(y, -1, axis=1)
    crosses = (y > 0) != (next_y > 0)
    stops = x + (next_x - x) * y / np.where(crosses, y - next_y, 1)
    straddles = (y.min(1) < -_TOLERANCE) & (y.max(1) > _TOLERANCE)
    return (
        straddles & (crosses & (stops > _TOLERANCE)).any(1) & (crosses & (stops < length - _TOLERANCE)).any(1)
    )


def by_corner_count(cells: Array) -> Iterator[tuple[Array, Array]]:
    """The numbers of the cells that have equally many corners, and those cells without their padding."""
    real = _real_corners(cells)
    counts = real.sum(1)
    for count in np.unique(counts[counts > 2]):
        numbers = np.flatnonzero(counts == count)
        yield numbers, cells[numbers][real[numbers]].reshape(-1, count, 2)
