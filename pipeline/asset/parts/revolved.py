"""Round parts: the axis and the profile that their drawing, their bounds and the photo fit share."""

import numpy as np

from ....schemas.parts import Part, Parts, Shape
from ...geometry.arrays import Array
from ...geometry.surfaces import spline
from ...geometry.transforms import Z, aim, nearest_axis, rigid, rotation
from .kinematics import motion_of
from .roles import TURNING, is_round, kind_of, outward

_BELL = [1, 0.93, 0.74, 0.45, 0.36, 0.34]
_ARC = np.linspace(0, np.pi, 17)


def is_revolved(parts: Parts, part: Part) -> bool:
    kind = kind_of(parts, part)
    always = kind in ("sphere", "knob", "drum", "cylinder", "shade")
    return always or (is_round(part) and kind in ("body", "panel", "button"))


def axis_and_profile(parts: Parts, part: Part) -> tuple[Array, Array]:
    """A round part's own signed axis, and its profile of radii and heights from 0 to 1."""
    shape, kind, size = part.shape or Shape(), kind_of(parts, part), np.array(part.world_size)
    if kind == "sphere":
        return Z, np.c_[np.sin(_ARC).round(12), (1 - np.cos(_ARC)) / 2]
    if kind in ("knob", "drum", "button", "handle"):
        normal = outward(parts, part)
        shaft = _shaft(parts, part, normal)
        return -shaft if shaft @ (normal + 0.1 * Z) < 0 else shaft, _profile([1, 1])
    if kind == "cylinder":
        squarest = np.eye(3)[np.argmin(np.abs(np.log(np.roll(size, 1) / np.roll(size, 2))) - 0.01 * Z)]
        return np.abs(_shaft(parts, part, squarest)), _profile(shape.widths or [1, 1])
    if kind == "shade":
        return Z, _profile(shape.widths or _BELL)
    return Z if kind == "body" else outward(parts, part), _profile(shape.widths or [1, 1])


def _profile(widths: list[float]) -> Array:
    points = np.c_[np.divide(widths, max(widths)), np.linspace(0, 1, len(widths))]
    curve = spline(points, closed=False, steps=3)
    return np.c_[curve[:, 0].clip(0.01, 1), np.maximum.accumulate(curve[:, 1].clip(0, 1))]


def _shaft(parts: Parts, part: Part, otherwise: Array) -> Array:
    """The part's own axis that it spins about. An arm that swings about its end has none."""
    motion = motion_of(parts, part)
    off_center = np.linalg.norm(np.cross(motion.axis, motion.pivot - part.world_center))
    if motion.type not in TURNING or off_center > 0.25 * min(part.world_size):
        return otherwise
    return nearest_axis(rotation(part.euler_deg).T @ motion.axis)


def lathe_to_box(size: Array, axis: Array = Z) -> Array:
    """Stretches a lathe of radius 1 and heights 0 to 1 over a centred box, along one of its signed axes."""
    axes = aim(axis)
    width, depth, height = np.abs(axes.T @ size)
    return rigid(axes * [width / 2, depth / 2, height], -axis * height / 2)
