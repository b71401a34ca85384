"""A camera as a vector of unknowns, and what is usual for them.

Image points here are measured from the picture's centre, right and up, in units of its longer side.
States may have any leading axes.
"""

import numpy as np
from numpy.typing import ArrayLike

from ....schemas.assembly import View
from ....schemas.camera import CameraErrors, Certainty, SolvedCamera
from ...geometry.arrays import Array, listed
from ...geometry.transforms import euler
from ..cameras import SENSOR_MM, Pinhole
from ..imaging import Size
from .least_squares import GaussianPrior

PITCH, YAW, ROLL, LOG_FOCAL, SHIFT_X, SHIFT_Y = range(6)
COUNT = 6
SHIFT = slice(SHIFT_X, SHIFT_Y + 1)
USUAL_LENS = 32.0
KNOWN_LENS_SIGMA = 1e-4  # of the logarithm
_USUAL_SIGMAS = (0.5, 2.0, 0.2, 0.5, 0, 0)  # radians, and the logarithm of the focal length
_LENS_RANGE = (4, 2_000)  # millimetres

FRAMINGS = np.array([[0, 0], [0, 0.15], [0.15, 0.15]])
"""The spread of the shift in a whole photo, in one with its verticals straightened, and in a cropped one."""

# Standard deviations up to which an answer is sure, or is at least rough: degrees, and a share of the lens.
_SURE_TILT, _ROUGH_TILT, SURE_LENS = 1.0, 7.0, 0.08


def usual_prior(lens: float | None = None, lens_sigma: float = KNOWN_LENS_SIGMA) -> GaussianPrior:
    means, sigmas = np.zeros(COUNT), np.array(_USUAL_SIGMAS)
    means[LOG_FOCAL] = np.log((lens or USUAL_LENS) / SENSOR_MM)
    if lens:
        sigmas[LOG_FOCAL] = lens_sigma
    return GaussianPrior(means, sigmas)


def image_points(pixels: ArrayLike, size: Size) -> Array:
    return (np.asarray(pixels, float) - np.divide(size, 2)) * (1, -1) / max(size)


def pixels_of(points: Array, size: Size) -> Array:
    return points * (1, -1) * max(size) + np.divide(size, 2)


def rotations(states: Array) -> Array:
    """From the camera's space to the world's. The columns are its right, its up and its back."""
    angles = np.moveaxis(states[..., :LOG_FOCAL], -1, 0)
    (cp, cy, cr), (sp, sy, sr) = np.cos(angles), np.sin(angles)
    rows = [
        [cy * cr + sy * sp * sr, sy * sp * cr - cy * sr, sy * cp],
        [sy * cr - cy * sp * sr, -cy * sp * cr - sy * sr, -cy * cp],
        [cp * sr, cp * cr, -sp],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def homogeneous(states: Array, in_camera: Array) -> Array:
    """The images of points or directions [..., n, 3] of the camera's space. The last value is the depth."""
    depths, focals = -in_camera[..., 2:], np.exp(states[..., None, LOG_FOCAL, None])
    return np.concatenate([focals * in_camera[..., :2] - states[..., None, SHIFT] * depths, depths], -1)


def rays(states: Array, points: Array) -> Array:
    """The directions, in the camera's space, in which image points [n, 2] are seen. Their depth is 1."""
    slopes = (points + states[..., None, SHIFT]) * np.exp(-states[..., None, LOG_FOCAL, None])
    return np.concatenate([slopes, -np.ones_like(slopes[..., :1])], -1)


def misses(vanishing: Array, middles: Array, halves: Array) -> Array:
    """How far the ends of segments lie from the lines that join their middles to their vanishing points."""
    x, y = (vanishing[..., k] - middles[..., k] * vanishing[..., 2] for k in (0, 1))
    return (x * halves[..., 1] - y * halves[..., 0]) / np.sqrt(x * x + y * y + 1e-18)


def errors_of(covariance: Array) -> CameraErrors:
    sigmas = np.sqrt(np.diag(covariance))
    pitch, roll = np.degrees(sigmas[[PITCH, ROLL]]).round(3).tolist()
    return CameraErrors(pitch=pitch, roll=roll, lens=round(float(sigmas[LOG_FOCAL]), 4))


def certainty_of(errors: CameraErrors) -> Certainty:
    tilt = max(errors.pitch, errors.roll)
    if tilt <= _SURE_TILT and errors.lens <= SURE_LENS:
        return "sure"
    return "rough" if tilt <= _ROUGH_TILT else "unknown"


def solved_camera(state: Array, location: ArrayLike, size: Size, errors: CameraErrors) -> SolvedCamera:
    pitch, yaw, roll = listed((np.degrees(state[:LOG_FOCAL]) + 180) % 360 - 180)
    return SolvedCamera(
        size=list(size),
        location=listed(location),
        pitch=pitch,
        yaw=yaw,
        roll=roll,
        lens=round(float(np.clip(SENSOR_MM * np.exp(state[LOG_FOCAL]), *_LENS_RANGE)), 6),
        shift=listed(state[SHIFT]),
        errors=errors,
        certainty=certainty_of(errors),
        explanation="",
    )


def state_of(camera: SolvedCamera) -> Array:
    angles = np.radians([camera.pitch, camera.yaw, camera.roll])
    return np.array([*angles, np.log(camera.lens / SENSOR_MM), *camera.shift])


def pinhole(camera: SolvedCamera) -> Pinhole:
    """It projects points to the photo's pixels, and its `view` has the values for a Blender camera."""
    view = View(
        name="photo",
        location=camera.location,
        euler_deg=listed(euler(rotations(state_of(camera)))),
        lens_mm=camera.lens,
        shift_x=camera.shift[0],
        shift_y=camera.shift[1],
    )
    return Pinhole(view, (camera.size[0], camera.size[1]))
