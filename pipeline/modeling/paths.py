"""Paths as arrays of [point, axis], and the frames that ride along them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array, cross, rolled
from ..geometry.surfaces import distinct, spline
from ..geometry.transforms import unit
from .registry import refuse

_CURVE_POINTS = 400  # more than this many add nothing that shows
_RING_POINTS = 64
_TAPER_POINTS = 6  # along a straight sweep, from each radius in its list to the next
_MAX_MITRE = 2.5  # times the girth: a sharper corner is pinched, or it would be a spike
_KEPT_TWIST = 0.02  # of the best correlation between two rings: within it, they stay as they were given


def arc_lengths(points: Array) -> Array:
    """How far along its path each point is. Paths may be stacked: [..., point, axis]."""
    steps = np.zeros_like(points)
    steps[..., 1:, :] = points[..., 1:, :] - points[..., :-1, :]
    return np.cumsum(np.sqrt(np.einsum("...i,...i", steps, steps)), axis=-1)


def interpolated(values: ArrayLike, positions: ArrayLike, known: Array | None = None) -> Array:
    """Values, or rows of them, at positions. They are given at `known`, or evenly from 0 to 1."""
    given, at = np.asarray(values, float), np.asarray(positions, float)
    known = np.linspace(0, 1, len(given)) if known is None else known
    if given.ndim == 1:
        return np.interp(at, known, given)
    return np.stack([np.interp(at, known, column) for column in given.T], -1)


def resampled(points: Array, count: int, *, closed: bool = False) -> Array:
    """This many points, evenly spaced along the path."""
    p = np.vstack([points, points[:1]]) if closed else points
    along = arc_lengths(p)
    return interpolated(p, np.linspace(0, along[-1], count, endpoint=not closed), along)


def turn_angles(points: Array, *, closed: bool) -> Array:
    """By how much the path turns at each point, in radians."""
    ahead = unit(rolled(points, -1, axis=0) - points)
    angles = np.arccos((ahead * rolled(ahead, 1, axis=0)).sum(1).clip(-1, 1))
    if not closed:
        angles[[0, -1]] = 0
    return angles


def curve(points: ArrayLike, *, closed: bool = False, smooth: bool = True, steps: int = 8) -> Array:
    """The path without repeated points; if `smooth`, a spline through them."""
    p = distinct(points, closed=closed, least=3 if closed else 2)
    if not smooth:
        return p
    steps = int(np.clip(_CURVE_POINTS // len(p), 1, steps))
    return distinct(spline(p, closed=closed, steps=steps), closed=closed, least=2)


def corners_cut(points: Array) -> Array:
    """One step of Chaikin's smoothing, which keeps an open path's ends and their directions."""
    steps = np.diff(points, axis=0) / 4
    cuts = np.stack([points[1:-1] - steps[:-1], points[1:-1] + steps[1:]], axis=1)
    return np.vstack([points[0], *cuts, points[-1]])


def path_frames(points: Array, *, closed: bool = False) -> tuple[Array, Array, Array]:
    """Unit vectors (along, side, up) at each point of paths of [..., point, 3]; side × up = along.

    They twist as little as they can. At the start, `up` is as near to +Z as it can be (+Y, if the path
    starts upright). A ring of cos · side + sin · up suits `grid_mesh`.
    """
    ahead = unit(rolled(points, -1, axis=-2) - points)
    if not closed:
        ahead[..., -1, :] = ahead[..., -2, :]
    behind = rolled(ahead, 1, axis=-2)
    if not closed:
        behind[..., 0, :] = ahead[..., 0, :]
    along = unit(ahead * (1 + 1e-6) + behind)
    # Any frame will do as a reference; the turn from each to the next is then summed and undone.
    upright = np.abs(along[..., 2:]) > 0.999
    side = unit(cross(np.where(upright, (0.0, 1, 0), (0.0, 0, 1)), along))
    up = cross(along, side)
    next_along, next_side, next_up = (rolled(vector, -1, axis=-2) for vector in (along, side, up))
    middle = unit(along + next_along)
    carried = side - 2 * middle * (side * middle).sum(-1, keepdims=True)
    steps = np.arctan2((carried * next_up).sum(-1), (carried * next_side).sum(-1))
    angles = np.cumsum(steps, axis=-1) - steps
    if closed:
        excess = (steps.sum(-1, keepdims=True) + np.pi) % (2 * np.pi) - np.pi
        angles -= excess * np.linspace(0, 1, points.shape[-2], endpoint=False)
    cos, sin = np.cos(angles)[..., None], np.sin(angles)[..., None]
    return along, cos * side + sin * up, cos * up - sin * side


def circle(segments: int) -> Array:
    """Points of the unit circle, counter-clockwise from +X."""
    angles = np.arange(segments) * (2 * np.pi / segments)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def tube_rings(paths: Array, radii: ArrayLike, segments: int = 8, *, closed: bool = False) -> Array:
    """Rings for `grid_mesh`, round gently bending paths of [..., point, 3]. `radii` is [..., point]."""
    _, side, up = path_frames(paths, closed=closed)
    offsets = circle(segments) @ np.stack([side, up], axis=-2)
    return paths[..., None, :] + np.asarray(radii)[..., None, None] * offsets


def mitred_rings(path: Array, section: Array, scales: Array, *, closed: bool) -> Array:
    """Rings of a section of (side, up) points, stretched across each bend to keep the tube's girth."""
    along, side, up = path_frames(path, closed=closed)
    offsets = scales[:, None, None] * (section @ np.stack([side, up], axis=1))
    ahead = unit(rolled(path, -1, axis=0) - path)
    bend = unit(ahead - along * (ahead * along).sum(1, keepdims=True))[:, None]
    stretch = np.minimum(1 / np.cos(turn_angles(path, closed=closed) / 2), _MAX_MITRE) - 1
    return path[:, None] + offsets + stretch[:, None, None] * bend * (offsets * bend).sum(-1, keepdims=True)


