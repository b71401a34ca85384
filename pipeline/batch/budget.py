"""One cost cap and one rate limit for all of a batch's processes and machines, in a locked file."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from ...schemas.catalogue import Accounts

BATCHES = ".batches"
"""Beside the runs, in `.blender-loop/`."""
FILE = "purse.json"
LOCK_SECONDS = 150
"""The lock is held for milliseconds. This outlasts a holder that hangs, until its watchdog stops it."""


class Budget:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE

    def read(self) -> Accounts:
        with self._locked():
            return self._stored()

    def _locked(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self.path.with_suffix(".lock"), timeout=LOCK_SECONDS)

    def _stored(self) -> Accounts:
        return Accounts.read(self.path) if self.path.exists() else Accounts()

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Accounts]:
        with self._locked():
            yield (accounts := self._stored())
            accounts.write(self.path)

    def limit(self, cap: float, rate: float | None) -> None:
        with self._opened() as accounts:
            accounts.next_call *= rate == accounts.rate
            accounts.cap, accounts.rate = cap, rate

    def reserve(self, run_id: str, total: float) -> bool:
        with self._opened() as accounts:
            if granted := _fits(accounts, run_id, total, accounts.cap - sum(accounts.spent.values())):
                accounts.spent[run_id] = total
                accounts.refused.pop(run_id, None)
            else:
                accounts.refused[run_id] = total
        return granted

    def settle(self, costs: dict[str, float]) -> None:
        """Record what runs that have stopped did spend, even if that is over the cap."""
        with self._opened() as accounts:
            accounts.spent |= costs

    def turn(self) -> float:
        with self._opened() as accounts:
            now = time.time()
            wait = max(accounts.next_call - now, 0)
            accounts.next_call = now + wait + 60 / accounts.rate if accounts.rate else 0
        return wait

    def spent(self) -> float:
        return round(sum(self.read().spent.values()), 6)

    def affordable(self, cap: float) -> set[str]:
        """The refused runs that would now be granted: the cap has risen, or others have given money back."""
        accounts = self.read()
        room = cap - sum(accounts.spent.values())
        return {run_id for run_id, total in accounts.refused.items() if _fits(accounts, run_id, total, room)}


def _fits(accounts: Accounts, run_id: str, total: float, room: float) -> bool:
    return total - accounts.spent.get(run_id, 0) <= max(room, 0) + 1e-9


def holding(run: Path, run_id: str) -> Budget | None:
    """The purse of the batch that started a run, if one did."""
    purses = (Budget(path.parent) for path in run.parent.parent.glob(f"{BATCHES}/*/{FILE}"))
    return next((purse for purse in purses if run_id in purse.read().spent), None)
