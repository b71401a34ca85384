"""The full fit, for a target that shows this very scene.

Its order is tones (the levels and colours of lights, and base colours) first, then geometry by search,
then everything together, coarse to fine.
"""

from collections.abc import Callable

import numpy as np

from ...geometry.arrays import Array
from .anchoring import anchored, without_needless_moves
from .candidates import Candidates
from .change_review import ChangeReview
from .closeups import close_ups, refined
from .gauss_newton import LEAST_PENALTY, GaussNewton
from .jacobian import Jacobian
from .objective import (
    CAREFUL,
    COARSE,
    FINAL,
    FINE,
    MEDIUM,
    ROUGH,
    Evaluation,
    Interrupted,
    LinearizedImage,
    Objective,
)
from .proposals import ProposalSearch
from .protocol import Stage, Values
from .solution import Solution
from .unknowns import SOLID_ROLES, TONE_ROLES, Term, without

MAX_PASSES = 5
# No new pass starts after this many samples.
MAX_WORK = 16_000_000
# A result must remove this share of the error, and an amount that can be seen.
CLEAR_SHARE = 0.03
CLEAR_AMOUNT = 4e-6
# One that leaves less than this share needs no second look.
OBVIOUS_SHARE = 0.1
# What is left below this share is not worth rendering derivatives for.
NEGLIGIBLE_SHARE = 4e-4
# The gain in outline score that makes another camera worth a render.
CAMERA_MARGIN = 0.05
# An error that stays this many times above the noise means different geometry.
MISMATCH = 2
# Gauss-Newton steps: for the first tones, in each pass, after a restart, and in the last two refinements.
TONE_STEPS, PASS_STEPS, RESTART_STEPS, REFINE_STEPS, FINAL_STEPS = 4, 7, 5, 4, 3
# The pass that looks for the camera a second time. From it on, the slower searches run too.
THOROUGH_PASS = 2
# A thorough pass that leaves this share of the excess error is the last.
STALLED = 0.85
# So many suspect solids are searched for: while much is wrong, and when only one spot is.
MOST_SEARCHED, MOST_SEARCHED_FOR_SPOT = 8, 4
# So many lights and solids are scanned in a pass, with so many terms of each solid.
MOST_SCANNED, MOST_SCANNED_TERMS = 2, 12
# So many subjects get rendered derivatives in a pass, with so many terms each.
MOST_LIGHTS, MOST_LIGHT_TERMS = 4, 10
MOST_SOLIDS, MOST_SOLID_TERMS = 6, 20
MOST_MATERIALS, MOST_MATERIAL_TERMS = 12, 16
# The highest penalty weight that a term may have to be tried: in the first passes, and in thorough ones.
USUAL_WEIGHT, THOROUGH_WEIGHT = 2, 8
# The edge score that a camera loses if its predicted cost is e times higher.
COST_WEIGHT = 0.3
# In normalised coordinates. A camera that is found again within this is the same one.
OTHER_CAMERA = 0.2
# The error is explained once no more than this share of it, plus an invisible amount, is above the noise.
EXPLAINED_SHARE, INVISIBLE = 0.1, 10 * LEAST_PENALTY
# A state is worth checking below the first share of the best error, and announced below the second.
PROMISING, ANNOUNCED = 0.8, 0.9
# The shares of the progress bar at which the stages begin.
AT_TONES, AT_PASSES, AT_REFINING, AT_PRUNING = 0.02, 0.1, 0.7, 0.85


