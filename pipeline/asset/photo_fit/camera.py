"""The photo's camera, in numbers that the photo pins down nearly independently of each other.

Image points are measured from the image's centre, with Y down, in units that make its longer side `FRAME`.
Tolerances in this package are in those units, so they hold for a photo of any size.
"""

import numpy as np

from ....schemas.assembly import View
from ...geometry.arrays import Array, listed
from ...geometry.transforms import euler, rotation
from ...vision.cameras import SENSOR_MM, perspective_divide

FRAME = 900.0
# Angles are in radians. ZOOM is the log of image units per metre at the object, LENS of the focal length.
YAW, PITCH, ROLL, ZOOM, LENS = range(5)
PLACE, SHIFT = slice(5, 7), slice(7, 9)
COUNT = 9
SLOTS = np.arange(COUNT)
USUAL_LENS = float(np.log(60 / SENSOR_MM * FRAME))
_LARGEST_VIEW = 8192


def looking(yaw_deg: float, pitch_deg: float) -> Array:
    """A level camera, to the right of and above the front by these angles. It still has to be framed."""
    return np.array([*np.radians([yaw_deg, pitch_deg]), 0, 0, USUAL_LENS, 0, 0, 0, 0])


def axes_of(cameras: Array) -> Array:
    """Rows for right, down and forward."""
    (cy, cp, cr), (sy, sp, sr) = np.cos(cameras[..., :3].T), np.sin(cameras[..., :3].T)
    right, down = np.array([cy, sy, 0 * cy]), np.array([sy * sp, -cy * sp, -cp])
    rows = np.array([cr * right + sr * down, cr * down - sr * right, [-sy * cp, cy * cp, -sp]])
    return rows if cameras.ndim == 1 else rows.transpose(2, 0, 1)


def homogeneous(cameras: Array, points: Array) -> Array:
    """Image points before the perspective division, for points measured from the object's middle."""
    seen = points @ axes_of(cameras).swapaxes(-1, -2)
    camera = cameras[..., None, :]
    seen *= np.exp(camera[..., ZOOM, None])
    seen[..., 2] = 1 + seen[..., 2] * np.exp(-camera[..., LENS])
    seen[..., :2] += camera[..., PLACE] + camera[..., SHIFT] * seen[..., 2:]
    return seen


def eye_of(camera: Array) -> Array:
    """Where the camera is, from the object's middle."""
    return -np.array([*camera[PLACE], np.exp(camera[LENS])]) @ axes_of(camera) / np.exp(camera[ZOOM])


def framed(camera: Array, points: Array, wanted: Array) -> Array:
    """The camera, moved so that the points' bounding box lies on a wanted one."""
    camera = camera.copy()
    camera[ZOOM] = np.log(np.ptp(wanted, axis=0).sum() / np.ptp(points, axis=0).sum())
    for _ in range(3):
        seen = perspective_divide(homogeneous(camera, points))
        factor = np.ptp(wanted, axis=0).sum() / np.ptp(seen, axis=0).sum()
        middle = (seen.min(0) + seen.max(0)) / 2
        camera[ZOOM] += np.log(factor)
        camera[PLACE] = wanted.mean(0) - factor * (middle - camera[PLACE])
    return camera


def to_view(camera: Array, middle: Array, size: tuple[int, int]) -> View:
    width, height = (max(4, round(side * min(1, _LARGEST_VIEW / max(size)))) for side in size)
    shift_x, shift_y = listed(camera[SHIFT] * [-1, 1] / FRAME)
    return View(
        name="photo",
        location=listed(middle + eye_of(camera)),
        euler_deg=listed(euler(axes_of(camera).T * [1, -1, -1])),
        lens_mm=float(np.clip(np.exp(camera[LENS]) / FRAME * SENSOR_MM, 1, 5000)),
        shift_x=shift_x,
        shift_y=shift_y,
        width=width,
        height=height,
    )


def from_view(view: View, middle: Array) -> Array:
    """The inverse of `to_view`."""
    axes = (rotation(view.euler_deg) * [1, -1, -1]).T
    right, down, forward = axes
    angles = np.arctan2(-forward[0], forward[1]), np.arcsin(-forward[2]), np.arctan2(-right[2], -down[2])
    lens, (*place, depth) = view.lens_mm / SENSOR_MM * FRAME, axes @ (middle - view.location)
    zoom = lens / max(depth, 1e-6)
    shift = -view.shift_x * FRAME, view.shift_y * FRAME
    return np.array([*angles, np.log(zoom), np.log(lens), *np.multiply(place, zoom), *shift])
