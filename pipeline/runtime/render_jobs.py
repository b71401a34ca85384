"""What the render worker does with its mirror of the scene."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...schemas import jobs
from ...schemas.base import Model
from ...schemas.checks import Checks, Digest
from ...schemas.errors import CommandError
from ...schemas.fit import FitResult
from ...schemas.transactions import Failure, Inspect, Reply
from ..asset import export_folder
from ..blender import files, meshes, space, summary
from ..blender.audit.renders import check_screenshot
from ..blender.audit.scenes import check_scene, scene_digest
from ..blender.render import capture, devices
from ..blender.transactions import execution, geometry_limits
from ..blender.transactions.edit import Edit, Workspace
from ..checks.equivalence import check_rebuild
from ..match import fitting, targets
from . import history, images
from .folder import MEASUREMENTS, TARGET


class RenderJobs:
    def __init__(self, settings: Any) -> None:
        devices.use(settings)
        self._loaded: tuple[str, int] | None = None

    def handle(self, job: Any, report: Callable[[jobs.Progress], None]) -> Model:
        if isinstance(job, jobs.ImportImageJob):
            return images.import_image(
                Path(job.source), Path(job.destination), Path(job.whole) if job.whole else None
            )
        if isinstance(job, jobs.PublishJob):
            return export_folder.publish(Path(job.source), Path(job.out), approved=job.approved)
        if isinstance(job, jobs.ReportJob):
            from . import page_jobs

            return page_jobs.handle(job, report)
        if isinstance(job, jobs.CheckJob):
            from . import check_jobs

            self._loaded = None
            return check_jobs.handle(job, report)
        if isinstance(job, jobs.AssetJob):
            from ..asset import worker_jobs  # A match has no use for all that it imports.

            self._loaded = None
            return worker_jobs.handle(job)
        if isinstance(job, jobs.RebuildJob):  # The saved copy may already hold the run's changes.
            self._mirror(job.mirror.model_copy(update={"transactions": []}))
        edit = self._mirror(job.mirror)
        if isinstance(job, jobs.ImportTargetJob):
            return targets.import_target(edit.scene, Path(job.source), edit.workspace.folder)
        if isinstance(job, jobs.InspectJob):
            return jobs.TextResult(
                text=summary.describe(edit.guard, edit.evaluated(), edit.frame, Inspect().tokens)
            )
        if isinstance(job, jobs.TrialJob):
            return _trial(job, edit)
        if isinstance(job, jobs.FitJob):
            return _fit(job, edit, report)
        if isinstance(job, jobs.ScreenshotJob):
            return capture.screenshot(edit.scene, job.command, edit.workspace.folder)
        if isinstance(job, jobs.DigestJob):
            scene_digest(edit.scene).write(Path(job.file))
            return jobs.TextResult(text=job.file)
        if isinstance(job, jobs.RebuildJob):
            return Checks(checks=check_rebuild(Digest.read(Path(job.file)), scene_digest(edit.scene)))
        return _assess(job, edit)

    def _mirror(self, mirror: jobs.Mirror) -> Edit:
        if self._loaded != (mirror.snapshot, mirror.version):
            targets.choose_layer(files.open_mirror(Path(mirror.snapshot)), Path(mirror.folder))
            self._loaded = mirror.snapshot, mirror.version
        workspace = Workspace(mirror.owner, Path(mirror.folder), mirror.scope, mirror.frame)
        history.hold(bpy.context.scene, mirror.transactions, workspace)
        return Edit(bpy.context.scene, workspace)


def _trial(job: jobs.TrialJob, edit: Edit) -> Reply:
    """Try a model's commands here first, where a slow or broken one cannot hurt the user's Blender."""
    before = geometry_limits.scene_faces(edit.evaluated())
    reply = execution.apply(edit.scene, job.transaction, edit.workspace)
    try:
        if not reply.error:
            space.require_camera(edit.scene)
            geometry_limits.check_growth(before, edit.evaluated())
    except CommandError as error:
        reply.error = Failure(code=error.code, message=str(error))
    return reply


def _fit(job: jobs.FitJob, edit: Edit, report: Callable[[jobs.Progress], None]) -> FitResult:
    latest = jobs.Progress()

    def update(**fields: Any) -> None:
        nonlocal latest
        report(latest := latest.model_copy(update=fields))

    return fitting.fit_scene(
        edit.scene,
        edit.workspace.folder / TARGET,
        job.options,
        progress=lambda fraction, stage: update(fraction=fraction, stage=stage),
        improved=lambda commands: update(commands=commands),
        cancelled=lambda: False,  # Cancel stops this process; the driver already has the best so far.
    )


def _assess(job: jobs.AssessJob, edit: Edit) -> jobs.Assessment:
    target, screenshot = edit.workspace.folder / TARGET, edit.workspace.folder / job.receipt.path
    wanted, got = images.pixels(target), images.pixels(screenshot)
    # In the starting scene nothing is the run's, so its faults are only listed.
    checks = check_scene(edit.scene, job.terms.spec, gated=meshes.gated(edit.guard), ruled=job.terms.ruled)
    if job.mirror.transactions:
        checks += check_screenshot(edit.scene, got, wanted, capture.backdrop_in(edit.workspace.folder))
    if job.measure_into:
        folder = Path(job.measure_into)
        fitting.measure(edit.scene, target, screenshot, folder).write(folder / MEASUREMENTS)
    return jobs.Assessment(error=float(np.mean((wanted - got) ** 2)), checks=checks)
