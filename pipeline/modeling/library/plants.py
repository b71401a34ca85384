"""Single leaves and small plants."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ...geometry.transforms import Z, unit
from ..crowns import blossoms
from ..leaves import STEM_TINT, LeafShape, blade, leaf_tints, leaflets, veined_leaf
from ..meshing import grid_mesh
from ..model import Component, Model, joined
from ..paths import arc_lengths, path_frames
from ..registry import Hex, Length, Seed, Share, register
from ..strands import GOLDEN_ANGLE, along_paths, arches, heading, pointing, tubes
from .surfaces import foliage
from .upholstery import GROUP


@register("generator", GROUP, "leaf()")
def leaf(
    length: Length = 0.1,
    shape: LeafShape = "oval",
    material: Material | None = None,
    curl: Share = 0.3,
    seed: Seed = 0,
) -> Model:
    """From the origin along +Y, face up."""
    mesh = veined_leaf(shape, curl, np.random.default_rng(seed))
    mesh = replace(mesh, vertices=mesh.vertices * np.float32(length / mesh.vertices[:, 1].max()))
    return [Component("Leaf", mesh, material or foliage(roughness=0.35), smooth_angle=180)]


@register("generator", GROUP, "plant()")
def plant(
    height: Length = 0.7,
    width: Length = 0.6,
    kind: Literal[LeafShape, "fern", "palm", "strap"] = "oval",
    material: Material | None = None,
    leaf_size: Length | None = None,
    count: Annotated[int, Field(ge=1, le=2000)] | None = None,
    flowers: Hex | None = None,
    seed: Seed = 0,
) -> Model:
    """House or garden plant, or bouquet, without its pot. `count` leaves or fronds, `leaf_size` long
    (strap: wide). `flowers`, here and below, is a hex colour."""
    rng = np.random.default_rng(seed)
    material = material or foliage("#44702c", 0.35, 0.35)
    if kind == "strap":
        parts = _straps(height, width, count or 46, leaf_size or min(width, height) / 24, material, rng)
    elif kind in ("fern", "palm"):
        parts = _fronds(height, width, count or (36 if kind == "fern" else 13), kind == "fern", material, rng)
    else:
        leaf_size = min(leaf_size or min(width, height) * (0.18 if flowers else 0.26), width / 2, height)
        count = count or int(np.clip(5.5 * width * height / leaf_size**2, 5, 2000))
        parts = _leafy(height * (0.8 if flowers else 1), width, count, leaf_size, kind, material, rng)
    if flowers:
        size = min(width, height) / 7
        stalks = _rosette(22, (0.05, 0.55), 0.25, height - size / 3, 0.8 * width, rng)
        parts.append(Component("Stalks", tubes(stalks, size / 35, 4), material, smooth_angle=180))
        facing = unit(stalks[:, -1] * (2.5, 2.5, 1))
        parts += blossoms(stalks[:, -1], facing, size, foliage(flowers, 0.7, 0.3), rng)
    return parts


def _rosette(
    count: int, tilts: tuple[float, float], bend: float, height: float, width: float, rng: np.random.Generator
) -> Array:
    """Arching paths from about the origin, upright in the middle, that fill this height and width."""
    age = np.linspace(0, 1, count) ** 0.8
    azimuths = np.arange(count) * GOLDEN_ANGLE + rng.uniform(0, 7) + rng.normal(0, 0.25, count)
    bends = bend * rng.uniform(0.5, 1.3, count) * (0.6 + 0.6 * age)
    paths = arches(
        azimuths, np.interp(age, (0, 1), tilts), bends, rng.uniform(0.75, 1, count) * (0.8 + 0.2 * age), 12
    )
    paths += 0.03 * heading(azimuths, np.pi / 2)[:, None] * age[:, None, None]
    paths[..., :2] *= width / 2 / np.linalg.norm(paths[..., :2], axis=-1).max()
    paths[..., 2] = paths[..., 2].clip(0) * height / paths[..., 2].max()
    return paths


def _straps(
    height: float, width: float, count: int, breadth: float, material: Material, rng: np.random.Generator
) -> Model:
    spines = _rosette(count, (0.03, 0.75), 2.4 * min(width / height, 1) ** 2 * 0.8, height, width, rng)
    _, side, up = path_frames(spines)
    half = breadth / 2 * np.sin(np.pi * np.linspace(0.2, 0.99, 12))[:, None, None] ** 0.7
    s = np.linspace(1, -1, 5)[:, None]
    twist = (rng.normal(0, 0.5, (count, 1)) * np.linspace(0, 1, 12))[..., None, None]
    points = spines[:, :, None] + half * (side[:, :, None] * s + up[:, :, None] * (0.4 * s * s + twist * s))
    tints = leaf_tints(rng, count)[:, None, None] * (0.85 + s**4 * (0.6, 0.4, 0.2))
    return [Component("Leaves", grid_mesh(points, tints=tints), material, smooth_angle=180)]


def _fronds(
    height: float, width: float, count: int, fern: bool, material: Material, rng: np.random.Generator
) -> Model:
    spines = _rosette(
        count, (0.1, 0.85) if fern else (0.03, 0.4), 1.5, 0.95 * height, width * (0.95 if fern else 0.85), rng
    )
    copies = leaflets(spines, 28, 0.12, 0.12, 0, rng) if fern else leaflets(spines, 19, 0.22, 0.42, 0.25, rng)
    stalks = tubes(spines, arc_lengths(spines)[:, -1:] * np.linspace(0.006, 0.0012, 12), 4, (1.3, 1.1, 0.7))
    return [
        Component("Stems", stalks, material, smooth_angle=180),
        Component("Leaves", blade(0.26, 0.15) if fern else blade(0.09, 0.3), material, copies, 180),
    ]


def _leafy(
    height: float,
    width: float,
    count: int,
    size: float,
    shape: LeafShape,
    material: Material,
    rng: np.random.Generator,
) -> Model:
    stem_count = max(count // 13, 1)
    stems = _rosette(
        stem_count, (0.03, 0.6), 0.3, height - 0.6 * size, max(width - 1.4 * size, 0.1 * width), rng
    )
    number = np.arange(count)
    rank = number // stem_count
    shares = 1 - 0.8 * number / count
    nodes, along = along_paths(stems, number % stem_count, shares)
    azimuths = rank * GOLDEN_ANGLE + rng.uniform(0, 7, stem_count)[number % stem_count]
    youth = np.exp(-rank / 2.5)
    tilts = 1.75 - 1.0 * youth + rng.normal(0, 0.25, count)
    bases = nodes + unit(heading(azimuths, tilts * 0.6) + 0.4 * along) * 0.28 * size
    sizes = size * rng.uniform(0.75, 1.1, count) * (1 - 0.35 * youth)
    tints = leaf_tints(rng, count) * (0.9 + np.outer(youth, (0.7, 0.5, 0.1)))
    directions = heading(azimuths, tilts) + 0.8 * along * (1, 1, 0)
    copies = pointing(bases, directions, sizes, Z + rng.normal(0, 0.3, (count, 3)), tints)
    stalks = tubes(np.stack([nodes, bases], axis=1), size / 110, 4, (1.4, 1.1, 0.7))
    wood = joined([tubes(stems, np.linspace(size / 30, size / 80, 12), 6, STEM_TINT), stalks])
    return [
        Component("Stems", wood, material, smooth_angle=180),
        Component("Leaves", veined_leaf(shape, 0.45, rng), material, copies, 180),
    ]
