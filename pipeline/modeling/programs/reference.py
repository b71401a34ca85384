"""The language and the library in few words, written from their signatures and docstrings."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any, Literal, Union

from ..registry import LibraryEntry
from .arguments import Annotation, CheckedParameter, parameters_of
from .dispatch import all_entries
from .language.table import LanguageEntry

INTRODUCTION = """\
Python with `math` and `random`; no yield, no decorators. Metres and degrees; +Z is up; fronts face -Y.
Points come back as `vec(x, y, z)`: + - * /, .x .y .z, .length() .unit() .dot(v) .cross(v) .lerp(v, t). \
Tuples serve as arguments.
Every shape also takes at=(x,y,z) (where its origin goes: its base centre, unless it is given points), \
turn= (about Z, or (x,y,z)), scale=, name= and noise= (metres of lumps, or (metres, their width)). \
It returns a thing with the vecs .min .max .size .center .base .top. A thing may also be given as the name \
of a section above or of the user's object; a material as "#rrggbb" or as the name of the user's."""
_PAGE_HEAD = """\
# Modeling reference

Every function of a [scene program](programs.md). A parameter marked `?` may be left out, and the first of
several choices is the default. `python tools/dev.py schemas` generates this page from the code, and
`tools/reference_images.py` its pictures."""
_SAME_KEYWORDS = {"pixels": "pixel"}
"""Functions whose keywords need not be listed again."""


def groups(without: Collection[str] = ()) -> dict[str, dict[str, LanguageEntry | LibraryEntry]]:
    found: dict[str, dict[str, LanguageEntry | LibraryEntry]] = defaultdict(dict)
    for name, entry in all_entries().items():
        if name not in without:
            found[entry.group][name] = entry
    return found


def compact_reference(without: Collection[str] = ()) -> str:
    """For a builder's prompt. `without` names functions to leave out, such as `order`."""
    lines = [INTRODUCTION]
    for group, members in groups(without).items():
        lines.append(f"\n## {group}")
        lines += (f"{signature(e.function)} {summary(e.function)}".rstrip() for e in members.values())
    return "\n".join(lines)


def summary(function: Callable[..., Any]) -> str:
    return " ".join((function.__doc__ or "").split())


def signature(function: Callable[..., Any]) -> str:
    """A parameter that may be left out and has no default to show ends in `?`. Seeds go without saying."""
    name = function.__name__
    shown = [p for p in parameters_of(function).values() if p.name != "seed"]
    if name in _SAME_KEYWORDS:
        return f"{name}({shown[0].name}, keywords of {_SAME_KEYWORDS[name]})"
    return f"{name}({', '.join(map(_parameter, shown))})"


def _parameter(parameter: CheckedParameter) -> str:
    name, default, choices = parameter.name, parameter.default, _choices(parameter.annotation)
    if parameter.kind is inspect.Parameter.VAR_KEYWORD:
        return f"**{name}"
    if choices:
        ordered = sorted(choices, key=lambda choice: choice != default)
        return f'{name}{"?" if default is None else ""}="{"|".join(map(str, ordered))}"'
    if default is inspect.Parameter.empty:
        return name
    return f"{name}?" if default is None else f"{name}={_literal(default)}"


def _choices(annotation: Annotation) -> tuple[Any, ...]:
    if annotation.base is Union:
        return tuple(choice for part in annotation.parts for choice in _choices(part))
    return annotation.arguments if annotation.base is Literal else ()


def _literal(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"({','.join(map(_literal, value))})"
    if isinstance(value, str):
        return f'"{value}"'
    return f"{value:g}" if isinstance(value, float) else str(value)


def picture_of(group: str) -> str:
    """Its contact sheet, relative to the manual's folder."""
    return f"images/library-{group.lower().replace(' ', '-')}.jpg"


def manual_page() -> str:
    """In Markdown, with each library function's example."""
    parts = [_PAGE_HEAD, INTRODUCTION.replace("\n", "\n\n")]
    for group, members in groups().items():
        parts.append(f"## {group}")
        if any(isinstance(entry, LibraryEntry) for entry in members.values()):
            parts.append(f"![The examples below]({picture_of(group)})")
        for name, entry in members.items():
            example = f"\n# Example: {entry.example}" if isinstance(entry, LibraryEntry) else ""
            parts += [f"### {name}", f"```text\n{signature(entry.function)}{example}\n```"]
            parts += filter(None, [summary(entry.function)])
    return "\n\n".join(parts) + "\n"
