"""Correcting guessed boxes: close small gaps, fit parts into cavities, and leave clearance for motion.

Only near misses are corrected. A part that is far from where it could work stays there, for the checks to
report. Locked parts never change. Lengths are in metres. In a side frame the part faces -Y, so `box[0, 1]`
is a box's front and `box[1, 1]` its back.
"""

import itertools

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, centered_box, extent, grown, intersection, overlaps, with_interval
from ...geometry.transforms import Z, aim, aligned, rigid, rotation
from ...geometry.units import MM_PER_METRE
from ..parts.boxes import bounds_in, box_frame, parent_of, unrelated_parts
from ..parts.edits import rebox, shift
from ..parts.kinematics import motion_of, with_joints
from ..parts.openings import (
    CLEARANCE,
    GAP,
    corner_sweep,
    doors_over,
    hinge_edge,
    interior,
    is_closure,
    opening_of,
    side_frame,
    wall_thickness,
)
from ..parts.pieces import height_of_pieces
from ..parts.roles import is_door, is_round, is_slider, kind_of, outward, share_inside
from .hinges import MAX_SLIP, hinge_corner, place_hinge

_MAX_SLIP_SHARE = 0.1  # of the body's longest side: on a small object `MAX_SLIP` is too much
_EPSILON = 1e-9  # rounding error
_MIN_OVERLAP = 1e-6  # less needs no trimming
_MAX_TRIM = 0.3  # of the smaller part's size: a deeper overlap is no near miss
_MIN_REPORTED = 5e-5  # less would print as 0.0 mm

# Doors.
_SEATED_MIN_GAP = 0.4 * GAP  # a door whose gap lies between this and the next is left alone
_SEATED_MAX_GAP = 2.5 * GAP
_DOOR_BORDER = 0.2  # of its size: what lies behind this border only is not what it shuts on
_MAX_DOOR_SINK = 0.6  # of its thickness: a door that is deeper in the body is meant to be flush
_TRACK_TOLERANCE = 0.02  # sliding doors that overlap by less do not share a track
_DOOR_LAP = 0.02  # of the inner door's width, which the outer one covers
_MAX_FLOOR_TRIM = 0.1  # of its height: the gap to the floor may take no more
_RIGHT_ANGLE = 90  # degrees: how far a door stands open when a rack passes it

# Drawers, in shares of the cavity's depth.
_MIN_DRAWER_ROOM = 0.2  # a drawer whose front leaves less is not in this cavity
_FRONT_ONLY = 0.2  # a shallower box is only the drawer's front
_ROOM_BEHIND = 0.08  # left behind the tray that it then gets


def settle_boxes(given: Parts) -> tuple[Parts, list[str]]:
    """The settled copy, with every joint filled in, and a sentence for each part that changed."""
    start = with_joints(given)
    parts = start.model_copy(deep=True)
    unlocked = [part for part in parts.subtree()[1:] if not part.locked]
    covered = [part for part in unlocked if doors_over(parts, part)]
    # Parents first, and among siblings the larger, on which the smaller may sit.
    outer = [
        p for host in parts.subtree() for p in sorted(parts.children(host.name), key=_volume, reverse=True)
    ]
    outer = [part for part in outer if part in unlocked and part not in covered]
    for part in outer:
        if is_door(parts, part) or is_slider(parts, part):
            _seat_door(parts, part)
        elif is_closure(parts, part):
            _fit_drawer(parts, part)
        elif kind_of(parts, part) in ("rack", "drum") and share_inside(part, parent_of(parts, part)) > 0.5:
            covered.append(part)
        elif part.joint_type not in ("planar", "floating"):
            _seat(parts, part)
    for part in outer:
        _offset_track(parts, part)
        _clear_floor(parts, part)
    corners = {part.name: hinge_corner(parts, part) for part in outer}
    hinges = {name: corner for name, corner in corners.items() if corner is not None}
    for a, b in itertools.combinations([part for part in parts.parts if part not in covered], 2):
        _separate(parts, a, b, hinges)
    for name, corner in hinges.items():
        place_hinge(parts, parts.named(name), corner)
    for part in covered:
        _fit_inside(parts, part)
        if (hinge := hinge_corner(parts, part)) is not None:
            place_hinge(parts, part, hinge)
    for a, b in itertools.combinations(covered, 2):
        _separate(parts, a, b, {})
    for part in unlocked:
        stated = given.named(part.name).joint
        if part.joint and not (stated and stated.limits):
            part.joint.limits = None  # infer them again, from the settled box
    parts = with_joints(parts)
    notes = (_describe(start.named(part.name), part) for part in parts.parts)
    return parts, [note for note in notes if note]


