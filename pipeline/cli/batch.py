"""`batch`: a folder of photos or a table, several items at once. This process does not load Blender."""

import contextlib
import os
import shutil
import signal
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock

from ...agents import command_line
from ...agents.providers import registry
from ...schemas.base import full_path
from ...schemas.catalogue import Batch, Item, Settings
from ...schemas.errors import InputError, LoopError
from ...schemas.state import ASSUMED_BY_YES, EXIT_CODES, Status
from ..batch import folder_names, items, pools
from ..batch.runner import Campaign, abridged, describe
from ..batch.storage import Shelf
from ..batch.summary import SHEET, TABLE, Summary
from ..report import wording
from ..runtime import interrupts, outputs
from .main import Host, Result, log

OWN = ("command", "source", "out", "dir", "json", "jobs", "scheduler")
"""The options that are not handed on to each item."""
MOST_JOBS_BY_DEFAULT = 4
STOPPING = "Stopping, once the replies that are on their way have come. Press Ctrl+C again to drop them."
WORST_FIRST: tuple[Status, ...] = ("failed", "cancelled", "checks_fail", "unmatched", "waiting", "done")


def batch(args: Namespace, host: Host) -> Result:
    if args.jobs is not None and args.jobs < 1:
        raise InputError("--jobs must be at least 1.")
    outputs.check_folder(args.out)
    shelf = Shelf(full_path(args.dir or args.out), full_path(args.out))
    if not shelf.home.exists() and (shelf.out / TABLE).exists():
        raise InputError(
            f"{args.out / TABLE} is not this batch's: choose another --out, or the earlier --dir."
        )
    listed = items.found_in(args.source.absolute(), log)
    given = {name: value for name, value in vars(args).items() if name not in OWN}
    given |= {name: str(full_path(Path(given[name]))) for name in ("replay_from", "catalog") if given[name]}
    with _alone(shelf):
        stored = shelf.batch()
        stored.settings = _settings(stored, outputs.relative(shelf.out, args.source), listed, given, host)
        listed = items.completed(listed, stored.settings, log)
        stored.places = [place for place in stored.places if shelf.is_used(place)]
        for sentence in folder_names.assign(listed, stored.places, shelf.out, shelf.has_paid):
            log(sentence)
        campaign = Campaign(shelf, listed, given | stored.settings.model_dump(), log, online=host.online)
        interrupted = False
        try:
            with _pool(args, host, shelf) as pool:
                campaign.check(pool)
                stored.write(shelf.index)
                shelf.purse.limit(stored.settings.max_cost, stored.settings.rate)
                campaign.run(pool)
        except KeyboardInterrupt:
            if not shelf.index.exists():
                return Result(
                    "Cancelled before any item was started.", {"status": "cancelled"}, EXIT_CODES["cancelled"]
                )
            interrupted = True
            campaign.summary = Summary(shelf, listed)
        campaign.summary.write()
        return _result(campaign.summary, args, host, interrupted=interrupted)


def _settings(stored: Batch, source: str, listed: list[Item], given: dict[str, Any], host: Host) -> Settings:
    """What is given now, over what this source had before."""
    if not stored.places:
        earlier = {"max_cost": host.preferences.get("max_cost")}
    else:
        own = stored.by_source.get(source) or (stored.settings if _is_renamed(stored, listed) else Settings())
        earlier = own.model_dump() | stored.settings.model_dump(include={"max_cost", "rate"})
    chosen = {name: given[name] for name in Settings.model_fields if given[name] is not None}
    stored.by_source[source] = Settings.parse(earlier | chosen, source="Options")
    return stored.by_source[source]


def _is_renamed(stored: Batch, listed: list[Item]) -> bool:
    """Whether a new source is the last one under another name: with its options, it has some of its items."""
    again = items.completed([item.model_copy() for item in listed], stored.settings, lambda _: None)
    known = {(place.label, place.digest) for place in stored.places}
    return any((folder_names.label_of(item), item.digest) in known for item in again)


