"""Checking a call's arguments against the function's annotations, and saying what is allowed."""

import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from ....schemas.commands import Material
from ..model import Placements
from ..registry import refuse

MAX_SHOWN = 60
"""Characters of a wrong value."""
_LEVEL = 1e-3
"""Metres by which the heights of an outline's points may differ."""
_CONFIG = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
_UNBOUNDED = 1e5
"""Limits this far out go without saying."""


@dataclass(frozen=True)
class Annotation:
    """A type, taken apart."""

    base: Any
    """The class, or `Union` or `Literal`."""
    arguments: tuple[Any, ...]
    limits: dict[str, Any]
    """By pydantic's names: ge, lt, min_length, pattern."""

    @cached_property
    def parts(self) -> list["Annotation"]:
        """The options of a union, or the items of a list or a tuple."""
        return [taken_apart(argument) for argument in self.arguments if argument is not ...]

    @property
    def is_fixed_tuple(self) -> bool:
        return self.base is tuple and ... not in self.arguments

    @property
    def is_sequence(self) -> bool:
        return self.base in (list, tuple, Sequence) and not self.is_fixed_tuple


def taken_apart(hint: Any) -> Annotation:
    limits: dict[str, Any] = {}
    if get_origin(hint) is Annotated:
        hint, *fields = get_args(hint)
        for constraint in (c for field in fields if isinstance(field, FieldInfo) for c in field.metadata):
            names = ("ge", "gt", "le", "lt", "min_length", "max_length", "pattern")
            limits |= {n: getattr(constraint, n) for n in names if getattr(constraint, n, None) is not None}
    base = get_origin(hint) or hint
    return Annotation(Union if base is types.UnionType else base, get_args(hint), limits)


@dataclass(frozen=True)
class CheckedParameter:
    name: str
    hint: Any
    default: Any
    """`inspect.Parameter.empty` if it must be given."""
    kind: Any

    @cached_property
    def annotation(self) -> Annotation:
        return taken_apart(self.hint)

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(tuple[self.hint], config=_CONFIG)  # type: ignore[name-defined]


@cache
def parameters_of(function: Callable[..., Any]) -> dict[str, CheckedParameter]:
    """Those that a program gives. The language's own functions also take its state."""
    hints = get_type_hints(function, include_extras=True)
    found = inspect.signature(function).parameters.values()
    return {
        p.name: CheckedParameter(p.name, hints[p.name], p.default, p.kind) for p in found if p.name != "state"
    }


