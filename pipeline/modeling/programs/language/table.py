"""The list of the language's functions, and the types that they share."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ....geometry.arrays import Array
from ....geometry.transforms import rigid, rotation
from ...registry import Degrees, Function, Point, refuse

STRUCTURE, PICTURE, EDITING = "Structure", "The picture", "Changing things, and the user's things"
_MODULES = ("structure", "picture", "textures", "editing", "library_assets", "air")
_LEAST_SCALE = 1e-6

Label = Annotated[str, Field(min_length=1, max_length=100)]
ObjectName = Annotated[str, Field(min_length=1, max_length=255)]
Factor = Annotated[float, Field(ge=-1e4, le=1e4)]
Turn = Degrees | tuple[Degrees, Degrees, Degrees]
Scale = Factor | tuple[Factor, Factor, Factor]
PixelCoordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
PixelBox = tuple[PixelCoordinate, PixelCoordinate, PixelCoordinate, PixelCoordinate]


@dataclass(frozen=True)
class LanguageEntry:
    function: Callable[..., Any]
    group: str
    placed: bool
    """Whether it makes pieces, and so takes the keywords that every generator does."""


_ENTRIES: dict[str, LanguageEntry] = {}


def define(group: str, *, placed: bool = False) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        _ENTRIES[function.__name__] = LanguageEntry(function, group, placed)
        return function

    return add


def language_entries() -> dict[str, LanguageEntry]:
    modules = [importlib.import_module(f"..{name}", __name__).__name__ for name in _MODULES]
    return dict(sorted(_ENTRIES.items(), key=lambda item: modules.index(item[1].function.__module__)))


def placement(at: Point = (0, 0, 0), turn: Turn = 0, scale: Scale = 1) -> Array:
    """The matrix that scales, then turns, then shifts."""
    factors = np.broadcast_to(scale, 3)
    if np.abs(factors).min() < _LEAST_SCALE:
        raise refuse("`scale` must not be 0.")
    return rigid(rotation(turn if isinstance(turn, tuple) else (0, 0, turn)) * factors, at)


def as_point(values: Array) -> Point:
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z


def aiming(direction: Array) -> Array:
    """The rotation that points +X along a direction, and keeps +Y level."""
    x, y, z = direction
    if not np.linalg.norm(direction) > _LEAST_SCALE:
        raise refuse("The two points must differ.")
    return rotation((0, -np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))))
