"""Carrying out the calls that come from the sandbox. Nothing that they hold is trusted."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic_monty import MontyClassProxy

from ....schemas.commands import Material
from ....schemas.errors import CommandError
from ...geometry.arrays import Array
from ...geometry.boxes import aabb
from ...geometry.transforms import rigid
from ..array_files import LARGEST_VALUE, geometry_fault
from ..model import Component, Placements
from ..noise import displace
from ..registry import Distance, Length, LibraryEntry, Point, entries, refuse
from .arguments import ArgumentChecker, CheckedParameter, parameters_of
from .call_sites import CallSite
from .effects import placed_command
from .language.table import Label, LanguageEntry, Scale, Turn, as_point, language_entries, placement
from .naming import title
from .pieces import Effect, Piece, Thing
from .state import MAX_COPIES, OpenBlock, ProgramState

MAX_VALUES = 2_000_000
"""Numbers and other items in one call's arguments."""
MAX_NESTING = 12
MAX_SURFACES = 5_000
"""Calls that make a material, used or not."""
_LARGEST = LARGEST_VALUE / 10
"""Leaves room for the shift to the section's root."""
_BUMPS_ACROSS = 3
"""How many bumps of `noise` span a shape, unless it gives their width."""


def _common_keywords(
    *,
    at: Point = (0, 0, 0),
    turn: Turn = 0,
    scale: Scale = 1,
    name: Label | None = None,
    noise: Distance | tuple[Distance, Length] = 0,
) -> None:
    """The signature of what every generator takes besides its own parameters."""


def all_entries() -> dict[str, LanguageEntry | LibraryEntry]:
    return {**language_entries(), **entries()}


