"""What the runtime needs from a job. `pipeline/job_registry.py` lists the jobs and the modules of each."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ...schemas.requests import ResumeRequest
from ...schemas.scope import Scope
from ...schemas.state import Answer, Pause, State
from .. import job_registry
from .tasks import Task

if TYPE_CHECKING:  # They import this module.
    from .context import Run, StopRun
    from .live_scene import LiveScene


class Job(Protocol):
    """A job keeps no state of its own: all that it knows of a run is in `State` and the run folder."""

    default_output: str
    """Where in the run folder the result goes if the user never named a place."""

    def workflow(self, run: "Run", live: "LiveScene") -> Task["StopRun"]:
        """The whole run. Resuming runs it again from the top, so each step looks for its earlier result."""

    def scope(self, state: State) -> Scope:
        """What the run's transactions may change."""

    def amend(self, folder: Path, state: State, request: ResumeRequest) -> None:
        """Take in, or refuse with an `InputError`, what only this job reads of a request to resume."""

    def answer(self, state: State, pause: Pause, verdict: Answer, *, export_anyway: bool) -> bool:
        """Record the user's answer. Returns whether the run should go on.

        `steering.approve_or_decline` does for any question that needs nothing special.
        """

    def round_in_scene(self, scene: Any, state: State) -> int:
        """The round that the scene shows; 0 if it shows none."""

    def restore(self, scene: Any, folder: Path, state: State, number: int) -> list[str]:
        """Make the scene show a round, and set `state.current`. Returns a sentence on anything left out."""

    def check_output(self, folder: Path, state: State, out: Path) -> None:
        """Raise an `InputError` if the result cannot go to `out`."""

    def save_result(self, scene: Any, folder: Path, state: State, out: Path) -> State:
        """After a run with no window, write what the workflow has left only in the scene.

        Returns the run's state as it then is.
        """


def job_of(state: State) -> Job:
    job: Job = job_registry.load(state.job, "job").JOB
    return job
