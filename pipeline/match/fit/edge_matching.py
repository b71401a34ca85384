"""Scores many placements of a render's outlines and colours on the target, without rendering.

Outlines match whatever the light and the colours are, so geometry can be found before either.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import front_positions, project
from ...vision.imaging import Size, blur, gradient_orientations, resize
from .protocol import Frame

# How far an outline may be from its match, in pixels, as the search narrows.
TOLERANCES = (5.0, 3.2, 2.0, 1.3, 0.9)
# In display values: a gradient that is mostly noise, and a difference that still leaves colours alike.
FAINT_EDGE = 0.008
SIMILAR_COLOR = 0.12
# In pixels: the blurs before gradients are taken, and the one over which the target's contrast is normalised.
RENDER_SIGMA, TARGET_SIGMA, NEIGHBOURHOOD = 0.7, 0.6, 4.0
# Against 1 for albedo: how strongly a change of normal, and one of object, make an edge.
NORMAL_WEIGHT, OBJECT_WEIGHT = 0.3, 0.6
# Squared gradients: weaker ones are no edge, and stronger ones count no more.
WEAKEST, STRONGEST = 0.003, 0.02
# In choosing an edge's owner, an object is set back by this share of its depth times its apparent width.
SETBACK = 0.2
# How strongly points for colours avoid edges.
EDGE_AVOIDANCE = 300
# The edge maps subtract a blur this many times wider, and colours are blurred by this share of the tolerance.
BAND_RATIO, COLOR_BLUR = 3, 0.4
# A colour that nothing is like, for points outside the image.
NO_COLOR = 9
# The search starts at these multiples of the spread, and loses this score for each squared spread.
START_SCALES, DISTANCE_PENALTY = [0.3, 1, 1, 1.8], 0.004
# For each tolerance but the last: the leaders that are kept, and the radius around them, in spreads.
NARROWING = [(48, 0.3), (32, 0.17), (16, 0.1), (10, 0.05)]
# Leaders lie this share of `apart` from each other. Their offspring are a third as many as the first points,
# at least so many each, and scattered over these shares of the radius.
LEADERS_APART, THINNING, LEAST_OFFSPRING, SCATTER = 0.6, 3, 8, (0.2, 1.2)


def unshaded(frame: Frame) -> Array:
    """Albedo and normals as channels. Their edges show the geometry whatever the light."""
    return np.dstack([np.sqrt(frame.albedo.clip(0, 1)), NORMAL_WEIGHT * frame.normal])


@dataclass(frozen=True)
class EdgeSamples:
    """Points on a render's edges, with their directions, and on its surfaces, with their colours."""

    edges: Array
    directions: Array
    surfaces: Array
    colors: Array


