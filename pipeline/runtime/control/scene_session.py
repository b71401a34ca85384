"""Looking at the open scene and running programs on it, outside any run.

A session borrows a run's machinery: a folder for journals, a render worker and a `LiveScene`. It saves no
state, so it is never listed or resumed as a run.
"""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ....schemas import jobs
from ....schemas.errors import InputError, LoopError
from ....schemas.receipts import Receipt
from ....schemas.requests import ScopedRequest
from ....schemas.state import Limits
from ....schemas.transactions import Reply, Screenshot
from ...blender import keys
from ...blender.transactions import execution, revisions
from ..context import Run, RunOptions, StopRun
from ..live_scene import LiveScene
from ..storage import folder
from ..tasks import Task
from . import launch, request_options, steering
from .host import Host

PATIENCE_SECONDS = 10
"""How long work waits to start while the user is in Edit Mode, drags something or renders."""
PROGRAM_SECONDS = 300
SCREENSHOT = "screenshot.jpg"
SHORTEST_SIDE = 4


class SceneSession:
    """Its methods are tasks, of which one may be under way. Closing a task leaves no change half made."""

    def __init__(self, directory: Path, host: Host) -> None:
        self.folder = folder.create(directory, f"{Path(bpy.data.filepath).stem or 'untitled'}-agent")
        options = RunOptions(window=host.window)
        self._run = Run(self.folder, launch.new_state(options, Limits()), options)
        self.id = self._run.state.id
        """Of the owner of its transactions."""
        self.scope = ScopedRequest()
        self._live: LiveScene | None = None
        self._view: tuple[Any, ...] = ()
        self._others: list[str] = []
        self._revision = self._programs = self._tried_at = 0
        self.keeps_folder = False
        """Whether the folder holds anything that is worth keeping."""

    @property
    def frame(self) -> tuple[int, int]:
        """The size that pixels refer to, in programs and in the scene's summary."""
        with self._working() as live:
            return live.frame

    def wait_until_free(self) -> Task[None]:
        """Raises if the user stays in the way, since a change that came much later would surprise them."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._working() as live:
            while reason := live.busy_reason():
                if time.monotonic() > deadline:
                    raise LoopError(f'The user is busy in Blender, which says "{reason}". Try again later.')
                yield

    def inspect(self) -> Task[str]:
        with self._working() as live:
            result = yield from live.run_on_worker_copy(
                self._applied(), lambda copy: jobs.InspectJob(scene=copy), jobs.TextResult
            )
        return result.text

    def screenshot(self, longer_side: int) -> Task[Receipt]:
        """A render through the camera, as a JPEG in the session's folder that the next one replaces."""
        with self._working() as live:
            scale = longer_side / max(live.frame)
            width, height = (max(round(side * scale), SHORTEST_SIDE) for side in live.frame)
            command = Screenshot(path=SCREENSHOT, width=width, height=height, format="jpeg", overwrite=True)
            return (
                yield from live.run_on_worker_copy(
                    self._applied(), lambda copy: jobs.ScreenshotJob(scene=copy, command=command), Receipt
                )
            )

    def try_program(self, program: str) -> Task[jobs.TriedProgram]:
        """In the worker's sandbox and on its copy of the scene. `commit` then changes the scene itself."""
        self._programs += 1
        with self._working() as live:
            self._tried_at = live.revision
            return (
                yield from live.run_on_worker_copy(
                    self._applied(),
                    lambda copy: jobs.CompileJob(scene=copy, number=self._programs, program=program),
                    jobs.TriedProgram,
                    seconds=PROGRAM_SECONDS,
                )
            )

    def commit(self, tried: jobs.TriedProgram, undo_step: str) -> Task[Reply]:
        assert tried.transaction
        self.keeps_folder = True
        with self._working(undo_step) as live:
            reply = yield from live.commit(self._applied(), tried.transaction, self._tried_at)
        if reply is None:
            raise LoopError("The user changed what the program names while it ran, so it was not applied.")
        if reply.error:
            raise InputError(reply.error.message)
        return reply

    def take_back(self, request_id: str, undo_step: str) -> Task[list[str]]:
        """That transaction and the session's later ones. Returns a sentence on anything that stays."""
        applied, self._run.state.warnings = self._applied(), []
        with self._working(undo_step) as live:
            yield from live.checkout(applied[: applied.index(request_id)])
        return self._run.state.warnings

    def take_back_run(self, path: Path, undo_step: str) -> Task[list[str]]:
        """Revert a run that has stopped, as `take_back` does a program."""
        with self._working():
            with steering.editing_state(path) as state:
                run = Run(path, state.model_copy(update={"warnings": []}, deep=True), self._run.options)
                live = LiveScene(run, bpy.context.scene)
                yield from live.checkout([])
                state.intervene("revert", "The whole run")
            warnings = run.state.warnings + launch.restore(live.scene, path, 0)
            if run.options.window:
                live.push_undo(undo_step)
        return warnings

    def close(self) -> None:
        self._run.renderer.stop()
        if self._live:
            self._live.close()
        if not self.keeps_folder:
            folder.discard(self.folder)

    def _applied(self) -> list[str]:
        return execution.applied_ids(bpy.context.scene, self.id)

    @contextlib.contextmanager
    def _working(self, undo_step: str = "") -> Iterator[LiveScene]:
        live = self._current()
        try:
            yield live
        except StopRun:
            raise LoopError("The user undid a change or closed the scene, so this was stopped.") from None
        except GeneratorExit:
            self._run.renderer.stop()  # Or the next job would wait for one that nobody wants.
            raise
        finally:
            with contextlib.suppress(StopRun):
                if undo_step:
                    live.end_undo_step(undo_step)
                self._revision = live.revision

    def _current(self) -> LiveScene:
        """The worker's copy is saved afresh whenever anyone else has changed the scene."""
        context: Any = bpy.context
        scene, scope = context.scene, request_options.scope(self.scope)
        revisions.edited_since(scene, 0)  # It counts the edits that are pending.
        selected = [obj.name for obj in context.view_layer.objects.selected]
        view = scene.session_uid, scene.get(keys.RIG), scope, selected
        others = [key for key in scene.get(keys.LEDGER, ()) if not key.startswith(f"{self.id}/")]
        if view != self._view:  # None of these makes a revision, by which the worker knows its copy.
            self._run.renderer.stop()
        if not self._live or (view, others, revisions.current(scene)) != (
            self._view,
            self._others,
            self._revision,
        ):
            self._run.state.match.scope = scope
            self._live, self._view, self._others = LiveScene(self._run, scene), view, others
        return self._live
