"""Running a builder's program in the render worker, and trying its commands on the worker's scene."""

import ast
from pathlib import Path

from ...schemas.jobs import TrialJob
from ...schemas.programs import CompiledProgram, SceneSnapshot
from ..blender import programs, snapshot
from ..modeling.programs import source
from ..modeling.programs.changes import changes
from ..runtime.storage import history
from ..runtime.workers.render_jobs import WorkerScene, try_commands
from . import props
from .evidence import slips
from .worker_messages import ProgramJob, ProgramTrial

MOST_ERRORS = 5
"""Each further one takes another run of the program, but saves a call to the builder."""
NO_CHANGE = "This changes nothing in the scene."


def try_program(job: ProgramJob, scene: WorkerScene) -> ProgramTrial:
    folder = Path(job.scene.folder)
    if job.origin is not None:
        edit = scene.checkout(job.scene.model_copy(update={"transactions": job.origin}))
        snapshot.take(edit.scene, folder, edit.frame).write(Path(job.snapshot))
    edit, seen = scene.checkout(job.scene), SceneSnapshot.read(Path(job.snapshot))
    try:
        compiled = programs.run(job.program, seen, folder)
    except source.ProgramError as error:
        return ProgramTrial(errors=_all_errors(error, job.program, seen, folder))

    before = CompiledProgram.read(Path(job.before)) if job.before else None
    now = seen if job.origin == job.scene.transactions else snapshot.take(edit.scene, folder, edit.frame)
    changed = changes(before, compiled, now)
    if not changed.commands:
        return ProgramTrial(errors=[NO_CHANGE], printed=compiled.printed)
    transaction = history.named_transaction(job.number, "build", props.with_placeholders(changed.commands))
    failure = try_commands(TrialJob(scene=job.scene, transaction=transaction), edit).error
    if failure and (failure.code != "no_camera" or failure.index is not None):
        return ProgramTrial(errors=[str(changed.error(failure, job.program))], printed=compiled.printed)

    compiled.write(Path(job.compiled))
    built = [section for section in compiled.sections if section.name in changed.built]
    gone = [s for s in (before.sections if before else ()) if s.name in (*changed.built, *changed.removed)]
    return ProgramTrial(
        commands=changed.commands,
        replaced=[name for section in gone for name in section.objects],
        uses_pixels=compiled.uses_pixels,
        slips=slips.find(edit.scene, built, edit.frame) + slips.over_budget(edit, job.spec),
        printed=compiled.printed,
    )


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
