"""`batch`: a folder of photos or a table, several items at once. This process does not load Blender."""

from argparse import Namespace
from collections import Counter
from collections.abc import Set
from dataclasses import asdict
from pathlib import Path

from ...agents import command_line
from ...agents.providers import registry
from ...schemas.batch import BatchRequest
from ...schemas.state import ASSUMED_BY_YES, EXIT_CODES, Status
from ..api import Host
from ..batch.launch import run_batch
from ..batch.runner import abridged, describe
from ..batch.summary import SHEET, TABLE, BatchSummary
from ..report import wording
from . import arguments
from .main import Result

WORST_FIRST: tuple[Status, ...] = ("failed", "cancelled", "checks_fail", "unmatched", "waiting", "done")


def batch(args: Namespace, host: Host) -> Result:
    result = run_batch(BatchRequest.from_options(vars(args)), host)
    if result.summary is None:
        return Result(
            "Cancelled before any item was started.", {"status": "cancelled"}, EXIT_CODES["cancelled"]
        )
    return _describe(result.summary, args, interrupted=result.interrupted)


def _describe(summary: BatchSummary, args: Namespace, *, interrupted: bool) -> Result:
    store, counts, rows = summary.store, summary.counts(), [*summary.rows.values()]
    status: Status = "cancelled" if interrupted else next((s for s in WORST_FIRST if counts[s]), "cancelled")
    unfinished = sorted((row for row in rows if row.status != "done"), key=lambda x: x.status != "failed")
    message = ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in counts.most_common()) + "."
    calls, spent = sum(row.model_calls for row in rows), store.budget.spent()
    text = [f"Batch {store.out}: {message}", *abridged([*map(describe, unfinished)])]
    likenesses = Counter(row.likeness for row in rows if row.status == "done")
    if found := [f"{n} {wording.LIKENESS[name][0]}" for name, n in likenesses.most_common() if name]:
        text.append(f"  Likeness of those done: {', '.join(found)}")
    text.append(f"  {calls} model calls, {spent:.2f} of {store.budget.read().cap:.2f} USD")
    text.append(f"  Summary: {store.out / SHEET} and {TABLE}")
    text += [
        f"Next: {step}" for step in _next_steps({row.exit_reason for row in unfinished}, store.base, args)
    ]
    data = {
        "run": str(store.out),
        "status": status,
        "exit_reason": next((row.exit_reason for row in unfinished if row.status == status), None),
        "model_calls": calls,
        "cost_usd": spent,
        "message": message,
        "summary": str(store.out / TABLE),
        "items": [asdict(row) for row in rows],
    }
    return Result("\n".join(text), data, EXIT_CODES[status])


def _next_steps(reasons: Set[str | None], base: Path, args: Namespace) -> list[str]:
    """What to do about items that stopped for these reasons."""
    provider = registry.resume_option(args.provider) if args.provider else []
    place = command_line.join(["--dir", str(base)])
    single = f"{place} {command_line.join([*provider, *arguments.unstored(vars(args))])}".rstrip()
    ways: dict[str, Set[str | None]] = {
        f"run this again with --yes, or for one item: {args.program} approve NAME {single}": ASSUMED_BY_YES,
        "run this again with a higher --max-cost": {"cost_cap"},
        f"correct a questioned height, or for one item: {args.program} approve NAME {single} to resize it, "
        "or reject to keep its size": {"size"},
        "answer the requests, and run this again": {"reply"},
        f"to see what an item needs: {args.program} status NAME {place}": (
            reasons - ASSUMED_BY_YES - {"cost_cap", "size", "reply", "error", "bad_input", "cancelled", None}
        ),
        "run this again, which does only what is left": {"error", "bad_input", "cancelled", None},
    }
    return [way for way, when in ways.items() if reasons & when]
