"""Which triangle of a built asset each pixel of the photo shows."""

import numpy as np

from ....schemas.assembly import View
from ...geometry.transforms import Array, apply
from ..mechanics.kinematics import forward, photo_values
from ..parts.model import Asset
from .camera import Pinhole


class IdBuffer:
    """The asset, posed as in the photo and drawn through its camera."""

    def __init__(self, asset: Asset, view: View, size: tuple[int, int]) -> None:
        self.pinhole, self.poses = Pinhole(view, size), forward(asset.joints, photo_values(asset.joints))
        self.visuals = [(name, visual) for name, link in asset.links.items() for visual in link.visuals]
        drawn = [
            self.pinhole.project(apply(self.poses[name], v.points))[v.triangles] for name, v in self.visuals
        ]
        owners = np.repeat(np.arange(len(drawn)), [len(triangles) for triangles in drawn])
        self.depth, triangles = _drawn(np.vstack(drawn), size)
        self.visual: Array = np.where(triangles < 0, -1, owners[triangles])
        """Each pixel's index in `visuals`, or -1."""


def _counted(starts: Array, counts: Array) -> tuple[Array, Array]:
    """For ranges of whole numbers, each member's range and value."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def _covered(low: Array, high: Array, limit: int) -> tuple[Array, Array]:
    """The pixels whose centres lie in each interval."""
    first, end = (np.clip(np.ceil(edge - 0.5), 0, limit).astype(int) for edge in (low, high))
    return _counted(first, np.maximum(end - first, 0))


def _drawn(corners: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """A depth buffer, row by row of each triangle that faces the camera."""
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
