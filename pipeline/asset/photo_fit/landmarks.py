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
from .priors import WEAK_PRIORS
from .search import search_budget

_POINTS_ON_BOX = dict(zip(CORNERS, CORNER_SIGNS / 2, strict=True)) | {"bottom": -Z / 2, "top": Z / 2}
MIN_LANDMARKS = 4  # different corners, which give the camera's pose
_MIN_SPREAD = camera.IMAGE_SIDE / 100  # image units: labels that are closer together give no camera
_START_VIEWS = list(itertools.product(range(-180, 180, 20), (-10, 15, 40, 65)))  # yaw and pitch, in degrees
_STARTS = 4  # of those views, the best so many are refined

# Match radii in image units, one for each Gauss-Newton step.
_RIGID_RADII = (40, 30, 20, 12, 8)  # for the camera alone
_LOOSE_RADII = (30, 20, 12, 8, 5)  # with weak priors
_FINAL_RADII = (12, 8, 6, 4, 3, 0, 0, 0)  # at 0, the landmarks' own sigma applies

# Outliers.
_OUTLIER_MEDIANS = 4  # times the median error
_OUTLIER_RANGE = 5 * LANDMARK_SIGMA, 16 * LANDMARK_SIGMA  # image units within which that threshold is kept
_MIN_SCALE = 1e-9  # keeps the zoom finite if most points coincide


def landmarks_of(layout: ParameterLayout, size: tuple[int, int]) -> Landmarks:
    """The parts' labelled corners, for a photo of this size in pixels."""
    labels = [(index, mark) for index, part in enumerate(layout.parts) for mark in part.landmarks]
    shares = np.array([_POINTS_ON_BOX[mark.corner] for _, mark in labels]).reshape(-1, 3)
    corner_sums = layout.corner_sums(np.array([index for index, _ in labels], int), corner_weights(shares))
    pixels = np.array([mark.pixel for _, mark in labels], float).reshape(-1, 2)
    return Landmarks(corner_sums, (pixels - np.array(size) / 2) * camera.IMAGE_SIDE / max(size))


def usable(landmarks: Landmarks) -> bool:
    """Whether there are enough different corners, spread over enough of the image, to give a camera."""
    if len(np.unique(landmarks.corner_sums, axis=0)) < MIN_LANDMARKS:
        return False
    return bool(np.median(np.abs(landmarks.points - np.median(landmarks.points, 0)).sum(1)) > _MIN_SPREAD)


def solve_landmarks(problem: Problem) -> Array:
    """The state that best fits the landmarks and the priors, without the photo's edges."""
    layout, landmarks = problem.layout, problem.landmarks
    points = landmarks.corner_sums @ layout.posed(layout.start).corners

    starts = [
        layout.with_camera(_aligned(camera.from_angles(*view), points, landmarks.points))
        for view in _START_VIEWS
    ]
    starts.sort(key=lambda state: float(np.median(landmarks.errors(layout.projected(state)))))
    solved = []
    for state in starts[: min(_STARTS, 1 + round(2 * _STARTS * search_budget(layout)))]:
        # The parts stay rigid at first, so that none can bend to meet a wrong landmark.
        state = problem.refine(state, _RIGID_RADII, edges=False, free=camera.SLOTS)
        # Unless they are far off, or the photo is cropped: then the landmarks must lead.
        for begun in (state, problem.refine(state, _LOOSE_RADII, edges=False, loosening=WEAK_PRIORS)):
            solved.append(problem.refine(begun, _FINAL_RADII, edges=False))
    return min(solved, key=lambda state: problem.cost(state, layout.projected(state)))


def outliers(errors: Array) -> Array:
    """Which landmarks are too far off to be a labeller's scatter."""
    return errors > np.clip(_OUTLIER_MEDIANS * np.median(errors), *_OUTLIER_RANGE)


def _aligned(view: Array, points: Array, wanted: Array) -> Array:
    """Zoom and place a camera by medians, which a few wild landmarks cannot move."""

    def middle_and_spread(values: Array) -> tuple[Array, float]:
        spread = np.median(np.linalg.norm(values[:, None] - values, axis=-1))
        return np.median(values, 0), float(spread) + _MIN_SCALE

    target, spread = middle_and_spread(wanted)
    flat = points @ camera.axes_of(view)[:2].T
    view[camera.ZOOM] = np.log(spread / middle_and_spread(flat)[1])
    view[camera.POSITION] = target - np.median(perspective_divide(camera.homogeneous(view, points)), 0)
    return view