class ArgumentChecker:
    """For one call. It takes the near misses whose meaning is plain, such as (x, y) for (x, y, 0)."""

    def __init__(self, function: str, material_named: Callable[[str], Material]) -> None:
        self.function, self._material_named = function, material_named
        self.levels: list[float] = []
        """The heights of the points in space that were given for points in the plane."""

    def bind(
        self, parameters: Mapping[str, CheckedParameter], args: Sequence[Any], keywords: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The given arguments by name, checked."""
        rest = next((p for p in parameters.values() if p.kind is inspect.Parameter.VAR_KEYWORD), None)
        named = {name: p for name, p in parameters.items() if p is not rest}
        positional = [name for name, p in named.items() if p.kind is not inspect.Parameter.KEYWORD_ONLY]
        listed = ", ".join(named)
        if len(args) > len(positional):
            raise refuse(f"{self.function}() got {len(args)} arguments; it takes {', '.join(positional)}.")
        given = dict(zip(positional, args, strict=False))
        for name in keywords:
            if name in given:
                raise refuse(f"{self.function}() got `{name}` twice; in order, it takes {listed}.")
            if name not in named and not rest:
                raise refuse(f"{self.function}() has no parameter `{name}`; it takes {listed}.")
        given |= keywords
        for name, parameter in named.items():
            if parameter.default is inspect.Parameter.empty:
                if name not in given:
                    raise refuse(f"{self.function}() needs `{name}`: {allowed(parameter.annotation)}.")
            elif given.get(name, 0) is None:
                del given[name]
        return {
            name: self._checked(name, named[name] if name in named or not rest else rest, value)
            for name, value in given.items()
        }

    def _checked(self, name: str, parameter: CheckedParameter, value: Any) -> Any:
        try:
            return parameter.adapter.validate_python((self._adapted(value, parameter.annotation),))[0]
        except ValidationError as error:
            where = [key for key in error.errors()[0]["loc"][1:] if isinstance(key, int)]
            got = f"it got {_shown(value)}"
            if where and isinstance(value, list) and len(repr(value)) > MAX_SHOWN:
                got = f"item {where[0]} is {_shown(value[where[0]])}"
            raise refuse(
                f"{self.function}(): `{name}` must be {allowed(parameter.annotation)}; {got}."
            ) from None

    def _adapted(self, value: Any, annotation: Annotation) -> Any:
        if annotation.base is Union:
            fitting = [part for part in annotation.parts if _fit(value, part)]
            return (
                self._adapted(value, max(fitting, key=lambda part: _fit(value, part))) if fitting else value
            )
        if annotation.base is Material and isinstance(value, str):
            return self._material_named(value)
        if annotation.base is int and isinstance(value, float) and abs(value) < 2**53:
            return round(value)
        if not isinstance(value, list | tuple):
            return value
        if annotation.is_sequence:
            return [self._adapted(item, annotation.parts[0]) for item in value]
        if annotation.is_fixed_tuple and len(value) == len(annotation.parts):
            return tuple(map(self._adapted, value, annotation.parts)) if not _is_point(annotation) else value
        if annotation.is_fixed_tuple and _is_point(annotation) and _are_numbers(value):
            if (len(value), len(annotation.parts)) == (2, 3):
                return (*value, 0)
            if (len(value), len(annotation.parts)) == (3, 2):
                self.levels.append(value[2])
                return value[:2]
        return value

    def level(self) -> float:
        """The height at which an outline was drawn, since the function sees only its x and y."""
        if self.levels and max(self.levels) - min(self.levels) > _LEVEL:
            raise refuse(
                f"{self.function}() takes (x, y) points here, and these differ in z; to draw on a wall, "
                "use them inside a frame that is turned to it."
            )
        return self.levels[0] if self.levels else 0


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(value, int | float) for value in values)


def _is_point(annotation: Annotation) -> bool:
    return all(part.base is float and part.limits.get("ge", 0) <= -_UNBOUNDED for part in annotation.parts)


def _fit(value: Any, annotation: Annotation) -> int:
    """How well a value's form suits an option of a union: 2 exactly, 1 once adapted, 0 not at all."""
    if annotation.base is Union:
        return max(_fit(value, part) for part in annotation.parts)
    if isinstance(value, str):
        return {str: 2, Material: 1}.get(annotation.base, 2 * (value in annotation.arguments))
    if not isinstance(value, list | tuple):
        return {float: 2, int: 1}.get(annotation.base, 0) if isinstance(value, int | float) else 0
    if annotation.is_sequence:
        return _fit(value[0], annotation.parts[0]) if value else 2
    if annotation.is_fixed_tuple and _are_numbers(value):
        return 2 if len(value) == len(annotation.parts) else int(_is_point(annotation))
    return 0


def _shown(value: Any) -> str:
    if not isinstance(value, str | int | float | list | tuple | dict | None):
        return _noun(type(value))
    text = repr(_brief(value))
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}…"


def _brief(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_brief, value[:MAX_SHOWN]))
    if isinstance(value, float) or (isinstance(value, int) and abs(value) > 2**53):
        return float(f"{max(min(value, 1e308), -1e308):.4g}")
    return value if isinstance(value, str | int | None) else ...


def _noun(kind: type) -> str:
    nouns = {
        Material: 'a material or "#rrggbb"',
        Placements: "placements",
        bool: "True or False",
        str: "text",
    }
    return nouns.get(kind, f"a {kind.__name__.lower()}")


def allowed(annotation: Annotation) -> str:
    """In words that follow "must be"."""
    base, limits = annotation.base, annotation.limits
    if base is Union:
        return ", or ".join(allowed(part) for part in annotation.parts if part.base is not type(None))
    if base is Literal:
        return f"one of {', '.join(map(repr, annotation.arguments))}"
    if base in (int, float):
        return ("a whole number" if base is int else "a number") + _range(limits)
    if annotation.is_fixed_tuple:
        if _is_point(annotation):
            return f"({', '.join('xyz'[: len(annotation.parts)])})"
        kinds = dict.fromkeys(map(allowed, annotation.parts))
        return f"{len(annotation.parts)} values, each {' or '.join(kinds)}"
    if annotation.is_sequence:
        most = f"{limits['max_length']:,}" if "max_length" in limits else "any number of"
        return f"a list of {limits.get('min_length', 0)} to {most} items, each {allowed(annotation.parts[0])}"
    if base is str and "[0-9a-f" in limits.get("pattern", ""):
        return 'a colour such as "#a9794a"'
    if base is str and "max_length" in limits:
        return f"text of {limits.get('min_length', 0)} to {limits['max_length']:,} characters"
    return _noun(base)


def _range(limits: dict[str, Any]) -> str:
    low, high = limits.get("ge", limits.get("gt")), limits.get("le", limits.get("lt"))
    if low is None or high is None:
        return ""
    low_text, high_text = (f"{limit:,.10f}".rstrip("0").rstrip(".") for limit in (low, high))
    return (
        f" above {low_text} and up to {high_text}" if "gt" in limits else f" from {low_text} to {high_text}"
    )
