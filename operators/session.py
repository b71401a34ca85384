"""The run in this Blender: the timer that steps it, and keeping the sidebar's board current."""

import contextlib
import functools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..panels import layers, preferences, previews, rounds
from ..panels.redraw import redraw, redraw_status_bar, windows
from ..panels.ui_state import board, signature
from ..pipeline.blender import gestures, keys
from ..pipeline.blender.transactions import revisions
from ..pipeline.cli.arguments import FAMILIES
from ..schemas.errors import LoopError
from . import warm_up

if TYPE_CHECKING:
    from ..pipeline.cli.main import Host
    from ..pipeline.runtime.driver import Driver
    from ..pipeline.runtime.scene_runs import ListedRun
    from ..schemas.state import State

TICK_SECONDS = 0.02

_driver: "Driver | None" = None
_revision = 0
"""The scene's, when the run last started."""
_drawn: tuple[Any, ...] = ()
_chosen: dict[str, Path] = {}
"""The runs that were started or picked since the file was opened, by the mark that they leave on a scene."""


def base_folder(*, saved: bool = True) -> Path:
    """Where `.blender-loop/` goes: beside the .blend, or in the extension's own folder until there is one."""
    if saved and bpy.data.filepath:
        return Path(bpy.data.filepath).parent
    if preferences.ADDON.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(preferences.ADDON, create=True))
    return Path(bpy.utils.user_resource("DATAFILES", path="design_loop", create=True))


def host() -> "Host":
    from ..pipeline.cli.main import Host

    return Host(_program(), preferences.values(), bpy.app.online_access, not bpy.app.background)


def _program() -> str:
    """With those of Blender's own options that a later command needs again."""
    words = ["blender"]
    if bpy.app.online_access_override:
        words.append("--online-mode" if bpy.app.online_access else "--offline-mode")
    if "--addons" in sys.argv:
        words += ["--addons", preferences.ADDON]
    return " ".join([*words, "--command", "design_loop"])


def _bases() -> list[Path]:
    return [base_folder(), base_folder(saved=False)]


def _runs(scene: Any) -> "list[ListedRun]":
    from ..pipeline.runtime import scene_runs

    return scene_runs.list_runs(scene, _bases(), set(scene.design_loop.runs.split()))


def uncover(scene: Any, path: Path) -> list[str]:
    """Take back the later runs that lie on top of this one. Returns a sentence on anything left out."""

    from ..pipeline.runtime import scene_runs

    return scene_runs.revert_runs(scene, scene_runs.later_runs(scene, _runs(scene), path))


def choose(scene: Any, path: Path, state: "State") -> None:
    """Make this the scene's run. Its objects stay as they are."""
    scene[keys.RUN] = mark = keys.run_mark(path, state.id)
    _chosen[mark], board.picked = path, False
    if state.id not in scene.design_loop.runs:
        scene.design_loop.runs += f" {state.id}"


def advanced_settings(scene: Any) -> dict[str, Any]:
    limits = {name: value for name, value in preferences.values().items() if name.startswith("max_")}
    return limits | {name: getattr(scene.design_loop, name) for name in FAMILIES}


@contextlib.contextmanager
def reporting(operator: Any) -> Iterator[None]:
    """Turns our errors into the operator's, which Python callers get as a RuntimeError."""
    board.problem = ""
    try:
        yield
    except (LoopError, OSError) as error:
        board.problem = str(error)
        operator.report({"ERROR"}, board.problem)
    _redraw()


def follow(driver: "Driver") -> None:
    """Step the driver from a timer until it ends."""
    global _driver, _revision
    _driver, board.running, _revision = driver, True, revisions.current(bpy.context.scene)
    driver.run.state.sidebar = advanced_settings(bpy.context.scene)
    board.stage, board.fraction, board.seconds = driver.run.stage, 0, int(driver.run.seconds)
    choose(bpy.context.scene, driver.run.folder, driver.run.state)
    layers.forget()
    _show(driver.run.folder, driver.run.state)
    _soon(_tick)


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
        _driver, board.running = None, False
        board.problem = "" if run.folder.exists() else run.state.message
        refresh()
        if run.state.pause and board.folder == run.folder:
            _open_dialog()
        return None
    board.stage, board.fraction, board.seconds = run.stage, round(run.fraction, 2), int(run.seconds)
    if _drawn != (_drawn := (board.stage, board.fraction, board.seconds, run.saves)):
        redraw_status_bar()
        _show(run.folder, run.state)
    return TICK_SECONDS


