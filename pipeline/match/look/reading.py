"""Reads the light in a picture, whatever the picture shows."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ....schemas.errors import InputError
from ...geometry.arrays import Array
from ...geometry.color import REC_709
from ...vision.imaging import blur, resize, size_of, sized
from ...vision.masks import dilated, eroded
from ...vision.view_transform import TOE, ViewTransform
from .cast_shadows import AZIMUTHS, ELEVATIONS, directions, find_shadows
from .figure_ground import FAINTEST_SHADOW, FigureGround, color_of, hue, logarithm, split
from .illuminant import read_illuminant
from .key_direction import key_direction

FINE_WIDTH, COARSE_WIDTH = 256, 128
"""Shadows' edges are measured at the first, and all else at the second."""
FLAT_LEVELS = 4
USUAL_PITCH, PITCH_LIMITS = np.radians(25), np.radians([15, 45])
CLEAR_SHADOWS = (0.25, 0.55)
"""The agreements at which cast shadows start to count, and count in full."""
NEAR_DIRECTION, OTHER_DIRECTION = np.cos(np.radians([25, 50]))
BEHIND, HIGHEST_RIM = 115.0, 50.0
"""Degrees of azimuth from which a light is a rim, and of elevation up to which it is."""
# With no clear shadows, the fill follows the median over the highlights. Hard light goes with little fill.
FILL_PER_MEDIAN, GUESSED_FILLS, GUESSED_ANGLES = 2.0, (0.12, 0.45), (3.0, 32.0)
GUESSED_TONINGS = (1.2, 0.2)
"""How much of the key's warmth its shadows lack. A hard key's are lit by the sky, a soft one's by itself."""
FILL_LIMITS, FILL_WARMTH_LIMIT = (0.03, 0.7), 1.2
UMBRA_SHARE, PENUMBRA = 0.75, 0.42
"""A shadow's log depth is scaled, as things hide some fill too, and deepened, as some of it is half lit."""
# An edge's slope at a fine blur over that at a coarse one, in pixels; and, for two logarithms of that ratio,
# the width in degrees of the light that casts such an edge.
EDGE_SIGMAS, EDGE_RATIOS, EDGE_ANGLES = (0.6, 2.5), (0.04, 0.62), (50.0, 2.0)
RIM_STEP = 0.5
"""In log brightness: by how much a rim outshines the thing. It outshines what is behind by twice that."""
RIM_SHARES = (0.12, 0.4)
"""The shares of one side's outlines that shine, with no rim light and with a strong one."""


@dataclass(frozen=True)
class LightReading:
    azimuth: float
    """Of the key, in degrees from the camera towards its right."""
    elevation: float
    angle: float
    """The key's width in degrees, as the subject sees it."""
    light: Array
    """What a white surface shows on the lit ground."""
    fill: Array
    """The share of that light, for each channel, which is left in the key's shadow."""
    rim: float
    """From 0 to 1, by the outlines that shine; negative on the left."""
    backlights: tuple[float, float]
    """How well a second light at the back left, and at the back right, explains further shadows."""
    certainty: float
    """From 0 to 1: how far cast shadows bear out the key's direction, width and contrast."""
    picture: FigureGround


def linear_picture(image: Image.Image, view: ViewTransform) -> Array:
    """The light that a view transform shows as an image, without the steps that `invert` leaves."""
    small = image.resize(sized(image.width / image.height, FINE_WIDTH), Image.Resampling.BOX)
    if np.ptp(np.asarray(small), axis=(0, 1)).max() < FLAT_LEVELS:
        raise InputError("The reference is one flat color, so there is no light to read in it.")
    linear, left = view.invert(np.asarray(small))
    slope = view.with_slope(linear)[1] * (linear.reshape(-1, 3, 1) + 1 / TOE)
    normal = slope @ slope.transpose(0, 2, 1) + 3e-4 * np.eye(3)
    step = np.linalg.solve(normal, slope @ left.reshape(-1, 3, 1)).reshape(linear.shape)
    return np.maximum((linear + 1 / TOE) * np.exp(step.clip(-0.2, 0.2)) - 1 / TOE, 0)


