"""Least squares on beliefs, landmarks, edges and silhouette together, and the score of a solution."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import perspective_divide
from . import camera
from .lines import Lines
from .parameters import ParameterLayout, PosedBoxes
from .priors import Priors
from .wireframe import Strokes, Wireframe

LANDMARK_SIGMA = 2.5
_LANDMARK_TAIL = 4.0
# In the score. Where two parallel edges both fit, the beliefs and the landmarks tell which was meant.
_SAY = 3.0
# Errors along an edge are alike, so it takes this length of edge to make one measurement.
_MEASUREMENT = 50.0
_UNMATCHED = 0.08
# In the score: how near an edge must be, the length that earns a nat, and the cost of a missing edge.
_ON_EDGE, _NAT, _MISSING = 1.5, 14.0, 0.3
_HANDLE = 35.0  # how far the silhouette may well stand outside the boxes
_AROUND = np.array([[np.cos(a), np.sin(a)] for a in np.arange(16) * np.pi / 8])


@dataclass(frozen=True)
class Landmarks:
    """Landmarks: weighted sums of corners, and where they are in the image."""

    blends: Array
    points: Array

    def only(self, chosen: Array) -> "Landmarks":
        return Landmarks(self.blends[chosen], self.points[chosen])

    def errors(self, projected: Array) -> Array:
        return np.hypot(*(perspective_divide(self.blends @ projected) - self.points).T)


@dataclass(frozen=True)
class Agreement:
    score: float
    """In nats; higher is better."""
    support: float
    """The share of the visible edges that the photo has."""
    explained: float
    """The length of the photo's edges that the parts account for."""
    residual: float


