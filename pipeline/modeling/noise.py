"""Seeded 3D noise, with features about 1 apart, and displacement by it. Points are arrays of [..., 3]."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..geometry.transforms import rotation, unit
from .meshing import face_areas, vertex_normals
from .model import Geometry
from .refinement import refined

_TABLE_SIZE = 4096
_PRIMES = (73856093, 19349663, 83492791)  # of Teschner's spatial hash
_AMPLITUDE = 2.2  # brings nearly all of the values to between -1 and 1
_OCTAVE_STEP = 2.03 * rotation((31, 47, 73))  # turned, so that the octaves' lattices never line up
_EDGES_PER_FEATURE = 8
_MAX_ADDED_FACES = 40_000  # about: finer detail than this allows is left out


@lru_cache(maxsize=64)
def _tables(seed: int) -> tuple[Array, Array]:
    """Unit gradients as three rows, and points in the unit cube."""
    rng = np.random.default_rng(seed)
    return unit(rng.normal(size=(_TABLE_SIZE, 3))).T.astype(np.float32, order="C"), rng.random(
        (_TABLE_SIZE, 3)
    )


def _slots(x: Array, y: Array, z: Array) -> Array:
    mixed = x ^ y ^ z
    return (mixed ^ (mixed >> 13)) & (_TABLE_SIZE - 1)


def gradient_noise(points: ArrayLike, seed: int = 0) -> Array:
    """Perlin's noise, between about -1 and 1."""
    given = np.asarray(points, float)
    gradients, offsets = _tables(seed)
    p = np.ascontiguousarray(given.reshape(-1, 3).T) + offsets[0][:, None]
    cells = np.floor(p)
    within = (p - cells).astype(np.float32)
    fade = within * within * within * (within * (within * 6 - 15) + 10)
    axes = [
        [((cell + k) * prime, t - k, weight if k else 1 - weight) for k in (0, 1)]
        for cell, prime, t, weight in zip(cells.astype(np.int64), _PRIMES, within, fade, strict=True)
    ]
    total = np.zeros(p.shape[1], np.float32)
    for (i, x, u), (j, y, v), (k, z, w) in product(*axes):
        gx, gy, gz = gradients.take(_slots(i, j, k), axis=1)
        total += (gx * x + gy * y + gz * z) * u * v * w
    return (total * _AMPLITUDE).reshape(given.shape[:-1])


def fbm(points: ArrayLike, seed: int = 0, octaves: int = 4, gain: float = 0.5) -> Array:
    """Fractal noise, between about -1 and 1. Each octave is twice as fine, and `gain` times as strong."""
    p = np.asarray(points, float)
    weights = gain ** np.arange(octaves)
    total = np.zeros(p.shape[:-1])
    for weight in weights / np.linalg.norm(weights):
        total += weight * gradient_noise(p, seed)
        p = p @ _OCTAVE_STEP.T + 17.3
    return total


def cellular(points: ArrayLike, seed: int = 0) -> tuple[Array, Array, Array]:
    """Worley's noise: the distances to the nearest two sites, and a value from 0 to 1 for the nearest."""
    given = np.asarray(points, float)
    p = given.reshape(-1, 3)
    cells = np.floor(p).astype(np.int64)
    within, sites = (p - cells).T, np.ascontiguousarray(_tables(seed)[1].T)
    axes = [
        [((cell + step) * prime, step - t) for step in (-1, 0, 1)]
        for cell, prime, t in zip(cells.T, _PRIMES, within, strict=True)
    ]
    first, second, nearest = np.full(len(p), np.inf), np.full(len(p), np.inf), np.zeros(len(p), int)
    for (i, x), (j, y), (k, z) in product(*axes):
        slots = _slots(i, j, k)
        squared = (sites[0].take(slots) + x) ** 2
        squared += (sites[1].take(slots) + y) ** 2
        squared += (sites[2].take(slots) + z) ** 2
        second = np.minimum(second, np.maximum(first, squared))
        nearest = np.where(squared < first, slots, nearest)
        first = np.minimum(first, squared)
    shape = given.shape[:-1]
    return np.sqrt(first).reshape(shape), np.sqrt(second).reshape(shape), nearest.reshape(shape) / _TABLE_SIZE


def displace(geometry: Geometry, amount: float, scale: float, seed: int = 0) -> Geometry:
    """Moved along its normals by up to about `amount`, in bumps `scale` wide. Long edges are split first."""
    if not amount or not len(geometry.face_sizes):
        return geometry
    area = np.linalg.norm(face_areas(geometry), axis=1).sum()
    edge = max(scale / _EDGES_PER_FEATURE, 1.5 * np.sqrt(area / _MAX_ADDED_FACES))
    fine = refined(geometry, edge, len(geometry.face_sizes) + 2 * _MAX_ADDED_FACES)
    heights = amount * fbm(fine.vertices / scale, seed, octaves=3, gain=0.45).clip(-1, 1)
    return replace(
        fine, vertices=(fine.vertices + heights[:, None] * vertex_normals(fine)).astype(np.float32)
    )
