"""The level and colour of the light on a picture's ground.

A picture shows light times surface. So the ground is given a few likely surfaces, and each is believed as
far as it makes the light an ordinary one, under which the things in the picture have ordinary colours.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_709
from ...vision.imaging import blur
from .figure_ground import FigureGround, color_of, hue


class Gaussian(NamedTuple):
    mean: Array
    spread: Array


def _gaussian(mean: object, spread: object) -> Gaussian:
    return Gaussian(np.array(mean, float, ndmin=1), np.array(spread, float, ndmin=1))


# Levels are the logarithm of what a white surface shows, and hues are warmth and tint.
LIGHT_LEVEL, LIGHT_HUE = _gaussian(0, 0.8), _gaussian((0.15, 0), (0.55, 0.07))
THINGS_LEVEL, THINGS_HUE = _gaussian(-0.25, 0.6), _gaussian((0.15, 0), (0.9, 0.4))
"""The strongest channel of the brightest tenth of things, and their mean hue, under white light of 1."""
# With their chances: a middling ground, a dark one, and one that is white or has lights of its own.
GROUND_LEVELS = [(0.6, _gaussian(-0.75, 0.35)), (0.1, _gaussian(-2.3, 1.2)), (0.05, _gaussian(1, 1))]
# A grey ground, a tinted one, and a coloured one.
GROUND_HUES = [
    (0.4, _gaussian((0, 0), (0.1, 0.05))),
    (0.25, _gaussian((0.1, 0), (0.45, 0.2))),
    (0.1, _gaussian((0.3, 0), (1.3, 0.7))),
]
SAME_GROUND = 0.3
"""The chance that the reference's ground is like the scene's own, as in two shots of one series."""
SAME_LEVEL_SPREAD, SAME_HUE_SPREAD = 0.1, (0.06, 0.035)
LIT_TONES = (0.55, 0.95)
"""The quantiles between which a busy picture's pixels stand in for a ground."""
BUSY_HUE_SPREAD = (0.15, 0.12)
"""A busy picture's colours say this much less about its light."""
LOW_KEY_GAPS, LOW_KEY_DIMMING = (1.3, 3.5), 1.1
"""A dark ground is part of a low-key look. Where the scene's is so much paler, its light is dimmed."""
LEVEL_LIMITS, HUE_LIMITS = (-2.3, 1.4), np.array([1.6, 0.3])
BESIDE_THINGS = 0.12
"""In picture widths."""


def read_illuminant(picture: FigureGround, own_ground: Array) -> Array:
    """What a white surface on the lit ground would show. `own_ground` is the colour of the scene's ground."""
    ground, own = _ground_color(picture), np.maximum(own_ground, 1e-3)
    level, hues = LIGHT_LEVEL, LIGHT_HUE
    things = picture.log_color[picture.figure | (picture.plainness < 0.5)]
    if len(things):
        brightest = np.quantile(things.max(axis=-1), 0.9)
        level = _combined(level, Gaussian(brightest - THINGS_LEVEL.mean, THINGS_LEVEL.spread))[1]
        hues = _combined(hues, Gaussian(hue(things).mean(axis=0) - THINGS_HUE.mean, THINGS_HUE.spread))[1]
    same = SAME_GROUND * picture.plainness
    levels = [*GROUND_LEVELS, (same, _gaussian(np.log(own @ REC_709), SAME_LEVEL_SPREAD))]
    surfaces = [*GROUND_HUES, (same, _gaussian(hue(np.log(own)), SAME_HUE_SPREAD))]
    content = (1 - picture.plainness) * np.array(BUSY_HUE_SPREAD)
    surfaces = [(chance, Gaussian(one.mean, np.hypot(one.spread, content))) for chance, one in surfaces]
    strength = _expected(level, np.log(ground @ REC_709), levels)
    darker = strength + np.log(own @ REC_709 / (ground @ REC_709))
    strength = np.exp((strength - np.interp(darker, LOW_KEY_GAPS, (0, LOW_KEY_DIMMING))).clip(*LEVEL_LIMITS))
    return strength * color_of(_expected(hues, hue(np.log(ground)), surfaces).clip(-HUE_LIMITS, HUE_LIMITS))


def _ground_color(picture: FigureGround) -> Array:
    near = blur(picture.figure, BESIDE_THINGS * picture.figure.shape[1]) + 1e-4
    # Things stand on what is beside and below them. What is above may be a wall or the sky.
    lower = np.linspace(0, 1, len(near)) ** 2
    weights = (near * picture.ground * lower[:, None]).ravel() + 1e-9
    plain = np.average(picture.lit.reshape(-1, 3), axis=0, weights=weights)
    brightness = picture.brightness
    low, high = np.quantile(brightness, LIT_TONES)
    busy = picture.log_color[(brightness >= low) & (brightness <= high)].mean(axis=0)
    return np.exp(busy + picture.plainness * (plain - busy))


def _combined(first: Gaussian, second: Gaussian) -> tuple[float, Gaussian]:
    """How well two estimates of one quantity agree, as a log likelihood, and the estimate from both."""
    variance, gap = first.spread**2 + second.spread**2, second.mean - first.mean
    both = Gaussian(
        first.mean + gap * first.spread**2 / variance, first.spread * second.spread / variance**0.5
    )
    return float(-0.5 * (gap**2 / variance + np.log(variance)).sum()), both


def _expected(light: Gaussian, seen: Array, surfaces: list[tuple[float, Gaussian]]) -> Array:
    """The posterior mean of the light, given that light plus surface is what was seen."""
    odds, means = [], []
    for chance, surface in surfaces:
        agreement, both = _combined(light, Gaussian(seen - surface.mean, surface.spread))
        odds.append(np.log(chance + 1e-12) + agreement)
        means.append(both.mean)
    return np.average(means, axis=0, weights=np.exp(np.array(odds) - max(odds)))
