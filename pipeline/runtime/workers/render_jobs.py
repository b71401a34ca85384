"""The render worker's requests: those that all jobs share are carried out here, and the rest by their job."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ....schemas import jobs
from ....schemas.base import Model
from ....schemas.checks import Checks, Digest
from ....schemas.errors import CommandError
from ....schemas.transactions import Failure, Inspect, Reply
from ... import job_registry
from ...blender import asset_libraries, files, space, summary
from ...blender.audit.scenes import scene_digest
from ...blender.render import capture, devices
from ...blender.transactions import execution, geometry_limits
from ...blender.transactions.edit import Edit, Workspace
from ...checks.equivalence import check_rebuild
from .. import view_layers
from ..storage import history, images

Reporter = Callable[[jobs.Progress], None]


class WorkerScene:
    """The render worker's copy of the user's scene. It stays open from one request to the next."""

    def __init__(self) -> None:
        self._loaded: tuple[str, int] | None = None

    def checkout(self, wanted: jobs.WorkerCopy) -> Edit:
        """Open the saved copy, unless it is open, and bring it to the wanted transactions."""
        if self._loaded != (wanted.snapshot, wanted.version):
            view_layers.choose_layer(files.open_mirror(Path(wanted.snapshot)), Path(wanted.folder))
            self._loaded = wanted.snapshot, wanted.version
        workspace = Workspace(wanted.owner, Path(wanted.folder), wanted.scope, wanted.frame)
        history.checkout(bpy.context.scene, wanted.transactions, workspace)
        return Edit(bpy.context.scene, workspace)

    def invalidate(self) -> None:
        """Call before opening another file in this process."""
        self._loaded = None


JobHandler = Callable[[Any, WorkerScene, Reporter], Model]
"""Carries out one of a job's own requests."""


class RenderJobs:
    def __init__(self, settings: Any) -> None:
        devices.use(settings.get("devices"))
        asset_libraries.use(settings.get("asset_libraries", []))
        self._scene = WorkerScene()

    def handle(self, job: Any, report: Reporter) -> Model:
        if owner := job_registry.owner_of(type(job)):
            handler: JobHandler = job_registry.load(owner, "worker_jobs").handle
            return handler(job, self._scene, report)
        if isinstance(job, jobs.ImportImageJob):
            whole = Path(job.whole) if job.whole else None
            return images.import_image(Path(job.source), Path(job.destination), whole)
        if isinstance(job, jobs.ReportJob):
            from . import page_jobs

            return page_jobs.handle(job, report)
        if isinstance(job, jobs.CheckJob):
            from . import check_jobs

            self._scene.invalidate()
            return check_jobs.handle(job, report)
        return self._on_scene(job)

    def _on_scene(self, job: Any) -> Model:
        if isinstance(job, jobs.RebuildJob):  # The saved copy may already hold the run's changes.
            self._scene.checkout(job.scene.model_copy(update={"transactions": []}))
        edit = self._scene.checkout(job.scene)
        if isinstance(job, jobs.InspectJob):
            text = summary.describe(edit.guard, edit.evaluated(), edit.frame, Inspect().tokens)
            return jobs.TextResult(text=text)
        if isinstance(job, jobs.TrialJob):
            return try_commands(job, edit)
        if isinstance(job, jobs.CompileJob):
            from . import compile_jobs

            return compile_jobs.handle(job, edit)
        if isinstance(job, jobs.ScreenshotJob):
            return capture.screenshot(edit.scene, job.command, edit.workspace.folder)
        if isinstance(job, jobs.DigestJob):
            scene_digest(edit.scene).write(Path(job.file))
            return jobs.TextResult(text=job.file)
        assert isinstance(job, jobs.RebuildJob)
        return Checks(checks=check_rebuild(Digest.read(Path(job.file)), scene_digest(edit.scene)))


def try_commands(job: jobs.TrialJob, edit: Edit) -> Reply:
    """Try a model's commands here first, where a slow or broken one cannot hurt the user's Blender."""
    before = geometry_limits.scene_faces(edit.evaluated())
    reply = execution.apply(edit.scene, job.transaction, edit.workspace)
    try:
        if not reply.error:
            geometry_limits.check_growth(before, edit.evaluated())
            space.require_camera(edit.scene)
    except CommandError as error:
        reply.error = Failure(code=error.code, message=str(error))
    return reply
