"""Gauss-Newton on priors, landmarks, edges and silhouette together, and the score of a solution.

The match radius is the distance, in image units, within which a model edge is drawn to a line of the photo.
Callers shrink it from step to step, which is graduated non-convexity.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import perspective_divide
from ...vision.lines import perpendicular
from . import camera
from .lines import Lines
from .parameters import BOX_CORNERS, ParameterLayout, PosedBoxes
from .priors import Priors
from .wireframe import Segments, Wireframe

_MAX_CAMERA_STEP = 0.3  # radians, or log of zoom or lens: the linearisation holds no farther
_MIN_DEPTH = 0.1  # of the object's distance: keeps the slopes of a point beside the camera finite
_EPSILON = 1e-9  # image units, added to sums of lengths that may be zero
_FIT_EPSILON = 1e-12  # likewise, for sums of fits

# Landmarks.
LANDMARK_SIGMA = 2.5  # image units: how well a corner is labelled
_LANDMARK_DOF = 4.0  # of Student's t, since some labels are wrong
_OUTLIER_SIGMAS = 10  # beyond this a landmark stops pulling, and costs no more

# Matching the model's segments to the photo's lines.
_ANGLE_SIGMA = 0.035  # radians between a segment and its line, at a radius of zero
_ANGLE_SIGMA_GROWTH = 0.005  # radians for each image unit of radius
_MAX_ANGLE_SIGMA = 0.13  # radians: any wider, and edges would match across a box's corners
_BEND_SHARE = 0.6  # of a curved segment's own bend, which is allowed on top
_ANGLE_CUTOFF, _DISTANCE_CUTOFF = 2.7, 3  # sigmas beyond which a pair's fit is negligible
_END_SIGMA = 3  # image units, besides the radius, by which a segment may lie past the end of its line
_SHORT_LINE = 3  # radii: a line of this length has half its strength, so from afar only long ones count
_CORRELATION_LENGTH = 50.0  # image units of edge that make one measurement, since errors along it are alike
_NO_MATCH_FIT = 0.08  # the fit of matching nothing, against which a segment's pull is weighed

# The silhouette, compared by its support function in these directions.
_DIRECTIONS = np.array([[np.cos(a), np.sin(a)] for a in np.arange(16) * np.pi / 8])
_SILHOUETTE_RADIUS = 3  # image units: at this radius and below, the edges alone are more exact
# Handles and feet stand outside the boxes, so falling short of the silhouette is by far the lesser fault.
_OUTSIDE_WEIGHT, _INSIDE_WEIGHT = 2.5, 0.3
_HANDLE_REACH = 35.0  # image units by which the silhouette may well stand outside the boxes
_SHORTFALL_PER_NAT = 4  # image units beyond that, besides the radius, that cost one nat

# The score.
_SCORE_RADIUS = 1.5  # image units within which a segment lies on a line
_LENGTH_PER_NAT = 14.0  # image units of matched edge that earn one nat
_MISSING_EDGE_COST = 0.3  # of what the edge would have earned, since real edges often do not show
_PRIOR_WEIGHT = 3.0  # where two parallel edges both fit, the priors and landmarks must decide
_SUPPORTED_FIT = 0.25  # above this, a segment counts as found in the photo


@dataclass(frozen=True)
class Landmarks:
    """Labelled points of the parts' boxes."""

    corner_sums: Array
    """Each as a weighted sum of all the boxes' corners."""
    points: Array
    """Where each is in the image."""

    def only(self, chosen: Array) -> "Landmarks":
        return Landmarks(self.corner_sums[chosen], self.points[chosen])

    def offsets(self, projected: Array) -> Array:
        """From each label to its projected point, given the corners' homogeneous image points."""
        return perspective_divide(self.corner_sums @ projected) - self.points

    def errors(self, projected: Array) -> Array:
        """The reprojection errors, in image units."""
        return np.hypot(*self.offsets(projected).T)


@dataclass(frozen=True)
class Agreement:
    """How well a solution agrees with the photo."""

    score: float
    """In nats; higher is better."""
    support: float
    """The share of the model's visible edges that the photo has."""
    explained: float
    """The length of the photo's lines that the parts account for."""
    residual: float
    """The root mean square distance between matched edges."""


class _Residuals(NamedTuple):
    """One kind of evidence: points of the model, each with an error along a direction in the image."""

    corner_sums: Array
    directions: Array
    errors: Array
    weights: Array


class _Matches(NamedTuple):
    """Pairs of a model segment and a photo line that may be the same edge."""

    segment: Array
    line: Array
    distances: Array
    """Signed, along the segment's normal."""
    fits: Array
    """From 0 to 1."""


