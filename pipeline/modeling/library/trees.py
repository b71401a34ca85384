"""Trees, bushes and other masses of leaves."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ....schemas.commands import Material
from ...geometry.arrays import Array
from ...geometry.transforms import Z, unit
from ..branching import limbs
from ..crowns import blossoms, clumped, filling, leafage, spread_directions, sprig_count
from ..leaves import blade, leaf_tints, leaflets, needle_spray
from ..model import Component, Geometry, Model, joined
from ..noise import gradient_noise
from ..regions import FlatRegion, Outline
from ..registry import Hex, Length, Seed, Share, Size, register
from ..strands import GOLDEN_ANGLE, along_paths, arches, pointing, points_on, ramp, tubes
from .surfaces import bark, foliage
from .upholstery import GROUP

_LEAF_GREEN = "#567430"
_LEAF_COVER = 1.8  # the area of a crown's leaves, over that of its hull
_LEAVES_ACROSS = (16, 80)  # a tree's crown, at the least and the most detail


@register("generator", GROUP, "tree()")
def tree(
    height: Length = 8,
    width: Length | None = None,
    kind: Literal["broadleaf", "conifer", "bare", "palm"] = "broadleaf",
    material: Material | None = None,
    bark_material: Material | None = None,
    trunk: Annotated[float, Field(ge=0.01, le=0.9)] = 0.2,
    detail: Share = 0.8,
    seed: Seed = 0,
) -> Model:
    """`material` is the leaves'. `trunk`: the share of the height below the crown. For a forest, copy a few
    prototypes of `detail` 0.2."""
    rng = np.random.default_rng(seed)
    width = width or height * {"conifer": 0.45, "palm": 0.65}.get(kind, 0.8)
    if kind == "palm":
        wood, leaves = _palm(height, width, material or foliage("#4f7430", 0.35), rng)
    elif kind == "conifer":
        wood, leaves = _conifer(
            height, width, trunk * 0.6, detail, material or foliage("#36552f", 0.6, 0.2), rng
        )
    else:
        wood, leaves = _broadleaf(
            height, width, trunk, detail, kind == "bare", material or foliage(_LEAF_GREEN), rng
        )
    color = "#857560" if kind == "palm" else "#54473a"
    return [Component("Trunk", wood, bark_material or bark(color), smooth_angle=180), *leaves]


def _trunk(top: Array, radius: float, end: float, rng: np.random.Generator) -> Geometry:
    t = np.linspace(0, 1, 14) ** 1.6
    path = np.outer(t, top) + np.outer(t * (1 - t) ** 2, rng.normal(0, 2 * radius, 3) * (1, 1, 0))
    flare = 1 + 0.6 * np.exp(-t * top[2] / (1.5 * radius))
    return tubes(path[None], (radius + (end - radius) * t) * flare, 12)


def _broadleaf(
    height: float,
    width: float,
    trunk: float,
    detail: float,
    bare: bool,
    material: Material,
    rng: np.random.Generator,
) -> tuple[Geometry, Model]:
    depth = height * (1 - trunk)
    span = max((width * depth) ** 0.5, max(width, depth) / 3)
    leaf_size = span / np.interp(detail, (0, 1), _LEAVES_ACROSS)
    count = sprig_count(_LEAF_COVER * np.pi * span**2, leaf_size)
    boughs = spread_directions(70, -0.6, rng)
    reach = (
        rng.uniform(0.3, 1, (70, 1)) ** 0.5
        * (1 + 0.25 * gradient_noise(1.3 * boughs, int(rng.integers(2**31))))[:, None]
    )
    centres = boughs * reach * (1 - 0.2 * boughs[:, 2:] * (1, 1, 0))
    shape = clumped(centres, unit(boughs + 0.5 * Z), 0.3 if bare else 0.19, count * (1 + bare), rng)
    tips = filling(shape, np.array([width, width, depth]), 0 if bare else leaf_size) + Z * (height - depth)
    radius = 0.018 * (height * width) ** 0.5 * 1.35
    fork = np.append(rng.normal(0, 0.6 * radius, 2), height * trunk)
    wood, directions = limbs(fork, tips, radius, 0 if bare else 0.07 * leaf_size, rng)
    wood = joined([_trunk(fork, 1.15 * radius, radius, rng), wood])
    return wood, [] if bare else [leafage(tips, directions, shape, leaf_size, material, rng)]


def _conifer(
    height: float, width: float, trunk: float, detail: float, material: Material, rng: np.random.Generator
) -> tuple[Geometry, Model]:
    count, sprays = int(60 + 90 * detail), int(7 + 20 * detail)
    level = np.linspace(0, 1, count) ** 1.15
    lengths = (1.03 - level) ** 0.9 * rng.uniform(0.65, 1, count)
    azimuths = np.arange(count) * GOLDEN_ANGLE + rng.normal(0, 0.3, count)
    boughs = arches(
        azimuths, 2.05 - 1.0 * level**2 + rng.normal(0, 0.08, count), np.full(count, -0.6), lengths, 6
    )
    spray = min(width, height) * (0.24 - 0.11 * detail)
    boughs *= (width / 2 - spray / 2) / np.abs(boughs[..., :2]).max()
    top = height - 0.6 * spray
    boughs[..., 2] = (boughs[..., 2] + top * (trunk + (0.97 - trunk) * level)[:, None]).clip(0.01 * top, top)
    which = np.append(np.arange(count), rng.choice(count, count * sprays, p=lengths / lengths.sum()))
    shares = np.append(np.ones(count), rng.random(count * sprays) ** 0.6 * 0.95)
    positions, along = along_paths(boughs, which, shares)
    aside = np.cross(along, Z) * rng.uniform(-1.2, 1.2, (len(which), 1)) - Z * rng.uniform(
        0, 0.7, (len(which), 1)
    )
    directions = along + aside * (shares < 1)[:, None]
    sizes = spray * rng.uniform(0.7, 1.1, len(which)) * (1 - 0.55 * level[which] ** 2)
    positions[-1], directions[-1], sizes[-1] = Z * top, Z, height - top
    tints = leaf_tints(rng, len(which), 0.5) * (0.55 + 0.65 * shares[:, None])
    copies = pointing(positions, directions, sizes, Z + rng.normal(0, 0.35, along.shape), tints)
    radius = 0.024 * (height * width) ** 0.5
    wood = [
        _trunk(Z * top, radius, radius / 15, rng),
        tubes(boughs, np.outer(lengths, np.linspace(0.2, 0.04, 6)) * radius, 4),
    ]
    return joined(wood), [Component("Needles", needle_spray(rng), material, copies, smooth_angle=0)]


def _palm(
    height: float, width: float, material: Material, rng: np.random.Generator
) -> tuple[Geometry, Model]:
    age = np.linspace(0, 1, 30)
    bends = rng.uniform(0.8, 1.4, 30) - 0.4 * age
    spines = arches(
        np.arange(30) * GOLDEN_ANGLE,
        0.15 + 1.9 * age,
        bends,
        rng.uniform(0.85, 1, 30) * (0.8 + 0.2 * age),
        12,
    )
    spines *= min(0.47 * width / np.abs(spines[..., :2]).max(), 0.9 * height / np.ptp(spines[..., 2]))
    top = np.append(rng.normal(0, 0.05 * height, 2), 0.98 * height - spines[..., 2].max())
    t = np.linspace(0, 1, 90)
    radius = 0.027 * min(width, height)
    radii = radius * (1 - 0.25 * t + 0.6 * np.exp(-14 * t) + 0.5 * np.exp(-(((t - 0.96) / 0.04) ** 2)))
    rings = np.arange(90) % 2
    path = np.column_stack([top[0] * t**2, top[1] * t**2, top[2] * t])
    wood = tubes(path[None], radii * (1 + 0.07 * rings), 12, (0.7 + 0.45 * rings)[:, None, None])
    stalks = tubes(spines + top, np.linspace(0.22, 0.03, 12) * radius, 4, (1.5, 1.2, 0.7))
    copies = leaflets(spines + top, 44, 0.26, 0.15, -0.1, rng)
    return wood, [
        Component("Stalks", stalks, material, smooth_angle=180),
        Component("Leaves", blade(0.085, 0.35), material, copies, smooth_angle=180),
    ]


@register("generator", GROUP, 'bush(flowers="#d9557c")')
def bush(
    size: Size = (1.3, 1.3, 1),
    material: Material | None = None,
    leaf_size: Length | None = None,
    clipped: Share = 0,
    flowers: Hex | None = None,
    seed: Seed = 0,
) -> Model:
    """`clipped` 0 is wild, 0.5 a neat mound, 1 a box hedge."""
    rng = np.random.default_rng(seed)
    x, y, z = size
    area = x * y + 1.6 * z * (x + y)
    leaf_size = leaf_size or max(sorted(size)[1] / 28, (area / 60_000) ** 0.5)
    count = sprig_count(_LEAF_COVER * (1.3 + 0.7 * clipped) * area, leaf_size)
    shoots = spread_directions(int(np.clip(12 * area / min(size) ** 2, 50, 600)), -0.15, rng)
    centres = shoots * rng.uniform(0.55, 1, (len(shoots), 1))
    wild = clumped(centres, unit(shoots + 0.7 * Z), 1.6 / len(shoots) ** 0.5, count, rng)
    neat = rng.uniform((-1, -1, -0.8), 1, (count, 3))
    face = rng.choice(3, count, p=np.array([2 * y * z, 2 * x * z, x * y]) / (2 * z * (x + y) + x * y))
    neat[np.arange(count), face] = np.where(face == 2, 1, rng.choice((-1, 1), count))
    power = 2 + 14 * max(2 * clipped - 1, 0) ** 2
    neat *= (1 - 0.25 * rng.random((count, 1)) ** 3) / np.linalg.norm(neat, power, axis=1, keepdims=True)
    shape = np.where(rng.random((count, 1)) < 2 * clipped, neat, wild)
    tips = filling(shape, np.array(size), leaf_size)
    tips[:, 2] *= 0.5 + 0.5 * ramp(tips[:, 2], 0, 0.4 * z)
    wood, _ = limbs((0, 0, 0), tips[:2000], 0.025 * min(size), 0.05 * leaf_size, rng)
    growth = unit(shape + 0.6 * Z) + rng.normal(0, clipped, shape.shape)
    leaves = leafage(tips, growth, shape, leaf_size, material or foliage(_LEAF_GREEN), rng)
    stems = Component("Stems", wood, bark(), smooth_angle=180)
    return [stems, leaves, *_in_bloom(tips, shape, leaf_size, flowers, rng)]


@register(
    "generator", GROUP, "greenery([(0, 0, 3), (3, 0, 3), (3, 0, 0.5), (2.2, 0, 1.8), (1, 0, 1.4)], 0.8)"
)
def greenery(
    outline: Outline,
    depth: Length = 0.5,
    material: Material | None = None,
    leaf_size: Length = 0.08,
    density: Share = 0.6,
    flowers: Hex | None = None,
    seed: Seed = 0,
) -> Model:
    """Leaves filling a 3D `outline` in any plane, `depth` thick: overhanging bough, ivy, ground cover."""
    rng = np.random.default_rng(seed)
    region = FlatRegion.of(outline)
    normal = region.axes[2]
    count = sprig_count(region.area * (0.3 + 20 * density**2), leaf_size)
    clumps = max(count // 9, 12)
    rise = rng.uniform(-1, 1, (clumps, 1))
    centres = points_on(region, clumps, rng)
    middle = centres.mean(axis=0)
    axes = unit(unit(centres - middle) - 0.8 * Z + rng.normal(0, 0.4, centres.shape))
    radius = min(2.2 * leaf_size, region.area**0.5 / 8)
    tips = clumped(centres + normal * rise * depth / 2, axes, radius, count, rng)
    body = int(count * 0.5 * density)
    tips[:body] = points_on(region, body, rng) + normal * rng.normal(0, depth / 6, (body, 1))
    heights = (tips - middle) @ normal
    level = (heights / max(np.abs(heights).max(), depth / 2))[:, None]
    tips += normal * (level * depth / 2 - heights[:, None])
    outward = normal * np.copysign(0.55 + 0.45 * np.abs(level), level)
    directions = unit(tips - middle) - 0.8 * Z
    directions -= normal * (directions @ normal)[:, None]
    leaves = leafage(tips, directions, outward, leaf_size, material or foliage(_LEAF_GREEN), rng)
    return [leaves, *_in_bloom(tips, outward, leaf_size, flowers, rng)]


def _in_bloom(
    tips: Array, outward: Array, leaf_size: float, color: str | None, rng: np.random.Generator
) -> Model:
    if color is None:
        return []
    drifts = gradient_noise(tips / (5 * leaf_size), int(rng.integers(2**31)))
    chosen = (np.linalg.norm(outward, axis=1) > 0.7) & (drifts > rng.normal(0, 0.3, len(tips)))
    positions = tips[chosen] + unit(outward[chosen]) * 1.3 * leaf_size
    return blossoms(positions, outward[chosen] + 0.5 * Z, 1.2 * leaf_size, foliage(color, 0.7, 0.3), rng)
