"""Starting, resuming and restoring a run of any job, once its request has been checked."""

import contextlib
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ....agents.providers import registry
from ....schemas.checks import write_checks
from ....schemas.errors import InputError
from ....schemas.state import Limits, State
from ...blender import keys
from ...report.job_description import describe
from ..calls import paid_calls
from ..context import Run, RunOptions, StopRun
from ..driver import Driver
from ..job import job_of
from ..live_scene import LiveScene
from ..storage import folder, input_image, sidebar_file
from ..tasks import Task
from . import preflight
from .steering import editing_state


def new_state(run_options: RunOptions, limits: Limits, note: str = "", **fields: Any) -> State:
    """The state of a run that has not started. `fields` are further fields of `State`."""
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
    """Start a run in the new folder `path`, into which `prepare` writes the job's own first files.

    If that fails, the folder is removed and the scene is as it was.
    """
    earlier_mark = scene.get(keys.RUN)
    lock, run = folder.Lock(path), Run(path, state, run_options)
    try:
        run.renderer.start()
        scene[keys.RUN] = keys.run_mark(path, state.id)
        state.home = folder.identity(path)
        if image:
            input_image.copy_in(image, path)
        prepare(path)
        run.record_output()
        run.save()
    except BaseException:
        run.renderer.stop()
        lock.release()
        _discard(path, scene, earlier_mark)
        raise
    live = LiveScene(run, scene, snapshot=folder.START)

    def after() -> None:
        _clean_up(live)
        if image and state.target is None:  # The image was unreadable, or there was no time to read it.
            with contextlib.suppress(StopRun):
                _discard(path, live.scene, earlier_mark)

    return Driver(run, job_of(state).workflow(run, live), lock, after)


def _discard(path: Path, scene: Any, earlier_mark: str | None) -> None:
    """Remove a run that never got going, and give the scene back the mark of its earlier run."""
    folder.discard(path)
    scene.pop(keys.RUN, None)
    if earlier_mark:
        scene[keys.RUN] = earlier_mark


def _clean_up(live: LiveScene) -> None:
    """Runs when the driver ends, however it ends."""
    live.close()
    with contextlib.suppress(StopRun):
        if not live.busy_reason():
            if live.run.state.status == "done":
                live.remove_unused_materials()
            live.end_undo_step("Unfinished Round", last=True)


def resume(scene: Any, path: Path, run_options: RunOptions, *, from_start: bool = False) -> Driver:
    """`from_start` says that the scene was just opened from the run's own copy of it."""
    lock = folder.Lock(path)
    try:
        state, provider = folder.read_state(path), run_options.connection.provider
        sidebar_file.migrate(path)
        if not state.finishing:
            _check_provider(state, run_options)
            state.provider = provider
        if folder.is_a_copy(path, state):  # Whoever agreed to its plan and limits may not be this user.
            state.decisions = [d for d in state.decisions if d.question != "plan"]
            state.home = folder.identity(path)
        state.status, state.pause = "running", None
        state.exit_reason, state.message = None, ""
        if not (state.finishing and describe(state).edits_scene):
            state.result = None  # Only a scene that is being finished keeps the round that it stands at.
        run = Run(path, state, run_options)
        run.record_output()
        run.save()
    except BaseException:
        lock.release()
        raise
    scene[keys.RUN] = keys.run_mark(path, state.id)
    live = LiveScene(run, scene, snapshot=folder.START if from_start else None)
    return Driver(run, _resumed(run, live), lock, lambda: _clean_up(live))


def _resumed(run: Run, live: LiveScene) -> Task[StopRun]:
    yield from paid_calls.collect_ordered_meshes(run)
    return (yield from job_of(run.state).workflow(run, live))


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
        skipped = job_of(state).restore(scene, path, state, number)
        state.result = state.current
        chosen = state.rounds[state.current]
        write_checks(chosen.all_checks(), path)
        if state.status == "done" and not chosen.passes:
            state.status = "checks_fail"
    return skipped
