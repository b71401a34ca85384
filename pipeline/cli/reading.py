"""Commands that only read files, and how a run is reported. They do not load Blender."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ...schemas.errors import LoopError
from ...schemas.parts import Parts
from ...schemas.state import EXIT_CODES, State
from ..asset.run_files import PARTS
from ..report import wording
from ..report.delivery import Delivery, delivery
from ..report.likeness import likeness
from ..report.next_steps import next_steps
from ..runtime import folder
from .main import Host, Result


def current_state(path: Path) -> State:
    """A run whose process was killed still says that it is running."""
    state = folder.read_state(path)
    if state.status == "running":
        try:
            folder.Lock(path).release()
            state.status, state.exit_reason, state.message = "cancelled", "interrupted", "Its process ended."
        except LoopError:
            pass
    return state


def status(args: Namespace, host: Host) -> Result:
    path = folder.find(args.dir or Path(), args.run)
    result = report(path, current_state(path), host)
    result.code = 0
    return result


def validate(args: Namespace, host: Host) -> Result:
    from ...schemas import published

    name = published.validate(args.file)
    return Result(f"{args.file} is a valid {name} file.", {"status": "done", "format": name})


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


def _tree(path: Path) -> list[str]:
    lines = []
    for part, depth in Parts.read(path / PARTS).outline():
        size = " x ".join(f"{side:.3g}" for side in part.world_size)
        lines.append(f"{'  ' * (depth + 1)}{part.name} ({part.purpose}): {part.joint_type}, {size} m")
    return lines


def _is_in_a_batch(path: Path, state: State) -> bool:
    from ..batch import budget  # Only now, to keep `status` quick.

    return budget.holding(path, state.id) is not None


def opening(path: Path, state: State, result: Delivery | None) -> list[str]:
    replay = " (a replay)" if state.replayed else ""
    ending = f"Run {path}{replay}: {state.status.replace('_', ' ')}. {state.message}"
    return [ending, *(f"  Warning: {warning}" for warning in (result.warnings if result else ()))]


def report(path: Path, state: State, host: Host) -> Result:
    result = delivery(path, state)
    data, lines = summary(path, state, result), opening(path, state, result)
    lines += [
        f"  {r.headline()}{'  <- result' * (r.number == state.result)}" for r in state.rounds if r.receipt
    ]
    if state.result is not None and state.rounds:
        shown = state.rounds[state.result]
        lines += [f"  Gap: {remark}" for remark in shown.remarks()]
        lines += [f"  Failed check: {check.detail}" for check in shown.failures]
        lines += [f"  Excused: {sentence}" for sentence in data["excused"]]
        if shown.receipt and state.target:
            lines += wording.plain([wording.likeness_line(data["likeness"])])
            lines.append(f"  Compare {path / 'target.png'} with {path / shown.receipt.path}")
    if state.pause and state.pause.question == "parts":
        lines += [*_tree(path), f"  To change them, edit {path / PARTS} first."]
    lines += [f"  Note: {warning}" for warning in state.warnings]
    lines += [f"  Result: {data['out']}"] * bool(data["out"])
    lines.append(f"  {state.seconds:.0f} s, {state.model_calls} model calls, {state.cost:.2f} USD")
    steps = next_steps(path, state, result, host.program, host.repeated)
    if state.exit_reason == "cost_cap" and _is_in_a_batch(path, state):
        steps[:1] = ["run its batch again with a higher --max-cost"]
    lines += [f"Next: {step}" for step in steps]
    return Result("\n".join(lines), data, 2 if state.exit_reason == "bad_input" else EXIT_CODES[state.status])
