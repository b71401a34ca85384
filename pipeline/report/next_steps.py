"""The commands that carry a stopped run on, the same on a page as in a terminal."""

from collections.abc import Sequence
from pathlib import Path

from ...agents import command_line
from ...agents.providers import registry
from ...schemas.state import Question, State
from .delivery import Delivery
from .job_description import describe

ANSWERS: dict[Question, list[str]] = {
    "plan": ["approve", "reject"],
    "cost_cap": ["resume --max-cost USD", "approve --finish"],
    "unknown_call": ["resume --resend", "approve --finish"],
    "reply": ["resume"],
    "spec": ['approve --note "REASON"', "reject"],
}
"""For the questions that every job can ask. A job's description has those for its own."""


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
    for command in _commands(state, result):
        verb, _, rest = command.partition(" ")
        steps.append(f"{program} {verb} {run} {rest}".rstrip())
    return steps


def _commands(state: State, result: Delivery | None) -> list[str]:
    if state.status in ("failed", "cancelled"):
        return ["resume --max-minutes N" if state.exit_reason == "time_limit" else "resume"]
    if state.pause and state.pause.question in ANSWERS:
        return ANSWERS[state.pause.question]
    if not state.pause and result and not result.complete:
        return ["resume"]
    return describe(state).next_commands(state)
