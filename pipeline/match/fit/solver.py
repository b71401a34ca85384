"""The full fit, for a target that shows this very scene.

Its order is tones (the levels and colours of lights, and base colours) first, then geometry by search,
then everything together, coarse to fine.
"""

from collections.abc import Callable

import numpy as np

from ...geometry.arrays import Array
from .anchoring import anchored, without_needless_moves
from .candidates import Suspects
from .change_review import Review
from .closeups import close_ups, refined
from .descent import LEAST_PRICE, Descent
from .jacobian import Jacobian
from .objective import CAREFUL, COARSE, FINAL, FINE, MEDIUM, ROUGH, Interrupted, Look, Objective, Picture
from .proposals import Jumps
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
EXPLAINED_SHARE, INVISIBLE = 0.1, 10 * LEAST_PRICE
# A state is worth checking below the first share of the best error, and announced below the second.
PROMISING, ANNOUNCED = 0.8, 0.9
# The shares of the progress bar at which the stages begin.
AT_TONES, AT_PASSES, AT_REFINING, AT_PRUNING = 0.02, 0.1, 0.7, 0.85


class Solver:
    def __init__(
        self,
        stage: Stage,
        picture: Picture,
        *,
        stop: Callable[[], bool],
        progress: Callable[[float, str], None],
        improved: Callable[[Values], None],
    ) -> None:
        self._stop, self._progress, self._improved = stop, progress, improved
        # The starting error is measured even if the time is already up.
        self._objective = objective = Objective(stage, picture, lambda: False)
        self._unknowns = objective.unknowns
        self._suspects = Suspects(objective)
        self._jumps = Jumps(objective, self._suspects)
        self._review = Review(objective, self._suspects, self._jumps)
        self._origin = np.zeros(self._unknowns.size)
        objective.calibrate(self._origin, ROUGH)
        self._start = objective.look(self._origin, MEDIUM)
        self._best = self._start
        """The best plausible state that has been announced."""
        self._latest = self._origin

    def solve(self) -> Solution:
        objective = self._objective
        objective.stop = self._stop
        try:
            x, converged = self._fit()
            before, after = self._start, objective.look(x, MEDIUM)
            if after.error > OBVIOUS_SHARE * before.error:
                before, after = self._judged(self._origin), self._judged(x)
            converged |= not _clear_gain(before, after)
        except Interrupted:
            objective.stop = lambda: False
            last = objective.look(self._review.plausible(self._latest), MEDIUM)
            best = min(self._best, last, key=lambda look: look.error)
            after = objective.look(without(best.x, self._review.unfounded(best)), MEDIUM)
            return Solution(objective, self._start, _if_clear(self._start, after), False, interrupted=True)
        return Solution(objective, before, _if_clear(before, after), converged)

    def _judged(self, x: Array) -> Look:
        self._objective.calibrate(x, CAREFUL)
        return self._objective.look(x, FINE)

    def _fit(self) -> tuple[Array, bool]:
        objective, review = self._objective, self._review
        self._progress(AT_TONES, "Fitting light and color")
        look = objective.look(self._origin, COARSE)
        tones = review.safe_tones(look) + review.seated_colors(look)
        look = anchored(objective, Descent(objective, tones).run(look, TONE_STEPS), lambda _: tones)
        self._keep(look)
        converged = False
        for number in range(MAX_PASSES):
            self._progress(AT_PASSES + (AT_REFINING - AT_PASSES) * number / MAX_PASSES, "Fitting camera, layout and lights")
            if number:
                if not self._explained(look):
                    objective.calibrate(look.x, ROUGH)
                objective.forget_noise()
                look = objective.look(look.x, MEDIUM)
            before = self._excess(look)
            if number and self._near_noise(look) and self._suspects.spotted(look):
                look = self._jumps.solids(look, self._suspects.solids(look, MOST_SEARCHED_FOR_SPOT, "jump"))
                self._keep(look)
            if not self._explained(look):
                look = self._pass(look, number)
            converged = self._explained(look) or (number >= THOROUGH_PASS and self._excess(look) > STALLED * before)
            if (converged and number) or objective.work > MAX_WORK:
                break
        self._progress(AT_REFINING, "Refining")
        if self._near_noise(look):  # Otherwise the target differs, and fading into it would be the gain.
            look = self._jumps.put_back(look)
        return review.plausible(self._refine(look.x)), converged

    def _refine(self, x: Array) -> Array:
        objective = self._objective
        look, jacobian = self._judged(x), Jacobian(objective)
        look = anchored(objective, without_needless_moves(objective, look), self._tones_and_changes)
        x = look.x
        done = look.error < NEGLIGIBLE_SHARE * self._start.error and not self._suspects.spotted(look)
        if not done and (x.any() or not self._explained(look)):
            look = Descent(objective, self._terms(look, thorough=False), jacobian).run(look, REFINE_STEPS, self._keep)
            self._keep(look)
        self._progress(AT_PRUNING, "Dropping needless changes")
        x = self._review.pruned(look.x)
        if not x.any():
            return x
        if self._excess(look) > MISMATCH * objective.noise(look).mean():
            # The target shows what this scene cannot, so more samples would add nothing.
            return self._restrained(x)
        changed = self._unknowns.active(look.x)
        details = close_ups(objective, look, changed) if objective.stage.exact else []
        if not set(self._unknowns.active(x)) <= {term for _, terms in details for term in terms}:
            look = objective.look(x, FINAL if objective.stage.exact else FINE)
            terms = self._unknowns.active(x) + self._suspects.tones(look)
            terms = [term for term in terms if not done or term.role in (*TONE_ROLES, "camera")]
            terms += [term for term in self._unknowns.terms if jacobian.holds(term, x)]
            look = Descent(objective, terms, jacobian).run(look, FINAL_STEPS, self._keep)
            self._keep(look)
            x = look.x
        for box, terms in details:
            self._latest = x = refined(objective, x, box, terms)
        return x

    def _restrained(self, x: Array) -> Array:
        """Take back what only disguises the solids that differ from the target's."""
        objective, review = self._objective, self._review
        x = review.proven_camera(review.proven_lens(review.proven_places(x)))
        barred = review.unfounded(objective.look(x, MEDIUM))
        look = objective.look(review.plausible(without(x, barred)), COARSE)
        return review.recolored(look, [term for term in self._suspects.tones(look) if term not in barred])

    def _pass(self, look: Look, number: int) -> Look:
        suspects, jumps = self._suspects, self._jumps
        if not self._near_noise(look):
            if number == 0:
                look = self._objective.look(self._find_camera(look.x), look.level)
            elif number == THOROUGH_PASS:
                look = self._start_over(look)
            look = jumps.counts(look)
            self._keep(look)
            look = jumps.solids(look, suspects.solids(look, MOST_SEARCHED, "jump"))
            self._keep(look)
            if number >= THOROUGH_PASS:
                look = self._scan(look)
                self._keep(look)
        look = Descent(self._objective, self._terms(look, thorough=number >= THOROUGH_PASS)).run(look, PASS_STEPS, self._keep)
        self._keep(look)
        return look

    def _scan(self, look: Look) -> Look:
        suspects, jumps = self._suspects, self._jumps
        for name in suspects.lights(look, MOST_SCANNED):
            look = jumps.best(look, jumps.lights(look.x, name), suspects.tones(look))
        for name in suspects.solids(look, MOST_SCANNED, "scan"):
            if name in self._unknowns.backdrops:
                continue
            terms = self._unknowns.having(*SOLID_ROLES, subject=name)
            for term in terms[:MOST_SCANNED_TERMS]:
                if term.aspect == "turn":
                    # A wrong turn may have been made up for by a wrong shape.
                    plain = without(look.x, [other for other in terms if other.aspect != "position"])
                    look = jumps.best(look, jumps.scan(plain, term), [], name)
                elif term.role == "shape" and len(term.index) == 1 and not term.whole:
                    look = jumps.best(look, jumps.scan(look.x, term), [], name)
        return look

    def _find_camera(self, x: Array) -> Array:
        """Outlines propose and renders advise. Pixels alone cannot decide while the light is still wrong."""
        objective, cameras = self._objective, self._unknowns.having("camera")
        # A camera that only creeps may be making up for something else, so it waits to compete with that.
        found = [
            (gain - CAMERA_MARGIN, state) for gain, state in self._jumps.cameras(x) if gain > CAMERA_MARGIN
        ]
        if not found:
            return x
        scored = []
        for gain, state in [(0, x), *found]:
            look = objective.look(state, COARSE)
            look = Descent(objective, self._review.safe_tones(look)).run(look, 2)
            look = Descent(objective, cameras + self._review.safe_tones(look)).run(look, 2)
            promise = Descent(objective, self._suspects.tones(look)).promise(look)
            scored.append((gain - COST_WEIGHT * np.log(promise + LEAST_PRICE), look.x if gain else x))
        return max(scored, key=lambda pair: pair[0])[1]

    def _start_over(self, look: Look) -> Look:
        """Solids may have moved to suit a wrong camera. Look for it again, now that the light is known."""
        objective, unknowns = self._objective, self._unknowns
        x = self._find_camera(plain := without(look.x, unknowns.having(*SOLID_ROLES)))
        moved = any(np.abs(x - plain)[term.index].max() > OTHER_CAMERA for term in unknowns.having("camera"))
        if not moved:
            return look
        other = objective.look(x, COARSE)
        other = self._jumps.solids(other, self._suspects.solids(other, MOST_SEARCHED, ""))
        other = Descent(objective, self._terms(other, thorough=False)).run(other, RESTART_STEPS)
        return min(look, objective.look(other.x, look.level), key=lambda one: one.cost)

    def _terms(self, look: Look, *, thorough: bool) -> list[Term]:
        """What has changed or was asked for, and what the remaining error points to."""
        unknowns, suspects = self._unknowns, self._suspects
        terms = []
        for name in suspects.lights(look, MOST_LIGHTS):
            terms += unknowns.having("light", subject=name)[:MOST_LIGHT_TERMS]
        for name in suspects.solids(look, MOST_SOLIDS, "probe"):
            terms += unknowns.having("placement", "shape", subject=name)[:MOST_SOLID_TERMS]
        for name in suspects.materials(look, MOST_MATERIALS, "probe"):
            terms += unknowns.having("material", subject=name)[:MOST_MATERIAL_TERMS]
        terms = [term for term in terms if term.penalty_weight <= (THOROUGH_WEIGHT if thorough else USUAL_WEIGHT)]
        requested = [term for term in unknowns.terms if term.requested]
        return unknowns.having("camera") + suspects.tones(look) + unknowns.active(look.x) + requested + terms

    def _tones_and_changes(self, look: Look) -> list[Term]:
        return self._suspects.tones(look) + self._unknowns.active(look.x)

    def _excess(self, look: Look) -> float:
        return look.error - self._objective.floor(look)

    def _near_noise(self, look: Look) -> bool:
        """What is left then is for derivatives to remove, unless it is all in one spot."""
        return self._excess(look) <= 0.5 * self._objective.noise(look).mean()

    def _explained(self, look: Look) -> bool:
        return self._excess(look) < EXPLAINED_SHARE * look.error + INVISIBLE

    def _keep(self, look: Look) -> None:
        """Remember a state, and announce it if it is clearly the best yet."""
        self._latest = look.x
        if look.error < PROMISING * self._best.error and look.level != FINAL:
            checked = self._objective.look(self._review.plausible(look.x), MEDIUM)
            if checked.error < ANNOUNCED * self._best.error and _clear_gain(self._best, checked):
                self._best = checked
                self._improved(self._unknowns.values(checked.x))


def _clear_gain(before: Look, after: Look) -> bool:
    return before.error - after.error > CLEAR_SHARE * before.error + CLEAR_AMOUNT


def _if_clear(before: Look, after: Look) -> Look:
    return after if _clear_gain(before, after) else before
