"""The Python API, through which the sidebar, the command line and batches do their work.

See docs/python-api.md. Each function hands a typed request to the module that carries it out, and loads
that module only then, so importing this one loads neither Blender nor pydantic.

Bad input raises `InputError`, and other failures `LoopError`. Once a run has started, its state says how it
ended.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..schemas.errors import InputError, LoopError
from ..schemas.requests import (
    ApplyRequest,
    AssetRequest,
    CheckRequest,
    EditRequest,
    LookStrengthRequest,
    MatchRequest,
    RestoreRequest,
    ResumeRequest,
    RevertRequest,
    RunRequest,
    StatusRequest,
)
from . import job_registry
from .runtime.control.host import Host

if TYPE_CHECKING:
    from pathlib import Path

    from ..schemas.checks import Check
    from ..schemas.jobs import Probe, TextResult
    from ..schemas.parts import Parts
    from ..schemas.transactions import Reply
    from .asset.assembly.build import build_asset
    from .asset.photo_fit.solve import fit_photo
    from .asset.photo_fit.texture_projection import project_photo
    from .runtime.control.scene_session import SceneSession
    from .runtime.control.status import RunResult
    from .runtime.driver import Driver
    from .runtime.scene_runs import ListedRun
    from .runtime.tasks import Task

__all__ = [
    "ApplyRequest", "AssetRequest", "CheckRequest", "EditRequest", "Host", "InputError",
    "LookStrengthRequest", "LoopError", "MatchRequest", "Parts", "RestoreRequest", "ResumeRequest",
    "RevertRequest", "RunRequest", "StatusRequest", "apply", "asset", "build_asset", "check", "edit",
    "finish", "fit_photo", "match", "open_session", "preflight", "program_reference", "project_photo",
    "record_answer", "restore", "resume", "revert", "set_look_strength", "start_asset", "start_check",
    "start_connection_test", "start_edit", "start_keychain_change", "start_match", "start_resume", "status",
]  # fmt: skip


# On files. These block, and all but `status` replace the file that is open in this process's Blender.


def match(request: MatchRequest, host: Host | None = None) -> RunResult:
    """Change a scene until it matches the target, or until the run must ask something."""
    from .match import requests

    return requests.run(request, host or Host())


def asset(request: AssetRequest, host: Host | None = None) -> RunResult:
    """Make and export an articulated asset, or go as far as the run can without asking."""
    from .asset import requests

    return requests.run(request, host or Host())


def edit(request: EditRequest, host: Host | None = None) -> RunResult:
    """Carry out a request in words, or answer it. The result is in `state.edit.turns[-1]`."""
    from .edit import requests

    return requests.run(request, host or Host())


def resume(request: ResumeRequest, host: Host | None = None) -> RunResult:
    """Give a stopped run the request's answer, if it has one, and go on."""
    from .runtime.control import resuming

    return resuming.resume(request, host or Host())


def preflight(request: MatchRequest | AssetRequest | EditRequest, host: Host | None = None) -> None:
    """Raise an `InputError` if the request's inputs or its provider cannot work. It starts no run."""
    job_registry.load(request.job, "requests").preflight(request, host or Host())


def status(request: StatusRequest) -> RunResult:
    """How a run stands."""
    from .runtime.control import status

    return status.read(status.find(request))


def check(request: CheckRequest) -> list[Check]:
    """Check a scene, a mesh or an exported asset."""
    from .runtime.control import standalone

    return standalone.check(request)


def apply(request: ApplyRequest) -> Reply:
    """Apply a program or a transaction, whole or not at all. After an `error`, nothing was written."""
    from .runtime.control import standalone

    return standalone.apply(request)


# In the open scene. A `Driver` is stepped from a timer or given to `finish`; a `Task` is a generator.


def start_match(request: MatchRequest, scene: Any, host: Host | None = None) -> Driver:
    """As `match`, on this scene instead of the request's."""
    from .match import requests

    return requests.start(request, scene, host or Host())


