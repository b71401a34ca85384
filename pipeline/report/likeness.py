"""Whether a result looks like its image. No check says so: checks are about meshes, joints and the spec."""

from typing import Literal

from ...schemas.critique import PASS_SCORE
from ...schemas.scorecard import Likeness
from ...schemas.state import Round, State
from ...schemas.verdicts import PASS_MARK
from .job_description import describe

Tone = Literal["good", "neutral", "warn", "bad"]


def shown_round(state: State) -> Round | None:
    return state.rounds[state.current if state.result is None else state.result] if state.rounds else None


def likeness(state: State) -> Likeness:
    return describe(state).likeness(state, shown_round(state))


def judged_likeness(shown: Round | None) -> Likeness:
    """By the opinions of the user and the run's critic."""
    if shown is None:
        return "not_judged"
    if shown.rejected:
        return "gaps_left"
    if shown.score:
        return "judged_alike" if shown.total >= (PASS_SCORE if shown.critique else PASS_MARK) else "gaps_left"
    if shown.gaps is None:
        return "not_judged"
    return "gaps_left" if shown.gaps else "judged_alike"


def tone(status: str, found: Likeness | None) -> Tone:
    """How to colour an ending. Success is shown only for a result that is like its image, or has none."""
    if status in ("failed", "checks_fail", "unmatched"):
        return "bad"
    if status != "done" or found in ("partial_match", "gaps_left"):
        return "warn"
    return "neutral" if found == "not_judged" else "good"
