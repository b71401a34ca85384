"""Settling guessed boxes: seat what is near, fit what is inside, leave gaps, put hinges on edges.

Only near misses are corrected. A part that is far from where it could work stays there, for the checks to
report. Locked parts never change.
"""

import itertools

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array, listed
from ...geometry.boxes import aabb, centered_box, extent, grown, intersection, overlaps, with_interval
from ...geometry.transforms import Z, aim, aligned, apply, nearest_axis, rigid, rotation
from ..parts.boxes import bounds_in, box_frame
from ..parts.edits import rebox, shift
from ..parts.extents import rest_bounds
from ..parts.kinematics import motion_of, with_joints
from ..parts.openings import (
    CLEARANCE,
    GAP,
    closes,
    doors_over,
    hinge_edge,
    interior,
    opening_of,
    side_frame,
    swing_of,
    wall_of,
)
from ..parts.pieces import height_of_pieces
from ..parts.roles import is_door, is_round, is_slider, kind_of, outward, share_inside

_NEAR = 0.03
_HANDLE_ROOM = 0.045


def settle_boxes(given: Parts) -> tuple[Parts, list[str]]:
    """The settled copy, with every joint filled in, and a sentence for each part that changed."""
    start = with_joints(given)
    parts = start.model_copy(deep=True)
    loose = [part for part in parts.subtree()[1:] if not part.locked]
    covered = [part for part in loose if doors_over(parts, part)]
    # Parents first, and among siblings the larger, on which the smaller may sit.
    outer = [
        p for host in parts.subtree() for p in sorted(parts.children(host.name), key=_bulk, reverse=True)
    ]
    outer = [part for part in outer if part in loose and part not in covered]
    for part in outer:
        if is_door(parts, part) or is_slider(parts, part):
            _seat_door(parts, part)
        elif closes(parts, part):
            _fit_drawer(parts, part)
        elif kind_of(parts, part) in ("rack", "drum") and share_inside(part, _host(parts, part)) > 0.5:
            covered.append(part)
        elif part.joint_type not in ("planar", "floating"):
            _seat(parts, part)
    for part in outer:
        _stagger(parts, part)
        _lift(parts, part)
    hinges = {part.name: hinge for part in outer if (hinge := _hinge_corner(parts, part)) is not None}
    for a, b in itertools.combinations([part for part in parts.parts if part not in covered], 2):
        _separate(parts, a, b, hinges)
    for name, corner in hinges.items():
        _pin(parts, parts.named(name), corner)
    for part in covered:
        _confine(parts, part)
        if (hinge := _hinge_corner(parts, part)) is not None:
            _pin(parts, part, hinge)
    for a, b in itertools.combinations(covered, 2):
        _separate(parts, a, b, {})
    for part in loose:
        stated = given.named(part.name).joint
        if part.joint and not (stated and stated.limits):
            part.joint.limits = None  # infer them again, from the settled box
    parts = with_joints(parts)
    return parts, [note for part in parts.parts if (note := _describe(start.named(part.name), part))]


def _host(parts: Parts, part: Part) -> Part:
    return parts.named(str(part.parent))


def _reach(parts: Parts) -> float:
    """The largest slip that counts as a guess gone slightly wrong."""
    return min(_NEAR, 0.1 * max(parts.root.world_size))


def _others(parts: Parts, part: Part) -> list[Part]:
    family = [part.parent, *(child.name for child in parts.subtree(part.name))]
    return [other for other in parts.parts if other.name not in family]


def _seat_door(parts: Parts, door: Part) -> None:
    frame = side_frame(parts, door)
    own, body = bounds_in(frame, door), bounds_in(frame, _host(parts, door))
    thickness, sunk = min(door.world_size), own[1, 1] - body[0, 1]
    if extent(own)[1] > 2 * thickness or -2.5 * GAP < sunk < -0.4 * GAP:
        return  # tilted on purpose, or seated already
    way = with_interval(grown(own, -0.2 * extent(own)), 1, own[1, 1], body[0, 1])
    if sunk < 0 and any(overlaps(way, bounds_in(frame, other)) for other in _others(parts, door)):
        return  # it shuts on something else
    if -max(_reach(parts) * (2 if is_round(door) else 1), thickness / 2) < sunk < 0.6 * thickness:
        shift(parts, door, frame[:3, 1] * (-GAP - sunk))


def _fit_drawer(parts: Parts, drawer: Part) -> None:
    body, frame = _host(parts, drawer), side_frame(parts, drawer)
    if kind_of(parts, body) != "body" or not aligned(frame, box_frame(drawer)):
        return
    own, inner = bounds_in(frame, drawer), interior(parts, body, frame)
    back = inner[1, 1] - CLEARANCE
    if own[0, 1] > back - 0.2 * extent(inner)[1] or own[1, 1] < inner[0, 1] - 2 * _NEAR:
        return
    if extent(own)[1] < 0.2 * extent(inner)[1]:
        own[1, 1] = back - 0.08 * extent(inner)[1]  # only its front was given
    rebox(drawer, frame, with_interval(own, 1, own[0, 1], min(own[1, 1], back)))


