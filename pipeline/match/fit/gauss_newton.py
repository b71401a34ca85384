"""Gauss-Newton steps on the terms that pay for themselves, each checked by a render."""

from collections.abc import Callable, Iterator

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import nearest, size_of
from .jacobian import Jacobian
from .objective import Evaluation, Objective
from .parameters import ScalarParameter
from .stepwise_regression import QuadraticModel, solve
from .unknowns import TONE_ROLES, Term

# A term's penalty has three parts: this many times what it would gain from noise alone,
NOISE_PENALTY = 3
# this share of the error in the place where it shows,
LOCAL_PENALTY = 0.01
# and a cost too small to see.
LEAST_PENALTY = 1.5e-7
# What an ordinary change costs, as a share of the misfit where it shows.
PRIORS = {"camera": 0.04, "lamp": 0.002, "exposure": 0.004, "light": 0.005, "position": 0.003}
PRIOR = 0.02
# The share of a term's penalty that also pulls it back, so that no direction is left undetermined.
RIDGE = 0.15
# In normalised coordinates for the camera, and in probe steps for rendered terms.
CAMERA_TRUST, PROBE_TRUST = 0.8, 3.5
# Single precision leaves the Hessian slightly indefinite, so its diagonal grows by this share.
DAMPING = 1e-5
# A prediction may step farther than a real step: the trust region is divided by this.
PREDICTION_SHRINKAGE = 0.4
# Descent ends when a step gains less than this share of the cost above most of the noise.
LEAST_GAIN, NOISE_SHARE = 0.03, 0.9
# The shares of a failed step that are tried again. Terms below `SMALL` may be dropped even by these.
HALF_STEP, SHORT_STEP, SMALL = 0.45, 0.15, 0.1
# A step is not tried if it is expected to gain less than the cheapest term's penalty over this.
WORTHWHILE_DIVISOR = 3
# Ratios of the real gain to the expected: below the first a step has failed, above the second a retry is
# good enough, and above the third a longer step is tried, which goes this much farther.
FAILED, ACCEPTED, EXCEEDED, EXTRAPOLATION = 0.3, 0.15, 1.25, 0.8


def misfit(objective: Objective, current: Evaluation, footprint: Array) -> float:
    """The cost, beyond noise, in the place where something shows. `footprint` is how strongly it does."""
    footprint = footprint.ravel().astype(float) + 1e-30
    excess = max(0, footprint @ (current.costs - objective.noise(current)).ravel())
    return footprint.sum() * excess / (footprint @ footprint) / footprint.size


def sparsity_penalty(objective: Objective, current: Evaluation, term: Term, footprint: Array) -> float:
    """The sparsity penalty: what a term must take off the cost to change at all."""
    noise = footprint.ravel() @ objective.noise(current).ravel() / (footprint.sum() + 1e-30)
    chance = len(term.index) * noise * current.target.correlation
    return term.penalty_weight * (
        NOISE_PENALTY * chance + LOCAL_PENALTY * misfit(objective, current, footprint) + LEAST_PENALTY
    )


def _prior(objective: Objective, current: Evaluation, term: Term, footprint: Array) -> float:
    """The pull back to the scene as found. It is strong where the target cannot be matched."""
    weight = PRIORS.get(term.role, PRIORS.get(term.aspect, PRIOR))
    return weight * min(1, term.penalty_weight) * misfit(objective, current, footprint)


def _trust(term: Term, current: Evaluation) -> float:
    """The radius of the trust region: how far a derivative holds."""
    if term.role in TONE_ROLES:
        assert isinstance(term.parameter, ScalarParameter)
        return 1 / term.parameter.unit
    return CAMERA_TRUST if term.role == "camera" else PROBE_TRUST * term.step * current.level.step


