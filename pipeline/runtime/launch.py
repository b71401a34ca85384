"""Starting, resuming and restoring runs, for the sidebar, the operators and the command line alike."""

import contextlib
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ...agents.providers import registry
from ...schemas.base import inside
from ...schemas.checks import write_checks
from ...schemas.errors import InputError
from ...schemas.state import Limits, State
from ..asset import workflow
from ..asset.run_files import iteration
from ..blender import keys
from ..blender.asset import delivery
from ..blender.transactions import execution
from ..blender.transactions.edit import Workspace
from ..match.workflow import match
from . import calls, folder, history, incoming, preflight
from .context import Run, RunOptions, StopRun
from .driver import Driver
from .live_scene import LiveScene
from .steering import editing_state
from .tasks import Task

WORKFLOWS = {"match": match, "asset": workflow.asset}


def new_state(run_options: RunOptions, limits: Limits, note: str = "", **fields: Any) -> State:
    notes = [note.strip()] if note.strip() else []
    common = {
        "id": uuid.uuid4().hex[:12],
        "provider": run_options.connection.provider,
        "limits": limits,
        "notes": notes,
    }
    return State.parse(common | fields, source="Options")


def start(
    scene: Any,
    path: Path,
    image: Path | None,
    state: State,
    run_options: RunOptions,
    prepare: Callable[[Path], None],
) -> Driver:
    earlier, lock, run = scene.get(keys.RUN), folder.Lock(path), Run(path, state, run_options)
    try:
        run.renderer.start()
        scene[keys.RUN] = keys.run_mark(path, state.id)
        state.home = folder.identity(path)
        if image:
            incoming.keep(image, path)
        prepare(path)
        run.note_output()
        run.save()
    except BaseException:
        run.renderer.stop()
        lock.release()
        _forget(path, scene, earlier)
        raise
    live = LiveScene(run, scene, snapshot=folder.START)

    def after() -> None:
        _wind_up(live)
        if image and state.target is None:  # The image was unreadable, or there was no time to read it.
            with contextlib.suppress(StopRun):
                _forget(path, live.scene, earlier)

    return Driver(run, WORKFLOWS[state.job](run, live), lock, after)


def _forget(path: Path, scene: Any, earlier: str | None) -> None:
    folder.discard(path)
    scene.pop(keys.RUN, None)
    if earlier:
        scene[keys.RUN] = earlier


def _wind_up(live: LiveScene) -> None:
    live.close()
    with contextlib.suppress(StopRun):
        if not live.busy():
            if live.run.state.status == "done":
                live.drop_leftovers()
            live.mark("Unfinished Round")


def resume(scene: Any, path: Path, run_options: RunOptions, *, from_start: bool = False) -> Driver:
    """`from_start` says that the scene was just opened from the run's own copy of it."""
    lock = folder.Lock(path)
    try:
        state, provider = folder.read_state(path), run_options.connection.provider
        if not state.finishing:
            _check_provider(state, run_options)
            state.provider = provider
        if folder.is_a_copy(path, state):  # Whoever agreed to its plan and limits may not be this user.
            state.decisions = [d for d in state.decisions if d.question != "plan"]
            state.home = folder.identity(path)
        state.status, state.pause = "running", None
        state.exit_reason, state.message = None, ""
        state.result = state.result if state.finishing and state.job == "match" else None
        run = Run(path, state, run_options)
        run.note_output()
        run.save()
    except BaseException:
        lock.release()
        raise
    scene[keys.RUN] = keys.run_mark(path, state.id)
    live = LiveScene(run, scene, snapshot=folder.START if from_start else None)
    return Driver(run, _resumed(run, live), lock, lambda: _wind_up(live))


def _resumed(run: Run, live: LiveScene) -> Task[StopRun]:
    yield from calls.collect_ordered_meshes(run)
    return (yield from WORKFLOWS[run.state.job](run, live))


def _check_provider(state: State, run_options: RunOptions) -> None:
    has_model = registry.lookup(run_options.connection.provider).has_model
    if has_model and not state.has_model:
        raise InputError("This run was started with no model: start a new run to use one.")
    if state.has_model and not has_model:
        raise InputError("This run was started with a model: choose a provider.")
    preflight.check_connection(state, run_options)


def restore(scene: Any, path: Path, number: int) -> list[str]:
    """Bring the scene to a round; round 0 reverts the run. Returns a sentence on anything left out."""
    with editing_state(path) as state:
        if not 0 <= number < len(state.rounds):
            raise InputError(f"The run has no round {number}.")
        if state.job == "asset":
            blend = iteration(path, number) / "assembled.blend" if number else None
            skipped, number = delivery.show(scene, blend, state.id, number), number or state.current
        else:
            assert state.target
            frame = state.target.width, state.target.height
            skipped = history.hold(
                scene, state.chain(number), Workspace(state.id, path, state.match.scope, frame)
            )
            scene[keys.RUN] = keys.run_mark(path, state.id)
        chosen = state.rounds[number]
        state.current = state.result = number
        write_checks(chosen.all_checks(), path)
        # An asset is done only once it is exported, so passing is not enough for it.
        if state.status == "done" and not chosen.passes:
            state.status = "checks_fail"
        elif (state.status, state.job) == ("checks_fail", "match") and chosen.passes:
            state.status = "done"
    return skipped


def folder_of(scene: Any, bases: list[Path]) -> Path | None:
    """The scene's run: one started since its file was saved and lost to a crash, or the one it records."""
    where, _, owner = str(scene.get(keys.RUN, "")).rpartition("#")
    recorded = Path(where.replace("\\", "/"))
    places = [inside(base / folder.ROOT, folder.label(recorded)) for base in bases] if where else []
    places += [recorded] * (recorded.is_absolute() and not recorded.as_posix().startswith("//"))
    # The id must agree, since numbers are reused.
    own = next((p for p in places if (p / folder.STATE).exists() and folder.read_state(p).id == owner), None)
    blend = Path(bpy.data.filepath)
    for start in sorted(
        bases[0].joinpath(folder.ROOT, folder.safe_name(blend.stem)).glob(f"*/{folder.START}")
    )[-1:]:
        rivals = [
            path.stat().st_mtime for path in (blend, own and own / folder.START) if path and path.is_file()
        ]
        unsaved = (
            blend.is_file() and start.stat().st_mtime > max(rivals) and (start.parent / folder.STATE).exists()
        )
        if (
            unsaved
            and (own is None or (own / folder.START).exists())
            and folder.read_state(start.parent).scene == scene.name
        ):
            return start.parent
    return own


def round_in_scene(scene: Any, state: State) -> int:
    """The latest round whose changes are all in the scene."""
    if state.job == "asset":
        return delivery.shown(scene, state.id)
    held = execution.held(scene, state.id)
    whole = (r.number for r in state.rounds if held[: len(chain := state.chain(r.number))] == chain)
    return max(whole, default=0)
