"""Perspective projection. Pixels are measured from the top left corner, and sizes are (width, height)."""

from dataclasses import dataclass

import numpy as np

from ...schemas.assembly import View
from ..geometry.arrays import Array
from ..geometry.transforms import rigid, rotation
from .imaging import Size

SENSOR_MM = 36.0  # across the image's longer side, as on Blender's default camera
_MIN_DEPTH = 1e-3  # keeps the image of a point behind the camera finite
_OWN_DEPTH_BIAS = 0.98  # a neighbour must be 2% nearer, so that on a smooth surface a pixel keeps its point


def project(
    matrices: Array, points: Array, size: Size, *, dtype: type = np.float32, min_depth: float = 1e-6
) -> tuple[Array, Array]:
    """The pixel x and y of points under one or many 4×4 world-to-clip matrices.

    A point behind the camera is taken to be at `min_depth`, and so lands far outside the image.
    """
    rows: Array = matrices[..., [0, 1, 3], :].astype(dtype)
    columns = np.vstack([points.T.astype(dtype), np.ones((1, len(points)), dtype)])
    clip = (rows.reshape(-1, 4) @ columns).reshape(*rows.shape[:-1], -1)
    scale = 0.5 / np.maximum(clip[..., 2, :], min_depth)
    return (0.5 + clip[..., 0, :] * scale) * size[0], (0.5 - clip[..., 1, :] * scale) * size[1]


def front_positions(position: Array, camera: Array, margin: Array | float = 0) -> tuple[Array, Array]:
    """For each pixel, the row and column of the neighbour that is nearest to the camera, or its own.

    An outline moves with the surface in front. `position` is a render's position pass.
    """
    depth = np.linalg.norm(position - camera[:3, 3].astype(np.float32), axis=-1) + margin
    height, width = depth.shape
    padded = np.pad(depth, 1, constant_values=np.inf)
    shifts = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])
    around = np.stack([padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] for dy, dx in shifts])
    around[0] *= _OWN_DEPTH_BIAS
    choice = shifts[around.argmin(axis=0)]
    return np.arange(height)[:, None] + choice[..., 0], np.arange(width) + choice[..., 1]


def cropped_projection(matrix: Array, low: Array, high: Array) -> Array:
    """The projection of a part of an image, between two corners given as shares from the bottom left."""
    crop = np.diag([*1 / (high - low), 1, 1])
    crop[:2, 3] = (1 - low - high) / (high - low)
    return np.asarray(crop @ matrix)


def far_plane(camera: Array, projection: Array, size: Size) -> Array:
    """Where the ray of each pixel meets the far clipping plane. `camera` is the camera-to-world matrix."""
    x, y = np.meshgrid(*(((np.arange(n) + 0.5) * 2 / n - 1).astype(np.float32) for n in size))
    inverse = (camera @ np.linalg.inv(projection)).astype(np.float32)
    points = x[..., None] * inverse[:, 0] - y[..., None] * inverse[:, 1] + (inverse[:, 2] + inverse[:, 3])
    return points[..., :3] / np.maximum(points[..., 3:], 1e-9)


def perspective_divide(points: Array) -> Array:
    """Image points from homogeneous ones."""
    return points[..., :2] / np.maximum(points[..., 2:], _MIN_DEPTH)


def lens_projection(lens_mm: float, shift: tuple[float, float], size: Size) -> Array:
    """From a camera's space to clip space, with no near or far plane. Clip w is the depth."""
    scale_x, scale_y = 2 * (lens_mm / SENSOR_MM * max(size)) / np.array(size)
    shift_x, shift_y = 2 * max(size) * np.array(shift) / size
    return np.array([[scale_x, 0, shift_x, 0], [0, scale_y, shift_y, 0], [0, 0, 0, 0], [0, 0, -1, 0]])


@dataclass(frozen=True)
class Pinhole:
    """A stored perspective view, as the camera of an image of some size."""

    view: View
    size: Size

    @property
    def focal(self) -> float:
        """The focal length in pixels."""
        return self.view.lens_mm / SENSOR_MM * max(self.size)

    @property
    def world_to_clip(self) -> Array:
        """The 4×4 matrix, with no near or far plane. Clip w is the depth in metres."""
        view = self.view
        lens = lens_projection(view.lens_mm, (view.shift_x, view.shift_y), self.size)
        return lens @ np.linalg.inv(rigid(rotation(view.euler_deg), view.location))

    def project(self, points: Array) -> Array:
        """For each point, its pixel's x and y and its depth in metres."""
        matrix, rows = self.world_to_clip, np.asarray(points).reshape(-1, 3)
        x, y = project(matrix, rows, self.size, dtype=float, min_depth=_MIN_DEPTH)
        return np.column_stack([x, y, rows @ matrix[3, :3] + matrix[3, 3]]).reshape(np.shape(points))
