"""How each item stands, as a table for spreadsheets and as a contact sheet."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

from ...schemas.base import write_atomic
from ...schemas.batch import BatchItem
from ...schemas.errors import InputError, LoopError
from ...schemas.parts import Parts
from ...schemas.scorecard import Likeness
from ...schemas.state import State
from ..asset.parts.extents import rest_bounds
from ..asset.run_files import PARTS
from ..geometry.boxes import extent
from ..report import html, wording
from ..report.delivery import delivery
from ..report.likeness import Tone, likeness, tone
from ..report.page import REPORT
from ..runtime.storage import outputs
from .store import BatchStore
from .thumbnails import Thumbnails

TABLE, SHEET = "summary.csv", "summary.html"
NOT_STARTED = "Not started yet. If the batch has stopped, run it again."


@dataclass
class SummaryRow:
    """A row of the table. Its paths are relative to the table."""

    name: str
    status: str = "pending"
    exit_reason: str | None = None
    message: str = ""
    row: int | None = None
    source: str = ""
    provider: str = ""
    score: float | None = None
    error: float | None = None
    rounds: int = 0
    model_calls: int = 0
    cost_usd: float = 0
    seconds: float = 0
    out: str = ""
    run: str = ""
    report: str = ""
    likeness: Likeness | None = None
    size_m: str = ""
    """Width, depth and height of an asset at rest, by its parts file."""
    earlier: bool = False
    """Whether it comes from another table or folder, or from a row that is gone."""


class SheetCard(NamedTuple):
    row: SummaryRow
    tone: Tone
    pictures: tuple[str | None, str | None]


class BatchSummary:
    def __init__(self, store: BatchStore, items: list[BatchItem]) -> None:
        self.store = store
        self.rows: dict[str, SummaryRow] = {}
        self.runs: dict[str, tuple[Path, State]] = {}
        self.items = {item.name: item for item in items}
        for item in items:
            self.update(item)
        self.earlier = [*self._earlier_rows()]

    def _earlier_rows(self) -> Iterator[SummaryRow]:
        """Their results are in the same folder, and their costs under the same cap."""
        for place in self.store.read_index().places:
            if place.name not in self.items:
                self.items[place.name] = BatchItem(name=place.name, digest=place.digest)
                row = self._read(self.items[place.name])
                if place.name in self.runs:
                    yield replace(row, source=place.origin, earlier=True)

    def update(self, item: BatchItem) -> SummaryRow:
        """Read the item's run again."""
        self.rows[item.name] = self._read(item)
        return self.rows[item.name]

    def _read(self, item: BatchItem) -> SummaryRow:
        source = item.photo or item.target or item.parts
        row = SummaryRow(item.name, message=NOT_STARTED, row=item.row)
        row.source = outputs.relative(self.store.out, Path(source)) if source else item.template or ""
        self.runs.pop(item.name, None)
        try:
            if run := self.store.run(item):
                self.runs[item.name] = run
                self._describe(row, item, *run)
        except LoopError as error:
            item.problem = str(error)
        if item.problem:
            row.status, row.exit_reason, row.message = "failed", "error", item.problem
        return row

    def _describe(self, row: SummaryRow, item: BatchItem, path: Path, state: State) -> None:
        row.status, row.exit_reason, row.message = state.status, state.exit_reason, state.message
        if state.status == "running":
            row.message = "In progress. If the batch has stopped, run it again."
        row.size_m = _size(path)
        row.provider, row.rounds = state.provider, max(len(state.rounds) - 1, 0)
        row.model_calls, row.cost_usd, row.seconds = state.model_calls, state.cost, state.seconds
        row.run = outputs.relative(self.store.out, path)
        row.report = f"{row.run}/{REPORT}" if (path / REPORT).exists() else ""
        if state.result is not None:
            shown = state.rounds[state.result]
            row.score, row.error = shown.total if shown.score else None, shown.error
        if state.result is not None or state.status == "unmatched":
            row.likeness = likeness(state)
        if (result := delivery(path, state)) and not self.store.replaced(item):
            row.out = outputs.relative(self.store.out, result.path) if result.complete else ""
            row.message = " ".join([row.message, *result.warnings])

    def counts(self) -> Counter[str]:
        return Counter(row.status for row in self.rows.values())

    def write(self) -> None:
        rows, pictures = [*self.rows.values(), *self.earlier], Thumbnails(self.store)
        cards = [
            SheetCard(
                row,
                tone(row.status, row.likeness),
                pictures.of(self.items[row.name], self.runs.get(row.name)),
            )
            for row in rows
        ]
        page = html.render(
            html.PAGES / "sheet.html",
            name=self.store.out.name,
            cards=cards,
            counts=Counter((card.row.status, card.tone) for card in cards if not card.row.earlier),
            likenesses=wording.LIKENESS,
            spent=self.store.budget.spent(),
            link=html.link,
        )
        write_atomic(self.store.out / SHEET, page)
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(field.name for field in fields(SummaryRow))
        writer.writerows(map(_as_text, asdict(row).values()) for row in rows)
        # Excel reads UTF-8 only after a byte order mark.
        write_atomic(self.store.out / TABLE, text.getvalue().encode("utf-8-sig", errors="replace"))


def _size(run: Path) -> str:
    """That of an asset's parts, which shows a wrong height or unit at a glance."""
    try:
        size = extent(rest_bounds(Parts.read(run / PARTS)))
    except InputError:  # The run has none, or the user is editing them.
        return ""
    return " x ".join(f"{side:.3g}" for side in size)


def _as_text(cell: object) -> object:
    """One line that no spreadsheet runs as a formula, even one that splits it at semicolons."""
    if not isinstance(cell, str):
        return cell
    pieces = " ".join(cell.split()).split(";")
    return ";".join(f"'{p}" if p.lstrip(' "').startswith(("=", "+", "-", "@")) else p for p in pieces)
