"""Looks closely at single objects and materials. A small prop's turn or gloss is lost in the whole image."""

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import size_of, surroundings
from .change_review import pruned
from .gauss_newton import GaussNewton
from .objective import Evaluation, Level, Objective
from .parameters import ring
from .protocol import Box, Frame, RenderRequest
from .unknowns import SOLID_ROLES, Term, Unknowns

MOST_CLOSE_UPS = 10
# Levels give their widths for a 4:3 image.
HEIGHT_PER_WIDTH = 0.75
# A close-up has about this many pixels, unless the target has fewer there.
PIXELS = 2600
# Larger shares of the image are seen better in the whole, with their shadows.
LARGEST_SHARE = 0.045
# An error this many times the noise may be a false minimum.
STUCK = 2
# By the number of a term's coordinates.
LEAPS = {1: np.array([[-0.6], [-0.3], [0.3], [0.6]]), 2: ring(8, 0.5)}
# The steps of finite differences on a close-up's two levels, and the Gauss-Newton steps on each.
NEAR_STEP, NEAREST_STEP = 0.35, 0.15
NEAR_STEPS, NEAREST_STEPS = 5, 4
# A box grows by a share of its size, more for a solid because of its shadow, and by one of the image's.
SOLID_MARGIN, MATERIAL_MARGIN, LEAST_MARGIN = 0.35, 0.05, 0.01
MOST_TERMS = 12
# A leap is kept if it leaves less than this share of the cost above the noise.
LEAP_GAIN = 0.6


class CloseUp(Objective):
    """The comparison within a box, given as shares of the image."""

    def __init__(self, whole: Objective, box: Array) -> None:
        full = np.array(size_of(whole.image))
        shrink = min(1, np.sqrt(PIXELS / np.prod((box[2:] - box[:2]) * full)))
        self._whole, self._size = whole, np.ceil(full * shrink).astype(int)
        corners = box.reshape(2, 2) * self._size
        self._box = np.concatenate([np.floor(corners[0]), np.ceil(corners[1])]).astype(int)
        super().__init__(whole.stage, whole.picture.part(tuple(self._size), tuple(self._box)), whole.stop)
        self.unknowns = whole.unknowns
        width = round(np.sqrt(np.prod(self._box[2:] - self._box[:2]) / HEIGHT_PER_WIDTH))
        self.levels = (
            Level(width, 2 / width, width // 2, NEAR_STEP, width),
            Level(2 * width, 1 / width, width, NEAREST_STEP, width),
        )

    def render(self, x: Array, request: RenderRequest) -> Frame:
        """At a whole magnification, so that the box stays on whole pixels."""
        zoom = max(1, round(request.size[0] / self.image.shape[1]))
        size, window = (tuple((zoom * numbers).tolist()) for numbers in (self._size, self._box))
        return self._whole.render(x, request._replace(size=size, window=window))

    def colors(self, x: Array, request: RenderRequest, window: Box) -> Array:
        return self.render(x, request).color


def close_ups(
    objective: Objective, current: Evaluation, changed: list[Term]
) -> list[tuple[Array, list[Term]]]:
    """A box and the terms to solve in it, for each small solid and material with a changed term."""
    stage, unknowns, frame = objective.stage, objective.unknowns, current.frame
    found = []
    for solid, name in dict.fromkeys(
        (term.role in SOLID_ROLES, term.subject)
        for term in changed
        if term.role in (*SOLID_ROLES, "albedo", "material")
    ):
        if solid:
            mask = np.isin(
                frame.objects, stage.scene_objects[name].ids if name in stage.scene_objects else ()
            )
            terms = unknowns.having(*SOLID_ROLES, subject=name)
        else:
            mask = frame.materials == stage.material_ids[name]
            terms = unknowns.having("albedo", "material", subject=name)
        box = surroundings(mask, SOLID_MARGIN if solid else MATERIAL_MARGIN, LEAST_MARGIN)
        if np.prod(box[2:] - box[:2]) < LARGEST_SHARE:
            found.append(
                (box, [term for term in terms if term.penalty_weight <= 2 or term in changed][:MOST_TERMS])
            )
    return found[:MOST_CLOSE_UPS]


def refined(objective: Objective, x: Array, box: Array, terms: list[Term]) -> Array:
    view = CloseUp(objective, box)
    near, nearest = view.levels

    def settled(start: Array) -> Evaluation:
        current = GaussNewton(view, terms).run(view.evaluate(start, near), NEAR_STEPS)
        return GaussNewton(view, terms).run(view.evaluate(current.x, nearest), NEAREST_STEPS)

    current = settled(x)
    for _ in range(2):
        noise, starts = view.noise(current).mean(), _leaps(view.unknowns, current.x, terms)
        if current.cost < STUCK * noise or not starts:
            break
        other = settled(min(starts, key=lambda start: view.evaluate(start, near).cost))
        if other.cost - noise > LEAP_GAIN * (current.cost - noise):
            break
        current = other
    return pruned(view, current, [term for term in terms if not x[term.index].any()])


def _leaps(unknowns: Unknowns, x: Array, terms: list[Term]) -> list[Array]:
    """States of a solid just beyond the reach of derivatives."""
    states = []
    for term in terms:
        if term.role in SOLID_ROLES and len(term.index) <= 2 and not term.whole:
            for move in LEAPS[len(term.index)]:
                states.append(x.copy())
                states[-1][term.index] += move
    return [state.clip(unknowns.low, unknowns.high) for state in states]
