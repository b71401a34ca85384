"""What the render worker does for a match."""

from pathlib import Path
from typing import Any

import numpy as np

from ...schemas.base import Model
from ...schemas.fit import FitResult
from ...schemas.jobs import Progress
from ..blender import meshes
from ..blender.audit.renders import check_screenshot
from ..blender.audit.scenes import check_scene
from ..blender.render import capture
from ..blender.transactions.edit import Edit
from ..runtime.storage import images
from ..runtime.storage.folder import TARGET
from ..runtime.workers.render_jobs import Reporter, WorkerScene
from . import fitting, targets
from .evidence.measuring import measure
from .worker_messages import MEASUREMENTS, AssessJob, Assessment, FitJob, ImportTargetJob


def handle(job: ImportTargetJob | FitJob | AssessJob, scene: WorkerScene, report: Reporter) -> Model:
    edit = scene.checkout(job.scene)
    if isinstance(job, ImportTargetJob):
        return targets.import_target(edit.scene, Path(job.source), edit.workspace.folder)
    if isinstance(job, FitJob):
        return _fit(job, edit, report)
    return _assess(job, edit)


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
    return Assessment(error=float(np.mean((wanted - got) ** 2)), checks=checks)
