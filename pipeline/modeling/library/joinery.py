"""Mouldings, framed panels and stairs."""

from itertools import product
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ...geometry.surfaces import signed_area
from ...geometry.transforms import rigid, rotation
from ..cells import rectangles
from ..meshing import box_mapped, grid_mesh, outward
from ..model import Component, Geometry, Model, joined
from ..paths import curve
from ..pieces import cut_apart
from ..regions import Polyline, mitres, plane_axes
from ..registry import Length, Seed, check_size, refuse, register
from ..solids import block
from .coverings import GROUP
from .openwork import lattice
from .surfaces import glass, paint, wood

Divisions = (
    Annotated[int, Field(ge=1, le=20)]
    | Annotated[list[Annotated[float, Field(ge=0.01, le=1e4)]], Field(min_length=1, max_length=20)]
)

# Sections as (across the width, out from the wall), both from 0 to 1, with the usual width and depth.
_MOULDINGS = {
    "skirting": (0.11, 0.018, [
        (0, 1), (0.7, 1), (0.71, 0.78), (0.76, 0.8), (0.8, 0.72), (0.84, 0.5), (0.89, 0.35), (0.95, 0.33),
        (0.99, 0.28), (1, 0.15),
    ]),
    "crown": (0.09, 0.08, [
        (0, 1), (0.1, 1), (0.11, 0.9), (0.2, 0.87), (0.3, 0.78), (0.38, 0.62), (0.46, 0.44), (0.58, 0.29),
        (0.72, 0.21), (0.84, 0.19), (0.85, 0.11), (0.96, 0.1), (1, 0.05),
    ]),
    "frame": (0.06, 0.025, [
        (0, 0.35), (0.04, 0.48), (0.11, 0.52), (0.17, 0.46), (0.18, 0.38), (0.35, 0.42), (0.5, 0.55),
        (0.62, 0.78), (0.64, 0.93), (0.72, 1), (0.88, 1), (0.96, 0.94), (1, 0.8),
    ]),
    "flat": (0.07, 0.02, [(0, 0.92), (0.025, 1), (0.975, 1), (1, 0.92)]),
}  # fmt: skip
_SLAT_TILT = 35  # degrees from upright


