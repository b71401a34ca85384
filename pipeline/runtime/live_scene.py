"""The user's scene during a run, and the render worker's copy of it.

Nothing here keeps a reference to Blender data across a yield: undo and file loads free it.
"""

import math
import shutil
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ...schemas.base import remove_file
from ...schemas.commands import Import
from ...schemas.errors import CommandError, LoopError
from ...schemas.jobs import Progress, ScreenshotJob, TrialJob, WorkerCopy, WorkerJob
from ...schemas.programs import ProgramTrial
from ...schemas.receipts import Receipt
from ...schemas.scope import Scope
from ...schemas.state import State
from ...schemas.transactions import Reply, Screenshot, Transaction
from ..blender import files, gestures
from ..blender.render import caches, capture, framing, viewport
from ..blender.transactions import execution, revisions
from ..blender.transactions.deferred import DeferredWork
from ..blender.transactions.edit import Workspace
from ..blender.transactions.guard import Guard, pin_scope
from ..report.job_description import describe
from . import pacing
from .context import Run, StopRun
from .job import job_of
from .storage import history
from .storage.images import LONGER_SIDE, SHORTEST_SIDE
from .tasks import Task
from .workers.process import M, WorkerLostError

WORKER_COPY = "mirror.blend"
"""The scene as it was last saved for the render worker, once the user has edited it."""
LOOK_SIDE = 768
"""Of a look's screenshots, which take most of its time. Light can be judged at this size."""
TIMED_FRAMES = 6
"""A frame rate is the median of this many viewport redraws."""
IMPORT_SECONDS = 300
"""The longest that the worker may take to convert a transaction's GLBs."""
PROGRAM_SECONDS = 300
"""A program whose trial takes longer counts as a hang."""
HANGS = "This hangs or crashes Blender: use less geometry."
GLANCE_SECONDS = 0.7
"""Between two small captures of the viewport, which must agree before it counts as settled."""
COMPILE_SECONDS = 120
"""The longest wait for the viewport's shaders."""


def render_size(scene: Any, state: State) -> tuple[int, int]:
    """The size of a run's screenshots: its image's, or with none to line up with, the scene's own aspect."""
    if state.target and state.match.goal != "look":
        return state.target.width, state.target.height
    width, height = framing.output_size(scene)
    side = state.screenshot_side or (LOOK_SIDE if state.match.goal == "look" else LONGER_SIDE)
    scale = side / max(width, height)
    return max(round(width * scale), SHORTEST_SIDE), max(round(height * scale), SHORTEST_SIDE)


