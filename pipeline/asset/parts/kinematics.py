"""Joints: filling in what a file leaves out, and posing the tree."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ....schemas.parts import Joint, JointType, Part, Parts
from ...geometry.arrays import Array, listed
from ...geometry.transforms import X, Y, Z, apply, rigid, rotation_about, unit
from .boxes import bounds_in, box_corners, box_frame
from .roles import TURNING, is_door, kind_of, outward

DRAWER_TRAVEL = 0.75  # of its depth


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


def forward(joints: Mapping[str, Motion], values: Mapping[str, float]) -> dict[str, Array]:
    """Each part's 4×4 displacement from its rest pose. A joint without a value stays at rest."""
    moved: dict[str, Array] = {}
    for name, joint in joints.items():
        own = joint.at(values[name]) if values.get(name) else np.eye(4)
        moved[name] = own if joint.parent is None else moved[joint.parent] @ own
    return moved


def photo_values(joints: Mapping[str, Motion]) -> dict[str, float]:
    return {name: joint.value_in_photo for name, joint in joints.items() if joint.moves}


def posed_corners(parts: Parts, values: Mapping[str, float]) -> dict[str, Array]:
    """Each part's eight world corners, in the order of `boxes.CORNERS`."""
    moved = forward(motions(parts), values)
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
        axis, pivot, span = unit(given.axis or Z), center, (-reach, reach)
    elif part.joint_type == "prismatic":
        axis, span = _slide(parts, part, given)
        pivot = center
    else:
        axis, pivot, span = (_hinge if is_door(parts, part) else _swivel)(parts, part, given)
    value = given.value_in_photo or 0.0
    if part.joint_type == "continuous":
        span = (-180.0, 180.0)
    elif given.limits and given.limits[0] < given.limits[1]:
        span = (min(given.limits[0], 0.0), max(given.limits[1], 0.0))
    elif value * sum(span) >= 0:
        span = (min(span[0], value), max(span[1], value))
    return Motion(part.joint_type, part.parent, axis, pivot, span, value)


def _one_way(travel: float) -> tuple[float, float]:
    return (min(float(travel), 0.0), max(float(travel), 0.0))


def _stated_sign(given: Joint) -> float:
    return float(np.sign(sum(given.limits or [0]) or given.value_in_photo or 0))


def _slide(parts: Parts, part: Part, given: Joint) -> tuple[Array, tuple[float, float]]:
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
        side, index = np.unravel_index(np.argmax(room + 1e-6 * X), room.shape)
        way = np.eye(3)[index] * (-1 if side else 1)
    else:
        way = normal
    axis = unit(given.axis) if given.axis else own @ way * (_stated_sign(given) or 1)
    local = own.T @ axis
    sign = float(np.sign(round(local @ way, 3))) or _stated_sign(given) or 1.0
    length = np.abs(local) @ size
    if kind == "button":
        return axis, _one_way(sign * min(0.004, 0.4 * length))
    if kind == "panel" and abs(local @ normal) < 0.5:
        room = np.maximum(sign * local * low, sign * local * high).sum() - length / 2
        return axis, _one_way(sign * np.clip(room, 0.5 * length, length))
    if kind == "drawer" and length < 0.2 * (np.abs(local) @ (high - low)):
        length = 0.85 * np.abs(local) @ (high - low)  # only the front was given
    return axis, _one_way(sign * DRAWER_TRAVEL * length)


