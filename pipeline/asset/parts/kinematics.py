"""Joints: filling in what a file leaves out, and posing the tree."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ....schemas.parts import Joint, JointType, Part, Parts
from ...geometry.arrays import Array, listed
from ...geometry.transforms import DIAGONAL, X, Y, Z, apply, rigid, rotation_about, unit
from .boxes import bounds_in, box_corners, box_frame
from .roles import TURNING, is_door, kind_of, outward

DRAWER_TRAVEL = 0.75  # of its depth

# Default ranges.
_FULL_TURN = (-180.0, 180.0)  # degrees, as are the next six
_KNOB_RANGE = (-135.0, 135.0)
_ARM_RANGE = (-60.0, 60.0)
_PEDAL_TRAVEL = 15
_DOOR_OPENING = 110
_LAPTOP_OPENING = 130
_DROP_DOOR_OPENING = 90
_BUTTON_TRAVEL = 0.004  # metres
_BUTTON_TRAVEL_SHARE = 0.4  # of its length, at most
_FRONT_ONLY = 0.2  # of the body's depth: a shallower drawer is only its front
_TRAY_DEPTH = 0.85  # of the body's depth, which such a drawer is taken to have

# The votes for a door's hinge edge. What the file states outweighs its handle, and that outweighs custom.
_AXIS_VOTE = 20  # for running along the given axis
_PIVOT_VOTE = 8  # for lying at the given pivot
_SIGN_VOTE = 0.9  # for opening the way that the limits say
_POSITIVE_VOTE = 0.2  # for opening with positive values, if nothing says
_GRIP_VOTE_WITH_AXIS = 3  # against the edge that has the handle
_GRIP_VOTE = 0.75
_NAME_VOTE = 0.6  # for the side that the part's `hinge` names
_DROP_VOTE = 1.5  # for the bottom edge of an oven's door
_SIDE_VOTE = 0.9  # for an upright edge
_OFF_CENTER_GAIN = 4  # so that a door an eighth of its body's width off centre counts as at the end
_LEFT_TIE_BREAK = 0.05
_TOP_TIE_BREAK = 0.01

# Other joints.
_STUBBY = 2.5  # length over width, under which a cylinder spins rather than swings
_SHAFT_TIE_BREAK = 0.1  # for the axis that points away from the parent
_LONG_SIDE = 0.45  # of the longest: an arm's pivot is at the end of such a side
_CENTER_TIE_BREAK = 0.01  # for the end nearer the parent's middle
_RIGHT_TIE_BREAK = 1e-6  # for sliding along X


@dataclass(frozen=True)
class Motion:
    """A joint with nothing missing, in world space at rest. Degrees or metres."""

    type: JointType
    parent: str | None
    axis: Array
    pivot: Array
    limits: tuple[float, float]
    value_in_photo: float

    @property
    def moves(self) -> bool:
        """Whether one value poses it. Planar and floating joints are always shown at rest."""
        return self.type in (*TURNING, "prismatic")

    @property
    def opened(self) -> float:
        return max(self.limits[::-1], key=abs)

    @property
    def unit(self) -> str:
        return "degrees" if self.type in TURNING else "m"

    @property
    def si_limits(self) -> Array:
        """In radians or metres."""
        return np.radians(self.limits) if self.type in TURNING else np.array(self.limits)

    def at(self, value: float) -> Array:
        """The 4×4 displacement from rest, with the parent at rest."""
        if self.type in TURNING:
            matrix = rotation_about(self.axis, value)
            return rigid(matrix, self.pivot - matrix @ self.pivot)
        return rigid(offset=self.axis * (value if self.moves else 0))


def motions(parts: Parts) -> dict[str, Motion]:
    """Every part's joint, parents first. Given values are kept, except that limits widen to hold 0."""
    return {part.name: motion_of(parts, part) for part in parts.subtree()}


def forward_kinematics(joints: Mapping[str, Motion], values: Mapping[str, float]) -> dict[str, Array]:
    """Each part's 4×4 displacement from its rest pose. A joint without a value stays at rest."""
    moved: dict[str, Array] = {}
    for name, joint in joints.items():
        own = joint.at(values[name]) if values.get(name) else np.eye(4)
        moved[name] = own if joint.parent is None else moved[joint.parent] @ own
    return moved


def photo_values(joints: Mapping[str, Motion]) -> dict[str, float]:
    return {name: joint.value_in_photo for name, joint in joints.items() if joint.moves}


