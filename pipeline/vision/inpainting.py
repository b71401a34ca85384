"""Continuing an image over the parts in which it is not known."""

import numpy as np

from ..geometry.arrays import Array
from .imaging import block_sums, blur, size_of
from .masks import dilated

PATCH_SIDES = (64, 40, 24, 14, 8)
"""The largest is used of which the known part holds enough."""
MIN_SOURCES = 3.0
"""The places where a patch fits must cover this many times its own area, or it would be seen to repeat."""
CANDIDATES = 160
"""Patches that are tried for each place."""
_COMPARED_SIDE = 12  # pixels along each side of a patch that are compared


def smooth_within(image: Array, mask: Array, sigma: float, prior: Array | None = None) -> Array:
    """A Gaussian blur of the masked pixels alone. Far from them it fades to `prior`, or to their mean."""
    values = image.reshape(*mask.shape, -1).astype(np.float32, copy=False)
    weights = mask[..., None].astype(np.float32)
    both = np.concatenate([values * weights, weights], axis=-1)
    step = max(int(sigma / 2), 1)
    if step > 1:
        both = _block_means(both, step)
    both = blur(both, sigma / step)
    if prior is None:
        fallback, doubt = both[..., :-1].sum(axis=(0, 1)) / max(both[..., -1].sum(), 1e-9), 1e-4
    else:
        fallback, doubt = prior if prior.ndim == 1 else _block_means(prior, step), 0.03
    smooth = (both[..., :-1] + np.float32(doubt) * fallback) / (both[..., -1:] + np.float32(doubt))
    if step > 1:
        width, height = size_of(smooth)
        smooth = blur(smooth, 0.6, (width * step, height * step))[: mask.shape[0], : mask.shape[1]]
    return smooth.reshape(image.shape).astype(np.float32, copy=False)


def _block_means(image: Array, side: int) -> Array:
    image = np.pad(image, ((0, -image.shape[0] % side), (0, -image.shape[1] % side), (0, 0)), mode="edge")
    return block_sums(image, side) / np.float32(side**2)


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
    padding = ((side, side), (side, side))
    guide, settled, wanted = (
        np.pad(detail.mean(axis=-1), padding),
        np.pad(known, padding),
        np.pad(wanted, padding),
    )
    total, energy = np.zeros((*guide.shape, detail.shape[2]), np.float32), np.zeros(guide.shape, np.float32)

    corners = corners[rng.permutation(len(corners))[: 8 * CANDIDATES]]
    compared = np.linspace(0, side - 1, min(side, _COMPARED_SIDE)).astype(int)
    rows, columns = (corners[:, axis, None] + compared + side for axis in (0, 1))
    thumbnails = guide[rows[:, :, None], columns[:, None, :]].reshape(len(corners), -1)
    strengths = (thumbnails**2).mean(axis=1) + 1e-8
    # A patch with a mark of its own would be seen twice, and the dullest would always match best.
    oddness = np.log(strengths / np.median(strengths)) ** 2 * np.median(strengths)
    for top, left in _places(wanted, settled, side, stride):
        window = slice(top, top + side), slice(left, left + side)
        weights = settled[window][compared][:, compared].ravel()
        tried = rng.integers(len(corners), size=CANDIDATES)
        gaps = thumbnails[tried] - guide[window][compared][:, compared].ravel()
        costs = gaps**2 @ weights / (weights.sum() + 1) + oddness[tried]
        row, column = corners[tried[costs.argmin() if weights.any() else 0]]
        patch = detail[row : row + side, column : column + side]
        total[window] += patch * feather[..., None]
        energy[window] += feather**2
        guide[window] = np.where(settled[window], guide[window], patch.mean(axis=-1))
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
