"""Getting from rough starts to the best solution: a race between them, then jumps out of local minima.

The effort is counted in steps rather than seconds, so the result does not depend on the machine.
"""

import copy
import itertools
from collections.abc import Iterator

import numpy as np

from ..parts.boxes import Array
from . import camera
from .adjust import Problem
from .layout import Layout
from .structure import LOOSE
from .wireframe import Wireframe

FINE = (2.5, 1.8, 1.3, 1, 1)
# The blurs of each heat, and the share of the starts that go on from it.
_HEATS = (((15, 12, 10, 8), 0.5), ((8, 7, 6, 5, 4, 4), 0.5), ((4, 3, 3, 2, 2, 1.5), 1))
_GAIN, _BASE_MARGIN, _HOPELESS = 0.5, 3.0, 20.0  # nats
_SHOVES = (13, -13, 30, -30, 6, -6)


def effort(layout: Layout) -> float:
    """The share of the full search that a layout gets: steps cost more with more unknowns."""
    return min(1, 1 / (0.5 + (len(layout.free) / 80) ** 1.7))


def poses_of(problem: Problem) -> list[Array]:
    """The given pose, as the beliefs mend it; and if it is all shut, as a template's is, open ones."""
    layout = problem.layout
    given = problem.adjust(layout.seen_by(camera.looking(0, 0)), [0] * 4, edges=False)
    if not layout.movable or layout.start[layout.values].any():
        return [given]
    poses = np.tile(given, (3, 1))
    for index in layout.movable:
        opened = layout.joints[index].opened * layout.value_unit[index]
        # Drawers are seldom pulled right out, and whatever is shut is soon found again.
        poses[:, layout.values[index]] = opened * np.array(
            [0, 0.5, 0.9] if layout.turns[index] else [0, 0, 0.4]
        )
    return list(poses)


def race(problem: Problem, states: list[Array]) -> list[Array]:
    """The survivors, best first and no two alike."""
    for blurs, share in _HEATS:
        count = max(2, round(share * len(states)))
        states = [problem.adjust(state, blurs) for state in states]
        states.sort(key=lambda state: -problem.agreement(state, blurs[-1]).score)
        images = np.array([_image(problem, state) for state in states])
        alike = np.abs(images[:, None] - images).max((2, 3)) < 1.5 * blurs[-1]
        states = [state for state, twin in zip(states, np.tril(alike, -1).any(1), strict=True) if not twin]
        states = states[:count]
    return states


def improve(problem: Problem, state: Array, jumps: int) -> Array:
    """Try likely mistakes one at a time, and keep each correction that scores better."""
    state = problem.adjust(state, FINE)
    best = problem.agreement(state).score
    trials: Iterator[tuple[Array, float, float]] = iter(())
    gained = True
    for _ in range(jumps):
        if (trial := next(trials, None)) is None:
            if not gained:
                break
            gained, trials = False, _jumps(problem, state)
            continue
        offset, blur, slack = trial
        blurs = np.geomspace(blur, 2.5, 3 + round(blur / 3))
        tried = problem.adjust(state + offset, blurs[:2], slack=slack)
        if offset.any() and np.abs(_image(problem, tried) - _image(problem, state)).max() < 2.5:
            continue  # it has fallen back already
        tried = problem.adjust(tried, blurs[2:], slack=slack)
        if problem.agreement(tried).score < best - _HOPELESS:
            continue
        tried = problem.adjust(tried, (2, 1.3))
        if (score := problem.agreement(tried).score) > best + _GAIN:
            state, best, gained = tried, score, True
    return problem.adjust(state, (1.3, 1, 1, 1))


def with_base(problem: Problem, state: Array, jumps: int) -> tuple[Problem, Array]:
    """Decide whether the body reaches the floor. Taking its lowest edge for the floor misjudges the scale."""
    if not problem.wireframe.may_be_raised:
        return problem, state
    raised, shape = copy.copy(problem), problem.layout.parts[0].shape
    raised.wireframe = Wireframe(problem.layout, raised=True)
    other = improve(raised, raised.adjust(state, (7, 5, 4, 3)), jumps)
    margin = -_BASE_MARGIN if shape and shape.base else _BASE_MARGIN
    better = raised.agreement(other).score > problem.agreement(state).score + margin
    return (raised, other) if better else (problem, state)


def _image(problem: Problem, state: Array) -> Array:
    return camera.divided(problem.layout.projected(state))


def _jumps(problem: Problem, state: Array) -> Iterator[tuple[Array, float, float]]:
    """Offsets to the unknowns, each with the blur to resume from and how much to loosen the beliefs."""
    layout, still = problem.layout, np.zeros(len(state))
    yield still, 10, 1
    yield still, 5, LOOSE  # a cropped or tilted photo, or parts that are not as flush as they were given
    for index in layout.movable:
        for value in _other_values(problem, state, index):
            offset = still.copy()
            offset[layout.values[index]] = value - state[layout.values[index]]
            yield offset, 7, 1
    # A face has caught the wrong one of two parallel edges, such as the inside of a wall.
    for offset in _shoves(problem, state):
        yield offset, 4, 1


def _other_values(problem: Problem, state: Array, index: int) -> list[float]:
    """The best values of a joint, over its whole range, other than the present one."""
    slot, (low, high) = problem.layout.values[index], problem.layout.joints[index].si_limits
    if index not in problem.wireframe.drawn:
        return []
    values, scores = np.linspace(low, high, 19), []
    for value in values:
        scores.append(problem.agreement(np.where(np.arange(len(state)) == slot, value, state), 7).score)
    padded = np.pad(scores, 1, constant_values=-np.inf)
    peaks = (
        (scores >= padded[:-2]) & (scores > padded[2:]) & (np.abs(values - state[slot]) > (high - low) / 18)
    )
    return list(values[peaks][np.argsort(-np.array(scores)[peaks])][:2])


def _shoves(problem: Problem, state: Array) -> Iterator[Array]:
    """Each face moved out and in, with all else following as the beliefs and the other edges allow."""
    layout, pixel = problem.layout, np.exp(-state[camera.ZOOM])
    spread = np.linalg.inv(problem.equations(state, 6, layout.free)[0])
    slots = [slot for index in problem.wireframe.drawn for slot in layout.faces[index].flat]
    done: list[np.intp] = []
    for k in np.flatnonzero(np.isin(layout.free, slots)):
        deviations = np.sqrt(np.diag(spread))
        pinned = deviations[k] < 0.2 * pixel
        if pinned or any(abs(spread[k, other]) > 0.9 * deviations[k] * deviations[other] for other in done):
            continue
        done.append(k)
    for distance, k in itertools.product(_SHOVES, done):
        offset = np.zeros(len(state))
        offset[layout.free] = spread[k] / spread[k, k] * distance * pixel
        yield offset
