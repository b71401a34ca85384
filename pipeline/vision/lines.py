"""A line segment detector: subpixel edge points (edgels), grouped by a progressive Hough transform.

Faint edges are found as well as strong ones, since a cream cabinet on white has only faint ones. Soft ones
are not, which leaves out shadows and reflections. Lengths are in pixels of an image about 1,000 wide, and
contrasts in 8-bit levels per pixel.
"""

from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array
from .imaging import blur, sample, size_of

# Edgels.
_SMOOTHING = 0.9  # Gaussian sigma before gradients are taken
_MIN_CONTRAST = 0.45  # what quantisation alone can cause
_NOISE_STRIDE = 4  # pixels between the samples from which the noise level is estimated
_RINGING_SIGMA = 4  # how far JPEG's ringing reaches from a strong edge
_RINGING_SHARE = 0.45  # of the mean contrast around it, under which an edge is such ringing
_FLANK_DISTANCE = 3.5  # to either side of an edgel, where its sharpness is measured
_MAX_FLANK_SHARE = 0.6  # of the edgel's contrast: with more on both flanks, the edge is soft
_MAX_EDGELS = 40_000  # the strongest are kept, which bounds the time on a textured image

# The Hough transform.
_ANGLES = 180  # bins in half a turn
_ANGLE_SPREAD = 4  # bins to either side of its own for which an edgel votes, since its gradient is noisy
_BIN = 1.5  # the width of a bin of distance
_POOL_STRIDE = 4  # angle bins that share one pool of candidate edgels
_POOL_ANGLE = 0.3  # radians by which an edgel's normal may differ from its pool's
_POOL_DISTANCE = 8  # from a bin's line, within which edgels may join it as it is refitted
_SEED_DISTANCE = _BIN / 2 + 0.1  # from a bin's line, for the first fit: just over the bin itself
_INLIER_DISTANCE = 0.9  # from the refitted line
_REFITS = 3  # enough for a fit to grow along the whole segment
_MAX_GAP = 7.0  # between neighbouring edgels of one segment
_MIN_EDGELS = 12  # in a segment
_MAX_SEGMENTS = 320  # the longest are kept
_PEAKS_PER_SEGMENT = 3  # many peaks give no segment
_COLUMNS = 7  # of a segment as a row: middle, tangent, length, contrast and scatter


class LineSegments(NamedTuple):
    """Longest first."""

    middles: Array
    tangents: Array
    lengths: Array
    contrasts: Array
    scatters: Array
    """The root mean square distance of each one's edgels from it."""


def detect_segments(image: Array, most: int = _MAX_SEGMENTS) -> LineSegments:
    """The straight edges in rows of RGB from 0 to 255."""
    size = np.array(size_of(image))
    rows = _hough_segments(*_edgels(image), size, most) if size.min() > 2 * _MIN_EDGELS else []
    table = np.array(rows).reshape(-1, _COLUMNS)
    return LineSegments(table[:, :2], table[:, 2:4], *table[:, 4:].T)


def perpendicular(directions: Array) -> Array:
    """2D vectors, turned by a right angle."""
    return directions[..., ::-1] * [-1, 1]


def _edgels(image: Array) -> tuple[Array, Array, Array]:
    """The maxima of the colour gradient across sharp edges: positions, the normals' angles and contrasts."""
    down, right = np.gradient(blur(image, _SMOOTHING), axis=(0, 1))
    # The contrast is the root of the structure tensor's larger eigenvalue.
    xx, yy, xy = (
        np.einsum("ijk,ijk->ij", a, b) / image.shape[2]
        for a, b in ((right, right), (down, down), (right, down))
    )
    contrast = np.sqrt((xx + yy + np.hypot(xx - yy, 2 * xy)) / 2)
    noise = 2 * float(np.median(contrast[::_NOISE_STRIDE, ::_NOISE_STRIDE]))
    threshold = np.maximum(max(_MIN_CONTRAST, noise), _RINGING_SHARE * blur(contrast, _RINGING_SIGMA))
    rows, columns = np.nonzero(contrast[2:-2, 2:-2] > threshold[2:-2, 2:-2])
    at = rows + 2, columns + 2
    angles = np.arctan2(2 * xy[at], xx[at] - yy[at]) / 2
    points, normals = np.c_[at[1], at[0]] + 0.5, np.c_[np.cos(angles), np.sin(angles)]

    # Non-maximum suppression, with a parabola through three samples for the subpixel position.
    here, before, after = contrast[at], sample(contrast, points - normals), sample(contrast, points + normals)
    peak = np.flatnonzero((here > before) & (here >= after))
    offsets = (before - after)[peak] / (2 * (before + after - 2 * here)[peak])
    points, normals, here = points[peak] + normals[peak] * offsets[:, None], normals[peak], here[peak]

    aside = _FLANK_DISTANCE * normals
    flanks = np.minimum(sample(contrast, points - aside), sample(contrast, points + aside))
    sharp = np.flatnonzero(flanks < _MAX_FLANK_SHARE * here)
    sharp = sharp[np.argsort(-here[sharp], kind="stable")[:_MAX_EDGELS]]
    return points[sharp], angles[peak][sharp] % np.pi, here[sharp]


