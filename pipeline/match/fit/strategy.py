"""Chooses the fit that a target allows: the full one, a restrained one, or none."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ....schemas.fit import MatchQuality
from ...geometry.arrays import Array
from . import quality
from .monochrome import in_grey
from .objective import MEDIUM, LinearizedImage, Objective
from .protocol import Stage, Values
from .recognition import Recognizer, Resemblance
from .restrained import RestrainedSolver, without_solids
from .solution import Solution
from .solver import Solver
from .white_backdrop import with_dimmed_backdrop

MONOCHROME = "The target has no colors of its own, so materials and the colors of lights were left alone."


@dataclass(frozen=True)
class FitOutcome:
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
) -> FitOutcome:
    """`image` is 8-bit. A scene that was `built` for it is fitted however little it resembles it."""
    grey = in_grey(stage, image)
    stage, image = grey or (stage, image)
    picture = LinearizedImage.of(with_dimmed_backdrop(image, stage), stage.view)
    progress(0.01, "Comparing the scene with the target")
    first = Objective(without_solids(stage), picture, lambda: False)
    origin = np.zeros(first.unknowns.size)
    resemblance = Recognizer(first).best(origin)
    doubtful = not (resemblance.recognized or built)

    def unchanged(found: MatchQuality | None) -> FitOutcome:
        error = first.evaluate(origin, MEDIUM).error
        return FitOutcome({}, error, error, found is not None, found)

    if doubtful and not resemblance.simple:
        return unchanged(quality.UNRELATED)

    def in_full(start: Resemblance) -> Solution | None:
        """None if the target has other geometry, which only the result of trying may show."""
        if not (start.simple or start.confirmed or (start.same_geometry and not built)):
            return None
        # While the target is in doubt, nothing is shown that may have to be taken back.
        shown = (lambda values: None) if doubtful else improved
        full = Solver(stage, picture, stop=stop, progress=progress, improved=shown).solve()
        return full if start.simple or _resemblance(full).confirmed else None

    solution = in_full(resemblance)
    if solution is None:
        solution = RestrainedSolver(
            stage, picture, built=built, stop=stop, progress=progress, improved=improved
        ).solve()
        if not solution.interrupted and (built or not resemblance.same_geometry):
            # Wrong light may have hidden that the geometry is the same.
            solution = in_full(_resemblance(solution)) or solution
    resemblance = _resemblance(solution)
    objective, x, found = solution.objective, solution.after.x, None
    if not solution.interrupted:
        found = quality.assess(objective, x, image, same_geometry=resemblance.identical)
    if doubtful and not (resemblance.same_geometry or (found and found.level == "good")):
        return unchanged(quality.UNRELATED if found else None)
    return FitOutcome(
        objective.unknowns.values(x),
        solution.before.error,
        solution.after.error,
        solution.converged,
        found,
        [MONOCHROME] if grey else [],
    )


def _resemblance(solution: Solution) -> Resemblance:
    solution.objective.stop = lambda: False  # The result is judged even if the time is up.
    return Recognizer(solution.objective).resemblance(solution.after.x)