@register("generator", GROUP, "moulding([(0, 0, 0), (0.4, 0, 0), (0.4, 0, 0.3), (0, 0, 0.3)], closed=True)")
def moulding(
    path: Polyline,
    style: Literal["frame", "flat", "skirting", "crown"] = "frame",
    width: Length | None = None,
    depth: Length | None = None,
    closed: bool = False,
    material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """Mitred trim that stands `depth` out of both sides of the wall that the path is on. Skirting rises from
    the path, crown hangs from it, and frame or flat surrounds it (picture, doorway)."""
    usual_width, usual_depth, half = _MOULDINGS[style]
    width = width or usual_width
    section = np.array(half) * (width, depth or usual_depth * width / usual_width)
    across, out = np.vstack([section, section[::-1] * (1, -1)]).T
    closed = len(path) > 2 and (closed or path[0] == path[-1])
    points = curve(path, closed=closed, smooth=False)
    if style in ("skirting", "crown") or (len(points) == 2 and _is_level(points)):
        axes, sideways, off_plane = np.eye(3), out, -across if style == "crown" else across
    else:
        axes = plane_axes(
            points if len(points) > 2 else np.vstack([points, points[0] + _wall_direction(points)])
        )
        sideways, off_plane = -across if signed_area(points @ axes[:2].T) > 0 else across, out
    steps = mitres(points @ axes[:2].T, closed=closed) @ axes[:2]
    if not np.linalg.norm(steps, axis=1).all():
        raise refuse(
            "A moulding's path must not double back, and skirting or crown must not run straight up."
        )
    rings = points[:, None] + sideways[:, None] * steps[:, None] + np.outer(off_plane, axes[2])
    spans = np.stack([rings, np.roll(rings, -1, axis=0)], axis=1)[: None if closed else -1]
    lengths = [outward(grid_mesh(span, tube=True, caps=True)) for span in spans]
    geometry = cut_apart(lengths, 0.05, np.random.default_rng(seed))
    return [
        Component(
            "Moulding", geometry, material or (wood() if style == "frame" else paint()), smooth_angle=30
        )
    ]


def _is_level(ends: Array) -> bool:
    step = ends[1] - ends[0]
    return bool(abs(step[2]) < np.linalg.norm(step[:2]))


def _wall_direction(ends: Array) -> Array:
    """Along the wall on which a steep line is taken to lie: one that faces the front."""
    return np.array([np.linalg.norm(ends[1] - ends[0]), 0, 0])


def _lights(extent: float, shares: int | list[float], before: float, between: float, after: float) -> Array:
    """Where each opening starts and ends."""
    weights = np.ones(shares) if isinstance(shares, int) else np.array(shares, float)
    room = extent - before - after - between * (len(weights) - 1)
    if room <= 0.02 * extent:
        raise refuse("The frame leaves no room for the panels: use a smaller frame_width, or fewer of them.")
    sizes = weights * room / weights.sum()
    ends = before + np.cumsum(sizes + between) - between
    return np.c_[ends - sizes, ends]


def _stepped(opening: Array, steps: list[tuple[float, float]], *, hollow: bool) -> Geometry:
    """Rectangles in XZ, each (inset, Y) of the steps and then of their mirror images: a solid, or a ring."""
    inset, y = np.array([*((a, -b) for a, b in steps), *steps[::-1]]).T
    flat = rectangles(*(opening + inset[:, None] * (1, 1, -1, -1)).T)
    rings = np.stack([flat[..., 0], np.repeat(y[:, None], 4, axis=1), flat[..., 1]], -1)
    return box_mapped(outward(grid_mesh(rings, tube=True, loop=hollow, caps=not hollow)))


def _slats(opening: Array, thickness: float) -> list[Geometry]:
    left, bottom, right, top = opening
    count = max(1, round((top - bottom) / (1.2 * thickness)))
    check_size(faces=count * 600)  # Each is made by itself, and a panel may have many openings.
    half = np.array([(right - left) / 2, 0.08 * thickness, 0.68 * thickness])
    slat, tilt = block(-half, half), rotation((-_SLAT_TILT, 0, 0))
    heights = bottom + (np.arange(count) + 0.5) * (top - bottom) / count
    return [slat.transformed(rigid(tilt, ((left + right) / 2, 0, z))) for z in heights]


@register("generator", GROUP, "panel(0.8, 2, rows=[2, 3], columns=2)")
def panel(
    width: Length,
    height: Length,
    style: Literal["raised", "flat", "glazed", "louvre", "cane"] = "raised",
    rows: Divisions = 1,
    columns: Divisions = 1,
    frame_width: Length | None = None,
    thickness: Length | None = None,
    material: Material | None = None,
    panel_material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """A framed door, cabinet front, window or shutter, upright in XZ, centred on y=0.
    `rows` and `columns` are counts, or proportions from the bottom left."""
    rng, least = np.random.default_rng(seed), min(width, height)
    stile = frame_width or min(0.06 if style == "glazed" else 0.11, max(0.14 * least, 0.04), 0.22 * least)
    half = (thickness or min(0.04, 0.4 * stile)) / 2
    bar = stile * (0.3 if style == "glazed" else 0.9)
    plinth = stile * (1.8 if height > 2 * width > 1.2 else 1)
    xs, zs = _lights(width, columns, stile, bar, stile) - width / 2, _lights(height, rows, plinth, bar, stile)
    rails = np.r_[0, zs.ravel(), height].reshape(-1, 2)
    members = [block((x, -half, 0), (x + stile, half, height), 2) for x in (-width / 2, width / 2 - stile)]
    members += [block((xs[0, 0], -half, low), (xs[-1, 1], half, high), 0) for low, high in rails]
    muntins = product(xs.ravel()[1:-1].reshape(-1, 2), zs)
    members += [block((x[0], -half, z[0]), (x[1], half, z[1]), 2) for x, z in muntins]
    openings = [np.array([x[0], z[0], x[1], z[1]]) for x, z in product(xs, zs)]
    bead = min(0.7 * half, 0.07 * min(np.diff(xs).min(), np.diff(zs).min()))
    material = material or paint()
    model = [Component("Frame", cut_apart(members, 0.04, rng), material, bevel=min(0.001, half / 8))]
    if style in ("raised", "glazed"):
        ovolo = [(0, 0.85), (0.35, 0.82), (0.7, 0.65), (0.92, 0.4), (1, 0.15)]
        beads = [_stepped(o, [(a * bead, b * half) for a, b in ovolo], hollow=True) for o in openings]
        model.append(Component("Beads", joined(beads), material))
    return model + _infill(style, openings, half, bead, panel_material, material, rng)


def _infill(
    style: str,
    openings: list[Array],
    half: float,
    bead: float,
    own: Material | None,
    frame: Material,
    rng: Generator,
) -> Model:
    (left, bottom), (right, top) = openings[0][:2], openings[-1][2:]
    corners = [(left, 0.0, bottom), (right, 0.0, bottom), (right, 0.0, top), (left, 0.0, top)]
    if style == "cane":
        return lattice(corners, "cane", material=own)
    if style == "glazed":
        return [Component("Glass", Geometry.from_faces(corners, [0, 1, 2, 3]), own or glass(reflection=0.15))]
    if style == "louvre":
        pieces = [slat for opening in openings for slat in _slats(opening, 2 * half)]
    else:
        field = [
            (4.2 * bead, 0.75 * half),
            (4.05 * bead, 0.55 * half),
            (1.6 * bead, 0.1 * half),
            (0, 0.1 * half),
        ]
        steps = field if style == "raised" else [(0.0, 0.25 * half)]
        pieces = [_stepped(opening, steps, hollow=False) for opening in openings]
    return [Component("Panels", cut_apart(pieces, 0.04, rng), own or frame, smooth_angle=5)]


@register("generator", GROUP, "stairs((1, 1.5, 1))")
def stairs(
    size: tuple[Length, Length, Length],
    count: Annotated[int, Field(ge=1, le=300)] | None = None,
    solid: bool = True,
    material: Material | None = None,
    tread_material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """Fills `size`, climbing toward +Y. Not `solid`: open treads between stringers."""
    count = count or int(np.clip(round(size[2] / 0.175), 1, 300))
    x, going, rise = size[0] / 2, size[1] / count, size[2] / count
    board = 0.2 * min(rise, going, x)
    fronts, tops = np.arange(count) * going - size[1] / 2, np.arange(1, count + 1) * rise
    reach = x if solid else x - board
    treads = [
        block((-reach, y, z - board), (reach, min(y + going + board, size[1] / 2), z), 0)
        for y, z in zip(fronts, tops, strict=True)
    ]
    if solid:
        faces = np.r_[fronts + 0.7 * board, size[1] / 2]
        side = np.c_[np.repeat(faces, 2), np.r_[0, np.repeat(tops - board, 2), 0]]
        limits = [(board / 2 - x, x - board / 2)]
    else:
        front, back = -size[1] / 2, size[1] / 2
        side = np.array(
            [
                (front, 0),
                (front, rise),
                (back - going, size[2]),
                (back, size[2]),
                (back, size[2] - rise / 2),
                (front + going / 2, 0),
            ]
        )
        side = curve(side, closed=True, smooth=False)
        limits = [(-x, board - x), (x - board, x)]
    rings = [np.array([np.c_[np.full(len(side), end), side] for end in ends]) for ends in limits]
    carriage = joined([outward(grid_mesh(pair, tube=True, caps=True)) for pair in rings])
    geometry = cut_apart(treads, 0.15, np.random.default_rng(seed))
    return [
        Component("Carriage", box_mapped(carriage), material or paint(), bevel=board / 20),
        Component("Treads", geometry, tread_material or material or wood(), bevel=board / 5),
    ]
