"""Black-and-white and toned targets, which show brightness but say nothing about colour."""

from collections.abc import Callable
from typing import cast

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_601, REC_709
from ...vision.imaging import Size, blur, resize, size_of, sized
from ...vision.view_transform import ViewTransform, lattice
from .protocol import FreeProperty, PropertyKey, RenderRequest, Stage, Values
from .restricted_stage import RestrictedStage

WIDTH = 96
# Root mean squares of chroma, in display values. JPEG leaves a grey image with less than the first.
COLORLESS, COLORFUL = 0.005, 0.02
# The degree of the polynomial that gives a toned picture's colour from its brightness.
TONE_CURVE_DEGREE = 4
LUMA_601, LUMA_709 = REC_601.astype(np.float32), REC_709.astype(np.float32)
GAMMA = 2.2
# How programs turn display colours into grey.
CONVERSIONS: list[Callable[[Array], Array]] = [
    lambda color: color @ LUMA_601,
    lambda color: color @ LUMA_709,
    lambda color: (color**GAMMA @ LUMA_709) ** (1 / GAMMA),
    lambda color: color.mean(axis=-1),
    lambda color: (color.max(axis=-1) + color.min(axis=-1)) / 2,
]


def in_grey(stage: Stage, image: Array) -> tuple[Stage, Array] | None:
    """The stage and the 8-bit target in grey, if the target lacks colours that the scene has."""
    size = sized(image.shape[1] / image.shape[0], WIDTH)
    target = resize(image / np.float32(255), size)
    if _hue_variety(target) > COLORLESS:
        return None
    render = stage.view(blur(stage.render({}, RenderRequest(size)).color, 0.5))
    # One hue throughout may also be a white scene under tinted light, and then the tint is to be fitted.
    if (_rms(_chroma(render)) if _rms(_chroma(target)) < COLORLESS else _hue_variety(render)) < COLORFUL:
        return None
    grey = _as_rgb(image @ LUMA_601).round().astype(np.uint8)
    return cast(Stage, _GreyStage(stage, target @ LUMA_601)), grey


class _GreyStage(RestrictedStage):
    """Blurring and turning grey do not commute, so grey counts as post-processing."""

    exact, post_processed = False, True

    def __init__(self, stage: Stage, target: Array) -> None:
        super().__init__(stage, _shows_in_grey)
        self._target = target
        self.view = ViewTransform(_as_rgb(stage.view(lattice()) @ LUMA_601))

    def picture(self, values: Values, size: Size) -> Array:
        """By the conversion that suits the target best. Which it is shows only once the light is near."""
        color = self._stage.picture(values, size) / np.float32(255)
        grey = min((convert(color) for convert in CONVERSIONS), key=self._misfit)
        return _as_rgb(255 * grey).round().astype(np.uint8)

    def _misfit(self, grey: Array) -> float:
        return _rms(_beyond_curve(self._target.ravel(), resize(grey, size_of(self._target)).ravel()))


def _as_rgb(grey: Array) -> Array:
    return np.repeat(grey[..., None], 3, axis=-1)


def _shows_in_grey(key: PropertyKey, setting: FreeProperty) -> bool:
    """Materials stay whole: how bright a colour is in grey depends on the filter or the film."""
    return key.kind != "material" and not setting.color


def _chroma(image: Array) -> Array:
    return image - image.mean(axis=-1, keepdims=True)


def _hue_variety(image: Array) -> float:
    """The chroma that brightness does not predict."""
    return _rms(_beyond_curve(_chroma(image).reshape(-1, 3), image.mean(axis=-1).ravel()))


def _beyond_curve(values: Array, brightness: Array) -> Array:
    powers = np.vander(brightness, TONE_CURVE_DEGREE + 1)
    return values - powers @ np.linalg.lstsq(powers, values, rcond=None)[0]


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
