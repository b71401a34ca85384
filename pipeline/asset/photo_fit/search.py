"""From rough starts to the best solution: successive halving, then jumps out of local minima.

The effort is counted in steps rather than seconds, so the result does not depend on the machine. Radii are
match radii, in image units; a tuple of them is one Gauss-Newton step for each.
"""

import copy
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import perspective_divide
from . import camera
from .least_squares import Problem
from .parameters import BOX_CORNERS, ParameterLayout
from .priors import WEAK_PRIORS
from .wireframe import Wireframe

FINE_RADII = (2.5, 1.8, 1.3, 1, 1)  # from a solution that is nearly right, down to the lines' own accuracy

# A step's time grows with the number of unknowns to about this power, and is 1 at the reference.
_COST_POWER, _REFERENCE_UNKNOWNS = 1.7, 80

# Starting poses, as shares of each joint's range. Drawers are seldom pulled right out.
_HINGE_OPENINGS, _SLIDE_OPENINGS = np.array([0, 0.5, 0.9]), np.array([0, 0, 0.4])
_MAX_OPENED_JOINTS = 16  # with more, opening all at once resembles no photo

# Successive halving: each round's radii, and the share of the states that goes on from it.
_ROUNDS = (((15, 12, 10, 8), 0.5), ((8, 7, 6, 5, 4, 4), 0.5), ((4, 3, 3, 2, 2, 1.5), 1))
_SAME_SOLUTION = 1.5  # radii: states whose corners are all this near are duplicates

# Recovering from a jump.
_SETTLED_RADIUS = 2.5  # the radius falls to this; corners that are this near their old places fell back
_MIN_STEPS, _RADIUS_PER_STEP = 3, 3  # a wider radius takes more steps to shrink
_TRIAL_RADII, _FINAL_RADII = (2, 1.3), (1.3, 1, 1, 1)
_HOPELESS = 20.0  # nats below the best, at which a trial is not worth finishing
_MIN_GAIN = 0.5  # nats: less is the noise of convergence

# Deciding whether the body stands on feet or a plinth.
_BASE_RADII = (7, 5, 4, 3)  # wide enough to reach across a low foot
_BASE_MARGIN = 3.0  # nats by which the photo must contradict the recipe

# Line scans, which look for other peaks of the score.
_MAX_SCANS = 30  # of joints, and of faces, at the full budget
_JOINT_SAMPLES, _JOINT_SCAN_RADIUS = 19, 7  # over a joint's range: about every 6 degrees of a door's
_FACE_OFFSETS = np.array([-70, -55, -42, -31, -22, -14, -7, 0, 7, 14, 22, 31, 42, 55, 70])  # image units
_FACE_SCAN_RADIUS = 5  # about half the step between those offsets
_FIRST_PEAKS, _MAX_PEAKS = 4, 12  # tried before the restarts, and in all

# Blind jumps.
_RESTART_RADIUS = 10  # wide enough to let go of the present matches
_WEAK_PRIOR_RADIUS = 5  # narrower, since little else holds the parts then
_SCALE_JUMPS = (45, -45, 85, -85)  # image units, of the floor or the top
_FACE_JUMPS = (12, -12, 6, -6, 24, -24)  # image units: usual thicknesses of a wall
_JUMP_PER_RADIUS, _JUMP_RADII = 3, (2, 5)  # the radius stays well under the jump, or it would fall back

# Choosing the faces to move.
_MAX_FACES = 14  # bounds the number of jumps
_COVARIANCE_RADIUS = 6  # at which the unknowns' covariance is estimated
_PINNED_SIGMA = 0.2  # image units: a face that is this certain is held by the priors
_MAX_CORRELATION = 0.85  # a face that follows a chosen one this closely needs no move of its own


class _Jump(NamedTuple):
    offset: Array
    """To the state."""
    radius: float
    """From which refining resumes."""
    loosening: float = 1
    """Of the priors."""


def search_budget(layout: ParameterLayout) -> float:
    """The share of the full search that a layout gets: steps cost more with more unknowns."""
    return min(1, 1 / (0.5 + (len(layout.free) / _REFERENCE_UNKNOWNS) ** _COST_POWER))


