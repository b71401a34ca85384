"""Small image and projection routines. Sizes are (width, height); images are [row, column, ...]."""

from functools import lru_cache

import numpy as np

from ..geometry.transforms import Array

Size = tuple[int, int]


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def sized(aspect: float, width: float) -> Size:
    """A size of this aspect with as many pixels as a 4:3 image of this width."""
    height = (0.75 * width**2 / aspect) ** 0.5
    return max(4, round(height * aspect)), max(4, round(height))


@lru_cache(maxsize=128)
def _weights(before: int, after: int, sigma: float) -> Array:
    distance = (np.arange(after)[:, None] + 0.5) * before / after - (np.arange(before) + 0.5)
    exponent = -0.5 * (distance / sigma) ** 2
    weights = np.exp(exponent - exponent.max(axis=1, keepdims=True))
    weights[weights < 1e-6] = 0  # Denormal numbers would slow the products a hundredfold.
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
    return blur(image, 0.45 * max(1, image.shape[1] / size[0]), size)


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


def project(matrices: Array, points: Array, size: Size) -> tuple[Array, Array]:
    """Pixel coordinates of points under one or many world-to-clip matrices; far outside if behind."""
    ones = np.ones((1, len(points)), np.float32)
    rows = matrices[..., [0, 1, 3], :].astype(np.float32)
    clip = (rows.reshape(-1, 4) @ np.vstack([points.T.astype(np.float32), ones])).reshape(
        *rows.shape[:-1], -1
    )
    scale = 0.5 / np.maximum(clip[..., 2, :], 1e-6)
    return (0.5 + clip[..., 0, :] * scale) * size[0], (0.5 - clip[..., 1, :] * scale) * size[1]


def front_positions(position: Array, camera: Array, margin: Array | float = 0) -> tuple[Array, Array]:
    """For each pixel, the row and column of its nearest neighbour: an outline moves with what is in front."""
    depth = np.linalg.norm(position - camera[:3, 3].astype(np.float32), axis=-1) + margin
    height, width = depth.shape
    padded = np.pad(depth, 1, constant_values=np.inf)
    shifts = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])
    around = np.stack([padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] for dy, dx in shifts])
    around[0] *= 0.98  # On one smooth surface a pixel keeps its own point.
    choice = shifts[around.argmin(axis=0)]
    return np.arange(height)[:, None] + choice[..., 0], np.arange(width) + choice[..., 1]
