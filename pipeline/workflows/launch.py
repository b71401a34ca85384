"""Starting, resuming and restoring runs, for the sidebar, the operator and the command line alike."""

import contextlib
import uuid
from pathlib import Path
from typing import Any

from ...schemas.base import inside
from ...schemas.errors import InputError
from ...schemas.state import Limits, MatchOptions, State
from ..run import folder, history, images
from ..run.context import Attendance, Run, Stop
from ..run.driver import Driver
from ..run.live import START, Live
from ..scene import files, keys, space, transactions, viewport
from ..scene.edit import Workspace
from . import plan
from .match import match
from .steering import amended


def preflight(scene: Any, image: Path | None, options: MatchOptions, attendance: Attendance) -> None:
    """Refuse what cannot work. Changes nothing."""
    modelless = attendance.connection.provider == "none"
    if image:
        with images.opened(image):
            pass
    elif not options.prompt.strip():
        raise InputError("Give a target image, or a prompt to dream one from.")
    elif modelless:
        raise InputError(f"Dreaming a target needs a model: {plan.CHOICES}, or give a target image.")
    if any(obj.type not in ("CAMERA", "LIGHT") for obj in scene.objects):
        space.require_camera(scene)
    elif modelless:
        raise InputError(f"The scene is empty, and building one needs a model: {plan.CHOICES}.")
    if scene.library:
        raise InputError("The scene is linked from another file, so it cannot be changed.")
    if not (scene.render.engine == "CYCLES" or scene.render.engine.startswith("BLENDER_")):
        raise InputError("The render engine must be Cycles, EEVEE or Workbench.")
    for name in [*(options.scope.objects or ()), *options.scope.locked]:
        if name not in scene.objects:
            raise InputError(f'The scene has no object named "{name}".')
    if options.target_fps and not (attendance.window and viewport.available(scene)):
        raise InputError("A target frame rate needs a window with a 3D Viewport, and EEVEE or Workbench.")
    plan.check_connection(attendance)


def start(
    scene: Any,
    base: Path,
    name: str,
    image: Path | None,
    options: MatchOptions,
    limits: Limits,
    attendance: Attendance,
    note: str = "",
) -> Driver:
    preflight(scene, image, options, attendance)
    state = State(
        id=uuid.uuid4().hex[:12], provider=attendance.connection.provider, match=options, limits=limits
    )
    state.source = "viewport" if attendance.window and viewport.preferred(scene) else "render"
    state.notes = [note.strip()] if note.strip() else []
    path, earlier = folder.create(base, name), scene.get(keys.RUN)
    lock, run = folder.Lock(path), Run(path, state, attendance)
    try:
        run.renderer.start()
        scene[keys.RUN] = f"{folder.label(path)}#{state.id}"
        files.save_mirror(scene, path / START)
        run.save()
    except BaseException:
        run.renderer.stop()
        lock.release()
        _forget(path, scene, earlier)
        raise
    live = Live(run, scene, snapshot=START)

    def after() -> None:
        _wind_up(live)
        if image and state.target is None:  # The image was unreadable, or there was no time to read it.
            with contextlib.suppress(Stop):
                _forget(path, live.scene, earlier)

    return Driver(run, match(run, live, image.resolve() if image else None), lock, after)


def _forget(path: Path, scene: Any, earlier: str | None) -> None:
    folder.discard(path)
    scene.pop(keys.RUN, None)
    if earlier:
        scene[keys.RUN] = earlier


def _wind_up(live: Live) -> None:
    live.close()
    with contextlib.suppress(Stop):
        if not live.busy():
            live.mark("Unfinished Round")


def resume(scene: Any, path: Path, attendance: Attendance, *, from_start: bool = False) -> Driver:
    """`from_start` says that the scene was just opened from the run's own copy of it."""
    plan.check_connection(attendance)
    lock = folder.Lock(path)
    try:
        state, provider = folder.read_state(path), attendance.connection.provider
        if (state.provider == "none") != (provider == "none"):
            had = (
                "no model: start a new run to use one"
                if state.provider == "none"
                else "a model: choose a provider"
            )
            raise InputError(f"This run was started with {had}.")
        state.provider, state.status, state.pause = provider, "running", None
        state.exit_reason, state.message, state.result = None, "", None
        run = Run(path, state, attendance)
        run.save()
    except BaseException:
        lock.release()
        raise
    scene[keys.RUN] = f"{folder.label(path)}#{state.id}"
    live = Live(run, scene, snapshot=START if from_start else None)
    return Driver(run, match(run, live), lock, lambda: _wind_up(live))


def restore(scene: Any, path: Path, number: int) -> list[str]:
    """Bring the scene to a round; round 0 reverts the run. Returns why any command was not replayed."""
    with amended(path) as state:
        if not 0 <= number < len(state.rounds):
            raise InputError(f"The run has no round {number}.")
        assert state.target
        workspace = Workspace(state.id, path, state.match.scope, (state.target.width, state.target.height))
        skipped = history.hold(scene, state.chain(number), workspace)
        state.current = state.result = number
    return skipped


def folder_of(label: str, bases: list[Path]) -> Path | None:
    """The folder of the run that a scene records. Its id must agree, since numbers are reused."""
    name, _, owner = label.rpartition("#")
    for base in bases:
        path = inside(base / folder.ROOT, name)
        if (path / folder.STATE).exists() and folder.read_state(path).id == owner:
            return path
    return None


def round_held(scene: Any, state: State) -> int:
    """The latest round whose changes are all in the scene."""
    held = transactions.held(scene, state.id)
    whole = (r.number for r in state.rounds if held[: len(chain := state.chain(r.number))] == chain)
    return max(whole, default=0)
