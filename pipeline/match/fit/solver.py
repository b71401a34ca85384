"""The order of the fit: tones first, then geometry by search, then everything together, coarse to fine."""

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
        self._progress(0.02, "Fitting light and color")
        look = objective.look(self._origin, COARSE)
        tones = review.safe_tones(look) + review.seated_colors(look)
        look = anchored(objective, Descent(objective, tones).run(look, 4), lambda _: tones)
        self._keep(look)
        converged = False
        for number in range(MAX_PASSES):
            self._progress(0.1 + 0.6 * number / MAX_PASSES, "Fitting camera, layout and lights")
            if number:
                if not self._explained(look):
                    objective.calibrate(look.x, ROUGH)
                objective.forget_noise()
                look = objective.look(look.x, MEDIUM)
            before = self._excess(look)
            if number and self._near_noise(look) and self._suspects.spotted(look):
                look = self._jumps.solids(look, self._suspects.solids(look, 4, "jump"))
                self._keep(look)
            if not self._explained(look):
                look = self._pass(look, number)
            converged = self._explained(look) or (number >= 2 and self._excess(look) > 0.85 * before)
            if (converged and number) or objective.work > MAX_WORK:
                break
        self._progress(0.7, "Refining")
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
            look = Descent(objective, self._terms(look, thorough=False), jacobian).run(look, 4, self._keep)
            self._keep(look)
        self._progress(0.85, "Dropping needless changes")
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
            look = Descent(objective, terms, jacobian).run(look, 3, self._keep)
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
            elif number == 2:
                look = self._start_over(look)
            look = jumps.counts(look)
            self._keep(look)
            look = jumps.solids(look, suspects.solids(look, 8, "jump"))
            self._keep(look)
            if number >= 2:
                look = self._scan(look)
                self._keep(look)
        look = Descent(self._objective, self._terms(look, thorough=number >= 2)).run(look, 7, self._keep)
        self._keep(look)
        return look

    def _scan(self, look: Look) -> Look:
        suspects, jumps = self._suspects, self._jumps
        for name in suspects.lights(look, 2):
            look = jumps.best(look, jumps.lights(look.x, name), suspects.tones(look))
        for name in suspects.solids(look, 2, "scan"):
            if name in self._unknowns.backdrops:
                continue
            terms = self._unknowns.having(*SOLID_ROLES, subject=name)
            for term in terms[:12]:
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
            scored.append((gain - 0.3 * np.log(promise + LEAST_PRICE), look.x if gain else x))
        return max(scored, key=lambda pair: pair[0])[1]

    def _start_over(self, look: Look) -> Look:
        """Solids may have moved to suit a wrong camera. Look for it again, now that the light is known."""
        objective, unknowns = self._objective, self._unknowns
        x = self._find_camera(plain := without(look.x, unknowns.having(*SOLID_ROLES)))
        moved = any(np.abs(x - plain)[term.index].max() > 0.2 for term in unknowns.having("camera"))
        if not moved:
            return look
        other = objective.look(x, COARSE)
        other = self._jumps.solids(other, self._suspects.solids(other, 8, ""))
        other = Descent(objective, self._terms(other, thorough=False)).run(other, 5)
        return min(look, objective.look(other.x, look.level), key=lambda one: one.cost)

    def _terms(self, look: Look, *, thorough: bool) -> list[Term]:
        """What has changed or was asked for, and what the remaining error points to."""
        unknowns, suspects = self._unknowns, self._suspects
        terms = []
        for name in suspects.lights(look, 4):
            terms += unknowns.having("light", subject=name)[:10]
        for name in suspects.solids(look, 6, "probe"):
            terms += unknowns.having("placement", "shape", subject=name)[:20]
        for name in suspects.materials(look, 12, "probe"):
            terms += unknowns.having("material", subject=name)[:16]
        terms = [term for term in terms if term.penalty_weight <= (8 if thorough else 2)]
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
        return self._excess(look) < 0.1 * look.error + 10 * LEAST_PRICE

    def _keep(self, look: Look) -> None:
        """Remember a state, and announce it if it is clearly the best yet."""
        self._latest = look.x
        if look.error < 0.8 * self._best.error and look.level != FINAL:
            checked = self._objective.look(self._review.plausible(look.x), MEDIUM)
            if checked.error < 0.9 * self._best.error and _clear_gain(self._best, checked):
                self._best = checked
                self._improved(self._unknowns.values(checked.x))


def _clear_gain(before: Look, after: Look) -> bool:
    return before.error - after.error > CLEAR_SHARE * before.error + CLEAR_AMOUNT


def _if_clear(before: Look, after: Look) -> Look:
    return after if _clear_gain(before, after) else before