class Dispatcher:
    def __init__(self, state: ProgramState, sites: list[CallSite]) -> None:
        self._state, self._sites, self._entries = state, sites, all_entries()
        self._handles: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._values = 0

    def answer(self, site: int | None, args: Any, keywords: Any) -> Any:
        """No site means that a `with` block ends."""
        state = self._state
        if site is None:
            return self._sent(state.blocks.pop().thing) if len(state.blocks) > 1 else None
        state.site, self._values = self._sites[site], 0
        args, keywords = self._received(args), self._received(keywords)
        if not isinstance(args, tuple) or not isinstance(keywords, dict):
            raise refuse("Names that start with an underscore are not for programs.")
        try:
            with np.errstate(all="ignore"):
                result = self._call(self._entries[state.site.function], args, keywords)
        except MemoryError:
            raise CommandError("too_large", f"{state.site.function}() ran out of memory.") from None
        except (ArithmeticError, LookupError, ValueError) as error:
            raise refuse(f"{state.site.function}() cannot make anything of these arguments.") from error
        if state.site.ignored and isinstance(result, Thing) and self._is_generator(state.site.function):
            return None
        if not isinstance(result, OpenBlock):
            return self._sent(result)
        seed = result.section.name if result.section and result.section is not state.section else None
        state.blocks.append(result)
        return [self._sent(result.thing), seed]

    def _is_generator(self, function: str) -> bool:
        """Its result is new. That of another function can bring a handle up to date."""
        entry = self._entries[function]
        return isinstance(entry, LibraryEntry) and entry.kind == "generator"

    def _call(
        self, entry: LanguageEntry | LibraryEntry, args: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        state, own = self._state, parameters_of(entry.function)
        is_placed = entry.placed if isinstance(entry, LanguageEntry) else entry.kind == "generator"
        extra: dict[str, CheckedParameter] = parameters_of(_common_keywords) if is_placed else {}
        checker = ArgumentChecker(state.site.function, state.materials.from_text)
        given = checker.bind(own | {n: p for n, p in extra.items() if n not in own}, args, keywords)
        common = {name: given.pop(name) for name in extra if name in given and name not in own}
        seed = state.next_seed()
        if isinstance(entry, LanguageEntry):
            result = entry.function(state, **given)
            return self._add(result, common, np.eye(4), seed) if is_placed else result
        if "seed" in own and entry.kind != "surface":
            given.setdefault("seed", seed)
        raised = rigid(offset=(0, 0, checker.level()))
        result = entry.function(**given)
        if entry.kind == "generator":
            label = title(state.site.function) if len(result) == 1 else None
            components = [replace(c, name=label or c.name) for c in result if not _is_empty(c)]
            return self._add([Piece(c, state.matrix, state.line) for c in components], common, raised, seed)
        if entry.kind == "arrangement":
            state.count("places", len(result.matrices), MAX_COPIES, "use fewer and larger copies")
            return replace(result, matrices=raised @ result.matrices)
        if entry.kind == "surface":
            state.count("surfaces", 1, MAX_SURFACES, "make each once, before the loop that uses it")
            self._label(result)
            return result
        commands = [placed_command(command, state.matrix) for command in result]
        state.add_effect(Effect(commands, state.line), given.get("name") or state.site.function)
        return None

    def _label(self, material: Material) -> None:
        state = self._state
        if not state.site.variable:
            return
        name = title(state.site.variable)
        if state.site.in_function:
            material.name = name
        else:
            state.materials.label(material, f"{state.section.name} {name}" if state.section else name)

    def _add(self, pieces: list[Piece], common: dict[str, Any], raised: Array, seed: int) -> Thing:
        name, noise = common.pop("name", None), common.pop("noise", 0)
        if not pieces:
            raise refuse(f"{self._state.site.function}() makes nothing with these arguments.")
        placed = placement(**common) if common else np.eye(4)
        for piece in pieces:
            if noise and not piece.prototype and not piece.command:
                piece.component = _roughened(piece.component, noise, seed)
            piece.matrix = piece.matrix @ placed @ raised
            piece.name = f"{name} {title(piece.component.name)}" if name and len(pieces) > 1 else name
            piece.material = self._state.material_name(piece.component.material)
            if fault := _fault(piece):
                raise refuse(f"{self._state.site.function}() makes no usable mesh of this: {fault}.")
        return self._state.add_pieces(pieces)

    def _received(self, value: Any, depth: int = 0) -> Any:
        """With vectors as tuples, and handles as what they stand for."""
        self._values += 1
        if self._values > MAX_VALUES or depth > MAX_NESTING:
            raise CommandError("too_large", f"The arguments of {self._state.site.function}() are too large.")
        if type(value) is float:  # Most are.
            return value
        if isinstance(value, list | tuple):
            items = [self._received(item, depth + 1) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if isinstance(value, dict):
            return {str(key): self._received(item, depth + 1) for key, item in value.items()}
        if isinstance(value, MontyClassProxy):
            attributes = value.attributes
            if value.name == "Vec":
                return self._received(tuple(attributes.get(axis) for axis in "xyz"), depth + 1)
            number = attributes.get("number")
            if value.name == "Handle" and type(number) is int and 0 <= number < len(self._handles):
                return self._handles[number]
        return value

    def _sent(self, value: Any) -> Any:
        """As `prelude._received` reads it."""
        if isinstance(value, list):
            return [self._sent(item) for item in value]
        if not isinstance(value, Thing | Material | Placements):
            return value
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._handles)
            self._handles.append(value)
        handle = {"number": self._numbers[id(value)], "label": type(value).__name__.lower()}
        if isinstance(value, Placements):
            return handle | {"count": len(value.matrices)}
        if isinstance(value, Material):
            return handle
        handle["name"] = value.name
        if value.object:
            handle |= {"type": value.object.type, "materials": value.object.materials}
        elif not value.pieces:
            return handle
        low, high = aabb(self._state.from_world(self._state.points(value)))
        center = (low + high) / 2
        places = {"min": low, "max": high, "size": high - low, "center": center}
        places |= {"base": np.r_[center[:2], low[2]], "top": np.r_[center[:2], high[2]]}
        return handle | {name: as_point(place) for name, place in places.items()}


def _is_empty(component: Component) -> bool:
    no_copies = component.copies is not None and not len(component.copies.matrices)
    return no_copies or not len(component.geometry.face_sizes)


def _fault(piece: Piece) -> str | None:
    """What would keep its array files from being read."""
    mesh, copies = piece.component.geometry, piece.component.copies
    arrays = [mesh.vertices, mesh.uvs, mesh.tints, *([copies.matrices, copies.tints] if copies else [])]
    if not all(a is None or np.abs(a).max(initial=0) < _LARGEST for a in [*arrays, piece.points()]):
        return "its numbers are not finite, or are far too large"
    return geometry_fault(mesh)


def _roughened(component: Component, noise: float | tuple[float, float], seed: int) -> Component:
    size = float(np.ptp(component.geometry.vertices, axis=0).max())
    amount, width = noise if isinstance(noise, tuple) else (noise, size / _BUMPS_ACROSS)
    return replace(component, geometry=displace(component.geometry, amount, width, seed))
