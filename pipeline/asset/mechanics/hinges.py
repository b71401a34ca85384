"""Putting each door's hinge on the edge of its box about which it can swing freely."""

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array, listed
from ...geometry.boxes import centered_box, grown, intersection, overlaps
from ...geometry.transforms import DIAGONAL, Z, apply, nearest_axis, rotation
from ..parts.boxes import bounds_in, box_frame, parent_of, unrelated_parts
from ..parts.extents import rest_bounds
from ..parts.kinematics import motion_of
from ..parts.openings import GAP, hinge_edge
from ..parts.roles import is_door, is_round, outward

MAX_SLIP = 0.03  # metres: the largest error in a guessed position that is corrected
_HANDLE_ROOM = 0.045  # metres that a door's handle needs beside the hinge once the door is open
_MAX_PIVOT_OFFSET = 0.2  # of the door's width: a pivot farther from the edge is meant to be there
_WIDE_OPENING = 95  # degrees: past a right angle, a door leans back over its hinge
_MAX_BODY_OVERHANG = 0.25  # of the door's thickness: more body beyond the hinge is then in its way
_OUTER_PIVOT = 0.1  # of the thickness: a pivot given this far out stays on the outer edge
_AXIS_SNAP = np.cos(np.radians(8))  # an axis this near one of the box's own is made the same


def hinge_corner(parts: Parts, door: Part) -> Array | None:
    """The signs of the box edge that a door should turn on, or None if its pivot is nowhere near one.

    On its inner edge a door swings wide of its own box; on its outer edge it does not.
    """
    if not is_door(parts, door):
        return None
    frame, half, motion = box_frame(door), np.array(door.world_size) / 2, motion_of(parts, door)
    edge, normal = hinge_edge(parts, door), outward(parts, door)
    pivot = apply(np.linalg.inv(frame), motion.pivot)
    thickness, width = 2 * half.min(), 2 * np.abs(edge) @ half
    slack = min(max(MAX_SLIP, thickness), _MAX_PIVOT_OFFSET * width)
    if abs(pivot @ edge - width / 2) > slack or abs(pivot @ normal) > thickness / 2 + slack:
        return None
    on_top = frame[2, :3] @ normal > DIAGONAL
    if (
        is_round(door)
        and on_top
        and not overlaps(centered_box(door.world_size), bounds_in(frame, parent_of(parts, door)))
    ):
        return edge - normal  # a dome has no outer edge
    beside = grown(centered_box(door.world_size) + edge * (thickness + _HANDLE_ROOM), -GAP / 2)
    beside = intersection(beside, grown(centered_box(door.world_size), -2 * GAP) + edge * (width - 2 * GAP))
    near = [*unrelated_parts(parts, door), parent_of(parts, door)]
    crowded = any(overlaps(beside, bounds_in(frame, other)) for other in near)
    hinged_at_bottom = frame[:3, :3] @ edge @ Z <= -DIAGONAL
    floor = rest_bounds(parts)[0, 2] - (0 if hinged_at_bottom else MAX_SLIP)
    crowded |= apply(frame, beside)[:, 2].min() < floor
    beyond = np.max(bounds_in(frame, parent_of(parts, door)) @ edge) - width / 2
    crowded |= abs(motion.opened) > _WIDE_OPENING and beyond > _MAX_BODY_OVERHANG * thickness
    return edge + normal * (1 if crowded or pivot @ normal > _OUTER_PIVOT * thickness else -1)


def place_hinge(parts: Parts, door: Part, corner: Array) -> None:
    """Move a door's pivot to the box edge with these signs."""
    assert door.joint
    axis, own = motion_of(parts, door).axis, rotation(door.euler_deg)
    line = own @ nearest_axis(own.T @ axis)
    if line @ axis > _AXIS_SNAP:
        door.joint.axis = listed(line)
    door.joint.pivot = listed(apply(box_frame(door), corner * door.world_size / 2))