def read_light(linear: Array, pitch: float, own_ground: Array) -> LightReading:
    """`linear` is `FINE_WIDTH` wide. The scene's camera pitch and ground colour hint at the reference's."""
    picture = split(resize(linear, sized(linear.shape[1] / linear.shape[0], COARSE_WIDTH)))
    shadows = find_shadows(picture, float(np.clip((pitch + USUAL_PITCH) / 2, *PITCH_LIMITS)))
    light = read_illuminant(picture, own_ground)
    guess = _guessed_light(picture, light)
    azimuth, elevation = key_direction(picture, shadows, float(np.exp(guess[0])))
    certainty, measured, backlights = 0.0, guess, (0.0, 0.0)
    if shadows:
        near = directions(AZIMUTHS, ELEVATIONS) @ directions(np.array(azimuth), np.array(elevation))
        best = int(np.where(near > NEAR_DIRECTION, shadows.agreement, -1).argmax())
        mask = resize(shadows.masks[best], size_of(picture.ground)) * picture.ground
        certainty = float(np.interp(shadows.agreement[best], CLEAR_SHADOWS, (0, 1))) * bool(mask.any())
        if certainty:
            measured = np.array([*_shadow_light(picture, mask), _log_angle(linear, picture, mask)])
        others = shadows.agreement_besides(best) * (near < OTHER_DIRECTION) * (ELEVATIONS < HIGHEST_RIM)
        backlights = float(others[AZIMUTHS < -BEHIND].max()), float(others[AZIMUTHS > BEHIND].max())
    fill, warmth, angle = guess + certainty * (measured - guess)
    fill_hue = np.array([np.clip(warmth, -FILL_WARMTH_LIMIT, FILL_WARMTH_LIMIT), 0])
    return LightReading(
        azimuth=azimuth,
        elevation=elevation,
        angle=float(np.exp(angle)),
        light=light,
        fill=np.minimum(np.clip(np.exp(fill), *FILL_LIMITS) * color_of(fill_hue), 0.85),
        rim=_rim(picture),
        backlights=backlights,
        certainty=certainty,
        picture=picture,
    )


def _guessed_light(picture: FigureGround, light: Array) -> Array:
    """From the tones alone: the log share of the fill, its warmth, and the key's log width."""
    median, highlights = np.quantile(picture.brightness, (0.5, 0.98))
    fills = np.log(GUESSED_FILLS)
    fill = np.clip(np.log(FILL_PER_MEDIAN) + median - highlights, *fills)
    warmth = -np.interp(fill, fills, GUESSED_TONINGS) * max(hue(np.log(light))[0], 0)
    return np.array([fill, warmth, np.interp(fill, fills, np.log(GUESSED_ANGLES))])


def _shadow_light(picture: FigureGround, mask: Array) -> tuple[float, float]:
    """The log share of the light that reaches the core of the shadows, and how much warmer it is."""
    left = (picture.log_color - picture.lit)[mask >= 0.4 * mask.max()]
    brightness = left @ REC_709
    core = np.median(left[brightness <= np.median(brightness)], axis=0)
    return UMBRA_SHARE * float(core @ REC_709) - PENUMBRA, float(hue(core)[0])


def _log_angle(linear: Array, picture: FigureGround, mask: Array) -> float:
    """A blur flattens a hard edge, and leaves a soft one as it is."""
    size = size_of(linear)
    level = np.exp(
        np.minimum(logarithm(linear) @ REC_709 - resize(picture.lit @ REC_709, size), FAINTEST_SHADOW)
    )
    fine, coarse = (np.array(np.gradient(blur(level, sigma))) for sigma in EDGE_SIGMAS)
    slope = np.hypot(*coarse) + 1e-6
    fine_power, coarse_power = (
        blur(one**2, EDGE_SIGMAS[1]) for one in ((fine * coarse).sum(0) / slope, slope)
    )
    clear = resize(~dilated(picture.figure, 2), size)
    grain = np.quantile((fine_power - coarse_power)[clear >= np.median(clear)], 0.5)
    ratios = 0.5 * np.log(np.maximum((fine_power - grain) / coarse_power, 1)).ravel()
    # Shadows are flattened by perspective, so upright edges are more often a thing's.
    weights = (resize(blur(mask, 2), size) * clear * coarse[0] ** 2 / slope).ravel()
    order = ratios.argsort()
    total = weights[order].cumsum()
    return float(
        np.interp(ratios[order][total.searchsorted(total[-1] / 2)], EDGE_RATIOS, np.log(EDGE_ANGLES))
    )


def _rim(picture: FigureGround) -> float:
    """Looks along the left and the right outlines of things for a line that is brighter than both sides."""
    brightness, figure = picture.brightness, picture.figure
    solid = dilated(eroded(figure, 2), 2)
    shares = []
    for outwards in (-1, 1):
        rows, columns = np.nonzero(solid & ~np.roll(solid, -outwards, axis=1))
        across = columns[:, None] + outwards * np.arange(-7, 6)
        profile = brightness[rows[:, None], across.clip(0, figure.shape[1] - 1)]
        inner, line, outer = (
            profile[:, :3].mean(axis=1),
            profile[:, 4:10].max(axis=1),
            profile[:, 11:].mean(axis=1),
        )
        behind = np.maximum(outer, picture.lit[rows, columns] @ REC_709)
        shares.append(((line > inner + RIM_STEP) & (line > behind + 2 * RIM_STEP)).sum() / (len(rows) + 10))
    side = 1 if shares[1] > shares[0] else -1
    return side * float(np.interp(max(shares), RIM_SHARES, (0, 1))) * picture.plainness
