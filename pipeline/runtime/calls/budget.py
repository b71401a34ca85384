"""One cost cap and one rate limit for all of a batch's processes and machines, in a locked file."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from ....schemas.batch import BudgetLedger

BATCHES = ".batches"
"""Beside the runs, in `.blender-loop/`."""
FILE = "purse.json"
ROUNDING_USD = 1e-9
LOCK_SECONDS = 150
"""The lock is held for milliseconds. This outlasts a holder that hangs, until its watchdog stops it."""


class BatchBudget:
    """A `SharedBudget`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE

    def read(self) -> BudgetLedger:
        with self._locked():
            return self._stored()

    def _locked(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self.path.with_suffix(".lock"), timeout=LOCK_SECONDS)

    def _stored(self) -> BudgetLedger:
        return BudgetLedger.read(self.path) if self.path.exists() else BudgetLedger()

    @contextlib.contextmanager
    def _opened(self) -> Iterator[BudgetLedger]:
        with self._locked():
            ledger = self._stored()
            yield ledger
            ledger.write(self.path)

    def limit(self, cap: float, rate: float | None) -> None:
        with self._opened() as ledger:
            if rate != ledger.rate:
                ledger.next_call = 0
            ledger.cap, ledger.rate = cap, rate

    def reserve(self, run_id: str, total: float) -> bool:
        with self._opened() as ledger:
            granted = _fits(ledger, run_id, total, ledger.cap - sum(ledger.spent.values()))
            if granted:
                ledger.spent[run_id] = total
                ledger.refused.pop(run_id, None)
            else:
                ledger.refused[run_id] = total
        return granted

    def settle(self, costs: dict[str, float]) -> None:
        """Record what runs that have stopped did spend, even if that is over the cap."""
        with self._opened() as ledger:
            ledger.spent |= costs

    def turn(self) -> float:
        with self._opened() as ledger:
            now = time.time()
            wait = max(ledger.next_call - now, 0)
            ledger.next_call = now + wait + 60 / ledger.rate if ledger.rate else 0
        return wait

    def spent(self) -> float:
        return round(sum(self.read().spent.values()), 6)

    def affordable(self, cap: float) -> set[str]:
        """The refused runs that would now be granted: the cap has risen, or others have given money back."""
        ledger = self.read()
        room = cap - sum(ledger.spent.values())
        return {run_id for run_id, total in ledger.refused.items() if _fits(ledger, run_id, total, room)}


def _fits(ledger: BudgetLedger, run_id: str, total: float, room: float) -> bool:
    return total - ledger.spent.get(run_id, 0) <= max(room, 0) + ROUNDING_USD


def budget_of(run: Path, run_id: str) -> BatchBudget | None:
    """The budget of the batch that started a run, if one did."""
    budgets = (BatchBudget(path.parent) for path in run.parent.parent.glob(f"{BATCHES}/*/{FILE}"))
    return next((budget for budget in budgets if run_id in budget.read().spent), None)
