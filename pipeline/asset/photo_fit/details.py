"""Telling what is printed on a face from what the light and other things put there.

Shading, shadows and reflections would be wrong from any other view, and so would a flat picture of a handle.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import blur
from ...vision.masks import dilated, eroded, label_regions

_CONTRAST = 0.11  # in sRGB from 0 to 1
_RIM = 3  # pixels at a face's border, where the photo may already show the next face


@dataclass(frozen=True)
class Details:
    mask: Array
    """From 0 to 1: how much of each texel is detail."""
    colors: Array
    plain: Array
    """The bare face as the photo shows it, with its shading."""


def find_details(
    colors: Array, on_face: Array, hidden: Array, *, gripped: bool, backdrop: Array | None = None
) -> Details | None:
    """`colors` is the photo, flattened onto the face. A `gripped` face has a handle somewhere.

    `backdrop` is the colour around the object, which shows on a face that is a little too large.
    """
    valid = eroded(on_face, _RIM) & ~dilated(hidden, _RIM)
    if valid.sum() < 200 or (gripped and on_face.mean() < 0.6):  # a door's frame is all edge
        return None
    margin = valid & ~eroded(on_face, _RIM + max(2, min(valid.shape) // 16))
    if not margin.any():
        return None
    plain = _plain(colors, valid, np.median(colors[margin], 0))
    # On a dark face even a black display differs little.
    scale = np.clip(plain.mean(-1) + 0.35, 0.5, 1)
    difference = np.abs(colors - plain).max(-1) / scale * valid
    # Bare face surrounds real details. Without it, the face is probably not where the photo has it.
    if (difference[margin] < 0.7 * _CONTRAST).mean() < 0.55:
        return None
    labels = label_regions(dilated(difference > _CONTRAST, 2) & valid)
    steepness = np.hypot(*np.gradient(colors, axis=(0, 1))).max(-1) / scale
    by_hidden, by_border = dilated(hidden, max(10, max(valid.shape) // 25)), ~eroded(on_face, 3 * _RIM)
    kept = np.zeros(valid.shape, bool)
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:] >= 30) + 1:
        blob = labels == label
        rim, core = blob & ~eroded(blob, 4), blob & (difference > _CONTRAST)
        if (difference[core] > 1.5 * _CONTRAST).sum() < 6:
            continue
        # At a printed edge the colour changes within a pixel or two; at a shadow's it does not.
        sharp = np.percentile(steepness[rim], 75) > 0.13 * np.percentile(difference[core], 75)
        sides = np.ptp(np.argwhere(blob), axis=0) + 1
        bar = sides.max() > max(2 * sides.min(), 0.2 * min(valid.shape))
        # Trim runs right across a door. What merely pokes in from its edge is a handle's end or the backdrop.
        trim = (sides >= np.ptp(np.argwhere(valid), axis=0)).any()
        edge = colors[blob & ~eroded(on_face, _RIM + 1)]
        if len(edge) and backdrop is not None and (np.abs(edge - backdrop).max(1) < _CONTRAST).mean() > 0.15:
            continue
        handle = gripped and not trim and (bar or len(edge) > 0)
        if sharp and not handle and by_hidden[core].mean() < 0.3 and by_border[core].mean() < 0.8:
            kept |= blob
    if not kept.any():
        return None
    # Whatever a detail encloses belongs to it, such as pale digits on a dark display.
    around = label_regions(~kept)
    kept |= ~np.isin(around, around[~valid])
    # Trim that reaches the rim is carried on to the face's very edge.
    reach = blur(valid.astype(np.float32), _RIM) + 1e-6
    colors = np.where(valid[..., None], colors, blur(colors * valid[..., None], _RIM) / reach[..., None])
    carried = blur(kept.astype(np.float32), _RIM) / reach > 0.5
    return Details(blur(np.where(valid, kept, carried).astype(np.float32), 0.7), colors, plain)


def _plain(colors: Array, valid: Array, bare: Array) -> Array:
    """A smooth surface through the colours that are near to `bare`."""
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, side) for side in valid.shape), indexing="ij")
    basis = np.stack([np.ones_like(rows), rows, columns, rows**2, rows * columns, columns**2], -1)
    step = max(1, int(valid.sum()) // 4000)
    known, values = basis[valid][::step], colors[valid][::step]
    errors = np.abs(values - bare).max(1)
    for tolerance in (0.1, 0.07, 0.05, 0.04, 0.03):
        weighted = known.T / (1 + (errors / tolerance) ** 2) ** 2
        stiffness = np.diag([1e-9, 1, 1, 3, 3, 3]) * 0.003 * weighted[0].sum()
        terms = np.linalg.solve(weighted @ known + stiffness, weighted @ values)
        errors = np.abs(values - known @ terms).max(1)
    return np.clip(basis @ terms, 0.02, 1)
