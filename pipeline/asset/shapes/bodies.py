"""Housings: hollow behind each door and drawer, with shelves, runners, a base and a top."""

import itertools

import numpy as np

from ....schemas.parts import Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, extent, grown, intersection, overlaps, with_interval
from ...geometry.convex import hull
from ...geometry.surfaces import lathe
from ...geometry.transforms import X, Y, Z, aim, apply, rigid
from ..parts.boxes import bounds_in, box_frame
from ..parts.openings import CLEARANCE, GAP, Opening, base_height, free_height, openings, wall_thickness
from ..parts.revolved import axis_and_profile, lathe_to_box
from ..parts.roles import is_round, kind_of
from .fronts import bin_depth
from .materials import RUBBER, STEEL, finished
from .part_builder import PartBuilder, between, puck
from .trim import draw_controls, draw_hob, draw_keyboard

_SHELF_SPACING = 0.3


def draw_body(builder: PartBuilder, parts: Parts) -> None:
    body, shape, frame = builder.part, builder.shape, box_frame(builder.part)
    found = [] if shape.top == "keyboard" else openings(parts, body)
    if shape.round and all(abs(opening.frame[:3, 1] @ frame[:3, 2]) > 0.5 for opening in found):
        _draw_round(builder, parts, found)
        return
    cavities = [opening.seen_from(frame, opening.cavity) for opening in found]
    recesses = [o.seen_from(frame, o.recess) for o in found if o.recess is not None]
    shell = builder.box.copy()
    shell[0, 2] += base_height(parts, body)
    if shape.top == "keyboard":
        shell[1, 2] = _under(builder, openings(parts, body))
    _draw_base(builder, with_interval(builder.box, 2, builder.box[0, 2], shell[0, 2]), recesses)
    if shape.top == "worktop":
        shell[1, 2] -= np.clip(free_height(parts, body)[1], 0.6 * wall_thickness(parts, body), 0.04)
        top = with_interval(builder.box, 2, shell[1, 2], builder.box[1, 2])
        builder.block(top, finished("#c49a6c", "wood"), holes=cavities + recesses)
    builder.block(shell, builder.material, holes=recesses, cavities=cavities)
    if shape.top == "hob":
        draw_hob(builder)
    elif shape.top == "keyboard":
        draw_keyboard(builder, shell[1, 2])
    if shape.controls:
        draw_controls(builder, parts, shell)
    doors = [opening for opening in found if opening.role == "door"]
    tallest = max((extent(door.seen_from(frame, door.cavity))[2] for door in doors), default=0)
    for opening in found:
        builder.face(np.round(frame[:3, :3].T @ -opening.frame[:3, 1]))
        if opening.role == "inside":
            _draw_supports(builder, parts, opening, doors)
        elif opening.role == "door" and is_round(opening.part):
            _draw_gasket(builder, opening)
        elif opening.role == "door" and abs(opening.frame[:3, 1] @ frame[:3, 2]) < 0.5:
            spacing = _SHELF_SPACING if shape.shelves is None else tallest / (shape.shelves + 1)
            _draw_shelves(builder, opening, found, spacing, min(wall_thickness(parts, body), 0.012))


def _under(builder: PartBuilder, lids: list[Opening]) -> float:
    """The height at which a body ends: below its lid, if that lies within its box."""
    frame = box_frame(builder.part)
    sunk = [lid.seen_from(frame, lid.recess)[0, 2] for lid in lids if lid.recess is not None]
    return max(min([builder.box[1, 2], *sunk]), builder.box[0, 2] / 2)


def _draw_round(builder: PartBuilder, parts: Parts, found: list[Opening]) -> None:
    lids = [opening for opening in found if opening.role == "door"]
    (_, profile), place = axis_and_profile(parts, builder.part), lathe_to_box(builder.size)
    if not lids and not builder.shape.wall:
        builder.solid_of_revolution(profile, builder.material, place)
        return
    wall, radius = wall_thickness(parts, builder.part), builder.size[:2].min() / 2
    thin, floor, top = wall / radius, wall / builder.size[2], _under(builder, lids) / builder.size[2] + 0.5
    outside, inside = between(profile, floor / 2, top), between(profile, floor, top) - [thin, 0]
    inside[:, 0] = inside[:, 0].clip(0.005)
    # Around a lid that is narrower than the top, there is a shoulder.
    mouth = min([inside[-1, 0], *(0.92 * extent(lid.bounds)[[0, 2]].min() / 2 / radius for lid in lids)])
    if mouth < inside[-1, 0] - 0.1:
        builder.ring((mouth, inside[-1, 0], top - floor), (mouth, inside[-1, 0], top), place)
        inside = np.vstack([between(inside, floor, top - floor), [[mouth, top - floor]]])
    else:
        mouth = inside[-1, 0]
    shell = [[0, 0], [outside[0, 0] - thin / 2, 0], *outside, [mouth, top]]
    builder.spin(shell, builder.material, place, solid=False)
    # A lathe faces away from its axis, so the liner is a closed shell of its own.
    backing = between(profile, floor / 2, top - floor / 2) - [thin / 2, 0]
    lip = [[mouth, top - floor / 2], [mouth, top - floor / 50]]
    liner = [[0, floor / 2], *backing.clip(0.005 * X[:2]), *lip, *inside[::-1][1:], [0, floor]]
    builder.spin(liner, builder.lining, place, solid=False)
    builder.collider(hull(apply(place, lathe(between(profile, 0, floor), 16).vertices)))
    levels = np.linspace(0, top, 2 if len(profile) == 2 else 4)
    radii = np.interp(levels, *profile.T[::-1])
    for lower, upper in itertools.pairwise(np.c_[(radii - thin).clip(0.005), radii, levels]):
        builder.ring(lower, upper, place)


