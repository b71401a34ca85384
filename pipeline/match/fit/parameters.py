"""Coordinates for the scene's properties. 0 is the scene as found, and 1 is an ordinary mistake."""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import from_rotation_vector, rotation_between, unit
from .protocol import FreeProperty, PropertyKey, Stage, StageObject, Values

# Colours are fitted as log(value + this), so that a channel can reach and leave zero.
COLOR_FLOOR = 0.02
# No value that is fitted by ratio changes by more than e to this power.
MAX_LOG = 3.5
SHIFT, TURN, GROW, STRETCH = slice(0, 3), slice(3, 6), 6, slice(7, 10)
# A solid grows or shrinks by at most e to this power.
MAX_GROWTH = 0.7
# In normalised coordinates: the move that shows which properties a coordinate changes; and the least change.
TEST_MOVE, LEAST_CHANGE = 0.1, 1e-4


class ScalarParameter:
    """One property. Given a `floor`, it changes by ratio; otherwise by steps of `unit`."""

    def __init__(
        self, key: PropertyKey, setting: FreeProperty, unit: float, floor: float | None = None
    ) -> None:
        self.key, self.setting, self.unit, self.floor = key, setting, unit, floor
        value = setting.value
        self._limits = np.minimum(setting.low, value), np.maximum(setting.high, value)
        if setting.color:
            self._limits = np.minimum(0, value), np.maximum(1, value)
        self.low, self.high = (self.coordinates(limit) for limit in self._limits)

    def coordinates(self, value: Array) -> Array:
        if self.floor is None:
            return (value - self.setting.value) / self.unit
        ratio = np.maximum(value + self.floor, 1e-30) / (self.setting.value + self.floor)
        return np.log(ratio).clip(-MAX_LOG, MAX_LOG) / self.unit

    def value(self, x: Array) -> Array:
        if self.floor is None:
            return np.clip(self.setting.value + x * self.unit, *self._limits)
        return np.clip((self.setting.value + self.floor) * np.exp(x * self.unit) - self.floor, *self._limits)

    def values(self, x: Array) -> Values:
        if self.setting.whole:
            return {self.key: self.value(x.round())} if x.round().any() else {}
        return {self.key: self.value(x)}


@dataclass(eq=False)
class PoseParameter:
    """An object's motion: a shift and a turn along its own axes, growth, and a stretch."""

    obj: StageObject
    stage: Stage
    pivot: Array
    axes: Array
    """In rows. The last is the way it looks or the normal that it stands on."""
    length: float
    angle: float
    aim_distance: float = 0
    """If given, a shift also turns it, to keep looking at the point this far ahead."""

    def __post_init__(self) -> None:
        self.high = np.where(np.arange(STRETCH.stop) < TURN.stop, np.inf, MAX_GROWTH)
        self.low = -self.high

    def motion(self, x: Array) -> Array:
        """World-space matrices for one or many sets of coordinates."""
        linear = from_rotation_vector(x[..., TURN] @ self.axes * self.angle) * np.exp(
            x[..., GROW, None, None]
        )
        shift = x[..., SHIFT] @ self.axes * self.length
        if self.aim_distance:
            linear = (
                from_rotation_vector(
                    rotation_between(self.axes[2], unit(self.axes[2] * self.aim_distance + shift))
                )
                @ linear
            )
        if x[..., STRETCH].any():
            own = self.obj.matrix[:3, :3]
            linear = linear @ (own * np.exp(x[..., None, STRETCH])) @ np.linalg.pinv(own)
        matrix = np.zeros((*x.shape[:-1], 4, 4))
        matrix[..., :3, :3], matrix[..., 3, 3] = linear, 1
        matrix[..., :3, 3] = self.pivot - linear @ self.pivot + shift
        return matrix

    def coordinates(self, position: Array, turn: Array) -> Array:
        """The inverse, from where the pivot goes and a rotation vector."""
        x = np.zeros((*position.shape[:-1], len(self.high)))
        x[..., SHIFT] = (position - self.pivot) @ self.axes.T / self.length
        x[..., TURN] = turn @ self.axes.T / self.angle
        return x

    def values(self, x: Array) -> Values:
        return self.stage.moved(self.obj.name, self.motion(x))

    def allows(self, coordinate: int) -> bool:
        """Whether moving this way leaves every protected property and locked axis alone."""
        for key, value in self.values(TEST_MOVE * np.eye(len(self.high))[coordinate]).items():
            setting = self.stage.settings.get(key)
            if setting is None or any(
                abs(value - setting.value)[axis] > LEAST_CHANGE for axis in setting.frozen
            ):
                return False
        return True


def ring(count: int, radius: float) -> Array:
    angles = np.arange(count) * 2 * np.pi / count
    return radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def orbit(offset: Array, around: Array, over: Array) -> Array:
    """Rotations that carry an offset around the vertical and over the top, by angles in radians."""
    level = unit(np.cross(offset, (0, 0, 1)) + np.array([1e-9, 0, 0]))
    return from_rotation_vector(around[..., None] * np.array([0, 0, 1])) @ from_rotation_vector(
        over[..., None] * level
    )
