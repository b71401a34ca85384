"""Chooses the fit that a target allows: the full one, a restrained one, or none."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ....schemas.fit import MatchQuality
from ...geometry.arrays import Array
from . import quality
from .monochrome import in_grey
from .objective import MEDIUM, Objective, Picture
from .protocol import Stage, Values
from .recognition import Recognizer, Sighting
from .restrained import RestrainedSolver, without_solids
from .solution import Solution
from .solver import Solver
from .white_backdrop import within_reach

MONOCHROME = "The target has no colors of its own, so materials and the colors of lights were left alone."


@dataclass(frozen=True)
class Outcome:
    values: Values
    error_before: float
    error_after: float
    converged: bool
    quality: MatchQuality | None
    warnings: list[str] = field(default_factory=list)


def fit_target(
    stage: Stage,
    image: Array,
    *,
    built: bool,
    stop: Callable[[], bool],
    progress: Callable[[float, str], None],
    improved: Callable[[Values], None],
) -> Outcome:
    """`image` is 8-bit. A scene that was `built` for it is fitted however little it resembles it."""
    grey = in_grey(stage, image)
    stage, image = grey or (stage, image)
    picture = Picture.of(within_reach(image, stage), stage.view)
    progress(0.01, "Comparing the scene with the target")
    first = Objective(without_solids(stage), picture, lambda: False)
    origin = np.zeros(first.unknowns.size)
    sighting = Recognizer(first).best(origin)
    doubtful = not (sighting.recognized or built)

    def unchanged(found: MatchQuality | None) -> Outcome:
        error = first.look(origin, MEDIUM).error
        return Outcome({}, error, error, found is not None, found)

    if doubtful and not sighting.simple:
        return unchanged(quality.UNRELATED)
    in_full = sighting.simple or sighting.same_geometry
    if not in_full:
        solution = RestrainedSolver(stage, picture, stop=stop, progress=progress, improved=improved).solve()
        # Wrong light may have hidden that the geometry is the same.
        in_full = not solution.interrupted and (sighting := _sighting(solution)).same_geometry
    if in_full:
        # While the target is in doubt, nothing is shown that may have to be taken back.
        shown = (lambda values: None) if doubtful else improved
        solution = Solver(stage, picture, stop=stop, progress=progress, improved=shown).solve()
        sighting = _sighting(solution)
    objective, x, found = solution.objective, solution.after.x, None
    if not solution.interrupted:
        found = quality.assess(objective, x, image, same_geometry=sighting.identical)
    if doubtful and not (sighting.same_geometry or (found and found.level == "good")):
        return unchanged(quality.UNRELATED if found else None)
    return Outcome(
        objective.unknowns.values(x),
        solution.before.error,
        solution.after.error,
        solution.converged,
        found,
        [MONOCHROME] if grey else [],
    )


def _sighting(solution: Solution) -> Sighting:
    solution.objective.stop = lambda: False  # The result is judged even if the time is up.
    return Recognizer(solution.objective).sighting(solution.after.x)
