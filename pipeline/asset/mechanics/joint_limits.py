"""Setting each joint's limits to the range in which it is free."""

from dataclasses import replace

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import listed
from ...geometry.transforms import apply, rotation
from ..parts.extents import rest_bounds
from ..parts.kinematics import DRAWER_TRAVEL, Motion, forward_kinematics, opening_sign
from ..parts.roles import is_door, kind_of, outward
from .collisions import Collision, CollisionChecker, JointValues

DOOR_OPENING = 80.0  # degrees that a door must open
DRAWER_OPENING = 0.5  # of its depth
_MARGIN = 1.02  # settle a little past what the checks ask for
_TOUCH = 0.0003  # metres of overlap that count as contact
_NO_OVERLAP = 1e-6  # metres
_BLOCKED_SHARE = 0.1  # of its range: a joint that moves less is blocked
_LIMIT_DECIMALS = 5  # of stored limits
_MIN_REPORTED = 1e-4  # degrees or metres
_RIGHT_ANGLE = 90  # degrees
_MAX_DRAWER_TRAVEL = 0.92  # of its depth, so that it stays in its runners
_MAX_DOOR_OPENING = 270  # degrees: folded back against the body's side
_MIN_CLEAR_SHARE = 0.9  # of the travel that must remain if a graze at its end is cut off

# Shortening ranges that meet when used together.
_COMBINED_TOUCH = 3 * _TOUCH  # metres of overlap that are allowed
_POSES = 128  # twice as many as the check tries
_SHRINK = 0.94  # the factor on a limit at each step
_MAX_STEPS = 60  # enough to shrink a few joints fully
_MIN_RANGE_SHARE = 0.25  # of its range, that a joint keeps in any case


def required_opening(parts: Parts, part: Part, joint: Motion) -> float:
    """How far a door, drawer or rack must open, signed in the direction that is outward. 0 for the rest."""
    own = rotation(part.euler_deg)
    normal = own @ outward(parts, part)
    if is_door(parts, part):
        return DOOR_OPENING * opening_sign(part, normal, joint.axis, joint.pivot)
    if (
        joint.type == "prismatic"
        and kind_of(parts, part) in ("drawer", "rack")
        and abs(normal @ joint.axis) > 0.5
    ):
        return float(DRAWER_OPENING * np.abs(own.T @ normal) @ part.world_size * np.sign(normal @ joint.axis))
    return 0.0


def settle_ranges(checker: CollisionChecker) -> list[str]:
    """Updates the joints and the parts in `checker`. Returns a sentence for each change."""
    parts, joints = checker.parts, checker.joints
    before = dict(joints)
    unlocked = [
        n for n, j in joints.items() if j.type in ("revolute", "prismatic") and not parts.named(n).locked
    ]
    needed = {name: _MARGIN * required_opening(parts, parts.named(name), joints[name]) for name in unlocked}
    # A rack's range is found with its door open, so the door's must be known first.
    for name in sorted(unlocked, key=lambda name: len(checker.blockers[name])):
        joints[name] = _opening_outward(joints[name], needed[name])
        low, high = (_free_travel(checker, name, end, needed[name]) for end in joints[name].limits)
        if (
            not needed[name]
            and high - low < _BLOCKED_SHARE * abs(joints[name].opened)
            and 0 in joints[name].limits
        ):
            # It opens one way and is blocked at once, so its axis may point the wrong way.
            end = _free_travel(checker, name, -joints[name].opened, 0)
            if abs(end) > 0.5 * abs(joints[name].opened):
                joints[name] = replace(joints[name], value_in_photo=-joints[name].value_in_photo)
                low, high = sorted((0.0, end))
        if low < high:  # a joint that is stuck keeps its limits, so that the checks say what it hits
            joints[name] = replace(joints[name], limits=(low, high))
    _resolve_combined_poses(checker, needed)
    notes = []
    for name in unlocked:
        joint, stored = joints[name], parts.named(name).joint
        limits = listed(np.round(joint.limits, _LIMIT_DECIMALS))
        value = float(np.clip(joint.value_in_photo, limits[0], limits[1]))
        joints[name] = replace(joint, limits=(limits[0], limits[1]), value_in_photo=value)
        assert stored
        stored.limits, stored.value_in_photo = limits, value
        if not np.allclose(limits, before[name].limits, atol=_MIN_REPORTED):
            old, new = (f"{low:.3g} to {high:.3g}" for low, high in (before[name].limits, limits))
            notes.append(f"{name}: limits changed from {old} into {new} {joint.unit}.")
    return notes


