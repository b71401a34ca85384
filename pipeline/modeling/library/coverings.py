"""Walls and floors, laid piece by piece."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ..bonds import course_levels, courses, herringbone, roughened, stack_bond, voronoi
from ..cells import rectangles
from ..model import Component, Geometry, Model, joined
from ..pieces import PieceFinish, backing, check_count, in_world, laid, whole
from ..regions import FlatRegion, Outline, Outlines, Polyline
from ..registry import Degrees, Distance, Length, Seed, Share, refuse, register
from ..walls import WallBond, flat_wall, standing_wall, wall_runs
from .surfaces import ceramic, paint, plaster, stone, wood

GROUP = "Built things"
PieceSize = tuple[Length, Length]

# For each style: a piece's length and width with its joint, how irregular the bond is, and the finish.
_STYLES = {
    "brick": ((0.225, 0.075), 0.04, PieceFinish(0.13, 0.035, 0.025, 0.42, corner=0.05)),
    "ashlar": ((0.55, 0.28), 0.6, PieceFinish(0.03, 0.045, 0.02, 0.3, corner=0.035, roughness=0.018)),
    "rubble": ((0.36, 0.19), 1.0, PieceFinish(0.07, 0.12, 0.09, 0.45, corner=0.2, roughness=0.09)),
    "tile": ((0.3, 0.3), 0.0, PieceFinish(0.014, 0.005, 0.0008, 0.05)),
    "herringbone": ((0.4, 0.08), 0.0, PieceFinish(0.015, 0.012, 0.002, 0.3)),
    "flagstone": ((0.58, 0.4), 1.0, PieceFinish(0.1, 0.05, 0.02, 0.4, corner=0.2, roughness=0.05)),
    "cobble": ((0.19, 0.13), 0.7, PieceFinish(0.06, 0.17, 0.035, 0.4, corner=0.2, roughness=0.05)),
}
_BRICK = "#8f5c48"
_CLEARANCE = 0.0015  # a flush floor stands this far above its outline, clear of any plane that is there


def _mortar(solids: list[Geometry], material: Material) -> Model:
    return [Component("Mortar", joined(solids), material)] if solids else []


@register(
    "generator",
    GROUP,
    'masonry([(0, 0, 0), (3, 0, 0), (3, 2, 0), (0, 2, 0)], "rubble", height=2.2, closed=True, '
    "openings=[[(1, 0, 0), (1.8, 0, 0), (1.8, 0, 1.8), (1, 0, 1.8)]])",
)
def masonry(
    outline: Polyline,
    style: Literal["brick", "ashlar", "rubble"] = "brick",
    height: Length | None = None,
    closed: bool = False,
    openings: Outlines | None = None,
    size: PieceSize | None = None,
    thickness: Length = 0.2,
    material: Material | None = None,
    mortar_material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """A two-faced wall centred on a flat outline. With `height`, the outline is its path on the ground
    (a house, a round tower). `openings` are 3D outlines on it; `size` is a stone's (length, height)."""
    usual, irregularity, finish = _STYLES[style]
    bond = WallBond(np.array(size or usual), irregularity, finish, thickness, rough=style == "rubble")
    rng = np.random.default_rng(seed)
    if height is None and len(outline) > 2:
        walls, cores = flat_wall(FlatRegion.of(outline, openings), bond, rng)
    elif height is None:
        raise refuse("A wall along a path needs a height.")
    else:
        runs = wall_runs(np.array(outline, float), closed=closed)
        walls, cores = standing_wall(
            runs, height, [np.array(hole, float) for hole in openings or ()], bond, rng
        )
    material = material or (stone(_BRICK, size=0.3) if style == "brick" else stone("#a2947e"))
    mortar_material = mortar_material or plaster("#6b6152" if style == "rubble" else "#aaa292", 0.5)
    return [
        Component("Stones", joined(walls), material, smooth_angle=finish.smooth_angle),
        *_mortar(cores, mortar_material),
    ]


