"""Gauss-Newton steps on the terms that pay for themselves, each checked by a render."""

from collections.abc import Callable, Iterator

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import nearest, size_of
from .jacobian import Jacobian
from .objective import Look, Objective
from .parameters import ScalarParameter
from .stepwise_regression import Quadratic, solve
from .unknowns import TONE_ROLES, Term

# A term's penalty has three parts: this many times what it would gain from noise alone,
NOISE_PRICE = 3
# this share of the error in the place where it shows,
LOCAL_PRICE = 0.01
# and a cost too small to see.
LEAST_PRICE = 1.5e-7
# What an ordinary change costs, as a share of the misfit where it shows.
PRIORS = {"camera": 0.04, "lamp": 0.002, "exposure": 0.004, "light": 0.005, "position": 0.003}
PRIOR = 0.02
# The share of a term's price that also pulls it back, so that no direction is left undetermined.
RIDGE = 0.15
# In normalised coordinates for the camera, and in probe steps for rendered terms.
CAMERA_TRUST, PROBE_TRUST = 0.8, 3.5
# Single precision leaves the Hessian slightly indefinite, so its diagonal grows by this share.
DAMPING = 1e-5
# A prediction may step farther than a real step: the trust region is divided by this.
PREDICTION_CAUTION = 0.4
# Descent ends when a step gains less than this share of the cost above most of the noise.
LEAST_GAIN, NOISE_SHARE = 0.03, 0.9
# The shares of a failed step that are tried again. Terms below `SMALL` may be dropped even by these.
HALF_STEP, SHORT_STEP, SMALL = 0.45, 0.15, 0.1
# A step is not tried if it is expected to gain less than the cheapest term's price over this.
WORTHWHILE_DIVISOR = 3
# Ratios of the real gain to the expected: below the first a step has failed, above the second a retry is
# good enough, and above the third a longer step is tried, which goes this much farther.
FAILED, ACCEPTED, EXCEEDED, EXTRAPOLATION = 0.3, 0.15, 1.25, 0.8


def misfit(objective: Objective, look: Look, footprint: Array) -> float:
    """The cost, beyond noise, in the place where something shows. `footprint` is how strongly it does."""
    footprint = footprint.ravel().astype(float) + 1e-30
    excess = max(0, footprint @ (look.costs - objective.noise(look)).ravel())
    return footprint.sum() * excess / (footprint @ footprint) / footprint.size


def price(objective: Objective, look: Look, term: Term, footprint: Array) -> float:
    """The sparsity penalty: what a term must take off the cost to change at all."""
    noise = footprint.ravel() @ objective.noise(look).ravel() / (footprint.sum() + 1e-30)
    chance = len(term.index) * noise * look.target.correlation
    return term.penalty_weight * (
        NOISE_PRICE * chance + LOCAL_PRICE * misfit(objective, look, footprint) + LEAST_PRICE
    )


def _prior(objective: Objective, look: Look, term: Term, footprint: Array) -> float:
    """The pull back to the scene as found. It is strong where the target cannot be matched."""
    weight = PRIORS.get(term.role, PRIORS.get(term.aspect, PRIOR))
    return weight * min(1, term.penalty_weight) * misfit(objective, look, footprint)


def _trust(term: Term, look: Look) -> float:
    """The radius of the trust region: how far a derivative holds."""
    if term.role in TONE_ROLES:
        assert isinstance(term.chart, ScalarParameter)
        return 1 / term.chart.unit
    return CAMERA_TRUST if term.role == "camera" else PROBE_TRUST * term.step * look.level.step