class LiveScene:
    """A run's access to the open scene, in which the user may go on working."""

    def __init__(self, run: Run, scene: Any, *, snapshot: str | None = None) -> None:
        """`snapshot` names a file in the run folder that the scene was just saved to or opened from."""
        self.run, self._uid = run, scene.session_uid
        self._snapshot, self._snapshot_revision = snapshot, revisions.current(scene)
        self._applied = execution.applied_ids(scene, run.state.id)
        self._applied_at_undo_step = self._applied
        state = run.state
        self._noticed_revision = state.rounds[-1].revision if state.rounds else self._snapshot_revision
        self._edits_scene = describe(state).edits_scene
        if self._edits_scene:
            pin_scope(scene, job_of(state).scope(state), state.id)

    @property
    def scene(self) -> Any:
        scene = next((scene for scene in bpy.data.scenes if scene.session_uid == self._uid), None)
        if scene is None:
            raise StopRun("cancelled", "scene_gone", "The run's scene is no longer open.")
        return scene

    @property
    def frame(self) -> tuple[int, int]:
        return render_size(self.scene, self.run.state)

    @property
    def workspace(self) -> Workspace:
        state = self.run.state
        return Workspace(state.id, self.run.folder, job_of(state).scope(state), self.frame)

    @property
    def revision(self) -> int:
        return revisions.current(self.scene)

    def edited_since(self, revision: int) -> set[str]:
        return revisions.edited_since(self.scene, revision)

    def busy_reason(self) -> str | None:
        """Why the scene must not be changed just now. Stops the run if one of its changes was undone."""
        scene = self.scene
        if execution.applied_ids(scene, self.run.state.id) != self._applied:
            self._applied = self._applied_at_undo_step = execution.applied_ids(scene, self.run.state.id)
            self._notice_edits()
            raise StopRun("cancelled", "undone", "Stopped, because you undid one of the run's changes.")
        if not self.run.options.window:
            return None
        context: Any = bpy.context
        if context.scene != scene:
            return f'Waiting for the scene "{scene.name}"'
        if context.mode != "OBJECT":
            return "Waiting for Object Mode"
        if gestures.under_way():
            return "Waiting for your edit to end"
        app: Any = bpy.app
        return "Waiting for your render" if app.is_job_running("RENDER") else None

    def wait_until_free(self) -> Task[None]:
        stage = self.run.stage
        while reason := self.busy_reason():
            self.run.announce(reason)
            yield
        self.run.announce(stage, self.run.fraction)
        self._notice_edits()

    def _notice_edits(self) -> None:
        """Count the user's edits as an intervention, at most one for each round."""
        state = self.run.state
        if self._edits_scene and self.edited_since(self._noticed_revision):
            self._noticed_revision, latest = self.revision, max(len(state.rounds) - 1, 0)
            if not any((act.kind, act.round) == ("scene_edit", latest) for act in state.interventions):
                state.intervene("scene_edit")

    def checkout(self, wanted: list[str]) -> Task[None]:
        """Bring the scene to these transactions, once the user is not in the way."""
        if self.run.options.window:
            yield from pacing.checkout(
                lambda: self.scene, self._free_scene, wanted, self.workspace, self._checkout
            )
        yield from self.wait_until_free()
        self._checkout(wanted)

    def _free_scene(self) -> Task[Any]:
        yield from self.wait_until_free()
        return self.scene

    def _checkout(self, wanted: list[str], deferred: DeferredWork | None = None) -> None:
        try:
            for reason in history.checkout(self.scene, wanted, self.workspace, deferred):
                self.run.warn(reason)
        finally:
            self._applied = execution.applied_ids(self.scene, self.run.state.id)

    def commit(
        self, base: list[str], transaction: Transaction, seen: int, replaced: frozenset[str] = frozenset()
    ) -> Task[Reply | None]:
        """Apply on top of `base`. None if the user changed something that it names since revision `seen`.

        `replaced` are the objects that it removes without naming them.
        """
        if any(isinstance(command, Import) for command in transaction.commands):
            # The worker leaves each GLB converted, and the user's Blender has only to append it.
            trial = yield from self.run_on_worker_copy(
                base,
                lambda copy: TrialJob(scene=copy, transaction=transaction),
                Reply,
                seconds=IMPORT_SECONDS,
            )
            if trial.error:
                return trial
        deferred, window = DeferredWork(), self.run.options.window
        if window:
            yield from pacing.prepare(self._free_scene, transaction, self.run.folder, deferred)
        yield from self.wait_until_free()
        try:
            reply = self._commit(base, transaction, seen, replaced, deferred if window else None)
            if reply and not reply.error:
                store = history.storer(self.scene, transaction, self.workspace)
                try:
                    if deferred.pending:  # A dense one has used up this tick.
                        yield
                finally:
                    store()
            yield from pacing.complete(lambda: self.scene, deferred)
        finally:
            pacing.finish(deferred)
            pacing.discard_prepared()
        return reply

    def preview(self, base: list[str], transaction: Transaction, seen: int) -> None:
        """Show work in progress, if that disturbs nobody. The next commit replaces it."""
        if not self.busy_reason():
            self._commit(base, transaction, seen)

    def _commit(
        self,
        base: list[str],
        transaction: Transaction,
        seen: int,
        replaced: frozenset[str] = frozenset(),
        deferred: DeferredWork | None = None,
    ) -> Reply | None:
        if self._applied[: len(base) + 1] != [*base, transaction.request_id]:
            edited = self.edited_since(seen)
            if edited and edited & (_mentioned_names(transaction) | replaced):
                return None
            self._checkout(base)
        fresh = transaction.model_copy(update={"expected_revision": self.revision})
        reply = execution.apply(self.scene, fresh, self.workspace, deferred=deferred)
        self._applied = execution.applied_ids(self.scene, self.run.state.id)
        return reply

    def end_undo_step(self, name: str, *, last: bool = False) -> None:
        """Make one undo step of all that has changed since the one before."""
        options = self.run.options
        if options.window and self._applied != self._applied_at_undo_step and (last or not options.undo_step):
            self._applied_at_undo_step = self._applied
            self.push_undo(options.undo_step or name)

    def push_undo(self, name: str) -> None:
        with revisions.own_edit(self.scene):
            bpy.ops.ed.undo_push(message=f"Design Loop: {name}")

    def run_on_worker_copy(
        self,
        wanted: list[str],
        make: Callable[[WorkerCopy], WorkerJob],
        result: type[M],
        *,
        watch: Callable[[Progress], None] | None = None,
        seconds: float = math.inf,
    ) -> Task[M]:
        """Have the render worker do a job on its copy of the scene, brought to these transactions.

        The copy is saved afresh only if the user has edited the scene.
        """
        if self._snapshot is None or self.edited_since(self._snapshot_revision):
            self.run.renderer.start()
            yield from self.wait_until_free()
            files.save_mirror(self.scene, self.run.folder / WORKER_COPY)
            self._snapshot, self._snapshot_revision = WORKER_COPY, self.revision
        workspace = self.workspace
        copy = WorkerCopy(
            snapshot=str(self.run.folder / self._snapshot),
            version=self._snapshot_revision,
            folder=str(self.run.folder),
            owner=workspace.owner,
            scope=workspace.scope,
            frame=self.frame,
            transactions=wanted,
        )
        return (yield from self.run.renderer.run(make(copy), result, watch=watch, seconds=seconds))

    def try_program(self, base: list[str], make: Callable[[WorkerCopy], WorkerJob]) -> Task[ProgramTrial]:
        """Have the render worker try a model's program. That it loses the worker is one of its errors."""
        try:
            return (yield from self.run_on_worker_copy(base, make, ProgramTrial, seconds=PROGRAM_SECONDS))
        except WorkerLostError:
            return ProgramTrial(errors=[HANGS])

    def screenshot(self, wanted: list[str], path: str) -> Task[Receipt]:
        """Capture the scene at `wanted`: from the viewport if the run uses it, else by a render."""
        state, (width, height) = self.run.state, self.frame
        # Whatever is at the path has no receipt, so it is left over from a crash.
        command = Screenshot(path=path, width=width, height=height, overwrite=True)
        yield from self.checkout(wanted)
        kept_margin = (self.run.folder / capture.BACKDROP).exists()
        if state.target and (note := framing.difference(self.scene, self.frame, kept_margin=kept_margin)):
            self.run.warn(note)
        if state.source == "viewport":
            try:
                yield from self.shaders_ready()
                return capture.screenshot(
                    self.scene, command.model_copy(update={"source": "viewport"}), self.run.folder
                )
            except CommandError as error:
                self.run.options.log(f"{error} The run renders from now on.")
                state.source = "render"
        return (
            yield from self.run_on_worker_copy(
                wanted, lambda copy: ScreenshotJob(scene=copy, command=command), Receipt
            )
        )

    def shaders_ready(self) -> Task[None]:
        """Wait until nothing compiles and two glances, a moment apart, agree."""
        earlier, deadline = b"", time.monotonic() + COMPILE_SECONDS
        while True:
            latest = viewport.glance(self.scene)
            if latest == earlier and not viewport.is_compiling():
                return
            earlier = latest
            again = time.monotonic() + GLANCE_SECONDS
            while time.monotonic() < again or viewport.is_compiling():
                yield
                if time.monotonic() > deadline:
                    raise CommandError("capture_failed", "The viewport's picture does not settle.")
            yield from self.wait_until_free()

    def fps(self) -> Task[float]:
        """The viewport's frame rate."""
        seconds = []
        for _ in range(TIMED_FRAMES):
            yield
            yield from self.wait_until_free()
            if not viewport.available(self.scene):
                raise LoopError("Timing the frame rate needs an open 3D Viewport, and EEVEE or Workbench.")
            seconds.append(viewport.frame_seconds(self.scene, self.frame))
        return round(1 / statistics.median(seconds), 1)

    def close(self) -> None:
        """Delete the worker's copy, and whatever was made ahead of a transaction that never came."""
        pacing.discard_prepared()
        for path in (WORKER_COPY, Path(WORKER_COPY).with_suffix(".npz")):
            remove_file(self.run.folder / path)
        shutil.rmtree(caches.cache_folder(self.run.folder / WORKER_COPY), ignore_errors=True)

    def remove_unused_materials(self) -> None:
        """Materials that the builder made and later replaced. Until the run stops it may use them again."""
        guard = Guard(self.scene, Scope(), self.run.state.id)
        materials: Any = bpy.data.materials
        if unused := [material for material in materials if not material.users and guard.made(material)]:
            with revisions.own_edit(self.scene):
                bpy.data.batch_remove(unused)


def _mentioned_names(transaction: Transaction) -> set[str]:
    """What the commands may be about: every text in them."""
    names = {revisions.EVERYTHING}
    for command in transaction.commands:
        for _, value in command:
            names.update(
                item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
            )
    return names