@register("generator", GROUP, 'paving([(0, 0, 0), (3, 0, 0), (4, 3, 0), (0.5, 3, 0)], "flagstone")')
def paving(
    outline: Outline,
    style: Literal["flagstone", "cobble", "brick", "tile", "herringbone"] = "flagstone",
    size: PieceSize | None = None,
    angle: Degrees = 0,
    openings: Outlines | None = None,
    missing: Share = 0,
    material: Material | None = None,
    mortar_material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """Flagstones and cobbles stand proud, follow the outline's heights and show the ground in their joints;
    the rest are flush and cut to it (walls too). `size` is a piece's (length, width);
    `missing` thins them toward the edge."""
    rng = np.random.default_rng(seed)
    usual, irregularity, finish = _STYLES[style]
    region, piece = FlatRegion.of(outline, openings, angle=angle), np.array(size or usual)
    width = float(piece.min())
    check_count(region.size + piece.max(), piece, finish.faces)
    cells = _paving_cells(style, region.size, piece, irregularity, rng)
    if missing:
        centres = cells.mean(1)
        inland = np.linalg.norm(region.nearest_on_edge(centres) - centres, axis=1) / piece.max()
        cells = cells[rng.random(len(cells)) > missing * (0.3 + 1.2 * np.exp(-inland / 1.5))]
    loose = bool(finish.roughness)
    bed = _CLEARANCE / 2
    top = width * 1.2 * (finish.edge + finish.misalignment) + _CLEARANCE
    heights = (-top if region.upright else -width * (0.3 if loose else 0.1), top)
    paved = in_world(
        laid(cells, region, finish, width, heights, rng, two_sided=region.upright, cut=not loose), region
    )
    if loose and not region.upright and mortar_material is None:
        paved = replace(paved, vertices=region.draped(paved.vertices).astype(np.float32))
    usual_material = {"tile": ceramic, "herringbone": wood, "brick": lambda: stone(_BRICK, size=0.3)}.get(
        style, stone
    )
    model = [Component("Paving", paved, material or usual_material(), smooth_angle=finish.smooth_angle)]
    if loose and mortar_material is None:
        return model
    solids = [in_world(solid, region) for solid in backing(whole(region), region, 0.02 * width, (-bed, bed))]
    return model + _mortar(
        solids, mortar_material or plaster("#3a3028" if style == "herringbone" else "#8d877c")
    )


def _paving_cells(style: str, extent: Array, piece: Array, irregularity: float, rng: Generator) -> Array:
    if style == "flagstone":
        return voronoi(extent, piece, rng)
    if style == "tile":
        return stack_bond(extent, piece)
    if style == "herringbone":
        return herringbone(extent, np.sort(piece)[::-1])
    cells = courses(
        course_levels(extent[1], piece[1], irregularity / 2, rng), 0, extent[0], piece[0], irregularity, rng
    )
    return roughened(cells, piece * 2, rng, 0.35) if style == "cobble" else cells


@register("generator", GROUP, "planks([(0, 0, 0), (2, 0, 0), (2, 1.5, 0), (0, 1.5, 0)], length=1.2)")
def planks(
    outline: Outline,
    width: Length = 0.14,
    length: Length | None = None,
    angle: Degrees = 0,
    thickness: Length = 0.02,
    gap: Distance = 0.002,
    openings: Outlines | None = None,
    variation: Share = 0.25,
    material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """Boards that run level (along X on a floor), turned by `angle`: centred on an upright outline, else
    flush with it. No `length`: unbroken. A wide `gap` makes slats; high `variation`, rustic boards."""
    rng = np.random.default_rng(seed)
    region = FlatRegion.of(outline, openings, angle=angle)
    piece = np.array([length or 10 * region.size[0], width + gap])
    check_count(region.size, piece, 10)
    levels = course_levels(region.size[1] + gap, piece[1], max(0, variation - 0.3), rng) - gap / 2
    start, end = -gap, region.size[0] + gap
    cells = (
        courses(levels, start, end, length, 0.7, rng)
        if length
        else rectangles(start, levels[:-1], end, levels[1:])
    )
    finish = PieceFinish(gap / width, 0.008 + 0.02 * variation**2, 0.03 * variation**2, variation)
    heights = (-thickness / 2, thickness / 2) if region.upright else (_CLEARANCE - thickness, _CLEARANCE)
    boards = laid(cells, region, finish, width, heights, rng, two_sided=region.upright)
    model = [
        Component("Planks", in_world(boards, region), material or wood(), smooth_angle=finish.smooth_angle)
    ]
    if gap < thickness / 4:  # Close boards are tongued and grooved, and let no light through.
        middle = 0 if region.upright else _CLEARANCE / 8
        tongues = backing(whole(region), region, thickness / 4, (middle - _CLEARANCE / 16, middle))
        if tongues:
            model.append(Component("Joints", in_world(joined(tongues), region), paint("#1c1610", 1)))
    return model