def _opening_outward(joint: Motion, needed: float) -> Motion:
    """A door or drawer opens outward only, far enough to be of use, and a drawer does not fall out."""
    if not needed:
        return joint
    reach = max(abs(joint.opened), abs(joint.value_in_photo))
    if reach < abs(needed) / _MARGIN:
        reach = (
            abs(needed)
            * (DRAWER_TRAVEL / DRAWER_OPENING if joint.type == "prismatic" else _RIGHT_ANGLE / DOOR_OPENING)
            / _MARGIN
        )
    reach = min(
        reach,
        _MAX_DRAWER_TRAVEL * abs(needed) / DRAWER_OPENING if joint.type == "prismatic" else _MAX_DOOR_OPENING,
    )
    end, value = np.copysign([reach, joint.value_in_photo], needed).tolist()
    return replace(joint, limits=(min(end, 0.0), max(end, 0.0)), value_in_photo=value)


def _free_travel(checker: CollisionChecker, name: str, end: float, needed: float) -> float:
    """How far a joint gets towards `end` before it touches something, or digs into the floor."""
    pose, joint, points = checker.unblocked(name), checker.joints[name], checker.points(name)
    floor = min(rest_bounds(checker.parts)[0, 2], points[:, 2].min()) - _TOUCH
    at_rest = checker.deepest(pose, name).depth
    if needed and joint.type == "revolute" and any(name in doors for doors in checker.blockers.values()):
        needed = _RIGHT_ANGLE  # a rack cannot pass a door that the floor has stopped short
    reached = clear = 0.0
    for value in checker.steps(name, end):
        grounded = abs(reached) >= abs(needed) and apply(joint.at(value), points)[:, 2].min() < floor
        deeper = checker.deepest(pose | {name: value}, name).depth - at_rest
        if grounded or deeper > _TOUCH:
            break
        reached = float(value)
        if deeper < _NO_OVERLAP:
            clear = reached
    # A graze is let pass on the way, but one at the very end would keep a drive short of the limit.
    return clear if abs(clear) >= max(_MIN_CLEAR_SHARE * abs(reached), abs(needed)) else reached


def _resolve_combined_poses(checker: CollisionChecker, needed: dict[str, float]) -> None:
    """Shorten ranges that are free one at a time but meet when used together."""
    joints, original = checker.joints, dict(checker.joints)
    if sum(joint.moves for joint in joints.values()) < 2:
        return
    floor, root = rest_bounds(checker.parts)[0, 2], checker.parts.root.name
    chained = [name for name in needed if not needed[name] and joints[name].parent != root]
    arms = {name: np.vstack([solid.points for solid in checker.colliders[name]]) for name in chained}

    def worst(pose: JointValues) -> Collision:
        """A chain of arms can reach the floor although no one of its joints takes it there."""
        moved = forward_kinematics(joints, pose)
        dug = (Collision(floor - apply(moved[name], arms[name])[:, 2].min(), name, root) for name in arms)
        return max([checker.deepest(pose), *dug])

    allowed = worst({}).depth + _COMBINED_TOUCH
    for _ in range(_MAX_STEPS):
        found = ((pose, worst(pose)) for pose in checker.mixed_poses(_POSES))
        pose, collision = next((hit for hit in found if hit[1].depth > allowed), ({}, None))
        if collision is None:
            return
        shortened = False
        for name in needed:
            carried, value = checker.carried_by(name), pose.get(name, 0)
            if not value or (collision.a in carried) == (collision.b in carried):
                continue
            limits, side = list(joints[name].limits), int(value > 0)
            least = abs(needed[name] or _MIN_RANGE_SHARE * original[name].limits[side])
            if abs(limits[side]) > least:
                limits[side] = float(np.copysign(max(_SHRINK * abs(limits[side]), least), value))
                joints[name], shortened = replace(joints[name], limits=(limits[0], limits[1])), True
        if not shortened:
            return
