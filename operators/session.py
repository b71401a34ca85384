"""The run in this Blender: the timer that steps it, and keeping the sidebar's board current."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..panels import preferences, previews
from ..panels.board import board, signature
from ..pipeline.cli.arguments import FAMILIES
from ..pipeline.scene import keys, revisions
from ..schemas.errors import InputError, LoopError

if TYPE_CHECKING:
    from ..pipeline.cli.main import Host
    from ..pipeline.run.driver import Driver
    from ..schemas.state import State

TICK_SECONDS = 0.02

_driver: "Driver | None" = None
_drawn: tuple[Any, ...] = ()


def base_folder(*, saved: bool = True) -> Path:
    """Where `.blender-loop/` goes: beside the .blend, or in the extension's own folder until there is one."""
    if saved and bpy.data.filepath:
        return Path(bpy.data.filepath).parent
    if preferences.ADDON.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(preferences.ADDON, create=True))
    return Path(bpy.utils.user_resource("DATAFILES", path="design_loop", create=True))


def host() -> "Host":
    from ..pipeline.cli.main import Host

    return Host(
        "blender --command design_loop", preferences.values(), bpy.app.online_access, not bpy.app.background
    )


def check_blend_output(out: Path) -> None:
    from ..pipeline.run import outputs

    if not bpy.app.background:
        raise InputError(
            "In a window the result is the open scene, so leave `out` unset and save it yourself."
        )
    outputs.check_blend(out, Path(bpy.data.filepath) if bpy.data.filepath else None)


def resumed(scene: Any, path: Path, given: dict[str, Any]) -> "Driver":
    from ..pipeline.cli import options, starting
    from ..pipeline.run import folder, outputs
    from ..pipeline.workflows import launch

    state, out = folder.read_state(path), given.get("out")
    provider = options.resumed_provider(given, preferences.values(), state)
    if provider is None:
        raise InputError(f"This run uses the provider {state.provider}: choose it again to go on.")
    if state.job == "asset":
        chosen = scene.design_loop.export_folder
        out = outputs.for_resuming(path, state, out or (Path(bpy.path.abspath(chosen)) if chosen else None))
    elif out:
        check_blend_output(out)
    if not bpy.app.background:
        _take_changed_settings(scene, path)
    return launch.resume(scene, path, starting.attendance(given | {"provider": provider, "out": out}, host()))


def advanced_settings(scene: Any) -> dict[str, Any]:
    limits = {name: value for name, value in preferences.values().items() if name.startswith("max_")}
    return limits | {name: getattr(scene.design_loop, name) for name in FAMILIES}


def _take_changed_settings(scene: Any, path: Path) -> None:
    """A limit or a scope switch that the user changed while the run was stopped now binds it."""
    from ..pipeline.workflows import steering

    with steering.amended(path) as state:
        now = advanced_settings(scene)
        for name, value in now.items():
            if state.sidebar.get(name, value) != value:
                setattr(state.match.scope if name in FAMILIES else state.limits, name, value)
        state.sidebar = now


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
    global _driver
    _driver, board.running = driver, True
    driver.run.state.sidebar = advanced_settings(bpy.context.scene)
    if board.folder != driver.run.folder:
        previews.close()
    _show(driver.run.folder, driver.run.state)
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


def cancel() -> None:
    if _driver:
        _driver.cancel()


def _tick() -> float | None:
    global _driver, _drawn
    if _driver is None:
        return None
    driver, run = _driver, _driver.run
    driver.step()
    if driver.finished:
        _driver, board.running = None, False
        board.problem = "" if run.folder.exists() else run.state.message
        _status_bar(None)
        refresh()
        if run.state.pause and board.folder == run.folder:
            _open_dialog()
        return None
    board.stage, board.fraction, board.seconds = run.stage, round(run.fraction, 2), int(run.seconds)
    if _drawn != (_drawn := (board.stage, board.fraction, board.seconds, run.saves)):
        _status_bar(f"Design Loop: {board.stage}")
        _show(run.folder, run.state)
    return TICK_SECONDS


def _windows() -> Any:
    manager: Any = bpy.context.window_manager
    return manager.windows


def _open_dialog() -> None:
    ops: Any = bpy.ops
    # Someone who is modelling or painting finds the question in the sidebar.
    if bpy.context.mode == "OBJECT":
        with bpy.context.temp_override(window=_windows()[0]):
            ops.design_loop.answer("INVOKE_DEFAULT")


def _status_bar(text: str | None) -> None:
    for window in _windows():
        with bpy.context.temp_override(window=window):
            window.workspace.status_text_set(text)


def refresh() -> None:
    """Show the run that the current scene records, if its folder can be found."""
    scene: Any = bpy.context.scene
    if board.running:
        return
    board.made_for, board.folder, board.state = signature(scene), None, None
    if keys.RUN in scene or (base_folder() / ".blender-loop").is_dir():
        from ..pipeline.run import folder
        from ..pipeline.workflows import launch

        try:
            if path := launch.folder_of(scene, [base_folder(), base_folder(saved=False)]):
                _show(path, folder.read_state(path))
        except LoopError as error:
            board.problem = str(error)
    _redraw()


def _show(folder: Path, state: "State") -> None:
    from ..pipeline.workflows import launch

    context: Any = bpy.context
    board.folder, board.state, board.held = folder, state, launch.round_held(context.scene, state)
    images = {r.receipt.path: r.receipt.sha256 for r in state.rounds if r.receipt}
    images |= {"target.png": state.target.sha256} if state.target else {}
    if state.pause and state.pause.image:
        images["target.png"] = state.pause.image
    board.icons = {sha256: previews.icon(folder / name, sha256) for name, sha256 in images.items()}
    display = context.window_manager.design_loop
    if len(display.rounds) != len(state.rounds):
        display.rounds.clear()
        for round_ in state.rounds:
            display.rounds.add().name = str(round_.number)
        display.active_round = board.held
    elif not board.running:
        display.active_round = board.held
    _redraw()


def _redraw() -> None:
    for window in _windows():
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()


def _refresh_soon() -> None:
    if not bpy.app.timers.is_registered(refresh):
        bpy.app.timers.register(refresh)


@bpy.app.handlers.persistent
def _leave(*_: Any) -> None:
    global _driver
    if _driver:
        _driver.abort("The run was interrupted, and can be resumed.")
        _status_bar(None)
    _driver, board.running, board.problem, board.made_for = None, False, "", ()
    board.folder = board.state = None
    for timer in (_tick, refresh):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)


def register() -> None:
    board.ask_for_refresh = _refresh_soon
    revisions.watch()
    bpy.app.handlers.load_pre.append(_leave)


def unregister() -> None:
    _leave()
    bpy.app.handlers.load_pre.remove(_leave)
    revisions.unwatch()
