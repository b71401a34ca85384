"""Flat regions: an outline with holes, given in 3D and worked on in its own plane."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from ..geometry.arrays import Array, rolled
from ..geometry.meshes import clip_ears
from ..geometry.surfaces import signed_area
from ..geometry.transforms import rotation_about, unit
from .paths import curve
from .registry import Point, refuse

Outline = Annotated[list[Point], Field(min_length=3, max_length=500)]
Outlines = Annotated[list[Outline], Field(max_length=100)]
Polyline = Annotated[list[Point], Field(min_length=2, max_length=2000)]

_UPRIGHT = 0.17  # the normal's Z, below which a plane is a wall: 10° of lean
_LEVEL = 0.99  # the normal's Z, above which a plane is a floor: 8° of slope
_MAX_ANCHORS = 64
_MAX_CORNERS = 3000  # of an outline and its holes: triangulating them takes quadratic time


def area_vector(points: Array) -> Array:
    """A polygon's normal, as long as its area."""
    spokes = points - points.mean(0)
    return np.cross(spokes, rolled(spokes, -1, axis=0)).sum(0) / 2


def cross2(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def plane_axes(points: Array) -> Array:
    """Rows U, V and the normal, which points up, or on a wall to the front (-Y, or else -X).

    U is level and V runs uphill. On a floor, U is +X.
    """
    area = area_vector(points)
    if np.linalg.norm(area) <= max(1e-6 * np.ptp(points, axis=0).max() ** 2, 1e-12):
        raise refuse("The outline encloses no area: give its corners in order, and not all on one line.")
    normal = unit(area)
    if (normal[2] if abs(normal[2]) > _UPRIGHT else -normal[1] - 0.01 * normal[0]) < 0:
        normal = -normal
    u = unit(np.cross((0, 1, 0) if normal[2] > _LEVEL else (0, 0, 1), normal))
    return np.array([u, np.cross(normal, u), normal])


@dataclass(frozen=True)
class FlatRegion:
    origin: Array
    axes: Array
    rings: list[Array]
    """The outline, whose bounds start at 0, and the holes, in the plane. The region is on their left."""
    points: Array
    """The rings' points as they were given in 3D, which may be off the plane."""

    @classmethod
    def of(
        cls,
        outline: ArrayLike,
        holes: Sequence[ArrayLike] | None = None,
        *,
        smooth: bool = False,
        angle: float = 0,
    ) -> "FlatRegion":
        """`angle` turns U and V about the normal, in degrees."""
        given = [curve(ring, closed=True, smooth=smooth) for ring in (outline, *(holes or ()))]
        axes = plane_axes(given[0])
        axes = axes @ rotation_about(axes[2], angle).T
        local = given[0] @ axes.T
        origin = np.r_[local[:, :2].min(0), local[:, 2].mean()] @ axes
        for index, ring in enumerate(given):
            if (signed_area((ring - origin) @ axes[:2].T) > 0) != (index == 0):
                given[index] = ring[::-1]
        return cls(origin, axes, [(ring - origin) @ axes[:2].T for ring in given], np.vstack(given))

    @property
    def size(self) -> Array:
        return self.rings[0].max(0)

    @property
    def area(self) -> float:
        """Within the outline, holes included."""
        return signed_area(self.rings[0])

    @property
    def upright(self) -> bool:
        return bool(abs(self.axes[2, 2]) <= _UPRIGHT)

    @cached_property
    def edges(self) -> Array:
        """[edge, end, 2]."""
        return np.vstack([np.stack([ring, rolled(ring, -1, axis=0)], axis=1) for ring in self.rings])

    def to_world(self, points: Array) -> Array:
        """From (u, v), or (u, v, height)."""
        return self.origin + points @ self.axes[: points.shape[-1]]

    def draped(self, points: Array) -> Array:
        """Points near the plane, moved as far off it as is a surface through the outline's own points."""
        known = (self.points[: len(self.rings[0])] - self.origin) @ self.axes.T
        if np.abs(known[:, 2]).max() < 1e-4 * self.size.max():
            return points
        known = known[:: 1 + len(known) // _MAX_ANCHORS]
        distances = np.linalg.norm(known[:, None, :2] - known[:, :2], axis=-1)
        weights = np.linalg.lstsq(distances, known[:, 2], rcond=1e-9)[0]
        u, v = self.axes[:2] @ (points - self.origin).T
        lifts = sum(weight * np.hypot(u - x, v - y) for weight, (x, y, _) in zip(weights, known, strict=True))
        return points + np.outer(lifts, self.axes[2])

    def contains(self, points: Array) -> Array:
        """Holes may overlap each other and the outline's edge, as a doorway does."""
        inside = _encloses(self.rings[0], points)
        for hole in self.rings[1:]:
            inside &= ~_encloses(hole, points)
        return inside

    def nearest_on_edge(self, points: Array) -> Array:
        nearest, least = points.copy(), np.full(len(points), np.inf)
        for start, end in self.edges:
            step = end - start
            on_edge = start + ((points - start) @ step / max(step @ step, 1e-30)).clip(0, 1)[:, None] * step
            squared = ((on_edge - points) ** 2).sum(1)
            nearer = squared < least
            nearest[nearer], least[nearer] = on_edge[nearer], squared[nearer]
        return nearest

    def spans(self, across: Array, direction: Array) -> tuple[Array, Array, Array]:
        """Where parallel lines are inside: the line's number, and how far along it each span starts and ends.

        The lines run in `direction`, at the distances `across` to the left of the origin.
        """
        basis = np.array([direction, (-direction[1], direction[0])])
        (x0, y0), (x1, y1) = (self.edges @ basis.T).transpose(1, 2, 0)
        lines, edges = np.nonzero((y0 > across[:, None]) != (y1 > across[:, None]))
        stops = x0[edges] + (across[lines] - y0[edges]) * (x1 - x0)[edges] / (y1 - y0)[edges]
        order = np.lexsort((stops, lines))
        lines, stops = lines[order], stops[order]
        middles = np.c_[(stops[:-1] + stops[1:]) / 2, across[lines[:-1]]] @ basis
        kept = (lines[:-1] == lines[1:]) & (np.diff(stops) > 1e-7) & self.contains(middles)
        return lines[:-1][kept], stops[:-1][kept], stops[1:][kept]

    def triangles(self) -> Array:
        """Of the rings' points, numbered in order. Holes must be clear of each other and of the outline."""
        flat = np.vstack(self.rings)
        if len(flat) > _MAX_CORNERS:
            raise refuse(f"The outline and its holes have over {_MAX_CORNERS} corners: use fewer.")
        outer, *holes = np.split(np.arange(len(flat)), np.cumsum([len(ring) for ring in self.rings])[:-1])
        for hole in sorted(holes, key=lambda hole: -flat[hole, 0].max()):
            if not _encloses(self.rings[0], flat[hole]).all():
                raise refuse("A hole must lie inside the outline: draw a notch as part of the outline.")
            outer = self._bridged(flat, outer, np.roll(hole, -flat[hole, 0].argmax()))
        return np.array(clip_ears(np.c_[flat, np.zeros(len(flat))], outer.tolist()))

    def _bridged(self, flat: Array, outer: Array, hole: Array) -> Array:
        """One ring, which goes out to the hole's first point from the nearest corner that sees it."""
        start, (a, b) = flat[hole[0]], self.edges.transpose(1, 0, 2)
        a, b = np.vstack([a, flat[outer]]), np.vstack([b, flat[np.roll(outer, -1)]])
        for index in np.argsort(np.linalg.norm(flat[outer] - start, axis=1)):
            before, end, after = flat[outer.take([index - 1, index, index + 1], mode="wrap")]
            sides = cross2(end - before, start - end) > 0, cross2(after - end, start - end) > 0
            faces_it = all(sides) if cross2(end - before, after - end) > 0 else any(sides)
            straddles = cross2(end - start, a - start) * cross2(end - start, b - start) < 0
            if faces_it and not (straddles & (cross2(b - a, start - a) * cross2(b - a, end - a) < 0)).any():
                return np.r_[outer[: index + 1], hole, hole[0], outer[index:]]
        raise refuse("The holes overlap: join them into one.")


def _encloses(ring: Array, points: Array) -> Array:
    x, y = points[..., 0], points[..., 1]
    inside = np.zeros(x.shape, bool)
    for (x0, y0), (x1, y1) in zip(ring.tolist(), rolled(ring, -1, axis=0).tolist(), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside


def mitres(points: Array, *, closed: bool = True) -> Array:
    """For each point of a 2D path, the step that moves both of its edges by 1 to their left."""
    ahead = unit(rolled(points, -1, axis=0) - points)
    behind = rolled(ahead, 1, axis=0)
    if not closed:
        ahead[-1], behind[0] = behind[-1], ahead[0]
    along = (ahead + behind) / np.maximum(1 + (ahead * behind).sum(1, keepdims=True), 0.2)
    return np.c_[-along[:, 1], along[:, 0]]


def inset_steps(ring: Array, distance: float) -> Array:
    """Steps that move a ring's edges to their left: by less, where an edge would otherwise turn round."""
    steps, edges = distance * mitres(ring), rolled(ring, -1, axis=0) - ring
    for _ in range(24):
        folded = ((rolled(steps, -1, axis=0) - steps + 0.9 * edges) * edges).sum(1) < 0
        if not folded.any():
            break
        steps[folded | rolled(folded, 1)] *= 0.75
    return steps


def offset_path(points: Array, distance: float) -> Array:
    """An open 2D path moved to its left. A point that comes too near the path repeats the one before it."""
    moved = points + distance * mitres(points, closed=False)
    steps = np.diff(points, axis=0)
    away = moved[:, None] - points[:-1]
    away -= ((away * steps).sum(-1) / (steps * steps).sum(-1)).clip(0, 1)[..., None] * steps
    clear = np.linalg.norm(away, axis=-1).min(1) > 0.97 * abs(distance)
    return moved[np.maximum.accumulate(np.where(clear, np.arange(len(points)), 0))]
