"""What the render worker does for a conversation."""

from functools import partial
from pathlib import Path

from ...schemas.base import Model
from ...schemas.checks import Checks
from ...schemas.programs import CompiledProgram, ProgramTrial
from ...schemas.replies import Order
from ..blender import meshes, programs, snapshot, summary
from ..blender.audit.scenes import check_scene
from ..blender.transactions.edit import Edit
from ..modeling.programs.changes import ProgramChanges, changes
from ..modeling.programs.language.textures import TEXTURE_FUNCTIONS
from ..modeling.programs.source import ProgramError
from ..runtime.storage import history
from ..runtime.workers.program_trials import apply_program
from ..runtime.workers.render_jobs import Reporter, WorkerScene
from . import pictures
from .worker_messages import EditBriefing, EditBriefingJob, EditChecksJob, EditProgramJob, QuickPictureJob

SUMMARY_TOKENS = 14_000
UNUSED = ("order", "remove", "haze", "camera", *TEXTURE_FUNCTIONS)
"""Functions that need a target, or a program that lasts from round to round."""
RAY_CASTING = ("pixel", "drop", "copies")
"""Only a program with one of these words needs the scene's triangles, which are slow to gather."""


def handle(
    job: EditBriefingJob | QuickPictureJob | EditProgramJob | EditChecksJob,
    scene: WorkerScene,
    report: Reporter,
) -> Model:
    edit = scene.checkout(job.scene)
    if isinstance(job, EditBriefingJob):
        text = summary.describe(edit.guard, edit.evaluated(), edit.frame, SUMMARY_TOKENS, job.selection)
        view = pictures.directions(edit.scene)
        return EditBriefing(reference=programs.reference(without=UNUSED), scene=f"{view}\n\n{text}")
    if isinstance(job, QuickPictureJob):
        return pictures.quick_picture(edit, job.path)
    if isinstance(job, EditProgramJob):
        return _try_program(job, edit)
    gated = meshes.gated(edit.guard).intersection(job.added)
    return Checks(checks=check_scene(edit.scene, job.sealed.spec, gated=gated, ruled=job.sealed.ruled))


def _try_program(job: EditProgramJob, edit: Edit) -> ProgramTrial:
    casts_rays = any(word in job.program for word in RAY_CASTING)
    seen = snapshot.take(edit.scene, Path(job.scene.folder) if casts_rays else None, edit.frame)
    for obj in seen.objects:
        obj.selected = obj.name in job.selection
    named = partial(history.named_transaction, job.number, "edit")
    applied = apply_program(job.program, seen, edit, job.scene, named, _without_orders)
    if isinstance(applied, ProgramTrial):
        return applied
    return ProgramTrial(commands=applied.changed.commands, printed=applied.compiled.printed)


def _without_orders(compiled: CompiledProgram) -> ProgramChanges:
    changed = changes(None, compiled)
    if any(isinstance(command, Order) for command in changed.commands):
        raise ProgramError("Generated meshes cannot be ordered here: model the object.")
    return changed
