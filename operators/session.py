"""The run in this Blender: the timer that steps it, and keeping `ui_state` current."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..pipeline.api import Host
from ..pipeline.blender import keys
from ..pipeline.blender.transactions import revisions
from ..schemas.errors import InputError, LoopError
from . import endings, photo_canvas, warm_up
from .state import overlay_images, preferences, run_settings, thumbnails
from .state.redraw import redraw, redraw_status_bar
from .state.ui_state import changes_signature, is_review_scene, scene_signature, selected_round, ui_state

if TYPE_CHECKING:
    from ..pipeline.runtime.driver import Driver
    from ..pipeline.runtime.scene_runs import ListedRun
    from ..schemas.state import State

TICK_SECONDS = 0.02
WARM_UP_TICK_SECONDS = 0.001

_driver: "Driver | None" = None
_revision: int | None = None
"""The scene's, when the run last started. None if its ending is not to be presented."""
_drawn: tuple[Any, ...] = ()
"""The progress that was last drawn."""
_run_folders: dict[str, Path] = {}
"""The runs that were started or picked since the file was opened, by the mark that they leave on a scene."""


def base_folder(*, saved: bool = True) -> Path:
    """Where `.blender-loop/` goes: beside the .blend, or in the extension's own folder until there is one."""
    if saved and bpy.data.filepath:
        return Path(bpy.data.filepath).parent
    if preferences.ADDON.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(preferences.ADDON, create=True))
    return Path(bpy.utils.user_resource("DATAFILES", path="design_loop", create=True))


def host() -> Host:
    return Host(defaults=preferences.values(), online=bpy.app.online_access, window=not bpy.app.background)


def _bases() -> list[Path]:
    return [base_folder(), base_folder(saved=False)]


def runs_of(scene: Any) -> "list[ListedRun]":
    from ..pipeline.runtime import scene_runs

    return scene_runs.list_runs(scene, _bases(), set(scene.design_loop.runs.split()))


def choose(scene: Any, path: Path, state: "State") -> None:
    """Make this the scene's run. Its objects stay as they are."""
    scene[keys.RUN] = mark = keys.run_mark(path, state.id)
    _run_folders[mark] = path
    ui_state.jobs_with_new_image.discard(state.job)
    if scene.design_loop.job != state.job:
        scene.design_loop.job = state.job
    if state.id not in scene.design_loop.runs:
        scene.design_loop.runs += f" {state.id}"


@contextlib.contextmanager
def reporting(operator: Any) -> Iterator[None]:
    """Turns our errors into the operator's, which Python callers get as a RuntimeError."""
    ui_state.problem = ""
    try:
        yield
    except (LoopError, OSError) as error:
        ui_state.problem = str(error)
        operator.report({"ERROR"}, ui_state.problem)
    redraw("UI")


def follow(driver: "Driver", *, presents: bool = True) -> None:
    """Step the driver from a timer until it ends. Without `presents`, its end opens no dialog or view."""
    global _driver, _revision
    revisions.edited_since(bpy.context.scene, 0)  # Or earlier edits would be noticed during the run.
    _driver, ui_state.running = driver, True
    _revision = revisions.current(bpy.context.scene) if presents else None
    run_settings.remember(driver.run.folder, bpy.context.scene)
    ui_state.stage, ui_state.fraction, ui_state.seconds = driver.run.stage, 0, int(driver.run.seconds)
    choose(bpy.context.scene, driver.run.folder, driver.run.state)
    overlay_images.forget()
    _show(driver.run.folder, driver.run.state)
    _start_timer(_tick)


def cancel() -> None:
    if _driver:
        _driver.cancel()


def pause() -> None:
    if _driver:
        _driver.pause()


def stopping() -> bool:
    """Whether the run is waiting only for a paid reply, which cancelling again would drop."""
    return bool(_driver and _driver.run.cancelling)


def _tick() -> float | None:
    global _driver, _drawn
    if _driver is None:
        return None
    driver, run = _driver, _driver.run
    driver.step()
    if driver.finished:
        _driver, ui_state.running = None, False
        ui_state.problem = "" if run.folder.exists() else run.state.message
        refresh()
        if ui_state.folder == run.folder and _revision is not None:
            endings.present(run.state, _revision)
        return None
    ui_state.stage, ui_state.fraction, ui_state.seconds = run.stage, round(run.fraction, 2), int(run.seconds)
    progress = ui_state.stage, ui_state.fraction, ui_state.seconds, run.saves
    if progress != _drawn:
        _drawn = progress
        redraw_status_bar()
        _show(run.folder, run.state)
    return TICK_SECONDS


