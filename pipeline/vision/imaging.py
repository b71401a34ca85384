"""Blurring, resampling and measuring images. Sizes are (width, height); images are [row, column, ...]."""

from functools import lru_cache

import numpy as np
from PIL import Image

from ..geometry.arrays import Array
from ..geometry.color import WHITE

Size = tuple[int, int]
_MIN_WEIGHT = 1e-6  # smaller ones are dropped: denormal numbers would slow the products a hundredfold
_ANTIALIAS_SIGMA = 0.45  # in pixels of the coarser of the two images


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def sized(aspect: float, width: float) -> Size:
    """A size of this aspect with as many pixels as a 4:3 image of this width."""
    height = (0.75 * width**2 / aspect) ** 0.5
    return max(4, round(height * aspect)), max(4, round(height))


@lru_cache(maxsize=128)
def _weights(before: int, after: int, sigma: float) -> Array:
    """The matrix that blurs and resamples one axis."""
    distance = (np.arange(after)[:, None] + 0.5) * before / after - (np.arange(before) + 0.5)
    exponent = -0.5 * (distance / sigma) ** 2
    weights = np.exp(exponent - exponent.max(axis=1, keepdims=True))
    weights[weights < _MIN_WEIGHT] = 0
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def blur(image: Array, sigma: float, size: Size | None = None) -> Array:
    """Gaussian blur by `sigma` of the image's own pixels, resampled to `size`."""
    rows, columns = image.shape[:2]
    width, height = size or (columns, rows)
    half = _weights(rows, height, sigma) @ image.reshape(rows, -1).astype(np.float32, copy=False)
    half = half.reshape(height, columns, -1).transpose(1, 0, 2).reshape(columns, -1)
    whole = (_weights(columns, width, sigma) @ half).reshape(width, height, -1).transpose(1, 0, 2)
    return np.ascontiguousarray(whole).reshape(height, width, *image.shape[2:])


def resize(image: Array, size: Size) -> Array:
    """Resample an array of any depth in floating point, with a Gaussian filter."""
    return blur(image, _ANTIALIAS_SIGMA * max(1, image.shape[1] / size[0]), size)


def nearest(image: Array, size: Size) -> Array:
    """Resample labels, which must not be mixed."""
    rows, columns = (
        ((np.arange(n) + 0.5) * m / n).astype(int) for n, m in zip(size[::-1], image.shape, strict=False)
    )
    return image[rows][:, columns]


def box_of(mask: Array) -> Array:
    """Left, top, right and bottom of a mask that is not empty, as shares of the image."""
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]) / (size_of(mask) * 2)


def surroundings(mask: Array, share: float, least: float) -> Array:
    """A mask's box, grown by a share of its extent and one of the image's. All, if the mask is empty."""
    if not mask.any():
        return np.array([0.0, 0, 1, 1])
    box = box_of(mask)
    extent = ((box[2:] - box[:2]) * size_of(mask)).max()
    margin = (share * extent + least * max(mask.shape)) / size_of(mask)
    return np.concatenate([box[:2] - margin, box[2:] + margin]).clip(0, 1)


def reduced(photo: Image.Image, side: int) -> Array:
    """A photo as rows of RGB from 0 to 255, shrunk bicubically until no side exceeds `side`."""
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


def median_hex(pixels: Array) -> str:
    """Of display values from 0 to 1."""
    levels = np.median(pixels.reshape(-1, 3), axis=0) * WHITE
    return "#" + "".join(f"{round(level):02x}" for level in levels.tolist())


def gradient_orientations(image: Array) -> tuple[Array, Array]:
    """The squared gradient's size, and its direction as a complex number whose sign is the same both ways."""
    down, right = np.gradient(image, axis=(0, 1))
    return (right**2 + down**2).sum(axis=-1), ((right + 1j * down) ** 2).sum(axis=-1).astype(np.complex64)
