"""Keeping what is texture in a surface's albedo, and taking the rest from its own material.

Dividing by the scene's light leaves the shadows, sheen and tints that only the target has. From another
camera they look like stains. They are mostly broad, so the broader a variation is, the less of it is kept.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...vision.inpainting import smooth_within
from .delighting import DIFFUSE_SHARE, Albedo, brightness, to_log
from .surfaces import SeenSurface

GRAIN_SIGMA = 2.0
"""Pixels. What is finer is grain, and what is coarser is marks, such as veins and creases."""
USUAL_SIDE = 1024
SHARPNESS_SIGMA = 12.0
"""Pixels over which the strength of the target's grain is compared with that of the material's."""
RESAMPLING_GAIN = 1.3
"""Makes up for what the material's own grain loses on its way through a render and an image."""
DESIGN_HUE = 0.5
"""A material whose hue differs this much from part to part, as a logarithm, has a design of its own."""


@dataclass(frozen=True)
class Allowance:
    """How much of the target a kind of surface takes. All but `mark_sigma` are logarithms."""

    mark_sigma: float
    """Pixels, in a picture of `USUAL_SIDE`. What is coarser than this is taken for light."""
    grain: float
    """The grain's median strength, unless the material's own is stronger. More is the shading of relief."""
    darker: float
    brighter: float
    """The most by which a mark differs from its surroundings. Bright ones are mostly highlights."""
    tint: float
    """The same for its hue."""
    broad: float
    """What is left of coarser variation in brightness. That in hue is the colour of the light."""
    level: float
    hue: float
    """The most by which the whole surface's brightness and hue move from the material's."""


EXPANSE = Allowance(
    mark_sigma=24, grain=0.22, darker=1.3, brighter=0.5, tint=0.25, broad=0.1, level=0.4, hue=0.1
)
"""A floor, wall or table. It is evenly lit, and has no outline that could be out of place."""
OBJECT = Allowance(
    mark_sigma=8, grain=0.16, darker=0.42, brighter=0.2, tint=0.1, broad=0.04, level=0.15, hue=0.08
)
GRAIN_DEVIATIONS = 4.0
"""A speck is limited as a mark is, or to so many times the grain's median strength if that is more."""


def has_design(surface: SeenSurface) -> bool:
    """Whether an object has parts in different colours, as a label has. A texture would smear them."""
    own = smooth_within(to_log(surface.frame.albedo[surface.window]), surface.inner, OBJECT.mark_sigma)
    hues = own[surface.inner] - brightness(own[surface.inner])[:, None]
    return bool(np.quantile(np.linalg.norm(hues - np.median(hues, axis=0), axis=1), 0.9) > DESIGN_HUE)


def restrained(surface: SeenSurface, albedo: Albedo) -> Albedo:
    """The target's grain and marks, on the material's own colour moved a little towards the target's."""
    known, allowed = albedo.known, EXPANSE if surface.is_expanse else OBJECT
    own = to_log(surface.frame.albedo[surface.window] / DIFFUSE_SHARE)
    own_grain = own - smooth_within(own, surface.inner, GRAIN_SIGMA)
    mark_sigma = max(allowed.mark_sigma * max(surface.frame.objects.shape) / USUAL_SIDE, 2 * GRAIN_SIGMA)
    soft, broad = (smooth_within(albedo.log, known, sigma) for sigma in (GRAIN_SIGMA, mark_sigma))

    grain, marks = albedo.log - soft, soft - broad
    strength = _strength(grain, known)
    scale = min(1, max(allowed.grain, _strength(own_grain, known)) / strength)
    speck = GRAIN_DEVIATIONS * strength * scale
    grain = _within(scale * grain, max(allowed.darker, speck), max(allowed.brighter, speck), allowed.tint)
    marks = _within(scale**2 * marks, allowed.darker, allowed.brighter, allowed.tint)
    pattern = grain + marks + _limited(brightness(broad - _median(broad, known)), allowed.broad)[..., None]
    pattern += (
        RESAMPLING_GAIN * own_grain * _missing_share(grain, RESAMPLING_GAIN * own_grain, known)[..., None]
    )

    # Means of linear values are compared, because they are what a surface looks like from afar.
    shown, usual = (np.log(np.exp(image[known]).mean(axis=0)) for image in (albedo.log, own))
    change = shown - usual
    if not surface.is_blank:
        change = _within(change, allowed.level, allowed.level, allowed.hue)
    base = usual if surface.is_expanse else smooth_within(own, surface.inner, mark_sigma)
    log = base + pattern
    return Albedo(log + usual + change - np.log(np.exp(log[known]).mean(axis=0)), known)


def _missing_share(grain: Array, own_grain: Array, known: Array) -> Array:
    """How much of the material's own grain makes the target's as strong, where that is out of focus."""
    theirs, ours = (
        smooth_within(np.abs(brightness(image)), known, SHARPNESS_SIGMA) for image in (grain, own_grain)
    )
    return np.sqrt((1 - (theirs / (ours + 1e-6)) ** 2).clip(0, 1))


def _strength(detail: Array, known: Array) -> float:
    return float(np.median(np.abs(brightness(detail[known])))) + 1e-6


def _median(image: Array, known: Array) -> Array:
    return np.asarray(np.median(image[known][::3], axis=0))


def _within(change: Array, darker: float, brighter: float, tint: float) -> Array:
    """A change of colour, with its brightness and its hue limited separately."""
    level = brightness(change)[..., None]
    hue = change - level
    gap = np.linalg.norm(hue, axis=-1, keepdims=True) + 1e-6
    level = np.where(level < 0, _limited(level, darker), _limited(level, brighter))
    return np.asarray(level + hue * _limited(gap, tint) / gap)


def _limited(values: Array, limit: float) -> Array:
    return limit * np.tanh(values / limit)