def _draw_base(builder: PartBuilder, space: Array, recesses: list[Array]) -> None:
    height = extent(space)[2]
    if builder.shape.base == "plinth":
        toe_room = min(0.05, 0.1 * builder.size[1])
        builder.block(
            with_interval(space, 1, space[0, 1] + toe_room, space[1, 1]), builder.material, holes=recesses
        )
    elif builder.shape.base == "feet":
        radius = min(0.022, 0.05 * builder.size[:2].min())
        corners = grown(space, -2.5 * radius)
        for x, y in itertools.product(corners[:, 0], corners[:, 1]):
            place = rigid(offset=(x, y, space[0, 2]))
            builder.spin(puck(radius, 0, height), RUBBER if height < 0.03 else STEEL, place, solid=False)
            # A box rests on four corners, where a hull would rock on a single contact.
            builder.block(
                place[:3, 3] + np.array([[-0.8, -0.8, 0], [0.8, 0.8, 0]]) * radius + [0 * Z, height * Z], None
            )


def _mouth(builder: PartBuilder, door: Opening) -> float:
    return builder.box[0, 1] if door.recess is None else door.recess[1, 1]


def _draw_shelves(
    builder: PartBuilder, door: Opening, found: list[Opening], spacing: float, thickness: float
) -> None:
    cavity = door.cavity
    held = [grown(o.seen_from(door.frame, o.cavity), 0.05 * Z) for o in found if o.role == "inside"]
    front = _mouth(builder, door) + bin_depth(door.part) + thickness
    levels = np.linspace(cavity[0, 2], cavity[1, 2], max(round(extent(cavity)[2] / spacing), 1) + 1)[1:-1]
    for level in levels:
        shelf = with_interval(
            with_interval(cavity, 1, front, cavity[1, 1]), 2, level - thickness / 2, level + thickness / 2
        )
        if not any(overlaps(shelf, space) for space in held):
            builder.block(shelf, builder.lining, bevel=0.002)


def _draw_supports(builder: PartBuilder, parts: Parts, held: Opening, doors: list[Opening]) -> None:
    """Runners beside a rack or shelf, or a post under anything else, so that nothing hangs in the air."""
    own, kind = held.bounds, kind_of(parts, held.part)
    spaces = [door.seen_from(held.frame, door.cavity) for door in doors]
    spaces = [space for space in spaces if overlaps(space, own)]
    if not spaces or kind == "drum":
        return
    space = aabb(spaces)
    if kind in ("rack", "drawer", "panel"):
        height = min(0.02, extent(own)[2])
        level = with_interval(own, 2, own[0, 2], own[0, 2] + height)
        level[:, 1] = max(own[0, 1], builder.box[0, 1] + 0.02), space[1, 1]
        side = 0 if held.part.joint_type == "fixed" else CLEARANCE - GAP
        props = [
            with_interval(level, 0, space[0, 0], own[0, 0] - side),
            with_interval(level, 0, own[1, 0] + side, space[1, 0]),
        ]
    else:
        post = grown(own, -0.42 * extent(own))
        props = [with_interval(post, 2, space[0, 2], own[0, 2] - GAP)]
    others = [
        bounds_in(held.frame, part) for part in parts.children(builder.part.name) if part is not held.part
    ]
    for prop in props:
        if extent(prop).min() > GAP and not any(overlaps(prop, grown(other, GAP)) for other in others):
            builder.block(intersection(prop, builder.box), builder.lining, bevel=0.002)


def _draw_gasket(builder: PartBuilder, door: Opening) -> None:
    """A ring that rounds the square cavity behind a round door."""
    center, half = door.cavity.mean(0), extent(door.cavity) / 2
    center[1] = _mouth(builder, door)
    place = rigid(aim(Y) @ np.diag([half @ X, half @ Z, 1]), center)
    deep = min(0.015, 0.05 * half[0] * 2)
    section = [[0.98, -GAP / 2], [1.46, -GAP / 2], [1.46, deep], [0.98, deep], [0.98, -GAP / 2]]
    builder.spin(section, RUBBER, place, solid=False)
    builder.ring((0.98, 1.44, 0), (0.98, 1.44, deep), place)
