"""Telling the pixels that show a surface from those in which the target shows its neighbours.

No outline of the scene is quite the target's. What lies between the two would be printed on the wrong thing,
as a ghost. As in GrabCut, such pixels are known by their colours, which are common just outside the surface
and rare on it.
"""

import numpy as np

from ...geometry.arrays import Array, dot
from ...geometry.color import REC_601
from ...vision.imaging import blur
from ...vision.inpainting import smooth_within
from ...vision.masks import dilated, eroded, label_regions
from .delighting import Albedo, brightness
from .surfaces import SeenSurface

PALETTE_SIZE = 40
COLOR_TOLERANCE = 0.045
"""In display values: colours this far apart count as nearly the same."""
BRIGHTNESS_WEIGHT = 0.55
"""Against 1 for hue and saturation, since light changes brightness most."""
NEIGHBOUR_SIGMA = 12
"""Pixels. How far a neighbour's colours are expected to stray."""
CELL = 6
"""Pixels. The neighbours' colours are counted in squares of this side."""
FOREIGN_ODDS = 2.8
"""A colour must be this many times as common outside as on the surface."""
RENDER_WEIGHT = 0.35
"""Of the colours that the scene gives things, beside those that the target shows in their places."""
ROUNDS = 3
FRINGE = 2
"""Pixels around a ghost that are mixed with it."""
THIN_RADIUS = 4
LEAST_CONTRAST, STROKE_SHARE = 0.16, 0.3
"""In display values, how much a thin thing must stand out; and the share of that which makes a ghost."""
STROKE_DEVIATIONS = 3.5
"""A ghost also stands out from the surface's own pattern, by so many median deviations."""
STRAY_SIGMA, SURROUND_SIGMA = 1.5, 24.0
STRAY_DEVIATIONS, LEAST_STRAY = 6.0, 0.3
"""A stray differs from its surroundings by so many median deviations, and by this logarithm at least."""
STRAY_BRIGHTNESS_WEIGHT = 0.5
"""Against 1 for hue. A soft shadow is no stray: it is flattened later, and the pattern under it is kept."""
SPECK_RADIUS = 4
CONTACT_SIGMA, CONTACT_LIGHT = 3.0, 0.55
"""A place is in contact shadow if, over so many pixels, it has less than this share of the usual light."""
CONTACT_MARGIN = 4
"""Pixels around it, since the target's shadow lies a little elsewhere."""
_RARE = 2e-3


def own_pixels(surface: SeenSurface, photo: Array, render: Array) -> Array:
    """The part of the mask that shows the surface. Both images are of its window, in display values."""
    mask = surface.mask
    colors = _opponent(blur(photo, 0.7))
    palette = _palette(np.vstack([colors[mask][::7], colors[~mask][::7]]))
    shown = _nearest_colors(colors, palette)
    core = blur(mask, min(0.12 * mask.sum() ** 0.5, NEIGHBOUR_SIGMA)) ** 3 * mask
    rendered = _nearest_colors(_opponent(_leveled(render, photo, mask)), palette)
    distances = ((palette[:, None] - palette) ** 2).sum(axis=-1)
    alike = np.exp(-0.5 * distances / COLOR_TOLERANCE**2).astype(np.float32)

    around = _counts(shown, ~mask, len(palette)) * (1 - RENDER_WEIGHT)
    around += _counts(rendered, ~mask, len(palette)) * RENDER_WEIGHT
    around = blur(around, NEIGHBOUR_SIGMA / CELL)
    around = around @ alike / (around.sum(axis=-1, keepdims=True) + 0.1 * CELL**2)
    rows, columns = np.indices(mask.shape) // CELL
    foreign = around[rows, columns, shown]

    expected = np.bincount(rendered[mask], minlength=len(palette)) / mask.sum() @ alike
    weights = core * (expected[shown] + _RARE) / (expected[shown] + foreign + _RARE)
    for _ in range(ROUNDS):
        common = np.bincount(shown.ravel(), weights.ravel(), len(palette)) / (weights.sum() + 1e-9) @ alike
        common = ((1 - RENDER_WEIGHT) * common + RENDER_WEIGHT * expected)[shown].astype(np.float32) + _RARE
        belongs = FOREIGN_ODDS * common / (FOREIGN_ODDS * common + foreign)
        weights = core * belongs**2
    ghosts = mask & (blur(np.where(mask, belongs, 0.4), 1.0) < 0.5)
    own = surface.inner & ~dilated(_touching(ghosts, ~mask), FRINGE if surface.is_large else 1)
    return own & ~dilated(_strokes(surface, photo, render, own), 1)


