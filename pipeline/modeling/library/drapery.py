"""Cloth that hangs, lies over something or is stretched between points."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ...geometry.transforms import Z, unit
from ..meshing import grid_mesh, vertex_normals
from ..model import Component, Model
from ..noise import fbm
from ..padding import creases
from ..paths import arc_lengths, curve, resampled
from ..regions import Polyline
from ..registry import Distance, Length, Seed, Share, Size, check_size, refuse, register
from ..strands import ramp
from .surfaces import fabric
from .upholstery import GROUP

_COLUMNS_PER_FOLD = 14
_CELLS_ACROSS = 130


@register("generator", GROUP, "curtain([(-0.6, 0, 2), (0.6, 0, 2)], 2, tie=-0.6)")
def curtain(
    path: Polyline,
    height: Length = 2.2,
    material: Material | None = None,
    spacing: Length = 0.13,
    folds: Share = 0.7,
    tie: Annotated[float, Field(ge=-1, le=1)] = 0,
    seed: Seed = 0,
) -> Model:
    """Cloth hanging `height` below `path`, with folds `spacing` apart (`folds` 0.1: a banner).
    `tie` gathers it toward the path's start (-1) or end (1)."""
    rng = np.random.default_rng(seed)
    count = arc_lengths(np.array(path))[-1] / spacing
    columns, rows = int(max(count * _COLUMNS_PER_FOLD, 40)), 48
    check_size(faces=columns * rows)
    rail = resampled(curve(path), columns)
    u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))

    def wander(across: float, down: float) -> Array:
        where = np.stack([u * count * across, v * down, 0 * u], axis=-1)
        return fbm(where, int(rng.integers(2**31)), 2)

    phase = 2 * np.pi * (u * count + wander(0.45, 0.7) * (0.3 + 0.8 * v))
    loose = ramp(v, 0, 0.7)
    pleats = np.sin(phase) * (0.6 + 0.4 * loose) * (1 + 0.7 * loose * wander(0.7, 1))
    pleats += 0.3 * np.sin(2 * phase + 1) * ramp(v, 0.25, 0) + 1.3 * loose * wander(0.35, 0.8)
    pull = 0.88 * abs(tie) * np.where(v < 0.62, (v / 0.62) ** 2.2, 1 - 0.22 * ramp(v, 0.6, 0.85))
    shares = u + ((tie > 0) - u) * pull
    shares += folds * 0.06 * np.sin(2 * phase) / max(count, 1) * (1 - pull) * np.sin(np.pi * u) ** 2
    points = np.stack([np.interp(shares, u[0], axis) for axis in rail.T], axis=-1)
    points += unit(np.cross(np.gradient(rail, axis=0), Z)) * (0.36 * folds * spacing * pleats)[..., None]
    points[..., 2] -= v * (height - min(spacing, height) * 0.06 * folds * (1 + np.sin(phase)))
    return _cloth(points, material)


