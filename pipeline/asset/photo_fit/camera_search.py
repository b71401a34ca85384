"""Finding the object in a photo without landmarks: rough cameras that lay its edges near the photo's."""

import itertools

import numpy as np

from ...geometry.arrays import Array
from ...vision.cameras import perspective_divide
from ...vision.imaging import blur
from . import camera
from .least_squares import Problem
from .lines import Lines
from .wireframe import Strokes

# A product is photographed from somewhere in front.
_YAWS, _PITCHES = range(-66, 67, 11), (6, 17, 28, 42)
_PROPORTIONS = [(x, y, 1) for x in (0.86, 1, 1.18) for y in (0.86, 1, 1.18) if (x, y) != (1, 1)]
_FILLS = 1.02 * 0.88 ** np.arange(8)  # how much of the frame it takes up
_CELL, _DIRECTIONS, _NEARNESS = 12.0, 24, 13.0
_CELLS = int(1.5 * camera.FRAME / _CELL)


def sightings(problem: Problem, poses: list[Array], size: tuple[int, int], count: int) -> list[Array]:
    """The likeliest starts: the best directions of view, each also with other proportions."""
    layout, lines = problem.layout, problem.lines
    frame, nearness = np.array(size) * camera.FRAME / max(size), _nearness(lines)

    def placed(pose: Array, yaw: float, pitch: float) -> list[tuple[float, Array]]:
        """Where the edges put this view, and where the silhouette does, each with a score."""
        state, points = pose.copy(), layout.posed(pose).corners
        view = camera.framed(camera.looking(yaw, pitch), points, np.outer([-0.4, 0.4], [frame.min()] * 2))
        state[camera.SLOTS] = view
        posed = layout.posed(state)
        box = _bounds(perspective_divide(posed.projected))
        score, wanted = _scan(nearness, problem.wireframe.seen(state, posed), box, frame)
        state[camera.SLOTS] = camera.framed(view, points, wanted)
        found = [(score, state.copy())]
        if lines.outline is not None:
            state[camera.SLOTS] = camera.framed(view, points, _bounds(lines.outline))
            found.append((problem.agreement(state, 16).score, state))
        return found

    coarse = _ranked([placed(*view) for view in itertools.product(poses, _YAWS, _PITCHES)])
    varied = []
    for state, factors in itertools.product(coarse[: max(1, count // 6)], _PROPORTIONS):
        yaw, pitch = np.degrees(state[[camera.YAW, camera.PITCH]])
        varied += [placed(layout.stretched(state, np.array(factors)), yaw + turn, pitch) for turn in (-3, 3)]
    return coarse[: count // 2] + _ranked(varied)[: count // 2]


def _bounds(points: Array) -> Array:
    return np.array([points.min(0), points.max(0)])


def _ranked(placings: list[list[tuple[float, Array]]]) -> list[Array]:
    """Scores of different kinds cannot be compared, so the kinds take turns."""
    rankings = [sorted(kind, key=lambda pair: -pair[0]) for kind in zip(*placings, strict=True)]
    return [state for rank in zip(*rankings, strict=True) for _, state in rank]


def _direction(tangents: Array) -> Array:
    return np.arctan2(tangents[:, 1], tangents[:, 0]) % np.pi / np.pi * _DIRECTIONS


def _nearness(lines: Lines) -> Array:
    """By direction, row and column: how much nearer a line is than is usual in that part of the photo."""
    ticks = (np.arange(_CELLS) - _CELLS // 2) * _CELL
    grid = np.stack(np.meshgrid(ticks, ticks), -1).astype(np.float32)
    result = np.zeros((_DIRECTIONS, _CELLS, _CELLS), np.float32)
    strengths = lines.strengths * lines.lengths / (lines.lengths + 40)
    for k, direction in enumerate(_direction(lines.tangents)):
        offsets = grid - lines.middles[k]
        beyond = np.maximum(np.abs(offsets @ lines.tangents[k]) - lines.lengths[k] / 2, 0)
        near = strengths[k] * np.exp(-((offsets @ lines.normals[k]) ** 2 + beyond**2) / (2 * _NEARNESS**2))
        for step in range(round(direction) - 1, round(direction) + 2):
            layer = result[step % _DIRECTIONS]
            np.maximum(layer, near * np.exp(-((step - direction) ** 2) / 1.5), out=layer)
    return result - 0.6 * blur(result.transpose(1, 2, 0), 6).transpose(2, 0, 1) - 0.05


def _scan(nearness: Array, strokes: Strokes, box: Array, frame: Array) -> tuple[float, Array]:
    """Slide and scale one view over the photo. Returns the best score, and its bounding box."""
    best, size = (-np.inf, box), box[1] - box[0]
    layers = np.round(_direction(strokes.tangents)).astype(int) % _DIRECTIONS * _CELLS**2
    points = strokes.points - box.mean(0)
    for scale in _FILLS * (frame / size).min():
        cells = np.round(points * scale / _CELL).astype(int) + _CELLS // 2
        room = np.minimum((frame - size * scale) / 2 + 2 * _CELL, frame / 5) // _CELL
        across, down = (np.arange(-r, r + 1, dtype=int) for r in room)
        spots = (layers + cells @ (1, _CELLS))[:, None] + (down[:, None] * _CELLS + across).ravel()
        scores = (strokes.lengths * scale).astype(np.float32) @ nearness.take(spots, mode="clip")
        if scores[k := scores.argmax()] > best[0]:
            offset = _CELL * np.array([across[k % len(across)], down[k // len(across)]])
            best = float(scores[k]), np.outer([-0.5, 0.5], size * scale) + offset
    return best