def posed_corners(parts: Parts, values: Mapping[str, float]) -> dict[str, Array]:
    """Each part's eight world corners, in the order of `CORNERS`."""
    moved = forward_kinematics(motions(parts), values)
    return {part.name: apply(moved[part.name], box_corners(part)) for part in parts.parts}


def with_joints(parts: Parts) -> Parts:
    """A copy in which every moving part has its axis, pivot, limits and value in the photo."""
    result = parts.model_copy(deep=True)
    result.root.joint_type = "fixed"
    for name, motion in motions(parts).items():
        if motion.type != "fixed":
            result.named(name).joint = Joint(
                axis=listed(motion.axis),
                pivot=listed(motion.pivot),
                limits=listed(motion.limits),
                value_in_photo=motion.value_in_photo,
            )
    return result


def opening_sign(part: Part, normal: Array, axis: Array, pivot: Array) -> float:
    """1 if a positive turn carries the part along `normal`, otherwise -1."""
    return 1.0 if np.cross(axis, part.world_center - pivot) @ normal >= 0 else -1.0


def motion_of(parts: Parts, part: Part) -> Motion:
    given, center = part.joint or Joint(), np.array(part.world_center, float)
    if part.parent is None or part.joint_type in ("fixed", "floating"):
        return Motion(part.joint_type if part.parent else "fixed", part.parent, Z, center, (0.0, 0.0), 0.0)
    if part.joint_type == "planar":
        reach = max(parts.named(part.parent).world_size) / 2
        axis, pivot, limits = unit(given.axis or Z), center, (-reach, reach)
    elif part.joint_type == "prismatic":
        axis, limits = _default_slide(parts, part, given)
        pivot = center
    else:
        axis, pivot, limits = (_default_hinge if is_door(parts, part) else _default_swivel)(
            parts, part, given
        )
    value = given.value_in_photo or 0.0
    if part.joint_type == "continuous":
        limits = _FULL_TURN
    elif given.limits and given.limits[0] < given.limits[1]:
        limits = (min(given.limits[0], 0.0), max(given.limits[1], 0.0))
    elif value * sum(limits) >= 0:
        limits = (min(limits[0], value), max(limits[1], value))
    return Motion(part.joint_type, part.parent, axis, pivot, limits, value)


def _one_way(travel: float) -> tuple[float, float]:
    return (min(float(travel), 0.0), max(float(travel), 0.0))


def _stated_sign(given: Joint) -> float:
    return float(np.sign(sum(given.limits or [0]) or given.value_in_photo or 0))


def _default_slide(parts: Parts, part: Part, given: Joint) -> tuple[Array, tuple[float, float]]:
    frame, kind, size = box_frame(part), kind_of(parts, part), np.array(part.world_size)
    own, normal = frame[:3, :3], outward(parts, part)
    low, high = bounds_in(frame, parts.named(str(part.parent)))
    if kind in ("drawer", "rack"):
        way = normal
    elif kind == "button":
        way = -normal
    elif kind == "panel":
        # It slides in its own plane, towards the side where the parent has the most room.
        room = np.array([high - size / 2, -low - size / 2]) * (1 - np.abs(normal))
        side, index = np.unravel_index(np.argmax(room + _RIGHT_TIE_BREAK * X), room.shape)
        way = np.eye(3)[index] * (-1 if side else 1)
    else:
        way = normal
    axis = unit(given.axis) if given.axis else own @ way * (_stated_sign(given) or 1)
    local = own.T @ axis
    sign = float(np.sign(round(local @ way, 3))) or _stated_sign(given) or 1.0
    length = np.abs(local) @ size
    if kind == "button":
        return axis, _one_way(sign * min(_BUTTON_TRAVEL, _BUTTON_TRAVEL_SHARE * length))
    if kind == "panel" and abs(local @ normal) < 0.5:
        room = np.maximum(sign * local * low, sign * local * high).sum() - length / 2
        return axis, _one_way(sign * np.clip(room, 0.5 * length, length))
    if kind == "drawer" and length < _FRONT_ONLY * (np.abs(local) @ (high - low)):
        length = _TRAY_DEPTH * np.abs(local) @ (high - low)  # only the front was given
    return axis, _one_way(sign * DRAWER_TRAVEL * length)


