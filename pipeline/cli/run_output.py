"""How the command line describes a run, in words and as JSON. This does not load Blender."""

from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.state import EXIT_CODES, State
from ..asset.run_files import PARTS
from ..report import wording
from ..report.delivery import Delivery, delivery
from ..report.likeness import likeness
from ..report.next_steps import next_steps
from ..runtime.control.status import RunResult
from . import arguments
from .main import Result


@dataclass(frozen=True)
class Invocation:
    """How a command was called, from which the commands that come next are written."""

    program: str
    repeated: list[str] = field(default_factory=list)
    """The options that a later command needs again, since no run folder keeps them."""

    @classmethod
    def of(cls, args: Namespace) -> Self:
        return cls(args.program, arguments.unstored(vars(args)))


def summary(path: Path, state: State, result: Delivery | None) -> dict[str, Any]:
    checks = state.rounds[state.result].checks if state.result is not None and state.rounds else []
    return {
        "run": str(path),
        "status": state.status,
        "exit_reason": state.exit_reason,
        "model_calls": state.model_calls,
        "cost_usd": state.cost,
        "message": state.message,
        "provider": state.provider,
        "replay": state.replayed,
        "seconds": state.seconds,
        "request": str(path / state.pause.about) if state.pause and state.pause.question == "reply" else None,
        "out": str(result.path) if result and result.path.exists() else None,
        "warnings": [*state.warnings, *(result.warnings if result else ())],
        "excused": [check.detail for check in checks if check.is_assumption],
        "likeness": likeness(state),
        "result_round": state.result,
        "rounds": [
            {"round": r.number, "mode": r.mode, "error": r.error, "score": r.total if r.score else None}
            for r in state.rounds
        ],
    }


def _parts_outline(path: Path) -> list[str]:
    lines = []
    for part, depth in Parts.read(path / PARTS).outline():
        size = " x ".join(f"{side:.3g}" for side in part.world_size)
        lines.append(f"{'  ' * (depth + 1)}{part.name} ({part.purpose}): {part.joint_type}, {size} m")
    return lines


def _turn_lines(path: Path, state: State) -> list[str]:
    turn = state.edit.turns[-1]
    lines = [f"  {change}" for change in turn.changes]
    if turn.before and turn.round and (after := state.rounds[turn.round].receipt):
        lines.append(f"  Compare {path / turn.before.path} with {path / after.path}")
    return lines


def _is_in_a_batch(path: Path, state: State) -> bool:
    from ..runtime.calls import budget  # Only now, to keep `status` quick.

    return budget.budget_of(path, state.id) is not None


def opening(path: Path, state: State, result: Delivery | None) -> list[str]:
    replay = " (a replay)" if state.replayed else ""
    ending = f"Run {path}{replay}: {state.status.replace('_', ' ')}. {state.message}"
    return [ending, *(f"  Warning: {warning}" for warning in (result.warnings if result else ()))]


def describe_run(run: RunResult, invocation: Invocation) -> Result:
    path, state = run.folder, run.state
    result = delivery(path, state)
    data, lines = summary(path, state, result), opening(path, state, result)
    if turns := state.edit.turns:
        data["turn"] = turns[-1].model_dump(mode="json", include={"request", "reply", "outcome", "changes"})
        lines += _turn_lines(path, state)
    for round_ in state.rounds:
        if round_.receipt and not turns:
            lines.append(f"  {round_.headline()}{'  <- result' if round_.number == state.result else ''}")
    if state.result is not None and state.rounds:
        shown = state.rounds[state.result]
        if state.match.goal == "look" and shown.summary:
            lines.append(f"  Changed: {shown.summary}")
        lines += [f"  Gap: {remark}" for remark in shown.remarks()]
        lines += [f"  Failed check: {check.detail}" for check in shown.failures]
        lines += [f"  Excused: {sentence}" for sentence in data["excused"]]
        if shown.receipt and state.target:
            lines += wording.plain([wording.likeness_line(data["likeness"])])
            lines.append(f"  Compare {path / 'target.png'} with {path / shown.receipt.path}")
    if state.pause and state.pause.question == "parts":
        lines += [*_parts_outline(path), f"  To change them, edit {path / PARTS} first."]
    lines += [f"  Note: {warning}" for warning in state.warnings]
    if data["out"]:
        lines.append(f"  Result: {data['out']}")
    lines.append(f"  {state.seconds:.0f} s, {state.model_calls} model calls, {state.cost:.2f} USD")
    steps = next_steps(path, state, result, invocation.program, invocation.repeated)
    if state.exit_reason == "cost_cap" and _is_in_a_batch(path, state):
        steps[:1] = ["run its batch again with a higher --max-cost"]
    lines += [f"Next: {step}" for step in steps]
    code = InputError.exit_code if state.exit_reason == "bad_input" else EXIT_CODES[state.status]
    return Result("\n".join(lines), data, code)
