"""The array type, and NumPy helpers that stay fast on millions of rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
_GRID_OFFSET = 0.3819660112501051  # of a cell: the golden section, which is far from every simple fraction
_DECIMALS = 9  # a nanometre


def listed(values: ArrayLike) -> list[float]:
    """Numbers for a file, without float noise or negative zeros."""
    return (np.round(np.asarray(values, float), _DECIMALS) + 0.0).tolist()


def cross(a: Array, b: Array) -> Array:
    """The cross products of matching rows, of the type of `a`. It is several times as fast as NumPy's."""
    result = np.empty_like(a)
    for k in range(3):
        result[..., k] = a[..., k - 2] * b[..., k - 1] - a[..., k - 1] * b[..., k - 2]
    return result


def rolled(values: Array, shift: int, axis: int = 0) -> Array:
    """`np.roll`, which takes several times as long on a small array."""
    return values.take(np.arange(-shift, values.shape[axis] - shift), axis, mode="wrap")


def dot(a: Array, b: Array) -> Array:
    """The dot products of matching rows."""
    return np.einsum("ij,ij->i", a, b)


def hash64(values: Array) -> Array:
    """A 64-bit hash of each integer."""
    bits = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0xD6E8FEB86659FD93)
    return bits ^ (bits >> np.uint64(29))


def cell_hashes(points: Array, size: float | Array) -> Array:
    """A hash of each point's cell, in a grid whose walls keep clear of round numbers."""
    x, y, z = np.floor(points.T / size + _GRID_OFFSET).astype(np.int64)
    return hash64(hash64(hash64(x) + y.view(np.uint64)) + z.view(np.uint64))


def repeated(keys: Array) -> Array:
    """Which keys occur more than once."""
    ordered = np.sort(keys)
    return in_sorted(keys, ordered[1:][ordered[1:] == ordered[:-1]])


def in_sorted(keys: Array, ordered: Array) -> Array:
    """Which keys are in a sorted list."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    return ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys


def concatenated_ranges(starts: Array, counts: Array) -> Array:
    """All the ranges of these starts and lengths, one after another."""
    return np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
