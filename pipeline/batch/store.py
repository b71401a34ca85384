"""Where a batch keeps things: a folder of results for each item, and which runs were started for it."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from ...schemas.batch import BatchIndex, BatchItem, ItemRuns, ResultFolder, StartedRun
from ...schemas.state import State
from ..report.integrity import output_changes
from ..runtime.calls.budget import BATCHES, BatchBudget
from ..runtime.storage import folder, outputs


class BatchStore:
    """`base` holds `.blender-loop/`, `out` the results, and `home` the batch's own records."""

    def __init__(self, base: Path, out: Path) -> None:
        self.base, self.out = base, out
        key = hashlib.sha256(outputs.relative(base, out).encode()).hexdigest()[:8]
        self.home = base / folder.ROOT / BATCHES / key
        self.budget = BatchBudget(self.home)
        self.index = self.home / "batch.json"

    def read_index(self) -> BatchIndex:
        return BatchIndex.read(self.index) if self.index.exists() else BatchIndex()

    def result(self, item: BatchItem) -> Path:
        place = self.out / item.name
        return place / f"{item.name}.blend" if item.command == "match" else place

    def _record(self, item: BatchItem | ResultFolder) -> Path:
        return self.home / "items" / f"{item.name}.json"

    def lock(self, item: BatchItem) -> filelock.BaseFileLock:
        return filelock.FileLock(self._record(item).with_suffix(".lock"))

    def _started(self, item: BatchItem | ResultFolder) -> list[StartedRun]:
        return ItemRuns.read(self._record(item)).runs if self._record(item).exists() else []

    def remember(self, item: BatchItem, path: Path, state: State) -> None:
        others = [started for started in self._started(item) if started.digest != item.digest]
        latest = StartedRun(digest=item.digest, label=folder.label(path), id=state.id)
        ItemRuns(runs=[*others, latest]).write(self._record(item))

    def _existing(self, runs: list[StartedRun]) -> Iterator[tuple[Path, State]]:
        for started in reversed(runs):
            path = self.base / folder.ROOT / started.label
            if (path / folder.STATE).exists() and (state := folder.read_state(path)).id == started.id:
                yield path, state

    def is_used(self, place: ResultFolder) -> bool:
        """A row that never ran, as one with a mistyped path, has no claim to its name."""
        return self._record(place).exists() or (self.out / place.name).exists()

    def has_paid(self, place: ResultFolder) -> bool:
        return any(state.calls for _, state in self._existing(self._started(place)))

    def run(self, item: BatchItem) -> tuple[Path, State] | None:
        """The run that was started for the item as it is now."""
        return next(self._existing([s for s in self._started(item) if s.digest == item.digest]), None)

    def replaced(self, item: BatchItem) -> tuple[Path, State] | None:
        """The run whose result is in the item's folder, if that was for the item as it used to be."""
        runs = self._started(item)
        latest = next(self._existing(runs), None)
        return (
            latest if latest and latest[1].id not in (s.id for s in runs if s.digest == item.digest) else None
        )

    def holds_result(self, item: BatchItem, path: Path, state: State) -> bool:
        output = state.output or outputs.record(path, self.result(item))
        return not (self.replaced(item) or output_changes(path, output).missing)
