"""Carrying out a `BatchRequest`. This process does not load Blender."""

import contextlib
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from ...schemas.base import full_path
from ...schemas.batch import BatchIndex, BatchItem, BatchRequest, BatchSettings, ItemOptions
from ...schemas.errors import InputError, LoopError
from ..api import Host
from ..runtime import interrupts
from ..runtime.storage import outputs
from . import folder_names, items, pools
from .runner import BatchRunner
from .store import BatchStore
from .summary import TABLE, BatchSummary

MOST_JOBS_BY_DEFAULT = 4
STOPPING = "Stopping, once the replies that are on their way have come. Press Ctrl+C again to drop them."


@dataclass(frozen=True)
class BatchResult:
    summary: BatchSummary | None
    """None if it was interrupted before any item was started."""
    interrupted: bool


def run_batch(request: BatchRequest, host: Host) -> BatchResult:
    if request.jobs is not None and request.jobs < 1:
        raise InputError("--jobs must be at least 1.")
    outputs.check_folder(request.out)
    store = BatchStore(full_path(request.dir or request.out), full_path(request.out))
    if not store.home.exists() and (store.out / TABLE).exists():
        raise InputError(
            f"{request.out / TABLE} is not this batch's: choose another --out, or the earlier --dir."
        )
    listed = items.found_in(request.source.absolute(), host.log)
    with _locked(store):
        stored = store.read_index()
        stored.settings = _settings(
            stored, outputs.relative(store.out, request.source), listed, request, host
        )
        listed = items.completed(listed, stored.settings, host.log)
        stored.places = [place for place in stored.places if store.is_used(place)]
        for sentence in folder_names.assign(listed, stored.places, store.out, store.has_paid):
            host.log(sentence)
        runner = BatchRunner(
            store, listed, _item_options(request, stored.settings), host.log, online=host.online
        )
        interrupted = False
        try:
            with _pool(request, host, store) as pool:
                runner.check(pool)
                stored.write(store.index)
                store.budget.limit(stored.settings.max_cost, stored.settings.rate)
                runner.run(pool)
        except KeyboardInterrupt:
            if not store.index.exists():
                return BatchResult(None, interrupted=True)
            interrupted = True
            runner.summary = BatchSummary(store, listed)
        runner.summary.write()
        return BatchResult(runner.summary, interrupted)


def _item_options(request: BatchRequest, settings: BatchSettings) -> ItemOptions:
    """With absolute paths, since an item's process may have another working folder."""
    return ItemOptions.from_options(
        vars(request) | settings.model_dump(),
        dir=None,
        replay_from=request.replay_from and str(full_path(Path(request.replay_from))),
        catalog=request.catalog and str(full_path(Path(request.catalog))),
    )


def _settings(
    stored: BatchIndex, source: str, listed: list[BatchItem], request: BatchRequest, host: Host
) -> BatchSettings:
    """What is given now, over what this source had before."""
    if not stored.places:
        earlier = {"max_cost": host.defaults.get("max_cost")}
    else:
        own = stored.by_source.get(source) or (
            stored.settings if _is_renamed(stored, listed) else BatchSettings()
        )
        earlier = own.model_dump() | stored.settings.model_dump(include={"max_cost", "rate"})
    chosen = {
        name: value
        for name, value in vars(request).items()
        if name in BatchSettings.model_fields and value is not None
    }
    stored.by_source[source] = BatchSettings.parse(earlier | chosen, source="Options")
    return stored.by_source[source]


def _is_renamed(stored: BatchIndex, listed: list[BatchItem]) -> bool:
    """Whether a new source is the last one under another name: with its options, it has some of its items."""
    again = items.completed([item.model_copy() for item in listed], stored.settings, lambda _: None)
    known = {(place.label, place.digest) for place in stored.places}
    return any((folder_names.label_of(item), item.digest) in known for item in again)


@contextlib.contextmanager
def _locked(store: BatchStore) -> Iterator[None]:
    made = [path for path in (store.home, *store.home.parents) if not path.exists()]
    store.home.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(store.home / "batch.lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise LoopError(f"Another batch is writing to {store.out}.") from None
    try:
        yield
    finally:
        lock.release()
        if made and not store.index.exists():  # It never got going.
            shutil.rmtree(store.home, ignore_errors=True)
            with contextlib.suppress(OSError):
                for path in made[1:]:
                    path.rmdir()


@contextlib.contextmanager
def _pool(request: BatchRequest, host: Host, store: BatchStore) -> Iterator[pools.LocalPool | pools.DaskPool]:
    pool: pools.LocalPool | pools.DaskPool
    if request.scheduler:
        pool = pools.DaskPool(store.home, request.jobs, request.scheduler, host.log)
    else:
        jobs = request.jobs or min(os.cpu_count() or 1, MOST_JOBS_BY_DEFAULT)
        pool = pools.LocalPool(store.home, jobs, host.defaults, _devices())
    try:
        # Blender has a handler of its own.
        with interrupts.handled_by(signal.default_int_handler), contextlib.closing(pool):
            try:
                yield pool
            except KeyboardInterrupt:
                host.log(STOPPING)
                raise
    finally:
        for scratch in store.home.glob(f"{pools.SCRATCH}*"):  # Those of processes that were killed.
            shutil.rmtree(scratch, ignore_errors=True)


def _devices() -> dict[str, Any]:
    if "bpy" not in sys.modules:
        return {}
    from ..blender.render import devices

    return devices.chosen()
