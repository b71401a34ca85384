"""Where a camera stands. A photo's lines do not tell, so it comes from a known length or from habit."""

import numpy as np

from ....schemas.camera import CameraMarks, KnownLength
from ....schemas.errors import InputError
from ...geometry.arrays import Array
from ..imaging import Size
from .parameters import LOG_FOCAL, image_points, rays, rotations

EYE_HEIGHT = 1.6  # metres
_ORIGIN_ROWS = (0.5, 0.625, 0.75, 0.875)  # shares of the picture's height at which the origin is tried
_LEAST_DROP = 0.15  # of the longer side: so far below the horizon, the ground is near enough for the origin
_HORIZON_DIP = 1e-3  # the sine below the horizon of a ray that meets the ground at all


def standing_place(state: Array, marks: CameraMarks, size: Size) -> Array:
    """Above the ground, z = 0, with the origin where it is marked or else low in the picture's middle."""
    height = camera_height(state, marks.length, size) if marks.length else EYE_HEIGHT
    if marks.origin:
        return -height * _on_ground(_directions(state, [marks.origin], size)[0], "The origin")
    directions = _directions(state, [[size[0] / 2, size[1] * row] for row in _ORIGIN_ROWS], size)
    least_dip = np.sin(np.arctan(_LEAST_DROP / np.exp(state[LOG_FOCAL])))
    direction = next((ray for ray in directions if -ray[2] >= least_dip), directions[-1])
    return height * np.array([*-direction[:2] / max(-direction[2], least_dip), 1])


def camera_height(state: Array, length: KnownLength, size: Size) -> float:
    lower, upper = sorted(_directions(state, [length.start, length.end], size), key=lambda ray: ray[2])
    first = _on_ground(lower, "The known length")
    if length.upright:
        second = upper * np.hypot(*first[:2]) / max(np.hypot(*upper[:2]), _HORIZON_DIP)
        span = abs(second[2] - first[2])
    else:
        span = np.linalg.norm(_on_ground(upper, "The known length") - first)
    if span < _HORIZON_DIP:
        raise InputError("The ends of the known length are too close together.")
    return float(length.metres / span)


def _directions(state: Array, pixels: list[list[float]], size: Size) -> Array:
    directions = rays(state, image_points(pixels, size)) @ rotations(state).T
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def _on_ground(direction: Array, subject: str) -> Array:
    """Where a ray meets the ground, from a camera that is 1 above it."""
    if -direction[2] < _HORIZON_DIP:
        raise InputError(f"{subject} must be marked on the ground, below the horizon.")
    return direction / -direction[2]
