"""How bright each light must be. Light adds up, so each one's share of a render says what it would give."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_709
from ...vision.imaging import blur, resize, size_of
from .figure_ground import color_of, hue
from .illuminant import HUE_LIMITS
from .reading import LightReading
from .subject import ShotSubject

NOISE_SIGMA = 1.5
BURNT_SHARE, LEAST_HEADROOM = 0.15, 0.5
# The most that lights which stay, the accents and the world may each give, as shares of the fill.
FIXED_SHARE, ACCENT_SHARE, WORLD_SHARE = 0.8, 0.15, 0.55
VISIBLE_WORLD_SHARES = (0.1, 1.0)
DARKEST_EXPOSURE = -2.5
"""In stops."""
SHUT_OUT = 0.2
"""A world of which a smaller share reaches the subject, as in a room, leaves the fill to a lamp."""
VISIBLE_SKY = 0.05
FILL_HUE_SHIFT = np.array([0.4, 0.1])
"""How far the fill's hue may go to offset that of the other light in the shadows."""
WEAKEST_KEY = 0.3
"""As a share of all the light."""
RIM_SHARE, STRONG_RIM_SHARE = 0.7, 0.25
"""What a rim may spill on the ground, as a share of the fill or, for the strongest, of all the light."""
STRONGEST = 12.0
"""No light is more than this many times what the meter wants, however little of it reaches the meter."""


@dataclass(frozen=True)
class LightShares:
    """Linear images. Key, fill and rim are white, and make a white surface that faces them show 1."""

    key: Array
    fill: Array
    rim: Array
    world: Array
    accents: Array
    """The other lights that may change, as they were found."""
    fixed: Array
    """Locked lights, and whatever glows."""

    def mixed(self, levels: "LightLevels") -> Array:
        lamps = self.key * levels.key + self.fill * levels.fill + self.rim * levels.rim
        return (
            lamps
            + self.world * levels.world
            + self.accents * levels.accents
            + self.fixed * 2**levels.exposure
        )


@dataclass(frozen=True)
class LightLevels:
    """Factors on `LightShares`, after the change of exposure. The first four have one for each channel."""

    key: Array
    fill: Array
    rim: Array
    world: Array
    accents: float
    exposure: float
    """In stops."""
    excess: bool
    """Whether the fixed light alone is clearly more than the shadows should have."""


def balance(
    shares: LightShares, subject: ShotSubject, reading: LightReading, *, exposes: bool, tints_world: bool
) -> LightLevels:
    """Give the lit ground the reference's light, and the key's shadows the reference's share of it."""
    weights = _lit_meter(shares.key, subject)[..., None]

    def metered(image: Array) -> Array:
        return (image * weights).sum(axis=(0, 1)) / (subject.albedo * weights).sum(axis=(0, 1)) + 1e-9

    def factor(wanted: Array, image: Array) -> Array:
        return wanted / np.maximum(metered(image), 1 / STRONGEST)

    def level(image: Array) -> float:
        return float(metered(image) @ REC_709)

    shade = reading.light * reading.fill
    shade_level = float(shade @ REC_709)
    exposure = 0.0
    if exposes:
        exposure = float(
            np.clip(np.log2(FIXED_SHARE * shade_level / level(shares.fixed)), DARKEST_EXPOSURE, 0)
        )
    accents = min(ACCENT_SHARE * shade_level / level(shares.accents), 1)
    rim = abs(reading.rim) * factor(reading.light - shade, shares.key)
    spill = max(RIM_SHARE * shade_level, STRONG_RIM_SHARE * abs(reading.rim) * float(reading.light @ REC_709))
    rim *= min(1, spill / level(shares.rim * rim))
    given = metered(shares.fixed * 2**exposure + shares.accents * accents + shares.rim * rim)
    missing = max(shade_level - float(given @ REC_709), 0.1 * shade_level)
    if level(shares.world) < (SHUT_OUT if tints_world else 1e-6):
        world = shade if tints_world else np.ones(3)
    else:
        world = _world_level(shares.world, subject, reading, missing / level(shares.world))
        world = world if tints_world else np.full(3, world @ REC_709)
    given = given + metered(shares.world * world)
    lacking = np.maximum(shade - given, 0.02 * shade)
    shift = hue(np.log(lacking / shade)).clip(-FILL_HUE_SHIFT, FILL_HUE_SHIFT)
    fill = factor(lacking @ REC_709 * color_of(hue(np.log(shade)) + shift), shares.fill)
    given = given + metered(shares.fill * fill)
    key = factor(np.maximum(reading.light - given, WEAKEST_KEY * reading.light), shares.key)
    return LightLevels(
        key, fill, rim, world, accents, exposure, level(shares.fixed) * 2**exposure > 1.5 * shade_level
    )


def _lit_meter(key: Array, subject: ShotSubject) -> Array:
    """The meter's pixels that are out of the key's shadows."""
    metered = subject.meter > 0
    light = blur(key @ REC_709 * metered, NOISE_SIGMA) / (
        blur(subject.albedo @ REC_709 * metered, NOISE_SIGMA) + 1e-6
    )
    return subject.meter * (light >= 0.8 * np.average(light, weights=subject.meter))


def _world_level(world: Array, subject: ShotSubject, reading: LightReading, whole: float) -> Array:
    """`whole` would give all the missing fill. A world in view follows what the reference has there."""
    hues, sky = hue(np.log(reading.light * reading.fill)), ~(subject.mask | subject.backdrop)
    shown = float(world[sky].mean(axis=0) @ REC_709) if sky.mean() > VISIBLE_SKY else 0
    if shown < 1e-6:
        return WORLD_SHARE * whole * color_of(hues)
    there = np.median(resize(reading.picture.lit, size_of(sky))[sky], axis=0)
    share = np.clip(np.exp(there @ REC_709) / shown / whole, *VISIBLE_WORLD_SHARES)
    return share * whole * color_of((hues + hue(there).clip(-HUE_LIMITS, HUE_LIMITS)) / 2)


def headroom(image: Array, subject: ShotSubject, reading: LightReading, white: float) -> float:
    """The factor on the light that keeps the subject from burning out more than the reference's things do."""
    things = np.exp(reading.picture.log_color[reading.picture.figure].max(axis=-1))
    allowed = min(BURNT_SHARE + (things > 0.9 * white).sum() / max(len(things), 1), 1)
    brightest = np.quantile(blur(image, NOISE_SIGMA)[subject.mask].max(axis=-1), 1 - allowed)
    return float(np.clip(white / max(brightest, 1e-9), LEAST_HEADROOM, 1))