class RenderEdges:
    """The edges of a render, from passes that neither light nor noise affect."""

    def __init__(self, frame: Frame, display: Array) -> None:
        self.objects, self.display, self._position = frame.objects, display, frame.position
        palette = np.random.default_rng(0).random((frame.objects.max() + 1, 3), np.float32)
        flat = np.dstack([unshaded(frame), OBJECT_WEIGHT * palette[frame.objects]])
        strength, direction = gradient_orientations(blur(flat, RENDER_SIGMA))
        self._strength = np.where(strength > WEAKEST, np.minimum(strength, STRONGEST), 0)
        self._direction = direction / (strength + 1e-9)
        # Where a prop meets the floor, the edge is the prop's although the floor is nearer.
        areas = np.bincount(frame.objects.ravel()) / frame.objects.size
        depth = np.linalg.norm(frame.position - frame.camera[:3, 3], axis=-1)
        front = front_positions(frame.position, frame.camera, SETBACK * depth * np.sqrt(areas)[frame.objects])
        self._owner = frame.objects[front]
        self._edge_position = frame.position[front]
        if not frame.projection[3, 3]:
            # An edge stays on its own pixel's ray, at the depth of the surface in front.
            eye = frame.camera[:3, 3]
            self._edge_position = eye + (frame.position - eye) * (depth[front] / depth)[..., None]

    def agreement(self, edges: Array) -> tuple[Array, Array]:
        """For each object number, the summed match of its edges with an edge map, and their summed weight."""
        match = (edges * self._direction.conj()).real * self._strength
        count = self.objects.max() + 1
        owners = self._owner.ravel()
        return np.bincount(owners, match.ravel(), count), np.bincount(owners, self._strength.ravel(), count)

    def cuts(self, ids: tuple[int, ...]) -> bool:
        """Whether the frame cuts through these objects."""
        return bool(np.isin(self.objects[[0, -1]], ids).any() or np.isin(self.objects[:, [0, -1]], ids).any())

    def template(self, ids: tuple[int, ...] | None, count: int) -> EdgeSamples | None:
        """Of some objects, or of all, in which case large ones get less than their share of points."""
        random = np.random.default_rng(0)

        def pick(weights: Array, labels: Array, number: int) -> Array:
            weights = weights.ravel() * (np.isin(labels, ids) if ids else labels > 0).ravel()
            weights = weights / np.sqrt(np.bincount(labels.ravel(), weights) + 1e-9)[labels.ravel()]
            return (
                random.choice(weights.size, number, p=weights / weights.sum())
                if weights.any()
                else np.zeros(0, int)
            )

        edges = pick(self._strength, self._owner, count)
        surfaces = pick(1 / (1 + EDGE_AVOIDANCE * self._strength.astype(float)), self.objects, count // 2)
        if not len(edges) or not len(surfaces):
            return None
        return EdgeSamples(
            self._edge_position.reshape(-1, 3)[edges],
            self._direction.ravel()[edges],
            self._position.reshape(-1, 3)[surfaces],
            self.display.reshape(-1, 3)[surfaces],
        )


class TargetEdges:
    """The target's edges and colours, ready for look-up."""

    def __init__(self, image: Array, size: Size) -> None:
        self.size = size
        self.colors = resize(image, size)
        strength, direction = gradient_orientations(blur(self.colors, TARGET_SIGMA))
        # Faint edges count nearly as much as strong ones, unless stronger ones are all around.
        direction = direction / (strength + blur(strength, NEIGHBOURHOOD) + FAINT_EDGE**2)
        pair = np.dstack([direction.real, direction.imag])
        maps = [(blur(pair, sigma) - blur(pair, BAND_RATIO * sigma)) * (1 + sigma) for sigma in TOLERANCES]
        self._edges = [self._table(edges[..., 0] + 1j * edges[..., 1]) for edges in maps]
        self._colors = [self._table(blur(self.colors, COLOR_BLUR * sigma), NO_COLOR) for sigma in TOLERANCES]

    @staticmethod
    def _table(image: Array, outside: float = 0) -> Array:
        padded = np.pad(image, [(1, 1), (1, 1)] + [(0, 0)] * (image.ndim - 2), constant_values=outside)
        return padded.reshape(-1, *image.shape[2:])

    def _cells(self, matrices: Array, points: Array) -> Array:
        (x, y), (width, height) = project(matrices, points, self.size), self.size
        return (y + 1).clip(0, height + 1).astype(np.int32) * (width + 2) + (x + 1).clip(0, width + 1).astype(
            np.int32
        )

    def edge_scores(self, render_edges: RenderEdges, groups: dict[str, tuple[int, ...]]) -> dict[str, float]:
        """The edge scores of groups of objects where they are, for those that show edges."""
        width, height = self.size
        match, weight = render_edges.agreement(self._edges[-2].reshape(height + 2, width + 2)[1:-1, 1:-1])
        shown = {name: [number for number in ids if number < len(weight)] for name, ids in groups.items()}
        return {
            name: match[ids].sum() / weight[ids].sum() for name, ids in shown.items() if weight[ids].sum()
        }

    def outside(self, template: EdgeSamples, matrices: Array) -> Array:
        inside = self._table(np.ones(self.size[::-1], bool), False)
        return inside.take(self._cells(matrices, template.edges)).sum(axis=-1) == 0

    def edge_score(self, template: EdgeSamples, matrices: Array, stage: int = -1) -> Array:
        """About 1 where every edge has its match, and 0 by chance."""
        found = self._edges[stage].take(self._cells(matrices, template.edges))
        return (found * template.directions.conj()).real.mean(axis=-1)

    def color_score(
        self, template: EdgeSamples, matrices: Array, stage: int, bonus: Array | None = None
    ) -> Array:
        """The share of similar colours, plus the mean of a `bonus` image under the points."""
        cells = self._cells(matrices, template.surfaces)
        difference = self._colors[stage].take(cells, axis=0) - template.colors
        scores = 1 / (1 + np.einsum("...c,...c->...", difference, difference) / SIMILAR_COLOR**2)
        return (scores if bonus is None else scores + self._table(bonus).take(cells)).mean(axis=-1)


def search(
    score: Callable[[Array, int], Array], spread: Array, apart: Array, count: int, wanted: int
) -> list[tuple[float, Array]]:
    """The best few peaks that lie `apart`, by resampling around the leaders while the tolerance shrinks."""
    random = np.random.default_rng(0)
    # In units of the spread; a few start much farther out.
    points = random.normal(size=(count, len(spread))) * random.choice(START_SCALES, (count, 1))
    points[0] = 0
    for stage, (kept, radius) in enumerate([*NARROWING, (wanted, 0)]):
        scores = score(points * spread, stage) - DISTANCE_PENALTY * (points**2).sum(axis=1)
        order = np.argsort(-scores, kind="stable")
        leaders: list[int] = []
        while len(leaders) < kept and len(order):
            leaders.append(order[0])
            distance = np.linalg.norm((points[order] - points[order[0]]) * spread / apart, axis=1)
            order = order[distance > (LEADERS_APART if radius else 1)]
        if radius:
            copies = np.repeat(
                points[leaders], max(LEAST_OFFSPRING, count // THINNING // len(leaders)), axis=0
            )
            jitter = random.normal(size=copies.shape) * random.uniform(*SCATTER, (len(copies), 1)) * radius
            points = np.vstack([points[leaders], copies + jitter])
    return [(float(scores[leader]), points[leader] * spread) for leader in leaders]
