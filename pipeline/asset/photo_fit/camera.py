"""The camera's nine unknowns, chosen so that a photo determines them nearly independently of each other.

Image points are measured from the image's centre, with Y down, in image units: the photo's longer side is
`IMAGE_SIDE`. So tolerances hold for a photo of any size.
"""

import numpy as np

from ....schemas.assembly import View
from ...geometry.arrays import Array, listed
from ...geometry.transforms import euler, rotation
from ...vision.cameras import SENSOR_MM, perspective_divide

IMAGE_SIDE = 900.0
# Indices into a camera. Angles are in radians. ZOOM is the log of image units per metre at the object, and
# LENS the log of the focal length in image units.
YAW, PITCH, ROLL, ZOOM, LENS = range(5)
POSITION = slice(5, 7)  # of the object's middle in the image, from the principal point
SHIFT = slice(7, 9)  # of the principal point from the image's centre, as in a cropped photo
COUNT = 9
SLOTS = np.arange(COUNT)
USUAL_LENS = float(np.log(60 / SENSOR_MM * IMAGE_SIDE))  # 60 mm, as for a product photo
_LARGEST_VIEW = 8192  # pixels that a stored view may have along a side
_SMALLEST_VIEW = 4  # Blender renders no fewer
_LENS_RANGE_MM = 1, 5000  # what a stored view accepts
_FRAMING_STEPS = 3  # perspective changes with the zoom, so framing is iterated
_MIN_DEPTH = 1e-6  # metres


def from_angles(yaw_deg: float, pitch_deg: float) -> Array:
    """A level camera, to the right of and above the front by these angles. It is not yet framed."""
    return np.array([*np.radians([yaw_deg, pitch_deg]), 0, 0, USUAL_LENS, 0, 0, 0, 0])


def axes_of(cameras: Array) -> Array:
    """For one camera or many, the world directions of right, down and forward, as rows."""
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
    seen[..., :2] += camera[..., POSITION] + camera[..., SHIFT] * seen[..., 2:]
    return seen


def eye_of(camera: Array) -> Array:
    """The camera's position, relative to the object's middle."""
    return -np.array([*camera[POSITION], np.exp(camera[LENS])]) @ axes_of(camera) / np.exp(camera[ZOOM])


def framed(camera: Array, points: Array, wanted: Array) -> Array:
    """The camera, moved so that the points' bounding box lies on a wanted one."""
    camera = camera.copy()
    camera[ZOOM] = np.log(np.ptp(wanted, axis=0).sum() / np.ptp(points, axis=0).sum())
    for _ in range(_FRAMING_STEPS):
        seen = perspective_divide(homogeneous(camera, points))
        factor = np.ptp(wanted, axis=0).sum() / np.ptp(seen, axis=0).sum()
        middle = (seen.min(0) + seen.max(0)) / 2
        camera[ZOOM] += np.log(factor)
        camera[POSITION] = wanted.mean(0) - factor * (middle - camera[POSITION])
    return camera


def to_view(camera: Array, middle: Array, size: tuple[int, int]) -> View:
    """The camera as Blender would store it, for an object with this middle and a photo of this size."""
    width, height = (max(_SMALLEST_VIEW, round(side * min(1, _LARGEST_VIEW / max(size)))) for side in size)
    shift_x, shift_y = listed(camera[SHIFT] * [-1, 1] / IMAGE_SIDE)
    return View(
        name="photo",
        location=listed(middle + eye_of(camera)),
        euler_deg=listed(euler(axes_of(camera).T * [1, -1, -1])),
        lens_mm=float(np.clip(np.exp(camera[LENS]) / IMAGE_SIDE * SENSOR_MM, *_LENS_RANGE_MM)),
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
    lens, (*place, depth) = view.lens_mm / SENSOR_MM * IMAGE_SIDE, axes @ (middle - view.location)
    zoom = lens / max(depth, _MIN_DEPTH)
    shift = -view.shift_x * IMAGE_SIDE, view.shift_y * IMAGE_SIDE
    return np.array([*angles, np.log(zoom), np.log(lens), *np.multiply(place, zoom), *shift])
