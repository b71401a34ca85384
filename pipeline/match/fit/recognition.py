"""Whether the target shows the scene at all, judged before anything is fitted."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...vision import similarity
from ...vision.imaging import blur, resize, sized
from .camera_search import viewpoints
from .edge_matching import RenderEdges, TargetEdges, unshaded
from .objective import Objective
from .proposals import EDGE_WIDTH
from .protocol import RenderRequest

# In standard deviations, for edges and blobs together. The best of many cameras reaches 7 by chance.
SIGNIFICANT = 10
# Edges that correlate this well are no accident, even in a pattern so regular that it matches when shifted.
SHARED_EDGES = 0.45
# Above this, the target may have been made from this very geometry. A good model of a photo gets here too.
SAME_EDGES = 0.55
# But not above this, which the very geometry passes once it is fitted.
CONFIRMED_EDGES = 0.75
# And above this, so nearly all are that no object can have another shape.
IDENTICAL_EDGES = 0.85
# With more objects in view, misplacing a few cannot hide the likeness.
FEW_OBJECTS = 24
# A target is richer than the scene if its share of edges passes the scene's by this factor and this much.
RICHER_FACTOR, RICHER_MARGIN = 2, 0.1
# A target with edges in more than this share of it is never simple, however few objects model it.
BUSY_SHARE = 0.55
# Evens out render noise, in pixels.
SMOOTHING = 1.0
# The exposures that are tried, in stops, on every so many pixels.
STOPS, STRIDE = range(-8, 9), 4


@dataclass(frozen=True)
class Resemblance:
    """How one state of the scene resembles the target."""

    x: Array
    significance: float
    edge_match: float
    """The correlation of the two images' edges."""
    simple: bool
    """Few objects, and a target no richer than they are. Only a full fit can tell that the two differ."""

    @property
    def recognized(self) -> bool:
        return self.significance >= SIGNIFICANT or self.edge_match >= SHARED_EDGES

    @property
    def same_geometry(self) -> bool:
        return self.edge_match >= SAME_EDGES

    @property
    def confirmed(self) -> bool:
        return self.edge_match >= CONFIRMED_EDGES

    @property
    def identical(self) -> bool:
        return self.edge_match >= IDENTICAL_EDGES


class Recognizer:
    def __init__(self, objective: Objective) -> None:
        self._objective, self._size = objective, sized(objective.aspect, EDGE_WIDTH)
        target = blur(resize(objective.image, self._size), SMOOTHING)
        self._edges, self._blobs = similarity.edges(target), similarity.blobs(target)
        self._edge_share, self._brightness = similarity.edge_share(target), target.mean()

    def resemblance(self, x: Array) -> Resemblance:
        frame = self._objective.render(x, RenderRequest(self._size))
        display = self._displayed(frame.color)
        # The passes show the geometry even where the light is so wrong that the picture does not.
        passes = unshaded(frame)
        shaded, flat = (
            similarity.correlation(similarity.edges(image), self._edges) for image in (display, passes)
        )
        blobs = similarity.correlation(similarity.blobs(display), self._blobs)
        richer = self._edge_share > RICHER_FACTOR * similarity.edge_share(display) + RICHER_MARGIN
        busy = self._edge_share > BUSY_SHARE
        return Resemblance(
            x,
            significance=max(shaded.significance, flat.significance) + blobs.significance,
            edge_match=shaded.cosine,
            simple=len(np.unique(frame.objects)) <= FEW_OBJECTS and not richer and not busy,
        )

    def best(self, x: Array) -> Resemblance:
        """Through the scene's own camera if that settles the question, and otherwise through the best."""
        own = self.resemblance(x)
        if own.recognized and (own.simple or own.same_geometry):
            return own
        return max([own, *self.search(x)], key=lambda resemblance: resemblance.significance)

    def search(self, x: Array) -> list[Resemblance]:
        """The resemblances through other cameras whose outlines suit the target."""
        objective = self._objective
        if not objective.unknowns.having("camera"):
            return []
        frame = objective.render(x, RenderRequest(self._size))
        render_edges, target_edges = (
            RenderEdges(frame, self._displayed(frame.color)),
            TargetEdges(objective.image, self._size),
        )
        found = viewpoints(objective.unknowns, x, frame, render_edges, target_edges)
        return [self.resemblance(state) for _, state in found]

    def _displayed(self, color: Array) -> Array:
        """At the whole stop of exposure that is nearest to the target's."""
        view, color = self._objective.stage.view, blur(color, SMOOTHING)
        sample = color[::STRIDE, ::STRIDE]
        stops = min(STOPS, key=lambda stops: abs(view(sample * 2.0**stops).mean() - self._brightness))
        return view(color * 2.0**stops)