@contextlib.contextmanager
def _alone(shelf: Shelf) -> Iterator[None]:
    made = [path for path in (shelf.home, *shelf.home.parents) if not path.exists()]
    shelf.home.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(shelf.home / "batch.lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise LoopError(f"Another batch is writing to {shelf.out}.") from None
    try:
        yield
    finally:
        lock.release()
        if made and not shelf.index.exists():  # It never got going.
            shutil.rmtree(shelf.home, ignore_errors=True)
            with contextlib.suppress(OSError):
                for path in made[1:]:
                    path.rmdir()


@contextlib.contextmanager
def _pool(args: Namespace, host: Host, shelf: Shelf) -> Iterator[pools.Local | pools.Cluster]:
    pool: pools.Local | pools.Cluster
    if args.scheduler:
        pool = pools.Cluster(shelf.home, args.jobs, args.scheduler, log)
    else:
        jobs = args.jobs or min(os.cpu_count() or 1, MOST_JOBS_BY_DEFAULT)
        pool = pools.Local(shelf.home, jobs, host.preferences, _devices())
    try:
        # Blender has a handler of its own.
        with interrupts.handled_by(signal.default_int_handler), contextlib.closing(pool):
            try:
                yield pool
            except KeyboardInterrupt:
                log(STOPPING)
                raise
    finally:
        for scratch in shelf.home.glob(f"{pools.SCRATCH}*"):  # Those of processes that were killed.
            shutil.rmtree(scratch, ignore_errors=True)


def _devices() -> dict[str, Any]:
    if "bpy" not in sys.modules:
        return {}
    from ..blender.render import devices

    return devices.chosen()


def _result(summary: Summary, args: Namespace, host: Host, *, interrupted: bool) -> Result:
    shelf, counts, lines = summary.shelf, summary.counts(), [*summary.lines.values()]
    status: Status = "cancelled" if interrupted else next((s for s in WORST_FIRST if counts[s]), "cancelled")
    open_lines = sorted((line for line in lines if line.status != "done"), key=lambda x: x.status != "failed")
    reasons = {line.exit_reason for line in open_lines}
    message = ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in counts.most_common()) + "."
    calls, spent = sum(line.model_calls for line in lines), shelf.purse.spent()
    text = [f"Batch {shelf.out}: {message}", *abridged([*map(describe, open_lines)])]
    likenesses = Counter(line.likeness for line in lines if line.status == "done")
    if found := [f"{n} {wording.LIKENESS[name][0]}" for name, n in likenesses.most_common() if name]:
        text.append(f"  Likeness of those done: {', '.join(found)}")
    text.append(f"  {calls} model calls, {spent:.2f} of {shelf.purse.read().cap:.2f} USD")
    text.append(f"  Summary: {shelf.out / SHEET} and {TABLE}")
    provider = registry.resume_option(args.provider) if args.provider else []
    place = command_line.join(["--dir", str(shelf.base)])
    single = f"{place} {command_line.join([*provider, *host.repeated])}".rstrip()
    ways: dict[str, Set[str | None]] = {
        f"run this again with --yes, or for one item: {host.program} approve NAME {single}": ASSUMED_BY_YES,
        "run this again with a higher --max-cost": {"cost_cap"},
        f"correct a questioned height, or for one item: {host.program} approve NAME {single} to resize it, "
        "or reject to keep its size": {"size"},
        "answer the requests, and run this again": {"reply"},
        f"to see what an item needs: {host.program} status NAME {place}": (
            reasons - ASSUMED_BY_YES - {"cost_cap", "size", "reply", "error", "bad_input", "cancelled", None}
        ),
        "run this again, which does only what is left": {"error", "bad_input", "cancelled", None},
    }
    text += [f"Next: {way}" for way, when in ways.items() if reasons & when]
    data = {
        "run": str(shelf.out),
        "status": status,
        "exit_reason": next((line.exit_reason for line in open_lines if line.status == status), None),
        "model_calls": calls,
        "cost_usd": spent,
        "message": message,
        "summary": str(shelf.out / TABLE),
        "items": [asdict(line) for line in lines],
    }
    return Result("\n".join(text), data, EXIT_CODES[status])