def _open_dialog() -> None:
    ops: Any = bpy.ops
    # Someone at work, whose next Enter would answer it, finds the question in the sidebar and status bar.
    moving = gestures.under_way(gestures.EDITING + gestures.NAVIGATING)
    if bpy.context.mode == "OBJECT" and not (moving or revisions.edited_since(bpy.context.scene, _revision)):
        with bpy.context.temp_override(window=windows()[0]):
            ops.design_loop.answer("INVOKE_DEFAULT")


def refresh() -> None:
    """Show the run that the current scene records, if its folder can be found, and list its others."""
    scene: Any = bpy.context.scene
    if board.running:
        return
    board.made_for, board.folder, board.state, board.runs = signature(scene), None, None, []
    if keys.RUN in scene or (base_folder() / ".blender-loop").is_dir():
        from ..pipeline.runtime import folder, launch, scene_runs

        try:
            board.runs = _runs(scene)
            path = _chosen.get(scene.get(keys.RUN, ""))
            if path := path if path and path.is_dir() else launch.folder_of(scene, _bases()):
                board.covered = bool(scene_runs.later_runs(scene, board.runs, path))
                _show(path, folder.read_state(path))
        except (LoopError, OSError) as error:
            board.problem = str(error)
    for run in board.runs:
        if target := run.state.target:
            board.icons[target.sha256] = previews.icon(run.path / "target.png", target.sha256)
    _give_rows("runs", len(board.runs))
    redraw_status_bar()
    _redraw()


def _refresh_when_warm() -> float | None:
    if warm_up.step():
        return 0.001
    refresh()
    return None


def _give_rows(name: str, count: int) -> None:
    manager: Any = bpy.context.window_manager
    rows = getattr(manager.design_loop, name)
    if len(rows) != count:
        rows.clear()
        for _ in range(count):
            rows.add()


def _show(folder: Path, state: "State") -> None:
    from ..pipeline.runtime import launch

    context: Any = bpy.context
    board.folder, board.state, board.held = folder, state, launch.round_in_scene(context.scene, state)
    images = {r.receipt.path: r.receipt.sha256 for r in state.rounds if r.receipt}
    images |= {"target.png": state.target.sha256} if state.target else {}
    if state.pause and state.pause.image:
        images["target.png"] = state.pause.image
    board.icons |= {sha256: previews.icon(folder / name, sha256) for name, sha256 in images.items()}
    if board.rounds_for != (counted := (state.id, len(state.rounds), board.held)):
        board.rounds_for = counted
        context.window_manager.design_loop.active_round = board.held
        redraw("WINDOW")
    _redraw()


def list_changes() -> None:
    from ..pipeline.match import changes

    context: Any = bpy.context
    board.changes, board.changes_for = [], rounds.changes_signature(context)
    if board.state and board.folder and (round_ := rounds.selected(context)):
        whole = context.window_manager.design_loop.changes_of == "run"
        try:
            board.changes = changes.listing(
                context.scene, board.folder, board.state, None if whole else round_
            )
        except LoopError as error:
            board.problem = str(error)
    _give_rows("changes", len(board.changes))
    _redraw()


def _redraw() -> None:
    redraw("UI")


def _soon(timer: Any) -> None:
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer)


@bpy.app.handlers.persistent
def _leave(*_: Any) -> None:
    global _driver
    if _driver:
        _driver.abort("The run was interrupted, and can be resumed.")
        redraw_status_bar()
    _driver, board.running, board.problem, board.made_for = None, False, "", ()
    board.folder = board.state = None
    board.runs, board.changes, board.picked = [], [], False
    board.changes_for = board.rounds_for = ()
    _chosen.clear()
    board.icons.clear()
    previews.close()
    layers.forget()
    for timer in (_tick, _refresh_when_warm, list_changes):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)


def register() -> None:
    board.ask_for_refresh = functools.partial(_soon, _refresh_when_warm)
    board.ask_for_changes = functools.partial(_soon, list_changes)
    revisions.watch()
    bpy.app.handlers.load_pre.append(_leave)


def unregister() -> None:
    _leave()
    bpy.app.handlers.load_pre.remove(_leave)
    revisions.unwatch()
