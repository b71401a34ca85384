"""How each item stands, as a table for spreadsheets and as a contact sheet."""

import csv
import io
from collections import Counter
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...schemas.base import write_atomic
from ...schemas.catalogue import Item
from ...schemas.errors import LoopError
from ...schemas.state import State
from ..report import html
from ..report.page import REPORT
from ..run import folder, outputs
from .shelf import Shelf

TABLE, SHEET = "summary.csv", "summary.html"
THUMBNAIL = 256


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


class Summary:
    def __init__(self, shelf: Shelf, items: list[Item]) -> None:
        self.shelf = shelf
        self.lines: dict[str, Line] = {}
        self.runs: dict[str, tuple[Path, State]] = {}
        for item in items:
            self.update(item)

    def update(self, item: Item) -> Line:
        """Read the item's run again."""
        source = item.photo or item.target or item.parts
        line = self.lines[item.name] = Line(item.name, row=item.row)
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
        line.provider, line.rounds = state.provider, max(len(state.rounds) - 1, 0)
        line.model_calls, line.cost_usd, line.seconds = state.model_calls, state.cost, state.seconds
        line.run = outputs.relative(self.shelf.out, path)
        line.report = f"{line.run}/{REPORT}" if (path / REPORT).exists() else ""
        if state.result is not None:
            shown = state.rounds[state.result]
            line.score, line.error = shown.total if shown.score else None, shown.error
            written = state.job == "match" or (state.status in ("done", "checks_fail") and not state.pause)
            if written and self.shelf.holds_result(item, path, state) and state.output:
                line.out = outputs.relative(self.shelf.out, path / state.output.path)

    def counts(self) -> Counter[str]:
        return Counter(line.status for line in self.lines.values())

    def write(self) -> None:
        cards = [(line, self._pictures(line.name)) for line in self.lines.values()]
        values: dict[str, Any] = {"cards": cards, "counts": self.counts(), "spent": self.shelf.purse.spent()}
        page = html.render(html.PAGES / "sheet.html", name=self.shelf.out.name, link=_link, **values)
        write_atomic(self.shelf.out / SHEET, page)
        rows = csv.writer(text := io.StringIO())
        rows.writerow(field.name for field in fields(Line))
        rows.writerows(map(_as_text, asdict(line).values()) for line in self.lines.values())
        # Excel reads UTF-8 only after a byte order mark.
        write_atomic(self.shelf.out / TABLE, text.getvalue().encode("utf-8-sig", errors="replace"))

    def _pictures(self, name: str) -> list[str | None]:
        """The photo or target, and the result. They are kept, since a sheet is written many times."""
        if name not in self.runs:
            return [None, None]
        path, state = self.runs[name]
        number = state.current if state.result is None else state.result
        receipt = state.rounds[number].receipt if state.rounds else None
        pictures = []
        for label, file in (("target", folder.TARGET), (number, receipt and receipt.path)):
            kept = self.shelf.home / "thumbnails" / f"{state.id}-{label}.txt"
            if file and not kept.exists() and (uri := html.embedded(path, file, THUMBNAIL)):
                write_atomic(kept, uri.encode())
            pictures.append(kept.read_text(errors="replace") if kept.exists() else None)
        return pictures


def _link(path: str) -> str:
    return f"./{quote(path, errors='replace')}"


def _as_text(cell: object) -> object:
    """One line that no spreadsheet runs as a formula, even one that splits it at semicolons."""
    if not isinstance(cell, str):
        return cell
    pieces = " ".join(cell.split()).split(";")
    return ";".join(f"'{p}" if p.lstrip(' "').startswith(("=", "+", "-", "@")) else p for p in pieces)
