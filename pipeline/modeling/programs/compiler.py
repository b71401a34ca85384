"""From a finished program's state to its sections' commands."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ....schemas.commands import Camera, Delete, Duplicate, Light, NewObject, Prototype, Section, World
from ....schemas.programs import CompiledProgram, CompiledSection
from ....schemas.transactions import MAX_COMMANDS
from ...geometry.arrays import listed
from ...geometry.boxes import aabb
from ..array_files import ArrayBatch
from .effects import in_scene_units, renamed
from .naming import UniqueNames
from .objects import ObjectWriter
from .pieces import Effect, SectionDraft
from .source import ProgramError
from .state import ProgramState

_USUAL_REACH, _FAR_REACH = 1_000, 200_000
"""Metres that a new camera sees: by default, and if the program builds farther away than that."""
_FARTHEST_PIXEL = 9_999
"""What reaches behind the camera has no edge in the picture."""
_DIGEST_DIGITS = 16
_Creating = NewObject | Section | Prototype | Duplicate
"""The commands that make an object of their `name`."""


class Compiler:
    def __init__(self, state: ProgramState, arrays: ArrayBatch) -> None:
        self._state, self._arrays, scene = state, arrays, state.scene
        self._drafts = sorted(state.sections.values(), key=lambda draft: draft.kind != "prototype")
        written_out = (
            c for d in self._drafts for effect in d.effects if effect.verbatim for c in effect.commands
        )
        own_names = (command.name for command in written_out if isinstance(command, _Creating))
        self._names = UniqueNames([*state.objects, *scene.other_objects, *own_names])
        self._roots = {d: self._names.take(self._root_name(d)) for d in self._drafts if d.shown()}
        worlds = [
            c for d in self._drafts for effect in d.effects for c in effect.commands if isinstance(c, World)
        ]
        self._overridden = worlds[:-1]
        """Left out, or else rebuilding an earlier one alone would put it back."""
        self._digests: dict[str, str] = {}
        """Of the sections so far, by the names of their objects."""

    def _root_name(self, draft: SectionDraft) -> str:
        shares_name = draft.kind == "prototype" and ("section", draft.name) in self._state.sections
        return f"{draft.name} Prototype" if shares_name else draft.name

    def program(self, printed: str) -> CompiledProgram:
        sections = [self._section(draft) for draft in _inner_prototypes_first(self._drafts)]
        materials = list(self._state.materials.used.values())
        if haze := self._state.haze:
            materials = [haze.over(material, self._state.scene.metres_per_unit) for material in materials]
        if sum(len(s.commands) + len(s.removal) for s in sections) + len(materials) > MAX_COMMANDS:
            reason = f"The program makes more than {MAX_COMMANDS:,} commands; name and modify fewer pieces."
            raise ProgramError(reason, code="too_large")
        return CompiledProgram(
            sections=sections, materials=materials, printed=printed, uses_pixels=self._state.used_view
        )

    def _section(self, draft: SectionDraft) -> CompiledSection:
        numbered = [
            *self._pieces(draft),
            *((c, e.line) for e in draft.effects for c in self._effect(draft, e)),
        ]
        commands = [command for command, _ in numbered]
        made = [command for command in commands if isinstance(command, _Creating)]
        names = [command.name for command in made]
        deletions = [Delete(object=c.name) for c in reversed(made) if getattr(c, "parent", None) not in names]
        section = CompiledSection(
            name=draft.name,
            kind=draft.kind,
            lines=draft.lines,
            digest=self._digest(draft, commands),
            commands=commands,
            command_lines=[line for _, line in numbered],
            removal=[*(c for effect in reversed(draft.effects) for c in effect.removal), *deletions],
            objects=names,
        )
        self._digests |= dict.fromkeys(names, section.digest)
        if draft.shown():
            points, view = draft.points(), self._state.any_view
            section.bounds = [listed(corner) for corner in aabb(points)]
            section.faces, section.copies = draft.counts
            box = view.box(points) if view and draft.kind == "section" else None
            section.pixel_box = (
                None
                if box is None
                else box.ravel().clip(-_FARTHEST_PIXEL, _FARTHEST_PIXEL).round().astype(int).tolist()
            )
        return section

    def _digest(self, draft: SectionDraft, commands: list[Any]) -> str:
        """A written-out command that names another section's object runs again when that is rebuilt."""
        written_out = "".join(c.model_dump_json() for e in draft.effects if e.verbatim for c in e.commands)
        others = [digest for name, digest in self._digests.items() if f'"{name}"' in written_out]
        content = "".join(
            [*(command.model_dump_json(exclude_defaults=True) for command in commands), *others]
        )
        return hashlib.sha256(content.encode()).hexdigest()[:_DIGEST_DIGITS]

    def _pieces(self, draft: SectionDraft) -> Iterator[tuple[Any, int]]:
        if draft not in self._roots:
            return
        # A prototype stays in metres, since the objects that show it are scaled.
        units = 1 / self._state.scene.metres_per_unit if draft.kind == "section" else 1
        writer, root = ObjectWriter(draft, self._roots, self._names, self._arrays, units), self._roots[draft]
        yield (
            Section(name=root, **writer.pose) if draft.kind == "section" else Prototype(name=root),
            draft.lines[0],
        )
        yield from writer.commands()

    def _effect(self, draft: SectionDraft, effect: Effect) -> Iterator[Any]:
        if effect.verbatim:
            yield from effect.commands
            return
        made = [command.name for command in effect.commands if isinstance(command, NewObject)]
        prefix = f"{draft.name} " if draft in self._roots else ""
        is_alone = draft.kind == "section" and not prefix and len(draft.effects) == len(made) == 1
        names = {name: self._names.take(draft.name if is_alone else prefix + name) for name in made}
        for original in effect.commands:
            if any(original is world for world in self._overridden):
                continue
            command = renamed(original, names)
            if isinstance(command, Light) and command.type != "SUN" and not command.parent:
                command.parent = self._roots.get(draft)
            if isinstance(command, Camera) and self._reach(command) > _USUAL_REACH:
                command.clip_end = _FAR_REACH
            yield in_scene_units(command, self._state.scene.metres_per_unit)

    def _reach(self, camera: Camera) -> float:
        sections = (draft for draft in self._roots if draft.kind == "section")
        return max((np.linalg.norm(d.points() - camera.location, axis=1).max() for d in sections), default=0)


def _inner_prototypes_first(drafts: list[SectionDraft]) -> list[SectionDraft]:
    """One that is opened inside another comes after it in the program, and must exist before it."""
    ordered: dict[SectionDraft, None] = {}

    def add(draft: SectionDraft) -> None:
        for source in (piece.prototype for piece in draft.pieces):
            if source and source not in ordered:
                add(source)
        ordered[draft] = None

    for draft in drafts:
        add(draft)
    return list(ordered)
