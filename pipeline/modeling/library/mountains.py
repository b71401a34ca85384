"""Mountain ranges under a given skyline."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ...geometry.transforms import Z, unit
from ..erosion import eroded, neighbour_means, spurred
from ..meshing import grid_mesh, vertex_normals
from ..model import Component, Geometry, Model
from ..noise import fbm, gradient_noise
from ..paths import arc_lengths, curve, interpolated
from ..regions import cross2
from ..registry import Hex, Length, Point, Seed, Share, refuse, register
from ..shader_graph import linear
from ..strands import ramp
from ..surface_graph import SurfaceGraph
from ..textures import noise
from .upholstery import GROUP

_CELLS = 130_000
_MAX_COLUMNS, _MAX_ROWS, _MIN_ROWS = 1000, 300, 24
_BACK_COARSENESS = 3  # the far flank has this many times fewer rows
_NEAREST_FOOT = 0.7  # the share of the way to the origin that a distant range may come
_SNOW = "#e9edf2"


@register(
    "generator",
    GROUP,
    "mountains([(-900, 0, 120), (-450, 50, 430), (-200, 0, 330), (150, 0, 620), (900, 0, 150)], snow=0.35)",
)
def mountains(
    skyline: Annotated[list[Point], Field(min_length=2, max_length=200)],
    depth: Length | None = None,
    color: Hex = "#46522f",
    rock_color: Hex = "#77726b",
    snow: Share = 0,
    trees: Share = 0.4,
    rugged: Share = 0.7,
    seed: Seed = 0,
) -> Model:
    """Eroded range whose crest passes through `skyline`, left to right, falling to z=0 within `depth` on
    both sides. `snow` (from the top) and `trees` (`color`, from the foot): shares of the height."""
    rng = np.random.default_rng(seed)
    peaks = curve(skyline, smooth=False)
    top, course = peaks[:, 2].max(), (peaks[-1] - peaks[0]) * (1, 1, 0)
    if top < 1e-3 or not course.any():
        raise refuse("The skyline must run from one side to the other, and rise above z=0.")
    turns = cross2(peaks[1:], peaks[:-1])
    if (turns < 0).all():
        peaks, course, turns = peaks[::-1], -course, -turns
    nearest = np.linalg.norm(peaks[:, :2], axis=1).min()
    distant = bool((turns > 0).all() and nearest > top and abs(cross2(peaks[0], unit(course))) > top)
    depth = depth or top * (3.4 - 2 * rugged)
    if distant:
        depth = min(depth, _NEAREST_FOOT * nearest)
    crest, pinned, rows = _crest(peaks, unit(course), depth, rugged)
    feature = max(min(top, depth), arc_lengths(crest)[-1] / 40)
    jagged = fbm(crest * 4 / feature, seed, 5, 0.62) * 0.03 * (0.2 + rugged) * min(top, feature)
    jagged -= np.interp(np.arange(len(crest)), pinned, jagged[pinned])
    ridge = (crest[:, 2] + jagged * ramp(crest[:, 2], 0, 0.1 * top)).clip(0)
    v = np.append(np.linspace(-1, 0, rows), np.linspace(0, 1, rows // _BACK_COARSENESS)[1:] ** 1.3)
    plan, ceiling = crest * (1, 1, 0), ridge + 0.3 * top * np.abs(v)[:, None]
    if distant:
        # Each column runs along a line of sight from the origin, and stays under it.
        ranges = 1 + v[:, None] * depth / np.linalg.norm(plan, axis=1).clip(depth)
        plan, ceiling = plan * ranges[..., None], np.minimum(ceiling, ridge * ranges)
    else:
        plan = plan + v[:, None, None] * depth * unit(np.cross(Z, course))
    z, drained = _relief(ridge, ceiling, v, plan / feature, min(top, feature), rugged, rng)
    mesh = grid_mesh(np.dstack([plan[..., :2], z]))
    tints = _tints(mesh, drained, feature, (color, rock_color), snow, trees, seed)
    material = _mountainside(rock_color, float(feature))
    return [Component("Range", replace(mesh, uvs=None, tints=tints), material, smooth_angle=180)]


def _tints(
    mesh: Geometry,
    drained: Array,
    feature: float,
    palette: tuple[str, str],
    snow: float,
    trees: float,
    seed: int,
) -> Array:
    """Factors on the rock's colour. Growth and snow keep to level ground, and snow runs down the gullies."""
    color, rock_color = palette
    place = mesh.vertices / feature
    heights = place[:, 2] / place[:, 2].max()
    level = np.abs(vertex_normals(mesh)[:, 2])
    level = (level - np.average(level, weights=heights)) / max(level.std(), 1e-3)
    mottle = fbm(place * 7, seed, 4, 0.85)
    gullies = ramp(neighbour_means(np.log(drained)), 0.8, 3.5).ravel()
    altitude = heights + 0.05 * mottle
    bare = np.array(linear(rock_color)).clip(1e-3)
    beds = gradient_noise(place @ np.array([(2, 0, 6), (0, 2, 3), (0, 0, 26)]), seed)
    colors = bare * np.exp(0.18 * beds + 0.15 * mottle + 0.15 * level + 0.25 * gullies)[..., None]
    green = ramp(altitude - 0.14 * level + 0.08 * gullies, 1.3 * trees, 1.3 * trees - 0.15) * (trees > 0)
    growth = linear(color) * np.exp((0.3 * mottle + 0.8 * altitude - 0.3)[..., None] * (1.2, 0.9, 0.5))
    colors += (growth - colors) * green[..., None]
    lying = altitude + (0.3 * level.clip(-3, 0.6) + 0.25 * gullies) * ramp(altitude, 0.6 - snow, 1 - snow)
    colors += (linear(_SNOW) - colors) * (ramp(lying, 0.9 - 1.1 * snow, 0.98 - 1.1 * snow) * (snow > 0))[
        ..., None
    ]
    return colors / bare


