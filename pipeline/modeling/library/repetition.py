"""Arrangements for copies of a prototype."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from ...geometry.transforms import rigid
from ..model import Placements
from ..paths import arc_lengths, circle, curve, interpolated
from ..placing import heaped, placed, random_points, spaced_points
from ..regions import FlatRegion, Outline, Outlines, Polyline
from ..registry import (
    Coordinate,
    Count,
    Degrees,
    Distance,
    Length,
    Point,
    Seed,
    Share,
    Size,
    check_size,
    refuse,
    register,
)

GROUP = "Repetition"
Tilt = Annotated[float, Field(ge=0, le=180)]

_DENSEST = 0.7  # points to a square spacing, at which random packing jams
_EVEN = 0.5  # of the mean distance between points: the spacing that keeps a scatter from clotting


@register("arrangement", GROUP, "scatter([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0.6, 0)], 60)")
def scatter(
    region: Outline,
    count: Count | None = None,
    spacing: Length | None = None,
    variation: Share = 0.2,
    tilt: Tilt = 0,
    avoid: Outlines | None = None,
    seed: Seed = 0,
) -> Placements:
    """Upright, turned at random, following the region's heights. No two are nearer than `spacing`; without
    `count` they fill it. `variation` is in size and colour, `tilt` in degrees."""
    area, rng = FlatRegion.of(region, avoid), np.random.default_rng(seed)
    if spacing:
        room = _DENSEST * area.area / spacing**2 + area.size.sum() / spacing + 1
        check_size(copies=min(count or room, room))
        spacing = max(spacing, 1e-8 * area.size.max())
        flat = spaced_points(area, int(min(count or room, room)), spacing, rng)
    elif count:
        flat = spaced_points(area, count, _EVEN * np.sqrt(area.area / count), rng)
        if len(flat) < count:
            flat = np.vstack([flat, random_points(area, count - len(flat), rng)])
    else:
        raise refuse("Give scatter a count, a spacing or both.")
    return placed(
        area.draped(area.to_world(flat)), rng.uniform(0, 360, len(flat)), rng, variation=variation, tilt=tilt
    )


@register(
    "arrangement", GROUP, "heap([(0, 0, 0), (0.3, 0, 0), (0.3, 0.3, 0), (0, 0.3, 0)], 50, (0.06, 0.06, 0.06))"
)
def heap(
    region: Outline,
    count: Annotated[int, Field(ge=1, le=1500)],
    size: Size,
    variation: Share = 0.12,
    seed: Seed = 0,
) -> Placements:
    """Rounded things of `size` (x, y, z), with base-centre origins, piled on each other."""
    area = FlatRegion.of(region)
    if area.upright:
        raise refuse("A heap's region must lie on the ground or a table, not stand upright.")
    copies = heaped(area, count, np.array(size), variation, np.random.default_rng(seed))
    return replace(copies, matrices=rigid(area.axes.T, area.origin) @ copies.matrices)


@register("arrangement", GROUP, "along([(0, 0, 0), (0.5, 0.3, 0), (1, 0, 0)], 12)")
def along(
    path: Polyline,
    count: Count | None = None,
    spacing: Length | None = None,
    smooth: bool = True,
    variation: Share = 0,
    tilt: Tilt = 0,
    seed: Seed = 0,
) -> Placements:
    """Evenly from end to end, upright, with +X along the path."""
    closed = len(path) > 3 and path[0] == path[-1]
    points = curve(path, closed=closed, smooth=smooth)
    points = np.vstack([points, points[:1]]) if closed else points
    known = arc_lengths(points)
    if count is None:
        if spacing is None:
            raise refuse("Give along a count or a spacing.")
        count = max(1, round(known[-1] / spacing) + (not closed))
    check_size(copies=count)
    stops = np.linspace(0, known[-1], count, endpoint=not closed)
    ahead = np.diff(points, axis=0)[np.searchsorted(known[1:-1], stops, side="right")]
    rng = np.random.default_rng(seed)
    turns = np.degrees(np.arctan2(ahead[:, 1], ahead[:, 0])) + 30 * variation * rng.uniform(-1, 1, count)
    return placed(interpolated(points, stops, known), turns, rng, variation=variation, tilt=tilt)


@register("arrangement", GROUP, "grid((5, 3, 1), (0.1, 0.15, 0))")
def grid(
    count: tuple[Count, Count] | tuple[Count, Count, Count],
    spacing: Coordinate | Point,
    variation: Share = 0,
    seed: Seed = 0,
) -> Placements:
    """`count` is (x, y) or (x, y, z); the first copy is at the origin."""
    check_size(copies=np.prod(count, dtype=float))
    points = np.indices((*count, 1)[:3]).reshape(3, -1).T * np.asarray(spacing, float)
    return placed(points, 0, np.random.default_rng(seed), variation=variation)


@register("arrangement", GROUP, "ring(10, 0.2)")
def ring(count: Count, radius: Distance, variation: Share = 0, seed: Seed = 0) -> Placements:
    """About the Z axis, with +X outward."""
    points = np.c_[radius * circle(count), np.zeros(count)]
    return placed(points, np.arange(count) * 360 / count, np.random.default_rng(seed), variation=variation)


@register("arrangement", GROUP, "at_points([(0, 0, 0), (0.2, 0, 0), (0.1, 0.2, 0)], scales=[1, 2, 1.5])")
def at_points(
    points: Annotated[list[Point], Field(min_length=1, max_length=100_000)],
    turns: Annotated[list[Degrees], Field(min_length=1, max_length=100_000)] | None = None,
    scales: Annotated[list[Annotated[float, Field(ge=1e-3, le=1e3)]], Field(min_length=1, max_length=100_000)]
    | None = None,
    variation: Share = 0,
    tilt: Tilt = 0,
    seed: Seed = 0,
) -> Placements:
    """Short lists repeat. Without `turns`, any `variation` also turns them at random."""
    rng, count = np.random.default_rng(seed), len(points)
    angles = np.resize(turns, count) if turns else rng.uniform(0, 360, count) * bool(variation)
    copies = placed(np.array(points, float), angles, rng, variation=variation, tilt=tilt)
    copies.matrices[:, :3, :3] *= np.resize(scales or [1.0], count)[:, None, None]
    return copies
