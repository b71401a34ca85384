"""Making room for parts that are set into others: a sunk button, a pedal, the knuckle of an arm."""

import itertools

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, centered_box, grown
from ...geometry.convex import cuboid, overlapping, split
from ...geometry.transforms import aim, apply, rigid, rotation
from ..mechanics.collisions import CollisionChecker
from ..parts.boxes import box_frame
from ..parts.kinematics import Motion
from ..parts.openings import GAP, is_closure, opening_of
from ..parts.roles import is_door, is_slider, kind_of
from .materials import STEEL
from .part_builder import PartBuilder, puck

_THICKEST = 0.07  # of its length: a shade or a seat is held by less than its whole width


def make_sockets(
    parts: Parts, joints: dict[str, Motion], builders: dict[str, PartBuilder], imported: set[str]
) -> list[tuple[str, str]]:
    """Hollow each host around its guest, through the guest's range. Returns (guest, host) pairs.

    Doors get no socket, only the recess that they shut into: one that cuts through its body is a fault.
    """
    for part in parts.subtree()[1:]:
        host = parts.named(str(part.parent))
        drawn_hollow = kind_of(parts, host) == "body" and host.name not in imported
        if not drawn_hollow and (opening := opening_of(parts, part)) and opening.recess is not None:
            builders[host.name].cut(opening.recess, opening.frame)
    checker = CollisionChecker(parts, joints, {name: builder.colliders for name, builder in builders.items()})
    made = []
    for a, b in itertools.combinations(parts.subtree(), 2):
        moving_child = b.parent == a.name and b.joint_type != "fixed"
        guest, host = (b, a) if moving_child or np.prod(b.world_size) <= np.prod(a.world_size) else (a, b)
        if is_door(parts, guest) or is_slider(parts, guest):
            continue
        if is_closure(parts, host) and guest.name not in checker.carried_by(host.name):
            continue  # it would only hide that the door cannot move
        joint = joints[guest.name]
        moves_in_host = joint.moves and host.name not in checker.carried_by(guest.name)
        values = np.linspace(*joint.limits, 13 if moves_in_host else 0)
        moves = [np.eye(4), *map(joint.at, values)]
        if (
            max(checker.between(guest.name, host.name, move) for move in moves[: None if moving_child else 1])
            < GAP / 2
        ):
            continue
        radius = _swing_radius(parts, guest, joint)
        stub = _stub(parts, joint, builders[guest.name], builders[host.name], radius)
        if not len(stub):
            continue
        swings = radius > 0
        frame = box_frame(host if swings else guest)
        swept = aabb([apply(np.linalg.inv(frame) @ move, stub) for move in moves])
        socket = grown(swept, GAP if len(values) else 0)
        if any(split(solid, socket, frame)[0] for solid in builders[host.name].colliders):
            builders[host.name].cut(socket, frame, shown=not swings)
            made.append((guest.name, host.name))
    for part in parts.subtree()[1:]:
        if part.name not in imported and not part.locked and kind_of(parts, part) in ("box", "cylinder"):
            _draw_knuckle(builders[part.name], parts, joints[part.name])
    return made


def free_doors(parts: Parts, joints: dict[str, Motion], builders: dict[str, PartBuilder]) -> list[str]:
    """A rim that a door shuts on, or a block around its hinge, is trim: it loses the colliders in the way."""
    notes = []
    for door in (part for part in parts.parts if is_door(parts, part)):
        joint, pair = joints[door.name], (builders[str(door.parent)], builders[door.name])
        hinge = cuboid(
            centered_box(np.array([0.1, 0.1, 1]) * max(door.world_size)), rigid(aim(joint.axis), joint.pivot)
        )
        for own, other in (pair, pair[::-1]):
            placed = [solid.moved(box_frame(own.part)) for solid in own.pieces]
            hit = {index for index, _ in overlapping(placed, [hinge, *other.colliders], GAP / 4)}
            if hit:
                own.keep_pieces([solid for index, solid in enumerate(own.pieces) if index not in hit])
                notes.append(f"{own.part.name}: trim that meets {other.part.name} has no collider there.")
    return notes


def _stub(parts: Parts, joint: Motion, guest: PartBuilder, host: PartBuilder, radius: float) -> Array:
    """The vertices of what is in the host at rest, or so near that it must enter.

    Of an arm that is only its knuckle, so that the rest of the host still stops it.
    """
    frame, margin = box_frame(host.part), GAP
    if joint.type == "prismatic" and kind_of(parts, guest.part) in ("button", "cylinder"):
        margin += abs(joint.opened)
    drawn = apply(np.linalg.inv(frame), np.vstack([solid.points for solid in host.colliders]))
    spaces = [(solid, grown(aabb(drawn), margin), frame) for solid in guest.colliders]
    if radius:
        knuckle = centered_box([5 * radius, 5 * radius, 2 * max(guest.part.world_size)])
        spaces = [(solid, knuckle, rigid(aim(joint.axis), joint.pivot)) for solid in guest.colliders]
        spaces += [
            (
                guest.colliders[i],
                grown(aabb(apply(np.linalg.inv(frame), host.colliders[j].points)), GAP),
                frame,
            )
            for i, j in overlapping(guest.colliders, host.colliders, GAP / 4)
        ]
    inside = (split(*space)[0] for space in spaces)
    return np.vstack([np.zeros((0, 3)), *(solid.points for solid in inside if solid)])


def _swing_radius(parts: Parts, part: Part, joint: Motion) -> float:
    """Half the thickness of an arm at its joint; 0 for what spins in place or does not turn."""
    if joint.type != "revolute" or kind_of(parts, part) in ("knob", "drum"):
        return 0.0
    if kind_of(parts, part) == "custom":
        return min(part.world_size) / 2
    across = np.abs(rotation(part.euler_deg).T @ joint.axis) < 0.7
    return float(min(np.array(part.world_size)[across].min() / 2, _THICKEST * max(part.world_size)))


def _draw_knuckle(builder: PartBuilder, parts: Parts, joint: Motion) -> None:
    """A pin across an arm's joint, which covers the place where the two meshes meet."""
    frame, radius = box_frame(builder.part), _swing_radius(parts, builder.part, joint)
    place = np.linalg.inv(frame) @ rigid(aim(joint.axis), joint.pivot)
    length = float(np.abs(place[:3, 2]) @ builder.part.world_size)
    slender = max(builder.part.world_size) > 4 * max(length, 2 * radius)
    if radius and slender and np.abs(place[:3, 3]).max() < max(builder.part.world_size) / 2 + radius:
        builder.face(np.array([0, -1, 0]))
        builder.spin(puck(1.5 * radius, -0.65 * length, 0.65 * length), STEEL, place, solid=False)
