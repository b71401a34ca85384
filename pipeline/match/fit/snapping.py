"""Snaps whole objects to their outlines in the target. One render serves them all."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import sized
from .edge_matching import EdgeSamples, RenderEdges, TargetEdges, search
from .objective import Objective
from .proposals import rendered_edges
from .protocol import Frame

WIDTH = 320
"""In pixels, at which outlines are compared."""
# The points on an object's edges, half of which are kept back to test the best placement; the placements.
POINTS, PLACEMENTS = 400, 900
# How far an object is usually off: as a share of its distance, in radians, and as the log of its size.
USUAL_ANGLE, USUAL_TURN, USUAL_GROWTH = 0.015, 0.12, 0.06
# Against 1 for the edges.
COLOR_WEIGHT = 0.6
# The edge score that an outline must reach, and by how much it must rise.
ALIGNED, CLEAR_GAIN = 0.25, 0.1


class OutlineSnapper:
    def __init__(self, objective: Objective) -> None:
        self._objective, self._unknowns = objective, objective.unknowns
        self._target = TargetEdges(objective.image, sized(objective.aspect, WIDTH))

    def proposed(self, x: Array) -> Array:
        """With each object slid, turned and scaled to its best outline, where that is clearly better."""
        names = dict.fromkeys(term.subject for term in self._unknowns.having("placement"))
        snapped = x.copy()
        if names:
            frame, edges = self._render(x)
            for name in names:
                pose, span = self._unknowns.poses[name]
                if template := edges.template(pose.obj.ids, POINTS):
                    snapped[span] = self._best_place(name, template, frame, x[span])
        return snapped

    def confirmed(self, x: Array, snapped: Array) -> Array:
        """Without the moves that a render does not bear out, as when one uncovers another object."""
        moved = {t.subject for t in self._unknowns.active(snapped - x)}
        if not moved:
            return x
        groups = {name: self._unknowns.poses[name][0].obj.ids for name in moved}
        before, after = (self._target.edge_scores(self._render(state)[1], groups) for state in (x, snapped))
        kept = x.copy()
        for name in moved:
            if after.get(name, 0) > before.get(name, 0) + CLEAR_GAIN / 2:
                span = self._unknowns.poses[name][1]
                kept[span] = snapped[span]
        return kept

    def _render(self, x: Array) -> tuple[Frame, RenderEdges]:
        return rendered_edges(self._objective, x, self._target.size)

    def _best_place(self, name: str, template: EdgeSamples, frame: Frame, now: Array) -> Array:
        pose, span = self._unknowns.poses[name]
        slide = USUAL_ANGLE * self._unknowns.distance(pose.obj) / pose.length
        spreads = {"position": slide, "turn": USUAL_TURN, "size": USUAL_GROWTH}
        terms = [term for term in self._unknowns.having("placement", subject=name) if term.aspect in spreads]
        if not terms:
            return now
        index = np.concatenate([term.index for term in terms]) - span.start
        spread = np.concatenate([np.full(len(term.index), spreads[term.aspect]) for term in terms])
        to_clip, back = frame.projection @ np.linalg.inv(frame.camera), np.linalg.inv(pose.motion(now))
        sought, held_out = (
            replace(template, edges=template.edges[k::2], directions=template.directions[k::2])
            for k in (0, 1)
        )

        def placed(moves: Array) -> Array:
            return now + moves @ np.eye(len(now))[index]

        def score(moves: Array, stage: int) -> Array:
            matrices = to_clip @ pose.motion(placed(moves)) @ back
            colors = self._target.color_score(sought, matrices, stage)
            return self._target.edge_score(sought, matrices, stage) + COLOR_WEIGHT * colors

        best = placed(search(score, spread, spread, PLACEMENTS, 1)[0][1])
        staying = self._target.edge_score(held_out, to_clip)
        there = self._target.edge_score(held_out, to_clip @ pose.motion(best) @ back)
        return best if there > max(ALIGNED, staying + CLEAR_GAIN) else now
