"""Solves the lights for a target with other geometry, by Gauss-Newton steps on the appearance distance.

Light adds up, and a render holds each lamp's share apart. So levels and colours need no further renders, and
one render gives a derivative for every lamp at once.
"""

from itertools import zip_longest

import numpy as np

from ...geometry.arrays import Array
from ...vision import appearance
from ...vision.imaging import resize, sized
from .objective import FINE, Evaluation, Objective
from .parameters import ScalarParameter
from .protocol import RenderRequest
from .stepwise_regression import QuadraticModel, solve
from .unknowns import Term

# As shares of the distance at the start: what a change must gain, and what one of ordinary size costs.
# Moving a lamp can mimic almost anything, and exposure also dims whatever glows, so these need more proof.
PENALTIES = {"lamp": 0.001, "exposure": 0.01, "light": 0.01}
PRIOR = 0.0007
# The same for the colour that a builder gave to the sun or the sky. Small errors in the colours of surfaces
# would turn it greyer, and judges then miss the target's time of day.
DAYLIGHT_COLOR_PENALTY = 0.12
# How often the lamps' places are probed, and the steps taken on the linear model each time.
PROBINGS, STEPS = 5, 4
# No probing follows one that gained less than this share.
WORTH_ANOTHER = 0.01
STEP_SHARES = (1, 0.5, 0.25)
# How far a rendered derivative is trusted, in its probe's steps.
TRUSTED_STEPS = 2
DELTA = 0.02
PROBE_SEED = 3


def relit(objective: Objective, x: Array, lights: list[str], *, built: bool) -> Array:
    """The state with the best level and colour of every lamp, and the best place and size of these."""
    unknowns, current = objective.unknowns, objective.evaluate(x, FINE)
    levels = unknowns.having("lamp", "exposure")
    places = [
        term
        for name in lights
        for term in unknowns.having("light", subject=name)
        if name and name in current.frame.lamps and "energy" not in term.aspect and "color" not in term.aspect
    ]
    cost = _RelightingCost(objective, current, levels + places, built=built)
    for _ in range(PROBINGS if levels + places else 0):
        proposal = _LinearLightModel(objective, current, levels, places).minimized(cost)
        trial = objective.evaluate(proposal, FINE)
        if cost.of(trial) >= cost.of(current):
            trial = objective.evaluate((proposal + current.x) / 2, FINE)
        gain = 1 - cost.of(trial) / cost.of(current)
        current = trial if gain > 0 else current
        if gain < WORTH_ANOTHER:
            break
    return current.x


class _RelightingCost:
    """The appearance distance, plus a penalty for each change and a pull towards the scene as found."""

    def __init__(self, objective: Objective, start: Evaluation, terms: list[Term], *, built: bool) -> None:
        self.terms, self._wanted = terms, appearance.features(objective.target(FINE).display)
        self.index = np.concatenate([np.zeros(0, int), *(term.index for term in terms)])
        self._groups = np.split(np.arange(len(self.index)), np.cumsum([len(t.index) for t in terms])[:-1])
        scale = float((self.residual(start.display) ** 2).sum())
        suns = {name for name, obj in objective.stage.scene_objects.items() if obj.light_type == "SUN"}
        daylight = {"", *suns} if built and suns else set()
        shares = [
            DAYLIGHT_COLOR_PENALTY
            if term.subject in daylight and "color" in term.aspect and not term.requested
            else term.penalty_weight * PENALTIES[term.role]
            for term in terms
        ]
        self._penalties = scale * np.array(shares)
        self._prior = np.full(len(self.index), PRIOR * scale)

    def residual(self, display: Array) -> Array:
        return self._wanted - appearance.features(display)

    def quadratic(self, x: Array, residual: Array, derivatives: Array) -> QuadraticModel:
        hessian, gradient = derivatives @ derivatives.T, derivatives @ residual
        return QuadraticModel(hessian, gradient, x[self.index], self._prior, self._groups, self._penalties)

    def total(self, x: Array, display: Array) -> float:
        penalty = self._prior @ x[self.index] ** 2 + self._penalties @ [x[t.index].any() for t in self.terms]
        return float((self.residual(display) ** 2).sum() + penalty)

    def of(self, current: Evaluation) -> float:
        return self.total(current.x, current.display)


