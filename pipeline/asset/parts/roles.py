"""What a part is for, judged from its recipe, its role, its joint and its size."""

import numpy as np

from ....schemas.naming import Role
from ....schemas.parts import Kind, Part, Parts
from ...geometry.arrays import Array
from ...geometry.transforms import Y, Z, nearest_axis, rotation, unit
from .boxes import bounds_in, box_frame

_KINDS: dict[Role | None, Kind] = {
    "body": "body",
    "door": "panel", "glass_door": "panel", "lid": "panel", "panel": "panel", "window": "panel",
    "display": "panel", "control_panel": "panel",
    "drawer": "drawer",
    "rack": "rack", "grate": "rack",
    "drum": "drum",
    "knob": "knob",
    "button": "button",
    "handle": "handle",
    "wheel": "cylinder", "post": "cylinder", "burner": "cylinder",
    "ball": "sphere",
    "shade": "shade",
    "pedal": "box", "lever": "box", "block": "box",
}  # fmt: skip
"""The other roles leave the kind to the part's joint and proportions."""
TURNING = ("revolute", "continuous")
_PANEL_THICKNESS = 0.25  # of its middle extent: a thinner part is a panel
_FALSE_FRONT_THICKNESS = 0.3  # the same, for a drawer that does not slide
_SMALL = 0.2  # of the parent's longest side: a smaller moving part is a knob or a button
# In the part's own sizes: ties go to the front, then the top.
_SIDE_PREFERENCE = np.array([0.25, 0.1, 0, 0, 0, 0])
_INNER_PREFERENCE = 3  # times that, for parts that lie wholly inside
_TRACK_DEPTH = 3  # thicknesses by which a sliding door may lie behind its parent's face


def kind_of(parts: Parts, part: Part) -> Kind:
    """The recipe's kind, or the likeliest one."""
    if part.shape and part.shape.kind:
        return part.shape.kind
    if part.parent is None:
        return "body"
    thin, middle, _ = sorted(part.world_size)
    usual = _KINDS.get(part.role)
    if usual == "drawer" and part.joint_type != "prismatic":
        return "panel" if thin < _FALSE_FRONT_THICKNESS * middle else "box"
    if usual:
        return usual
    parent = parts.named(part.parent)
    small = max(part.world_size) < _SMALL * max(parent.world_size)
    if part.joint_type in TURNING and small:
        return "knob"
    if part.joint_type == "continuous":
        return "cylinder"
    if part.joint_type == "prismatic" and small:
        return "button"
    if thin < _PANEL_THICKNESS * middle and part.joint_type not in ("planar", "floating"):
        return "panel"
    return "drawer" if part.joint_type == "prismatic" and share_inside(part, parent) > 0.5 else "box"


def is_round(part: Part) -> bool:
    return bool(part.shape and part.shape.round)


def share_inside(part: Part, host: Part) -> float:
    """How much of a part's box lies in another's."""
    low, high = bounds_in(box_frame(host), part)
    half = np.array(host.world_size) / 2
    return float(np.prod(np.clip(np.minimum(high, half) - np.maximum(low, -half), 0, None) / (high - low)))


def outward(parts: Parts, part: Part) -> Array:
    """The part's own signed axis that points away from its parent: a door's normal, a knob's shaft."""
    if part.parent is None:
        return -Y
    parent, kind = parts.named(part.parent), kind_of(parts, part)
    own = rotation(part.euler_deg)
    if kind in ("drawer", "rack") and part.joint_type == "prismatic" and part.joint and part.joint.axis:
        travel = nearest_axis(own.T @ part.joint.axis)
    else:
        travel = np.zeros(3)
    low, high = bounds_in(box_frame(part), parent)
    half = np.array(part.world_size) / 2
    directions = np.array([-Y, Z, Y, -Z, [-1, 0, 0], [1, 0, 0]])
    # How far the part stands out of each of the parent's faces, in units of its own size.
    proud = (np.abs(directions) @ half - np.maximum(directions @ low, directions @ high)) / (
        np.abs(directions) @ (2 * half)
    )
    if travel.any():
        allowed = np.abs(directions @ travel) > 0.5
    elif kind == "panel":
        allowed = np.abs(directions[:, np.argmin(half)]) > 0.5
    elif kind in ("drawer", "rack", "drum"):
        allowed = np.abs(directions[:, 2]) < 0.5
    else:
        allowed = np.ones(6, bool)

    preference = _SIDE_PREFERENCE * (_INNER_PREFERENCE if kind in ("rack", "drum") else 1)
    return directions[np.argmax(np.where(allowed, proud + preference, -np.inf))]


def is_door(parts: Parts, part: Part) -> bool:
    """A hinged panel that covers a fair share of its parent: a door, a lid or a flap."""
    if part.parent is None or part.joint_type != "revolute" or kind_of(parts, part) != "panel":
        return False
    if part.role in ("pedal", "lever", "blade"):
        return False
    normal = rotation(part.euler_deg) @ outward(parts, part)
    if (
        part.joint
        and part.joint.axis
        and abs(normal @ part.joint.axis) > 0.5 * np.linalg.norm(part.joint.axis)
    ):
        return False
    low, high = bounds_in(box_frame(part), parts.named(part.parent))
    half = np.array(part.world_size) / 2
    shared = (np.minimum(high, half) - np.maximum(low, -half)) / np.minimum(2 * half, high - low)
    return bool(np.delete(shared, np.argmin(half)).min() > 0.5)


def is_slider(parts: Parts, part: Part) -> bool:
    """A panel that slides in its own plane across a face of its parent, unlike a pull-out shelf."""
    if part.parent is None or part.joint_type != "prismatic" or kind_of(parts, part) != "panel":
        return False
    normal, frame = outward(parts, part), box_frame(part)
    if part.joint and part.joint.axis and abs(frame[:3, :3] @ normal @ unit(part.joint.axis)) > 0.5:
        return False
    behind = np.max(bounds_in(frame, parts.named(part.parent)) @ normal)
    return bool(behind < _TRACK_DEPTH * min(part.world_size))
