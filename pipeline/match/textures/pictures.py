"""Telling pictures, signs and labels from materials."""

from itertools import pairwise

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import DIAGONAL
from ...vision.inpainting import smooth_within
from ...vision.masks import dilated, eroded
from .surfaces import THICK_RADIUS, SeenSurface

BANDS = (-4, -2, 0, 2, 4)
"""Pixels outside an outline, between which the colours along it are compared."""
ALONG_SIGMA = 6.0
"""Pixels along the outline over which they are averaged, so that a pattern is no edge."""
EDGE = 0.07
"""In display values."""
MIN_CONVEXITY = 0.93
CLEARLY_FRAMED = 0.75
MIN_CONTENT, MIN_CONTENT_IF_COLORED = 0.06, 0.14
"""The standard deviation of a picture's display values. A fit may give a blank panel its mean colour."""


def is_panel(surface: SeenSurface) -> bool:
    """Whether it is flat, upright, of one colour and wholly in view."""
    if surface.is_patterned or not surface.is_planar or abs(surface.plane[1][2]) > DIAGONAL:
        return False
    mask = surface.mask
    return not (mask[[0, -1]].any() or mask[:, [0, -1]].any()) and is_convex(mask)


def shows_picture(surface: SeenSurface, photo: Array) -> bool:
    """Whether the aligned target has something on a panel that ends at its outline."""
    content = photo[eroded(surface.mask, THICK_RADIUS)].std(axis=0).max()
    least = MIN_CONTENT if surface.is_blank else MIN_CONTENT_IF_COLORED
    return bool(content > least and framed_share(surface, photo) > CLEARLY_FRAMED)


def framed_share(surface: SeenSurface, photo: Array) -> float:
    """The share of a surface's outline along which the aligned target has an edge."""
    mask = surface.mask
    grown = [dilated(mask, reach) if reach >= 0 else ~dilated(~mask, -reach) for reach in BANDS]
    outline = dilated(mask, 1) & ~mask
    colors = [smooth_within(photo, outer & ~inner, ALONG_SIGMA)[outline] for inner, outer in pairwise(grown)]
    return float((np.ptp(colors, axis=0).max(axis=-1) > EDGE).sum() / max(outline.sum(), 1))


def is_convex(mask: Array) -> bool:
    """Whether it has nearly all the pixels that lie between two of its own, along a row or a column."""
    between = [
        np.maximum.accumulate(mask, axis) & np.flip(np.maximum.accumulate(np.flip(mask, axis), axis), axis)
        for axis in (0, 1)
    ]
    return bool(mask.sum() > MIN_CONVEXITY * (between[0] | between[1]).sum())
