"""The commands that carry a stopped run on, the same on a page as in a terminal."""

from collections.abc import Sequence
from pathlib import Path

from ...agents import command_line
from ...agents.providers import registry
from ...schemas.state import Question, State
from .delivery import Delivery

WAYS_ON: dict[Question, list[str]] = {
    "plan": ["approve", "reject"],
    "target": ["approve", 'reject --note "..."'],
    "cost_cap": ["resume --max-cost USD", "approve --finish"],
    "unknown_call": ["resume --resend", "approve --finish"],
    "reply": ["resume"],
    "parts": ["approve", "reject"],
    "layout": ["approve", 'reject --note "..."'],
    "size": ["reject", "approve", "resume --height METRES"],
    "edited_export": ["approve", "resume --out DIR", "reject"],
    "spec": ['approve --note "REASON"', "reject"],
}
AT_A_ROUND = ['approve [--note "..."]', "approve --finish", 'reject --note "..."']


def next_steps(
    folder: Path,
    state: State,
    result: Delivery | None,
    program: str = "design-loop",
    options: Sequence[str] = (),
) -> list[str]:
    """`options` are those that a later command needs again, since no run folder keeps them."""
    run = command_line.join([str(folder), *registry.resume_option(state.provider), *options])
    steps = []
    for way in _ways_on(state, result):
        verb, _, rest = way.partition(" ")
        steps.append(f"{program} {verb} {run} {rest}".rstrip())
    return steps


def _ways_on(state: State, result: Delivery | None) -> list[str]:
    if state.status in ("failed", "cancelled"):
        return ["resume --max-minutes N" if state.exit_reason == "time_limit" else "resume"]
    if state.status == "checks_fail" and state.pause:
        return ["resume  (after editing parts.json)", "approve --export-anyway"]
    if state.pause and state.pause.question == "size" and state.rounds:  # The critic's size, not a height.
        return ["reject", "approve"]
    if state.pause:
        return WAYS_ON.get(state.pause.question, AT_A_ROUND)
    if result and not result.complete:
        return ["resume"]
    if state.status == "done" and state.has_model and state.job == "match":
        return ["approve  (for more rounds)", 'reject --note "..."']
    return []
