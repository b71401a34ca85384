"""The list of the library's functions, from which the sandbox, the reference and the tests all work.

A function's annotations are its validation and its documentation: every number has a range.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from ...schemas.errors import CommandError
from . import library

MAX_FACES = 2_000_000
"""That one call may make."""
MAX_COPIES = 500_000
"""That one call may place."""

Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Point2 = tuple[Coordinate, Coordinate]
Length = Annotated[float, Field(ge=1e-5, le=1e5)]
Distance = Annotated[float, Field(ge=0, le=1e5)]
"""A length that may be 0."""
Size = tuple[Length, Length, Length]
Share = Annotated[float, Field(ge=0, le=1)]
Degrees = Annotated[float, Field(ge=-1e6, le=1e6)]
Count = Annotated[int, Field(ge=1, le=MAX_COPIES)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Hex = Annotated[str, Field(pattern="^#?[0-9a-fA-F]{6}$")]
"""An sRGB colour, as a colour picker shows it."""

Kind = Literal["generator", "arrangement", "surface", "environment"]
"""What a function returns: a `Model`, `Placements`, a `Material`, or a list of commands."""
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class LibraryEntry:
    function: Callable[..., Any]
    kind: Kind
    group: str
    """Its heading in the reference."""
    example: str
    """A call, as a program would write it. The reference shows its picture."""


_ENTRIES: dict[str, LibraryEntry] = {}


def register(kind: Kind, group: str, example: str) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        _ENTRIES[function.__name__] = LibraryEntry(function, kind, group, example)
        return function

    return add


@cache
def entries() -> dict[str, LibraryEntry]:
    """By module, so that the order does not depend on what was imported first."""
    for module in pkgutil.iter_modules(library.__path__):
        importlib.import_module(f"{library.__name__}.{module.name}")
    return dict(sorted(_ENTRIES.items(), key=lambda item: item[1].function.__module__))


def refuse(message: str) -> CommandError:
    """For arguments that are each in range but make no sense together. Say what to change, in a sentence."""
    return CommandError("bad_value", message)


def check_size(faces: float = 0, copies: float = 0) -> None:
    """Call with an estimate, before anything that large is allocated."""
    for count, limit, unit in ((faces, MAX_FACES, "faces"), (copies, MAX_COPIES, "copies")):
        if count > limit:
            raise CommandError(
                "too_large", f"This would make about {count:,.0f} {unit}; the limit is {limit:,}."
            )