class Solver:
    def __init__(
        self,
        stage: Stage,
        picture: LinearizedImage,
        *,
        stop: Callable[[], bool],
        progress: Callable[[float, str], None],
        improved: Callable[[Values], None],
    ) -> None:
        self._stop, self._progress, self._improved = stop, progress, improved
        # The starting error is measured even if the time is already up.
        self._objective = objective = Objective(stage, picture, lambda: False)
        self._unknowns = objective.unknowns
        self._candidates = Candidates(objective)
        self._search = ProposalSearch(objective, self._candidates)
        self._review = ChangeReview(objective, self._candidates, self._search)
        self._origin = np.zeros(self._unknowns.size)
        objective.calibrate(self._origin, ROUGH)
        self._start = objective.evaluate(self._origin, MEDIUM)
        self._best = self._start
        """The best plausible state that has been announced."""
        self._latest = self._origin

    def solve(self) -> Solution:
        objective = self._objective
        objective.stop = self._stop
        try:
            x, converged = self._fit()
            before, after = self._start, objective.evaluate(x, MEDIUM)
            if after.error > OBVIOUS_SHARE * before.error:
                before, after = self._judged(self._origin), self._judged(x)
            converged |= not _clear_gain(before, after)
        except Interrupted:
            objective.stop = lambda: False
            last = objective.evaluate(self._review.plausible(self._latest), MEDIUM)
            best = min(self._best, last, key=lambda one: one.error)
            after = objective.evaluate(without(best.x, self._review.unsupported(best)), MEDIUM)
            return Solution(objective, self._start, _if_clear(self._start, after), False, interrupted=True)
        return Solution(objective, before, _if_clear(before, after), converged)

    def _judged(self, x: Array) -> Evaluation:
        self._objective.calibrate(x, CAREFUL)
        return self._objective.evaluate(x, FINE)

    def _fit(self) -> tuple[Array, bool]:
        objective, review = self._objective, self._review
        self._progress(AT_TONES, "Fitting light and color")
        current = objective.evaluate(self._origin, COARSE)
        tones = review.safe_tones(current) + review.aligned_colors(current)
        current = anchored(objective, GaussNewton(objective, tones).run(current, TONE_STEPS), lambda _: tones)
        self._keep(current)
        converged = False
        for number in range(MAX_PASSES):
            share = AT_PASSES + (AT_REFINING - AT_PASSES) * number / MAX_PASSES
            self._progress(share, "Fitting camera, layout and lights")
            if number:
                if not self._explained(current):
                    objective.calibrate(current.x, ROUGH)
                objective.forget_noise()
                current = objective.evaluate(current.x, MEDIUM)
            before = self._excess(current)
            if number and self._near_noise(current) and self._candidates.has_hot_spot(current):
                names = self._candidates.solids(current, MOST_SEARCHED_FOR_SPOT, "jump")
                current = self._search.solids(current, names)
                self._keep(current)
            if not self._explained(current):
                current = self._pass(current, number)
            stalled = number >= THOROUGH_PASS and self._excess(current) > STALLED * before
            converged = stalled or self._explained(current)
            if (converged and number) or objective.work > MAX_WORK:
                break
        self._progress(AT_REFINING, "Refining")
        if self._near_noise(current):  # Otherwise the target differs, and fading into it would be the gain.
            current = self._search.restore_hidden(current)
        return review.plausible(self._refine(current.x)), converged

    def _refine(self, x: Array) -> Array:
        objective = self._objective
        current, jacobian = self._judged(x), Jacobian(objective)
        current = anchored(objective, without_needless_moves(objective, current), self._tones_and_changes)
        x = current.x
        negligible = current.error < NEGLIGIBLE_SHARE * self._start.error
        done = negligible and not self._candidates.has_hot_spot(current)
        if not done and (x.any() or not self._explained(current)):
            terms = self._terms(current, thorough=False)
            current = GaussNewton(objective, terms, jacobian).run(current, REFINE_STEPS, self._keep)
            self._keep(current)
        self._progress(AT_PRUNING, "Dropping needless changes")
        x = self._review.pruned(current.x)
        if not x.any():
            return x
        if self._excess(current) > MISMATCH * objective.noise(current).mean():
            # The target shows what this scene cannot, so more samples would add nothing.
            return self._restrained(x)
        changed = self._unknowns.active(current.x)
        details = close_ups(objective, current, changed) if objective.stage.exact else []
        if not set(self._unknowns.active(x)) <= {term for _, terms in details for term in terms}:
            current = objective.evaluate(x, FINAL if objective.stage.exact else FINE)
            terms = self._unknowns.active(x) + self._candidates.tones(current)
            terms = [term for term in terms if not done or term.role in (*TONE_ROLES, "camera")]
            terms += [term for term in self._unknowns.terms if jacobian.holds(term, x)]
            current = GaussNewton(objective, terms, jacobian).run(current, FINAL_STEPS, self._keep)
            self._keep(current)
            x = current.x
        for box, terms in details:
            self._latest = x = refined(objective, x, box, terms)
        return x

    def _restrained(self, x: Array) -> Array:
        """Take back what only disguises the solids that differ from the target's."""
        objective, review, unknowns = self._objective, self._review, self._unknowns
        x = review.proven_camera(review.proven_lens(review.proven_places(x)))
        barred = review.unsupported(objective.evaluate(x, MEDIUM))
        # Colours may have made up for wrong light, so the light is solved once more without them.
        current = objective.evaluate(review.plausible(without(x, barred + unknowns.having("albedo"))), MEDIUM)
        lights = [term for term in self._terms(current, thorough=False) if term.role == "light"]
        terms = unknowns.having("lamp", "exposure") + lights + unknowns.active(current.x)
        x = review.plausible(GaussNewton(objective, terms).run(current, REFINE_STEPS).x)
        current = objective.evaluate(x, COARSE)
        tones = [term for term in self._candidates.tones(current) if term not in barred]
        return review.recolored(current, tones)

    def _pass(self, current: Evaluation, number: int) -> Evaluation:
        candidates, searcher = self._candidates, self._search
        if not self._near_noise(current):
            if number == 0:
                current = self._objective.evaluate(self._find_camera(current.x), current.level)
            elif number == THOROUGH_PASS:
                current = self._start_over(current)
            current = searcher.counts(current)
            self._keep(current)
            current = searcher.solids(current, candidates.solids(current, MOST_SEARCHED, "jump"))
            self._keep(current)
            if number >= THOROUGH_PASS:
                current = self._scan(current)
                self._keep(current)
        current = GaussNewton(self._objective, self._terms(current, thorough=number >= THOROUGH_PASS)).run(
            current, PASS_STEPS, self._keep
        )
        self._keep(current)
        return current

    def _scan(self, current: Evaluation) -> Evaluation:
        candidates, searcher = self._candidates, self._search
        for name in candidates.lights(current, MOST_SCANNED):
            current = searcher.best(current, searcher.lights(current.x, name), candidates.tones(current))
        for name in candidates.solids(current, MOST_SCANNED, "scan"):
            if name in self._unknowns.backdrops:
                continue
            terms = self._unknowns.having(*SOLID_ROLES, subject=name)
            for term in terms[:MOST_SCANNED_TERMS]:
                if term.aspect == "turn":
                    # A wrong turn may have been made up for by a wrong shape.
                    plain = without(current.x, [other for other in terms if other.aspect != "position"])
                    current = searcher.best(current, searcher.scan(plain, term), [], name)
                elif term.role == "shape" and len(term.index) == 1 and not term.whole:
                    current = searcher.best(current, searcher.scan(current.x, term), [], name)
        return current

    def _find_camera(self, x: Array) -> Array:
        """Outlines propose and renders advise. Pixels alone cannot decide while the light is still wrong."""
        objective, cameras = self._objective, self._unknowns.having("camera")
        # A camera that only creeps may be making up for something else, so it waits to compete with that.
        found = [
            (gain - CAMERA_MARGIN, state) for gain, state in self._search.cameras(x) if gain > CAMERA_MARGIN
        ]
        if not found:
            return x
        scored = []
        for gain, state in [(0, x), *found]:
            current = objective.evaluate(state, COARSE)
            current = GaussNewton(objective, self._review.safe_tones(current)).run(current, 2)
            current = GaussNewton(objective, cameras + self._review.safe_tones(current)).run(current, 2)
            predicted_cost = GaussNewton(objective, self._candidates.tones(current)).predicted_cost(current)
            scored.append(
                (gain - COST_WEIGHT * np.log(predicted_cost + LEAST_PENALTY), current.x if gain else x)
            )
        return max(scored, key=lambda pair: pair[0])[1]

    def _start_over(self, current: Evaluation) -> Evaluation:
        """Solids may have moved to suit a wrong camera. Look for it again, now that the light is known."""
        objective, unknowns = self._objective, self._unknowns
        x = self._find_camera(plain := without(current.x, unknowns.having(*SOLID_ROLES)))
        moved = any(np.abs(x - plain)[term.index].max() > OTHER_CAMERA for term in unknowns.having("camera"))
        if not moved:
            return current
        other = objective.evaluate(x, COARSE)
        other = self._search.solids(other, self._candidates.solids(other, MOST_SEARCHED, ""))
        other = GaussNewton(objective, self._terms(other, thorough=False)).run(other, RESTART_STEPS)
        return min(current, objective.evaluate(other.x, current.level), key=lambda one: one.cost)

    def _terms(self, current: Evaluation, *, thorough: bool) -> list[Term]:
        """What has changed or was asked for, and what the remaining error points to."""
        unknowns, candidates = self._unknowns, self._candidates
        terms = []
        for name in candidates.lights(current, MOST_LIGHTS):
            terms += unknowns.having("light", subject=name)[:MOST_LIGHT_TERMS]
        for name in candidates.solids(current, MOST_SOLIDS, "probe"):
            terms += unknowns.having("placement", "shape", subject=name)[:MOST_SOLID_TERMS]
        for name in candidates.materials(current, MOST_MATERIALS, "probe"):
            terms += unknowns.having("material", subject=name)[:MOST_MATERIAL_TERMS]
        terms = [
            term for term in terms if term.penalty_weight <= (THOROUGH_WEIGHT if thorough else USUAL_WEIGHT)
        ]
        requested = [term for term in unknowns.terms if term.requested]
        return (
            unknowns.having("camera")
            + candidates.tones(current)
            + unknowns.active(current.x)
            + requested
            + terms
        )

    def _tones_and_changes(self, current: Evaluation) -> list[Term]:
        return self._candidates.tones(current) + self._unknowns.active(current.x)

    def _excess(self, current: Evaluation) -> float:
        return current.error - self._objective.floor(current)

    def _near_noise(self, current: Evaluation) -> bool:
        """What is left then is for derivatives to remove, unless it is all in one spot."""
        return self._excess(current) <= 0.5 * self._objective.noise(current).mean()

    def _explained(self, current: Evaluation) -> bool:
        return self._excess(current) < EXPLAINED_SHARE * current.error + INVISIBLE

    def _keep(self, current: Evaluation) -> None:
        """Remember a state, and announce it if it is clearly the best yet."""
        self._latest = current.x
        if current.error < PROMISING * self._best.error and current.level != FINAL:
            checked = self._objective.evaluate(self._review.plausible(current.x), MEDIUM)
            if checked.error < ANNOUNCED * self._best.error and _clear_gain(self._best, checked):
                self._best = checked
                self._improved(self._unknowns.values(checked.x))


def _clear_gain(before: Evaluation, after: Evaluation) -> bool:
    return before.error - after.error > CLEAR_SHARE * before.error + CLEAR_AMOUNT


def _if_clear(before: Evaluation, after: Evaluation) -> Evaluation:
    return after if _clear_gain(before, after) else before