def _max_correction(parts: Parts) -> float:
    """The largest slip that counts as a guess gone slightly wrong."""
    return min(MAX_SLIP, _MAX_SLIP_SHARE * max(parts.root.world_size))


def _seat_door(parts: Parts, door: Part) -> None:
    """Move a door or a sliding door along its normal, until it is one gap from its body."""
    frame = side_frame(parts, door)
    own, body = bounds_in(frame, door), bounds_in(frame, parent_of(parts, door))
    thickness, sunk = min(door.world_size), own[1, 1] - body[0, 1]
    if extent(own)[1] > 2 * thickness or -_SEATED_MAX_GAP < sunk < -_SEATED_MIN_GAP:
        return  # tilted on purpose, or seated already
    path = with_interval(grown(own, -_DOOR_BORDER * extent(own)), 1, own[1, 1], body[0, 1])
    if sunk < 0 and any(overlaps(path, bounds_in(frame, other)) for other in unrelated_parts(parts, door)):
        return  # it shuts on something else
    if (
        -max(_max_correction(parts) * (2 if is_round(door) else 1), thickness / 2)
        < sunk
        < _MAX_DOOR_SINK * thickness
    ):
        shift(parts, door, frame[:3, 1] * (-GAP - sunk))


def _fit_drawer(parts: Parts, drawer: Part) -> None:
    """Shorten a drawer that is deeper than its body, and give a depth to one that has none."""
    body, frame = parent_of(parts, drawer), side_frame(parts, drawer)
    if kind_of(parts, body) != "body" or not aligned(frame, box_frame(drawer)):
        return
    own, inner = bounds_in(frame, drawer), interior(parts, body, frame)
    back = inner[1, 1] - CLEARANCE
    if own[0, 1] > back - _MIN_DRAWER_ROOM * extent(inner)[1] or own[1, 1] < inner[0, 1] - 2 * MAX_SLIP:
        return
    if extent(own)[1] < _FRONT_ONLY * extent(inner)[1]:
        own[1, 1] = back - _ROOM_BEHIND * extent(inner)[1]  # only its front was given
    rebox(drawer, frame, with_interval(own, 1, own[0, 1], min(own[1, 1], back)))


def _seat(parts: Parts, part: Part) -> None:
    """Bring a knob, a handle or a foot to a surface, from just off it or just under it.

    The surface is its parent's, that of a larger fixed sibling such as a control panel, or a piece of either.
    """
    siblings = [
        p for p in parts.children(str(part.parent)) if p.joint_type == "fixed" and _volume(p) > _volume(part)
    ]
    contacts = (_penetration(part, host) for host in (parent_of(parts, part), *siblings))
    depth, path, host = max(contacts, key=lambda contact: contact[0])
    length = np.abs(path @ rotation(part.euler_deg)) @ part.world_size
    gap = 0.0 if part.joint_type == "fixed" else GAP / 2
    boxlike = aligned(box_frame(host), box_frame(part)) and kind_of(parts, host) != "custom"
    frame = box_frame(host) @ rigid(aim(path @ rotation(host.euler_deg)))
    own = bounds_in(frame, part)
    in_piece = (
        max(height_of_pieces(one, frame, own) for one in (parent_of(parts, part), *siblings)) - own[0, 2]
    )
    if (
        kind_of(parts, part) in ("knob", "button")
        and boxlike
        and max(depth, 0) < in_piece < length + _max_correction(parts)
    ):
        shift(parts, part, path * (in_piece + gap))  # a piece shows no socket, so it would hide the part
        return
    depth = max(depth, in_piece)
    if depth > 0.5 * length or not boxlike:
        return  # it gets a socket or a bracket instead
    if depth > 0 and part.joint_type == "revolute" and kind_of(parts, part) != "knob":
        return
    if abs(depth) < _max_correction(parts) and not -2 * GAP < depth <= _EPSILON - gap:
        shift(parts, part, path * (depth + gap))


