"""Opening a run's report, and starting a blind rating. Workers make and serve the pages."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..schemas.errors import InputError, LoopError
from . import session
from .state.ui_state import ui_state

if TYPE_CHECKING:
    from ..pipeline.runtime.tasks import Task
    from ..pipeline.runtime.workers.process import Worker

TICK_SECONDS = 0.1


@dataclass
class _PageTask:
    worker: "Worker"
    task: "Task[None]"
    address: str = ""


_tasks: dict[str, _PageTask] = {}


def _browse(address: str) -> None:
    bpy.ops.wm.url_open(url=address)


def _start(name: str, work: "Callable[[Worker], Task[None]]") -> None:
    from ..pipeline.runtime.workers.process import Worker

    _stop(name)
    worker = Worker("pages", Path(tempfile.mkdtemp(dir=bpy.app.tempdir or None)), dict)
    _tasks[name] = _PageTask(worker, work(worker))
    while bpy.app.background and _step(name):  # No timer runs there.
        time.sleep(TICK_SECONDS / 5)
    if _tasks and not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick, persistent=True)


def _step(name: str) -> bool:
    """Whether the task goes on. However it ends, its worker ends too."""
    going = False
    try:
        going = name in _tasks and next(_tasks[name].task, "ended") is None
    finally:
        if not going:
            _stop(name)
    return going


def _stop(name: str) -> None:
    if task := _tasks.pop(name, None):
        task.worker.stop()


def _tick() -> float | None:
    for name in list(_tasks):
        try:
            _step(name)
        except (LoopError, OSError) as error:
            ui_state.problem = str(error)
            session.refresh()
    return TICK_SECONDS if _tasks else None


class DESIGN_LOOP_OT_open_report(bpy.types.Operator):
    """Show the run's rounds, checks and scorecard in your web browser"""

    bl_idname = "design_loop.open_report"
    bl_label = "Open Report"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("This scene has no run yet")
        return bpy.app.background or ui_state.folder is not None

    def execute(self, context: Any) -> set[Any]:
        from ..schemas import jobs

        def write(worker: "Worker") -> "Task[None]":
            written = yield from worker.run(job, jobs.TextResult)
            _browse(Path(written.text).as_uri())

        session.refresh()
        with session.reporting(self):
            if ui_state.folder is None:
                raise InputError("This scene has no run, or its folder is gone.")
            job = jobs.ReportJob(folder=str(ui_state.folder))
            _start("report", write)
            return {"FINISHED"}
        return {"CANCELLED"}


class DESIGN_LOOP_OT_blind_rating(bpy.types.Operator):
    """Rate this folder's results beside your own reference images, without knowing which is which"""

    bl_idname = "design_loop.blind_rating"
    bl_label = "Blind Rating…"

    directory: StringProperty(name="References", subtype="DIR_PATH", options={"HIDDEN"})
    filter_image: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    unfinished: EnumProperty(
        items=[
            ("ASK", "Ask", "Ask what to do with a rating in progress"),
            ("REOPEN", "Reopen", "Go back to the rating in progress"),
            ("DISCARD", "Discard", "Drop the marks that are not locked, and choose references again"),
        ],
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if "blind" in _tasks and self.unfinished == "ASK":
            context.window_manager.popup_menu(_offer_unfinished, title="A Rating Is in Progress")
            return {"INTERFACE"}
        if "blind" in _tasks and self.unfinished == "REOPEN":
            if address := _tasks["blind"].address:  # Otherwise it opens once it is ready.
                _browse(address)
            return {"FINISHED"}
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.label(text="Choose your reference images' folder.")
        layout.label(text="They stay on this computer.")

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.runtime.storage import folder
        from ..schemas import jobs

        def show(progress: jobs.Progress) -> None:
            _tasks["blind"].address = progress.stage
            _browse(progress.stage)

        def serve(worker: "Worker") -> "Task[None]":
            yield from worker.run(job, jobs.TextResult, watch=show)

        session.refresh()
        with session.reporting(self):
            if not self.directory:
                raise InputError("Choose the folder that holds your reference images.")
            base = folder.project_of(ui_state.folder) if ui_state.folder else session.base_folder()
            job = jobs.BlindJob(base=str(base), references=bpy.path.abspath(self.directory))
            _start("blind", serve)
            self.report({"INFO"}, "The rating opens in your web browser")
            return {"FINISHED"}
        return {"CANCELLED"}


def _offer_unfinished(menu: Any, context: Any) -> None:
    menu.layout.operator_context = "INVOKE_DEFAULT"
    menu.layout.operator("design_loop.blind_rating", text="Reopen Its Page").unfinished = "REOPEN"
    menu.layout.operator("design_loop.blind_rating", text="Discard and Start Over…").unfinished = "DISCARD"


CLASSES = (DESIGN_LOOP_OT_open_report, DESIGN_LOOP_OT_blind_rating)


def register() -> None:
    pass


def unregister() -> None:
    for name in list(_tasks):
        _stop(name)
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
