"""Lathed, extruded and swept surfaces. Faces wind counter-clockwise seen from outside."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ...schemas.errors import CommandError
from .arrays import Array
from .transforms import unit

_SHARPEST = np.radians(105)  # beyond this turn a mitre is a spike
_BALL = np.radians([80, 55, 28])  # latitudes of the rings of a ball joint
_MAX_MITRE = 0.48  # of a segment's length: the mitres at its two ends must not meet
_SHELL_INSET = 0.03  # of the radius


@dataclass
class Surface:
    """A polygon mesh."""

    vertices: Array
    faces: list[list[int]]


def spline(points: ArrayLike, *, closed: bool, steps: int = 8) -> Array:
    """A smooth curve through the points, with tangents held short so that it hardly overshoots."""
    p = np.asarray(points, float)
    if len(p) < 3:
        return p
    padded = np.vstack([p[-1], p, p[:2]]) if closed else np.vstack([2 * p[0] - p[1], p, 2 * p[-1] - p[-2]])
    spans = np.diff(padded, axis=0)
    lengths = np.linalg.norm(spans, axis=1, keepdims=True)
    units = spans / lengths
    tangents = (units[:-1] * lengths[1:] + units[1:] * lengths[:-1]) / (lengths[:-1] + lengths[1:])
    t = np.linspace(0, 1, steps, endpoint=False)[None, :, None]
    start, end, length = padded[1:-2, None], padded[2:-1, None], lengths[1:-1, None]
    curve = (
        start + (end - start) * t * t * (3 - 2 * t)
        + tangents[:-1, None] * length * t * (1 - t) ** 2
        - tangents[1:, None] * length * t * t * (1 - t)
    ).reshape(-1, p.shape[1])  # fmt: skip
    return curve if closed else np.vstack([curve, p[-1]])


def distinct(points: ArrayLike, *, closed: bool, least: int) -> Array:
    p = np.asarray(points, float)
    moved = np.linalg.norm(p - np.roll(p, 1, axis=0), axis=1) > 1e-9
    moved[0] |= not closed
    if moved.sum() < least:
        raise CommandError("bad_value", f"This shape needs at least {least} different points.")
    return p[moved]


def signed_area(p: Array) -> float:
    following = np.roll(p, -1, axis=0)
    return float(np.sum(p[:, 0] * following[:, 1] - following[:, 0] * p[:, 1]) / 2)


def _loft(rings: list[Array], *, closed: bool = False, caps: bool = False) -> Surface:
    """Join rings of equal size; a ring of one point is a pole."""
    starts = np.cumsum([0, *map(len, rings)]).tolist()
    around = max(map(len, rings))
    indices = [
        [start + k % len(ring) for k in range(around + 1)] for start, ring in zip(starts, rings, strict=False)
    ]
    faces = []
    for low, high in pairwise([*indices, indices[0]] if closed else indices):
        quads = (dict.fromkeys((low[k], low[k + 1], high[k + 1], high[k])) for k in range(around))
        faces += [list(quad) for quad in quads if len(quad) > 2]
    if caps:
        faces += [indices[0][:0:-1], indices[-1][:-1]]
    return Surface(np.vstack(rings), faces)


def _circle(segments: int) -> tuple[Array, Array]:
    angles = np.linspace(0, 2 * np.pi, segments, endpoint=False)
    return np.cos(angles), np.sin(angles)


def lathe(profile: ArrayLike, segments: int, *, curved: bool = False) -> Surface:
    """A profile of (radius, height) points, revolved about Z."""
    given = np.asarray(profile, float)
    closed = bool(len(given) > 3 and np.allclose(given[0], given[-1]) and given[0, 0] > 0)
    p = distinct(given, closed=closed, least=2)
    if (p[:, 0] < 0).any() or not p[:, 0].any():
        raise CommandError("bad_value", "A lathe's radii must not be negative, or all zero.")
    if curved:
        p = spline(p, closed=closed, steps=6)
        p[1:-1, 0] = np.maximum(p[1:-1, 0], 1e-3 * p[:, 0].max())
    on_axis = p[:, 0] < 1e-9
    p = p[~(on_axis & np.r_[True, on_axis[:-1]] & np.r_[on_axis[1:], True])]
    if signed_area(p if closed else np.vstack([[0, p[0, 1]], p, [0, p[-1, 1]]])) < 0:
        p = p[::-1]
    cos, sin = _circle(segments)
    rings = [
        np.c_[r * cos, r * sin, np.full(segments, z)] if r > 1e-9 else np.array([[0, 0, z]]) for r, z in p
    ]
    return _loft(rings, closed=closed)


def extrude(outline: ArrayLike, depth: float, *, curved: bool = False) -> Surface:
    """An outline in XY, extruded along Z and capped."""
    p = distinct(outline, closed=True, least=3)
    if curved:
        p = spline(p, closed=True)
    area = signed_area(p)
    if abs(area) < 1e-12:
        raise CommandError("bad_value", "The outline encloses no area.")
    p = p if area > 0 else p[::-1]
    return _loft([np.c_[p, np.full(len(p), z)] for z in (0, depth)], caps=True)


def sweep(
    path: ArrayLike, radii: tuple[float, float], segments: int, *, curved: bool, closed: bool
) -> Surface:
    """Corners are mitred. Where a mitre would fold over, a new shell starts, with a ball for a joint."""
    p = distinct(path, closed=closed, least=3 if closed else 2)
    if curved:
        p = distinct(spline(p, closed=closed), closed=closed, least=2)
    sizes = np.linspace(*radii, len(p))
    ahead = np.roll(p, -1, axis=0) - p
    lengths = np.linalg.norm(ahead, axis=1)
    turns = np.arccos((unit(ahead) * unit(np.roll(ahead, 1, axis=0))).sum(1).clip(-1, 1))
    sharp = (turns > _SHARPEST) | (
        sizes * np.tan(turns / 2) > _MAX_MITRE * np.minimum(lengths, np.roll(lengths, 1))
    )
    sharp[[0, -1]] &= closed
    breaks = np.flatnonzero(sharp).tolist()
    if not breaks:
        return _loft(_rings(p, sizes, segments, closed=closed), closed=closed, caps=not closed)
    tube = Surface(np.zeros((0, 3)), [])
    stops = [*breaks, breaks[0] + len(p)] if closed else [0, *breaks, len(p) - 1]
    for number, (start, end) in enumerate(pairwise(stops)):
        run = np.arange(start, end + 1) % len(p)
        # Every other shell is a little thinner, or a path that doubles back would have its faces twice.
        rings = _rings(p[run], sizes[run] * (1 - _SHELL_INSET * (number % 2)), segments, closed=False)
        if sharp[start]:
            back = -sizes[start] * unit(ahead[start])
            rings[:0] = [p[start] + (rings[0] - p[start]) * np.cos(a) + back * np.sin(a) for a in _BALL]
        shell = _loft(rings, caps=True)
        tube.faces += [[index + len(tube.vertices) for index in face] for face in shell.faces]
        tube.vertices = np.vstack([tube.vertices, shell.vertices])
    return tube


def _rings(p: Array, sizes: Array, segments: int, *, closed: bool) -> list[Array]:
    ahead = unit(np.roll(p, -1, axis=0) - p)
    if not closed:
        ahead[-1] = ahead[-2]
    behind = np.roll(ahead, 1, axis=0) if closed else np.vstack([ahead[:1], ahead[:-1]])
    mitres = unit(ahead + behind)
    # One normal is mirrored in each mitre's plane in turn, so that the tube does not twist.
    axis = np.eye(3)[np.argmin(np.abs(mitres[0]))]
    normals = [unit(axis - behind[0] * (axis @ behind[0]))]
    for mitre in mitres:
        normals.append(normals[-1] - 2 * mitre * (normals[-1] @ mitre))
    twist = 0.0
    if closed:  # What the normal has turned on its way round is spread along the tube.
        twist = np.arctan2(np.cross(normals[-1], normals[0]) @ behind[0], normals[-1] @ normals[0])
    rings = []
    for index, (along, mitre, normal) in enumerate(zip(behind, mitres, normals, strict=False)):
        angles = np.linspace(0, 2 * np.pi, segments, endpoint=False)[:, None] + twist * index / len(p)
        circle = sizes[index] * (np.cos(angles) * normal + np.sin(angles) * np.cross(along, normal))
        rings.append(p[index] + circle - np.outer(circle @ mitre / (along @ mitre), along))
    return rings
