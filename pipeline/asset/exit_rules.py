"""When the critic loop ends, and on which round. Pure functions of the run's state."""

from ...schemas.critique import PASS_SCORE
from ...schemas.state import Round, State

MAX_ROUNDS = 6
PATIENCE = 2
"""Rounds in a row that may bring no gain."""


def current_rounds(state: State) -> list[Round]:
    """The rounds made from the parts as they are now. Editing `parts.json` starts again from round 0."""
    start = max(round_.number for round_ in state.rounds if round_.parent == 0)
    return state.rounds[start:]


def best(state: State) -> Round:
    return max(current_rounds(state), key=lambda round_: (not round_.rejected, round_.passes, round_.total))


def ending(state: State) -> tuple[str, str] | None:
    """The exit reason and its sentence, or None to go on."""
    if not state.has_critic:
        return "one_round", "The asset is built."
    last = state.rounds[-1]
    last_rejected = max(
        (int(d.about) for d in state.decisions if (d.question, d.answer) == ("layout", "reject")), default=0
    )
    recent = [round_ for round_ in current_rounds(state) if round_.number > last_rejected]
    if not recent:
        return None
    if last.total >= PASS_SCORE and last.passes:
        return "score", f"The critic gives {last.total:g}/100."
    if last.number - max(best(state).number, last_rejected) >= PATIENCE:
        return "no_gain", f"{PATIENCE} rounds brought no gain."
    if len(recent) >= (limit := min(MAX_ROUNDS, state.limits.max_rounds)):
        return "round_limit", f"The limit of {limit} rounds is reached."
    return None
