"""From the colours that the target shows on a surface to its albedo."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_709
from ...vision.inpainting import smooth_within
from .surfaces import SeenSurface

LOCAL_SIGMA, BROAD_SIGMA = 4.5, 30.0
"""Pixels. The scene's light is known to the first, but its shadows may lie as far off as the second."""
HUE_SIGMA = 8.0
"""For the light's colour and for reflections, which are noisier."""
SHADING_SIGMA = 14.0
"""Pixels. Brightness that varies more slowly than this is taken for light that the scene lacks."""
DETAIL_SIGMA = 6.0
PLAIN_GRAIN = 0.03
"""A surface whose fine detail is weaker, as a logarithm, has no pattern: all that varies on it is light."""
MOST_GLOSS = 0.6
"""The share of the target's light that may be put down to the material's own reflections."""
DIFFUSE_SHARE = 0.96
"""Of a base colour, what the Principled BSDF leaves to diffuse reflection."""
BRIGHTEST = 0.95
"""Where the scene's light is too dim to give the target's colour, the albedo stops here."""
DARK = 0.004
"""Added before logarithms, so that noise in black is no detail."""
_NO_LIGHT = 1e-5


@dataclass
class Albedo:
    """Of a surface's window."""

    log: Array
    known: Array
    """Where the target shows the surface."""

    @cached_property
    def contrast(self) -> float:
        """The median strength of its detail, as a logarithm."""
        grey = brightness(self.log)
        detail = grey - smooth_within(grey, self.known, DETAIL_SIGMA)
        return float(np.median(np.abs(detail[self.known])))

    @property
    def is_plain(self) -> bool:
        return self.contrast < PLAIN_GRAIN


def to_log(linear: Array) -> Array:
    return np.log(np.maximum(linear, 0) + np.float32(DARK))


def from_log(log: Array) -> Array:
    return (np.exp(log) - np.float32(DARK)).clip(0, 1)


def brightness(image: Array) -> Array:
    return image @ REC_709.astype(np.float32)


def divide_by_light(surface: SeenSurface, photo: Array, known: Array) -> Albedo:
    """`photo` is the aligned target in linear light."""
    irradiance, diffuse = surface.frame.irradiance[surface.window], _diffuse(surface, photo)
    light, shown = brightness(irradiance), brightness(diffuse)
    near, far = (
        smooth_within(light, surface.inner, sigma) + _NO_LIGHT for sigma in (LOCAL_SIGMA, BROAD_SIGMA)
    )
    # Of the light between the two estimates, take that which explains the most. A shadow is then divided
    # out where both pictures have it, and leaves no bright mark where only the scene has it.
    needed = smooth_within(shown, known, LOCAL_SIGMA) / (np.median((shown / near)[known]) + _NO_LIGHT)
    level = needed.clip(np.minimum(near, far), np.maximum(near, far))
    color = smooth_within(irradiance, surface.inner, HUE_SIGMA) + _NO_LIGHT
    return _albedo(diffuse, color * (level / brightness(color))[..., None], known)


def divide_by_broad_light(surface: SeenSurface, photo: Array, known: Array) -> Albedo:
    """For a picture, whose own light and dark must stay."""
    light = smooth_within(surface.frame.irradiance[surface.window], surface.inner, BROAD_SIGMA)
    return _albedo(_diffuse(surface, photo), light + _NO_LIGHT, known)


def _diffuse(surface: SeenSurface, photo: Array) -> Array:
    """Less what the material reflects and emits. A highlight of the scene's must not leave a dark mark."""
    frame, window = surface.frame, surface.window
    gloss = np.maximum(frame.color[window] - frame.albedo[window] * frame.irradiance[window], 0)
    near, far = (smooth_within(gloss, surface.inner, sigma) for sigma in (HUE_SIGMA, BROAD_SIGMA))
    return np.maximum(photo - np.minimum(near, far), (1 - MOST_GLOSS) * photo)


def _albedo(diffuse: Array, light: Array, known: Array) -> Albedo:
    albedo = diffuse / (DIFFUSE_SHARE * light)
    usual = float(np.quantile(albedo[known][::3].max(axis=1), 0.7))
    return Albedo(to_log(albedo * (BRIGHTEST / max(usual, BRIGHTEST))), known)


def shading(albedo: Albedo) -> Array:
    """How much brighter than usual each part is, as a logarithm."""
    grey = brightness(albedo.log)
    smooth = smooth_within(grey, albedo.known, SHADING_SIGMA)
    return smooth - np.median(smooth[albedo.known])
