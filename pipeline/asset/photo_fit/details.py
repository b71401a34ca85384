"""Separating what is printed on a face from shading, shadows, reflections and handles.

Those would be wrong from any other view. Colours are sRGB from 0 to 1, and lengths are in texels.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import blur
from ...vision.masks import dilated, eroded, label_regions

_CONTRAST = 0.11  # from the bare face, above which a texel may be detail
_RIM = 3  # at a face's border, where the photo may already show the next face
_EPSILON = 1e-6  # keeps a division by blurred coverage finite
_FEATHER = 0.7  # Gaussian sigma of the mask's edge

# Whether a face can be read at all.
_MIN_TEXELS = 200  # too few to fit its shading to
_MIN_DOOR_COVERAGE = 0.6  # of its rectangle; with less, it is a door's frame, which is all edge
_MARGIN_DIVISOR = 16  # the face's shorter side over the width of its margin, which is taken to be bare
_BARE_CONTRAST = 0.7 * _CONTRAST  # under this a texel is surely bare
_MIN_BARE_MARGIN = 0.55  # the share of the margin that must be
_DARK_BOOST = 0.35  # differences are divided by the face's brightness plus this

# Whether a region is print.
_MIN_REGION = 30  # texels; smaller regions are noise
_STRONG_CONTRAST = 1.5 * _CONTRAST  # which some of its texels must have
_MIN_STRONG_TEXELS = 6  # so many
_EDGE_WIDTH = 4  # the band in which its sharpness is measured
_EDGE_PERCENTILE = 75  # of gradients and contrasts, so that part of an edge may be soft
_MIN_SHARPNESS = 0.13  # of its contrast, gained in one texel
_BAR_LENGTH = 0.2  # of the face's shorter side: a longer, narrow region may be a handle
_MAX_BACKDROP_SHARE = 0.15  # of its texels at the face's border that may have the backdrop's colour
_SHADOW_REACH = 10  # how far the shadow of what hides the face may reach, at least
_SHADOW_DIVISOR = 25  # the face's longer side over that reach, on a large face
_MAX_SHADOW_SHARE = 0.3  # of the region that may lie within that reach
_BORDER_WIDTH = 3 * _RIM  # where bevels and gaps show
_MAX_BORDER_SHARE = 0.8  # of the region that may lie there

# Fitting the bare face's shading.
_SHADING_SAMPLES = 4000  # texels, plenty for six coefficients
_SHADING_TOLERANCES = (0.1, 0.07, 0.05, 0.04, 0.03)  # of the robust loss, narrowed at each step
_SHADING_PENALTY = np.diag([1e-9, 1, 1, 3, 3, 3]) * 0.003  # ridge: most on curvature, none on the mean
_DARKEST = 0.02  # the result is divided by, so it stays above zero


@dataclass(frozen=True)
class Details:
    mask: Array
    """From 0 to 1: how much of each texel is detail."""
    colors: Array
    plain: Array
    """The bare face as the photo shows it, with its shading."""


def find_details(
    colors: Array, on_face: Array, hidden: Array, *, has_handle: bool, backdrop: Array | None = None
) -> Details | None:
    """The print on a face, if it has any. `colors` is the photo, rectified onto the face.

    `backdrop` is the colour around the object, which shows on a face that is a little too large.
    """
    valid = eroded(on_face, _RIM) & ~dilated(hidden, _RIM)
    if valid.sum() < _MIN_TEXELS or (has_handle and on_face.mean() < _MIN_DOOR_COVERAGE):
        return None
    margin = valid & ~eroded(on_face, _RIM + max(2, min(valid.shape) // _MARGIN_DIVISOR))
    if not margin.any():
        return None
    plain = _fit_shading(colors, valid, np.median(colors[margin], 0))
    # On a dark face even a black display differs little.
    scale = np.clip(plain.mean(-1) + _DARK_BOOST, 0.5, 1)
    difference = np.abs(colors - plain).max(-1) / scale * valid
    # Bare face surrounds real details. Without it, the face is probably not where the photo has it.
    if (difference[margin] < _BARE_CONTRAST).mean() < _MIN_BARE_MARGIN:
        return None
    labels = label_regions(dilated(difference > _CONTRAST, 2) & valid)
    steepness = np.hypot(*np.gradient(colors, axis=(0, 1))).max(-1) / scale
    by_hidden, by_border = (
        dilated(hidden, max(_SHADOW_REACH, max(valid.shape) // _SHADOW_DIVISOR)),
        ~eroded(on_face, _BORDER_WIDTH),
    )
    kept = np.zeros(valid.shape, bool)
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:] >= _MIN_REGION) + 1:
        region = labels == label
        rim, core = region & ~eroded(region, _EDGE_WIDTH), region & (difference > _CONTRAST)
        if (difference[core] > _STRONG_CONTRAST).sum() < _MIN_STRONG_TEXELS:
            continue
        # At a printed edge the colour changes within a pixel or two; at a shadow's it does not.
        sharp = np.percentile(steepness[rim], _EDGE_PERCENTILE) > _MIN_SHARPNESS * np.percentile(
            difference[core], _EDGE_PERCENTILE
        )
        sides = np.ptp(np.argwhere(region), axis=0) + 1
        bar = sides.max() > max(2 * sides.min(), _BAR_LENGTH * min(valid.shape))
        # Trim runs right across a door. What merely pokes in from its edge is a handle's end or the backdrop.
        trim = (sides >= np.ptp(np.argwhere(valid), axis=0)).any()
        edge = colors[region & ~eroded(on_face, _RIM + 1)]
        if (
            len(edge)
            and backdrop is not None
            and (np.abs(edge - backdrop).max(1) < _CONTRAST).mean() > _MAX_BACKDROP_SHARE
        ):
            continue
        handle = has_handle and not trim and (bar or len(edge) > 0)
        if (
            sharp
            and not handle
            and by_hidden[core].mean() < _MAX_SHADOW_SHARE
            and by_border[core].mean() < _MAX_BORDER_SHARE
        ):
            kept |= region
    if not kept.any():
        return None
    # Whatever a detail encloses belongs to it, such as pale digits on a dark display.
    around = label_regions(~kept)
    kept |= ~np.isin(around, around[~valid])
    # Trim that reaches the rim is carried on to the face's very edge.
    reach = blur(valid.astype(np.float32), _RIM) + _EPSILON
    colors = np.where(valid[..., None], colors, blur(colors * valid[..., None], _RIM) / reach[..., None])
    carried = blur(kept.astype(np.float32), _RIM) / reach > 0.5
    return Details(blur(np.where(valid, kept, carried).astype(np.float32), _FEATHER), colors, plain)


def _fit_shading(colors: Array, valid: Array, bare: Array) -> Array:
    """A quadratic in the texel's position, fitted robustly to the colours that are near to `bare`."""
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, side) for side in valid.shape), indexing="ij")
    basis = np.stack([np.ones_like(rows), rows, columns, rows**2, rows * columns, columns**2], -1)
    step = max(1, int(valid.sum()) // _SHADING_SAMPLES)
    known, values = basis[valid][::step], colors[valid][::step]
    errors = np.abs(values - bare).max(1)
    for tolerance in _SHADING_TOLERANCES:
        weighted = known.T / (1 + (errors / tolerance) ** 2) ** 2
        stiffness = _SHADING_PENALTY * weighted[0].sum()
        terms = np.linalg.solve(weighted @ known + stiffness, weighted @ values)
        errors = np.abs(values - known @ terms).max(1)
    return np.clip(basis @ terms, _DARKEST, 1)
