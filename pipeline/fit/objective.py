"""Compares renders with the target, at several levels of detail."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .imaging import Size, blur, resize, size_of, sized
from .protocol import Array, Frame, Stage
from .unknowns import Unknowns

# The standard deviation of Cycles' pixel filter, in pixels.
FILTER_SIGMA = 0.42
# Differences above this count in proportion, not squared, so that what cannot be matched does not rule.
KNEE = 0.04
REFERENCE_WIDTH = 256


@dataclass(frozen=True)
class Level:
    """Widths are those of a 4:3 image with as many pixels."""

    width: int
    samples: int
    sigma: float
    grid: int
    """The width at which the blurred images are compared."""
    step: float
    """Scales the steps of finite differences."""
    probe: tuple[int, int]
    """Their width and samples."""


COARSE = Level(96, 2, 1.8, 48, 1.0, (64, 3))
MEDIUM = Level(128, 3, 1.2, 80, 0.6, (112, 2))
FINE = Level(256, 3, 1.2, 128, 0.35, (160, 2))
FINAL = Level(256, 12, 1.2, 128, 0.35, (160, 2))


class Interrupted(Exception):
    """Time is up, or the user cancelled."""


class Target:
    """The target as a level sees it."""

    def __init__(self, image: Array, linear: Array, stage: Stage, level: Level) -> None:
        self.level, self.view = level, stage.view
        aspect = image.shape[1] / image.shape[0]
        self.size, self.grid = sized(aspect, level.width), sized(aspect, level.grid)
        # As shares of the image's width. A small target is compared no sharper than it is.
        self.sigma = max(np.hypot(level.sigma, FILTER_SIGMA) / self.size[0], 0.9 / image.shape[1])
        self.display = self.view.redo_grey(self.blurred(linear))
        self.clipped = resize((image > 0.995).astype(np.float32), self.size) > 0.02
        self.correlation = max(1, 4 * np.pi * (self.sigma * self.grid[0]) ** 2) / np.prod(self.grid)
        """The share of the image over which noise is alike."""

    def blurred(self, image: Array) -> Array:
        """Bring an image of any size to the grid, allowing for the blur that it already has."""
        return blur(image, max((self.sigma * image.shape[1]) ** 2 - FILTER_SIGMA**2, 0.2) ** 0.5, self.grid)

    def unclipped(self, color: Array) -> Array | float:
        """A factor that clips a render where the target is clipped, before blurring can spread the excess."""
        if not self.clipped.any():
            return 1.0
        clipped = self.clipped if size_of(color) == self.size else resize(self.clipped, size_of(color)) > 0.3
        brightness = np.maximum(blur(color, 0.8), color / 3)
        return np.where(clipped, self.view.white / np.maximum(brightness, self.view.white), np.float32(1))


class Look:
    """One state of the scene, rendered and compared."""

    def __init__(self, x: Array, frame: Frame, target: Target, correction: Array | float) -> None:
        self.x, self.frame, self.target, self.level = x, frame, target, target.level
        self._factor, self._correction = target.unclipped(frame.color), correction
        self.linear = self.reduced(frame.color)
        self.display, self.slope = target.view.with_slope(self.linear)
        self.residual = target.display - self.display
        self.squares = (self.residual**2).mean(axis=-1)
        stretch = np.sqrt(1 + self.squares / KNEE**2)
        self.weight = 1 / stretch
        self.costs = 2 * self.squares / (1 + stretch)
        self.cost = float(self.costs.mean())
        self.error = float(self.squares.mean())

    def reduced(self, image: Array) -> Array:
        """A share of this render's colour, as it reaches the grid."""
        return self.target.blurred(image * self._factor) * self._correction


class Objective:
    def __init__(self, stage: Stage, image: Array, stop: Callable[[], bool]) -> None:
        """`image` holds 8-bit display values."""
        self.stage, self.stop = stage, stop
        self.image = image.astype(np.float32) / 255
        self.aspect = image.shape[1] / image.shape[0]
        # Renders are averaged in linear light, so the target must be.
        self._linear = stage.view.undo_grey(np.arange(256) / 255)[image]
        self._targets: dict[Level, Target] = {}
        self._noise: dict[Level, float] = {}
        self._anchor: tuple[Array, Array] | None = None
        self._corrections: dict[Level, Array] = {}
        self.work = 0
        """Samples rendered so far: a clock that is the same on every machine."""

    @cached_property
    def unknowns(self) -> Unknowns:
        return Unknowns(self.stage, self.stage.render({}, sized(self.aspect, COARSE.width), 1, 0))

    def target(self, level: Level) -> Target:
        if level not in self._targets:
            self._targets[level] = Target(self.image, self._linear, self.stage, level)
        return self._targets[level]

    def render(self, x: Array, size: Size, samples: int, seed: int) -> Frame:
        if self.stop():
            raise Interrupted
        self.work += size[0] * size[1] * samples
        return self.stage.render(self.unknowns.values(x), size, samples, seed)

    def look(self, x: Array, level: Level, *, seed: int = 1) -> Look:
        target, correction = self.target(level), self._correction(level)
        return Look(x, self.render(x, target.size, level.samples, seed), target, correction)

    def noise(self, look: Look) -> float:
        """The cost that a level shows even for the right scene."""
        if look.level not in self._noise:
            other = self.look(look.x, look.level, seed=2)
            self._noise[look.level] = float(((look.display - other.display) ** 2).mean() / 2)
        return self._noise[look.level]

    def calibrate(self, x: Array) -> None:
        """From here on, correct the stand-in engine by how it differs from the real one in this state."""
        if self.stage.exact or (self._anchor and np.array_equal(self._anchor[0], x)):
            return
        if self.stop():
            raise Interrupted
        self._anchor = x, self.stage.reference(self.unknowns.values(x), sized(self.aspect, REFERENCE_WIDTH))
        self._corrections.clear()

    def _correction(self, level: Level) -> Array | float:
        if self._anchor is None:
            return 1.0
        if level not in self._corrections:
            (x, real), target = self._anchor, self.target(level)
            stand_in = Look(x, self.render(x, target.size, level.samples, 1), target, 1.0).linear
            dark = 0.01 * stand_in.mean() + 1e-6
            self._corrections[level] = (target.blurred(real * target.unclipped(real)) + dark) / (
                stand_in + dark
            )
        return self._corrections[level]
