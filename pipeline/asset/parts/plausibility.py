"""Whether a height that the user gave suits the parts, and what they may have meant if it does not."""

import numpy as np

from ....schemas.parts import Parts
from ...geometry.boxes import aabb, extent
from .extents import rest_bounds
from .kinematics import motions, photo_values, posed_corners

WILD_FACTOR = 3
"""Guesses from a photo are seldom off by half this much, and the smallest slip of units, feet, is more."""
POSE_FACTOR = 1.4
"""A height this much over the shut one is doubted too, if it is what the parts measure as in the photo."""
POSE_TOLERANCE = 1.15
# A template stands for every product of its category: metres, shut, from the smallest to the largest.
TEMPLATE_HEIGHTS = {
    "cabinet": (0.15, 2.8),
    "refrigerator": (0.25, 2.5),
    "dishwasher": (0.3, 1.6),
    "oven": (0.18, 2.0),
    "microwave": (0.15, 0.8),
    "washing_machine": (0.3, 2.1),
    "laptop": (0.005, 0.07),
    "box": (0.02, 1.5),
}
_METRES_IN = {"millimetres": 0.001, "centimetres": 0.01, "inches": 0.0254, "feet": 0.3048}
_OPENING_STEPS = 7


def overall_size(parts: Parts) -> np.ndarray:
    """Width, depth and height at rest."""
    return extent(rest_bounds(parts))


def is_doubtful(parts: Parts, height: float, *, from_template: bool) -> bool:
    if from_template and parts.category in TEMPLATE_HEIGHTS:
        low, high = TEMPLATE_HEIGHTS[parts.category]
        return not low <= height <= high
    shut = overall_size(parts)[2]
    if _factor_between(height, shut) > WILD_FACTOR:
        return True
    in_photo = _height_in_pose(parts, photo_values(motions(parts)))
    return bool(height > POSE_FACTOR * shut and _factor_between(height, in_photo) < POSE_TOLERANCE)


def advice(parts: Parts, height: float, *, from_template: bool) -> str | None:
    """A sentence on the likeliest other reading of the height, if that would suit the parts."""
    shut, opened = overall_size(parts)[2], _open_height(parts)
    if _factor_between(height, opened) < POSE_FACTOR and opened > POSE_FACTOR * shut:
        return f"Open, they are {opened:.3g} m tall: if that is what you measured, keep their size."
    unit = min(_METRES_IN, key=lambda name: _factor_between(height * _METRES_IN[name], shut))
    meant = height * _METRES_IN[unit]
    if is_doubtful(parts, meant, from_template=from_template):
        return None
    return f"If {height:g} is in {unit}, give a height of {meant:.3g} m instead."


def _factor_between(a: float, b: float) -> float:
    return max(a / b, b / a)


def _height_in_pose(parts: Parts, values: dict[str, float]) -> float:
    return float(extent(aabb(np.vstack([*posed_corners(parts, values).values()])))[2])


def _open_height(parts: Parts) -> float:
    """As in the photo or, if that pose is not known, the most that it reaches while it opens."""
    joints = motions(parts)
    if any((in_photo := photo_values(joints)).values()):
        return _height_in_pose(parts, in_photo)
    return max(
        _height_in_pose(parts, {name: share * joint.opened for name, joint in joints.items()})
        for share in np.linspace(0, 1, _OPENING_STEPS)
    )