def _seat(parts: Parts, part: Part) -> None:
    """Bring a knob, a handle or a foot to a surface, from just off it or just under it.

    The surface is its parent's, that of a larger fixed sibling such as a control panel, or a piece of either.
    """
    siblings = [
        p for p in parts.children(str(part.parent)) if p.joint_type == "fixed" and _bulk(p) > _bulk(part)
    ]
    contacts = (_contact(part, host) for host in (_host(parts, part), *siblings))
    depth, way, host = max(contacts, key=lambda contact: contact[0])
    length, gap = (
        np.abs(way @ rotation(part.euler_deg)) @ part.world_size,
        GAP / 2 * (part.joint_type != "fixed"),
    )
    boxlike = aligned(box_frame(host), box_frame(part)) and kind_of(parts, host) != "custom"
    frame = box_frame(host) @ rigid(aim(way @ rotation(host.euler_deg)))
    own = bounds_in(frame, part)
    in_piece = max(height_of_pieces(one, frame, own) for one in (_host(parts, part), *siblings)) - own[0, 2]
    if (
        kind_of(parts, part) in ("knob", "button")
        and boxlike
        and max(depth, 0) < in_piece < length + _reach(parts)
    ):
        shift(parts, part, way * (in_piece + gap))  # a piece shows no socket, so it would hide the part
        return
    depth = max(depth, in_piece)
    if depth > 0.5 * length or not boxlike:
        return  # it gets a socket or a bracket instead
    if depth > 0 and part.joint_type == "revolute" and kind_of(parts, part) != "knob":
        return
    if abs(depth) < _reach(parts) and not -2 * GAP < depth <= 1e-9 - gap:
        shift(parts, part, way * (depth + gap))


def _contact(part: Part, host: Part) -> tuple[float, Array, Part]:
    """How deep a part is in another's box (negative for a gap), and the shortest way out."""
    frame = box_frame(host)
    own, box = bounds_in(frame, part), centered_box(host.world_size)
    sunk = np.array([own[1] - box[0], box[1] - own[0]])
    side, axis = np.unravel_index(np.argmin(sunk), sunk.shape)
    return sunk[side, axis], frame[:3, axis] * (1 if side else -1), host


def _bulk(part: Part) -> float:
    return float(np.prod(part.world_size))


def _stagger(parts: Parts, door: Part) -> None:
    """Put a sliding door in an outer track if another one is in its way."""
    if not is_slider(parts, door):
        return
    frame, motion = side_frame(parts, door), motion_of(parts, door)
    own = bounds_in(frame, door)
    way = aabb([own + frame[:3, :3].T @ motion.axis * limit for limit in motion.limits])
    for other in parts.children(str(door.parent)):
        box = bounds_in(frame, other)
        if (
            other is not door
            and is_slider(parts, other)
            and overlaps(grown(way, -GAP / 2), grown(box, [-0.02, GAP, -0.02]))
        ):
            shift(parts, door, frame[:3, 1] * (box[0, 1] - own[1, 1] - 2 * GAP))
            if aligned(frame, box_frame(door)):  # it laps over the inner door, which closes the slit
                own, lap = bounds_in(frame, door), grown(box, -0.02 * extent(box))[:, 0]
                rebox(door, frame, with_interval(own, 0, min(own[0, 0], lap[1]), max(own[1, 0], lap[0])))
            return


def _lift(parts: Parts, part: Part) -> None:
    """Keep a door or drawer from dragging on the floor."""
    world = np.eye(4)
    own, floor = bounds_in(world, part), bounds_in(world, parts.root)[0, 2]
    low = own[0, 2] - floor
    if (
        closes(parts, part)
        and aligned(world, box_frame(part))
        and -_reach(parts) < low < 2 * GAP < 0.1 * extent(own)[2]
    ):
        rebox(part, world, with_interval(own, 2, floor + 2 * GAP, own[1, 2]))


def _hinge_corner(parts: Parts, door: Part) -> Array | None:
    """The signs of the box edge that a door should turn on, or None if its pivot is nowhere near one.

    On its inner edge a door swings wide of its own box; on its outer edge it does not.
    """
    if not is_door(parts, door):
        return None
    frame, half, motion = box_frame(door), np.array(door.world_size) / 2, motion_of(parts, door)
    edge, normal = hinge_edge(parts, door), outward(parts, door)
    pivot, thickness, width = (
        apply(np.linalg.inv(frame), motion.pivot),
        2 * half.min(),
        2 * np.abs(edge) @ half,
    )
    slack = min(max(_NEAR, thickness), 0.2 * width)
    if abs(pivot @ edge - width / 2) > slack or abs(pivot @ normal) > thickness / 2 + slack:
        return None
    on_top = frame[2, :3] @ normal > 0.7
    if (
        is_round(door)
        and on_top
        and not overlaps(centered_box(door.world_size), bounds_in(frame, _host(parts, door)))
    ):
        return edge - normal  # a dome has no outer edge
    beside = grown(centered_box(door.world_size) + edge * (thickness + _HANDLE_ROOM), -GAP / 2)
    beside = intersection(beside, grown(centered_box(door.world_size), -2 * GAP) + edge * (width - 2 * GAP))
    near = [*_others(parts, door), _host(parts, door)]
    crowded = any(overlaps(beside, bounds_in(frame, other)) for other in near)
    crowded |= apply(frame, beside)[:, 2].min() < rest_bounds(parts)[0, 2] - _NEAR * (
        frame[:3, :3] @ edge @ Z > -0.7
    )
    beyond = np.max(bounds_in(frame, _host(parts, door)) @ edge) - width / 2
    crowded |= abs(motion.opened) > 95 and beyond > 0.25 * thickness
    return edge + normal * (1 if crowded or pivot @ normal > 0.1 * thickness else -1)


