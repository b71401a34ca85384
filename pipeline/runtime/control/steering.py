"""The user's answers to a run that has stopped."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ....schemas.errors import InputError
from ....schemas.state import Answer, Decision, Pause, State
from ...report.job_description import describe
from ..job import job_of
from ..specs import DOUBT
from ..storage import folder, sidebar_file


@contextlib.contextmanager
def editing_state(path: Path) -> Iterator[State]:
    """The state of a run that is not running, to change and save."""
    lock = folder.Lock(path)
    try:
        state = folder.read_state(path)
        sidebar_file.migrate(path)
        yield state
        state.write(path / folder.STATE)
    finally:
        lock.release()


def answer(state: State, verdict: Answer | None, note: str = "", *, export_anyway: bool = False) -> bool:
    """Record a note, and an answer to the run's pause or result. Returns whether the run should go on."""
    note = note.strip()
    if state.pause and state.pause.question == "spec" and verdict in ("approve", "reject"):
        return _rule_on_spec(state, state.pause, verdict, note)
    state.notes += [note] if note else []
    if note or verdict == "reject":
        state.intervene("rejection" if verdict == "reject" else "note", note)
    if verdict is None:
        return True
    if verdict == "finish" and state.rounds and state.result is None:
        state.finishing = True  # Stopped in mid-round.
        return True
    return job_of(state).answer(state, _open_question(state), verdict, export_anyway=export_anyway)


def approve_or_decline(state: State, pause: Pause, verdict: Answer) -> bool:
    """Answer a question that asks only whether to go on. Returns whether the run should."""
    if verdict in ("finish", "reject"):
        return decline(state)
    record(state, Decision(question=pause.question, about=pause.about, answer=verdict))
    return True


def record(state: State, decision: Decision) -> None:
    """Store an answer, and leave the run ready to be resumed."""
    state.decisions.append(decision)
    _mark_stopped(state, "answered", "Your answer is saved.")


def decline(state: State, *, write_result: bool = True) -> bool:
    """End the run. Returns whether it goes on just to check and write its result, which needs no model."""
    state.finishing = write_result and state.result is not None
    _mark_stopped(state, "declined", "You declined; nothing more was sent.")
    return state.finishing


def _mark_stopped(state: State, reason: str, message: str) -> None:
    state.status, state.pause = "cancelled", None
    state.exit_reason, state.message = reason, message


def _rule_on_spec(state: State, pause: Pause, verdict: Answer, reason: str) -> bool:
    if verdict == "approve" and not reason:
        raise InputError("A ruling on the spec needs its reason: give one as the note.")
    if verdict == "reject" and pause.about.endswith(DOUBT):
        raise InputError(f"Correct the threshold in {folder.SPEC}, then resume.")
    record(state, Decision(question="spec", about=pause.about, answer=verdict, reason=reason))
    return True


def _open_question(state: State) -> Pause:
    if state.status in ("done", "checks_fail", "unmatched") and state.rounds:
        return Pause(question=describe(state).result_question, about=str(state.rounds[-1].number), message="")
    if state.pause is None:
        raise InputError("The run is not waiting for a decision; resume it instead.")
    if state.pause.question == "reply":
        raise InputError(state.pause.message)
    return state.pause