class Problem:
    """One photo's evidence on one list of parts. A state is a vector of unknowns, as the layout has them."""

    def __init__(self, layout: ParameterLayout, landmarks: Landmarks, lines: Lines, *, rough: bool) -> None:
        """`rough` parts were guessed without landmarks, and are trusted less."""
        self.layout, self.landmarks, self.lines = layout, landmarks, lines
        self.priors = Priors(layout, rough=rough)
        columns, count = layout.columns, len(layout.start)
        self._cells = (columns[:, :, None] * count + columns[:, None]).ravel()
        self._normals = np.ascontiguousarray(lines.normals.T, np.float32)
        self._offsets = (lines.normals * lines.middles).sum(1).astype(np.float32)
        self._along = (lines.tangents * lines.middles).sum(1)
        self._silhouette = None if lines.outline is None else (lines.outline @ _DIRECTIONS.T).max(0)
        self.prior_mode = self.priors.mode(layout.with_camera(camera.from_angles(0, 0)))
        """The likeliest state before the photo is looked at."""
        self.wireframe = Wireframe(
            layout, layout.parts_at(self.prior_mode) if self.priors.inconsistent else layout.given
        )

    def refine(
        self,
        state: Array,
        radii: Iterable[float],
        *,
        edges: bool = True,
        loosening: float = 1,
        free: Array | None = None,
    ) -> Array:
        """One Gauss-Newton step for each match radius. Only the `free` unknowns change."""
        free = self.layout.free if free is None else free
        state = state.copy()
        for radius in radii:
            step = np.linalg.solve(*self.equations(state, radius, free, edges=edges, loosening=loosening))
            state[free] -= step / max(1, np.abs(step[: camera.LENS + 1]).max() / _MAX_CAMERA_STEP)
        return state

    def equations(
        self, state: Array, radius: float, free: Array, *, edges: bool = True, loosening: float = 1
    ) -> tuple[Array, Array]:
        """The normal matrix and the gradient."""
        pose, slopes = self.layout.derivatives(state)
        projected, columns = pose.projected, self.layout.columns
        sigma = LANDMARK_SIGMA if edges else max(radius, LANDMARK_SIGMA)
        evidence = [self._landmark_residuals(projected, sigma)]
        if edges:
            evidence.append(self._edge_residuals(state, pose, radius))
            if radius > _SILHOUETTE_RADIUS and self._silhouette is not None:
                evidence.append(self._silhouette_residuals(projected, radius))
        sums, directions, errors, weights = (np.concatenate(column) for column in zip(*evidence, strict=True))

        # The slope of a point's image along its direction, by the quotient rule.
        points = sums @ projected
        by_point = np.c_[directions, -(directions * perspective_divide(points)).sum(1)]
        by_point = by_point / np.maximum(points[:, 2:], _MIN_DEPTH)
        point_slopes = (sums @ slopes.reshape(len(slopes), -1)).reshape(len(sums), *slopes.shape[1:])
        jacobian = (by_point[:, None] @ point_slopes)[:, 0]

        # Each part's residuals make a small dense block, which is scattered to that part's columns.
        owned = np.abs(sums).argmax(1) // BOX_CORNERS == np.arange(len(columns))[:, None]
        weighted = owned[:, None] * (jacobian.T * weights)
        normal, gradient = self.priors.equations(state, loosening)
        normal += np.bincount(self._cells, (weighted @ jacobian).ravel(), normal.size).reshape(normal.shape)
        gradient += np.bincount(columns.ravel(), (weighted @ errors).ravel(), len(state))
        return normal.take(free, 0).take(free, 1), gradient[free]

    def agreement(self, state: Array, radius: float = _SCORE_RADIUS) -> Agreement:
        pose = self.layout.posed(state)
        segments, projected = self.wireframe.visible(state, pose), pose.projected
        segment, line, distances, fits = self._matches(segments, radius)
        best = np.zeros(len(segments.lengths))
        np.maximum.at(best, segment, fits)
        is_best = fits == best[segment]
        lengths = (segments.lengths[segment] * fits)[is_best]
        # A line counts once, however many edges crowd onto it.
        claimed = np.bincount(line[is_best], lengths, len(self.lines.lengths))
        explained = float(np.minimum(claimed, self.lines.lengths * self.lines.strengths).sum())
        total = segments.lengths.sum() + _EPSILON
        cost = self.cost(state, projected)
        if self._silhouette is not None:
            _, errors, weights = self._overhang(projected)
            cost += float(weights @ np.log1p((errors / (2 * radius + 2)) ** 2))
            shortfall = np.clip(-errors - _HANDLE_REACH, 0, _HANDLE_REACH)
            cost += float(shortfall.sum()) / (_SHORTFALL_PER_NAT + radius)
        return Agreement(
            score=(explained - _MISSING_EDGE_COST * (total - lengths.sum())) / _LENGTH_PER_NAT - cost,
            support=float(segments.lengths[best > _SUPPORTED_FIT].sum() / total),
            explained=explained,
            residual=float(np.sqrt(lengths @ distances[is_best] ** 2 / (lengths.sum() + _EPSILON))),
        )

    def cost(self, state: Array, projected: Array) -> float:
        """The priors' and the landmarks' part of the score, negated."""
        squares = np.minimum((self.landmarks.errors(projected) / LANDMARK_SIGMA) ** 2, _OUTLIER_SIGMAS**2)
        landmark_cost = _LANDMARK_DOF / 2 * np.log1p(squares / _LANDMARK_DOF).sum()
        return _PRIOR_WEIGHT * (self.priors.cost(state) + float(landmark_cost))

    def _landmark_residuals(self, projected: Array, sigma: float) -> _Residuals:
        """Two for each landmark: along the image's X and Y."""
        errors = self.landmarks.offsets(projected)
        squares = (errors**2).sum(1)
        weights = 1 / (sigma**2 + squares / _LANDMARK_DOF) / (1 + squares / (_OUTLIER_SIGMAS * sigma) ** 2)
        directions = np.tile(np.eye(2), (len(errors), 1))
        return _Residuals(
            self.landmarks.corner_sums.repeat(2, 0), directions, errors.ravel(), weights.repeat(2)
        )

    def _edge_residuals(self, state: Array, pose: PosedBoxes, radius: float) -> _Residuals:
        """Each segment is drawn to the lines near it, in proportion to how well they fit."""
        segments = self.wireframe.visible(state, pose)
        segment, _, distances, fits = self._matches(segments, radius)
        count = len(segments.lengths)
        total = np.bincount(segment, fits, count)
        errors = np.bincount(segment, fits * distances, count) / (total + _FIT_EPSILON)
        weights = total / (total + _NO_MATCH_FIT) * segments.lengths / _CORRELATION_LENGTH / radius**2
        sums = self.layout.corner_sums(segments.owners, segments.weights)
        return _Residuals(sums, perpendicular(segments.tangents), errors, weights)

    def _silhouette_residuals(self, projected: Array, radius: float) -> _Residuals:
        outermost, errors, weights = self._overhang(projected)
        robust_weights = weights / 2 / (radius**2 + errors**2 / 2)
        return _Residuals(self.wireframe.outline[outermost], _DIRECTIONS, errors, robust_weights)

    def _overhang(self, projected: Array) -> tuple[Array, Array, Array]:
        """In each direction: the outermost point, how far it is beyond the silhouette, and a weight."""
        reaches = perspective_divide(self.wireframe.outline @ projected) @ _DIRECTIONS.T
        errors = reaches.max(0) - self._silhouette
        return reaches.argmax(0), errors, np.where(errors > 0, _OUTSIDE_WEIGHT, _INSIDE_WEIGHT)

    def _matches(self, segments: Segments, radius: float) -> _Matches:
        lines = self.lines
        angle_sigma = min(_ANGLE_SIGMA + _ANGLE_SIGMA_GROWTH * radius, _MAX_ANGLE_SIGMA)
        angle_sigmas = angle_sigma + _BEND_SHARE * segments.bends
        sines = (segments.tangents / angle_sigmas[:, None]).astype(np.float32) @ self._normals
        distances = segments.points.astype(np.float32) @ self._normals - self._offsets
        near = np.flatnonzero(
            (np.abs(sines) < _ANGLE_CUTOFF) & (np.abs(distances) < _DISTANCE_CUTOFF * radius)
        )
        segment, line = np.divmod(near, max(1, len(lines.lengths)))
        along = np.abs((segments.points @ lines.tangents.T).take(near) - self._along[line])
        past_end = np.maximum(along - lines.lengths[line] / 2, 0) / (radius + _END_SIGMA)
        kept = np.flatnonzero(past_end < _DISTANCE_CUTOFF)
        near, segment, line, past_end = near[kept], segment[kept], line[kept], past_end[kept]
        distance = distances.take(near)
        squares = (distance / radius) ** 2 + sines.take(near) ** 2 + past_end**2
        cosines = np.einsum("ni,ni->n", segments.tangents.take(segment, 0), lines.tangents.take(line, 0))
        strengths = lines.strengths[line] / (1 + (_SHORT_LINE * radius / lines.lengths[line]) ** 2)
        return _Matches(segment, line, distance * np.sign(cosines), strengths * np.exp(-squares / 2))
