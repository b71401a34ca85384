"""Where a batch keeps things: a folder of results for each item, and which runs were started for it."""

import hashlib
from pathlib import Path

import filelock

from ...schemas.catalogue import Batch, Item, Record
from ...schemas.state import State
from ..run import folder, outputs
from .purse import BATCHES, Purse


class Shelf:
    def __init__(self, base: Path, out: Path) -> None:
        self.base, self.out = base, out
        key = hashlib.sha256(outputs.relative(base, out).encode()).hexdigest()[:8]
        self.home = base / folder.ROOT / BATCHES / key
        self.purse = Purse(self.home)
        self.index = self.home / "batch.json"

    def batch(self) -> Batch:
        return Batch.read(self.index) if self.index.exists() else Batch()

    def result(self, item: Item) -> Path:
        place = self.out / item.name
        return place / f"{item.name}.blend" if item.command == "match" else place

    def _record(self, item: Item) -> Path:
        return self.home / "items" / f"{item.name}.json"

    def lock(self, item: Item) -> filelock.BaseFileLock:
        return filelock.FileLock(self._record(item).with_suffix(".lock"))

    def record(self, item: Item) -> Record:
        return Record.read(self._record(item)) if self._record(item).exists() else Record()

    def remember(self, item: Item, run: Path) -> None:
        runs = self.record(item).runs | {item.digest: folder.label(run)}
        Record(runs=runs, latest=item.digest).write(self._record(item))

    def run(self, item: Item, digest: str | None = None) -> tuple[Path, State] | None:
        """The run that was started for the item as it is now, or as it was with that digest."""
        label = self.record(item).runs.get(item.digest if digest is None else digest)
        if label and (path := self.base / folder.ROOT / label).joinpath(folder.STATE).exists():
            return path, folder.read_state(path)
        return None

    def holds_result(self, item: Item, path: Path, state: State) -> bool:
        out = path / state.output.path if state.output else self.result(item)
        return self.record(item).latest == item.digest and bool(outputs.record(path, out).fingerprint)
