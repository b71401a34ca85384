"""The commands that take a scene from one version of a program to the next."""

from dataclasses import dataclass, field

from ....schemas.commands import Delete, Material
from ....schemas.programs import CompiledProgram, CompiledSection, SceneSnapshot
from ....schemas.replies import BuilderCommand
from ....schemas.transactions import Failure
from .source import ProgramError


@dataclass
class ProgramChanges:
    commands: list[BuilderCommand] = field(default_factory=list)
    """For one transaction, once each `Order` has become a box or an import. Empty if nothing changed."""
    lines: list[int | None] = field(default_factory=list)
    """For each command, the program's line that asked for it."""
    built: list[str] = field(default_factory=list)
    """The names of the sections, prototypes and settings that are new or have changed."""
    removed: list[str] = field(default_factory=list)

    def error(self, failure: Failure, program: str) -> ProgramError:
        """A refusal of these commands, as an error at the program's line."""
        line = None if failure.index is None else self.lines[failure.index]
        return ProgramError(failure.message, program, line, failure.code)


def changes(
    before: CompiledProgram | None, after: CompiledProgram, now: SceneSnapshot | None = None
) -> ProgramChanges:
    """Only what differs is rebuilt. With `now`, what the user has since deleted is not asked for."""
    before = before or CompiledProgram()
    old, new = ({(s.kind, s.name): s for s in program.sections} for program in (before, after))
    stale = [s for key, s in old.items() if key not in new or new[key].digest != s.digest]
    fresh = [s for key, s in new.items() if key not in old or old[key].digest != s.digest]
    result = ProgramChanges(
        built=[section.name for section in fresh],
        removed=[section.name for key, section in old.items() if key not in new],
    )
    for section in reversed(stale):
        successor = new.get((section.kind, section.name))
        for command in _removal(section, now):
            result.commands.append(command)
            result.lines.append(successor.lines[0] if successor else None)
    held = {m.name: m for m in before.materials if now is None or m.name in now.materials}
    for material in after.materials:
        earlier = held.get(material.name)
        if material != earlier:
            only_haze = earlier is not None and _without_haze(earlier) == _without_haze(material)
            result.commands.append(material.model_copy(update={"only_haze": only_haze}))
            result.lines.append(None)
    for section in fresh:
        result.commands += section.commands
        result.lines += section.command_lines
    return result


def _without_haze(material: Material) -> Material:
    return material.model_copy(update={"haze": None, "sample_emission": True})


def _removal(section: CompiledSection, now: SceneSnapshot | None) -> list[BuilderCommand]:
    if now is None:
        return section.removal
    present = {obj.name for obj in now.objects}
    return [c for c in section.removal if not isinstance(c, Delete) or c.object in present]