def _hough_segments(
    points: Array, angles: Array, contrasts: Array, size: Array, most: int
) -> list[list[float]]:
    """Take the line with the most votes, fit a segment to it, withdraw its edgels' votes, and repeat."""
    diagonal = float(np.hypot(*size))
    width = int(2 * diagonal / _BIN) + 2
    bin_angles = np.arange(_ANGLES) * np.pi / _ANGLES
    normals = np.c_[np.cos(bin_angles), np.sin(bin_angles)]
    own_bins = np.round(angles / np.pi * _ANGLES).astype(int)
    angle_bins = (own_bins[:, None] + np.arange(-_ANGLE_SPREAD, _ANGLE_SPREAD + 1)) % _ANGLES
    distance_bins = ((np.einsum("nki,ni->nk", normals[angle_bins], points) + diagonal) / _BIN).astype(int)
    cells = angle_bins * width + distance_bins
    votes = np.bincount(cells.ravel(), minlength=_ANGLES * width).astype(np.int32)
    pools = [
        np.flatnonzero(np.abs(np.cos(angles - angle)) > np.cos(_POOL_ANGLE))
        for angle in bin_angles[::_POOL_STRIDE]
    ]
    unused, found = np.ones(len(points), bool), []
    for _ in range(_PEAKS_PER_SEGMENT * most):
        cell = int(votes.argmax())
        if votes[cell] < _MIN_EDGELS:
            break
        votes[cell] = 0
        angle_bin, distance_bin = divmod(cell, width)
        pool, normal = pools[angle_bin // _POOL_STRIDE], normals[angle_bin]
        pool = pool[unused[pool]]
        distances = np.abs(points[pool] @ normal + diagonal - (distance_bin + 0.5) * _BIN)
        seeds, pool = pool[distances < _SEED_DISTANCE], pool[distances < _POOL_DISTANCE]
        run = _inliers(points, seeds, pool, perpendicular(normal))
        unused[run] = False
        np.subtract.at(votes, cells[run].ravel(), np.int32(1))
        if len(run) >= _MIN_EDGELS:
            middle, tangent = _fit_line(points[run])
            along = (points[run] - middle) @ tangent
            middle = middle + tangent * (along.min() + along.max()) / 2
            scatter = np.sqrt(np.mean(((points[run] - middle) @ perpendicular(tangent)) ** 2))
            found.append([*middle, *tangent, np.ptp(along) + 2, contrasts[run].mean(), scatter])
    return sorted(found, key=lambda row: -row[4])[:most]


def _inliers(points: Array, seeds: Array, pool: Array, tangent: Array) -> Array:
    """The edgels of one segment, grown from the seeds by fitting a line and collecting from the pool."""
    run = seeds
    for _ in range(_REFITS):
        run = _longest_run(run, points[run] @ tangent)
        if len(run) < _MIN_EDGELS / 2:
            break
        middle, tangent = _fit_line(points[run])
        run = pool[np.abs((points[pool] - middle) @ perpendicular(tangent)) < _INLIER_DISTANCE]
    return _longest_run(run, points[run] @ tangent)


def _longest_run(members: Array, along: Array) -> Array:
    """The largest group of members with no gap between their positions along a line."""
    order = np.argsort(along)
    breaks = np.concatenate([[0], np.flatnonzero(np.diff(along[order]) > _MAX_GAP) + 1, [len(order)]])
    longest = np.argmax(np.diff(breaks))
    return members[order[breaks[longest] : breaks[longest + 1]]]


def _fit_line(points: Array) -> tuple[Array, Array]:
    """A point and a tangent, by total least squares."""
    middle = points.mean(0)
    (xx, xy), (_, yy) = (points - middle).T @ (points - middle)
    angle = np.arctan2(2 * xy, xx - yy) / 2
    return middle, np.array([np.cos(angle), np.sin(angle)])
