"""A photo's straight edges, each with the uncertainty of its direction."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from ...geometry.arrays import Array
from ...geometry.transforms import unit
from ..imaging import Size, reduced, size_of
from ..lines import LineSegments, detect_segments, perpendicular
from .parameters import image_points, pixels_of

# Lengths are in pixels of the reduced photo.
_WORKING_SIDE = 1024
_MOST_SEGMENTS = 600
_LEAST_SCATTER = 0.1  # of edgels about their line: a short segment may fit better by chance
_CORRELATION_LENGTH = 5.0  # over which edgels err alike
_JOIN_DISTANCE = 0.5  # from their common line, of the ends of segments that are one edge
_JOIN_SIGMAS = 3  # and of their directions
_JOIN_GAP = 0.25  # of the sum of their lengths: segments farther apart are often in line by chance
_FULL_WEIGHT_LENGTH = 0.08  # of the longer side
_MOST_WEIGHT = 2
_CLUTTER_SIGMA, _UNIFORM_SHARE = np.radians(7), 0.3


class PhotoEdges(NamedTuple):
    """Longest first, in image points."""

    middles: Array
    halves: Array
    """From the middle to an end."""
    sigmas: Array
    """Of the direction, in radians."""
    weights: Array
    """How many independent votes each has. Short edges come in crowds, as in leaves or lettering."""
    clutter: Array
    """How common its rough direction is in this photo; 1 if all are alike. Distant ground, for one, looks
    streaked along the horizon whatever lies on it."""

    def ends(self, size: Size) -> Array:
        """Rows of x1, y1, x2, y2 in the pixels of a picture."""
        points = np.stack([self.middles - self.halves, self.middles + self.halves], 1)
        return pixels_of(points, size).reshape(-1, 4)

    def directions(self) -> Array:
        return unit(self.halves)


def find_edges(photo: Image.Image) -> PhotoEdges:
    pixels = reduced(photo.convert("RGB"), _WORKING_SIDE)
    return edges_of(detect_segments(pixels, _MOST_SEGMENTS), size_of(pixels))


def edges_of(segments: LineSegments, size: Size) -> PhotoEdges:
    """Collinear segments become one edge, whose direction is much surer than theirs."""
    half = segments.tangents * segments.lengths[:, None] / 2
    ends = np.stack([segments.middles - half, segments.middles + half], 1)
    precisions = segments.lengths / _CORRELATION_LENGTH / (segments.scatters**2 + _LEAST_SCATTER**2)
    rows = [_fitted(ends[group], precisions[group]) for group in _collinear(segments, ends, precisions)]
    table = np.reshape(sorted(rows, key=lambda row: -row[-1]), (-1, 6))
    first, last = image_points(table[:, :2], size), image_points(table[:, 2:4], size)
    weights = np.minimum(np.sqrt(table[:, 5] / max(size) / _FULL_WEIGHT_LENGTH), _MOST_WEIGHT)
    halves = (last - first) / 2
    return PhotoEdges(first + halves, halves, table[:, 4], weights, _direction_density(halves))


def _direction_density(halves: Array) -> Array:
    """A kernel density estimate, mixed with the uniform density."""
    sines = unit(halves) @ perpendicular(unit(halves)).T
    kernels = np.sqrt(np.pi / 2) / _CLUTTER_SIGMA * np.exp(-((sines / _CLUTTER_SIGMA) ** 2) / 2)
    return _UNIFORM_SHARE + (1 - _UNIFORM_SHARE) * kernels.sum(1) / max(1, len(halves))


def _fitted(ends: Array, precisions: Array) -> Array:
    """The line through segments: its ends, its direction's standard deviation, and their total length."""
    middles, halves = ends.mean(1), (ends[:, 1] - ends[:, 0]) / 2
    center = precisions @ middles / precisions.sum()
    offsets = middles - center
    (xx, xy), (_, yy) = (offsets.T * precisions) @ offsets + (halves.T * precisions) @ halves / 3
    angle = np.arctan2(2 * xy, xx - yy) / 2
    tangent = np.array([np.cos(angle), np.sin(angle)])
    along = (ends - center) @ tangent
    length = 2 * np.hypot(*halves.T).sum()
    return np.array(
        [*center + along.min() * tangent, *center + along.max() * tangent, (xx + yy) ** -0.5, length]
    )


def _collinear(segments: LineSegments, ends: Array, precisions: Array) -> list[list[int]]:
    """Groups of segments. Each grows from its longest by the nearest that keeps it straight."""
    lengths, normals = segments.lengths, perpendicular(segments.tangents)
    variances = 12 / precisions / lengths**2
    apart = segments.middles[:, None] - segments.middles
    distances = np.hypot(apart[..., 0], apart[..., 1])
    turns = np.abs(segments.tangents @ normals.T) / np.sqrt(variances[:, None] + variances)
    aside = (
        np.abs((apart * normals[:, None]).sum(-1)) - _JOIN_SIGMAS * np.sqrt(variances)[:, None] * distances
    )
    candidates = (turns < _JOIN_SIGMAS) & (aside < _JOIN_DISTANCE)
    free, groups = np.ones(len(lengths), bool), []
    for first in range(len(lengths)):
        if not free[first]:
            continue
        free[first], group = False, [first]
        others = np.flatnonzero(candidates[first] & free)
        for other in others[np.argsort(distances[first, others])]:
            gap = (distances[other, group] - (lengths[group] + lengths[other]) / 2).min()
            joined = [*group, int(other)]
            if gap < _JOIN_GAP * lengths[joined].sum() and _is_straight(ends[joined], precisions[joined]):
                free[other], group = False, joined
        groups.append(group)
    return groups


def _is_straight(ends: Array, precisions: Array) -> bool:
    first, last = _fitted(ends, precisions)[:4].reshape(2, 2)
    normal = perpendicular(last - first) / np.linalg.norm(last - first)
    return bool(np.abs((ends - first) @ normal).max() < _JOIN_DISTANCE)
