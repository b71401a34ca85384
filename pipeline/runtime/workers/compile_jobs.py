"""Running a program that belongs to no run, in the render worker."""

from ....schemas import jobs
from ...blender import programs, snapshot
from ...blender.transactions.edit import Edit
from ...modeling.programs import source
from ...modeling.programs.changes import changes
from ..storage import history
from .render_jobs import try_commands


def handle(job: jobs.CompileJob, edit: Edit) -> jobs.TriedProgram:
    """Raises a `ProgramError` if the program fails, or if Blender refuses one of its commands."""
    program, folder = source.normalized(job.program), edit.workspace.folder
    compiled = programs.run(program, snapshot.take(edit.scene, folder, edit.frame), folder)
    wanted = changes(None, compiled)
    programs.refuse_orders(wanted, program)
    if not wanted.commands:
        return jobs.TriedProgram(printed=compiled.printed)
    transaction = history.named_transaction(job.number, "build", wanted.commands)
    failure = try_commands(jobs.TrialJob(scene=job.scene, transaction=transaction), edit).error
    if failure and (failure.code != "no_camera" or failure.index is not None):  # The camera may come later.
        raise wanted.error(failure, program)
    return jobs.TriedProgram(transaction=transaction, printed=compiled.printed)
