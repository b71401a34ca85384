"""The edit job, as the runtime sees it."""

from pathlib import Path

from ...schemas.choices import FAMILIES
from ...schemas.errors import InputError
from ...schemas.requests import ResumeRequest
from ...schemas.scope import Scope
from ...schemas.state import Answer, Pause, State
from ..runtime.context import Run, StopRun
from ..runtime.control import steering
from ..runtime.live_scene import LiveScene
from ..runtime.scene_job import SceneJob
from ..runtime.tasks import Task
from . import workflow


class EditJob(SceneJob):
    def workflow(self, run: Run, live: LiveScene) -> Task[StopRun]:
        return workflow.take_turn(run, live)

    def scope(self, state: State) -> Scope:
        return state.edit.scope

    def amend(self, folder: Path, state: State, request: ResumeRequest) -> None:
        for name, allowed in (request.changes or {}).items():
            if name in FAMILIES:
                setattr(state.edit.scope, name, allowed)

    def answer(self, state: State, pause: Pause, verdict: Answer, *, export_anyway: bool) -> bool:
        if pause.question == "result":
            raise InputError("This conversation waits for no decision: send another request with `edit`.")
        return steering.approve_or_decline(state, pause, verdict)


JOB = EditJob()
