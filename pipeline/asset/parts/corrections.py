"""A critic's corrections, applied to parts."""

from collections.abc import Collection

import numpy as np

from ....schemas.critique import Critique, PartCritique
from ....schemas.errors import InputError
from ....schemas.parts import Joint, Part, Parts, Shape
from ...geometry.arrays import listed
from ...geometry.transforms import apply, euler, quaternion, rotation
from .boxes import box_frame
from .edits import shift
from .kinematics import motion_of
from .roles import TURNING

ALONG_THE_AXIS = np.cos(np.radians(25))


def corrected(parts: Parts, critique: Critique, kept: Collection[str]) -> Parts:
    """A copy with the corrections made. One that cannot be made is an error, never skipped."""
    result, names = parts.model_copy(deep=True), [part.name for part in parts.parts]
    for entry in critique.parts:
        if entry.name not in names:
            raise InputError(f'There is no part "{entry.name}". The parts are: {", ".join(names)}.')
    for part in result.parts:
        part.locked |= part.name in kept  # So that a parent's move leaves it behind.
    entries = {entry.name: entry for entry in critique.parts}
    for part in result.subtree():
        if found := entries.get(part.name):
            _correct(result, part, found)
    for part, original in zip(result.parts, parts.parts, strict=True):
        part.locked = original.locked
    return Parts.parse(result.model_dump(), source="With the corrections")


def only_shapes(critique: Critique) -> Critique:
    """A copy without the corrections to the parts' boxes and joints."""
    fields = {"name", "size_ok", "position_ok", "orientation_ok", "shape"}
    entries = [
        PartCritique(**entry.model_dump(include=fields, exclude_unset=True)) for entry in critique.parts
    ]
    return critique.model_copy(update={"parts": entries})


def _correct(parts: Parts, part: Part, entry: PartCritique) -> None:
    if entry.moves and part.locked:
        raise InputError(f'"{part.name}" is locked: only its shape can change.')
    if entry.shape:
        changes = entry.shape.model_dump(exclude_unset=True, exclude={"drawn_size"})
        if entry.shape.pieces:
            changes["drawn_size"] = entry.shape.drawn_size
        part.shape = Shape.model_validate((part.shape or Shape()).model_dump() | changes)
    if entry.joint_type not in (None, part.joint_type):
        part.joint_type, part.joint = entry.joint_type or part.joint_type, None
    if entry.corrected_world_center:
        shift(parts, part, np.subtract(entry.corrected_world_center, part.world_center))
    joint = part.joint or Joint()
    # The pivot keeps its place on the box, as a hinge does on its door.
    on_box = apply(np.linalg.inv(box_frame(part)), joint.pivot or part.world_center) / part.world_size
    part.world_size = entry.corrected_world_size or part.world_size
    if any(entry.suggested_rotation_delta or ()):
        _turn(parts, part, joint, rotation(entry.suggested_rotation_delta or ()))
    if joint.pivot:
        joint.pivot = listed(apply(box_frame(part), np.multiply(on_box, part.world_size)))
    if entry.joint:
        given = entry.joint.model_dump(exclude_none=True)
        stale = {"limits": None} if "axis" in given or "pivot" in given else {}
        joint = joint.model_copy(update=stale | given)
    part.joint = joint if joint.model_dump(exclude_none=True) else None


def _turn(parts: Parts, part: Part, joint: Joint, delta: np.ndarray) -> None:
    w, *vector = quaternion(delta)
    motion, sine = motion_of(parts, part), np.linalg.norm(vector)
    along = float(np.dot(vector, motion.axis))
    if part.joint_type in TURNING and abs(along) >= ALONG_THE_AXIS * sine:
        angle = (np.degrees(2 * np.arctan2(along, w)) + 180) % 360 - 180
        joint.axis, joint.value_in_photo = listed(motion.axis), round(float(motion.value_in_photo + angle), 4)
    else:
        part.euler_deg = listed(euler(delta @ rotation(part.euler_deg)))
        joint.axis = joint.axis and listed(delta @ joint.axis)


def differing(before: Parts, after: Parts) -> list[str]:
    """The parts of `after` that are new, or whose numbers are not as they were."""
    fields = {"world_size", "world_center", "euler_deg", "joint"}
    old = {part.name: part.model_dump(include=fields) for part in before.parts}
    return [part.name for part in after.parts if old.get(part.name) != part.model_dump(include=fields)]
