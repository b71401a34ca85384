"""What the render worker does for a match."""

from pathlib import Path
from typing import Any

import numpy as np

from ...schemas.base import Model
from ...schemas.fit import FitResult, Measurements
from ...schemas.jobs import Progress
from ...schemas.transactions import Inspect
from ..blender import meshes, programs, summary
from ..blender.audit.renders import check_screenshot
from ..blender.audit.scenes import check_scene
from ..blender.render import capture
from ..blender.transactions.edit import Edit
from ..modeling.programs.language.textures import TEXTURE_FUNCTIONS
from ..runtime.storage import images
from ..runtime.storage.folder import TARGET
from ..runtime.workers.render_jobs import Reporter, WorkerScene
from . import fitting, targets
from .camera.solving import solve_camera
from .evidence.measuring import measure
from .evidence.target_guide import write_guide
from .look.solving import solve_look
from .program_trial import try_program
from .textures.texturing import make_textures
from .worker_messages import (
    GUIDE,
    MEASUREMENTS,
    AssessJob,
    Assessment,
    Briefing,
    BriefingJob,
    CameraJob,
    FitJob,
    ImportTargetJob,
    LookJob,
    ProgramJob,
    TextureJob,
)


def handle(
    job: ImportTargetJob | BriefingJob | ProgramJob | FitJob | TextureJob | LookJob | CameraJob | AssessJob,
    scene: WorkerScene,
    report: Reporter,
) -> Model:
    if isinstance(job, ProgramJob):
        return try_program(job, scene)
    edit = scene.checkout(job.scene)
    if isinstance(job, BriefingJob):
        return _briefing(job, edit)
    if isinstance(job, ImportTargetJob):
        return targets.import_target(edit.scene, Path(job.source), edit.workspace.folder)
    if isinstance(job, FitJob):
        return _fit(job, edit, report)
    if isinstance(job, TextureJob):
        return make_textures(edit, fitting.open_image(edit.workspace.folder / TARGET), job.options)
    if isinstance(job, LookJob):
        return solve_look(edit.guard, fitting.open_image(edit.workspace.folder / TARGET))
    if isinstance(job, CameraJob):
        return solve_camera(job, edit.scene, edit.workspace.folder)
    return _assess(job, edit)


def _briefing(job: BriefingJob, edit: Edit) -> Briefing:
    folder = edit.workspace.folder
    if not (guide := folder / GUIDE / MEASUREMENTS).exists():
        write_guide(fitting.open_image(folder / TARGET), guide.parent, job.exif_lens).write(guide)
    scene = summary.describe(edit.guard, edit.evaluated(), edit.frame, Inspect().tokens)
    unused = ["tint", *(() if job.may_order else ("order",)), *(() if job.textures else TEXTURE_FUNCTIONS)]
    reference = programs.reference(without=unused)
    return Briefing(reference=reference, guide=Measurements.read(guide), scene=scene)


def _fit(job: FitJob, edit: Edit, report: Reporter) -> FitResult:
    latest = Progress()

    def update(**fields: Any) -> None:
        nonlocal latest
        latest = latest.model_copy(update=fields)
        report(latest)

    return fitting.fit_scene(
        edit.scene,
        edit.workspace.folder / TARGET,
        job.options,
        progress=lambda fraction, stage: update(fraction=fraction, stage=stage),
        improved=lambda commands: update(commands=commands),
        cancelled=lambda: False,  # Cancel stops this process; the driver already has the best so far.
    )


def _assess(job: AssessJob, edit: Edit) -> Assessment:
    target, screenshot = edit.workspace.folder / TARGET, edit.workspace.folder / job.receipt.path
    wanted, got = images.pixels(target), images.pixels(screenshot)
    # In the starting scene nothing is the run's, so its faults are only listed.
    checks = check_scene(edit.scene, job.sealed.spec, gated=meshes.gated(edit.guard), ruled=job.sealed.ruled)
    if job.scene.transactions:
        checks += check_screenshot(edit.scene, got, wanted, capture.backdrop_in(edit.workspace.folder))
    if job.measure_into:
        folder = Path(job.measure_into)
        pair = fitting.open_image(target), fitting.open_image(screenshot)
        measure(edit.scene, *pair, folder, checks, for_judge=job.for_judge).write(folder / MEASUREMENTS)
    return Assessment(error=float(np.mean((wanted - got) ** 2)) if job.compares else None, checks=checks)