def curve_with_corners(points: Array, corners: Array) -> Array:
    """A spline through an open path, broken at the marked points. A span along an axis stays straight."""
    stops = [0, *(np.flatnonzero(corners[1:-1]) + 1), len(points) - 1]
    steps = int(np.clip(_CURVE_POINTS // len(points), 1, 8))
    runs = []
    for start, end in pairwise(stops):
        given = points[start : end + 1]
        spans = spline(given, closed=False, steps=steps)[:-1].reshape(len(given) - 1, -1, points.shape[1])
        runs += list(np.where((given[:-1] == given[1:])[:, None], given[:-1, None], spans))
    return np.vstack([*runs, points[-1]])


def matched_rings(rings: Sequence[ArrayLike], *, closed: bool, smooth: bool) -> Array:
    """Rings or rows of equally many points. Each runs the way of the one before, and starts beside it."""
    given = [distinct(ring, closed=False, least=1) for ring in rings]
    given = [
        ring[:-1] if closed and len(ring) > 1 and (ring[0] == ring[-1]).all() else ring for ring in given
    ]
    longest = max(map(len, given))
    if longest < 2 + closed:
        raise refuse(f"At least one ring needs {2 + closed} different points.")
    steps = int(np.clip(_RING_POINTS // longest, 1, 8)) if smooth else 1
    given = [spline(ring, closed=closed, steps=steps) for ring in given]
    count = max(map(len, given))
    matched = [ring if len(ring) == count else resampled(ring, count, closed=closed) for ring in given]
    for index in range(1, len(matched)):
        last, ring = matched[index - 1], matched[index]
        ways = np.stack([ring, ring[::-1]]) - ring.mean(0)
        spectra = np.fft.fft(ways, axis=1) * np.fft.fft(last - last.mean(0), axis=0).conj()
        scores = np.fft.ifft(spectra, axis=1).real.sum(-1)[:, : count if closed else 1]
        if scores.max() - scores[0, 0] > _KEPT_TWIST * scores.max() + 1e-18:
            way, start = np.unravel_index(scores.argmax(), scores.shape)
            matched[index] = rolled(ring[::-1] if way else ring, -start, axis=0)
    return np.array(matched)


def tapered(points: Array, given: Array, radii: Array, *, smooth: bool) -> tuple[Array, Array]:
    """A path with points enough to show the radii, and its radius at each as a share of the greatest.

    The radii belong to the `given` points if they are as many, and are otherwise spread evenly.
    """
    if len(radii) == 1:
        return points, np.ones(len(points))
    along = arc_lengths(points) / arc_lengths(points)[-1]
    known = np.linspace(0, 1, len(radii))
    if len(radii) == len(given):
        known = arc_lengths(given) / arc_lengths(given)[-1]
    if len(radii) > 2:
        extra = (
            np.linspace(0, 1, _TAPER_POINTS * (len(radii) - 1) + 1) if smooth and len(points) == 2 else known
        )
        extra = extra[np.abs(extra[:, None] - along).min(1) > 0.25 / len(points) / len(radii)]
        stops = np.unique(np.r_[along, extra])
        points, along = interpolated(points, stops, along), stops
        if smooth:
            # Flattened, the graph's spline is spaced by distance along the path alone.
            known, radii = curve(np.c_[known, 0.01 * radii / radii.max()]).T
    sizes = np.interp(along, known, radii).clip(0) / radii.max()
    return points, sizes * (sizes > 1e-6)
