"""Doors, lids, shelves and drawers, with their faces and handles."""

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import centered_box, extent, grown, intersection, overlaps, with_interval
from ...geometry.transforms import X, Y, Z, aim, rigid
from ..parts.boxes import bounds_in
from ..parts.kinematics import motion_of
from ..parts.openings import CLEARANCE, PORTHOLE, front_thickness, opening_of, openings
from ..parts.revolved import axis_and_profile, lathe_to_box
from ..parts.roles import is_door, kind_of, outward
from .fittings import draw_grip
from .materials import BLACK_GLASS, CHROME, IRON, WINDOW, finished
from .part_builder import PartBuilder, puck


def draw_panel(builder: PartBuilder, parts: Parts) -> None:
    normal = outward(parts, builder.part)
    builder.face(normal)
    if builder.shape.round:
        _draw_disc(builder, parts)
    else:
        _draw_face(builder, builder.box)
    _draw_handle(builder, builder.box)
    if builder.shape.shelves and is_door(parts, builder.part):
        _draw_bins(builder, parts)


def draw_drawer(builder: PartBuilder, parts: Parts) -> None:
    part, normal = builder.part, outward(parts, builder.part)
    builder.face(normal)
    thickness = front_thickness(parts, part) if part.parent else 0.05 * builder.size[1]
    front = with_interval(builder.box, 1, builder.box[0, 1], builder.box[0, 1] + thickness)
    _draw_face(builder, front)
    _draw_handle(builder, front)
    tray = builder.box
    opening = opening_of(parts, part) if part.parent else None
    if opening and opening.role == "drawer" and kind_of(parts, parts.named(str(part.parent))) == "body":
        space = opening.seen_from(builder.frame, opening.cavity)
        fitted = intersection(tray, grown(space, -CLEARANCE))
        tray = fitted if extent(fitted)[[0, 2]].min() > 0.2 * builder.size[[0, 2]].min() else tray
    tray = with_interval(
        with_interval(tray, 1, front[1, 1], builder.box[1, 1]),
        2,
        tray[0, 2],
        tray[1, 2] - 0.1 * extent(tray)[2],
    )
    wall = min(0.012, 0.1 * extent(tray).min())
    hollow = grown(tray, -wall)
    hollow[0, 1], hollow[1, 2] = tray[0, 1] - 1, tray[1, 2] + 1
    builder.block(tray, builder.lining, holes=[hollow], bevel=0.002)


def bin_depth(door: Part) -> float:
    """How far a door's bins reach into the body."""
    return min(0.1, 0.15 * sorted(door.world_size)[1]) if door.shape and door.shape.shelves else 0.0


def _draw_face(builder: PartBuilder, slab: Array) -> None:
    width, thickness, height = extent(slab)
    face, bevel = (
        builder.shape.face,
        min(0.2 * thickness, 0.012 if builder.shape.finish == "gloss" else 0.004),
    )
    least = min(width, height)

    def inlay(border: float, start: float, end: float) -> Array:
        return with_interval(
            grown(slab, -border), 1, slab[0, 1] + start * thickness, slab[0, 1] + end * thickness
        )

    holes = []
    if face == "framed":
        holes = [inlay(min(0.06, 0.2 * least), -1, min(0.35, 0.008 / thickness))]
    elif face == "window":
        border = np.array([0.17 * least, 0, 0.2 * least])
        holes = [with_interval(grown(slab, -border), 1, slab[0, 1] - 1, slab[1, 1] + 1)]
        builder.block(with_interval(holes[0], 1, *inlay(0, 0.1, 0.9)[:, 1]), WINDOW, bevel=0.0005)
    elif face == "screen":
        holes = [inlay(0.012 * least, 0.7, 2)]
        builder.block(inlay(0.012 * least, 0.7, 0.97), BLACK_GLASS, bevel=0.0003, solid=False)
        builder.block(inlay(0.05 * least, 0.9, 0.99), finished("#1d3a5c", "gloss"), bevel=0.0003, solid=False)
    # Where the relief is shallow or glazed, one box collides as well as five.
    builder.block(slab, builder.material, holes=holes, bevel=bevel, solid=face == "window")
    if face != "window":
        builder.block(slab, None)


