"""What stuffed and draped things share: a closed lattice to shape, and creases to press into it."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..geometry.transforms import unit
from .model import Geometry


def box_lattice(xs: Array, ys: Array, zs: Array) -> tuple[Geometry, Array]:
    """A closed box of quads on these rising coordinates, and the vertices at its [x, y, z] nodes."""
    shell = np.ones((len(xs), len(ys), len(zs)), bool)
    shell[1:-1, 1:-1, 1:-1] = False
    index = shell.cumsum().reshape(shell.shape) - 1
    i, j, k = np.nonzero(shell)
    vertices = np.column_stack([xs[i], ys[j], zs[k]])
    sides = [
        (index[:, :, -1].T, [0, 1]), (index[:, :, 0], [0, 1]),
        (index[:, 0].T, [0, 2]), (index[:, -1], [0, 2]),
        (index[-1].T, [1, 2]), (index[0], [1, 2]),
    ]  # fmt: skip
    faces = [np.dstack([s[:-1, :-1], s[:-1, 1:], s[1:, 1:], s[1:, :-1]]).reshape(-1, 4) for s, _ in sides]
    uvs = [vertices[group.ravel()][:, axes] for group, (_, axes) in zip(faces, sides, strict=True)]
    return replace(Geometry.from_faces(vertices, *faces), uvs=np.vstack(uvs)), index


def border(grid: Array) -> Array:
    """The entries around the edge of a 2D array, in order."""
    return np.concatenate([grid[:-1, 0], grid[-1, :-1], grid[:0:-1, -1], grid[0, :0:-1]])


def creases(
    points: Array, origins: Array, across: Array, length: ArrayLike, width: float, rng: np.random.Generator
) -> Array:
    """Heights of curved furrows with raised lips: one through each origin, about as deep as it is wide."""
    count = len(origins)
    widths = width * rng.uniform(0.7, 1.5, count)
    lengths = np.asarray(length) * rng.uniform(0.5, 1.3, count)
    bends, depths = rng.normal(0, 0.2, count), rng.uniform(0.4, 1.2, count) * widths
    across = unit(across)
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ origins.T + (origins**2).sum(axis=1)
    point, crease = np.nonzero(squares < 4 * lengths**2)
    far = squares[point, crease] / lengths[crease] ** 2
    aside = ((points[point] - origins[crease]) * across[crease]).sum(axis=1)
    t = (aside + (bends * lengths)[crease] * far) / widths[crease]
    profile = (t * t - 0.8 + t * np.sign(bends)[crease] * 0.6) * np.exp(-0.7 * t * t)
    return np.bincount(point, profile * depths[crease] * (1 - far / 4) ** 5, len(points))
