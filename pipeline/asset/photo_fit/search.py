"""Getting from rough starts to the best solution: a race between them, then jumps out of local minima.

The effort is counted in steps rather than seconds, so the result does not depend on the machine.
"""

import copy
import itertools
from collections.abc import Iterator

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import perspective_divide
from . import camera
from .least_squares import Problem
from .parameters import ParameterLayout
from .priors import LOOSE
from .wireframe import Wireframe

FINE = (2.5, 1.8, 1.3, 1, 1)
# The blurs of each heat, and the share of the starts that go on from it.
_HEATS = (((15, 12, 10, 8), 0.5), ((8, 7, 6, 5, 4, 4), 0.5), ((4, 3, 3, 2, 2, 1.5), 1))
_GAIN, _BASE_MARGIN, _HOPELESS = 0.5, 3.0, 20.0  # nats
_SHOVES, _NUDGES = (
    np.array([-70, -55, -42, -31, -22, -14, -7, 0, 7, 14, 22, 31, 42, 55, 70]),
    (12, -12, 6, -6, 24, -24),
)
_LEAPS = (45, -45, 85, -85)
_MOST_FACES, _MOST_OPENED = 14, 16


def effort(layout: ParameterLayout) -> float:
    """The share of the full search that a layout gets: steps cost more with more unknowns."""
    return min(1, 1 / (0.5 + (len(layout.free) / 80) ** 1.7))


def poses_of(problem: Problem) -> list[Array]:
    """The given pose, as the beliefs mend it; and if it is all shut, as a template's is, open ones."""
    layout, given = problem.layout, problem.believed
    if not 0 < len(layout.movable) <= _MOST_OPENED or layout.start[layout.values].any():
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


def improve(problem: Problem, state: Array, rounds: int, trials: int) -> Array:
    """Try likely mistakes one at a time, and keep each correction that scores better."""
    state = problem.adjust(state, FINE)
    best = problem.agreement(state).score
    for _ in range(rounds):
        before = best
        for offset, blur, slack in itertools.islice(_jumps(problem, state), trials):
            blurs = np.geomspace(blur, min(blur, 2.5), 3 + round(blur / 3))
            tried = problem.adjust(state + offset, blurs[:2], slack=slack)
            if offset.any() and np.abs(_image(problem, tried) - _image(problem, state)).max() < 2.5:
                continue  # it has fallen back already
            tried = problem.adjust(tried, blurs[2:], slack=slack)
            if problem.agreement(tried).score < best - _HOPELESS:
                continue
            tried = problem.adjust(tried, (2, 1.3))
            if (score := problem.agreement(tried).score) > best + _GAIN:
                state, best = tried, score
        if best == before:
            break
    return problem.adjust(state, (1.3, 1, 1, 1))


def with_base(problem: Problem, state: Array, trials: int) -> tuple[Problem, Array]:
    """Decide whether the body reaches the floor. Taking its lowest edge for the floor misjudges the scale."""
    if not problem.wireframe.may_be_raised:
        return problem, state
    raised, shape = copy.copy(problem), problem.layout.parts[0].shape
    raised.wireframe = Wireframe(problem.layout, problem.layout.parts_at(state), raised=True)
    other = improve(raised, raised.adjust(state, (7, 5, 4, 3)), 2, trials)
    margin = -_BASE_MARGIN if shape and shape.base else _BASE_MARGIN
    better = raised.agreement(other).score > problem.agreement(state).score + margin
    return (raised, other) if better else (problem, state)


def _image(problem: Problem, state: Array) -> Array:
    return perspective_divide(problem.layout.projected(state))


def _jumps(problem: Problem, state: Array) -> Iterator[tuple[Array, float, float]]:
    """Offsets to the unknowns, each with the blur to resume from and how much to loosen the beliefs."""
    layout, still = problem.layout, np.zeros(len(state))
    scans = round(30 * effort(layout))
    peaks, faces = [], _face_moves(problem, state)[:scans]
    for index in sorted(set(layout.movable) & set(problem.wireframe.drawn))[:scans]:
        turn = np.arange(len(state)) == layout.values[index]
        low, high = layout.joints[index].si_limits
        offsets = np.linspace(low, high, 19) - state[turn]
        peaks += _peaks(problem, state, turn, offsets, 7)
    for move in faces:
        peaks += _peaks(problem, state, move, _SHOVES, 5)
    peaks.sort(key=lambda peak: -peak[0])
    yield from ((offset, blur, 1) for _, offset, blur in peaks[:4])
    yield still, 10, 1
    yield still, 5, LOOSE  # a cropped or tilted photo, or parts that are not as flush as they were given
    yield from ((offset, blur, 1) for _, offset, blur in peaks[4:12])
    # The top or the floor has caught another edge, such as a tile's. That misjudges every size at once.
    if not len(problem.marks.points):
        for distance, move in itertools.product(_LEAPS, faces[:2]):
            yield move * distance, 10, 1
    # A face has caught the wrong one of two parallel edges, such as the inside of a wall.
    for distance, move in itertools.product(_NUDGES, faces):
        yield move * distance, np.clip(abs(distance) / 3, 2, 5), 1


def _peaks(
    problem: Problem, state: Array, way: Array, distances: Array, blur: float
) -> list[tuple[float, Array, float]]:
    """The best two places along a line through the present state, apart from that state."""
    scores = np.array([problem.agreement(state + way * distance, blur).score for distance in distances])
    padded = np.pad(scores, 1, constant_values=-np.inf)
    away = np.abs(distances) > np.diff(distances).min() / 2
    found = np.flatnonzero((scores >= padded[:-2]) & (scores > padded[2:]) & away)
    gains = scores - problem.agreement(state, blur).score
    return [(gains[k], way * distances[k], blur) for k in found[np.argsort(-scores[found])][:2]]


def _face_moves(problem: Problem, state: Array) -> list[Array]:
    """Ways to move a face by one unit of the image, floor and top first, with all else following."""
    layout, pixel = problem.layout, np.exp(-state[camera.ZOOM])
    spread = np.linalg.inv(problem.equations(state, 6, layout.free)[0])
    deviations = np.sqrt(np.abs(np.diag(spread)))
    chosen: list[np.intp] = []
    for k in np.flatnonzero(np.isin(layout.free, layout.faces[problem.wireframe.drawn])):
        pinned = deviations[k] < 0.2 * pixel
        if not pinned and not (np.abs(spread[k, chosen]) > 0.85 * deviations[k] * deviations[chosen]).any():
            chosen.append(k)
    # The top and the floor set the scale and cannot move, so it is their images that are moved.
    pose, slopes = layout.derivatives(state)
    root, down = pose.projected[:8], np.zeros((8, len(state)))
    np.add.at(
        down.T,
        layout.columns[0],
        ((slopes[:8, 1] - root[:, 1:2] / root[:, 2:] * slopes[:8, 2]) / root[:, 2:]).T,
    )
    down = down[:, layout.free]
    rows = np.vstack([down[0::2].mean(0), down[1::2].mean(0), np.eye(len(spread))[chosen] / pixel])
    moves = np.zeros((len(rows), len(state)))
    moves[:, layout.free] = rows @ spread / ((rows @ spread) * rows).sum(1, keepdims=True)
    return list(moves[:_MOST_FACES])
