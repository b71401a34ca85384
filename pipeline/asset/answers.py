"""What the user's answers do to an asset."""

from ...schemas.errors import InputError
from ...schemas.state import Answer, Decision, Pause, State
from ..runtime.control import steering


def answer(state: State, pause: Pause, verdict: Answer, *, export_anyway: bool) -> bool:
    """Returns whether the run should go on."""
    if pause.question == "layout":
        return _answer_layout(state, pause, verdict, export_anyway=export_anyway)
    if (pause.question, verdict) == ("size", "reject"):  # The run goes on, at the size that it has.
        steering.record(state, Decision(question="size", about=pause.about, answer="reject"))
        return True
    if pause.question == "edited_export" and verdict in ("finish", "reject"):
        return steering.decline(state, write_result=False)
    return steering.approve_or_decline(state, pause, verdict)


def _answer_layout(state: State, pause: Pause, verdict: Answer, *, export_anyway: bool) -> bool:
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
    steering.record(state, decision)
    return True
