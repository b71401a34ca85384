"""Commands that only read files, and how a run is reported. They do not load Blender."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from ...schemas.errors import LoopError
from ...schemas.parts import Parts
from ...schemas.state import EXIT_CODES, Question, State
from ..run import folder
from .main import Host, Result

WAYS_ON: dict[Question, list[str]] = {
    "plan": ["approve", "reject"],
    "target": ["approve", 'reject --note "..."'],
    "cost_cap": ["resume --max-cost USD", "approve --finish"],
    "unknown_call": ["resume --resend", "approve --finish"],
    "reply": ["resume"],
    "parts": ["approve", "reject"],
    "layout": ["approve", 'reject --note "..."'],
    "edited_export": ["approve", "resume --out DIR", "reject"],
    "spec": ['approve --note "REASON"', "reject"],
}
AT_A_ROUND = ['approve [--note "..."]', "approve --finish", 'reject --note "..."']


def status(args: Namespace, host: Host) -> Result:
    path = folder.find(args.dir or Path(), args.run)
    state = folder.read_state(path)
    if state.status == "running":
        try:
            folder.Lock(path).release()
            state.status, state.exit_reason, state.message = "cancelled", "interrupted", "Its process ended."
        except LoopError:
            pass
    result = report(path, state, host)
    result.code = 0
    return result


def validate(args: Namespace, host: Host) -> Result:
    from ...schemas import published

    name = published.validate(args.file)
    return Result(f"{args.file} is a valid {name} file.", {"status": "done", "format": name})


def summary(path: Path, state: State) -> dict[str, Any]:
    written = state.output and state.output.fingerprint and state.result is not None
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
        "out": str((path / state.output.path).resolve()) if state.output and written else None,
        "warnings": state.warnings,
        "result_round": state.result,
        "rounds": [
            {"round": r.number, "mode": r.mode, "error": r.error, "score": r.total if r.score else None}
            for r in state.rounds
        ],
    }


def _tree(path: Path) -> list[str]:
    lines = []
    for part, depth in Parts.read(path / folder.PARTS).outline():
        size = " x ".join(f"{side:.3g}" for side in part.world_size)
        lines.append(f"{'  ' * (depth + 1)}{part.name}: {part.joint_type}, {size} m")
    return lines


def _is_in_a_batch(path: Path, state: State) -> bool:
    from ..catalogue import purse  # Only now, to keep `status` quick.

    return purse.holding(path, state.id) is not None


def report(path: Path, state: State, host: Host) -> Result:
    data = summary(path, state)
    lines = [f"Run {path}{' (a replay)' * state.replayed}: {state.status.replace('_', ' ')}. {state.message}"]
    lines += [
        f"  {r.headline()}{'  <- result' * (r.number == state.result)}" for r in state.rounds if r.receipt
    ]
    if state.result is not None and state.rounds:
        shown = state.rounds[state.result]
        lines += [f"  Gap: {remark}" for remark in shown.remarks()]
        lines += [f"  Failed check: {check.detail}" for check in shown.failures]
        if shown.receipt and state.target:
            lines.append(f"  Compare {path / 'target.png'} with {path / shown.receipt.path}")
    if state.pause and state.pause.question == "parts":
        lines += [*_tree(path), f"  To change them, edit {path / folder.PARTS} first."]
    lines += [f"  Note: {warning}" for warning in state.warnings]
    lines += [f"  Result: {data['out']}"] * bool(data["out"])
    lines.append(f"  {state.seconds:.0f} s, {state.model_calls} model calls, {state.cost:.2f} USD")
    ways = WAYS_ON.get(state.pause.question, AT_A_ROUND) if state.pause else []
    if state.status in ("failed", "cancelled"):
        ways = ["resume"]
    elif state.status == "checks_fail" and state.pause:
        ways = [f"resume  (after editing {folder.PARTS})", "approve --export-anyway"]
    elif state.status == "done" and state.provider != "none" and state.job == "match":
        ways = ["approve  (for more rounds)", 'reject --note "..."']
    elif state.exit_reason == "cost_cap" and _is_in_a_batch(path, state):
        lines.append("Next: run its batch again with a higher --max-cost")
        ways = ways[1:]
    again = shlex.join(
        [
            str(path),
            *["--provider", state.provider] * (state.provider in ("openai", "replay")),
            *host.repeated,
        ]
    )
    for way in ways:
        verb, _, rest = way.partition(" ")
        lines.append(f"Next: {host.program} {verb} {again} {rest}".rstrip())
    return Result("\n".join(lines), data, 2 if state.exit_reason == "bad_input" else EXIT_CODES[state.status])