def _strokes(surface: SeenSurface, photo: Array, render: Array, own: Array) -> Array:
    """The ghosts of lettering, stems and other thin things, whose pixels are mixed with the surface's."""
    mask = surface.mask
    thin = eroded(dilated(mask, THIN_RADIUS), THIN_RADIUS) & ~mask
    near = own & dilated(thin, NEIGHBOUR_SIGMA)
    if not near.any():
        return near
    theirs, ours = (smooth_within(render, part, NEIGHBOUR_SIGMA)[near] for part in (thin, surface.inner))
    contrast, gaps = theirs - ours, photo - smooth_within(photo, own, NEIGHBOUR_SIGMA)
    strength = np.linalg.norm(contrast, axis=1)
    pattern = float(np.median(np.linalg.norm(gaps[own][::3], axis=1)))
    limit = np.maximum(STROKE_SHARE * strength, np.minimum(STROKE_DEVIATIONS * pattern, strength))
    near[near] = (strength > LEAST_CONTRAST) & (dot(gaps[near], contrast) > limit * strength)
    return near


def uncovered(surface: SeenSurface, photo: Array, render: Array) -> Array:
    """For a picture, which may have any colours: all of it but the ghosts of what stands in front."""
    in_front = surface.in_front()
    if not eroded(in_front, 1).any():
        return surface.inner
    return surface.inner & (own_pixels(surface, photo, render) | ~dilated(in_front, NEIGHBOUR_SIGMA))


def contact_shadows(surface: SeenSurface) -> Array:
    """Where the scene has deep shade. The target shows little there but its own shadows."""
    light = smooth_within(brightness(surface.frame.irradiance[surface.window]), surface.inner, CONTACT_SIGMA)
    usual = np.minimum(
        np.median(light[surface.inner]), smooth_within(light, surface.inner, 2 * SURROUND_SIGMA)
    )
    return dilated(surface.inner & (light < CONTACT_LIGHT * usual), CONTACT_MARGIN)


def strays(albedo: Albedo) -> Array:
    """Blotches that are unlike the surface around them: things that the scene lacks, and hard shadows."""
    local, usual = smooth_within(albedo.log, albedo.known, STRAY_SIGMA), albedo.known
    for _ in range(2):
        change = local - smooth_within(albedo.log, usual, SURROUND_SIGMA)
        level = brightness(change)
        gap = np.maximum(np.ptp(change, axis=-1), STRAY_BRIGHTNESS_WEIGHT * np.abs(level))
        limit = max(STRAY_DEVIATIONS * float(np.median(gap[albedo.known])), LEAST_STRAY)
        usual = albedo.known & (gap < limit)
    found = albedo.known & ~usual
    found &= dilated(eroded(found, SPECK_RADIUS), 3 * SPECK_RADIUS)  # Specks and veins are its pattern.
    return dilated(found, 2 * FRINGE)


def _touching(ghosts: Array, outside: Array) -> Array:
    """Those at or near the outline. A spot of a neighbour's colour further in is the surface's own."""
    regions = label_regions(ghosts)
    near = np.unique(regions[dilated(outside, NEIGHBOUR_SIGMA // 2) & ghosts])
    return np.isin(regions, near)


def _leveled(render: Array, photo: Array, mask: Array) -> Array:
    """The render, with the surface's median colour moved to the photo's."""
    render = blur(render, 1.0)
    core = eroded(mask, 3)
    core = core if core.any() else mask
    gain = (np.median(photo[core], axis=0) + 0.05) / (np.median(render[core], axis=0) + 0.05)
    return np.where(mask[..., None], render * gain, render)


def _opponent(image: Array) -> Array:
    """Brightness, red against green, and blue against yellow."""
    axes = np.array([BRIGHTNESS_WEIGHT * REC_601, [0.7, -0.7, 0], [-0.35, -0.35, 0.7]], np.float32)
    return image @ axes.T


def _palette(colors: Array) -> Array:
    """By k-means, from centres that lie far apart, so that a rare colour gets one."""
    colors = colors[:: len(colors) // 3000 + 1]
    centers, gaps = [colors.mean(axis=0)], np.full(len(colors), np.inf)
    for _ in range(PALETTE_SIZE - 1):
        gaps = np.minimum(gaps, ((colors - centers[-1]) ** 2).sum(axis=1))
        centers.append(colors[gaps.argmax()])
    palette = np.array(centers)
    for _ in range(4):
        members = np.eye(PALETTE_SIZE, dtype=np.float32)[_nearest_colors(colors, palette)]
        palette = (members.T @ colors + 1e-3 * palette) / (members.sum(axis=0)[:, None] + 1e-3)
    return palette


def _nearest_colors(colors: Array, palette: Array) -> Array:
    return np.asarray((colors @ palette.T - 0.5 * (palette**2).sum(axis=1)).argmax(axis=-1))


def _counts(indices: Array, mask: Array, colors: int) -> Array:
    """How many pixels of each colour a mask has in each cell."""
    rows, columns = (axis // CELL for axis in np.nonzero(mask))
    shape = (*(-(-side // CELL) for side in mask.shape), colors)
    keys = (rows * shape[1] + columns) * colors + indices[mask]
    return np.bincount(keys, minlength=int(np.prod(shape))).reshape(shape).astype(np.float32)
