"""What the render worker does with a round's program: it applies what differs, and looks for slips."""

from pathlib import Path

from ...schemas.programs import CompiledProgram, ProgramTrial, SceneSnapshot
from ...schemas.replies import BuilderCommand
from ...schemas.transactions import Transaction
from ..blender import snapshot
from ..modeling.programs.changes import ProgramChanges, changes
from ..runtime.storage import history
from ..runtime.workers.program_trials import apply_program
from ..runtime.workers.render_jobs import WorkerScene
from . import props
from .evidence import slips
from .worker_messages import ProgramJob


def try_program(job: ProgramJob, scene: WorkerScene) -> ProgramTrial:
    folder = Path(job.scene.folder)
    if job.origin is not None:
        edit = scene.checkout(job.scene.model_copy(update={"transactions": job.origin}))
        snapshot.take(edit.scene, folder, edit.frame).write(Path(job.snapshot))
    edit, seen = scene.checkout(job.scene), SceneSnapshot.read(Path(job.snapshot))
    before = CompiledProgram.read(Path(job.before)) if job.before else None

    def compare(compiled: CompiledProgram) -> ProgramChanges:
        now = seen if job.origin == job.scene.transactions else snapshot.take(edit.scene, folder, edit.frame)
        return changes(before, compiled, now)

    def as_transaction(commands: list[BuilderCommand]) -> Transaction:
        return history.named_transaction(job.number, "build", props.with_placeholders(commands))

    applied = apply_program(job.program, seen, edit, job.scene, as_transaction, compare)
    if isinstance(applied, ProgramTrial):
        return applied
    compiled, changed = applied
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
