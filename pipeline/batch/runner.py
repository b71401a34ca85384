"""One pass over a batch: check all that is left to do, then run it, keeping the summary current."""

import contextlib
import sys
import time
from collections.abc import Callable

from tqdm import tqdm

from ...schemas.batch import BatchItem, CheckItemsJob, ItemOptions, RunItemJob
from ...schemas.errors import InputError, LoopError
from ...schemas.state import ASSUMED_BY_YES
from .pools import DaskPool, LocalPool
from .store import BatchStore
from .summary import BatchSummary, SummaryRow

SECONDS_BETWEEN_SUMMARIES = 10


class _ProgressBar(tqdm):
    monitor_interval = 0  # Its thread may not run in Blender.


class BatchRunner:
    def __init__(
        self,
        store: BatchStore,
        items: list[BatchItem],
        options: ItemOptions,
        log: Callable[[str], None],
        *,
        online: bool,
    ) -> None:
        self.store, self.items, self.options, self.log = store, items, options, log
        self._cap = options.max_cost or 0
        self.summary = BatchSummary(store, items)
        self._job_fields = {
            "base": str(store.base),
            "out": str(store.out),
            "options": options,
            "online": online,
        }
        # Runs may have gone on since the last time, from the sidebar.
        states = [state for _, state in self.summary.runs.values() if state.status != "running"]
        store.budget.settle({state.id: state.cost for state in states})

    def remaining(self) -> list[BatchItem]:
        affordable = self.store.budget.affordable(self._cap)
        return [item for item in self.items if not item.problem and self._can_go_on(item, affordable)]

    def _can_go_on(self, item: BatchItem, affordable: set[str]) -> bool:
        if item.name not in self.summary.runs:
            return True
        state = self.summary.runs[item.name][1]
        if self.store.replaced(item):
            return True  # The row was changed, and changed back.
        if state.status == "done":
            return not self.summary.rows[item.name].out
        if state.status != "waiting" or not state.pause:
            return state.status not in ("checks_fail", "unmatched") and state.exit_reason != "declined"
        if state.pause.question == "cost_cap":
            return state.id in affordable or self._cap > state.limits.max_cost
        return state.pause.question == "reply" or (
            self.options.yes and state.pause.question in ASSUMED_BY_YES
        )

    def check(self, pool: LocalPool | DaskPool) -> None:
        """Name every item that cannot work, before anything is spent."""
        if left := self.remaining():
            [(_, outcome)] = pool.run([CheckItemsJob(items=left, **self._job_fields)])
            if isinstance(outcome, LoopError):
                raise outcome
            for item in left:
                item.problem = outcome.by_name.get(item.name, "")
        faulty = [describe(self.summary.update(item)) for item in self.items if item.problem]
        if len(faulty) == len(self.items):
            raise InputError("\n".join(["No item can run.", *abridged(faulty)]))
        for line in faulty:
            self.log(line)

    def run(self, pool: LocalPool | DaskPool) -> None:
        left, written = self.remaining(), time.monotonic()
        with _ProgressBar(total=len(left), unit="item", disable=None if left else True, smoothing=0) as bar:
            while left:
                for job, outcome in pool.run([RunItemJob(item=item, **self._job_fields) for item in left]):
                    job.item.problem = str(outcome) if isinstance(outcome, LoopError) else ""
                    with bar.external_write_mode(sys.stderr):
                        self.log(describe(self.summary.update(job.item)))
                    bar.set_postfix_str(f"{self.store.budget.spent():.2f} USD", refresh=False)
                    bar.update()
                    if time.monotonic() > written + SECONDS_BETWEEN_SUMMARIES:
                        with contextlib.suppress(OSError):  # As while a spreadsheet holds the table open.
                            self.summary.write()
                        written = time.monotonic()
                # An item may have been refused money that others had only reserved.
                left = [
                    item
                    for item in self.remaining()
                    if self.summary.rows[item.name].exit_reason == "cost_cap"
                ]
                bar.total = bar.n + len(left)


def describe(row: SummaryRow) -> str:
    number = f" (row {row.row})" if row.row else ""
    return f"{row.name}{number}: {row.status.replace('_', ' ')}. {row.message}".rstrip()


def abridged(lines: list[str], most: int = 20) -> list[str]:
    more = [f"and {len(lines) - most} more"] if len(lines) > most else []
    return [f"  {line}" for line in lines[:most] + more]
