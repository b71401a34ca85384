"""Lattices, weaves and railings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ..meshing import grid_mesh, outward, realized
from ..model import Component, Geometry, Model, joined
from ..paths import arc_lengths, circle, curve, interpolated, mitred_rings, turn_angles
from ..pieces import cut_apart, in_world, random_tints
from ..placing import placed
from ..regions import FlatRegion, Outline, Polyline
from ..registry import Length, Seed, Share, check_size, refuse, register
from ..solids import revolved
from .coverings import GROUP
from .surfaces import metal, wood


@dataclass(frozen=True)
class StrandFamily:
    """Parallel strands. Lengths are in spacings."""

    angle: float
    pitch: float
    width: float
    depth: float
    shift: float = 0
    """Sideways."""
    lift: float = 0
    wave: float = 0
    """How far a strand goes over and under, once in two spacings. Its neighbour does the opposite."""


_DIAGONAL = 0.5**0.5
_WEAVES = {
    "square": (0.12, [StrandFamily(90 * k, 1, 0.22, 0.07, lift=0.035 - 0.07 * k) for k in (0, 1)]),
    "diamond": (0.12, [StrandFamily(45 + 90 * k, 1, 0.25, 0.07, lift=0.035 - 0.07 * k) for k in (0, 1)]),
    "cane": (0.016, [
        *(StrandFamily(0, 1, 0.2, 0.05, shift, wave=0.4 * shift) for shift in (-0.1, 0.1)),
        *(StrandFamily(90, 1, 0.2, 0.05, shift, wave=-0.4 * shift) for shift in (-0.1, 0.1)),
        StrandFamily(45, _DIAGONAL, 0.23, 0.05, _DIAGONAL / 2, lift=0.005),
        StrandFamily(135, _DIAGONAL, 0.23, 0.05, _DIAGONAL / 2, lift=-0.03),
    ]),
    "wicker": (0.03, [StrandFamily(0, 0.17, 0.21, 0.17, wave=0.15), StrandFamily(90, 1, 0.2, 0.15)]),
}  # fmt: skip
_SQUARE = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)]) / 2
_SAMPLES = 3  # of a wavy strand, in each spacing
# A turned baluster, as (radius in its widths, share of its height).
_BALUSTER = np.array([
    (0.5, 0), (0.5, 0.13), (0.3, 0.145), (0.48, 0.17), (0.28, 0.2), (0.5, 0.29), (0.5, 0.35), (0.3, 0.55),
    (0.22, 0.8), (0.42, 0.83), (0.26, 0.86), (0.45, 0.89), (0.45, 1),
])  # fmt: skip
_CORNER = np.radians(25)  # a railing has a post at a sharper turn
_BAY = 2.0  # the most between posts, in heights


def _strands(
    region: FlatRegion, family: StrandFamily, spacing: float, rng: Generator, *, woven: bool
) -> list[Geometry]:
    along = circle(360)[int(family.angle)]
    side, pitch = np.array([-along[1], along[0]]), family.pitch * spacing
    reach = region.rings[0] @ side / pitch
    numbers = np.arange(np.floor(reach.min()), np.ceil(reach.max()) + 1)
    across = numbers * pitch + family.shift * spacing
    lines, starts, ends = region.spans(across, along)
    section = (circle(6) / 2 if woven else _SQUARE) * (family.width, family.depth) * spacing
    counts = np.ceil((ends - starts) / spacing * _SAMPLES * bool(family.wave)).astype(int).clip(1) + 1
    strands = []
    for count in np.unique(counts):
        own = counts == count
        x = np.linspace(starts[own], ends[own], count, axis=1)
        phase = x / spacing + numbers[lines[own], None]
        z = spacing * (family.lift + family.wave * np.cos(np.pi * phase))
        y = across[lines[own], None] + woven * 0.012 * spacing * rng.normal(size=(len(x), 1))
        flat = x[..., None, None] * along + (y[..., None] + section[:, 0])[..., None] * side
        points = np.concatenate([flat, (z[..., None] + section[:, 1])[..., None]], axis=-1)
        tints = random_tints(len(x), 0.25 if woven else 0.1, rng)[:, None, None]
        strands.append(grid_mesh(points, tube=True, caps=True, tints=tints))
    return strands


@register("generator", GROUP, 'lattice([(0, 0, 0), (0.2, 0, 0), (0.2, 0, 0.2), (0, 0, 0.2)], "cane")')
def lattice(
    outline: Outline,
    style: Literal["diamond", "square", "cane", "wicker"] = "diamond",
    spacing: Length | None = None,
    material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """Trellis or weave in a flat outline."""
    region, (usual, families) = FlatRegion.of(outline), _WEAVES[style]
    spacing, woven, rng = spacing or usual, style in ("cane", "wicker"), np.random.default_rng(seed)
    cells = region.size / spacing + 1
    check_size(
        faces=sum((6 * _SAMPLES * cells.prod() * bool(f.wave) + 50 * cells.sum()) / f.pitch for f in families)
    )
    strands = [
        strand for family in families for strand in _strands(region, family, spacing, rng, woven=woven)
    ]
    if not strands:
        raise refuse("No strand crosses the outline: use a smaller spacing.")
    material = material or wood("#cfae7c" if style == "cane" else "#a9794a", figure=0.25)
    return [Component("Lattice", in_world(joined(strands), region), material, smooth_angle=75)]


@register("generator", GROUP, "railing([(0, 0, 0), (1.5, 0, 0), (1.5, 1.2, 0.6)])")
def railing(
    path: Polyline,
    style: Literal["baluster", "bar", "picket", "rail"] = "baluster",
    height: Length = 0.95,
    spacing: Length | None = None,
    variation: Share = 0,
    material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """A balustrade or fence standing on the path; `variation` makes it crooked."""
    rng, points = np.random.default_rng(seed), curve(path, smooth=False)
    along, spacing = arc_lengths(points), spacing or 0.13 * height
    check_size(faces=along[-1] / spacing * 300 + along[-1] / height * 2000)
    post = height * (0.04 if style == "bar" else 0.09)
    corners = np.r_[0, along[turn_angles(points, closed=False) > _CORNER], along[-1]]
    bays = np.ceil(np.diff(corners) / (_BAY * height)).astype(int)
    stations = np.interp(np.arange(bays.sum() + 1), np.r_[0, np.cumsum(bays)], corners)

    def row(piece: Geometry, distances: Array) -> Geometry:
        feet = interpolated(points, distances, along)
        ahead = interpolated(points, distances + 1e-3 * post, along) - interpolated(
            points, distances - 1e-4 * post, along
        )
        turns = np.degrees(np.arctan2(ahead[:, 1], ahead[:, 0]))
        return realized(
            piece,
            placed(
                feet, turns, rng, variation=0.06 * variation, tilt=3 * variation, color=0.05 + 0.3 * variation
            ),
        )

    upright = _rod(
        np.array([(0, 0, 0), (0, 0, 1.04), (0, 0, 1.07)]) * height, _SQUARE * post, np.array([1, 1, 0.45])
    )
    pieces = [row(upright, stations[:-1] if (points[0] == points[-1]).all() else stations)]
    levels = {"rail": (0.3, 0.6, 0.9), "picket": (0.25, 0.72)}.get(style, (0.1, 0.97))
    rail = _SQUARE * post * ((0.4, 1.1) if style in ("rail", "picket") else (0.7, 0.5))
    stops = np.unique(np.round(np.r_[stations, along] / along[-1], 9)) * along[-1]
    line = interpolated(points, stops, along)
    rails = []
    for level in levels:
        heights = height * (level + 0.03 * variation * rng.uniform(-1, 1, len(line)))
        rails.append(_rod(line + np.outer(heights, (0, 0, 1)), rail, np.ones(len(line))))
    pieces.append(cut_apart(rails, 0.05 + 0.3 * variation, rng))
    if style != "rail":
        counts = np.maximum(np.round(np.diff(stations) / spacing), 2).astype(int)
        places = [
            np.linspace(a, b, n + 1)[1:-1] for a, b, n in zip(stations, stations[1:], counts, strict=False)
        ]
        pieces.append(row(_infill(style, height, spacing, post), np.concatenate(places)))
    material = material or (metal("#2a2a2a", "worn") if style == "bar" else wood(age=variation))
    return [Component("Railing", joined(pieces), material, smooth_angle=40)]


def _rod(path: Array, section: Array, scales: Array) -> Geometry:
    return outward(grid_mesh(mitred_rings(path, section, scales, closed=False), tube=True, caps=True))


def _infill(style: str, height: float, spacing: float, post: float) -> Geometry:
    if style == "picket":
        widths, heights = np.array([1, 1, 0.15]) * 0.62 * spacing, np.array([0.05, 0.93, 1]) * height
        rings = [
            np.c_[_SQUARE * (w, 0.2 * post) - (0, 0.3 * post), np.full(4, z)]
            for w, z in zip(widths, heights, strict=True)
        ]
        return grid_mesh(rings, tube=True, caps=True)
    profile = _BALUSTER if style == "baluster" else np.array([(0.36, 0), (0.36, 1)])
    return revolved(profile * (0.55 * post, 0.87 * height) + (0, 0.1 * height), 10)
