"""Software rasterisers for triangles that are already in pixel coordinates."""

import numpy as np
from PIL import Image, ImageDraw

from ..geometry.arrays import Array, concatenated_ranges


def rasterize(corners: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """A depth buffer, and the index of the triangle that each pixel shows, or -1.

    `corners` has the pixel x, y and depth of each triangle's corners. Triangles that face away, or reach
    behind the camera, are culled.
    """
    width, height = size
    # The inverse of the depth is linear across the image.
    points = np.concatenate([corners[..., :2], 1 / np.maximum(corners[..., 2:], 1e-6)], axis=-1)
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    kept = np.flatnonzero((normals[:, 2] < -1e-9) & (corners[..., 2].min(1) > 0))
    points, slopes = points[kept], -normals[kept, :2] / normals[kept, 2:]
    triangle, row = _covered(points[..., 1].min(1), points[..., 1].max(1), height)
    a, b = points[triangle], np.roll(points, 1, 1)[triangle]
    share = (row[:, None] + 0.5 - a[..., 1]) / (b[..., 1] - a[..., 1] + 1e-12)
    crossings, crosses = a[..., 0] + share * (b[..., 0] - a[..., 0]), (share >= 0) & (share <= 1)
    left, right = np.where(crosses, crossings, np.inf).min(1), np.where(crosses, crossings, -np.inf).max(1)
    run, column = _covered(left, right, width)
    at_zero = a[:, 0, 2] + slopes[triangle, 1] * (row + 0.5 - a[:, 0, 1]) - slopes[triangle, 0] * a[:, 0, 0]
    pixel, nearness = (row * width)[run] + column, at_zero[run] + slopes[triangle, 0][run] * (column + 0.5)
    nearest, shown = np.full(width * height, 1e-9), np.full(width * height, -1)
    np.maximum.at(nearest, pixel, nearness)
    front = nearness == nearest[pixel]
    shown[pixel[front]] = kept[triangle[run[front]]]
    return 1 / nearest.reshape(height, width), shown.reshape(height, width)


def _covered(low: Array, high: Array, limit: int) -> tuple[Array, Array]:
    """The pixels whose centres lie in some intervals: for each, the index of its interval and its own."""
    first, end = (np.clip(np.ceil(edge - 0.5), 0, limit).astype(int) for edge in (low, high))
    counts = np.maximum(end - first, 0)
    return np.repeat(np.arange(len(counts)), counts), concatenated_ranges(first, counts)


def uv_coverage(triangles: Array, size: tuple[int, int]) -> Array:
    """The texels that triangles in UV space cover."""
    canvas = Image.new("1", (int(size[0]), int(size[1])))
    pen = ImageDraw.Draw(canvas)
    for corners in (triangles * [1, -1] + [0, 1]) * size:
        pen.polygon(corners.ravel().tolist(), fill=1)
    return np.asarray(canvas)