class _LinearLightModel:
    """Predicts the picture for lamps near those of one render."""

    def __init__(
        self, objective: Objective, current: Evaluation, levels: list[Term], places: list[Term]
    ) -> None:
        self._objective, self._rendered, self._levels = objective, current, levels
        self._shares = {name: current.reduced(image) for name, image in current.frame.lamps.items()}
        self._unshared = current.linear - sum(self._shares.values())
        self._offset = current.display - objective.stage.view(current.linear)
        self._derivatives = self._probe(places)

    def _probe(self, places: list[Term]) -> dict[str, dict[int, Array]]:
        """For each lamp, how its share changes with each coordinate of its place and size."""
        objective, current = self._objective, self._rendered
        nudges: dict[str, list[tuple[int, float]]] = {}
        for term in places:
            for index in term.index:
                has_room = current.x[index] + term.step <= objective.unknowns.high[index]
                nudges.setdefault(term.subject, []).append((index, term.step if has_room else -term.step))
        derivatives: dict[str, dict[int, Array]] = {name: {} for name in nudges}
        request = RenderRequest(sized(objective.aspect, FINE.probe), PROBE_SEED, steady=True)
        size = current.target.size
        base = objective.render(current.x, request).lamps if nudges else {}
        for together in zip_longest(*nudges.values()):
            batch = {name: nudge for name, nudge in zip(nudges, together, strict=True) if nudge}
            x = current.x.copy()
            for index, step in batch.values():
                x[index] += step
            lamps = objective.render(x, request).lamps
            for name, (index, step) in batch.items():
                derivatives[name][index] = current.reduced(resize(lamps[name] - base[name], size)) / step
        return derivatives

    def display(self, x: Array) -> Array:
        rendered, exposure = self._rendered.x, 1.0
        shares = dict(self._shares)
        for name, derivatives in self._derivatives.items():
            for index, derivative in derivatives.items():
                if x[index] != rendered[index]:
                    shares[name] = shares[name] + float(x[index] - rendered[index]) * derivative
        for term in self._levels:
            assert isinstance(term.parameter, ScalarParameter)
            now, then = (term.parameter.value(state[term.span]).astype(np.float32) for state in (x, rendered))
            if term.role == "exposure":
                exposure = 2 ** float(now[0] - then[0])
            elif (now != then).any():
                shares[term.subject] = shares[term.subject] * (now / np.maximum(then, 1e-6))
        return self._objective.stage.view((self._unshared + sum(shares.values())) * exposure) + self._offset

    def minimized(self, cost: _RelightingCost) -> Array:
        unknowns, index, x = self._objective.unknowns, cost.index, self._rendered.x
        low, high, trust = unknowns.low.copy(), unknowns.high.copy(), np.zeros(len(x))
        for term in cost.terms:
            if term in self._levels:
                assert isinstance(term.parameter, ScalarParameter)
                trust[term.index] = 1 / term.parameter.unit
            else:
                trust[term.index] = reach = TRUSTED_STEPS * term.step
                low[term.index] = np.maximum(low[term.index], x[term.index] - reach)
                high[term.index] = np.minimum(high[term.index], x[term.index] + reach)
        for _ in range(STEPS):
            display = self.display(x)
            residual, rows = cost.residual(display), []
            for coordinate in index:
                nudged = x.copy()
                nudged[coordinate] += (delta := DELTA if x[coordinate] + DELTA < high[coordinate] else -DELTA)
                rows.append((residual - cost.residual(self.display(nudged))) / delta)
            goal = x.copy()
            goal[index] = solve(
                cost.quadratic(x, residual, np.array(rows, float)), low[index], high[index], trust[index]
            )
            best = min(
                (x + share * (goal - x) for share in STEP_SHARES),
                key=lambda z: cost.total(z, self.display(z)),
            )
            if cost.total(best, self.display(best)) >= cost.total(x, display):
                break
            x = best
        return x
