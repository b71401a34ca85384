"""The user's answers to a run that has stopped."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ...schemas.errors import InputError
from ...schemas.state import Answer, Decision, Pause, State
from ..match.exit_rules import CHECKPOINT_EVERY
from . import folder
from .specs import DOUBT

ABOUT_A_ROUND = ("result", "checkpoint", "stalled", "slow")


@contextlib.contextmanager
def editing_state(path: Path) -> Iterator[State]:
    """The state of a run that is not running, to change and save."""
    lock = folder.Lock(path)
    try:
        state = folder.read_state(path)
        yield state
        state.write(path / folder.STATE)
    finally:
        lock.release()


def answer(state: State, verdict: Answer | None, note: str = "", *, export_anyway: bool = False) -> bool:
    """Record a note, and an answer to the run's pause or result. Returns whether the run should go on."""
    note = note.strip()
    if state.pause and state.pause.question == "spec" and verdict in ("approve", "reject"):
        return _rule(state, state.pause, verdict, note)
    state.notes += [note] if note else []
    if note or verdict == "reject":
        state.intervene("rejection" if verdict == "reject" else "note", note)
    if verdict is None:
        return True
    if verdict == "finish" and state.rounds and state.result is None:
        state.finishing = True  # Stopped in mid-round.
        return True
    pause = _open_question(state)
    if pause.question == "layout":
        return _answer_for_asset(state, pause, verdict, export_anyway=export_anyway)
    about_a_round = pause.question in ABOUT_A_ROUND
    declined = verdict == "reject" and not about_a_round and pause.question not in ("target", "size")
    if verdict == "finish" or declined:
        return _close(state, pause)
    if pause.question == "result":
        _make_room(state)
    if verdict == "reject" and about_a_round:
        state.rounds[state.current].rejected = True
    _record(state, Decision(question=pause.question, about=pause.about, answer=verdict))
    return True


def _rule(state: State, pause: Pause, verdict: Answer, reason: str) -> bool:
    if verdict == "approve" and not reason:
        raise InputError("A ruling on the spec needs its reason: give one as the note.")
    if verdict == "reject" and pause.about.endswith(DOUBT):
        raise InputError(f"Correct the threshold in {folder.SPEC}, then resume.")
    _record(state, Decision(question="spec", about=pause.about, answer=verdict, reason=reason))
    return True


def _answer_for_asset(state: State, pause: Pause, verdict: Answer, *, export_anyway: bool) -> bool:
    """An asset is finished by exporting it, so even finishing goes on."""
    if verdict == "edit":
        state.decisions = [decision for decision in state.decisions if decision.question != "parts"]
        decision = Decision(question="layout", about=pause.about, answer="edit")
    elif verdict == "reject":
        if not state.has_critic:
            raise InputError("With no critic there is no other round: edit parts.json, then resume.")
        state.rounds[state.current].rejected = state.rounds[-1].rejected = True
        state.rounds[-1].critique = None  # The critic looks again, with the user's note.
        decision = Decision(question="layout", about=pause.about, answer="reject")
    elif state.rounds[state.current].passes or export_anyway:
        decision = Decision(question="layout", about=pause.about, answer="approve", anyway=export_anyway)
    else:
        raise InputError("Its checks fail. Edit parts.json and resume, or choose --export-anyway.")
    _record(state, decision)
    return True


def _record(state: State, decision: Decision) -> None:
    state.decisions.append(decision)
    state.status, state.exit_reason, state.message, state.pause = (
        "cancelled",
        "answered",
        "Your answer is saved.",
        None,
    )


def _open_question(state: State) -> Pause:
    if state.status in ("done", "checks_fail", "unmatched") and state.rounds:
        return Pause(
            question="result" if state.job == "match" else "layout",
            about=str(state.rounds[-1].number),
            message="",
        )
    if state.pause is None:
        raise InputError("The run is not waiting for a decision; resume it instead.")
    if state.pause.question == "reply":
        raise InputError(state.pause.message)
    return state.pause


def _close(state: State, pause: Pause) -> bool:
    """A run with a result goes on only to check and write it, which needs no model."""
    if pause.question in ABOUT_A_ROUND and pause.question != "result":
        state.decisions.append(Decision(question=pause.question, about=pause.about, answer="finish"))
    state.pause, state.finishing = None, state.result is not None and pause.question != "edited_export"
    state.status, state.exit_reason, state.message = (
        "cancelled",
        "declined",
        "You declined; nothing more was sent.",
    )
    return state.finishing


def _make_room(state: State) -> None:
    """Asking for more rounds lifts the limit that ended the run, but never the cost cap."""
    limits = state.limits
    limits.max_rounds = max(limits.max_rounds, len(state.rounds) - 1 + CHECKPOINT_EVERY)
    if limits.max_minutes and state.seconds >= limits.max_minutes * 60:
        limits.max_minutes += state.seconds / 60