def _draw_disc(builder: PartBuilder, parts: Parts) -> None:
    place = lathe_to_box(builder.size, -Y)
    if is_door(parts, builder.part):
        _draw_hinge(builder, parts)
    if builder.shape.widths and builder.shape.face != "window":
        builder.solid_of_revolution(axis_and_profile(parts, builder.part)[1], builder.material, place)
        return
    if builder.shape.face != "window":
        profile = [[0, 0], [1, 0], [1, 0.45], [0.97, 0.7], [0.85, 0.88], [0.5, 0.98], [0.2, 1], [0, 1]]
        builder.spin(profile, builder.material, place)
        return
    glass = PORTHOLE - 0.02
    rim = [[0.76, 0], [1, 0], [1, 0.5], [0.97, 0.8], [0.9, 1], [0.8, 1], [0.76, 0.85], [0.76, 0]]
    builder.spin(rim, builder.material, place)
    builder.spin([[glass, 0], [0.76, 0], [0.76, 0.85], [glass, 0.55], [glass, 0]], IRON, place, solid=False)
    pane = [[0, 0.2], [glass, 0.2], [glass, 0.5], [0.45, 0.72], [0.22, 0.83], [0, 0.86]]
    builder.spin(pane, WINDOW, place, solid=False)


def _draw_hinge(builder: PartBuilder, parts: Parts) -> None:
    """A disc meets its hinge line at one point, so a barrel shows what holds it."""
    motion, width = motion_of(parts, builder.part), builder.size[0]
    place = np.linalg.inv(builder.frame) @ rigid(aim(motion.axis), motion.pivot)
    radius = min(0.03 * width, 0.4 * builder.size[1])
    builder.spin(puck(radius, -0.13 * width, 0.13 * width), IRON, place, solid=False)


def _draw_handle(builder: PartBuilder, slab: Array) -> None:
    style, at = builder.shape.handle, builder.shape.handle_at or "center"
    if style in (None, "none"):
        return
    size = extent(slab)
    side = {"left": -X, "right": X, "top": Z, "bottom": -Z, "center": 0 * X}[at]
    along = Z if at in ("left", "right") else X
    edge, across = along @ size, (X + Z - along) @ size
    reach = min(0.04, 0.2 * edge, 0.25 * across)
    point = slab.mean(0) - Y * size[1] / 2
    if style == "lip":
        tab = centered_box(along * min(0.09, 0.25 * edge) + (X + Z - along) * 0.4 * reach + Y * 0.3 * reach)
        tab[1, 1] += 0.4 * size[1] * bool(builder.shape.round)  # down into the dome
        inset = 0.08 * across if builder.shape.round else 0.3 * reach
        builder.block(tab + point + side * (across / 2 - inset) - Y * 0.15 * reach, CHROME, bevel=0.003)
        return
    point += side * (across / 2 - min(0.04, 0.085 * across))
    if style == "flush":
        for material, width, proud in ((CHROME, 0.7 * reach, 0.0006), (IRON, 0.45 * reach, 0.0008)):
            plate = centered_box(along * (2.5 * reach) + (X + Z) * width + Y * proud)
            builder.block(plate + point, material, bevel=proud, solid=False)
        return
    if style == "knob":
        stem = [[0, 0], [0.5, 0], [0.35, 0.4], [0.9, 0.6], [1, 0.8], [0.8, 0.96], [0, 1]]
        builder.spin(
            stem, CHROME, rigid(offset=point - Y * 0.35 * reach) @ lathe_to_box(np.full(3, 0.7 * reach), -Y)
        )
        return
    length = {"top": 0.78 * edge, "bottom": 0.4 * edge, "center": 0.42 * edge}.get(at, min(0.62 * edge, 0.3))
    if along is Z:
        # Within reach of a hand: high on a low door, low on a high one.
        room = max((edge - length) / 2 - 0.07, 0)
        point += Z * np.clip(1.05 - builder.part.world_center[2], -room, room)
    draw_grip(builder, point, along * length, reach, 0.19 * reach, CHROME, bowed=style == "bow")


def _draw_bins(builder: PartBuilder, parts: Parts) -> None:
    door, body = builder.part, parts.named(str(builder.part.parent))
    opening = opening_of(parts, door)
    if opening is None or opening.role != "door" or kind_of(parts, body) != "body":
        return
    space = opening.seen_from(builder.frame, opening.cavity)
    held = [
        grown(bounds_in(builder.frame, o.part), Y + 0.01) for o in openings(parts, body) if o.role == "inside"
    ]
    depth, pitch = bin_depth(door), extent(space)[2] / int(builder.shape.shelves or 1)
    back = builder.box[1, 1]
    for low in space[0, 2] + pitch * (np.arange(int(builder.shape.shelves or 1)) + 0.1):
        tray = with_interval(grown(space, -0.35 * depth), 1, back, back + depth)
        tray[:, 2] = low, low + min(0.09, 0.4 * pitch)
        # A bin at a drawer's height would be in its way even with the door open.
        if extent(tray).min() > 0.02 and not any(overlaps(tray, other) for other in held):
            hollow = grown(tray, -0.005)
            hollow[0, 1], hollow[1, 2] = back - 1, tray[1, 2] + 1
            builder.block(tray, builder.lining, holes=[hollow], bevel=0.002)
