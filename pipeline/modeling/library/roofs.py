"""Tiled slopes, and whole roofs."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ..model import Component, Geometry, Model, joined
from ..noise import gradient_noise
from ..pieces import backing, in_world, whole
from ..refinement import refined
from ..regions import FlatRegion, Outline, Outlines
from ..registry import MAX_FACES, Distance, Length, Seed, Share, Size, check_size, register
from ..solids import revolved
from ..tiling import TILE_SIZES, TileStyle, ridge_tiles, tiled_cone, tiled_slope
from .coverings import GROUP, planks
from .surfaces import stone, wood

_DECK = 0.35  # its thickness, in tile widths
_SAG = 0.02  # of a roof's narrower side, at the greatest variation


def _tile_size(style: TileStyle, width: float | None) -> Array:
    usual = np.array(TILE_SIZES[style])
    return usual * (width / usual[0] if width else 1)


def _model(
    tiles: list[Geometry], decks: list[Geometry], style: TileStyle, material: Material | None
) -> Model:
    material = material or (wood("#7d6a55", age=0.7) if style == "shingle" else stone("#a06a4c", size=0.3))
    model = [Component("Tiles", joined(tiles), material, smooth_angle=45)]
    return [*model, Component("Deck", joined(decks), wood("#4a3626", age=0.5))] if decks else model


def _deck(region: FlatRegion, width: float) -> list[Geometry]:
    solids = backing(whole(region), region, 0.15 * width, (-_DECK * width, 0))
    return [in_world(solid, region) for solid in solids]


@register("generator", GROUP, "roof_tiles([(0, 0, 0), (2.4, 0, 0), (2, 1.4, 1.1), (0.4, 1.4, 1.1)])")
def roof_tiles(
    outline: Outline,
    style: TileStyle = "pan",
    width: Length | None = None,
    openings: Outlines | None = None,
    variation: Share = 0.4,
    material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """One slope, on any flat outline. `width` is a tile's; `variation` ages it."""
    region, size = FlatRegion.of(outline, openings), _tile_size(style, width)
    tiles = tiled_slope(region, style, size, variation, np.random.default_rng(seed))
    return _model([tiles], _deck(region, size[0]), style, material)


@register("generator", GROUP, 'roof((5, 3.5, 1.6), "hip")')
def roof(
    size: Size,
    shape: Literal["gable", "hip", "cone"] = "gable",
    style: TileStyle = "pan",
    width: Length | None = None,
    overhang: Distance = 0.35,
    variation: Share = 0.4,
    material: Material | None = None,
    gable_material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """`size` is the walls' x and y, and the roof's rise; the origin is the centre of the walls' top.
    The ridge runs along X (a hip's, along the longer side)."""
    rng, tile = np.random.default_rng(seed), _tile_size(style, width)
    half_x, half_y, rise = size[0] / 2, size[1] / 2, size[2]
    run = half_y if shape == "gable" else min(half_x, half_y)
    x, y, eaves, top = half_x + overhang, half_y + overhang, -overhang * rise / run, rise
    lift = np.array([0, 0, _DECK * tile[0]])
    if shape == "cone":
        radius, height = run + overhang, top - eaves
        tiles = [tiled_cone(radius, height, style, tile, variation, rng)]
        tip = min(1.5 * tile[1] / np.hypot(radius, height), 0.5)
        tiles.append(
            revolved(
                [(tip * radius + 0.5 * tile[0], (1 - tip) * height + 0.2 * tile[0]), (0, height + tile[0])],
                12,
            )
        )
        decks = [revolved([(0.98 * radius, 0), (0, 0.98 * height)], 48)]
        stretch = np.array([x / radius, y / radius, 1])
        tiles, decks = (
            [replace(g, vertices=g.vertices * stretch + (0, 0, eaves)) for g in group]
            for group in (tiles, decks)
        )
    else:
        check_size(faces=4 * x * np.hypot(y, top - eaves) / tile.prod() * 10)
        ridge = np.array([x, 0] if shape == "gable" else [half_x - run, half_y - run])
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        low, high = np.c_[signs * (x, y), np.full(4, eaves)], np.c_[signs * ridge, np.full(4, top)]
        sides = (0, 2) if shape == "gable" else range(4)
        slopes = [FlatRegion.of([low[k - 3], high[k - 3], high[k], low[k]]) for k in sides]
        tiles = [tiled_slope(slope, style, tile, variation, rng) for slope in slopes]
        lines = [high[[0, 2]]] if ridge.max() > tile[0] / 10 else []
        lines += [np.array(hip) for hip in zip(low, high, strict=True) if shape == "hip"]
        tiles += [ridge_tiles(line + lift * (style == "pan"), tile, variation, rng) for line in lines]
        decks = [
            refined(solid, run / 3, MAX_FACES // 200) for slope in slopes for solid in _deck(slope, tile[0])
        ]
    model = _model(tiles, decks, style, material)
    if shape == "gable":
        boards = gable_material or wood("#6b5238", age=0.6)
        ends = [
            [(side, -half_y, -lift[2]), (side, half_y, -lift[2]), (side, 0, rise - lift[2])]
            for side in (-half_x, half_x)
        ]
        gables = [
            planks(end, tile[0], angle=90, gap=tile[0] / 60, variation=0.5, material=boards, seed=seed)
            for end in ends
        ]
        model += [
            replace(one, name=f"Gable {one.name.lower()}", geometry=joined([one.geometry, other.geometry]))
            for one, other in zip(*gables, strict=True)
        ]
    return [replace(part, geometry=_sagged(part.geometry, run, variation, lift, seed)) for part in model]


def _sagged(geometry: Geometry, run: float, variation: float, lift: Array, seed: int) -> Geometry:
    waves = gradient_noise(geometry.vertices * (1, 1, 0) / (1.2 * run), seed) * _SAG * 2 * run * variation
    return replace(
        geometry, vertices=(geometry.vertices + lift + np.outer(waves, (0, 0, 1))).astype(np.float32)
    )
