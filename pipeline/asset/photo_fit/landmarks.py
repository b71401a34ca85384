"""Solving from labelled corners, some of which may be wrong."""

import itertools

import numpy as np

from ...geometry.arrays import Array
from ...geometry.boxes import CORNER_SIGNS
from ...geometry.transforms import Z
from ...vision.cameras import perspective_divide
from ..parts.boxes import CORNERS
from . import camera
from .least_squares import LANDMARK_SIGMA, Landmarks, Problem
from .parameters import ParameterLayout, corner_weights
from .priors import LOOSE
from .search import effort

FEWEST = 4
_STARTS = 4
_SPOTS = dict(zip(CORNERS, CORNER_SIGNS / 2, strict=True)) | {"bottom": -Z / 2, "top": Z / 2}


def marks_of(layout: ParameterLayout, size: tuple[int, int]) -> Landmarks:
    listed = [(index, mark) for index, part in enumerate(layout.parts) for mark in part.landmarks]
    shares = np.array([_SPOTS[mark.corner] for _, mark in listed]).reshape(-1, 3)
    blends = layout.blends(np.array([index for index, _ in listed], int), corner_weights(shares))
    pixels = np.array([mark.pixel for _, mark in listed], float).reshape(-1, 2)
    return Landmarks(blends, (pixels - np.array(size) / 2) * camera.FRAME / max(size))


def usable(marks: Landmarks) -> bool:
    """Whether there are enough different corners, spread over enough of the image, to give a camera."""
    if len(np.unique(marks.blends, axis=0)) < FEWEST:
        return False
    return bool(np.median(np.abs(marks.points - np.median(marks.points, 0)).sum(1)) > camera.FRAME / 100)


def solve_landmarks(problem: Problem) -> Array:
    layout, marks = problem.layout, problem.marks
    points = marks.blends @ layout.posed(layout.start).corners
    views = itertools.product(range(-180, 180, 20), (-10, 15, 40, 65))
    starts = [layout.seen_by(_aligned(camera.looking(*view), points, marks.points)) for view in views]
    starts.sort(key=lambda state: float(np.median(marks.errors(layout.projected(state)))))
    solved = []
    for state in starts[: min(_STARTS, 1 + round(2 * _STARTS * effort(layout)))]:
        # The parts stay rigid at first, so that none can bend to meet a wrong landmark.
        state = problem.adjust(state, (40, 30, 20, 12, 8), edges=False, free=camera.SLOTS)
        # Unless they are far off, or the photo is cropped: then the landmarks must lead.
        for begun in (state, problem.adjust(state, (30, 20, 12, 8, 5), edges=False, slack=LOOSE)):
            solved.append(problem.adjust(begun, (12, 8, 6, 4, 3, 0, 0, 0), edges=False))
    return min(solved, key=lambda state: problem.cost(state, layout.projected(state)))


def wrong(errors: Array) -> Array:
    """Which landmarks are too far off to be a labeller's scatter."""
    return errors > np.clip(4 * np.median(errors), 5 * LANDMARK_SIGMA, 16 * LANDMARK_SIGMA)


def _aligned(view: Array, points: Array, wanted: Array) -> Array:
    """Zoom and place a camera by medians, which a few wild landmarks cannot move."""

    def middle_and_spread(values: Array) -> tuple[Array, float]:
        spread = np.median(np.linalg.norm(values[:, None] - values, axis=-1))
        return np.median(values, 0), float(spread) + 1e-9

    target, spread = middle_and_spread(wanted)
    flat = points @ camera.axes_of(view)[:2].T
    view[camera.ZOOM] = np.log(spread / middle_and_spread(flat)[1])
    view[camera.PLACE] = target - np.median(perspective_divide(camera.homogeneous(view, points)), 0)
    return view
