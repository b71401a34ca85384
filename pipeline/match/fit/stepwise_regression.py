"""Least squares in which every term that changes has a penalty: stepwise regression within bounds."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array

# Levenberg-Marquardt damping starts at this share of the prior, and is raised at most so many times.
FIRST_DAMPING, MOST_DAMPINGS = 0.1, 8
# In trust radii: a step this long is accepted, and damping aims a little short of the radius.
LONGEST_STEP, AIMED_STEP = 1.2, 0.9
# With more groups chosen, starting again from nothing takes too long.
MOST_RESTARTED = 40


@dataclass(frozen=True)
class QuadraticModel:
    """A step from `x` to `z` costs `step @ hessian @ step - 2 * gradient @ step + prior @ z**2`."""

    hessian: Array
    gradient: Array
    x: Array
    prior: Array
    groups: list[Array]
    penalties: Array

    def penalty(self, z: Array) -> float:
        return float(self.prior @ z**2 + self.penalties @ [z[group].any() for group in self.groups])

    def gain(self, z: Array) -> float:
        step = z - self.x
        return float(2 * self.gradient @ step - step @ self.hessian @ step)


def solve(model: QuadraticModel, low: Array, high: Array, trust: Array) -> Array:
    """The best point at which unhelpful groups are exactly 0, and no step goes far beyond its trust."""
    damping = FIRST_DAMPING * model.prior
    for _ in range(MOST_DAMPINGS):
        hessian = model.hessian + np.diag(damping + model.prior)
        right = model.gradient + model.hessian @ model.x + damping * model.x
        z = _bounded(hessian, right, _choose(model, hessian, right), low, high)
        excess = np.where(z != 0, np.abs(z - model.x) / trust, 0)
        if excess.max() <= LONGEST_STEP:
            break
        # The stiffness that a coordinate has once all others have given way.
        stiffness = 1 / np.diag(np.linalg.inv(hessian))
        damping = damping + np.where(excess > 1, stiffness * (excess - AIMED_STEP), 0)
    return z


def _choose(model: QuadraticModel, hessian: Array, right: Array) -> Array:
    """Add or drop one group at a time, whichever pays best, from the present choice and from nothing."""
    present = np.array([model.x[group].any() for group in model.groups])
    starts = [present]
    if 0 < present.sum() <= MOST_RESTARTED:
        starts.append(np.zeros_like(present))
    return min((_stepwise(model, hessian, right, start) for start in starts), key=lambda found: found[0])[1]


def _stepwise(model: QuadraticModel, hessian: Array, right: Array, start: Array) -> tuple[float, Array]:
    """On the swept matrix, a group's block gives the gain of adding it or the loss of dropping it."""
    count = len(right)
    swept = np.zeros((count + 1, count + 1))
    swept[:count, :count], swept[count, :count], swept[:count, count] = hessian, right, right
    chosen = np.zeros(len(model.groups), bool)
    # Groups are padded to one size, so that all their blocks are solved in one call.
    width = max(len(group) for group in model.groups)
    index = np.array([np.resize(group, width) for group in model.groups])
    real = np.arange(width) < np.array([len(group) for group in model.groups])[:, None]
    both = real[:, :, None] & real[:, None, :]

    def toggle(number: int) -> None:
        group = model.groups[number]
        inverse = np.linalg.inv(swept[np.ix_(group, group)])
        rows = inverse @ swept[group]
        swept[:] -= swept[:, group] @ rows
        rows *= -1 if chosen[number] else 1
        swept[group], swept[:, group] = rows, rows.T
        swept[np.ix_(group, group)] = -inverse
        chosen[number] ^= True

    for number in np.flatnonzero(start):
        toggle(int(number))
    for _ in range(3 * len(model.groups)):
        blocks = np.where(both, swept[index[:, :, None], index[:, None, :]], np.eye(width))
        sides = swept[index, count] * real
        gains = (sides * np.linalg.solve(blocks, sides[..., None])[..., 0]).sum(axis=1)
        profits = gains + np.where(chosen, model.penalties, -model.penalties)
        if profits.max() <= 0:
            break
        toggle(int(profits.argmax()))
    free = np.zeros(count, bool)
    free[index[chosen]] = True
    return swept[count, count] + model.penalties @ chosen, free


def _bounded(hessian: Array, right: Array, free: Array, low: Array, high: Array) -> Array:
    z, free = np.zeros(len(right)), free.copy()
    while free.any():
        z[free] = np.linalg.solve(hessian[np.ix_(free, free)], (right - hessian[:, ~free] @ z[~free])[free])
        outside = free & ((z < low) | (z > high))
        if not outside.any():
            break
        z[outside] = np.clip(z, low, high)[outside]
        free &= ~outside
    return z
