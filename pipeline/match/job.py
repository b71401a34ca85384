"""The match job, as the runtime sees it."""

from pathlib import Path

from ...schemas.choices import FAMILIES
from ...schemas.errors import InputError
from ...schemas.requests import ResumeRequest
from ...schemas.scope import Scope
from ...schemas.state import Answer, Pause, State
from ..runtime.context import Run, StopRun
from ..runtime.live_scene import LiveScene
from ..runtime.scene_job import SceneJob
from ..runtime.tasks import Task
from . import answers, workflow
from .camera.workflow import match_camera


class MatchJob(SceneJob):
    def workflow(self, run: Run, live: LiveScene) -> Task[StopRun]:
        return (match_camera if run.state.match.goal == "camera" else workflow.match)(run, live)

    def scope(self, state: State) -> Scope:
        return state.match.scope

    def amend(self, folder: Path, state: State, request: ResumeRequest) -> None:
        if request.tier not in (None, state.match.tier):
            raise InputError(f"A run keeps its tier, and this one is {state.match.tier}.")
        for name, allowed in (request.changes or {}).items():
            if name in FAMILIES:
                setattr(state.match.scope, name, allowed)

    def answer(self, state: State, pause: Pause, verdict: Answer, *, export_anyway: bool) -> bool:
        return answers.answer(state, pause, verdict)


JOB = MatchJob()
