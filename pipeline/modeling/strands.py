"""Many blades, stems or branches at once. The first axis of every array counts them."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..geometry.meshes import triangle_areas
from ..geometry.transforms import Z, unit
from .meshing import grid_mesh
from .model import Geometry, Placements
from .paths import tube_rings
from .regions import FlatRegion

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_PLASTIC_STEPS = (0.7548776662, 0.5698402910)  # of the R2 sequence, which fills a square evenly
_SKEW = np.array([3e-4, 7e-4, 1e-4])  # keeps a hint from lying exactly along the direction that it completes


def perpendicular(hints: ArrayLike, directions: Array) -> Array:
    """The unit vectors nearest to the hints that are at right angles to the unit directions."""
    hints = unit(hints) + _SKEW
    return unit(hints - directions * (hints * directions).sum(axis=-1, keepdims=True))


def tubes(paths: Array, radii: ArrayLike, sides: int, tints: ArrayLike | None = None) -> Geometry:
    """Open tubes around [tube, point, 3]. The radii broadcast to [tube, point]."""
    return grid_mesh(tube_rings(paths, radii, sides), tube=True, tints=tints)


def heading(azimuths: ArrayLike, tilts: ArrayLike) -> Array:
    """Unit vectors, tilted from straight up, in radians."""
    azimuths, tilts = np.broadcast_arrays(azimuths, tilts)
    return np.stack([np.sin(tilts) * np.cos(azimuths), np.sin(tilts) * np.sin(azimuths), np.cos(tilts)], -1)


def arches(azimuths: Array, tilts: Array, bends: Array, lengths: Array, points: int) -> Array:
    """Paths from the origin that start at a tilt and bend further over, most near their tips."""
    shares = np.linspace(0, 1, points - 1) ** 1.5
    steps = heading(azimuths[:, None], tilts[:, None] + bends[:, None] * shares)
    return np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0), (0, 0))) * lengths[:, None, None] / (points - 1)


def along_paths(paths: Array, which: Array, shares: Array) -> tuple[Array, Array]:
    """Positions and directions, at shares of the way along the paths of these indices."""
    position = shares * (paths.shape[1] - 1)
    first = np.minimum(position.astype(int), paths.shape[1] - 2)
    start, end = paths[which, first], paths[which, first + 1]
    return start + (end - start) * (position - first)[:, None], unit(end - start)


def pointing(
    positions: Array, directions: Array, scales: Array, ups: ArrayLike = Z, tints: Array | None = None
) -> Placements:
    """Copies with their +Y along the directions and their +Z near `ups`. Scales are one or three a copy."""
    y = unit(directions)
    z = perpendicular(ups, y)
    matrices = np.tile(np.eye(4), (len(positions), 1, 1))
    matrices[:, :3, :3] = np.stack([np.cross(y, z), y, z], axis=-1) * scales.reshape(len(y), 1, -1)
    matrices[:, :3, 3] = positions
    return Placements(matrices, tints)


def points_on(region: FlatRegion, count: int, rng: np.random.Generator) -> Array:
    """Random points with few gaps, on triangles between the region's corners as they were given."""
    triangles = region.triangles()
    areas = triangle_areas(region.points, triangles).cumsum()
    picked = np.searchsorted(areas, (np.arange(count) + rng.random(count)) / count * areas[-1])
    shares = (
        np.outer(np.arange(count), _PLASTIC_STEPS)
        + rng.random(2)
        + rng.normal(0, 0.3 / (count + 1) ** 0.5, (count, 2))
    ) % 1
    shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
    a, b, c = region.points[triangles[picked].T]
    return a + (b - a) * shares[:, :1] + (c - a) * shares[:, 1:]


def fitted_to_box(points: Array, size: ArrayLike) -> Array:
    """Filling a box of this size, whose base centre is at the origin."""
    flat = points.reshape(-1, 3)
    shares = (points - flat.min(axis=0)) / np.maximum(np.ptp(flat, axis=0), 1e-12)
    return (shares - (0.5, 0.5, 0)) * np.asarray(size)


def ramp(values: ArrayLike, start: ArrayLike, end: ArrayLike) -> Array:
    """The smoothstep from 0 at `start` to 1 at `end`, which may be the lower."""
    t = np.clip(np.subtract(values, start) / np.subtract(end, start), 0, 1)
    return t * t * (3 - 2 * t)
