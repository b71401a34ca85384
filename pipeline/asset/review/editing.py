"""What each edit by hand does to the parts. A number that the edit leaves alone keeps its every digit."""

import itertools
import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ....schemas.errors import InputError
from ....schemas.parts import MIN_SIZE, Joint, JointType, Part, Parts, Physics
from ...geometry.arrays import Array, listed
from ...geometry.transforms import apply, euler, rotation, unit
from ..parts.boxes import box_frame
from ..parts.kinematics import Motion, motion_of
from ..parts.roles import TURNING, outward

FLOAT32_TOLERANCE = 4e-6
"""Relative: the error that a round trip through Blender's single precision can add to a number."""
DECIMALS = 5
"""Of a metre, for a length that the user changed."""
_NUMBERS = ("world_size", "world_center", "euler_deg", "joint")


def keep_unchanged(new: ArrayLike, old: ArrayLike) -> list[float]:
    """The old numbers, except where the new ones really differ."""
    new, old = np.asarray(new, float), np.asarray(old, float)
    unchanged = np.abs(new - old) <= FLOAT32_TOLERANCE * max(1, *np.abs(old))
    return (np.where(unchanged, old, new.round(DECIMALS)) + 0).tolist()  # Adding 0 turns -0.0 into 0.0.


def is_close(a: Array, b: Array) -> bool:
    return bool(np.abs(a - b).max() <= FLOAT32_TOLERANCE * max(1, np.abs(b).max()))


def cube_to_box(part: Part) -> Array:
    """The 4×4 transform that makes a unit cube this part's box, at rest."""
    return box_frame(part) @ np.diag([*part.world_size, 1])


def nearest_orthogonal(transform: Array) -> Array:
    """The rotation or reflection that is nearest to a transform's axes, by polar decomposition."""
    left, _, right = np.linalg.svd(unit(transform[:3, :3].T).T)
    return left @ right


def pin_joint(parts: Parts, part: Part) -> Joint:
    """The part's joint, with what was inferred written down: what the user saw must not change by itself."""
    motion, given = motion_of(parts, part), part.joint or Joint()
    part.joint = Joint(
        axis=given.axis or listed(motion.axis),
        pivot=given.pivot or listed(motion.pivot),
        limits=listed(motion.limits),
        value_in_photo=given.value_in_photo,
    )
    return part.joint


def has_axis(part: Part) -> bool:
    return part.parent is not None and part.joint_type not in ("fixed", "floating")


def set_box_transform(part: Part, motion: Motion, shown: Array, value: float = 0) -> None:
    """Give a part the box that is `shown` with its joint at `value`. The joint keeps its place on the box."""
    before = motion.at(value) @ cube_to_box(part)
    if has_axis(part):
        turn = nearest_orthogonal(shown) @ nearest_orthogonal(before).T
        handedness = np.sign(np.linalg.det(turn)) if motion.type in TURNING else 1
        on_box = apply(np.linalg.inv(before if motion.type in TURNING else cube_to_box(part)), motion.pivot)
        motion = replace(motion, axis=handedness * turn @ motion.axis, pivot=apply(shown, on_box))
    rest = np.linalg.inv(motion.at(value)) @ shown
    axes, old = nearest_orthogonal(rest), rotation(part.euler_deg)
    if np.linalg.det(axes) < 0:  # A mirrored box is a box too: take the one that is turned least.
        axes[:, np.argmin(np.diag(old.T @ axes))] *= -1
    if not is_close(axes, old):
        part.euler_deg = listed(euler(axes).round(3))
    part.world_size = keep_unchanged(np.linalg.norm(rest[:3, :3], axis=0).clip(MIN_SIZE), part.world_size)
    part.world_center = keep_unchanged(rest[:3, 3], part.world_center)
    if has_axis(part):
        part.joint = part.joint or Joint()
        part.joint.limits = listed(motion.limits)
        set_axis(part, motion.axis, motion.pivot if motion.type in TURNING else part.world_center)


def set_axis(part: Part, axis: ArrayLike, pivot: ArrayLike) -> None:
    joint = part.joint = part.joint or Joint()
    if not (joint.axis and is_close(unit(axis), unit(joint.axis))):
        joint.axis = listed(unit(axis).round(DECIMALS + 1))
    joint.pivot = keep_unchanged(pivot, joint.pivot or np.zeros(3))


def set_box(parts: Parts, part: Part, field: str, numbers: ArrayLike) -> None:
    """`field` is `world_size`, `world_center` or `euler_deg`."""
    wanted = keep_unchanged(numbers, getattr(part, field))
    if wanted != getattr(part, field):
        set_box_transform(part, motion_of(parts, part), cube_to_box(part.model_copy(update={field: wanted})))
        setattr(part, field, wanted)


def set_joint(parts: Parts, part: Part, field: str, numbers: ArrayLike) -> None:
    """`field` is `axis`, `pivot` or `limits`."""
    shown = part.model_copy()
    joint = pin_joint(parts, shown)
    wanted = keep_unchanged(numbers, getattr(joint, field))
    if wanted != getattr(joint, field):
        setattr(joint, field, wanted)
        if joint.value_in_photo and joint.limits and field == "limits":
            joint.value_in_photo = float(np.clip(joint.value_in_photo, joint.limits[0], joint.limits[1]))
        part.joint = joint


