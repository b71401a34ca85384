"""Compares renders with the target, at several levels of detail."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...vision.imaging import Size, blur, resize, size_of, sized
from ...vision.view_transform import ViewTransform
from .protocol import SAMPLES, Array, Box, Frame, RenderRequest, Stage
from .unknowns import Unknowns

# The standard deviation of Cycles' pixel filter, in pixels.
FILTER_SIGMA = 0.42
# Differences above this count less than their square, so that what cannot be matched does not rule.
KNEE = 0.04
REFERENCE_WIDTH = 256
# The samples of the real engine, on the way and for the last steps.
ROUGH, CAREFUL = 1, 4
REMEMBERED_FRAMES = 6
# Where a finished image is brighter than the stand-in by more than this factor, something was drawn over it.
LARGEST_GAIN = 4
# In pixels: a small target is blurred by at least the first, and no blur's variance falls below the second.
LEAST_SIGMA, LEAST_VARIANCE = 0.9, 0.2
# The display value that counts as clipped, and the share of a pixel that must be: at first, and when resized.
CLIPPED, CLIPPED_SHARE, RESIZED_CLIPPED_SHARE = 0.995, 0.02, 0.3
# A render's brightness is judged after this blur, in pixels, but is never below a pixel's own over this.
BRIGHTNESS_SIGMA, PEAK_RATIO = 0.8, 3
# In pixels: the blur that turns one difference between two seeds into an estimate of the noise.
NOISE_SIGMA = 2.5
# The share of the noise that is left in the state in which a stand-in was calibrated.
CALIBRATED_NOISE = 0.4
# This share of the mean brightness is added to both sides of a gain, so that shadows do not blow it up.
DARK_SHARE = 0.01


@dataclass(frozen=True)
class Level:
    """Widths are those of a 4:3 image with as many pixels."""

    width: int
    sigma: float
    """The blur, as a share of the width."""
    grid: int
    """The width at which the blurred images are compared."""
    step: float
    """Scales the steps of finite differences."""
    probe: int
    """Their width."""

    def loss(self, squares: Array) -> tuple[Array, Array]:
        """The costs of squared differences, and the weights that least squares must give them."""
        ratio = squares / KNEE**2
        if self == COARSE:
            # From afar every difference is worth following.
            return 2 * squares / (1 + np.sqrt(1 + ratio)), 1 / np.sqrt(1 + ratio)
        return KNEE**2 * np.log1p(ratio), 1 / (1 + ratio)


COARSE = Level(80, 0.02, 48, 1.0, 56)
MEDIUM = Level(128, 0.014, 64, 0.7, 80)
FINE = Level(224, 0.0065, 128, 0.35, 120)
FINAL = Level(448, 0.0065, 128, 0.35, 120)


class Interrupted(Exception):
    """Time is up, or the user cancelled."""


@dataclass(frozen=True)
class LinearizedImage:
    """The target. Renders are averaged in linear light, so it must be too."""

    display: Array
    linear: Array
    rest: Array
    """The display values that `linear` leaves unexplained."""

    @classmethod
    def of(cls, image: Array, view: ViewTransform) -> "LinearizedImage":
        """From 8-bit display values."""
        return cls(image.astype(np.float32) / 255, *view.invert(image))

    def part(self, size: Size, box: Box) -> "LinearizedImage":
        """What lies in a box, once the picture has been brought to a size."""
        images = self.display, self.linear, self.rest
        sizes = (image if size == size_of(image) else resize(image, size) for image in images)
        return LinearizedImage(*(image[box[1] : box[3], box[0] : box[2]] for image in sizes))


class BlurredTarget:
    """The target as a level sees it."""

    def __init__(self, picture: LinearizedImage, view: ViewTransform, level: Level) -> None:
        self.level, self.view, image = level, view, picture.display
        aspect = image.shape[1] / image.shape[0]
        self.size, self.grid = sized(aspect, level.width), sized(aspect, level.grid)
        # As shares of the image's width. A small target is compared no sharper than it is.
        self.sigma = max(level.sigma * level.width / self.size[0], LEAST_SIGMA / image.shape[1])
        self.display = self.displayed(picture)
        self.clipped = resize((image > CLIPPED).astype(np.float32), self.size) > CLIPPED_SHARE
        self.correlation = max(1, 4 * np.pi * (self.sigma * self.grid[0]) ** 2) / np.prod(self.grid)
        """The share of the image over which noise is alike."""

    def displayed(self, picture: LinearizedImage) -> Array:
        return self.view(self.blurred(picture.linear)) + self.blurred(picture.rest)

    def blurred(self, image: Array) -> Array:
        """Bring an image of any size to the grid, allowing for the blur that it already has."""
        return blur(
            image, max((self.sigma * image.shape[1]) ** 2 - FILTER_SIGMA**2, LEAST_VARIANCE) ** 0.5, self.grid
        )

    def unclipped(self, color: Array) -> Array | float:
        """A factor that clips a render where the target is clipped, before blurring can spread the excess."""
        if not self.clipped.any():
            return 1.0
        clipped = (
            self.clipped
            if size_of(color) == self.size
            else resize(self.clipped, size_of(color)) > RESIZED_CLIPPED_SHARE
        )
        brightness = np.maximum(blur(color, BRIGHTNESS_SIGMA), color / PEAK_RATIO)
        return np.where(clipped, self.view.white / np.maximum(brightness, self.view.white), np.float32(1))


class Correction(NamedTuple):
    """What takes a stand-in's render to the real one, on a level's grid."""

    gain: Array | float = 1.0
    """Multiplies linear colours."""
    offset: Array | float = 0.0
    """Is added to display values."""


class Evaluation:
    """One state of the scene, rendered and compared."""

    def __init__(self, x: Array, frame: Frame, target: BlurredTarget, correction: Correction) -> None:
        self.x, self.frame, self.target, self.level = x, frame, target, target.level
        self._factor, self._correction = target.unclipped(frame.color), correction.gain
        self.linear = self.reduced(frame.color)
        self.display, self.slope = target.view.with_slope(self.linear)
        self.display += correction.offset
        self.residual = target.display - self.display
        self.squares = (self.residual**2).mean(axis=-1)
        self.costs, self.weight = self.level.loss(self.squares)
        self.cost = float(self.costs.mean())
        self.error = float(self.squares.mean())

    def reduced(self, image: Array) -> Array:
        """A share of this render's colour, as it reaches the grid."""
        return self.target.blurred(image * self._factor) * self._correction