class Problem:
    def __init__(self, layout: ParameterLayout, marks: Landmarks, lines: Lines, *, rough: bool) -> None:
        self.layout, self.marks, self.lines = layout, marks, lines
        self.beliefs = Priors(layout, rough=rough)
        columns, count = layout.columns, len(layout.start)
        self._cells = (columns[:, :, None] * count + columns[:, None]).ravel()
        self._normals = np.ascontiguousarray(lines.normals.T, np.float32)
        self._offsets = (lines.normals * lines.middles).sum(1).astype(np.float32)
        self._along = (lines.tangents * lines.middles).sum(1)
        self._reaches = None if lines.outline is None else (lines.outline @ _AROUND.T).max(0)
        self.believed = self.beliefs.mended(layout.seen_by(camera.looking(0, 0)))
        """The given parts, as the beliefs alone mend them."""
        self.wireframe = Wireframe(
            layout, layout.parts_at(self.believed) if self.beliefs.jumbled else layout.given
        )

    def adjust(
        self,
        state: Array,
        blurs: Iterable[float],
        *,
        edges: bool = True,
        slack: float = 1,
        free: Array | None = None,
    ) -> Array:
        """One Gauss-Newton step for each blur: the distance within which things are taken to match."""
        free = self.layout.free if free is None else free
        state = state.copy()
        for blur in blurs:
            step = np.linalg.solve(*self.equations(state, blur, free, edges=edges, slack=slack))
            state[free] -= step / max(1, np.abs(step[: camera.LENS + 1]).max() / 0.3)
        return state

    def equations(
        self, state: Array, blur: float, free: Array, *, edges: bool = True, slack: float = 1
    ) -> tuple[Array, Array]:
        """The normal matrix and the gradient."""
        pose, slopes = self.layout.derivatives(state)
        projected, columns = pose.projected, self.layout.columns
        pulls = [self._landmarks(projected, LANDMARK_SIGMA if edges else max(blur, LANDMARK_SIGMA))]
        if edges:
            pulls.append(self._edges(state, pose, blur))
            if blur > 3 and self._reaches is not None:
                pulls.append(self._silhouette(projected, blur))
        blends, normals, errors, weights = (np.concatenate(column) for column in zip(*pulls, strict=True))
        points = blends @ projected
        # The slope of a point's image along a normal, by the quotient rule.
        across = np.c_[normals, -(normals * perspective_divide(points)).sum(1)] / np.maximum(
            points[:, 2:], 0.1
        )
        blended = (blends @ slopes.reshape(len(slopes), -1)).reshape(len(blends), *slopes.shape[1:])
        jacobian = (across[:, None] @ blended)[:, 0]
        owned = np.abs(blends).argmax(1) // 8 == np.arange(len(columns))[:, None]
        weighted = owned[:, None] * (jacobian.T * weights)
        normal, gradient = self.beliefs.equations(state, slack)
        normal += np.bincount(self._cells, (weighted @ jacobian).ravel(), normal.size).reshape(normal.shape)
        gradient += np.bincount(columns.ravel(), (weighted @ errors).ravel(), len(state))
        return normal.take(free, 0).take(free, 1), gradient[free]

    def agreement(self, state: Array, blur: float = _ON_EDGE) -> Agreement:
        pose = self.layout.posed(state)
        strokes, projected = self.wireframe.seen(state, pose), pose.projected
        stroke, line, distances, fits = self._pairs(strokes, blur)
        best = np.zeros(len(strokes.lengths))
        np.maximum.at(best, stroke, fits)
        won = fits == best[stroke]
        lengths = (strokes.lengths[stroke] * fits)[won]
        # A line pays once, however many edges crowd onto it.
        claimed = np.bincount(line[won], lengths, len(self.lines.lengths))
        explained = float(np.minimum(claimed, self.lines.lengths * self.lines.strengths).sum())
        total = strokes.lengths.sum() + 1e-9
        cost = self.cost(state, projected)
        if self._reaches is not None:
            _, errors, faults = self._overhang(projected)
            cost += float(faults @ np.log1p((errors / (2 * blur + 2)) ** 2))
            cost += float(np.clip(-errors - _HANDLE, 0, _HANDLE).sum()) / (4 + blur)
        return Agreement(
            (explained - _MISSING * (total - lengths.sum())) / _NAT - cost,
            float(strokes.lengths[best > 0.25].sum() / total),
            explained,
            float(np.sqrt(lengths @ distances[won] ** 2 / (lengths.sum() + 1e-9))),
        )

    def cost(self, state: Array, projected: Array) -> float:
        """What speaks against a solution apart from the photo's pixels, in nats."""
        squares = (self.marks.errors(projected) / LANDMARK_SIGMA) ** 2
        misses = _LANDMARK_TAIL / 2 * np.log1p(np.minimum(squares, 100) / _LANDMARK_TAIL).sum()
        return _SAY * (self.beliefs.cost(state) + float(misses))

    # Each kind of evidence gives points as blends of corners, directions, errors along them and weights.

    def _landmarks(self, projected: Array, sigma: float) -> tuple[Array, Array, Array, Array]:
        marks = self.marks
        errors = perspective_divide(marks.blends @ projected) - marks.points
        squares = (errors**2).sum(1)
        weights = 1 / (sigma**2 + squares / _LANDMARK_TAIL) / (1 + squares / (10 * sigma) ** 2)
        return (
            marks.blends.repeat(2, 0),
            np.tile(np.eye(2), (len(errors), 1)),
            errors.ravel(),
            weights.repeat(2),
        )

    def _edges(self, state: Array, pose: PosedBoxes, blur: float) -> tuple[Array, Array, Array, Array]:
        """Each stroke is drawn to the lines near it, in proportion to how well they fit."""
        strokes = self.wireframe.seen(state, pose)
        stroke, _, distances, fits = self._pairs(strokes, blur)
        count = len(strokes.lengths)
        total = np.bincount(stroke, fits, count)
        errors = np.bincount(stroke, fits * distances, count) / (total + 1e-12)
        weights = total / (total + _UNMATCHED) * strokes.lengths / _MEASUREMENT / blur**2
        return (
            self.layout.blends(strokes.owners, strokes.weights),
            strokes.tangents[:, ::-1] * [-1, 1],
            errors,
            weights,
        )

    def _silhouette(self, projected: Array, blur: float) -> tuple[Array, Array, Array, Array]:
        outermost, errors, faults = self._overhang(projected)
        return self.wireframe.outline[outermost], _AROUND, errors, faults / 2 / (blur**2 + errors**2 / 2)

    def _overhang(self, projected: Array) -> tuple[Array, Array, Array]:
        """In each direction: the outermost point, how far it is beyond the silhouette, and a weight."""
        reaches = perspective_divide(self.wireframe.outline @ projected) @ _AROUND.T
        errors = reaches.max(0) - self._reaches
        # Handles and feet stand outside the boxes, so falling short is by far the lesser fault.
        return reaches.argmax(0), errors, np.where(errors > 0, 2.5, 0.3)

    def _pairs(self, strokes: Strokes, blur: float) -> tuple[Array, Array, Array, Array]:
        """Strokes and lines that may be the same edge, with the stroke's offset and a fit from 0 to 1."""
        lines, tolerance = self.lines, min(0.035 + 0.005 * blur, 0.13) + 0.6 * strokes.bends
        sines = (strokes.tangents / tolerance[:, None]).astype(np.float32) @ self._normals
        distances = strokes.points.astype(np.float32) @ self._normals - self._offsets
        near = np.flatnonzero((np.abs(sines) < 2.7) & (np.abs(distances) < 3 * blur))
        stroke, line = np.divmod(near, max(1, len(lines.lengths)))
        along = np.abs((strokes.points @ lines.tangents.T).take(near) - self._along[line])
        beyond = np.maximum(along - lines.lengths[line] / 2, 0) / (blur + 3)
        kept = np.flatnonzero(beyond < 3)
        near, stroke, line, beyond = near[kept], stroke[kept], line[kept], beyond[kept]
        distance = distances.take(near)
        squares = (distance / blur) ** 2 + sines.take(near) ** 2 + beyond**2
        sides = np.sign(np.einsum("ni,ni->n", strokes.tangents.take(stroke, 0), lines.tangents.take(line, 0)))
        # From afar only long lines are worth following.
        strengths = lines.strengths[line] / (1 + (3 * blur / lines.lengths[line]) ** 2)
        return stroke, line, distance * sides, strengths * np.exp(-squares / 2)