def set_limit(parts: Parts, part: Part, end: int, value: float) -> None:
    limits = list(motion_of(parts, part).limits)
    limits[end] = round(value, DECIMALS - 1)
    if limits[0] == limits[1]:  # That would mean "infer them".
        raise InputError(
            f'With both limits at 0, "{part.name}" could not move: make its joint Fixed instead.'
        )
    set_joint(parts, part, "limits", limits)


def set_value_in_photo(parts: Parts, part: Part, value: float) -> None:
    limits = motion_of(parts, part).limits
    pin_joint(parts, part).value_in_photo = round(float(np.clip(value, *limits)), DECIMALS - 1)


def set_type(parts: Parts, part: Part, kind: JointType) -> None:
    if kind == part.joint_type:
        return
    turning = pin_joint(parts, part) if kind in TURNING and part.joint_type in TURNING else None
    part.joint_type, part.joint = kind, turning and Joint(axis=turning.axis, pivot=turning.pivot)
    if has_axis(part):
        pin_joint(parts, part)


def set_mass(part: Part, kilograms: float) -> None:
    physics = (part.physics or Physics()).model_copy(update={"mass": round(kilograms, 4) or None})
    part.physics = physics if physics.model_dump(exclude_none=True) else None


def flip(parts: Parts, part: Part) -> None:
    """Hang a hinged part on its opposite edge, or make another move the other way."""
    motion, joint = motion_of(parts, part), pin_joint(parts, part)
    joint.axis = listed(-motion.axis)
    if part.joint_type == "revolute":
        across = unit(np.cross(motion.axis, rotation(part.euler_deg) @ outward(parts, part)))
        joint.pivot = listed(motion.pivot - 2 * across * (across @ (motion.pivot - part.world_center)))


def unique_name(parts: Parts, wanted: str) -> str:
    taken, stem = {part.name for part in parts.parts}, re.sub(r"_\d+$", "", wanted)
    numbered = (f"{stem}_{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if name not in taken)


def rename(parts: Parts, part: Part, wanted: str) -> str:
    if (wanted := wanted.strip()[:200]) and wanted != part.name:
        name = unique_name(parts, wanted)
        for child in parts.children(part.name):
            child.parent = name
        part.name = name
    return part.name


def add(parts: Parts, parent: Part) -> Part:
    """A small plate on the parent's front."""
    width, depth, height = parent.world_size
    size = listed(np.maximum([width / 4, min(0.02, width / 8), height / 4], MIN_SIZE))
    center = listed(apply(box_frame(parent), [0, -(depth + size[1]) / 2, 0]))
    name, turned = unique_name(parts, "part"), list(parent.euler_deg)
    parts.parts.append(
        Part(name=name, parent=parent.name, world_size=size, world_center=center, euler_deg=turned)
    )
    return parts.parts[-1]


def duplicate(parts: Parts, part: Part) -> Part:
    changes = {"name": unique_name(parts, part.name), "parent": part.parent or part.name, "landmarks": []}
    parts.parts.append(part.model_copy(deep=True, update=changes))
    return parts.parts[-1]


def remove(parts: Parts, part: Part) -> None:
    """What hangs on it goes to its parent."""
    for child in parts.children(part.name):
        child.parent = part.parent
    parts.parts = [other for other in parts.parts if other is not part]


def without_round_trips(opened: Parts, edited: Parts) -> Parts:
    """A copy in which a part that ended where it began, as after a cancelled drag, counts as untouched."""

    def numbers(parts: Parts, part: Part) -> Array:
        motion = motion_of(parts, part)
        joint = [*motion.axis, *motion.pivot, *motion.si_limits, motion.value_in_photo / 10]
        return np.r_[cube_to_box(part).ravel(), joint]

    result, before = edited.model_copy(deep=True), {part.name: part for part in opened.parts}
    for part in result.parts:
        if (old := before.get(part.name)) and old != part:
            back = part.model_copy(update={name: getattr(old, name) for name in _NUMBERS})
            if old.joint_type == part.joint_type and np.allclose(
                numbers(edited, part), numbers(edited, back), rtol=0, atol=1.5 * 10**-DECIMALS
            ):
                for name in _NUMBERS:
                    setattr(part, name, getattr(old, name))
    return result


def merged(opened: Parts, edited: Parts, on_disk: Parts) -> Parts:
    """A three-way merge of the edits with changes to the file meanwhile. In a conflict, the edit wins."""
    base, mine, theirs = ({p.name: p.model_dump() for p in one.parts} for one in (opened, edited, on_disk))
    result: dict[str, dict[str, Any]] = {}
    for name in mine | theirs:
        old, own, other = base.get(name), mine.get(name), theirs.get(name)
        if old and own and other:
            result[name] = {key: other[key] if own[key] == old[key] else own[key] for key in own}
        elif (chosen := other if own == old else own) is not None:
            result[name] = chosen
    for part in result.values():
        if part["parent"] not in result and part["parent"] in base:  # One side removed it.
            part["parent"] = base[part["parent"]]["parent"] or edited.root.name
    source = "parts.json was changed during the review, and with your edits"
    category = (on_disk if edited.category == opened.category else edited).category
    return Parts.parse(
        {"object": on_disk.object, "category": category, "parts": list(result.values())}, source=source
    )