def _pin(parts: Parts, door: Part, corner: Array) -> None:
    assert door.joint
    axis, own = motion_of(parts, door).axis, rotation(door.euler_deg)
    line = own @ nearest_axis(own.T @ axis)
    if line @ axis > np.cos(np.radians(8)):
        door.joint.axis = listed(line)
    door.joint.pivot = listed(apply(box_frame(door), corner * door.world_size / 2))


def _separate(parts: Parts, a: Part, b: Part, hinges: dict[str, Array]) -> None:
    """Trim two neighbours, of which at least one opens, until there is a gap between them."""
    frame, pair = box_frame(a), (a, b)
    opens = [closes(parts, part) or kind_of(parts, part) == "rack" for part in pair]
    plain = all(kind_of(parts, part) in ("panel", "drawer", "rack", "box") for part in pair)
    if a.parent != b.parent or not (plain and any(opens) and aligned(frame, box_frame(b))):
        return
    gap = np.full(3, 2 * GAP)
    boxes = [bounds_in(frame, part) for part in pair]
    for part, own, other in zip(pair, boxes, boxes[::-1], strict=True):
        if part.name in hinges and hinges[part.name] @ outward(parts, part) > 0:
            edge = np.round(frame[:3, :3].T @ rotation(part.euler_deg) @ hinge_edge(parts, part))
            gap += np.abs(edge) * swing_of(parts, part) * (edge @ (other - own).sum(0) < 0)
    overlap, least = extent(intersection(*boxes)) + gap, np.minimum(*map(extent, boxes))
    axis = int(np.argmin(overlap / least))
    movable = [index for index in (0, 1) if not pair[index].locked]
    if overlap.min() < 1e-6 or overlap[axis] > 0.3 * least[axis]:
        return
    for index in movable:
        above = boxes[index][:, axis].sum() > boxes[1 - index][:, axis].sum()
        trimmed = boxes[index].copy()
        trimmed[0 if above else 1, axis] += (1 if above else -1) * overlap[axis] / len(movable)
        rebox(pair[index], frame, trimmed)


def _confine(parts: Parts, part: Part) -> None:
    """Fit a rack, shelf or drum between the walls, behind its doors, and through their opening."""
    body, doors = _host(parts, part), doors_over(parts, part)
    frame = side_frame(parts, doors[0] if doors else part)
    if kind_of(parts, body) != "body" or not aligned(frame, box_frame(part)):
        return
    own, room = bounds_in(frame, part), interior(parts, body, frame)
    ways = []
    for door in doors:
        if (opening := opening_of(parts, door)) is None:
            continue
        room[0, 1] = max(room[0, 1], bounds_in(frame, door)[1, 1] + wall_of(parts, body) / 2)
        way = opening.seen_from(frame, opening.cavity)
        if is_door(parts, door):
            opened = motion_of(parts, door).at(np.copysign(90, motion_of(parts, door).opened))
            leaf = bounds_in(np.linalg.inv(opened) @ frame, door)
            edge = np.round(frame[:3, :3].T @ rotation(door.euler_deg) @ hinge_edge(parts, door))
            axis, side = np.argmax(np.abs(edge)), int(edge.sum() > 0)
            way[side, axis] = (min if side else max)(way[side, axis], leaf[1 - side, axis])
        ways.append(way)
    if ways and part.joint_type == "prismatic":
        room = intersection(room, with_interval(aabb(ways), 1, *room[:, 1]))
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
    changes = {
        "moved": np.linalg.norm(np.subtract(after.world_center, before.world_center)),
        "resized": np.abs(np.subtract(after.world_size, before.world_size)).max(),
    }
    if after.joint_type == "revolute" and after.joint and before.joint:
        offset = np.array(after.joint.pivot) - np.array(before.joint.pivot)
        changes["hinge moved"] = np.linalg.norm(np.cross(offset, np.array(after.joint.axis)))
    said = [f"{what} by {1000 * amount:.1f} mm" for what, amount in changes.items() if amount > 5e-5]
    return f"{after.name}: {', '.join(said)}." if said else None
