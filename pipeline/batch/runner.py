"""One go at a batch: check all that is left to do, then run it, keeping the summary current."""

import contextlib
import sys
import time
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

from ...schemas.catalogue import CheckOrder, Item, RunOrder
from ...schemas.errors import InputError, LoopError
from ...schemas.state import ASSUMED_BY_YES
from .pools import Cluster, Local
from .storage import Shelf
from .summary import Line, Summary

SECONDS_BETWEEN_SUMMARIES = 10


class _Bar(tqdm):
    monitor_interval = 0  # Its thread may not run in Blender.


class Campaign:
    def __init__(
        self,
        shelf: Shelf,
        items: list[Item],
        options: dict[str, Any],
        log: Callable[[str], None],
        *,
        online: bool,
    ) -> None:
        self.shelf, self.items, self.options, self.log = shelf, items, options, log
        self.summary = Summary(shelf, items)
        self._order = {"base": str(shelf.base), "out": str(shelf.out), "options": options, "online": online}
        # Runs may have gone on since the last time, from the sidebar.
        states = [state for _, state in self.summary.runs.values() if state.status != "running"]
        shelf.purse.settle({state.id: state.cost for state in states})

    def left(self) -> list[Item]:
        affordable = self.shelf.purse.affordable(self.options["max_cost"])
        return [item for item in self.items if not item.problem and self._can_go_on(item, affordable)]

    def _can_go_on(self, item: Item, affordable: set[str]) -> bool:
        if item.name not in self.summary.runs:
            return True
        state = self.summary.runs[item.name][1]
        if self.shelf.replaced(item):
            return True  # The row was changed, and changed back.
        if state.status == "done":
            return not self.summary.lines[item.name].out
        if state.status != "waiting" or not state.pause:
            return state.status not in ("checks_fail", "unmatched") and state.exit_reason != "declined"
        if state.pause.question == "cost_cap":
            return state.id in affordable or self.options["max_cost"] > state.limits.max_cost
        return state.pause.question == "reply" or (
            self.options["yes"] and state.pause.question in ASSUMED_BY_YES
        )

    def check(self, pool: Local | Cluster) -> None:
        """Name every item that cannot work, before anything is spent."""
        if left := self.left():
            [(_, ending)] = pool.run([CheckOrder(items=left, **self._order)])
            if isinstance(ending, LoopError):
                raise ending
            for item in left:
                item.problem = ending.by_name.get(item.name, "")
        faulty = [describe(self.summary.update(item)) for item in self.items if item.problem]
        if len(faulty) == len(self.items):
            raise InputError("\n".join(["No item can run.", *abridged(faulty)]))
        for line in faulty:
            self.log(line)

    def run(self, pool: Local | Cluster) -> None:
        left, written = self.left(), time.monotonic()
        with _Bar(total=len(left), unit="item", disable=None if left else True, smoothing=0) as bar:
            while left:
                for order, ending in pool.run([RunOrder(item=item, **self._order) for item in left]):
                    order.item.problem = str(ending) if isinstance(ending, LoopError) else ""
                    with bar.external_write_mode(sys.stderr):
                        self.log(describe(self.summary.update(order.item)))
                    bar.set_postfix_str(f"{self.shelf.purse.spent():.2f} USD", refresh=False)
                    bar.update()
                    if time.monotonic() > written + SECONDS_BETWEEN_SUMMARIES:
                        with contextlib.suppress(OSError):  # As while a spreadsheet holds the table open.
                            self.summary.write()
                        written = time.monotonic()
                # An item may have been refused money that others had only reserved.
                left = [
                    item for item in self.left() if self.summary.lines[item.name].exit_reason == "cost_cap"
                ]
                bar.total = bar.n + len(left)


def describe(line: Line) -> str:
    row = f" (row {line.row})" if line.row else ""
    return f"{line.name}{row}: {line.status.replace('_', ' ')}. {line.message}".rstrip()


def abridged(lines: list[str], most: int = 20) -> list[str]:
    more = [f"and {len(lines) - most} more"] * (len(lines) > most)
    return [f"  {line}" for line in lines[:most] + more]
