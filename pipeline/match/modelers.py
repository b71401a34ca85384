"""Further builders, each of which remodels a few sections while the first sees to the rest."""

from pathlib import Path

from ...agents import roles
from ...schemas.fit import MODELERS, Assignment, Measurements
from ...schemas.replies import Build
from ...schemas.state import Mode, State
from ..modeling.programs import merging, source
from ..runtime.calls import asking, paid_calls
from ..runtime.context import Run, StopRun
from ..runtime.tasks import Task
from . import round_files
from .worker_messages import MEASUREMENTS

LEAST_CAP = 1.5
"""USD. Under a lower cost cap they would take the money of later rounds."""


def most_calls(state: State) -> list[roles.Role[Build]]:
    return (
        [roles.BUILDER] * MODELERS
        if state.limits.max_cost >= LEAST_CAP and state.limits.max_rounds > 1
        else []
    )


def assignments(folder: Path, state: State, mode: Mode) -> list[Assignment]:
    """They work once in a run, on the first program's scene as the round left it."""
    parent = state.rounds[state.current]
    measured = round_files.round_folder(folder, parent.number) / MEASUREMENTS
    is_next = round_files.programmed(folder, state) == [parent] and parent is state.rounds[-1]
    if mode not in ("build", "dramatic") or not (is_next and measured.exists()) or state.interventions:
        return []
    return Measurements.read(measured).assignments if most_calls(state) else []


def ask_modeler(
    run: Run, index: int, assignment: Assignment, inputs: object, compose: paid_calls.BriefMaker
) -> Task[Build | None]:
    """Its code, without what is not its own to change. None if the round must do without it."""
    program = round_files.current_program(run.folder, run.state)

    def own(reply: Build) -> str:
        return merging.confined(program, reply.program, assignment.sections)

    def check(reply: Build) -> Task[None]:
        yield from ()
        try:
            own(reply)
        except source.ProgramError as error:
            raise asking.InvalidReplyError(str(error)) from None

    step = f"round-{len(run.state.rounds)}/modeler-{index + 1}"
    while True:
        try:
            reply = yield from asking.ask(run, roles.BUILDER, step, inputs, compose, check)
            return Build(plan=reply.plan, program=own(reply))
        except asking.UnusableRepliesError:
            return None
        except StopRun as stop:
            if stop.reason not in ("cost_cap", "time_limit"):
                raise
        if not (under_way := run.paid_calls_in_flight):
            return None
        while run.paid_calls_in_flight >= under_way:
            yield  # A call counts at its highest price until it ends, and then may leave room for this one.