def _hinge(parts: Parts, part: Part, given: Joint) -> tuple[Array, Array, tuple[float, float]]:
    """Choose the edge of a door or lid that best agrees with all that is known."""
    frame, half, normal = box_frame(part), np.array(part.world_size) / 2, outward(parts, part)
    own = frame[:3, :3]
    low, high = bounds_in(frame, parts.named(str(part.parent)))
    drops = part.hinge == "bottom" or (part.hinge is None and parts.category in ("oven", "dishwasher"))
    preferred = {"left": -X, "right": X}.get(str(part.hinge), np.zeros(3))
    grip_weight = 3 if given.axis else 0.75
    grips = [c for c in parts.children(part.name) if kind_of(parts, c) in ("handle", "knob")]

    def score(edge: Array) -> float:
        side, line = own @ edge, own @ np.cross(edge, normal)
        if abs((own @ normal)[2]) > 0.7:
            total = side @ Y
        elif drops:
            total = -1.5 * side[2]
        else:
            # At the side, and at the one nearer to the parent's end; on the left if in doubt.
            off_center = np.clip(-4 * (edge @ (low + high)) / (np.abs(edge) @ (high - low)), -1, 1)
            total = (1 - abs(side[2])) * (0.9 + 0.5 * off_center) - 0.05 * side[0] + 0.01 * side[2]
        total += 0.6 * side @ preferred
        for grip in grips:
            total -= (
                grip_weight * side @ np.subtract(grip.world_center, part.world_center) / (np.abs(edge) @ half)
            )
        if given.axis:
            # About -line, this edge opens with positive values.
            total += 20 * abs(line @ unit(given.axis))
            total -= (line @ unit(given.axis)) * (0.9 * _stated_sign(given) or 0.2)
        if given.pivot:
            offset = own.T @ (np.array(given.pivot) - part.world_center)
            total += 8 * np.clip((edge @ offset) / (np.abs(edge) @ half), -1, 1)
        return float(total)

    edge = max((e for e in (-X, X, Y, -Y, -Z, Z) if abs(e @ normal) < 0.5), key=score)
    pivot = np.array(given.pivot, float) if given.pivot else apply(frame, (edge - normal) * half)
    axis = unit(given.axis) if given.axis else own @ np.cross(normal, edge) * (_stated_sign(given) or 1)
    reach = 90 if (own @ edge)[2] < -0.7 else 130 if parts.category == "laptop" else 110
    return axis, pivot, _one_way(reach * opening_sign(part, own @ normal, axis, pivot))


def _swivel(parts: Parts, part: Part, given: Joint) -> tuple[Array, Array, tuple[float, float]]:
    """Knobs, wheels and drums spin about their middle; arms and pedals swing about the end at the parent."""
    frame, size, kind = box_frame(part), np.array(part.world_size), kind_of(parts, part)
    own, parent = frame[:3, :3], parts.named(str(part.parent))
    spins = kind in ("knob", "drum", "sphere") or part.joint_type == "continuous"
    if spins or (kind == "cylinder" and size.max() < 2.5 * np.median(size)):
        normal = outward(parts, part)
        # The shaft is the axis about which the box is square.
        squareness = np.abs(np.log(np.roll(size, 1) / np.roll(size, 2))) - 0.1 * np.abs(normal)
        shaft = np.eye(3)[np.argmin(squareness)]
        axis, pivot, span = own @ shaft * (shaft @ normal or 1), frame[:3, 3], (-135.0, 135.0)
    else:
        ends = np.array([e for e in (Y, -Z, -Y, Z, -X, X) if np.abs(e) @ size > 0.45 * size.max()])
        points = apply(np.linalg.inv(box_frame(parent)) @ frame, ends * size / 2)
        beyond = np.linalg.norm(np.clip(np.abs(points) - np.array(parent.world_size) / 2, 0, None), axis=1)
        end = ends[np.argmin(beyond + 0.01 * np.linalg.norm(points, axis=1))]
        axis, pivot = own @ (Y if abs(end[0]) else X), apply(frame, end * size / 2)
        span = (-60.0, 60.0)
    axis = unit(given.axis) if given.axis else axis
    pivot = np.array(given.pivot, float) if given.pivot else pivot
    if part.role == "pedal":
        span = _one_way(15 * opening_sign(part, -Z, axis, pivot))
    return axis, pivot, span
