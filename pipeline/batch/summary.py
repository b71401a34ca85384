"""How each item stands, as a table for spreadsheets and as a contact sheet."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

from ...schemas.base import write_atomic
from ...schemas.catalogue import Item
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
from ..runtime import outputs
from .storage import Shelf
from .thumbnails import Thumbnails

TABLE, SHEET = "summary.csv", "summary.html"
NOT_STARTED = "Not started yet. If the batch has stopped, run it again."


@dataclass
class Line:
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


class Card(NamedTuple):
    line: Line
    tone: Tone
    pictures: tuple[str | None, str | None]


class Summary:
    def __init__(self, shelf: Shelf, items: list[Item]) -> None:
        self.shelf = shelf
        self.lines: dict[str, Line] = {}
        self.runs: dict[str, tuple[Path, State]] = {}
        self.items = {item.name: item for item in items}
        for item in items:
            self.update(item)
        self.earlier = [*self._earlier_lines()]

    def _earlier_lines(self) -> Iterator[Line]:
        """Their results are in the same folder, and their costs under the same cap."""
        for place in self.shelf.batch().places:
            if place.name not in self.items:
                self.items[place.name] = Item(name=place.name, digest=place.digest)
                line = self._read(self.items[place.name])
                if place.name in self.runs:
                    yield replace(line, source=place.origin, earlier=True)

    def update(self, item: Item) -> Line:
        """Read the item's run again."""
        self.lines[item.name] = self._read(item)
        return self.lines[item.name]

    def _read(self, item: Item) -> Line:
        source = item.photo or item.target or item.parts
        line = Line(item.name, message=NOT_STARTED, row=item.row)
        line.source = outputs.relative(self.shelf.out, Path(source)) if source else item.template or ""
        self.runs.pop(item.name, None)
        try:
            if run := self.shelf.run(item):
                self.runs[item.name] = run
                self._describe(line, item, *run)
        except LoopError as error:
            item.problem = str(error)
        if item.problem:
            line.status, line.exit_reason, line.message = "failed", "error", item.problem
        return line

    def _describe(self, line: Line, item: Item, path: Path, state: State) -> None:
        line.status, line.exit_reason, line.message = state.status, state.exit_reason, state.message
        if state.status == "running":
            line.message = "In progress. If the batch has stopped, run it again."
        line.size_m = _size(path) if state.job == "asset" else ""
        line.provider, line.rounds = state.provider, max(len(state.rounds) - 1, 0)
        line.model_calls, line.cost_usd, line.seconds = state.model_calls, state.cost, state.seconds
        line.run = outputs.relative(self.shelf.out, path)
        line.report = f"{line.run}/{REPORT}" if (path / REPORT).exists() else ""
        if state.result is not None:
            shown = state.rounds[state.result]
            line.score, line.error = shown.total if shown.score else None, shown.error
        if state.result is not None or state.status == "unmatched":
            line.likeness = likeness(state)
        if (result := delivery(path, state)) and not self.shelf.replaced(item):
            line.out = outputs.relative(self.shelf.out, result.path) if result.complete else ""
            line.message = " ".join([line.message, *result.warnings])

    def counts(self) -> Counter[str]:
        return Counter(line.status for line in self.lines.values())

    def write(self) -> None:
        lines, pictures = [*self.lines.values(), *self.earlier], Thumbnails(self.shelf)
        cards = [
            Card(
                line,
                tone(line.status, line.likeness),
                pictures.of(self.items[line.name], self.runs.get(line.name)),
            )
            for line in lines
        ]
        page = html.render(
            html.PAGES / "sheet.html",
            name=self.shelf.out.name,
            cards=cards,
            counts=Counter((card.line.status, card.tone) for card in cards if not card.line.earlier),
            likenesses=wording.LIKENESS,
            spent=self.shelf.purse.spent(),
            link=html.link,
        )
        write_atomic(self.shelf.out / SHEET, page)
        rows = csv.writer(text := io.StringIO())
        rows.writerow(field.name for field in fields(Line))
        rows.writerows(map(_as_text, asdict(line).values()) for line in lines)
        # Excel reads UTF-8 only after a byte order mark.
        write_atomic(self.shelf.out / TABLE, text.getvalue().encode("utf-8-sig", errors="replace"))


def _size(run: Path) -> str:
    """It shows a wrong height or unit at a glance."""
    try:
        size = extent(rest_bounds(Parts.read(run / PARTS)))
    except InputError:  # There are none yet, or the user is editing them.
        return ""
    return " x ".join(f"{side:.3g}" for side in size)


def _as_text(cell: object) -> object:
    """One line that no spreadsheet runs as a formula, even one that splits it at semicolons."""
    if not isinstance(cell, str):
        return cell
    pieces = " ".join(cell.split()).split(";")
    return ";".join(f"'{p}" if p.lstrip(' "').startswith(("=", "+", "-", "@")) else p for p in pieces)
