"""Axis-aligned bounding boxes. A box is a 2×3 array: its lower corner, then its upper corner."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .transforms import apply

# A cube's corners, with Z changing fastest.
CORNER_SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_MIN_OVERLAP = 1e-7  # metres: boxes that only share a face do not overlap


def aabb(points: ArrayLike) -> Array:
    """The box around some points, or around some boxes."""
    rows = np.asarray(points, float).reshape(-1, 3).T.copy()  # NumPy reduces long rows far faster.
    return np.array([rows.min(1), rows.max(1)])


def centered_box(size: ArrayLike) -> Array:
    """A box of this size about the origin."""
    return np.array([[-0.5], [0.5]]) * np.asarray(size, float)


def grown(box: Array, margin: ArrayLike) -> Array:
    """A box with a margin on every side: one for all axes, or one for each. A negative margin shrinks it."""
    return box + np.array([[-1.0], [1.0]]) * margin


def intersection(a: Array, b: Array) -> Array:
    """Where two boxes overlap. Its extent is negative along any axis on which they do not."""
    return np.array([np.maximum(a[0], b[0]), np.minimum(a[1], b[1])])


def extent(box: Array) -> Array:
    return box[1] - box[0]


def overlaps(a: Array, b: Array) -> bool:
    return bool(extent(intersection(a, b)).min() > _MIN_OVERLAP)


def with_interval(box: Array, axis: int, low: float, high: float) -> Array:
    """A box with its bounds on one axis replaced."""
    result = box.copy()
    result[:, axis] = low, high
    return result


def overlap_matrix(a: Array, b: Array, above: float | Array) -> Array:
    """For two lists of boxes, which pairs overlap by more than `above` on every axis."""
    return np.minimum(a[:, None, 1] - b[None, :, 0], b[None, :, 1] - a[:, None, 0]).min(-1) > above


def transformed_boxes(boxes: Array, transform: Array) -> Array:
    """The axis-aligned bounds of each of some boxes after a transform."""
    centers = apply(transform, boxes.mean(1))
    halves = (boxes[:, 1] - boxes[:, 0]) / 2 @ np.abs(transform[:3, :3]).T
    return centers[:, None] + CORNER_SIGNS[[0, -1]] * halves[:, None]


def placed_boxes(box: Array, transforms: Array) -> Array:
    """The axis-aligned bounds of one box after each of some transforms."""
    centers = transforms[:, :3, :3] @ box.mean(0) + transforms[:, :3, 3]
    halves = np.abs(transforms[:, :3, :3]) @ (extent(box) / 2)
    return np.stack([centers - halves, centers + halves], axis=1)


def triangle_boxes(corners: Array) -> tuple[Array, Array]:
    """The lower and upper corner of each triangle's box."""
    a, b, c = corners[:, 0], corners[:, 1], corners[:, 2]
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def contact_tolerance(extents: Array, *, share: float, least: ArrayLike) -> Array:
    """The widest gap across which objects of these extents still count as touching something.

    It is a share of the middle extent, so that a long shelf is not allowed a wide gap.
    """
    return np.maximum(share * np.median(extents, axis=-1), least)