def starting_poses(problem: Problem) -> list[Array]:
    """The priors' mode; and if it is all shut, as a template is, also half and nearly fully open."""
    layout, given = problem.layout, problem.prior_mode
    if not 0 < len(layout.movable) <= _MAX_OPENED_JOINTS or layout.start[layout.values].any():
        return [given]
    poses = np.tile(given, (len(_HINGE_OPENINGS), 1))
    for index in layout.movable:
        opened = layout.joints[index].opened * layout.value_unit[index]
        poses[:, layout.values[index]] = opened * (
            _HINGE_OPENINGS if layout.turns[index] else _SLIDE_OPENINGS
        )
    return list(poses)


def successive_halving(problem: Problem, states: list[Array]) -> list[Array]:
    """Refine all states a little, drop the worse ones, and repeat. The result is best first, and distinct."""
    for radii, share in _ROUNDS:
        count = max(2, round(share * len(states)))
        states = [problem.refine(state, radii) for state in states]
        states.sort(key=lambda state: -problem.agreement(state, radii[-1]).score)
        corners = np.array([_image_corners(problem, state) for state in states])
        alike = np.abs(corners[:, None] - corners).max(axis=(2, 3)) < _SAME_SOLUTION * radii[-1]
        repeats = np.tril(alike, -1).any(1)
        states = [state for state, repeat in zip(states, repeats, strict=True) if not repeat][:count]
    return states


def local_search(problem: Problem, state: Array, rounds: int, trials: int) -> Array:
    """Jump out of the present minimum in likely directions, and keep each jump that ends up better."""
    state = problem.refine(state, FINE_RADII)
    best = problem.agreement(state).score
    for _ in range(rounds):
        before = best
        for offset, radius, loosening in itertools.islice(_jumps(problem, state), trials):
            steps = _MIN_STEPS + round(radius / _RADIUS_PER_STEP)
            radii = np.geomspace(radius, min(radius, _SETTLED_RADIUS), steps)
            tried = problem.refine(state + offset, radii[:2], loosening=loosening)
            if offset.any() and _distance(problem, tried, state) < _SETTLED_RADIUS:
                continue  # it has fallen back already
            tried = problem.refine(tried, radii[2:], loosening=loosening)
            if problem.agreement(tried).score < best - _HOPELESS:
                continue
            tried = problem.refine(tried, _TRIAL_RADII)
            score = problem.agreement(tried).score
            if score > best + _MIN_GAIN:
                state, best = tried, score
        if best == before:
            break
    return problem.refine(state, _FINAL_RADII)


def choose_base(problem: Problem, state: Array, trials: int) -> tuple[Problem, Array]:
    """Decide whether the body reaches the floor. Taking its lowest edge for the floor misjudges the scale."""
    if not problem.wireframe.may_be_raised:
        return problem, state
    raised, shape = copy.copy(problem), problem.layout.parts[0].shape
    raised.wireframe = Wireframe(problem.layout, problem.layout.parts_at(state), raised=True)
    other = local_search(raised, raised.refine(state, _BASE_RADII), rounds=2, trials=trials)
    margin = -_BASE_MARGIN if shape and shape.base else _BASE_MARGIN
    better = raised.agreement(other).score > problem.agreement(state).score + margin
    return (raised, other) if better else (problem, state)


def _image_corners(problem: Problem, state: Array) -> Array:
    return perspective_divide(problem.layout.projected(state))


def _distance(problem: Problem, a: Array, b: Array) -> float:
    """The most that a corner moves between two states, along an axis of the image."""
    return np.abs(_image_corners(problem, a) - _image_corners(problem, b)).max()


