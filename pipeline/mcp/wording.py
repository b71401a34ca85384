"""What the tools tell the agent."""

from collections.abc import Sequence
from pathlib import Path

from ...schemas.checks import Check, tally
from ...schemas.state import State
from ...schemas.transactions import Diff

MOST_LISTED = 40
AGENTS_QUESTIONS = ("checkpoint", "stalled", "slow", "result", "parts", "layout")
"""Those that an agent may answer. The rest are about money, consent or the spec, and are the user's."""
FOR_THE_USER = "Only the user can answer this: in Blender's sidebar, or on a file with `design-loop approve`."


def listed(lines: Sequence[str]) -> list[str]:
    more = [f"And {len(lines) - MOST_LISTED} more."] if len(lines) > MOST_LISTED else []
    return [*lines[:MOST_LISTED], *more]


def diff_lines(diff: Diff) -> list[str]:
    return [
        *listed([f"Created {name}" for name in diff.created]),
        *listed([f"Changed {c.property} of {c.subject}: {c.before} -> {c.after}" for c in diff.changed]),
        *listed([f"Deleted {name}" for name in diff.deleted]),
    ]


def diff_tally(diff: Diff) -> str:
    counts = {
        "created": len(diff.created),
        "changed": len({change.subject for change in diff.changed} - set(diff.created)),
        "deleted": len(diff.deleted),
    }
    return ", ".join(f"{count} {verb}" for verb, count in counts.items() if count) or "applied"


def check_lines(checks: list[Check]) -> list[str]:
    faults = sorted((check for check in checks if check.detail), key=lambda check: not check.blocks)
    found = [f"{'Fails' if check.blocks else 'Note'}: {check.subject}: {check.detail}" for check in faults]
    return [f"{tally(checks)}.", *listed(found)]


def run_lines(folder: Path, state: State) -> list[str]:
    """Of a run that has stopped. The first says how it ended."""
    lines = [state.message, f"Status: {state.status} ({state.exit_reason}). Its folder is {folder}."]
    for round_ in state.rounds:
        lines.append(round_.headline() + (" <- the result" if round_.number == state.result else ""))
    if state.result is not None and state.rounds:
        result = state.rounds[state.result]
        lines += [result.summary] if result.summary else []
        lines += listed([f"Gap: {remark}" for remark in result.remarks()])
        lines += listed([f"Failed check: {check.detail}" for check in result.failures])
    lines += listed([f"Note: {warning}" for warning in state.warnings])
    if state.has_model:
        lines.append(f"{state.model_calls} model calls have cost {state.cost:.2f} USD.")
    if state.pause and state.pause.question != "reply":
        lines.append("Use answer_run." if state.pause.question in AGENTS_QUESTIONS else FOR_THE_USER)
    return lines
