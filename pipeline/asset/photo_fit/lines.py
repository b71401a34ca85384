"""The straight edges in a photo, to a fraction of a pixel.

Faint edges count nearly as much as strong ones, since a cream cabinet on white has only faint ones. Soft
ones do not count, which leaves out shadows and reflections.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...geometry.arrays import Array
from ...vision.imaging import blur, reduced, sample
from .camera import FRAME

_WORKING_SIDE = 1000
_MOST_EDGELS, _MOST_LINES = 40_000, 320
_ANGLES, _SPREAD, _BIN = 180, 4, 1.5
_SHORTEST, _GAP = 12, 7.0


@dataclass(frozen=True)
class Lines:
    middles: Array
    tangents: Array
    lengths: Array
    strengths: Array
    """From 0 to 1."""
    outline: Array | None
    """Points whose hull is the object's silhouette, if the background is plain."""

    @property
    def normals(self) -> Array:
        return self.tangents[:, ::-1] * [-1, 1]


def find_lines(photo: Image.Image) -> Lines:
    image = reduced(photo, _WORKING_SIDE)
    size = np.array(image.shape[1::-1])
    found = _segments(*_edgels(image), size) if size.min() > 2 * _SHORTEST else []
    table, scale = np.array(found).reshape(-1, 6), FRAME / size.max()
    middles, tangents, lengths = (table[:, :2] - size / 2) * scale, table[:, 2:4], table[:, 4] * scale
    strengths = table[:, 5] / (table[:, 5] + 1) * lengths / (lengths + 15)
    strengths /= np.sqrt(np.maximum(1, _crowding(middles, tangents, lengths) / 4))
    ends = np.vstack([middles + sign * tangents * lengths[:, None] / 2 for sign in (-1, 1)])
    ends = ends[np.tile(strengths > 0.35, 2)]
    at_border = (np.abs(ends) > size * scale / 2 - 8).any(1)
    plain = len(ends) > 8 and at_border.sum() <= 1
    return Lines(middles, tangents, lengths, strengths, ends if plain else None)


def _crowding(middles: Array, tangents: Array, lengths: Array) -> Array:
    """How many lines run close beside each, itself included. In grain or stripes a match is easily had."""
    offsets, normals = middles - middles[:, None], tangents[:, ::-1] * [-1, 1]
    along, across = (np.einsum("abi,ai->ab", offsets, axes) for axes in (tangents, normals))
    half = lengths[:, None] / 2
    shared = np.clip(along + lengths / 2, -half, half) - np.clip(along - lengths / 2, -half, half)
    return (shared * (np.abs(across) < 18) * (np.abs(normals @ tangents.T) < 0.1)).sum(1) / lengths


def _edgels(image: Array) -> tuple[Array, Array, Array]:
    """Where the colour changes fastest: positions, the normals' angles and the contrasts."""
    smooth = blur(image, 0.9)
    down, right = np.gradient(smooth, axis=(0, 1))
    xx, yy, xy = (
        np.einsum("ijk,ijk->ij", a, b) / 3 for a, b in ((right, right), (down, down), (right, down))
    )
    contrast = np.sqrt((xx + yy + np.hypot(xx - yy, 2 * xy)) / 2)
    # Beside a strong edge, faint ones are the ringing of JPEG.
    floor = np.maximum(max(0.45, 2 * float(np.median(contrast[::4, ::4]))), 0.45 * blur(contrast, 4))
    rows, columns = np.nonzero(contrast[2:-2, 2:-2] > floor[2:-2, 2:-2])
    at = rows + 2, columns + 2
    angles = np.arctan2(2 * xy[at], xx[at] - yy[at]) / 2
    points, normals = np.c_[at[1], at[0]] + 0.5, np.c_[np.cos(angles), np.sin(angles)]
    here, before, after = contrast[at], sample(contrast, points - normals), sample(contrast, points + normals)
    peak = np.flatnonzero((here > before) & (here >= after))
    offsets = (before - after)[peak] / (2 * (before + after - 2 * here)[peak])
    points, normals, here = points[peak] + normals[peak] * offsets[:, None], normals[peak], here[peak]
    flanks = np.minimum(sample(contrast, points - 3.5 * normals), sample(contrast, points + 3.5 * normals))
    sharp = np.flatnonzero(flanks < 0.6 * here)
    sharp = sharp[np.argsort(-here[sharp], kind="stable")[:_MOST_EDGELS]]
    return points[sharp], angles[peak][sharp] % np.pi, here[sharp]


def _segments(points: Array, angles: Array, contrasts: Array, size: Array) -> list[list[float]]:
    """Take the best-supported line of a Hough transform, remove its edgels, and repeat."""
    reach = float(np.hypot(*size))
    width = int(2 * reach / _BIN) + 2
    turns = np.arange(_ANGLES) * np.pi / _ANGLES
    directions = np.c_[np.cos(turns), np.sin(turns)]
    steps = (
        np.round(angles / np.pi * _ANGLES).astype(int)[:, None] + np.arange(-_SPREAD, _SPREAD + 1)
    ) % _ANGLES
    cells = steps * width + ((np.einsum("nki,ni->nk", directions[steps], points) + reach) / _BIN).astype(int)
    votes = np.bincount(cells.ravel(), minlength=_ANGLES * width).astype(np.int32)
    unused, found = np.ones(len(points), bool), []
    alike = [np.flatnonzero(np.abs(np.cos(angles - turn)) > np.cos(0.3)) for turn in turns[::4]]
    for _ in range(3 * _MOST_LINES):
        cell = int(votes.argmax())
        if votes[cell] < _SHORTEST:
            break
        votes[cell] = 0
        pool = alike[cell // width // 4]
        pool, normal = pool[unused[pool]], directions[cell // width]
        distances = np.abs(points[pool] @ normal + reach - (cell % width + 0.5) * _BIN)
        pool, run = pool[distances < 8], pool[distances < _BIN / 2 + 0.1]
        tangent = normal[::-1] * [-1, 1]
        for _ in range(3):
            run = _longest_run(run, points[run] @ tangent)
            if len(run) < _SHORTEST / 2:
                break
            middle, tangent = _line_through(points[run])
            run = pool[np.abs((points[pool] - middle) @ (tangent[::-1] * [-1, 1])) < 0.9]
        run = _longest_run(run, points[run] @ tangent)
        unused[run] = False
        np.subtract.at(votes, cells[run].ravel(), np.int32(1))
        if len(run) >= _SHORTEST:
            middle, tangent = _line_through(points[run])
            along = (points[run] - middle) @ tangent
            middle = middle + tangent * (along.min() + along.max()) / 2
            found.append([*middle, *tangent, np.ptp(along) + 2, contrasts[run].mean()])
    return sorted(found, key=lambda line: -line[4])[:_MOST_LINES]


def _longest_run(members: Array, along: Array) -> Array:
    order = np.argsort(along)
    breaks = np.concatenate([[0], np.flatnonzero(np.diff(along[order]) > _GAP) + 1, [len(order)]])
    longest = np.argmax(np.diff(breaks))
    return members[order[breaks[longest] : breaks[longest + 1]]]


def _line_through(points: Array) -> tuple[Array, Array]:
    middle = points.mean(0)
    (xx, xy), (_, yy) = (points - middle).T @ (points - middle)
    angle = np.arctan2(2 * xy, xx - yy) / 2
    return middle, np.array([np.cos(angle), np.sin(angle)])
