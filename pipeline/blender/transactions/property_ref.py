"""One property, in the units that commands use."""

import math
from dataclasses import dataclass
from typing import Any

from mathutils import Euler, Quaternion

from ....schemas.commands import Property
from ....schemas.errors import CommandError
from ....schemas.scope import Family
from .. import rna

LARGEST = 1e9
"""The magnitude beyond which no command sets a value. Blender's limits past it count as none."""
_RANGE_TOLERANCE = 1e-6
"""For the rounding of a limit to 32 bits."""
_LOCK_TOLERANCE = 1e-4
"""Metres, degrees or scale: a locked component may be restated this inexactly."""


@dataclass
class PropertyRef:
    """A reference to one RNA property, which converts between Blender's values and those of commands."""

    property: Property
    """Its address in commands."""
    family: Family
    """The part of the scope that it falls under."""
    block: Any
    """The data-block that holds the value."""
    holder: Any
    """The RNA struct, within that block, of which it is an attribute."""
    attr: str
    low: float = -math.inf
    high: float = math.inf
    frozen: tuple[int, ...] = ()
    """Components of a vector that the user has locked."""
    angle: bool = False
    """Radians in Blender, degrees in commands."""
    color: bool = False
    """RGB in commands, though Blender may store an alpha too."""

    def get(self) -> Any:
        value = rna.read(self.holder, self.attr)
        if self.attr == "hide_render":
            return not value
        if self.attr == "rotation_quaternion":
            value = list(Quaternion(value).to_euler()[:])
        elif self.attr == "rotation_axis_angle":
            value = list(Quaternion(value[1:], value[0]).to_euler()[:])
        if self.angle:
            return [math.degrees(v) for v in value] if isinstance(value, list) else math.degrees(value)
        return value[:3] if self.color else value

    def put(self, value: Any) -> None:
        """Write without a journal: for a worker's copy of the scene."""
        rna.write(self.holder, self.attr, self.to_blender(value))

    def to_blender(self, value: Any) -> Any:
        """The value as Blender stores it."""
        stored = rna.read(self.holder, self.attr)
        if self.attr == "hide_render":
            return not value
        if self.angle:
            value = [math.radians(v) for v in value] if isinstance(stored, list) else math.radians(value)
        if self.attr == "rotation_quaternion":
            return list(Euler(value).to_quaternion()[:])
        if self.attr == "rotation_axis_angle":
            axis, angle = Euler(value).to_quaternion().to_axis_angle()
            return [angle, *axis[:]]
        if isinstance(stored, list):
            value = [*value, *stored[len(value) :]]
            return [stored[i] if i in self.frozen else type(stored[i])(v) for i, v in enumerate(value)]
        return round(value) if type(stored) is int else type(stored)(value)

    def validated(self, value: Any, mode: str = "to") -> Any:
        """The value that an edit asks for, if it has the right form and is in range."""
        now, label = self.get(), self.property.property
        if isinstance(now, str):
            if not isinstance(value, str) or mode != "to":
                raise CommandError("bad_value", f"{label} takes a name.")
            return value
        size = len(now) if isinstance(now, list) else 1
        numbers = value if isinstance(value, list) else [value] * size
        if self.color:
            numbers = numbers[:3]
        if isinstance(value, str) or len(numbers) != size:
            noun = "numbers" if size > 1 else "number"
            raise CommandError("bad_value", f"{label} takes {size} {noun}.")
        current = now if isinstance(now, list) else [now]
        if mode != "to":
            numbers = [a + b if mode == "add" else a * b for a, b in zip(current, numbers, strict=True)]
        low, high = max(self.low, -LARGEST), min(self.high, LARGEST)
        if not all(low - _RANGE_TOLERANCE <= number <= high + _RANGE_TOLERANCE for number in numbers):
            raise CommandError("bad_value", f"{label} must be from {low:g} to {high:g}.")
        for axis in self.frozen:
            if abs(numbers[axis] - current[axis]) > _LOCK_TOLERANCE:
                raise CommandError("locked", f'{label} {"XYZ"[axis]} of "{self.property.name}" is locked.')
        return numbers if isinstance(now, list) else numbers[0]


def from_rna(prop: Property, family: Family, block: Any, holder: Any, attr: str, **given: Any) -> PropertyRef:
    """A reference whose range and unit are Blender's own, narrowed by `low` and `high` if given."""
    ref = PropertyRef(prop, family, block, holder, attr)
    about = holder.bl_rna.properties[attr]
    if about.type in ("FLOAT", "INT"):
        ref.angle = about.unit == "ROTATION"
        ref.color = about.subtype in ("COLOR", "COLOR_GAMMA")
        scale = math.degrees(1) if ref.angle else 1
        ref.low = about.hard_min * scale if about.hard_min > -LARGEST else -math.inf
        ref.high = about.hard_max * scale if about.hard_max < LARGEST else math.inf
        factor = about.subtype == "FACTOR" and not about.is_array
        if factor and about.soft_min <= getattr(holder, attr) <= about.soft_max:
            ref.low, ref.high = about.soft_min, about.soft_max
    ref.low = max(ref.low, given.pop("low", ref.low))
    ref.high = min(ref.high, given.pop("high", ref.high))
    for name, value in given.items():
        setattr(ref, name, value)
    return ref
