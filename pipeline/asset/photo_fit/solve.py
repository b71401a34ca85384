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
from .camera_search import sightings
from .colors import with_colors
from .consistency import standing
from .landmarks import marks_of, solve_landmarks, usable, wrong
from .least_squares import Problem
from .lines import Lines, find_lines
from .parameters import ParameterLayout
from .search import FINE, effort, improve, poses_of, race, with_base

_STARTS, _ROUNDS, _TRIALS = 60, 4, 70
_CLEAR_GAIN = 6.0  # nats
# Without landmarks, the object counts as found if the photo has this share and this length of its edges.
_LEAST_SUPPORT, _LEAST_EXPLAINED = 0.45, 0.8 * camera.FRAME
_FLAT = 0.2
"""Under this share of its width, an object's height is too few pixels to take the scale from."""
_STILL_RIGHT = 0.6  # With this share, an earlier fit's camera needs no search.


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
    if not (solved := solved or _from_edges(layout, lines, image.size, known, sure=sure)):
        findings.append("The object was not found in the photo, so nothing was changed. Add landmarks.")
        return PhotoFit(parts=parts, findings=findings)
    problem, state = solved
    unchanged = problem.adjust(layout.seen_by(state[: camera.COUNT]), (6, 4, 3, *FINE), free=camera.SLOTS)
    if problem.agreement(state).score < problem.agreement(unchanged).score + _CLEAR_GAIN:
        state = unchanged
        findings.append("No other numbers fit the photo clearly better, so the parts were not changed.")
    else:
        parts = layout.parts_at(layout.within_height(problem.beliefs.tidied(state), *standing(parts)))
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
    floor, top = standing(parts)
    if height is None or abs(top - floor - height) < 1e-6:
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
    marks = marks_of(layout, size)
    if not usable(marks):
        return None
    problem = Problem(layout, marks, lines, rough=False)
    state = problem.adjust(solve_landmarks(problem), (4, 3))
    problem, state = _polished(problem, state)
    good = ~wrong(marks.errors(layout.projected(state)))
    if good.mean() < 0.6 or not usable(marks.only(good)):
        return None
    problem.marks = marks.only(good)
    return problem, problem.adjust(state, FINE)


def _from_edges(
    layout: ParameterLayout, lines: Lines, size: tuple[int, int], known: View | None, *, sure: bool
) -> tuple[Problem, Array] | None:
    if lines.lengths.sum() < _LEAST_EXPLAINED:
        return None
    problem = Problem(layout, marks_of(layout, size).only(np.arange(0)), lines, rough=True)
    finalists = []
    if known:
        start = layout.seen_by(camera.from_view(known, layout.middle))
        finalists.append(problem.adjust(start, (7, 5, 4, 3, *FINE)))
    if not (finalists and (sure or problem.agreement(finalists[0]).support > _STILL_RIGHT)):
        finalists += _searched(problem, size)
    problem, state = _polished(problem, max(finalists, key=lambda state: problem.agreement(state).score))
    found = problem.agreement(state)
    return (problem, state) if found.support > _LEAST_SUPPORT and found.explained > _LEAST_EXPLAINED else None


def _searched(problem: Problem, size: tuple[int, int]) -> list[Array]:
    share = effort(problem.layout)
    starts = sightings(problem, poses_of(problem), size, max(4, round(_STARTS * share)))
    best = race(problem, starts)[: 1 + round(3 * share)]
    return [improve(problem, state, 1, round(10 * share)) for state in best]


def _polished(problem: Problem, state: Array) -> tuple[Problem, Array]:
    share = effort(problem.layout)
    trials = round(_TRIALS * share)
    return with_base(problem, improve(problem, state, round(_ROUNDS * share), trials), trials // 2)


def _report(problem: Problem, state: Array, parts: Parts, size: tuple[int, int]) -> PhotoFit:
    layout, pixel = problem.layout, max(size) / camera.FRAME
    agreement, projected = problem.agreement(state), layout.projected(state)
    fit = PhotoFit(
        parts=parts,
        view=camera.to_view(state[: camera.COUNT], layout.middle, size),
        residual_px=agreement.residual * pixel,
        edge_support=agreement.support,
    )
    if len(problem.marks.points):
        fit.residual_px = float(np.sqrt(np.mean(problem.marks.errors(projected) ** 2))) * pixel
        errors = marks_of(layout, size).errors(projected)
        named = [(part.name, mark.corner) for part in layout.parts for mark in part.landmarks]
        for k in np.flatnonzero(wrong(errors)):
            name, corner = named[k]
            fit.rejected.append(
                RejectedLandmark(part=name, corner=corner, error_px=min(errors[k] * pixel, 1e9))
            )
            fit.findings.append(
                f"{name}: the landmark {corner} is {errors[k] * pixel:.0f} px off and was ignored."
            )
    return fit