class GaussNewton:
    """Improves on one level, over a fixed list of terms."""

    def __init__(self, objective: Objective, terms: list[Term], jacobian: Jacobian | None = None) -> None:
        self._objective, self._jacobian = objective, jacobian or Jacobian(objective)
        self._use(terms)

    def _use(self, terms: list[Term]) -> None:
        self._terms = [term for term in dict.fromkeys(terms) if not term.whole]
        self._index = np.concatenate([np.zeros(0, int), *(term.index for term in self._terms)])

    def model(self, current: Evaluation) -> QuadraticModel:
        return self._model(current, self._jacobian.columns(current, self._terms))

    def _model(self, current: Evaluation, columns: Array) -> QuadraticModel:
        ends = np.cumsum([len(term.index) for term in self._terms])
        groups = np.split(np.arange(ends[-1]), ends[:-1])
        squares = np.einsum("npc,npc->np", columns, columns)
        places = [(term, squares[group].sum(axis=0)) for term, group in zip(self._terms, groups, strict=True)]
        penalties, priors = (
            np.array([rule(self._objective, current, term, footprint) for term, footprint in places])
            for rule in (sparsity_penalty, _prior)
        )
        root = np.sqrt(current.weight / current.residual.size).reshape(-1, 1)
        rows = (columns * root).reshape(len(columns), -1)
        gradient = rows @ (current.residual.reshape(-1, 3) * root).ravel()
        hessian = (rows @ rows.T).astype(float)
        hessian += np.diag(DAMPING * np.diag(hessian))
        prior = np.repeat(RIDGE * penalties + priors, [len(group) for group in groups])
        return QuadraticModel(
            hessian, gradient.astype(float), current.x[self._index], prior, groups, penalties
        )

    def propose(self, current: Evaluation, model: QuadraticModel, shrinkage: float = 1) -> Array:
        unknowns = self._objective.unknowns
        trust = [_trust(term, current) for term in self._terms for _ in term.index]
        x = current.x.copy()
        x[self._index] = solve(
            model, unknowns.low[self._index], unknowns.high[self._index], np.array(trust) / shrinkage
        )
        return x

    def predicted_cost(self, current: Evaluation) -> float:
        """The cost, with penalties, that one step is expected to reach."""
        if not self._terms:
            return current.cost
        columns = self._jacobian.columns(current, self._terms)
        model = self._model(current, columns)
        z = self.propose(current, model, PREDICTION_SHRINKAGE)[self._index]
        residual = current.residual.reshape(-1, 3) - np.tensordot(
            (z - model.x).astype(np.float32), columns, 1
        )
        return float(current.level.loss((residual**2).mean(axis=-1))[0].mean()) + model.penalty(z)

    def run(
        self, current: Evaluation, steps: int, keep: Callable[[Evaluation], None] = lambda one: None
    ) -> Evaluation:
        for number in range(steps if self._terms else 0):
            better = self._step(current)
            if better is None:
                break
            gain, current = current.cost - better.cost, better
            keep(current)
            if number and gain < LEAST_GAIN * (
                current.cost - NOISE_SHARE * self._objective.noise(current).mean()
            ):
                break
            # What needs renders and was not chosen at the first sight of it waits for the next pass.
            self._use(
                [
                    t
                    for t in self._terms
                    if t.role in (*TONE_ROLES, "camera")
                    or current.x[t.index].any()
                    or self._jacobian.holds(t, current.x)
                ]
            )
            if not self._terms:
                break
        return current

    def _retries(self, current: Evaluation, trial: Evaluation) -> Iterator[Array]:
        x = self._without_harm(current, trial)
        # A short step may not drop a term, since that is a long step for the term.
        yield np.where((x == 0) & (np.abs(current.x) < SMALL), 0, (1 - HALF_STEP) * current.x + HALF_STEP * x)
        yield x
        yield (1 - SHORT_STEP) * current.x + SHORT_STEP * x
        tones = [term for term in self._terms if term.role in TONE_ROLES]
        if 0 < len(tones) < len(self._terms):
            gauss_newton = GaussNewton(self._objective, tones)
            yield gauss_newton.propose(current, gauss_newton.model(current))

    def _without_harm(self, current: Evaluation, trial: Evaluation) -> Array:
        """Take back the rendered terms of the solids and materials on which the error rose."""
        stage, x = self._objective.stage, trial.x.copy()
        rise = nearest(trial.costs - current.costs, size_of(current.frame.objects))
        for term in self._terms:
            if term.role == "material":
                place = current.frame.materials == stage.material_ids[term.subject]
            elif term.role in ("placement", "shape") and term.subject in stage.scene_objects:
                ids = stage.scene_objects[term.subject].ids
                place = np.isin(current.frame.objects, ids) | np.isin(trial.frame.objects, ids)
            else:
                continue
            if rise[place].sum() > 0:
                x[term.index] = current.x[term.index]
        return x

    def _step(self, current: Evaluation) -> Evaluation | None:
        objective, model = self._objective, self.model(current)

        def total(state: Evaluation) -> float:
            return state.cost + model.penalty(state.x[self._index])

        x = self.propose(current, model)
        z = x[self._index]
        expected = model.gain(z) + model.penalty(model.x) - model.penalty(z)
        if expected < model.penalties.min() / WORTHWHILE_DIVISOR:
            return None
        trial = objective.evaluate(x, current.level)
        if total(current) - total(trial) < FAILED * expected:
            # One wrong derivative can spoil a whole step, so try its parts and shorter ones.
            for retry in self._retries(current, trial):
                if not np.array_equal(retry, x) and not np.array_equal(retry, current.x):
                    trial = min(trial, objective.evaluate(retry, current.level), key=total)
                # Steps at the level of the noise are not worth many renders.
                if (
                    total(current) - total(trial) > ACCEPTED * expected
                    or expected < LEAST_GAIN * current.cost
                ):
                    break
            return trial if total(trial) < total(current) else None
        if total(current) - total(trial) > EXCEEDED * expected:
            # Noise in the derivatives and the robust loss both make steps too short.
            farther = np.where(x == 0, 0, x + EXTRAPOLATION * (x - current.x)).clip(
                objective.unknowns.low, objective.unknowns.high
            )
            return min(trial, objective.evaluate(farther, current.level), key=total)
        return trial