def start_asset(request: AssetRequest, scene: Any, host: Host | None = None) -> Driver:
    """As `asset`, with the rig shown in this scene."""
    from .asset import requests

    return requests.start(request, scene, host or Host())


def start_edit(request: EditRequest, scene: Any, host: Host | None = None) -> Driver:
    """As `edit`, on this scene instead of the request's."""
    from .edit import requests

    return requests.start(request, scene, host or Host())


def record_answer(request: ResumeRequest) -> bool:
    """Save a request's answer, note, limits and changes. Returns whether the run should then be resumed."""
    from .runtime.control import resuming

    return resuming.record_answer(request)


def start_resume(
    request: ResumeRequest, scene: Any, host: Host | None = None, scene_runs: Sequence[ListedRun] = ()
) -> Driver:
    """Go on in this scene, after `record_answer`. Later ones of `scene_runs` are taken back first."""
    from .runtime.control import resuming

    return resuming.start(request, scene, host or Host(), scene_runs)


def finish(driver: Driver, scene: Any) -> RunResult:
    """Block until a started run ends or waits, and write its result and its report."""
    from .runtime.control import headless

    return headless.run_to_end(driver, scene, Host())


def restore(request: RestoreRequest, scene: Any, scene_runs: Sequence[ListedRun] = ()) -> list[str]:
    """Bring the scene to a round. Later ones of `scene_runs` are taken back first. Returns warnings."""
    from .runtime.control import resuming

    return resuming.restore(request, scene, scene_runs)


def start_restore(
    request: RestoreRequest, scene: Any, scene_runs: Sequence[ListedRun] = ()
) -> Task[list[str]]:
    """`restore` in short steps, for a window. The caller keeps the user from editing until it ends."""
    from .runtime.control import resuming

    return resuming.start_restore(request, scene, scene_runs)


def revert(request: RevertRequest, scene: Any) -> list[str]:
    """Take back a run's changes of one kind, but for what the user has changed since. Returns warnings."""
    from .runtime import scene_changes
    from .runtime.control import status

    return scene_changes.revert_kind(scene, status.find(request), request.kind, reapply=request.reapply)


def set_look_strength(request: LookStrengthRequest, scene: Any) -> list[str]:
    """Blend a finished look between the scene's own light and the reference's, at once. Returns warnings."""
    from .match.look import strength

    return strength.set_strength(request, scene)


def start_check(request: CheckRequest, scene: Any, on_stage: Callable[[str], None]) -> Task[list[Check]]:
    """Check the request's file, or else this scene, in a worker process."""
    from .runtime.control import standalone

    return standalone.check_in_worker(request, scene, on_stage)


def open_session(directory: Path, host: Host | None = None) -> SceneSession:
    """For looking at the open scene and running programs on it, outside any run. Close it when done."""
    from .runtime.control.scene_session import SceneSession

    return SceneSession(directory, host or Host())


def program_reference() -> str:
    """The language and the library of a program outside any run, as a model is told them."""
    from .modeling.programs.reference import compact_reference

    return compact_reference(without=("order", "remove", "picture", "untextured"))


def start_connection_test(request: RunRequest, host: Host | None = None) -> Task[Probe]:
    """Try the provider, at no cost."""
    from .runtime.control import standalone

    return standalone.probe_connection(request, host or Host())


def start_keychain_change(variable: str, key: str) -> Task[TextResult]:
    """Put a key in the system's keychain under its variable's name, or with an empty one take it out."""
    from .runtime.control import standalone

    return standalone.change_keychain(variable, key)


def __getattr__(name: str) -> Any:
    """The photo fit and the asset builder, which make no run, are loaded when they are first asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ..schemas.parts import Parts
    from .asset.assembly.build import build_asset
    from .asset.photo_fit.solve import fit_photo
    from .asset.photo_fit.texture_projection import project_photo

    return {one.__name__: one for one in (Parts, build_asset, fit_photo, project_photo)}[name]