class Objective:
    """Renders states of the scene and compares them with the target. It remembers recent renders."""

    def __init__(self, stage: Stage, picture: LinearizedImage, stop: Callable[[], bool]) -> None:
        self.stage, self.stop, self.picture, self.image = stage, stop, picture, picture.display
        self.aspect = self.image.shape[1] / self.image.shape[0]
        self._frames: dict[tuple[bytes, RenderRequest], Frame] = {}
        self._targets: dict[Level, BlurredTarget] = {}
        self._noise: dict[Level, Array] = {}
        self._anchor: tuple[Array, int, Array | LinearizedImage] | None = None
        self._corrections: dict[Level, Correction] = {}
        self.work = 0
        """Samples rendered so far: a clock that is the same on every machine."""

    @cached_property
    def unknowns(self) -> Unknowns:
        return Unknowns(self.stage, self.stage.render({}, RenderRequest(sized(self.aspect, COARSE.width))))

    def target(self, level: Level) -> BlurredTarget:
        if level not in self._targets:
            self._targets[level] = BlurredTarget(self.picture, self.stage.view, level)
        return self._targets[level]

    def _spend(self, pixels: int) -> None:
        if self.stop():
            raise Interrupted
        self.work += pixels * SAMPLES

    def render(self, x: Array, request: RenderRequest) -> Frame:
        key = x.tobytes(), request
        if (frame := self._frames.pop(key, None)) is None:
            left, top, right, bottom = request.window or (0, 0, *request.size)
            self._spend((right - left) * (bottom - top))
            frame = self.stage.render(self.unknowns.values(x), request)
        if not request.steady:
            self._frames = dict([*self._frames.items(), (key, frame)][-REMEMBERED_FRAMES:])
        return frame

    def colors(self, x: Array, request: RenderRequest, window: Box) -> Array:
        """The colours within a window, and black around it."""
        (width, height), (left, top, right, bottom) = request.size, window
        part = self.render(x, request._replace(window=window)).color
        return np.pad(part, [(top, height - bottom), (left, width - right), (0, 0)])

    def evaluate(self, x: Array, level: Level, *, seed: int = 1) -> Evaluation:
        target, correction = self.target(level), self._correction(level)
        return Evaluation(x, self.render(x, RenderRequest(target.size, seed)), target, correction)

    def noise(self, current: Evaluation) -> Array:
        """The cost at each pixel that a level shows even for the right scene."""
        if current.level == FINAL and FINE in self._noise:
            return self._noise[FINE] * (FINE.width / FINAL.width) ** 2
        if current.level not in self._noise:
            other = self.evaluate(current.x, current.level, seed=2)
            self._noise[current.level] = blur(
                ((current.display - other.display) ** 2).mean(axis=-1) / 2, NOISE_SIGMA
            )
        return self._noise[current.level]

    def floor(self, current: Evaluation) -> float:
        """The error that is only noise. Where a stand-in was calibrated, most of that cancels out."""
        anchored = self._anchor is not None and np.array_equal(self._anchor[0], current.x)
        return float(self.noise(current).mean()) * (CALIBRATED_NOISE if anchored else 1)

    def forget_noise(self) -> None:
        """Noise follows the lights and the materials."""
        self._noise.clear()

    def calibrate(self, x: Array, samples: int) -> None:
        """From here on, correct the stand-in engine by how it differs from the real one in this state."""
        anchor = self._anchor
        if self.stage.exact or (anchor and np.array_equal(anchor[0], x) and anchor[1] >= samples):
            return
        self._spend(0)
        values = self.unknowns.values(x)
        if self.stage.post_processed:
            image = self.stage.picture(values, size_of(self.image))
            self._anchor = x, CAREFUL, LinearizedImage.of(image, self.stage.view)
            self._frames.clear()  # The stage may have learnt from the picture what its frames lack.
        else:
            self._anchor = (
                x,
                samples,
                self.stage.reference(values, sized(self.aspect, REFERENCE_WIDTH), samples),
            )
        self._corrections.clear()

    def _correction(self, level: Level) -> Correction:
        if self._anchor is None:
            return Correction()
        if level not in self._corrections:
            (x, _, real), target = self._anchor, self.target(level)
            stand_in = Evaluation(x, self.render(x, RenderRequest(target.size)), target, Correction()).linear
            dark = DARK_SHARE * stand_in.mean() + 1e-6
            if isinstance(real, LinearizedImage):
                gain = np.minimum((target.blurred(real.linear) + dark) / (stand_in + dark), LARGEST_GAIN)
                correction = Correction(gain, target.displayed(real) - target.view(stand_in * gain))
            else:
                correction = Correction(
                    (target.blurred(real * target.unclipped(real)) + dark) / (stand_in + dark)
                )
            self._corrections[level] = correction
        return self._corrections[level]