def _penetration(part: Part, host: Part) -> tuple[float, Array, Part]:
    """How deep a part is in another's box (negative for a gap), and the shortest way out."""
    frame = box_frame(host)
    own, box = bounds_in(frame, part), centered_box(host.world_size)
    sunk = np.array([own[1] - box[0], box[1] - own[0]])
    side, axis = np.unravel_index(np.argmin(sunk), sunk.shape)
    return sunk[side, axis], frame[:3, axis] * (1 if side else -1), host


def _volume(part: Part) -> float:
    return float(np.prod(part.world_size))


def _offset_track(parts: Parts, door: Part) -> None:
    """Put a sliding door in an outer track if another one is in its way."""
    if not is_slider(parts, door):
        return
    frame, motion = side_frame(parts, door), motion_of(parts, door)
    own = bounds_in(frame, door)
    path = aabb([own + frame[:3, :3].T @ motion.axis * limit for limit in motion.limits])
    for other in parts.children(str(door.parent)):
        box = bounds_in(frame, other)
        if (
            other is not door
            and is_slider(parts, other)
            and overlaps(grown(path, -GAP / 2), grown(box, [-_TRACK_TOLERANCE, GAP, -_TRACK_TOLERANCE]))
        ):
            shift(parts, door, frame[:3, 1] * (box[0, 1] - own[1, 1] - 2 * GAP))
            if aligned(frame, box_frame(door)):  # it laps over the inner door, which closes the slit
                own, lap = bounds_in(frame, door), grown(box, -_DOOR_LAP * extent(box))[:, 0]
                rebox(door, frame, with_interval(own, 0, min(own[0, 0], lap[1]), max(own[1, 0], lap[0])))
            return


def _clear_floor(parts: Parts, part: Part) -> None:
    """Keep a door or drawer from dragging on the floor."""
    world = np.eye(4)
    own, floor = bounds_in(world, part), bounds_in(world, parts.root)[0, 2]
    low = own[0, 2] - floor
    if (
        is_closure(parts, part)
        and aligned(world, box_frame(part))
        and -_max_correction(parts) < low < 2 * GAP < _MAX_FLOOR_TRIM * extent(own)[2]
    ):
        rebox(part, world, with_interval(own, 2, floor + 2 * GAP, own[1, 2]))


