"""Masses of leaves: where their sprigs go, and how they are turned and tinted."""

import numpy as np

from ...schemas.commands import Material
from ..geometry.arrays import Array
from ..geometry.transforms import Z, unit
from .leaves import SPRIG_AREA, SPRIG_LENGTH, blossom, leaf_tints, sprig
from .model import Component, Model
from .noise import gradient_noise
from .registry import check_size
from .strands import GOLDEN_ANGLE, fitted_to_box, heading, pointing

_FEWEST_SPRIGS = 24


def sprig_count(area: float, leaf_size: float) -> int:
    """How many it takes for their leaves to add up to this area."""
    count = area / (SPRIG_AREA * leaf_size**2)
    check_size(copies=count)
    return max(int(count), _FEWEST_SPRIGS)


def spread_directions(count: int, lowest: float, rng: np.random.Generator) -> Array:
    """Roughly even over a sphere, from its top down to the height `lowest`."""
    azimuths = np.arange(count) * GOLDEN_ANGLE + rng.uniform(0, 7) + rng.normal(0, 0.25, count)
    return heading(azimuths, np.arccos(np.linspace(0.99, lowest, count)))


def clumped(centres: Array, axes: Array, radius: float, count: int, rng: np.random.Generator) -> Array:
    """Points in uneven clumps, each drawn out to a point along its unit axis."""
    sizes = rng.uniform(0.6, 1.3, len(centres))
    clump = rng.choice(len(centres), count, p=sizes**2 / (sizes**2).sum())
    along = rng.triangular(-1.3, -0.3, 2, count)[:, None]
    around = unit(rng.normal(size=(count, 3))) * rng.random((count, 1)) ** 0.4 * (1, 1, 0.7)
    offsets = axes[clump] * along + around * (1 - 0.42 * along.clip(0))
    return centres[clump] + offsets * radius * sizes[clump, None]


def filling(points: Array, size: Array, leaf_size: float) -> Array:
    """Places for sprigs, whose bulk and not only whose outliers then fills a box standing on the origin."""
    low, high = np.percentile(points, (2, 98), axis=0)
    centred = (2 * points - low - high) / np.maximum(high - low, 1e-9)
    held = centred / (1 + (np.abs(centred) / 1.15) ** 6) ** (1 / 6)
    inset = np.minimum(0.6 * SPRIG_LENGTH * leaf_size, size / 2)
    return fitted_to_box(held, size - inset) + Z * inset[2] / 2


def leafage(
    tips: Array,
    directions: Array,
    outward: Array,
    leaf_size: float,
    material: Material,
    rng: np.random.Generator,
) -> Component:
    """A sprig about each tip. `outward` is of length 1 at the surface, where leaves are young and pale."""
    length = SPRIG_LENGTH * leaf_size * rng.uniform(0.75, 1.2, len(tips))
    directions = unit(directions + rng.normal(0, 0.35, tips.shape))
    ups = 0.7 * Z + unit(outward) + rng.normal(0, 0.3, tips.shape)
    exposure = np.linalg.norm(outward, axis=1).clip(0.4, 1.1) - 0.75
    patches = gradient_noise(tips / (3 * SPRIG_LENGTH * leaf_size), int(rng.integers(2**31)))
    tints = leaf_tints(rng, len(tips), 0.6) * np.exp(np.outer(exposure + 0.3 * patches, (1, 0.7, 0.2)))
    copies = pointing(tips - directions * length[:, None] / 2, directions, length, ups, tints)
    return Component("Leaves", sprig(rng), material, copies, smooth_angle=0)


def blossoms(
    positions: Array, facing: Array, size: float, material: Material, rng: np.random.Generator
) -> Model:
    count = len(positions)
    if not count:
        return []
    directions = unit(facing) + rng.normal(0, 0.3, (count, 3))
    tints = np.outer(rng.uniform(0.7, 1.1, count), np.ones(3))
    copies = pointing(
        positions, directions, size * rng.uniform(0.6, 1.2, count), rng.normal(size=(count, 3)), tints
    )
    return [Component("Flowers", blossom(rng), material, copies, smooth_angle=180)]
