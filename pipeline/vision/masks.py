"""Morphology and connected regions of boolean images."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.connectivity import connected_components


def dilated(mask: Array, radius: int, *, outside: bool = False) -> Array:
    """Grown by a square."""
    for _ in range(2):
        sums = np.cumsum(np.pad(mask, ((radius + 1, radius), (0, 0)), constant_values=outside), 0)
        mask = (sums[2 * radius + 1 :] > sums[: -2 * radius - 1]).T
    return mask


def eroded(mask: Array, radius: int) -> Array:
    return ~dilated(~mask, radius, outside=True)


def label_regions(mask: Array) -> Array:
    """Number the 4-connected regions of a mask from 1; the rest is 0."""
    node = np.cumsum(mask, dtype=np.int32).reshape(mask.shape) - np.int32(1)
    beside, below = mask[:, 1:] & mask[:, :-1], mask[1:] & mask[:-1]
    a = np.concatenate([node[:, 1:][beside], node[1:][below]])
    b = np.concatenate([node[:, :-1][beside], node[:-1][below]])
    labels = np.zeros(mask.shape, int)
    labels[mask] = connected_components(int(mask.sum()), a, b) + 1
    return labels
