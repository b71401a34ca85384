"""Finding the object in a photo without landmarks, by oriented chamfer matching of its wireframe."""

import itertools

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import perspective_divide
from ...vision.imaging import blur
from . import camera
from .least_squares import Problem
from .lines import Lines
from .wireframe import Segments

_YAWS = range(-66, 67, 11)  # degrees: a product is photographed from somewhere in front
_PITCHES = (6, 17, 28, 42)  # degrees above the horizon
# Of width, depth and height.
_PROPORTIONS = [(x, y, 1) for x in (0.86, 1, 1.18) for y in (0.86, 1, 1.18) if (x, y) != (1, 1)]
_YAW_OFFSETS = (-3, 3)  # degrees, tried with each of those
_VARIED_DIVISOR = 6  # the best sixth of the starts is tried with other proportions
_FILLS = 1.02 * 0.88 ** np.arange(8)  # the shares of the photo that the object may take up
_FIRST_FILL = [-0.4, 0.4]  # of the photo's shorter side, before the scan
_SILHOUETTE_RADIUS = 16  # image units: the match radius for so rough a start
_OFFSET_DIVISOR = 5  # the object's middle lies within a fifth of the photo from its centre

# The map of nearness to lines.
_CELL = 12.0  # image units
_CELLS = int(1.5 * camera.IMAGE_SIDE / _CELL)  # along a side, with room for an object that is cut off
_DIRECTIONS = 24  # bins in half a turn
_DISTANCE_SIGMA = 13.0  # image units: about a cell
_DIRECTION_FALLOFF = 1.5  # twice the variance, in bins squared, of a line's vote for its neighbours
_HALF_STRENGTH_LENGTH = 40  # image units: at this scale only long lines tell
_CLUTTER_SIGMA = 6  # cells over which the density of lines is averaged
_CLUTTER_WEIGHT = 0.6  # of that average, which is subtracted so that busy regions do not attract
_MISS_COST = 0.05  # for an edge near no line, so that larger is not always better


def initial_states(problem: Problem, poses: list[Array], size: tuple[int, int], count: int) -> list[Array]:
    """The likeliest starts: the best directions of view, and the very best with other proportions too."""
    layout, lines = problem.layout, problem.lines
    frame, nearness = np.array(size) * camera.IMAGE_SIDE / max(size), _nearness(lines)

    def placements_of(pose: Array, yaw: float, pitch: float) -> list[tuple[float, Array]]:
        """Where the edges put this view, and where the silhouette does, each with a score."""
        state, points = pose.copy(), layout.posed(pose).corners
        view = camera.framed(camera.from_angles(yaw, pitch), points, np.outer(_FIRST_FILL, [frame.min()] * 2))
        state[camera.SLOTS] = view
        posed = layout.posed(state)
        box = _bounds(perspective_divide(posed.projected))
        score, wanted = _scan(nearness, problem.wireframe.visible(state, posed), box, frame)
        state[camera.SLOTS] = camera.framed(view, points, wanted)
        found = [(score, state.copy())]
        if lines.outline is not None:
            state[camera.SLOTS] = camera.framed(view, points, _bounds(lines.outline))
            found.append((problem.agreement(state, _SILHOUETTE_RADIUS).score, state))
        return found

    coarse = _interleaved([placements_of(*view) for view in itertools.product(poses, _YAWS, _PITCHES)])
    varied = []
    for state, factors in itertools.product(coarse[: max(1, count // _VARIED_DIVISOR)], _PROPORTIONS):
        yaw, pitch = np.degrees(state[[camera.YAW, camera.PITCH]])
        varied += [
            placements_of(layout.stretched(state, np.array(factors)), yaw + turn, pitch)
            for turn in _YAW_OFFSETS
        ]
    return coarse[: count // 2] + _interleaved(varied)[: count // 2]


def _bounds(points: Array) -> Array:
    return np.array([points.min(0), points.max(0)])


def _interleaved(placements: list[list[tuple[float, Array]]]) -> list[Array]:
    """The best of each kind of placement in turn, since the two kinds' scores cannot be compared."""
    rankings = [sorted(kind, key=lambda pair: -pair[0]) for kind in zip(*placements, strict=True)]
    return [state for rank in zip(*rankings, strict=True) for _, state in rank]


def _direction_bins(tangents: Array) -> Array:
    return np.arctan2(tangents[:, 1], tangents[:, 0]) % np.pi / np.pi * _DIRECTIONS


def _nearness(lines: Lines) -> Array:
    """By direction, row and column: how much nearer a line is than is usual in that part of the photo."""
    ticks = (np.arange(_CELLS) - _CELLS // 2) * _CELL
    grid = np.stack(np.meshgrid(ticks, ticks), -1).astype(np.float32)
    result = np.zeros((_DIRECTIONS, _CELLS, _CELLS), np.float32)
    strengths = lines.strengths * lines.lengths / (lines.lengths + _HALF_STRENGTH_LENGTH)
    for k, direction in enumerate(_direction_bins(lines.tangents)):
        offsets = grid - lines.middles[k]
        beyond = np.maximum(np.abs(offsets @ lines.tangents[k]) - lines.lengths[k] / 2, 0)
        near = strengths[k] * np.exp(
            -((offsets @ lines.normals[k]) ** 2 + beyond**2) / (2 * _DISTANCE_SIGMA**2)
        )
        for step in range(round(direction) - 1, round(direction) + 2):
            layer = result[step % _DIRECTIONS]
            np.maximum(layer, near * np.exp(-((step - direction) ** 2) / _DIRECTION_FALLOFF), out=layer)
    return (
        result
        - _CLUTTER_WEIGHT * blur(result.transpose(1, 2, 0), _CLUTTER_SIGMA).transpose(2, 0, 1)
        - _MISS_COST
    )


def _scan(nearness: Array, segments: Segments, box: Array, frame: Array) -> tuple[float, Array]:
    """Slide and scale one view over the photo. Returns the best score, and its bounding box."""
    best, size = (-np.inf, box), box[1] - box[0]
    layers = np.round(_direction_bins(segments.tangents)).astype(int) % _DIRECTIONS * _CELLS**2
    points = segments.points - box.mean(0)
    for scale in _FILLS * (frame / size).min():
        cells = np.round(points * scale / _CELL).astype(int) + _CELLS // 2
        room = np.minimum((frame - size * scale) / 2 + 2 * _CELL, frame / _OFFSET_DIVISOR) // _CELL
        across, down = (np.arange(-r, r + 1, dtype=int) for r in room)
        spots = (layers + cells @ (1, _CELLS))[:, None] + (down[:, None] * _CELLS + across).ravel()
        scores = (segments.lengths * scale).astype(np.float32) @ nearness.take(spots, mode="clip")
        k = scores.argmax()
        if scores[k] > best[0]:
            offset = _CELL * np.array([across[k % len(across)], down[k // len(across)]])
            best = float(scores[k]), np.outer([-0.5, 0.5], size * scale) + offset
    return best
