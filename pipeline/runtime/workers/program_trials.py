"""Running a model's program in the render worker, and trying its commands on the worker's scene."""

import ast
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ....schemas.jobs import TrialJob, WorkerCopy
from ....schemas.programs import CompiledProgram, ProgramTrial, SceneSnapshot
from ....schemas.replies import BuilderCommand
from ....schemas.transactions import Transaction
from ...blender import programs
from ...blender.transactions.edit import Edit
from ...modeling.programs import source
from ...modeling.programs.changes import ProgramChanges, changes
from .render_jobs import try_commands

MOST_ERRORS = 5
"""Each further one takes another run of the program, but saves a call to the builder."""
NO_CHANGE = "This changes nothing in the scene."


class AppliedProgram(NamedTuple):
    compiled: CompiledProgram
    changed: ProgramChanges


def apply_program(
    program: str,
    seen: SceneSnapshot,
    edit: Edit,
    copy: WorkerCopy,
    as_transaction: Callable[[list[BuilderCommand]], Transaction],
    compare: Callable[[CompiledProgram], ProgramChanges] = lambda compiled: changes(None, compiled),
) -> AppliedProgram | ProgramTrial:
    """Leaves the worker's scene with the program's changes, or returns a trial with its errors.

    `compare` says what must change for the scene to hold the program: by default, all of it.
    """
    folder = Path(copy.folder)
    try:
        compiled = programs.run(program, seen, folder)
    except source.ProgramError as error:
        return ProgramTrial(errors=_all_errors(error, program, seen, folder))
    try:
        changed = compare(compiled)
    except source.ProgramError as error:
        return ProgramTrial(errors=[str(error)])
    if not changed.commands:
        return ProgramTrial(errors=[NO_CHANGE], printed=compiled.printed)
    failure = try_commands(TrialJob(scene=copy, transaction=as_transaction(changed.commands)), edit).error
    if failure and (failure.code != "no_camera" or failure.index is not None):
        return ProgramTrial(errors=[str(changed.error(failure, program))], printed=compiled.printed)
    return AppliedProgram(compiled, changed)


def _all_errors(first: source.ProgramError, program: str, scene: SceneSnapshot, folder: Path) -> list[str]:
    """A program stops at its first error, so it is run again without each section that fails."""
    errors = [first]
    while len(errors) < MOST_ERRORS and errors[-1].code != "too_large":
        shorter = _without_section_at(program, errors[-1].line)
        if shorter is None:
            break
        program = shorter
        try:
            programs.run(program, scene, folder)
            break
        except source.ProgramError as error:
            errors.append(error)
    return [str(error) for error in errors]


def _without_section_at(program: str, line: int | None) -> str | None:
    """With the other lines' numbers kept. None if the line is in no section, or the rest needs that one."""
    statements = source.parse(program).body
    for index, node in enumerate(statements):
        last = node.end_lineno or node.lineno
        if not (isinstance(node, ast.With) and line and node.lineno <= line <= last):
            continue
        if source.called_name(node.items[0].context_expr) != "section":
            return None
        provided = _names(node, ast.Store)
        if any(
            provided & (_names(later, ast.Load) - _names(later, ast.Store))
            for later in statements[index + 1 :]
        ):
            return None
        lines = program.split("\n")
        lines[node.lineno - 1 : last] = [""] * (last - node.lineno + 1)
        return "\n".join(lines)
    return None


def _names(statement: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    names = {
        node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, use)
    }
    if use is ast.Store:
        names |= {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
        names |= {node.name for node in ast.walk(statement) if isinstance(node, ast.FunctionDef)}
    return names
