"""What the user's answers do to a match."""

from ...schemas.state import Answer, Decision, Pause, State
from ..runtime.control import steering
from .exit_rules import CHECKPOINT_EVERY

BETWEEN_ROUNDS = ("checkpoint", "stalled", "slow")
"""The questions that the exit rules ask."""
ABOUT_A_ROUND = ("result", *BETWEEN_ROUNDS)


def answer(state: State, pause: Pause, verdict: Answer) -> bool:
    """Returns whether the run should go on. Rejecting a round or a dreamed target asks for another."""
    if pause.question not in ("target", *ABOUT_A_ROUND):
        return steering.approve_or_decline(state, pause, verdict)
    decision = Decision(question=pause.question, about=pause.about, answer=verdict)
    if verdict == "finish":
        if pause.question in BETWEEN_ROUNDS:
            state.decisions.append(decision)
        return steering.decline(state)
    if pause.question == "result":
        _raise_limits(state)
    if verdict == "reject" and pause.question in ABOUT_A_ROUND:
        state.rounds[state.current].rejected = True
    steering.record(state, decision)
    return True


def _raise_limits(state: State) -> None:
    """Asking for more rounds lifts the limit that ended the run, but never the cost cap."""
    limits = state.limits
    limits.max_rounds = max(limits.max_rounds, len(state.rounds) - 1 + CHECKPOINT_EVERY)
    if limits.max_minutes and state.seconds >= limits.max_minutes * 60:
        limits.max_minutes += state.seconds / 60