def _crest(peaks: Array, run: Array, depth: float, rugged: float) -> tuple[Array, Array, int]:
    """The skyline in even steps, led down to the ground at both ends; its peaks' steps; a flank's rows."""
    reach = depth * (peaks[[0, -1], 2:] / peaks[:, 2].max()).clip(0.1)
    ends = peaks[[0, -1]] * (1, 1, 0) + np.outer((-1, 1), run) * reach
    line = np.vstack([ends[0], peaks, ends[1]])
    along = arc_lengths(line[:, :2])
    area = along[-1] * depth * (1 + 1 / _BACK_COARSENESS)
    cell = max((area / _CELLS) ** 0.5, along[-1] / _MAX_COLUMNS, depth / _MAX_ROWS)
    knots = np.append(0, np.maximum(np.rint(np.diff(along) / cell), 1).cumsum())
    crest = interpolated(line, np.arange(knots[-1] + 1), knots)
    steps, rounded = curve(np.column_stack([knots * cell, line[:, 2]])).T
    rounded = np.interp(np.arange(len(crest)) * cell, np.maximum.accumulate(steps), rounded)
    crest[:, 2] += (rounded - crest[:, 2]) * ramp(rugged, 0.7, 0.2)
    return crest, knots[1:-1].astype(int), max(int(depth / cell), _MIN_ROWS)


def _relief(
    ridge: Array, ceiling: Array, v: Array, plan: Array, scale: float, rugged: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Heights for rows at the shares `v` of the depth, and the cells that drain through each."""
    rows, top, seed = int((v <= 0).sum()), ridge.max(), int(rng.integers(2**31))
    front, back = (spurred(ridge, rows, (1.3 + 0.8 * rugged) * top / rows, rng) for _ in range(2))
    z = np.vstack([front[::-1], back[(v[rows:] * (rows - 1)).round().astype(int)]])
    away, columns = np.abs(v)[:, None], np.arange(len(ridge))
    edge = np.minimum(1 - away, np.minimum(columns, columns[::-1]) / rows)
    scree = 0.3 * top * edge**1.5
    z = np.hypot(z, scree)
    z = np.minimum(z, np.minimum(ridge * (1 - away) + top * 0.5 * away**1.5, ceiling * (1 - away / 2)))
    for _ in range(int(1 + 14 * (1 - rugged) ** 2)):
        z = neighbour_means(z)
    z += scale * 0.03 * fbm(plan * 4, seed, 4, 0.6) * ramp(z, -0.15 * top, 0.5 * top)
    z, drained = eroded(z, 0.03 + 0.05 * rugged, rng)
    place = plan + z[..., None] / scale * Z
    crags = sum((0.3 - np.abs(gradient_noise(place * 7 * 2.1**k, seed + k))) * 0.55**k for k in range(4))
    z += rugged * 0.04 * scale * crags * (z / top).clip(0) ** 0.6
    z += (ridge - z[rows - 1]) * (1 - away) ** 14
    z = np.minimum(z, ceiling).clip(0) * ramp(edge, 0, 0.1)
    z[rows - 1] = ridge
    return z, drained


def _mountainside(color: str, feature: float) -> Material:
    """Adds the grain that is too fine for the mesh."""
    g = SurfaceGraph.new("mountainside", color, 0.95)
    grain = noise(g.position, feature / 45, 4, 0.75)
    g.shade(grain * 0.1)
    g.emboss(grain * (feature / 900))
    g.set("surface", {"Specular IOR Level": 0.05})
    return g.material()
