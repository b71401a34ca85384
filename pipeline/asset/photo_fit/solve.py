"""Fit parts and a camera to one photo."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from PIL import Image

from ....schemas.assembly import View
from ....schemas.parts import Parts
from ....schemas.photo import PhotoFit, RejectedLandmark
from ...geometry.arrays import Array, listed
from ...geometry.boxes import extent
from ..parts.edits import pose_at_rest, scaled_to_height
from ..parts.extents import rest_bounds
from . import camera
from .camera_search import initial_states
from .colors import with_colors
from .consistency import floor_and_top
from .landmarks import landmarks_of, outliers, solve_landmarks, usable
from .least_squares import Problem
from .lines import Lines, find_lines
from .parameters import ParameterLayout
from .search import FINE_RADII, choose_base, local_search, search_budget, starting_poses, successive_halving

# The search, at its full budget.
_STARTS = 60  # cameras and poses that are tried without landmarks
_MIN_STARTS = 4  # however many parts there are
_EXTRA_FINALISTS = 3  # besides the best start
_FINALIST_TRIALS = 10  # jumps for each, to tell them apart
_ROUNDS = 4  # of jumps for the winner
_TRIALS = 70  # jumps in each round

# Match radii in image units, one for each Gauss-Newton step.
_LANDMARK_RADII = (4, 3)  # from the landmarks' solution onto the edges
_KNOWN_VIEW_RADII = (7, 5, 4, 3, *FINE_RADII)  # from an earlier fit's camera
_CAMERA_ONLY_RADII = (6, 4, 3, *FINE_RADII)  # for the camera on the parts as they were given

# Accepting a solution.
_LEAST_SUPPORT = 0.45  # without landmarks, the share of the model's edges that the photo must have
_LEAST_EXPLAINED = 0.8 * camera.IMAGE_SIDE  # image units: and their length
_KNOWN_VIEW_SUPPORT = 0.6  # with this share, an earlier fit's camera needs no search
_LEAST_INLIERS = 0.6  # the share of the landmarks that must agree
_CLEAR_GAIN = 6.0  # nats by which new numbers must beat the given ones
_FLAT = 0.2  # under this share of its width, an object's height is too few pixels to take the scale from
_SAME_HEIGHT = 1e-6  # metres
_MAX_ERROR_PX = 1e9  # keeps a wild landmark's error finite in the report


def fit_photo(
    parts: Parts,
    photo: Path,
    *,
    height: float | None = None,
    keep: Collection[str] = (),
    known: View | None = None,
    sure: bool = False,
) -> PhotoFit:
    """Solve the camera, the parts' boxes, pivots and joint values, and their colours.

    `photo` is upright and at the size that the landmarks refer to. Parts that are locked or named in `keep`
    keep their numbers. The overall height stays, or becomes `height`; without that, a flat object keeps its
    width instead. A photo that cannot be solved gives no view, the parts as they were and a finding.

    `known` is an earlier fit's view, which spares the search for the object while it still fits, or
    in any case if the caller is `sure` of it.
    """
    held = {part.name for part in parts.parts if part.locked or part.name in keep}
    parts, findings = _at_height(parts, height, held)
    try:
        with Image.open(photo) as file:
            image = file.convert("RGB")
    except (OSError, Image.DecompressionBombError):
        return PhotoFit(parts=parts, findings=[*findings, f"{photo.name} cannot be read as an image."])
    layout, lines = ParameterLayout(parts, held), find_lines(image)
    solved = _from_landmarks(layout, lines, image.size)
    if not solved and any(part.landmarks for part in parts.parts):
        findings.append("The landmarks are too few or disagree with the parts, so they were not used.")
    solved = solved or _from_edges(layout, lines, image.size, known, sure=sure)
    if not solved:
        findings.append("The object was not found in the photo, so nothing was changed. Add landmarks.")
        return PhotoFit(parts=parts, findings=findings)
    problem, state = solved
    unchanged = problem.refine(
        layout.with_camera(state[: camera.COUNT]), _CAMERA_ONLY_RADII, free=camera.SLOTS
    )
    if problem.agreement(state).score < problem.agreement(unchanged).score + _CLEAR_GAIN:
        state = unchanged
        findings.append("No other numbers fit the photo clearly better, so the parts were not changed.")
    else:
        parts = layout.parts_at(
            layout.within_height(problem.priors.with_pivots_snapped(state), *floor_and_top(parts))
        )
    fit = _report(problem, state, parts, image.size)
    assert fit.view
    if state is not unchanged and layout.as_shown and not held:
        parts, factor = _resting_as_shown(parts, layout)
        fit.view.location = listed(np.multiply(fit.view.location, factor))
    if state is not unchanged and height is None and not held:
        parts, factor = _as_wide_as(parts, layout.given)
        fit.view.location = listed(np.multiply(fit.view.location, factor))
    fit.parts = with_colors(parts, image, fit.view)
    fit.findings = findings + fit.findings
    return fit


def _at_height(parts: Parts, height: float | None, held: set[str]) -> tuple[Parts, list[str]]:
    """A copy that is scaled to a height, but for the held parts, and any findings."""
    floor, top = floor_and_top(parts)
    if height is None or abs(top - floor - height) < _SAME_HEIGHT:
        return parts.model_copy(deep=True), []
    if parts.root.name in held:
        return parts.model_copy(deep=True), [f"{parts.root.name} is locked, so it sets the height."]
    scaled = scaled_to_height(parts, height * extent(rest_bounds(parts))[2] / (top - floor))
    scaled.parts = [
        (parts.named(part.name).model_copy(deep=True) if part.name in held else part) for part in scaled.parts
    ]
    return scaled, []


def _resting_as_shown(parts: Parts, layout: ParameterLayout) -> tuple[Parts, float]:
    """Arms rest as the photo shows them. That changes the height, which the factor restores."""
    for index in layout.as_shown:
        pose_at_rest(parts, parts.named(layout.parts[index].name))
    height = extent(rest_bounds(layout.given))[2]
    return scaled_to_height(parts, height), height / extent(rest_bounds(parts))[2]


def _as_wide_as(parts: Parts, given: Parts) -> tuple[Parts, float]:
    """A flat object scaled back to its longest side, and the factor. Any other stays as it is."""
    before, after = extent(rest_bounds(given)), extent(rest_bounds(parts))
    if before[2] >= _FLAT * before.max():
        return parts, 1.0
    factor = float(before.max() / after[np.argmax(before)])
    return scaled_to_height(parts, factor * after[2]), factor


def _from_landmarks(
    layout: ParameterLayout, lines: Lines, size: tuple[int, int]
) -> tuple[Problem, Array] | None:
    landmarks = landmarks_of(layout, size)
    if not usable(landmarks):
        return None
    problem = Problem(layout, landmarks, lines, rough=False)
    state = problem.refine(solve_landmarks(problem), _LANDMARK_RADII)
    problem, state = _polished(problem, state)
    good = ~outliers(landmarks.errors(layout.projected(state)))
    if good.mean() < _LEAST_INLIERS or not usable(landmarks.only(good)):
        return None
    problem.landmarks = landmarks.only(good)
    return problem, problem.refine(state, FINE_RADII)


def _from_edges(
    layout: ParameterLayout, lines: Lines, size: tuple[int, int], known: View | None, *, sure: bool
) -> tuple[Problem, Array] | None:
    if lines.lengths.sum() < _LEAST_EXPLAINED:
        return None
    problem = Problem(layout, landmarks_of(layout, size).only(np.arange(0)), lines, rough=True)
    finalists = []
    if known:
        start = layout.with_camera(camera.from_view(known, layout.middle))
        finalists.append(problem.refine(start, _KNOWN_VIEW_RADII))
    if not (finalists and (sure or problem.agreement(finalists[0]).support > _KNOWN_VIEW_SUPPORT)):
        finalists += _searched(problem, size)
    problem, state = _polished(problem, max(finalists, key=lambda state: problem.agreement(state).score))
    found = problem.agreement(state)
    return (problem, state) if found.support > _LEAST_SUPPORT and found.explained > _LEAST_EXPLAINED else None


def _searched(problem: Problem, size: tuple[int, int]) -> list[Array]:
    """The finalists of a search over the whole photo."""
    share = search_budget(problem.layout)
    starts = initial_states(problem, starting_poses(problem), size, max(_MIN_STARTS, round(_STARTS * share)))
    best = successive_halving(problem, starts)[: 1 + round(_EXTRA_FINALISTS * share)]
    return [local_search(problem, state, 1, round(_FINALIST_TRIALS * share)) for state in best]


def _polished(problem: Problem, state: Array) -> tuple[Problem, Array]:
    share = search_budget(problem.layout)
    trials = round(_TRIALS * share)
    return choose_base(problem, local_search(problem, state, round(_ROUNDS * share), trials), trials // 2)


def _report(problem: Problem, state: Array, parts: Parts, size: tuple[int, int]) -> PhotoFit:
    layout, pixel = problem.layout, max(size) / camera.IMAGE_SIDE
    agreement, projected = problem.agreement(state), layout.projected(state)
    fit = PhotoFit(
        parts=parts,
        view=camera.to_view(state[: camera.COUNT], layout.middle, size),
        residual_px=agreement.residual * pixel,
        edge_support=agreement.support,
    )
    if len(problem.landmarks.points):
        fit.residual_px = float(np.sqrt(np.mean(problem.landmarks.errors(projected) ** 2))) * pixel
        errors = landmarks_of(layout, size).errors(projected)
        named = [(part.name, mark.corner) for part in layout.parts for mark in part.landmarks]
        for k in np.flatnonzero(outliers(errors)):
            name, corner = named[k]
            fit.rejected.append(
                RejectedLandmark(part=name, corner=corner, error_px=min(errors[k] * pixel, _MAX_ERROR_PX))
            )
            fit.findings.append(
                f"{name}: the landmark {corner} is {errors[k] * pixel:.0f} px off and was ignored."
            )
    return fit
