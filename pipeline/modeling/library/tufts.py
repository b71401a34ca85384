"""Grass and pile: regions covered with copies of a tuft."""

import numpy as np

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ...geometry.transforms import Z, unit
from ..crowns import blossoms
from ..leaves import leaf_tints
from ..meshing import grid_mesh
from ..model import Component, Geometry, Model, Placements
from ..noise import fbm, gradient_noise
from ..regions import FlatRegion, Outline, Outlines
from ..registry import Hex, Length, Seed, Share, refuse, register
from ..strands import arches, heading, perpendicular, pointing, points_on, tubes
from .surfaces import fabric, foliage
from .upholstery import GROUP

_BLADE_WIDTH = 0.008  # at most
_MAX_TUFTS = 40_000  # a larger region gets wider tufts


@register("generator", GROUP, 'grass([(0, 0, 0), (2, 0, 0), (2, 1.5, 0), (0, 1.5, 0)], flowers="#f2eedd")')
def grass(
    region: Outline,
    height: Length = 0.12,
    material: Material | None = None,
    density: Share = 0.7,
    variation: Share = 0.6,
    avoid: Outlines | None = None,
    flowers: Hex | None = None,
    seed: Seed = 0,
) -> Model:
    """Blades only: lay ground below. `variation` 0 is a lawn, 1 tussocks. `avoid`: regions left bare."""
    rng = np.random.default_rng(seed)
    flat = FlatRegion.of(region)
    positions, spacing = _tuft_positions(flat, 0.55 * height, 0.05 + 1.3 * density, rng)
    for bare in avoid or []:
        patch = FlatRegion.of(np.array(bare) * (1, 1, 0))
        frayed = positions + rng.normal(0, spacing / 3, positions.shape)
        positions = positions[~patch.contains((frayed - patch.origin) @ patch.axes[:2].T)]
    if not len(positions):
        raise refuse("`avoid` covers the whole region.")
    count = len(positions)
    lush = fbm(positions / (8 * spacing), seed, 2, 0.9)
    dry = fbm(positions / (25 * spacing) + 50, seed, 3) - 0.4 * lush
    heights = height * np.exp(variation * (0.9 * lush.clip(-1, 0.8) + rng.normal(-0.1, 0.3, count)))
    patches = np.exp(np.outer(dry * (0.2 + variation), (0.75, 0.35, 0.1)))
    tints = leaf_tints(rng, count, 0.4 + 0.8 * variation) * patches
    copies = _standing(positions, Z, np.outer(heights, Z) + height * (1 - Z), 0.2 * variation, tints, rng)
    tuft = _blades(max(spacing / height, 0.55), min(0.026, _BLADE_WIDTH / 2 / height), rng)
    parts = [Component("Blades", tuft, material or foliage("#5b7830"), copies, 180)]
    if flowers:
        chosen = gradient_noise(positions / (12 * spacing) - 50, seed) > rng.uniform(0, 2.5, count)
        heads = positions[chosen] + np.outer(heights[chosen], 0.9 * Z)
        parts += blossoms(heads, 0 * heads + Z, 0.25 * height, foliage(flowers, 0.7, 0.3), rng)
    return parts


@register("generator", GROUP, "pile([(0, 0, 0), (0.8, 0, 0), (0.8, 0.6, 0), (0, 0.6, 0)])")
def pile(
    region: Outline,
    height: Length = 0.03,
    material: Material | None = None,
    thickness: Length = 0.006,
    variation: Share = 0.5,
    seed: Seed = 0,
) -> Model:
    """Shag rug with its backing. `thickness` of a strand: 0.001 is fur."""
    rng = np.random.default_rng(seed)
    flat = FlatRegion.of(region)
    material = material or fabric("#c9bba3")
    thickness = float(np.clip(thickness / height, 0.015, 0.5))
    positions, spacing = _tuft_positions(flat, 0.75 * height, 1, rng)
    count, strands = len(positions), int(np.clip(spacing / height * 5 / thickness, 12, 400))
    paths = arches(
        rng.uniform(0, 7, strands),
        rng.uniform(0, 0.8, strands),
        rng.uniform(0.2, 1.6, strands),
        rng.uniform(0.8, 1.25, strands),
        5,
    )
    paths += _disc(strands, 0.8 * spacing / height, rng)
    shades = (
        np.exp(variation * rng.normal(0, 0.35, (strands, 1, 1, 1))) * np.linspace(1, 1.45, 5)[:, None, None]
    )
    tuft = tubes(paths, thickness / 2 * np.array([0.9, 1, 1, 0.95, 0.35]), 4, shades)
    nap = np.column_stack([fbm(positions / (5 * spacing) + shift, seed, 2) for shift in (0, 30, 60)])
    tints = np.exp(variation * np.outer(0.15 * nap[:, 2] + rng.normal(0, 0.15, count), (0.9, 1, 1.15)))
    sizes = height * np.outer(rng.uniform(0.85, 1.15, count), np.ones(3))
    lift = flat.axes[2] * height / 15
    copies = _standing(positions + lift, flat.axes[2] + 1.1 * variation * nap, sizes, 0.12, tints, rng)
    backing = Geometry.from_faces(flat.points + lift, flat.triangles())
    return [Component("Backing", backing, material), Component("Pile", tuft, material, copies, 180)]


def _tuft_positions(
    flat: FlatRegion, spacing: float, density: float, rng: np.random.Generator
) -> tuple[Array, float]:
    """And the spacing, which grows for a large area."""
    spacing = max(spacing, (flat.area / _MAX_TUFTS) ** 0.5)
    return points_on(flat, max(int(density * flat.area / spacing**2), 1), rng), spacing


def _standing(
    positions: Array, ups: Array, scales: Array, tilt: float, tints: Array, rng: np.random.Generator
) -> Placements:
    ups = unit(ups + rng.normal(0, tilt, positions.shape))
    return pointing(positions, perpendicular(rng.normal(size=ups.shape), ups), scales, ups, tints)


def _disc(count: int, radius: float, rng: np.random.Generator) -> Array:
    return (heading(rng.uniform(0, 7, count), np.pi / 2) * radius * rng.random((count, 1)) ** 0.5)[:, None]


def _blades(breadth: float, half_width: float, rng: np.random.Generator) -> Geometry:
    """A tuft about 1 high, whose roots cover a disc of the radius `breadth`."""
    wanted = 2.9 * breadth**2 / half_width
    count = int(np.clip(wanted, 30, 400))
    azimuths = rng.uniform(0, 7, count)
    spines = arches(
        azimuths, rng.uniform(0, 0.45, count), rng.uniform(0.1, 1.7, count), rng.uniform(0.5, 1.25, count), 5
    )
    half = half_width * max(1, wanted / count) ** 0.7 * np.array([0.8, 1, 0.9, 0.6, 0.05])[:, None, None]
    across = heading(azimuths + np.pi / 2 + rng.normal(0, 0.5, count), np.pi / 2)[:, None, None]
    points = (spines + _disc(count, breadth, rng))[:, :, None] + across * half * np.array([[-1], [1]])
    tints = leaf_tints(rng, count)[:, None, None] * np.linspace((0.6, 0.7, 0.6), (1.4, 1.25, 1), 5)[:, None]
    tints[rng.random(count) < 0.06] *= (2.4, 1.2, 2)
    return grid_mesh(points, tints=tints)
