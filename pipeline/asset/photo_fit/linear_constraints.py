"""Soft linear constraints on a vector, as sparse, iteratively reweighted least squares."""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array

# A constraint's error follows Student's t. The fewer its degrees of freedom, the sooner evidence wins.
GAUSSIAN = 1e6  # what must hold
ESTIMATE = 5.0  # a number that was guessed, and may be far off
CONVENTION = 3.0  # what holds for most objects and photos, and for the rest not at all

_ESTIMATE_LOOSENING = 0.4  # the power of a loosening that an estimate takes; a convention takes all of it
# Added to the normal matrix's diagonal, so that an unknown that nothing constrains stays where it is.
_DAMPING, _RELATIVE_DAMPING = 1e-4, 1e-12


class LinearConstraint(NamedTuple):
    """A weighted sum of the vector's entries equals `target`, or with `at_most`, does not exceed it."""

    weights: dict[int, float]
    """By index into the vector."""
    target: float
    sigma: float
    dof: float
    """The degrees of freedom of its error's distribution."""
    at_most: bool


class LinearConstraints:
    def __init__(self, constraints: list[LinearConstraint], count: int) -> None:
        """`count` is the vector's length."""
        self._count = count
        _, *columns = zip(*constraints, strict=True)
        self._targets, self._sigmas, self._dofs, self._at_most = map(np.array, columns)
        self._loosening_powers = np.select(
            [self._dofs == CONVENTION, self._dofs == ESTIMATE], [1, _ESTIMATE_LOOSENING], 0
        )
        # The Jacobian's nonzero entries, and their products, which add up to the normal matrix.
        terms = [(row, *term) for row, one in enumerate(constraints) for term in one.weights.items()]
        self._rows, self._slots, self._weights = map(np.array, zip(*terms, strict=True))
        pairs = [
            (row, a * count + b, weight * other)
            for row, a, weight in terms
            for b, other in constraints[row].weights.items()
        ]
        self._pair_rows, self._cells, self._products = map(np.array, zip(*pairs, strict=True))

    def cost(self, state: Array) -> float:
        """The negative log-probability, in nats."""
        _, _, squares = self._residuals(state, 1)
        return float(self._dofs @ np.log1p(squares) / 2)

    def equations(self, state: Array, loosening: float) -> tuple[Array, Array]:
        """The damped normal matrix and the gradient. `loosening` widens estimates and conventions."""
        errors, precision, squares = self._residuals(state, loosening)
        weights, count = precision / (1 + squares), self._count
        normal = np.bincount(self._cells, self._products * weights[self._pair_rows], count**2)
        normal[:: count + 1] += _DAMPING + _RELATIVE_DAMPING * normal[:: count + 1]
        gradient = np.bincount(self._slots, self._weights * (weights * errors)[self._rows], count)
        return normal.reshape(count, count), gradient

    def _residuals(self, state: Array, loosening: float) -> tuple[Array, Array, Array]:
        """Each constraint's error, its precision, and its squared z-score per degree of freedom."""
        sums = np.bincount(self._rows, self._weights * state[self._slots], len(self._targets))
        errors = sums - self._targets
        active = ~self._at_most | (errors > 0)
        precision = active / (self._sigmas * loosening**self._loosening_powers) ** 2
        return errors, precision, errors**2 * precision / self._dofs
