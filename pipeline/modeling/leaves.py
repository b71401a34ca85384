"""Leaves, sprigs, fronds and blossoms. Each mesh is 1 long, from the origin along +Y, and faces up."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import Z, unit
from .meshing import grid_mesh, realized
from .model import Geometry, Placements, joined
from .paths import arc_lengths
from .strands import GOLDEN_ANGLE, along_paths, perpendicular, pointing, tubes

LeafShape = Literal["oval", "lance", "round", "heart", "lobed"]
# The width for a length of 1, the power that moves the widest point to the base, and the tip's sharpness.
_SHAPES = {
    "oval": (0.52, 0.85, 0.85),
    "lance": (0.24, 0.8, 0.9),
    "round": (0.88, 1.0, 0.52),
    "heart": (0.8, 0.55, 0.85),
    "lobed": (0.7, 1.0, 0.7),
}
SPRIG_LEAVES = 22
SPRIG_LENGTH = 4.2
"""In leaves."""
SPRIG_AREA = SPRIG_LEAVES * 0.36
"""That of a sprig's leaves together, in squares of a leaf's length."""
STEM_TINT = (0.9, 0.55, 0.5)


def leaf_tints(rng: np.random.Generator, count: int, amount: float = 1) -> Array:
    """Lighter and darker, and yellower and bluer."""
    return np.exp(amount * rng.normal(size=(count, 2)) @ [(0.17, 0.16, 0.12), (0.15, 0.03, -0.08)])


def veined_leaf(shape: LeafShape, curl: float, rng: np.random.Generator) -> Geometry:
    """For close views: cupped and wavy, with paler veins."""
    width, lean, sharpness = _SHAPES[shape]
    s, t = np.meshgrid(np.linspace(-1, 1, 15), np.linspace(0, 1, 43))
    s = s * np.abs(s) ** 0.4
    half = width / 2 * np.sin(np.pi * t**lean).clip(2e-3) ** sharpness
    ribs = np.cos(2 * np.pi * 6 * (t - 0.14 * np.abs(s)))
    if shape == "lobed":
        half *= 0.72 + 0.28 * np.cos(2 * np.pi * 4 * t)
    x = s * half
    y = t + np.abs(x) * {"heart": -0.8 * (1 - t) ** 3, "lobed": 0.4 * (1 - t)}.get(shape, 0)
    ripple = np.sin(t * 15 + np.sign(s) + rng.uniform(0, 6)) * s * s * half
    z = 0.4 * np.abs(x) - 0.5 * x * x / width + 0.1 * ripple - 0.014 * ribs * half * np.abs(s) ** 0.5
    bend = 0.05 + 2 * curl
    reach = 1 / bend + z
    angle = bend * (y - 0.3)
    points = np.stack([x, reach * np.sin(angle), reach * np.cos(angle)], axis=-1)
    veins = np.maximum(s == 0, 0.5 * ribs.clip(0) ** 6 * (1 - 0.6 * np.abs(s)))
    return grid_mesh(points - points[0, 7], tints=0.9 + veins[..., None] * (1.3, 0.9, 0.7))


def plain_leaf(width: float = 0.55) -> Geometry:
    """Two faces, folded along the midrib."""
    side = np.array([(0.5, 0.3, 0.16), (0.38, 0.68, 0.1)]) * (width, 1, width)
    vertices = np.vstack([(0, 0, 0), side, (0, 1, -0.1), side[::-1] * (-1, 1, 1)])
    return Geometry.from_faces(vertices, [(0, 1, 2, 3), (0, 3, 4, 5)])


def sprig(rng: np.random.Generator) -> Geometry:
    """A forked twig in leaf."""
    ends = np.array([(0, 0.8, 0), (0.33, 0.55, 0.08), (-0.33, 0.6, -0.1)])
    twigs = np.linspace([(0, 0, 0), (0, 0.1, 0), (0, 0.2, 0)], ends, 2, axis=1)
    number = np.arange(SPRIG_LEAVES)
    positions, along = along_paths(twigs, number % 3, np.linspace(0.2, 1, SPRIG_LEAVES))
    directions = 0.7 * along + np.outer((-1) ** number, (0.8, 0, 0)) + rng.normal(0, 0.4, positions.shape)
    sizes = rng.uniform(0.75, 1.2, SPRIG_LEAVES) / SPRIG_LENGTH
    ups = Z + rng.normal(0, 0.5, positions.shape)
    copies = pointing(positions, directions, sizes, ups, leaf_tints(rng, SPRIG_LEAVES, 0.7))
    return joined([realized(plain_leaf(), copies), tubes(twigs, (0.007, 0.003), 3, (0.6, 0.3, 0.4))])


def needle_spray(rng: np.random.Generator) -> Geometry:
    """The end of a conifer's branch: a flat feather of shoots, paler at their tips."""
    shares = np.linspace(0.05, 0.85, 12)
    starts = np.outer(np.append(0, shares), (0, 1, 0))
    reach = np.column_stack([(-1) ** np.arange(12), np.ones(12), rng.normal(-0.2, 0.2, 12)])
    ends = starts + np.vstack([(0, 1, 0), reach * (0.36 - 0.28 * shares)[:, None]])
    count = 260
    along = rng.random(count)
    positions, shoots = along_paths(
        np.stack([starts, ends], axis=1), rng.integers(-2, 13, count).clip(0), along
    )
    needle = Geometry.from_faces([(-0.14, 0, 0), (0.14, 0, 0), (0, 1, 0)], [(0, 1, 2)])
    ups = Z + rng.normal(0, 0.6, (count, 3))
    directions = shoots + rng.normal(0, 0.45, (count, 3))
    tints = 0.7 + np.outer(along**2, (0.9, 0.8, 0.4))
    return realized(needle, pointing(positions, directions, np.full(count, 0.12), ups, tints))


