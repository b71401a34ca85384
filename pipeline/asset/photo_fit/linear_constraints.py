"""Linear statements about a vector, each with a tolerance, as sparse least squares."""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array

# Each statement is a Student's t with these degrees of freedom: the lower, the sooner evidence overrules it.
GAUSSIAN, GUESS, HABIT = 1e6, 5.0, 3.0


class Statement(NamedTuple):
    """A weighted sum of the vector's slots is `target`, or with `ceiling`, at most that."""

    weights: dict[int, float]
    target: float
    sigma: float
    tail: float
    ceiling: bool


class LinearConstraints:
    def __init__(self, said: list[Statement], count: int) -> None:
        self._count = count
        _, *columns = zip(*said, strict=True)
        self._targets, self._sigmas, self._tails, self._ceilings = map(np.array, columns)
        self._yielding = np.select([self._tails == HABIT, self._tails == GUESS], [1, 0.4], 0)
        terms = [(row, *term) for row, one in enumerate(said) for term in one.weights.items()]
        self._rows, self._slots, self._weights = map(np.array, zip(*terms, strict=True))
        pairs = [
            (row, a * count + b, weight * other)
            for row, a, weight in terms
            for b, other in said[row].weights.items()
        ]
        self._pair_rows, self._cells, self._products = map(np.array, zip(*pairs, strict=True))

    def cost(self, state: Array) -> float:
        """In nats."""
        return float(self._tails @ np.log1p(self._weighed(state, 1)[2]) / 2)

    def equations(self, state: Array, slack: float) -> tuple[Array, Array]:
        """The damped normal matrix and the gradient. `slack` loosens the statements that may yield."""
        errors, precision, squares = self._weighed(state, slack)
        firmness, count = precision / (1 + squares), self._count
        normal = np.bincount(self._cells, self._products * firmness[self._pair_rows], count**2)
        normal[:: count + 1] += 1e-4 + 1e-12 * normal[:: count + 1]
        gradient = np.bincount(self._slots, self._weights * (firmness * errors)[self._rows], count)
        return normal.reshape(count, count), gradient

    def _weighed(self, state: Array, slack: float) -> tuple[Array, Array, Array]:
        sums = np.bincount(self._rows, self._weights * state[self._slots], len(self._targets))
        errors = sums - self._targets
        precision = (~self._ceilings | (errors > 0)) / (self._sigmas * slack**self._yielding) ** 2
        return errors, precision, errors**2 * precision / self._tails
