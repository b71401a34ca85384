"""Levenberg-Marquardt under Gaussian priors, for many small problems at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array

Residuals = Callable[[Array], Array]
"""From states [..., problem, unknown] to errors [..., problem, residual], in standard deviations."""

_STEP = 1e-6  # of the finite differences, in prior standard deviations
_FIRST_DAMPING, _DAMPING_FACTOR = 1e-4, 8
_CONVERGED = 1e-3  # nats: a smaller change of cost ends the search


class GaussianPrior(NamedTuple):
    """Each is [problem, unknown], or broadcasts to that. A standard deviation of 0 fixes an unknown."""

    means: Array
    sigmas: Array

    def whitened(self, states: Array) -> Array:
        return (states - self.means) / np.where(self.sigmas > 0, self.sigmas, np.inf)


class Posterior(NamedTuple):
    """The Laplace approximation of each problem."""

    states: Array
    covariances: Array
    complexities: Array
    """Nats by which the prior and the Occam factor count against it."""
    costs: Array
    """Those and the residuals: the negative log evidence, by which different priors can be compared."""


def minimize(residuals: Residuals, starts: Array, prior: GaussianPrior, steps: int) -> Posterior:
    identity = np.eye(starts.shape[-1])
    probes = np.vstack([0 * identity[0], _STEP * identity])[:, None]

    def linearized(whitened: Array) -> tuple[Array, Array, Array]:
        errors = residuals(prior.means + prior.sigmas * (whitened + probes))
        jacobian = ((errors[1:] - errors[0]) / _STEP).transpose(1, 0, 2)
        cost = ((errors[0] ** 2).sum(-1) + (whitened**2).sum(-1)) / 2
        gradient = (jacobian @ errors[0][..., None])[..., 0] + whitened
        return cost, gradient, jacobian @ jacobian.transpose(0, 2, 1) + identity

    whitened = prior.whitened(starts)
    cost, gradient, hessian = linearized(whitened)
    damping = np.full(len(starts), _FIRST_DAMPING)
    for _ in range(steps):
        damped = hessian * (1 + damping[:, None, None] * identity)
        tried = whitened - np.linalg.solve(damped, gradient[..., None])[..., 0]
        new_cost, new_gradient, new_hessian = linearized(tried)
        better, change = new_cost < cost, np.abs(new_cost - cost).max()
        whitened[better], cost[better] = tried[better], new_cost[better]
        gradient[better], hessian[better] = new_gradient[better], new_hessian[better]
        damping *= np.where(better, 1 / _DAMPING_FACTOR, _DAMPING_FACTOR)
        if change < _CONVERGED:
            break
    occam = np.linalg.slogdet(hessian)[1] / 2
    covariances = np.linalg.inv(hessian) * prior.sigmas[..., None] * prior.sigmas[..., None, :]
    states = prior.means + prior.sigmas * whitened
    return Posterior(states, covariances, occam + (whitened**2).sum(-1) / 2, occam + cost)
