"""Branches that reach given points, made by splitting the points in two again and again."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array, dot
from ..geometry.transforms import Z, unit
from .model import Geometry, joined
from .strands import perpendicular, tubes

_MAX_FORKS = 24
_PIPE_POWER = 0.46  # a limb's radius goes with this power of its share of the tips, as Leonardo saw
_ADVANCE = (0.25, 0.45)  # the share of the way to the middle of its tips that a limb covers before it forks


def limbs(
    fork: ArrayLike, tips: Array, radius: float, thinnest: float, rng: np.random.Generator
) -> tuple[Geometry, Array]:
    """From the top of a trunk, without limbs under the radius `thinnest`; and the direction at each tip."""
    starts, headings, radii = np.array([fork], float), Z[None], np.array([radius])
    points, remaining, groups = tips, np.arange(len(tips)), np.zeros(len(tips), int)
    directions, pieces = unit(tips - starts), []
    for level in range(_MAX_FORKS):
        halves, groups = np.unique(2 * groups + _sides(points, groups, headings, rng), return_inverse=True)
        starts, headings, radii = starts[halves // 2], headings[halves // 2], radii[halves // 2]
        counts = np.bincount(groups)
        reach = _means(points, groups) - starts
        lengths = np.linalg.norm(reach, axis=1, keepdims=True)
        forking = counts[:, None] > 1
        steps = reach + forking * lengths * (rng.normal(0, 0.13, reach.shape) - 0.08 * Z)
        steps *= np.where(forking, rng.uniform(*_ADVANCE, lengths.shape), 1)
        own = radius * (counts / len(tips)) ** _PIPE_POWER
        shown = (own >= thinnest) | (level == 0)
        if shown.any():
            bases = np.minimum(radii, 1.35 * own)
            ends = np.where(counts > 1, own, own / 3)
            pieces.append(
                _curved(starts[shown], headings[shown], steps[shown], bases[shown], ends[shown], level)
            )
        starts, headings, radii = starts + steps, unit(steps), own
        directions[remaining] = headings[groups]
        going = counts[groups] > 1
        if not going.any():
            break
        kept, groups = np.unique(groups[going], return_inverse=True)
        starts, headings, radii = starts[kept], headings[kept], radii[kept]
        points, remaining = points[going], remaining[going]
    return joined(pieces), directions


def _means(values: Array, groups: Array) -> Array:
    return np.column_stack([np.bincount(groups, axis) for axis in values.T]) / np.bincount(groups)[:, None]


def _sides(points: Array, groups: Array, headings: Array, rng: np.random.Generator) -> Array:
    """Which half each point falls in, when its group is cut across its widest spread."""
    offsets = points - _means(points, groups)[groups]
    axes = perpendicular(rng.normal(size=headings.shape), headings)
    for _ in range(2):
        axes = unit(_means(offsets * dot(offsets, axes[groups])[:, None], groups))
        axes -= 0.6 * headings * dot(axes, headings)[:, None]
    along = dot(offsets, axes[groups])
    spread = _means(np.abs(along)[:, None], groups)[:, 0]
    return along > (spread * rng.uniform(-0.6, 0.6, len(spread)))[groups]


def _curved(starts: Array, headings: Array, steps: Array, bases: Array, ends: Array, level: int) -> Geometry:
    """Limbs that leave along their parents and bend toward their own ends."""
    count, sides = (6, 8) if level < 4 else (3, 4 if level < 8 else 3)
    t = np.linspace(0, 1, count)[:, None]
    carried = headings * np.linalg.norm(steps, axis=1, keepdims=True) - steps
    paths = starts[:, None] + steps[:, None] * t + 0.7 * carried[:, None] * t * (1 - t) ** 2
    paths[..., 2] -= 0.3 * np.linalg.norm(steps[:, :2], axis=1, keepdims=True) * (t * (1 - t)).T
    paths[:, 0] -= headings * bases[:, None] / 2
    return tubes(paths, np.linspace(bases, ends, count, axis=1), sides)
