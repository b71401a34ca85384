"""Continuing an image over the parts in which it is not known."""

import numpy as np
from PIL import Image

from ..geometry.arrays import Array
from .imaging import Size, size_of
from .masks import dilated

PATCH_SIDES = (64, 40, 24, 14, 8)
"""The largest is used of which the known part holds enough."""
MIN_SOURCES = 3.0
"""The places where a patch fits must cover this many times its own area, or it would be seen to repeat."""
CANDIDATES = 120
"""Patches that are tried for each place."""
_COARSE_SIGMA = 1.5  # a wider blur is made on a smaller image
_COMPARED_SIDE = 12  # pixels along each side of a patch that are compared


def smooth_within(image: Array, mask: Array, sigma: float, prior: Array | None = None) -> Array:
    """A Gaussian blur of the masked pixels alone. Far from them it fades to `prior`, or to their mean."""
    weights, step = mask.astype(np.float32), max(int(sigma / _COARSE_SIGMA), 1)
    planes = np.moveaxis(image.reshape(*mask.shape, -1), -1, 0)
    coverage = _blurred(_block_means(weights, step), sigma / step)
    smooth = np.empty(planes.shape, np.float32)
    for index, plane in enumerate(planes):
        sums = _blurred(_block_means(plane * weights, step), sigma / step)
        if prior is None:
            fallback, doubt = sums.sum() / max(coverage.sum(), 1e-9), 1e-4
        else:
            fallback, doubt = prior[index] if prior.ndim == 1 else _block_means(prior[..., index], step), 0.03
        smooth[index] = _enlarged((sums + doubt * fallback) / (coverage + doubt), step, size_of(mask))
    return np.moveaxis(smooth, 0, -1).reshape(image.shape)


def _blurred(plane: Array, sigma: float) -> Array:
    """With zeros beyond its edges. For a small `sigma` this is several times as fast as `imaging.blur`."""
    kernel = np.exp(-0.5 * (np.arange(int(2.6 * sigma) + 1) / sigma) ** 2).astype(np.float32)
    kernel /= 2 * kernel.sum() - kernel[0]
    for _ in range(2):
        total = plane * kernel[0]
        for shift, weight in enumerate(kernel[1:], 1):
            weighted = plane * weight
            total[shift:] += weighted[:-shift]
            total[:-shift] += weighted[shift:]
        plane = total.T
    return plane


def _block_means(plane: Array, side: int) -> Array:
    if side == 1:
        return plane
    return np.asarray(Image.fromarray(np.ascontiguousarray(plane, np.float32)).reduce(side))


def _enlarged(plane: Array, factor: int, size: Size) -> Array:
    if factor == 1:
        return plane
    image = Image.fromarray(np.ascontiguousarray(plane, np.float32))
    return np.asarray(
        image.resize(size, Image.Resampling.BILINEAR, (0, 0, size[0] / factor, size[1] / factor))
    )


def quilted(detail: Array, known: Array, wanted: Array, sources: Array) -> Array:
    """Detail for the `wanted` pixels, from overlapping patches of the `sources` (Efros and Freeman, 2001).

    `detail` has a mean of zero. Each patch is chosen to continue what is `known` or already laid.
    """
    side, corners = _source_corners(sources)
    if not side:
        return np.zeros_like(detail)
    stride, rng = side * 3 // 4, np.random.default_rng(0)
    ramp = np.minimum((np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5) / (side - stride), 1)
    feather = np.outer(ramp, ramp).astype(np.float32)
    grey = detail @ np.full(detail.shape[2], 1 / detail.shape[2], np.float32)
    guide, settled, wanted = (np.pad(image, side) for image in (grey, known, wanted))
    total, energy = np.zeros((*guide.shape, detail.shape[2]), np.float32), np.zeros(guide.shape, np.float32)

    corners = corners[rng.integers(len(corners), size=8 * CANDIDATES)]
    compared = np.linspace(0, side - 1, min(side, _COMPARED_SIDE)).astype(int)
    rows, columns = (corners[:, axis, None] + compared + side for axis in (0, 1))
    thumbnails = guide[rows[:, :, None], columns[:, None, :]].reshape(len(corners), -1)
    strengths = (thumbnails**2).mean(axis=1) + 1e-8
    # A patch with a mark of its own would be seen twice, and the dullest would always match best.
    oddness = np.log(strengths / np.median(strengths)) ** 2 * np.median(strengths)
    for top, left in _places(wanted, settled, side, stride):
        window, probe = np.s_[top : top + side, left : left + side], np.ix_(top + compared, left + compared)
        weights, first = settled[probe].ravel().astype(np.float32), rng.integers(len(corners))
        tried = (first + np.arange(CANDIDATES)) % len(corners)
        costs = (thumbnails[tried] - guide[probe].ravel()) ** 2 @ weights / (weights.sum() + 1) + oddness[
            tried
        ]
        row, column = corners[tried[costs.argmin()]]
        source = np.s_[row : row + side, column : column + side]
        total[window] += detail[source] * feather[..., None]
        energy[window] += feather**2
        np.copyto(guide[window], grey[source], where=~settled[window])
        settled[window] = True
    # Dividing by the root keeps the contrast where unlike patches overlap.
    return np.asarray((total / np.sqrt(np.maximum(energy, 1e-6))[..., None])[side:-side, side:-side])


def _source_corners(sources: Array) -> tuple[int, Array]:
    """The side of the patches, and the top left corners of those that lie within the sources."""
    sums = np.pad(sources.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32), ((1, 0), (1, 0)))
    for side in PATCH_SIDES:
        inside = sums[side:, side:] - sums[:-side, side:] - sums[side:, :-side] + sums[:-side, :-side]
        corners = np.argwhere(inside == side**2)
        if len(corners) >= MIN_SOURCES * side**2:
            return side, corners
    return 0, corners


def _places(wanted: Array, known: Array, side: int, stride: int) -> list[list[int]]:
    """The corners of the patches to lay, from the known part outwards."""
    tops, lefts = (np.arange(side // 2, length - side + 1, stride) for length in wanted.shape)

    def touched(mask: Array) -> Array:
        rows = np.array([mask[top : top + side].any(axis=0) for top in tops])
        return np.array([rows[:, left : left + side].any(axis=1) for left in lefts]).T

    left_to_do, reached, order = touched(wanted), touched(known), []
    while left_to_do.any() and reached.any():
        order += np.argwhere(left_to_do & reached).tolist()
        left_to_do &= ~reached
        reached = dilated(reached, 1)
    return [[int(tops[row]), int(lefts[column])] for row, column in order]