def leaflets(
    spines: Array, pairs: int, length: float, start: float, lift: float, rng: np.random.Generator
) -> Placements:
    """On both sides of each spine, from the share `start` of it on. `length` is a share of it too."""
    which, step, side = (axis.ravel() for axis in np.indices((len(spines), pairs, 2)))
    t = (step + 0.4 * side) / pairs
    positions, along = along_paths(spines, which, start + (1 - start) * t)
    across = unit(np.cross(spines[:, -1] - spines[:, 0] + (1e-9, 0, 0), Z))[which]
    across = perpendicular(across + np.outer(rng.normal(0, 0.25, len(spines))[which], Z), along)
    ups = np.cross(across, along)
    directions = across * (2 * side - 1)[:, None] + along * (0.25 + 1.2 * t**3)[:, None] + lift * ups
    sizes = arc_lengths(spines)[which, -1] * length * np.sin(np.pi * (0.2 + 0.74 * t)) ** 0.8
    tints = leaf_tints(rng, len(spines))[which] * leaf_tints(rng, len(t), 0.3)
    return pointing(positions, directions + rng.normal(0, 0.06, along.shape), sizes, ups, tints)


def blade(width: float, droop: float) -> Geometry:
    """A narrow leaflet, with a keel."""
    s, t = np.meshgrid([-1, 0, 1], np.linspace(0, 1, 6))
    x = s * width / 2 * np.sin(np.pi * (0.12 + 0.87 * t) ** 0.8)
    return grid_mesh(np.stack([x, t, 0.5 * np.abs(x) - droop * t * t], axis=-1))


def blossom(rng: np.random.Generator) -> Geometry:
    """Three cupped rings of petals about a darker heart, 1 across, opening along +Y."""
    number = np.arange(24)
    opening = np.linspace(0.25, 1.4, 24)
    angles = number * GOLDEN_ANGLE
    directions = np.column_stack(
        [np.sin(opening) * np.cos(angles), np.cos(opening), np.sin(opening) * np.sin(angles)]
    )
    tints = leaf_tints(rng, 24, 0.3) * np.linspace((0.9, 0.7, 0.35), (1.05, 1.05, 1.2), 24).clip(0, 1)
    petals = pointing(np.zeros((24, 3)), directions, np.linspace(0.22, 0.52, 24), (0, 1, 0), tints)
    return replace(realized(plain_leaf(0.75), petals), uvs=None)
