"""Changes to parts that keep their joints, children and recipes consistent."""

import numpy as np

from ....schemas.errors import InputError
from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array, listed
from ...geometry.boxes import extent
from ...geometry.transforms import apply, euler, rotation
from .extents import rest_bounds
from .kinematics import motion_of


def scaled_to_height(parts: Parts, height: float) -> Parts:
    """A copy, scaled evenly about the origin so that it is this tall at rest."""
    if not 0 < height < np.inf:
        raise InputError(f"The height must be above zero, in metres, not {height}.")
    factor = height / extent(rest_bounds(parts))[2]
    result = parts.model_copy(deep=True)
    for part in result.parts:
        part.world_size = listed(np.multiply(part.world_size, factor))
        part.world_center = listed(np.multiply(part.world_center, factor))
        if part.shape and part.shape.wall:
            part.shape.wall = float(np.clip(part.shape.wall * factor, 0.001, 1))
        if joint := part.joint:
            joint.pivot = joint.pivot and listed(np.multiply(joint.pivot, factor))
            if part.joint_type in ("prismatic", "planar"):
                joint.limits = joint.limits and listed(np.multiply(joint.limits, factor))
                joint.value_in_photo = joint.value_in_photo and joint.value_in_photo * factor
    return Parts.parse(result.model_dump(), source=f"At a height of {height:g} m")


def shift(parts: Parts, part: Part, offset: Array) -> None:
    """Move a part with all that hangs on it, except what is locked."""
    for moved in parts.subtree(part.name):
        if not moved.locked:
            moved.world_center = listed(moved.world_center + offset)
            if moved.joint and moved.joint.pivot:
                moved.joint.pivot = listed(moved.joint.pivot + offset)


def pose_at_rest(parts: Parts, part: Part) -> None:
    """Make a hinge's pose in the photo its rest pose."""
    assert part.joint
    motion = motion_of(parts, part)
    move = motion.at(motion.value_in_photo)
    for moved in parts.subtree(part.name):
        moved.world_center = listed(apply(move, moved.world_center))
        moved.euler_deg = listed(euler(move[:3, :3] @ rotation(moved.euler_deg)))
        if joint := moved.joint:
            joint.pivot = joint.pivot and listed(apply(move, joint.pivot))
            joint.axis = joint.axis and listed(move[:3, :3] @ joint.axis)
    part.joint.value_in_photo = 0.0


def rebox(part: Part, frame: Array, bounds: Array) -> None:
    """Give a part these bounds in a frame that is square to it."""
    part.world_center = listed(apply(frame, bounds.mean(0)))
    part.world_size = listed(np.abs(rotation(part.euler_deg).T @ frame[:3, :3]).round() @ extent(bounds))
