"""The runs that an agent starts: its fits and other measurements, and those of the user's model."""

import time
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import bpy

from ...agents.providers import registry
from ...schemas.choices import FAMILIES
from ...schemas.errors import InputError
from ...schemas.requests import SettingChanges
from ...schemas.state import Limits, State
from .. import api
from ..runtime.driver import Driver
from ..runtime.tasks import Task
from . import catalog, wording
from .changes import AgentChange, in_scene, require_on_top
from .place import Workplace

TITLES = {
    "solve_camera": "Solve Camera", "fit": "Fit", "texture": "Texture", "match_look": "Look",
    "start_run": "Run", "start_asset": "Asset",
}  # fmt: skip


def local_path(text: str) -> Path:
    """From the scene's folder. Windows would sign in to whichever server a network path names."""
    if text.replace("\\", "/").startswith("//"):
        raise InputError("Give a path on this computer: absolute, or from the scene's folder.")
    if not (bpy.data.filepath or Path(text).is_absolute()):
        raise InputError("The scene has never been saved, so give an absolute path.")
    return Path(bpy.data.filepath).parent / text


class AgentRuns:
    """Only the latest run can be answered, so the cap that it starts with binds them all together."""

    def __init__(self, place: Workplace, changes: list[AgentChange]) -> None:
        self._place, self._changes = place, changes
        self._driver: Driver | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._driver and not self._driver.finished)

    def start(self, tool: catalog.TargetArguments | catalog.StartAssetTool) -> None:
        scene, title = bpy.context.scene, TITLES[tool.name]
        if isinstance(tool, catalog.StartAssetTool):
            driver = api.start_asset(self._asset_request(tool), scene, self._host(title))
        else:
            driver = api.start_match(self._request(tool), scene, self._host(title))
        self._changes.append(AgentChange(title, driver.run.state.id, run=driver.run.folder))
        self._follow(driver)

    def answer(self, tool: catalog.AnswerRunTool) -> None:
        scene: Any = bpy.context.scene
        change = self._latest()
        state = _state_of(change)
        if state.scene and state.scene != scene.name:
            raise InputError(f'The run belongs to the scene "{state.scene}", which is not the one shown.')
        if in_scene(self._changes[self._changes.index(change) + 1 :], scene):
            raise InputError("You have changed the scene since that run: revert that, or start another run.")
        require_on_top(change, scene)
        question = state.pause.question if state.pause else "result"
        if question not in wording.AGENTS_QUESTIONS and tool.answer in ("approve", "reject"):
            raise InputError(f"{state.message} {wording.FOR_THE_USER}")
        own = dict.fromkeys(Limits.model_fields) | {
            "run": change.run,
            "answer": tool.answer,
            "note": tool.note,
        }
        request = api.ResumeRequest.from_options(self._users_options() | own)
        if not state.has_model:
            request = replace(request, provider=registry.NONE.name, agent=None)
        goes_on = api.record_answer(request)
        if state.has_model:  # Asking for more rounds lifts limits that the user has agreed to.
            agreed = SettingChanges(max_rounds=state.limits.max_rounds, max_minutes=state.limits.max_minutes)
            api.record_answer(api.ResumeRequest(run=change.run, changes=agreed))
        if goes_on:
            self._follow(api.start_resume(request, scene, self._host(change.title)))

    def stop(self) -> None:
        if not (self._driver and self.is_running):
            raise InputError("No run of yours is in progress.")
        self._driver.pause()  # Unlike a second cancel, it never drops a paid reply.

    def outcome(self, seconds: float, on_stage: Callable[[str], None]) -> Task[tuple[list[str], bool]]:
        """How the latest run stands once it has stopped, or after so long; and whether it has failed."""
        change, deadline = self._latest(), time.monotonic() + seconds
        while self._driver and self.is_running:
            if time.monotonic() >= deadline:
                return [f"Still running: {self._driver.run.stage}.", "Wait for it with run_status."], False
            on_stage(self._driver.run.stage)
            yield
        assert change.run and self._driver
        state = _state_of(change) if change.run.exists() else self._driver.run.state
        if state.status == "running":
            return ["The user has resumed the run, and it is in progress."], False
        lines = wording.run_lines(change.run, state)
        if not in_scene([change], bpy.context.scene):
            lines.append(
                "The scene holds nothing of this run, so `revert` would take back an earlier change."
            )
        return lines, state.status == "failed"

    def close(self) -> None:
        if self._driver and self.is_running:
            self._driver.pause()

    def _latest(self) -> AgentChange:
        if not (runs := [change for change in self._changes if change.run]):
            raise InputError("You have started no run.")
        return runs[-1]

    def _host(self, title: str) -> api.Host:
        return replace(self._place.host(), undo_step=f"Agent's {title}")

    def _follow(self, driver: Driver) -> None:
        self._driver = driver
        self._place.follow(driver)

    def _request(self, tool: catalog.TargetArguments) -> api.MatchRequest:
        request = replace(self._place.settings(), target=local_path(tool.target))
        if isinstance(tool, catalog.StartRunTool):
            note = "\n".join(filter(None, [request.note, tool.note]))
            return replace(request, note=note, max_cost=self._cost_left())
        request = replace(request, provider=registry.NONE.name, agent=None, textures="none", meshes=None)
        if isinstance(tool, catalog.CameraTool):
            return replace(request, goal="camera", marks=tool.marks.model_dump() if tool.marks else None)
        if isinstance(tool, catalog.LookTool):
            return replace(request, goal="look", strength=tool.strength)
        if isinstance(tool, catalog.TextureTool):
            request = replace(request, textures="all")
        assert isinstance(tool, catalog.FitTool)
        return _narrowed(request, tool.scope, tool.only)

    def _asset_request(self, tool: catalog.StartAssetTool) -> api.AssetRequest:
        if (out := local_path(tool.out)).exists():
            raise InputError(f"{out} exists: name a new folder.")
        return api.AssetRequest.from_options(
            self._users_options(),
            out=out,
            photo=local_path(tool.photo) if tool.photo else None,
            parts=local_path(tool.parts) if tool.parts else None,
            template=tool.template,
            height=tool.height,
            base=tool.base,
            spec=self._place.settings().spec,
            max_cost=self._cost_left(),
        )

    def _users_options(self) -> dict[str, Any]:
        settings = self._place.settings()
        return {field.name: getattr(settings, field.name) for field in fields(api.RunRequest)}

    def _cost_left(self) -> float:
        """Or an agent could raise the cap by starting again."""
        cap = self._place.settings().max_cost
        if cap is None:
            cap = self._place.host().defaults.get("max_cost", Limits().max_cost)
        spent = sum(_state_of(change).cost for change in self._changes if change.run and change.run.exists())
        return max(round(cap - spent, 6), 0)


def _state_of(change: AgentChange) -> State:
    return api.status(api.StatusRequest(run=change.run)).state


def _narrowed(request: api.MatchRequest, scope: Any, only: list[str] | None) -> api.MatchRequest:
    """An agent can ask for less than the user allows, and never for more."""
    allowed = FAMILIES if request.scope is None else request.scope
    refused = [name for name in scope or () if name not in allowed]
    refused += [name for name in only or () if request.only is not None and name not in request.only]
    if refused:
        raise InputError(f"The user's scope leaves out {', '.join(refused)}.")
    return replace(request, scope=scope or request.scope, only=only or request.only)
