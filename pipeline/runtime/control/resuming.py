"""Carrying out a `ResumeRequest`, in the run's own copy of its scene or in the one that is open."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....schemas.errors import InputError
from ....schemas.requests import RestoreRequest, ResumeRequest
from ....schemas.state import Limits, State
from ...blender import files
from ...blender.transactions.deferred import DeferredWork
from ...blender.transactions.edit import Workspace
from ...report.job_description import describe
from ...report.page import write_report
from .. import pacing, scene_runs
from ..calls import budget
from ..driver import Driver
from ..job import job_of
from ..live_scene import render_size
from ..scene_runs import ListedRun
from ..storage import folder, history, outputs
from ..tasks import Task, completed
from . import headless, launch, request_options, status, steering
from .host import Host
from .status import RunResult


def resume(request: ResumeRequest, host: Host) -> RunResult:
    path = status.find(request)
    # An error within this block leaves the answer unrecorded.
    with steering.editing_state(path) as state:
        out = outputs.for_resuming(path, state, request.out, standing=request.default_out)
        if not _amend(path, state, request):
            write_report(path, state)
            return RunResult(path, state)
        provider = request_options.resumed_provider(request, host, state)
        if provider is None:
            raise InputError(
                f"Name the provider again (--provider {state.provider}): a run folder never chooses it."
            )
    scene = files.open_mirror(path / folder.START) if describe(state).edits_scene else files.empty_scene()
    driver = _launch(scene, path, state, replace(request, provider=provider, out=out), host, from_start=True)
    return headless.run_to_end(driver, scene, host)


def record_answer(request: ResumeRequest) -> bool:
    path = status.find(request)
    with steering.editing_state(path) as state:
        return _amend(path, state, request)


def start(request: ResumeRequest, scene: Any, host: Host, listed: Sequence[ListedRun]) -> Driver:
    path, out = status.find(request), request.out
    state = folder.read_state(path)
    provider = request_options.resumed_provider(request, host, state)
    if provider is None:
        raise InputError(f"This run uses the provider {state.provider}: choose it again to go on.")
    if not describe(state).edits_scene:
        out = outputs.for_resuming(path, state, out, standing=request.default_out)
    elif out:
        request_options.check_scene_output(out, host)
    driver = _launch(scene, path, state, replace(request, provider=provider, out=out), host, from_start=False)
    try:
        for reason in _revert_later_runs(scene, path, listed):
            driver.run.warn(reason)
    except BaseException:
        driver.abort()
        raise
    return driver


def restore(request: RestoreRequest, scene: Any, listed: Sequence[ListedRun]) -> list[str]:
    path = status.find(request)
    return _restore(request, scene, listed, scene_runs.round_in_scene(scene, folder.read_state(path)))


def start_restore(request: RestoreRequest, scene: Any, listed: Sequence[ListedRun]) -> Task[list[str]]:
    """The slow work is spread over the task's steps, which leaves `restore` only its records."""
    path, warnings = status.find(request), list[str]()
    with steering.editing_state(path) as state:
        before = scene_runs.round_in_scene(scene, state)
        if describe(state).edits_scene and 0 <= request.round < len(state.rounds):
            for run in scene_runs.later_runs(scene, list(listed), path):
                warnings += yield from _paced_checkout(scene, run.path, run.state, [])
            warnings += yield from _paced_checkout(scene, path, state, state.chain(request.round))
    return list(dict.fromkeys(warnings + _restore(request, scene, listed, before)))


def _paced_checkout(scene: Any, path: Path, state: State, wanted: list[str]) -> Task[list[str]]:
    workspace = Workspace(state.id, path, job_of(state).scope(state), render_size(scene, state))
    warnings: list[str] = []

    def check_out(reached: list[str], work: DeferredWork) -> None:
        warnings.extend(history.checkout(scene, reached, workspace, work))

    try:
        yield from pacing.checkout(lambda: scene, lambda: completed(scene), wanted, workspace, check_out)
    finally:
        pacing.discard_prepared()
    return warnings


def _restore(request: RestoreRequest, scene: Any, listed: Sequence[ListedRun], before: int) -> list[str]:
    path = status.find(request)
    warnings = _revert_later_runs(scene, path, listed) + launch.restore(scene, path, request.round)
    if request.round < before:
        with steering.editing_state(path) as state:
            state.intervene("revert", f"Back to round {request.round}" if request.round else "The whole run")
    return warnings


def _amend(path: Path, state: State, request: ResumeRequest) -> bool:
    """Put the request's limits, note and answer into the state. Returns whether the run should go on."""
    limits = request_options.limits(request, state.limits.model_dump()).model_dump()
    limits |= {name: value for name, value in (request.changes or {}).items() if name in limits}
    state.limits = Limits.parse(limits, source="Options")
    question, answer = state.pause and state.pause.question, request.answer
    if answer is None and question == "unknown_call" and request.resend:
        answer = "approve"
    if answer is None and request.height is not None and (question != "size" or state.rounds):
        raise InputError("The height can change only while the run asks about it: start a new run instead.")
    job_of(state).amend(path, state, replace(request, answer=answer))
    return steering.answer(state, answer, request.note, export_anyway=request.export_anyway)


def _launch(
    scene: Any, path: Path, state: State, request: ResumeRequest, host: Host, *, from_start: bool
) -> Driver:
    options = request_options.run_options(request, host, request.out)
    options.budget = options.budget or budget.budget_of(path, state.id)  # A batch's cap binds it anywhere.
    return launch.resume(scene, path, options, from_start=from_start)


def _revert_later_runs(scene: Any, path: Path, listed: Sequence[ListedRun]) -> list[str]:
    return scene_runs.revert_runs(scene, scene_runs.later_runs(scene, list(listed), path))
