"""Small operations on images and masks."""

import numpy as np
from PIL import Image

from ..geometry.transforms import Array


def reduced(photo: Image.Image, side: int) -> Array:
    """Rows of RGB from 0 to 255, no larger than `side`."""
    factor = min(1, side / max(photo.size))
    size = (max(2, round(photo.width * factor)), max(2, round(photo.height * factor)))
    return np.asarray(photo.resize(size, Image.Resampling.BICUBIC), np.float32)


def sample(image: Array, points: Array) -> Array:
    """Bilinear values at pixel positions measured from the top left corner."""
    height, width = image.shape[:2]
    x, y = (np.clip(points[..., k] - 0.5, 0, side - 1.001) for k, side in enumerate((width, height)))
    column, row = x.astype(int), y.astype(int)
    u, v = ((part % 1).reshape(part.shape + (1,) * (image.ndim - 2)) for part in (x, y))
    upper, lower = (image[r, column] * (1 - u) + image[r, column + 1] * u for r in (row, row + 1))
    return upper * (1 - v) + lower * v


def dilated(mask: Array, radius: int, *, outside: bool = False) -> Array:
    """Grown by a square."""
    for _ in range(2):
        sums = np.cumsum(np.pad(mask, ((radius + 1, radius), (0, 0)), constant_values=outside), 0)
        mask = (sums[2 * radius + 1 :] > sums[: -2 * radius - 1]).T
    return mask


def eroded(mask: Array, radius: int) -> Array:
    return ~dilated(~mask, radius, outside=True)


def blobs(mask: Array) -> Array:
    """Number the connected regions of a mask from 1; the rest is 0."""
    index = np.arange(mask.size).reshape(mask.shape)
    beside, below = mask[:, 1:] & mask[:, :-1], mask[1:] & mask[:-1]
    a, b = np.r_[index[:, 1:][beside], index[1:][below]], np.r_[index[:, :-1][beside], index[:-1][below]]
    roots = index.flatten()
    while (apart := roots[a] != roots[b]).any():
        a, b = a[apart], b[apart]
        np.minimum.at(roots, np.maximum(roots[a], roots[b]), np.minimum(roots[a], roots[b]))
        while (roots != (jumped := roots[roots])).any():
            roots = jumped
    labels = np.zeros(mask.shape, int)
    labels[mask] = np.unique(roots[mask.ravel()], return_inverse=True)[1] + 1
    return labels