def _separate(parts: Parts, a: Part, b: Part, hinges: dict[str, Array]) -> None:
    """Trim two neighbours, of which at least one opens, until there is a gap between them."""
    frame, pair = box_frame(a), (a, b)
    opens = [is_closure(parts, part) or kind_of(parts, part) == "rack" for part in pair]
    plain = all(kind_of(parts, part) in ("panel", "drawer", "rack", "box") for part in pair)
    if a.parent != b.parent or not (plain and any(opens) and aligned(frame, box_frame(b))):
        return
    gap = np.full(3, 2 * GAP)
    boxes = [bounds_in(frame, part) for part in pair]
    for part, own, other in zip(pair, boxes, boxes[::-1], strict=True):
        if part.name in hinges and hinges[part.name] @ outward(parts, part) > 0:
            edge = np.round(frame[:3, :3].T @ rotation(part.euler_deg) @ hinge_edge(parts, part))
            if edge @ (other - own).sum(0) < 0:  # the neighbour is at the door's free edge
                gap += np.abs(edge) * corner_sweep(parts, part)
    overlap, least = extent(intersection(*boxes)) + gap, np.minimum(*map(extent, boxes))
    axis = int(np.argmin(overlap / least))
    movable = [index for index in (0, 1) if not pair[index].locked]
    if overlap.min() < _MIN_OVERLAP or overlap[axis] > _MAX_TRIM * least[axis]:
        return
    for index in movable:
        above = boxes[index][:, axis].sum() > boxes[1 - index][:, axis].sum()
        trimmed = boxes[index].copy()
        trimmed[0 if above else 1, axis] += (1 if above else -1) * overlap[axis] / len(movable)
        rebox(pair[index], frame, trimmed)


def _fit_inside(parts: Parts, part: Part) -> None:
    """Fit a rack, shelf or drum between the walls, behind its doors, and through their opening."""
    body, doors = parent_of(parts, part), doors_over(parts, part)
    frame = side_frame(parts, doors[0] if doors else part)
    if kind_of(parts, body) != "body" or not aligned(frame, box_frame(part)):
        return
    own, room = bounds_in(frame, part), interior(parts, body, frame)
    paths = []
    for door in doors:
        if (opening := opening_of(parts, door)) is None:
            continue
        room[0, 1] = max(room[0, 1], bounds_in(frame, door)[1, 1] + wall_thickness(parts, body) / 2)
        path = opening.seen_from(frame, opening.cavity)
        if is_door(parts, door):
            opened = motion_of(parts, door).at(np.copysign(_RIGHT_ANGLE, motion_of(parts, door).opened))
            leaf = bounds_in(np.linalg.inv(opened) @ frame, door)
            edge = np.round(frame[:3, :3].T @ rotation(door.euler_deg) @ hinge_edge(parts, door))
            axis, side = np.argmax(np.abs(edge)), int(edge.sum() > 0)
            path[side, axis] = (min if side else max)(path[side, axis], leaf[1 - side, axis])
        paths.append(path)
    if paths and part.joint_type == "prismatic":
        room = intersection(room, with_interval(aabb(paths), 1, *room[:, 1]))
    room = grown(room, 0 if part.joint_type == "fixed" else -CLEARANCE)
    # A basket that sits too low is raised rather than squashed.
    lift = max(room[0, 2] - own[0, 2], 0) + min(room[1, 2] - own[1, 2], 0)
    fitted = intersection(own + lift * Z, room)
    if is_round(body):
        fitted[:, 1] += room[1, 1] - fitted[1, 1]  # it has no runners, so a bucket stands on its floor
    if kind_of(parts, part) == "drum":
        width, _, height = extent(fitted)
        fitted = grown(fitted, -np.clip([width - height, 0, height - width], 0, None) / 2)
    if (extent(fitted) > 0.5 * extent(own)).all():
        shift(parts, part, frame[:3, :3] @ (fitted - own).mean(0))
        rebox(part, frame, fitted)


def _describe(before: Part, after: Part) -> str | None:
    """A sentence on how a part changed, or None if it did not."""
    changes = {
        "moved": np.linalg.norm(np.subtract(after.world_center, before.world_center)),
        "resized": np.abs(np.subtract(after.world_size, before.world_size)).max(),
    }
    if after.joint_type == "revolute" and after.joint and before.joint:
        offset = np.array(after.joint.pivot) - np.array(before.joint.pivot)
        changes["hinge moved"] = np.linalg.norm(np.cross(offset, np.array(after.joint.axis)))
    phrases = [
        f"{what} by {MM_PER_METRE * amount:.1f} mm"
        for what, amount in changes.items()
        if amount > _MIN_REPORTED
    ]
    return f"{after.name}: {', '.join(phrases)}." if phrases else None
