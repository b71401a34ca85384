"""Rocks and rolling ground."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from ....schemas.commands import Material
from ...geometry.transforms import Z, unit
from ..meshing import grid_mesh, vertex_normals
from ..model import Component, Model
from ..noise import cellular, fbm, gradient_noise
from ..padding import box_lattice
from ..registry import Distance, Length, Point, Seed, Share, Size, refuse, register
from ..strands import fitted_to_box, ramp
from .surfaces import ground, stone
from .upholstery import GROUP


@register("generator", GROUP, "rock()")
def rock(
    size: Size = (1, 0.8, 0.6),
    material: Material | None = None,
    angular: Share = 0.7,
    strata: Share = 0,
    seed: Seed = 0,
) -> Model:
    """Pebble (`angular` 0), boulder, or cliff (large, with `strata` ledges)."""
    rng = np.random.default_rng(seed)
    extents = np.array(size)
    grain = max(sorted(size)[1], max(size) / 5)
    cells = (extents / grain * np.interp(grain, (0.03, 0.5, 8), (13, 34, 64))).astype(int).clip(4, 170)
    mesh, _ = box_lattice(*(np.linspace(-1, 1, count) for count in cells))
    rays = unit(mesh.vertices)
    planes = unit(np.vstack([np.eye(3), -np.eye(3), rng.normal(size=(20, 3))]) + rng.normal(0, 0.15, (26, 3)))
    offsets = rng.uniform(0.72, 1, 26) * np.abs(planes).sum(axis=1) ** (0.15 + 0.65 * strata)
    planes[5], offsets[5] = -Z, 0.55
    planes[6:, 2] = np.where(rng.random(20) < 2 * strata, np.abs(planes[6:, 2]), planes[6:, 2])
    power = 4 + 60 * angular**2
    points = rays / (((rays @ planes.T).clip(0) / offsets) ** power).sum(axis=1, keepdims=True) ** (1 / power)
    points = fitted_to_box(points, extents / grain)
    normals = vertex_normals(replace(mesh, vertices=points))
    warped = points + 0.04 * fbm(3 * points, seed, 2)[:, None]
    relief = 0.012 * fbm(4 * points, seed, 4, 0.6) * (0.15 + angular)
    for frequency, depth in ((2.6, 0.06), (7, 0.022)):
        near, second, block = cellular(warped * frequency * (1, 1, 1 - 0.6 * strata), seed)
        relief += angular * depth * (1 + strata) * (block - 0.8) * ramp(second - near, 0, 0.15)
    beds, within = np.divmod(warped @ (0.5, 0.3, 11) + 0.5 * np.sin(13 * warped[:, 2]), 1)
    beds += ramp(within, 0.55, 1)
    ledges = gradient_noise(np.column_stack([1.5 * points[:, :2], beds * 0.77]), seed) * strata
    points += normals * relief[:, None] + normals * (1, 1, 0) * 0.04 * ledges[:, None]
    points[:, 2] = points[:, 2].clip(0.04 * size[2] / grain)
    tints = np.exp(np.outer(5 * (relief - relief.mean()) + 0.3 * ledges, (1.1, 1, 0.85)))
    tints *= 0.7 + 0.3 * ramp(points[:, 2:] * grain / size[2], 0, 0.25)
    mesh = replace(mesh, vertices=fitted_to_box(points, size).astype(np.float32), uvs=None, tints=tints)
    return [
        Component(
            "Rock",
            mesh,
            material or stone(size=max(grain**0.7, 0.05)),
            smooth_angle=28 if angular > 0.3 else 180,
        )
    ]


@register("generator", GROUP, "terrain((100, 100), 8)")
def terrain(
    size: tuple[Length, Length] = (100, 100),
    height: Distance = 5,
    material: Material | None = None,
    spacing: Length | None = None,
    points: Annotated[list[Point], Field(max_length=200)] | None = None,
    seed: Seed = 0,
) -> Model:
    """Rolling ground from z=0 to `height`, hills `spacing` apart, bent to pass through 3D `points`."""
    spacing = max(spacing or max(size) / 3, max(size) / 60)
    x, y = np.meshgrid(*(np.linspace(-side / 2, side / 2, 180) for side in size))
    plan = np.stack([x, y, 0 * x], axis=-1)
    hills = fbm(plan / spacing, seed, 5, 0.36)
    hills = (hills - hills.min()) / max(np.ptp(hills), 1e-9)
    z = height * hills**1.4
    if points:
        pins = np.array(points)
        if (np.abs(pins[:, :2]) > np.array(size) / 2).any():
            raise refuse("A point lies outside the terrain, which is centred on the origin: enlarge `size`.")
        row, column = np.rint((pins[:, 1::-1] / size[::-1] + 0.5) * (len(z) - 1)).astype(int).T
        distances = np.hypot(x[..., None] - x[row, column], y[..., None] - y[row, column]) / (spacing / 4)
        influence = (1 + distances) * np.exp(-distances)
        z += influence @ np.linalg.lstsq(influence[row, column], pins[:, 2] - z[row, column], rcond=1e-9)[0]
    mesh = grid_mesh(np.stack([x, y, z], axis=-1))
    steep = ramp(vertex_normals(mesh)[:, 2], 0.9, 0.7)
    dry = 0.6 * (hills - 0.5) + 0.35 * fbm(plan * 5 / spacing, seed, 4, 0.7)
    tints = np.exp(np.outer(dry, (0.8, 0.45, 0.25)) + np.outer(steep, (0.4, -0.2, 0.6)))
    return [
        Component(
            "Ground", replace(mesh, tints=tints), material or ground("#5d7535", "grass"), smooth_angle=180
        )
    ]