def refresh() -> None:
    """Show the run that the current scene records, if its folder can be found, and list its others."""
    scene: Any = bpy.context.scene
    if ui_state.running:
        return
    ui_state.scene_signature = scene_signature(scene)
    ui_state.folder, ui_state.state, ui_state.runs = None, None, []
    if keys.RUN in scene or (base_folder() / ".blender-loop").is_dir():
        from ..pipeline.runtime import scene_runs
        from ..pipeline.runtime.storage import folder

        try:
            ui_state.runs = [run for run in runs_of(scene) if _is_shown(scene, run.state)]
            path = _run_folders.get(scene.get(keys.RUN, ""))
            if not (path and path.is_dir()):
                path = scene_runs.folder_of(scene, _bases())
            if not (path and _is_shown(scene, folder.read_state(path))):
                own = (run.path for run in ui_state.runs if run.state.id in scene.design_loop.runs)
                path = next(own, None) if path else None
            if path:
                ui_state.has_later_runs = bool(scene_runs.later_runs(scene, ui_state.runs, path))
                _show(path, folder.read_state(path))
        except (LoopError, OSError) as error:
            ui_state.problem = str(error)
    for run in ui_state.runs:
        if target := run.state.target:
            ui_state.icons[target.sha256] = thumbnails.icon(run.path / "target.png", target.sha256)
    _resize_list("runs", len(ui_state.runs))
    redraw_status_bar()
    redraw("UI")


def _is_shown(scene: Any, state: "State") -> bool:
    """The sidebar shows only the runs of the job that is chosen in it."""
    return bool(state.job == scene.design_loop.job or bpy.app.background or is_review_scene(scene))


def shown_folder() -> Path:
    """Of the run that the sidebar shows, read afresh."""
    refresh()
    if ui_state.folder is None:
        raise InputError("This scene has no run, or its folder is gone.")
    return ui_state.folder


def _refresh_when_warm() -> float | None:
    if warm_up.step():
        return WARM_UP_TICK_SECONDS
    refresh()
    return None


def _resize_list(name: str, count: int) -> None:
    manager: Any = bpy.context.window_manager
    rows = getattr(manager.design_loop, name)
    if len(rows) != count:
        rows.clear()
        for _ in range(count):
            rows.add()


def _show(folder: Path, state: "State") -> None:
    from ..pipeline.runtime import scene_runs

    context: Any = bpy.context
    ui_state.folder, ui_state.state = folder, state
    ui_state.scene_round = scene_runs.round_in_scene(context.scene, state)
    images = {r.receipt.path: r.receipt.sha256 for r in state.rounds if r.receipt}
    images |= {turn.before.path: turn.before.sha256 for turn in state.edit.turns if turn.before}
    if state.target:
        images["target.png"] = state.target.sha256
    if state.pause and state.pause.image:
        images["target.png"] = state.pause.image
    ui_state.icons |= {sha256: thumbnails.icon(folder / name, sha256) for name, sha256 in images.items()}
    rounds_signature = state.id, len(state.rounds), ui_state.scene_round
    if ui_state.rounds_signature != rounds_signature:
        ui_state.rounds_signature = rounds_signature
        context.window_manager.design_loop.active_round = ui_state.scene_round
        redraw("WINDOW")
    redraw("UI")


def list_changes() -> None:
    from ..pipeline.runtime import scene_changes

    context: Any = bpy.context
    ui_state.changes, ui_state.changes_signature = [], changes_signature(context)
    if ui_state.state and ui_state.folder and (round_ := selected_round(context)):
        whole = context.window_manager.design_loop.changes_of == "run"
        try:
            ui_state.changes = scene_changes.list_changes(
                context.scene, ui_state.folder, ui_state.state, None if whole else round_
            )
        except LoopError as error:
            ui_state.problem = str(error)
    _resize_list("changes", len(ui_state.changes))
    redraw("UI")


def _start_timer(timer: Any) -> None:
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer)


@bpy.app.handlers.persistent
def _reset(*_: Any) -> None:
    global _driver
    if _driver:
        _driver.abort("The run was interrupted, and can be resumed.")
        redraw_status_bar()
    _driver, ui_state.running, ui_state.problem, ui_state.scene_signature = None, False, "", ()
    ui_state.folder = ui_state.state = None
    ui_state.runs, ui_state.changes, ui_state.jobs_with_new_image = [], [], set()
    ui_state.changes_signature = ui_state.rounds_signature = ()
    _run_folders.clear()
    ui_state.icons.clear()
    thumbnails.close()
    photo_canvas.close()
    overlay_images.forget()
    for timer in (_tick, _refresh_when_warm, list_changes):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)


def register() -> None:
    ui_state.request_refresh = functools.partial(_start_timer, _refresh_when_warm)
    ui_state.request_changes = functools.partial(_start_timer, list_changes)
    revisions.watch()
    bpy.app.handlers.load_pre.append(_reset)


def unregister() -> None:
    _reset()
    bpy.app.handlers.load_pre.remove(_reset)
    revisions.unwatch()