class Descent:
    """Improves on one level, over a fixed list of terms."""

    def __init__(self, objective: Objective, terms: list[Term], jacobian: Jacobian | None = None) -> None:
        self._objective, self._jacobian = objective, jacobian or Jacobian(objective)
        self._use(terms)

    def _use(self, terms: list[Term]) -> None:
        self._terms = [term for term in dict.fromkeys(terms) if not term.whole]
        self._index = np.concatenate([np.zeros(0, int), *(term.index for term in self._terms)])

    def model(self, look: Look) -> Quadratic:
        return self._model(look, self._jacobian.columns(look, self._terms))

    def _model(self, look: Look, columns: Array) -> Quadratic:
        ends = np.cumsum([len(term.index) for term in self._terms])
        groups = np.split(np.arange(ends[-1]), ends[:-1])
        squares = np.einsum("npc,npc->np", columns, columns)
        places = [(term, squares[group].sum(axis=0)) for term, group in zip(self._terms, groups, strict=True)]
        prices, priors = (
            np.array([rule(self._objective, look, term, footprint) for term, footprint in places])
            for rule in (price, _prior)
        )
        root = np.sqrt(look.weight / look.residual.size).reshape(-1, 1)
        rows = (columns * root).reshape(len(columns), -1)
        gradient = rows @ (look.residual.reshape(-1, 3) * root).ravel()
        hessian = (rows @ rows.T).astype(float)
        hessian += np.diag(DAMPING * np.diag(hessian))
        prior = np.repeat(RIDGE * prices + priors, [len(group) for group in groups])
        return Quadratic(hessian, gradient.astype(float), look.x[self._index], prior, groups, prices)

    def propose(self, look: Look, model: Quadratic, caution: float = 1) -> Array:
        unknowns = self._objective.unknowns
        trust = [_trust(term, look) for term in self._terms for _ in term.index]
        x = look.x.copy()
        x[self._index] = solve(
            model, unknowns.low[self._index], unknowns.high[self._index], np.array(trust) / caution
        )
        return x

    def promise(self, look: Look) -> float:
        """The cost, with prices, that one step is expected to reach."""
        if not self._terms:
            return look.cost
        columns = self._jacobian.columns(look, self._terms)
        model = self._model(look, columns)
        z = self.propose(look, model, PREDICTION_CAUTION)[self._index]
        residual = look.residual.reshape(-1, 3) - np.tensordot((z - model.x).astype(np.float32), columns, 1)
        return float(look.level.loss((residual**2).mean(axis=-1))[0].mean()) + model.penalty(z)

    def run(self, look: Look, steps: int, keep: Callable[[Look], None] = lambda look: None) -> Look:
        for number in range(steps if self._terms else 0):
            better = self._step(look)
            if better is None:
                break
            gain, look = look.cost - better.cost, better
            keep(look)
            if number and gain < LEAST_GAIN * (look.cost - NOISE_SHARE * self._objective.noise(look).mean()):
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

    def _retries(self, look: Look, trial: Look) -> Iterator[Array]:
        x = self._without_harm(look, trial)
        # A short step may not drop a term, since that is a long step for the term.
        yield np.where((x == 0) & (np.abs(look.x) < SMALL), 0, (1 - HALF_STEP) * look.x + HALF_STEP * x)
        yield x
        yield (1 - SHORT_STEP) * look.x + SHORT_STEP * x
        tones = [term for term in self._terms if term.role in TONE_ROLES]
        if 0 < len(tones) < len(self._terms):
            descent = Descent(self._objective, tones)
            yield descent.propose(look, descent.model(look))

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
        if expected < model.prices.min() / WORTHWHILE_DIVISOR:
            return None
        trial = objective.look(x, look.level)
        if total(look) - total(trial) < FAILED * expected:
            # One wrong derivative can spoil a whole step, so try its parts and shorter ones.
            for retry in self._retries(look, trial):
                if not np.array_equal(retry, x) and not np.array_equal(retry, look.x):
                    trial = min(trial, objective.look(retry, look.level), key=total)
                # Steps at the level of the noise are not worth many renders.
                if total(look) - total(trial) > ACCEPTED * expected or expected < LEAST_GAIN * look.cost:
                    break
            return trial if total(trial) < total(look) else None
        if total(look) - total(trial) > EXCEEDED * expected:
            # Noise in the derivatives and the robust loss both make steps too short.
            farther = np.where(x == 0, 0, x + EXTRAPOLATION * (x - look.x)).clip(
                objective.unknowns.low, objective.unknowns.high
            )
            return min(trial, objective.look(farther, look.level), key=total)
        return trial