def _jumps(problem: Problem, state: Array) -> Iterator[_Jump]:
    """The most promising first."""
    layout, no_offset = problem.layout, np.zeros(len(state))
    scans = round(_MAX_SCANS * search_budget(layout))
    peaks, face_moves = [], _face_moves(problem, state)[:scans]
    for index in sorted(set(layout.movable) & set(problem.wireframe.drawn))[:scans]:
        joint_move = np.arange(len(state)) == layout.values[index]
        low, high = layout.joints[index].si_limits
        offsets = np.linspace(low, high, _JOINT_SAMPLES) - state[joint_move]
        peaks += _scan(problem, state, joint_move, offsets, _JOINT_SCAN_RADIUS)
    for move in face_moves:
        peaks += _scan(problem, state, move, _FACE_OFFSETS, _FACE_SCAN_RADIUS)
    to_peaks = [jump for _, jump in sorted(peaks, key=lambda peak: -peak[0])]

    yield from to_peaks[:_FIRST_PEAKS]
    yield _Jump(no_offset, _RESTART_RADIUS)
    # A cropped or tilted photo, or parts that are not as flush as they were given.
    yield _Jump(no_offset, _WEAK_PRIOR_RADIUS, WEAK_PRIORS)
    yield from to_peaks[_FIRST_PEAKS:_MAX_PEAKS]
    # The top or the floor has caught another edge, such as a tile's. That misjudges every size at once.
    if not len(problem.landmarks.points):
        for distance, move in itertools.product(_SCALE_JUMPS, face_moves[:2]):
            yield _Jump(move * distance, _RESTART_RADIUS)
    # A face has caught the wrong one of two parallel edges, such as the inside of a wall.
    for distance, move in itertools.product(_FACE_JUMPS, face_moves):
        yield _Jump(move * distance, np.clip(abs(distance) / _JUMP_PER_RADIUS, *_JUMP_RADII))


def _scan(
    problem: Problem, state: Array, direction: Array, distances: Array, radius: float
) -> list[tuple[float, _Jump]]:
    """The score's best two peaks along a line through the state, but for the state itself, with gains."""
    scores = np.array([problem.agreement(state + direction * one, radius).score for one in distances])
    padded = np.pad(scores, 1, constant_values=-np.inf)
    away = np.abs(distances) > np.diff(distances).min() / 2
    peaks = np.flatnonzero((scores >= padded[:-2]) & (scores > padded[2:]) & away)
    gains = scores - problem.agreement(state, radius).score
    return [
        (gains[k], _Jump(direction * distances[k], radius)) for k in peaks[np.argsort(-scores[peaks])][:2]
    ]


def _face_moves(problem: Problem, state: Array) -> list[Array]:
    """Directions that each move a face by one image unit, the floor and the top first.

    The other unknowns follow as their covariance with that face says.
    """
    layout, metres_per_unit = problem.layout, np.exp(-state[camera.ZOOM])
    covariance = np.linalg.inv(problem.equations(state, _COVARIANCE_RADIUS, layout.free)[0])
    sigmas = np.sqrt(np.abs(np.diag(covariance)))
    chosen: list[np.intp] = []
    for k in np.flatnonzero(np.isin(layout.free, layout.faces[problem.wireframe.drawn])):
        pinned = sigmas[k] < _PINNED_SIGMA * metres_per_unit
        follows = (np.abs(covariance[k, chosen]) > _MAX_CORRELATION * sigmas[k] * sigmas[chosen]).any()
        if not pinned and not follows:
            chosen.append(k)
    # The top and the floor set the scale and cannot move, so it is their images that are moved.
    pose, slopes = layout.derivatives(state)
    root, slopes = pose.projected[:BOX_CORNERS], slopes[:BOX_CORNERS]
    down = np.zeros((BOX_CORNERS, len(state)))
    image_y_slopes = (slopes[:, 1] - root[:, 1:2] / root[:, 2:] * slopes[:, 2]) / root[:, 2:]
    np.add.at(down.T, layout.columns[0], image_y_slopes.T)
    down = down[:, layout.free]
    floor, top = down[0::2].mean(0), down[1::2].mean(0)
    rows = np.vstack([floor, top, np.eye(len(covariance))[chosen] / metres_per_unit])
    moves = np.zeros((len(rows), len(state)))
    moves[:, layout.free] = rows @ covariance / ((rows @ covariance) * rows).sum(1, keepdims=True)
    return list(moves[:_MAX_FACES])
