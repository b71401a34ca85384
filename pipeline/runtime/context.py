"""What every step of a run shares: its folder and state, its workers, its limits and its pauses."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ...schemas.calls import Connection
from ...schemas.state import ASSUMED_BY_YES, Decision, Pause, Question, State, Status
from ..blender import asset_libraries
from ..blender.render import devices
from .storage import outputs
from .storage.folder import STATE
from .workers.process import Worker


class StopRun(Exception):
    """Ends the workflow from any depth, for good or until the user answers."""

    def __init__(self, status: Status, reason: str, message: str, pause: Pause | None = None) -> None:
        super().__init__(message)
        self.status, self.reason, self.message, self.pause = status, reason, message, pause

    @classmethod
    def waiting(cls, question: Question, about: object, message: str, image: str | None = None) -> "StopRun":
        pause = Pause(question=question, about=str(about), message=message, image=image)
        return cls("waiting", question, message, pause)


class SharedBudget(Protocol):
    """A cost cap and a rate limit that several runs share."""

    def reserve(self, run_id: str, total: float) -> bool:
        """Claim from the shared budget what is spent and `more` USD. False if there is too little left."""

    def turn(self) -> float:
        """Take a slot for one call. Returns the seconds until it may be sent."""


@dataclass
class RunOptions:
    """Who is driving the run this time, and with what. None of it is stored."""

    connection: Connection = field(default_factory=Connection)
    yes: bool = False
    """`--yes`: approve the questions in `ASSUMED_BY_YES` without asking."""
    window: bool = False
    """Whether a timer steps the run, so that it can wait for mail and draw off-screen."""
    undo_step: str = ""
    """If given, the name of the one undo step that the whole run makes."""
    online: bool = True
    log: Callable[[str], None] = lambda line: None
    out: Path | None = None
    """Where the result goes: a file or a folder, as the job has it."""
    export_anyway: bool = False
    budget: SharedBudget | None = None


def render_settings() -> dict[str, Any]:
    """What the render worker, which starts from factory settings, needs of the user's preferences."""
    return {"devices": devices.chosen(), "asset_libraries": asset_libraries.folders()}


class Run:
    """A run in progress in this process."""

    def __init__(self, folder: Path, state: State, run_options: RunOptions) -> None:
        self.folder, self.state, self.options = folder, state, run_options
        # Without the key, no order that a stranger's folder holds can make the worker connect to fal.
        withheld = set() if state.meshes == "fal" else {"fal_key"}
        self.agents = Worker("agent", folder, lambda: run_options.connection.model_dump(exclude=withheld))
        self.renderer = Worker("render", folder, render_settings)
        self.stage, self.fraction = "Starting", 0.0
        self.paid_calls_in_flight = 0
        self.cancelling = False
        self.renderer.busy_seconds = state.render_seconds
        self.saves = 0
        """How often the state has been saved, so that the sidebar can tell when to redraw."""
        self._clock_zero = time.monotonic() - state.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._clock_zero

    @property
    def seconds_left(self) -> float | None:
        minutes = self.state.limits.max_minutes
        return None if minutes is None else minutes * 60 - self.seconds

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """Time within the block does not count towards the run's limit."""
        seconds = self.seconds
        try:
            yield
        finally:
            self._clock_zero = time.monotonic() - seconds

    def save(self) -> None:
        self.state.seconds = round(self.seconds, 2)
        self.state.render_seconds = round(self.renderer.busy_seconds, 2)
        self.state.write(self.folder / STATE)
        self.saves += 1

    def announce(self, stage: str, fraction: float = 0) -> None:
        """Name the stage that the progress bar and the log show."""
        if stage != self.stage:
            self.options.log(stage)
        self.stage, self.fraction = stage, fraction

    def warn(self, sentence: str) -> None:
        """Something that the user should know, though the run goes on."""
        if sentence not in self.state.warnings:
            self.state.warnings.append(sentence)

    def record_output(self) -> None:
        if self.options.out:
            self.state.output = outputs.record(self.folder, self.options.out)

    def check_time(self) -> None:
        """Stop the run if its working time is used up."""
        if (left := self.seconds_left) is not None and left <= 0:
            message = f"The limit of {self.state.limits.max_minutes:g} minutes is reached."
            if not self.state.rounds:
                raise StopRun(
                    "cancelled", "time_limit", f"{message} Nothing is built yet: raise it, and resume."
                )
            raise StopRun("done", "time_limit", message)

    def check_cost(self, ceiling: float) -> None:
        """Call with the most that everything about to be sent can cost."""
        spent, cap = self.state.cost, self.state.limits.max_cost
        if ceiling and spent + ceiling > cap:
            message = f"{spent:.2f} of {cap:.2f} USD is spent, and the next call could cost {ceiling:.2f}."
            raise StopRun.waiting("cost_cap", len(self.state.calls), message)
        if ceiling and not self.reserve(ceiling):
            message = f"The batch's cost cap leaves too little for a call that could cost {ceiling:.2f} USD."
            raise StopRun.waiting("cost_cap", len(self.state.calls), message)

    def reserve(self, more: float = 0) -> bool:
        budget = self.options.budget
        return budget is None or budget.reserve(self.state.id, self.state.cost + more)

    def decide(
        self,
        question: Question,
        about: object,
        message: str,
        image: str | None = None,
        *,
        asked_again: bool = False,
    ) -> Decision:
        """The user's answer. If there is none yet the run stops here, and comes back when there is.

        Declining ends the run without a record, so that a later resume asks again.
        """
        decision = self.state.decision(question, about)
        if decision and not asked_again:
            return decision
        if not (self.options.yes and question in ASSUMED_BY_YES):
            raise StopRun.waiting(question, about, message, image)
        self.options.log(message)
        self.state.decisions.append(
            Decision(question=question, about=str(about), answer="approve", automatic=True)
        )
        return self.state.decisions[-1]
