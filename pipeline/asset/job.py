"""The asset job, as the runtime sees it."""

from pathlib import Path
from typing import Any

from ...schemas.parts import Parts
from ...schemas.requests import ResumeRequest
from ...schemas.scope import Scope
from ...schemas.state import Answer, Pause, State
from ..blender.asset import delivery
from ..runtime.context import Run, StopRun
from ..runtime.job import Job
from ..runtime.live_scene import LiveScene
from ..runtime.storage import outputs
from ..runtime.tasks import Task
from . import answers, size_questions, workflow
from .run_files import PARTS, RIG, iteration


class AssetJob(Job):
    default_output = "export"

    def workflow(self, run: Run, live: LiveScene) -> Task[StopRun]:
        return workflow.asset(run, live)

    def scope(self, state: State) -> Scope:
        return Scope()  # It makes no transactions: a round's rig is appended to the scene whole.

    def amend(self, folder: Path, state: State, request: ResumeRequest) -> None:
        if request.answer is None and request.height is not None:
            size_questions.change_height(state, request.height)
        if request.answer == "approve" and state.pause and state.pause.question == "parts":
            Parts.read(folder / PARTS)  # A file that was edited wrongly is not approved.

    def answer(self, state: State, pause: Pause, verdict: Answer, *, export_anyway: bool) -> bool:
        return answers.answer(state, pause, verdict, export_anyway=export_anyway)

    def round_in_scene(self, scene: Any, state: State) -> int:
        return delivery.shown(scene, state.id)

    def restore(self, scene: Any, folder: Path, state: State, number: int) -> list[str]:
        """Round 0 takes the rig away, and leaves the choice of round as it is."""
        if number == 0:
            return delivery.show(scene, None, state.id, 0)
        kept = delivery.show(scene, iteration(folder, number) / RIG, state.id, number)
        state.current = number
        return kept

    def check_output(self, folder: Path, state: State, out: Path) -> None:
        outputs.check_folder(out)

    def save_result(self, scene: Any, folder: Path, state: State, out: Path) -> State:
        return state  # The workflow's last step is the export.


JOB = AssetJob()