@register("generator", GROUP, "drape((1.4, 0.9, 0.75), (0.35, 0.35))")
def drape(
    size: Size = (1.4, 0.9, 0.75),
    overhang: tuple[Distance, Distance] = (0.3, 0.3),
    material: Material | None = None,
    radius: Distance = 0.02,
    bevel: Distance = 0,
    wrinkles: Share = 0.5,
    seed: Seed = 0,
) -> Model:
    """Cloth over a table, bed or chair back of `size` (not included), hanging by `overhang` at its X and
    Y sides. `radius` rounds its corners from above (up to a round table), `bevel` its top edges."""
    rng = np.random.default_rng(seed)
    half, hangs = np.array(size[:2]) / 2, np.array(overhang) > 0
    bevel = min(bevel, 0.95 * half.min(where=hangs, initial=size[2]))
    reach = half + overhang
    half -= bevel * hangs
    radius = min(max(radius - bevel, 0), half.min())
    cell = 2 * reach.max() / (_CELLS_ACROSS + 40)
    flat = np.stack(np.meshgrid(*(np.linspace(-r, r, max(int(2 * r / cell), 12)) for r in reach)), axis=-1)
    core = flat.clip(radius - half, half - radius)
    outward = unit(flat - core)
    distance = np.linalg.norm(flat - core, axis=-1)
    # A round table gets a round cloth.
    distance *= 1 - radius / half.max() * (1 - np.abs(outward).max(axis=-1))
    hanging = (distance - radius).clip(0)
    edge = core + outward * np.minimum(distance, radius)[..., None]
    drop = max(*overhang, cell)
    bend = bevel + min(1.2 * cell, drop / 4)
    angle = np.minimum(hanging / bend, np.pi / 2)
    fall = (hanging - bend * angle).clip(0)
    around = np.concatenate([0.45 * edge + outward * 0.45 * drop, 0.12 * fall[..., None]], axis=-1)
    waves = np.sqrt(fbm(around / (0.42 * drop), seed, 1) ** 2 + 0.006)
    corner = np.abs(2 * outward.prod(axis=-1)) * (1 - radius / half.min())
    flare = bend * np.sin(angle) + fall * (
        0.02 + (0.08 + 0.4 * wrinkles) * waves * (1 + 0.8 * corner) + 0.06 * corner
    )
    z = size[2] + 0.3 * cell - bend * (1 - np.cos(angle)) - 0.97 * fall
    floor = cell * (0.3 + 2 * waves)
    flare += 0.6 * (floor - z).clip(0) * (hanging > 0)
    points = np.dstack([edge + outward * flare[..., None], np.maximum(z, floor)])
    picked = points.reshape(-1, 3)[rng.integers(z.size, size=26)]
    rumples = creases(
        points.reshape(-1, 3), picked, rng.normal(size=(26, 3)) * (1, 1, 0), 18 * cell, 1.3 * cell, rng
    )
    return _cloth(points, material, np.maximum(-0.3 * wrinkles * rumples, -0.25 * cell))


@register("generator", GROUP, "cloth([[(0, 0, 2), (2, 0, 2)], [(0, 1.5, 2.5), (2, 1.5, 2.5)]], sag=0.25)")
def cloth(
    paths: Annotated[list[Polyline], Field(min_length=2, max_length=50)],
    material: Material | None = None,
    sag: Distance = 0,
    wrinkles: Share = 0.5,
    seed: Seed = 0,
) -> Model:
    """Cloth through side-by-side `paths`: awning, sail, thrown blanket. It sags (m) between its corners."""
    rng = np.random.default_rng(seed)
    ribs = np.array([resampled(curve(path), _CELLS_ACROSS) for path in paths])
    if not np.ptp(ribs, axis=0).any():
        raise refuse("The cloth's paths must lie apart.")
    steps = np.linspace(0, 1, _CELLS_ACROSS)
    knots = np.linspace(0, 1, len(ribs))
    weights = np.array([np.interp(steps, knots, row) for row in np.eye(len(ribs))]).T
    for _ in range(40):
        weights[1:-1] = (weights[:-2] + weights[1:-1] + weights[2:]) / 3
    points = np.tensordot(weights, ribs, axes=1)
    u, v = np.meshgrid(steps, steps)
    points[..., 2] -= sag * 2 * (u * (1 - u) + v * (1 - v))
    extent = min(arc_lengths(points).max(), arc_lengths(points.swapaxes(0, 1)).max())
    heights = 0.035 * fbm(np.stack([7 * u, 1.6 * v, 0 * u], axis=-1), seed, 2)
    for a, b in ((u, v), (1 - u, v), (u, 1 - v), (1 - u, 1 - v)):
        far = np.hypot(a, b)
        fan = np.stack([5 * np.arctan2(a, b), far, 0 * a], axis=-1)
        heights += 0.3 * far * np.exp(-3.5 * far) * fbm(fan, int(rng.integers(2**31)), 1)
    pinned = ramp(np.hypot(np.minimum(u, 1 - u), np.minimum(v, 1 - v)), 0, 0.1)
    return _cloth(points, material, (wrinkles * extent * heights * pinned).ravel())


def _cloth(points: Array, material: Material | None, heights: Array | None = None) -> Model:
    mesh = grid_mesh(points)
    if heights is not None:
        raised = mesh.vertices + vertex_normals(mesh) * heights[:, None]
        mesh = replace(mesh, vertices=raised.astype(np.float32))
    return [Component("Cloth", mesh, material or fabric(), smooth_angle=180)]
