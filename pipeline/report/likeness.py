"""Whether a result looks like its image. No check says so: checks are about meshes, joints and the spec."""

from typing import Literal

from ...schemas.critique import PASS_SCORE
from ...schemas.scorecard import Likeness
from ...schemas.state import Round, State
from ...schemas.verdicts import PASS_MARK

Tone = Literal["good", "neutral", "warn", "bad"]


def shown_round(state: State) -> Round | None:
    return state.rounds[state.current if state.result is None else state.result] if state.rounds else None


def likeness(state: State) -> Likeness:
    if state.exit_reason == "target_differs":
        return "target_differs"
    if state.target is None and state.job == "asset":
        return "no_image"
    if (shown := shown_round(state)) is None:
        return "not_judged"
    if shown.rejected:
        return "gaps_left"
    if not state.has_model and state.job == "match":
        if shown.quality is None:
            return "not_judged"
        return "good_match" if shown.quality.level == "good" else "partial_match"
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