def _default_hinge(parts: Parts, part: Part, given: Joint) -> tuple[Array, Array, tuple[float, float]]:
    """Choose the edge of a door or lid that best agrees with all that is known."""
    frame, half, normal = box_frame(part), np.array(part.world_size) / 2, outward(parts, part)
    own = frame[:3, :3]
    low, high = bounds_in(frame, parts.named(str(part.parent)))
    drops = part.hinge == "bottom" or (part.hinge is None and parts.category in ("oven", "dishwasher"))
    preferred = {"left": -X, "right": X}.get(str(part.hinge), np.zeros(3))
    grip_weight = _GRIP_VOTE_WITH_AXIS if given.axis else _GRIP_VOTE
    grips = [c for c in parts.children(part.name) if kind_of(parts, c) in ("handle", "knob")]

    def score(edge: Array) -> float:
        side, line = own @ edge, own @ np.cross(edge, normal)
        if abs((own @ normal)[2]) > DIAGONAL:
            total = side @ Y
        elif drops:
            total = -_DROP_VOTE * side[2]
        else:
            # At the side, and at the one nearer to the parent's end; on the left if in doubt.
            off_center = np.clip(
                -_OFF_CENTER_GAIN * (edge @ (low + high)) / (np.abs(edge) @ (high - low)), -1, 1
            )
            total = (
                (1 - abs(side[2])) * (_SIDE_VOTE + 0.5 * off_center)
                - _LEFT_TIE_BREAK * side[0]
                + _TOP_TIE_BREAK * side[2]
            )
        total += _NAME_VOTE * side @ preferred
        for grip in grips:
            total -= (
                grip_weight * side @ np.subtract(grip.world_center, part.world_center) / (np.abs(edge) @ half)
            )
        if given.axis:
            # About -line, this edge opens with positive values.
            total += _AXIS_VOTE * abs(line @ unit(given.axis))
            total -= (line @ unit(given.axis)) * (_SIGN_VOTE * _stated_sign(given) or _POSITIVE_VOTE)
        if given.pivot:
            offset = own.T @ (np.array(given.pivot) - part.world_center)
            total += _PIVOT_VOTE * np.clip((edge @ offset) / (np.abs(edge) @ half), -1, 1)
        return float(total)

    edge = max((e for e in (-X, X, Y, -Y, -Z, Z) if abs(e @ normal) < 0.5), key=score)
    pivot = np.array(given.pivot, float) if given.pivot else apply(frame, (edge - normal) * half)
    axis = unit(given.axis) if given.axis else own @ np.cross(normal, edge) * (_stated_sign(given) or 1)
    if (own @ edge)[2] < -DIAGONAL:
        reach = _DROP_DOOR_OPENING
    else:
        reach = _LAPTOP_OPENING if parts.category == "laptop" else _DOOR_OPENING
    return axis, pivot, _one_way(reach * opening_sign(part, own @ normal, axis, pivot))


def _default_swivel(parts: Parts, part: Part, given: Joint) -> tuple[Array, Array, tuple[float, float]]:
    """Knobs, wheels and drums spin about their middle; arms and pedals swing about the end at the parent."""
    frame, size, kind = box_frame(part), np.array(part.world_size), kind_of(parts, part)
    own, parent = frame[:3, :3], parts.named(str(part.parent))
    spins = kind in ("knob", "drum", "sphere") or part.joint_type == "continuous"
    if spins or (kind == "cylinder" and size.max() < _STUBBY * np.median(size)):
        normal = outward(parts, part)
        # The shaft is the axis about which the box is square.
        squareness = np.abs(np.log(np.roll(size, 1) / np.roll(size, 2))) - _SHAFT_TIE_BREAK * np.abs(normal)
        shaft = np.eye(3)[np.argmin(squareness)]
        axis, pivot, limits = own @ shaft * (shaft @ normal or 1), frame[:3, 3], _KNOB_RANGE
    else:
        ends = np.array([e for e in (Y, -Z, -Y, Z, -X, X) if np.abs(e) @ size > _LONG_SIDE * size.max()])
        points = apply(np.linalg.inv(box_frame(parent)) @ frame, ends * size / 2)
        beyond = np.linalg.norm(np.clip(np.abs(points) - np.array(parent.world_size) / 2, 0, None), axis=1)
        end = ends[np.argmin(beyond + _CENTER_TIE_BREAK * np.linalg.norm(points, axis=1))]
        axis, pivot = own @ (Y if abs(end[0]) else X), apply(frame, end * size / 2)
        limits = _ARM_RANGE
    axis = unit(given.axis) if given.axis else axis
    pivot = np.array(given.pivot, float) if given.pivot else pivot
    if part.role == "pedal":
        limits = _one_way(_PEDAL_TRAVEL * opening_sign(part, -Z, axis, pivot))
    return axis, pivot, limits
