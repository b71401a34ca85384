"""Gauss-Newton steps on the terms that pay for themselves, each checked by a render."""

from collections.abc import Callable

import numpy as np

from .imaging import nearest, size_of
from .jacobian import Jacobian
from .objective import Look, Objective
from .protocol import Array
from .selection import Quadratic, solve
from .unknowns import TONE_ROLES, Term

# A term's price has three parts: this many times what it would gain from noise alone,
NOISE_PRICE = 3
# this share of the error in the place where it shows,
LOCAL_PRICE = 0.01
# and a cost too small to see.
LEAST_PRICE = 1.5e-7


def price(objective: Objective, look: Look, term: Term, footprint: Array) -> float:
    """What a term must gain. `footprint` is how strongly it shows at each pixel."""
    footprint = footprint.ravel().astype(float) + 1e-30
    local = footprint.sum() * (footprint @ look.costs.ravel()) / (footprint @ footprint) / footprint.size
    noise = footprint @ objective.noise(look).ravel() / footprint.sum()
    chance = len(term.index) * noise * look.target.correlation
    return term.reluctance * (NOISE_PRICE * chance + LOCAL_PRICE * local + LEAST_PRICE)


class Descent:
    """Improves on one level, over a fixed list of terms."""

    def __init__(self, objective: Objective, terms: list[Term], jacobian: Jacobian | None = None) -> None:
        self._objective, self._jacobian = objective, jacobian or Jacobian(objective)
        self._use(terms)

    def _use(self, terms: list[Term]) -> None:
        self._terms = list(dict.fromkeys(terms))
        self._index = np.concatenate([np.zeros(0, int), *(term.index for term in self._terms)])

    def model(self, look: Look) -> Quadratic:
        columns = self._jacobian.columns(look, self._terms)
        ends = np.cumsum([len(term.index) for term in self._terms])
        groups = np.split(np.arange(ends[-1]), ends[:-1])
        footprints = np.einsum("npc,npc->np", columns, columns)
        prices = np.array(
            [
                price(self._objective, look, term, footprints[group].sum(axis=0))
                for term, group in zip(self._terms, groups, strict=True)
            ]
        )
        root = np.sqrt(look.weight / look.residual.size).reshape(-1, 1)
        rows = (columns * root).reshape(len(columns), -1)
        gradient = rows @ (look.residual.reshape(-1, 3) * root).ravel()
        hessian = (rows @ rows.T).astype(float)
        # Single precision leaves the products slightly indefinite.
        hessian += np.diag(1e-5 * np.diag(hessian))
        prior = np.repeat(0.15 * prices, [len(group) for group in groups])
        return Quadratic(hessian, gradient.astype(float), look.x[self._index], prior, groups, prices)

    def propose(self, look: Look, model: Quadratic, caution: float = 1) -> Array:
        unknowns = self._objective.unknowns
        trust = [
            (
                1.0
                if term.role in TONE_ROLES
                else 0.8
                if term.role == "camera"
                else 3.5 * term.step * look.level.step
            )
            for term in self._terms
            for _ in term.index
        ]
        x = look.x.copy()
        x[self._index] = solve(
            model, unknowns.low[self._index], unknowns.high[self._index], np.array(trust) / caution
        )
        return x

    def promise(self, look: Look) -> float:
        """The cost, with prices, that one step is expected to reach."""
        if not self._terms:
            return look.cost
        model = self.model(look)
        z = self.propose(look, model, 0.5)[self._index]
        return look.cost - model.gain(z) + model.penalty(z)

    def run(self, look: Look, steps: int, keep: Callable[[Look], None] = lambda look: None) -> Look:
        for number in range(steps if self._terms else 0):
            better = self._step(look)
            if better is None:
                break
            gain, look = look.cost - better.cost, better
            keep(look)
            if number and gain < 0.03 * (look.cost - 0.9 * self._objective.noise(look).mean()):
                break
            # What needs renders and was not chosen at the first sight of it waits for the next survey.
            self._use(
                [
                    t
                    for t in self._terms
                    if t.role in (*TONE_ROLES, "camera")
                    or look.x[t.index].any()
                    or self._jacobian.holds(t, look.x)
                ]
            )
            if not self._terms:
                break
        return look

    def _without_harm(self, look: Look, trial: Look) -> Array:
        """Take back the rendered terms of the solids and materials on which the error rose."""
        stage, x = self._objective.stage, trial.x.copy()
        rise = nearest(trial.costs - look.costs, size_of(look.frame.objects))
        for term in self._terms:
            if term.role == "material":
                place = look.frame.materials == stage.material_ids[term.subject]
            elif term.role in ("placement", "shape") and term.subject in stage.things:
                ids = stage.things[term.subject].ids
                place = np.isin(look.frame.objects, ids) | np.isin(trial.frame.objects, ids)
            else:
                continue
            if rise[place].sum() > 0:
                x[term.index] = look.x[term.index]
        return x

    def _step(self, look: Look) -> Look | None:
        objective, model = self._objective, self.model(look)

        def total(state: Look) -> float:
            return state.cost + model.penalty(state.x[self._index])

        x = self.propose(look, model)
        z = x[self._index]
        expected = model.gain(z) + model.penalty(model.x) - model.penalty(z)
        if expected < model.prices.min() / 3:
            return None
        trial = objective.look(x, look.level)
        if total(look) - total(trial) < 0.3 * expected:
            # One wrong derivative can spoil the whole step, so try the part that did well, and a shorter step.
            retries = [self._without_harm(look, trial), np.where(x == 0, 0, 0.6 * look.x + 0.4 * x)]
            for retry in retries:
                if not np.array_equal(retry, x) and not np.array_equal(retry, look.x):
                    trial = min(trial, objective.look(retry, look.level), key=total)
            return trial if total(trial) < total(look) else None
        if total(look) - total(trial) > 1.25 * expected:
            # Noise in the derivatives and the robust loss both make steps too short.
            farther = np.where(x == 0, 0, x + 0.8 * (x - look.x)).clip(
                objective.unknowns.low, objective.unknowns.high
            )
            return min(trial, objective.look(farther, look.level), key=total)
        return trial
