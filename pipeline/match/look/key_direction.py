"""Where a picture's key light is. Each cue gives every direction a log likelihood, and they are summed."""

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_709
from ...vision.masks import eroded
from .cast_shadows import AZIMUTHS, ELEVATIONS, CastShadows, directions
from .figure_ground import FAINTEST_SHADOW, FigureGround, hue

SHADOW_WEIGHT = 12.0
"""The log likelihood of shadows that agree perfectly."""
# Each pair is what a cue reads for a light that is wholly on that side, and how far readings scatter.
SHADING_ACROSS = (0.25, 0.17)
SHADING_UPWARDS = (0.2, 0.17)
FALLOFF_ACROSS = (0.6, 0.45)
SILHOUETTE = (0.6, 0.7)
SIDE_LIT_THINGS = -0.4
"""The log brightness of things over that of their ground, when the light comes from the side."""
USUAL_ELEVATION, ELEVATION_SPREAD = 42.0, 15.0
FRONT_BIAS = 0.7
# Low light from the side leaves most in shadow. For two fills, how high and far back a busy picture's key is.
FILLS, BUSY_ELEVATIONS, BACKWARDS, BACKWARDS_SPREAD = (0.12, 0.45), (20.0, 52.0), (0.0, -0.55), 0.3
SAME_HUE = 0.12
"""A step in hue beyond this is a change of material, and no shading."""
FAINT_SLOPE = 0.03
"""In log brightness for each pixel: the least that is clear shading, and the most that is falloff."""
FLATTEST_AZIMUTH = 15.0
"""A key stays this far from the camera's axis, so that it shapes what it lights."""


def key_direction(picture: FigureGround, shadows: CastShadows | None, fill: float) -> tuple[float, float]:
    """Azimuth and elevation in degrees. `fill` is a first guess at the share of light in the shadows."""
    right, away, up = directions(AZIMUTHS, ELEVATIONS).T
    across, upwards, falloff = _slopes(picture)
    plain = picture.plainness
    usual = plain * USUAL_ELEVATION + (1 - plain) * np.interp(fill, FILLS, BUSY_ELEVATIONS)
    odds = -FRONT_BIAS * away + _normal(ELEVATIONS - usual, ELEVATION_SPREAD)
    odds += _cue(across, right, SHADING_ACROSS) + _cue(falloff, right, FALLOFF_ACROSS)
    odds += plain * _cue(upwards, up + 0.6 * away, SHADING_UPWARDS)
    odds += (1 - plain) * _normal(away - np.interp(fill, FILLS, BACKWARDS), BACKWARDS_SPREAD)
    if shadows:
        brighter = np.median((picture.log_color.max(axis=-1) - picture.lit.max(axis=-1))[picture.figure])
        odds += plain * _cue(np.tanh(SIDE_LIT_THINGS - brighter), away, SILHOUETTE)
        odds += SHADOW_WEIGHT * np.maximum(shadows.agreement, 0) ** 2
    chances = np.exp(odds - odds.max())
    # The mean of a left and a right light would be neither.
    side = 1 if chances @ np.sign(right) > 0 else -1
    chances *= side * right > 0
    azimuth = np.degrees(np.arctan2(chances @ np.abs(right), -chances @ away))
    return side * max(float(azimuth), FLATTEST_AZIMUTH), float(chances @ ELEVATIONS / chances.sum())


def _normal(miss: Array, spread: float) -> Array:
    return -0.5 * (miss / spread) ** 2


def _cue(reading: float, component: Array, response: tuple[float, float]) -> Array:
    return _normal(reading - response[0] * component, response[1])


def _slopes(picture: FigureGround) -> tuple[float, float, float]:
    """How things brighten to the right and upwards, and how the lit ground does to the right."""
    down, right = np.gradient(picture.log_color, axis=(0, 1))
    same_material = np.exp(-(hue(down) ** 2 + hue(right) ** 2).sum(axis=-1) / SAME_HUE**2)
    down, right = down @ REC_709, right @ REC_709
    size = np.hypot(down, right) + FAINT_SLOPE
    on_things = same_material * eroded(picture.figure, 1)
    on_ground = same_material * (picture.ground & (picture.darkness < FAINTEST_SHADOW))

    def mean(values: Array, weights: Array) -> float:
        return float((values * weights).sum() / (weights.sum() + 1))

    falloff = mean(right.clip(-FAINT_SLOPE, FAINT_SLOPE), on_ground) * right.shape[1]
    return mean(right / size, on_things), mean(-down / size, on_things), falloff
