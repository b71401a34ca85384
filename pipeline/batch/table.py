"""The items in a CSV table, as spreadsheets save it and people type it."""

import contextlib
import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...schemas.batch import FILES, BatchItem
from ...schemas.errors import InputError
from . import columns
from .columns import COLUMNS
from .heights import METRES, metres, unit_of

MAX_BYTES = 16 * 2**20
MAX_TITLE_ROWS = 30
"""How far down the header is looked for."""
AROUND = " _-/,()[]"
"""What may surround a unit in a header."""
TEXT_TITLES = re.compile(r"note|comment|remark|description|name|title")
NUMBER = re.compile(r"(\d*[.,]?\d+) ?(\D*)")
LARGEST_DOUBTFUL_HEIGHT = 9
"""Up to this, lost decimals can be a tenth of the height or more, so any number after it raises the doubt."""
BLANKS = ("", "-", "–", "—", "n/a", "na", "none", "null", "nan")


class TableRow(NamedTuple):
    number: int
    cells: list[str]
    text: str
    """As it stands in the file, with its quotes and separators."""


def read(path: Path, note: Callable[[str], None]) -> list[BatchItem]:
    """A fault in one row becomes that item's `problem`; a fault in the whole table is an error."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path.name} is a workbook: save it as CSV UTF-8.")
    header, rows = _split(content.decode(json.detect_encoding(content), errors="replace"), path)
    names = columns.named(header)
    columns.check(header, names, path.name)
    if unused := [cell for cell, name in zip(header, names, strict=True) if cell and name not in COLUMNS]:
        note(f"Ignoring the columns {', '.join(unused)}.")
    unit = ""
    if "height" in names:
        column = names.index("height")
        unit = re.sub(r"^\W*in\s+(?=\w)", "", header[column].casefold().partition("height")[2]).strip(AROUND)
        below = "".join(rows[0].cells[column : column + 1]).casefold().strip(AROUND) if rows else ""
        if unit_of(below) in METRES:  # A row of units.
            unit, rows = below, rows[1:]
    rows = [row for row in rows if row.cells != header]
    text_follows = _text_follows_the_height(names, rows)
    return [_item(row, names, unit, path.parent, text_follows=text_follows) for row in rows]


def _split(text: str, path: Path) -> tuple[list[str], list[TableRow]]:
    """The header, under any title, and the rows below it, by the separator that gives it most columns."""
    readings = []
    for separator in ",;\t|":
        try:
            rows = list(_rows(text, separator))
        except csv.Error as error:
            raise InputError(f"{path.name} is not a CSV table: {error}.") from None
        rows = [row for row in rows if any(row.cells)]
        for index, (_, cells, _) in enumerate(rows[:MAX_TITLE_ROWS]):
            if known := {*columns.named(cells)} & {*columns.SOURCES}:
                # In a table of one column, a comma in a file's name separates nothing.
                ragged = sum(len(other.cells) > len(cells) for other in rows[index:])
                plain = len(known & {cell.casefold() for cell in cells})
                readings.append(((len(known), len(cells), -ragged, plain, -index), cells, rows[index + 1 :]))
    if not readings:
        raise InputError(
            f"{path.name} has no header row. It needs the columns photo, parts, template and height "
            "(any of them), or scene and target."
        )
    return max(readings, key=lambda reading: reading[0])[1:]


def _rows(text: str, separator: str) -> Iterator[TableRow]:
    """A line break stays in a cell only if the row's quotes do not pair up."""
    lines, start = io.StringIO(text, newline=None).readlines(), 0
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    for number, cells in enumerate(reader := parse(lines), 1):
        own, start = lines[start : reader.line_num], reader.line_num
        with contextlib.suppress(csv.Error):
            if len(own) > 1:
                cells[:] = [cell.replace("\n", " ") for cell in next(parse(own, strict=True))]
        yield TableRow(number, [*map(_clean, cells)], "".join(own))


def _clean(cell: str) -> str:
    """Without what is pasted along unseen, and the quotes of Windows' Copy as Path."""
    cell = re.sub("[\u200b\u200e\u202a\ufeff]", "", cell).strip()
    return cell[1:-1] if cell[:1] in '"“' and cell[-1:] in '"”' else cell


def _item(row: TableRow, names: list[str], unit: str, folder: Path, *, text_follows: bool) -> BatchItem:
    number, cells, _ = row
    given = {n: c for n, c in zip(names, cells, strict=False) if n in COLUMNS and c.casefold() not in BLANKS}
    item = BatchItem(row=number, title=given.get("name", ""), template=given.get("template"))
    for name in given.keys() & FILES:
        written = os.path.expanduser(given[name].replace("\\", "/").replace("\0", ""))  # noqa: PTH111
        setattr(item, name, os.path.normpath(folder / written))
    try:
        if any("\n" in cell for cell in cells):
            raise InputError("A cell runs on over several lines, which may hide rows: close its quote.")
        if any("\ufffd" in cell for cell in given.values()):
            raise InputError("It has letters in an unknown encoding: save the table as CSV UTF-8.")
        _check_the_height_is_whole(row, names, text_follows=text_follows)
        if any(cells[len(names) :]):
            raise InputError("It has more cells than the header. Put quotes around a value that has a comma.")
        item.height = metres(given["height"], unit) if "height" in given else None
    except InputError as error:
        item.problem = str(error)
    return item


def _text_follows_the_height(names: list[str], rows: list[TableRow]) -> bool:
    """Whether a number would be out of place in the next column."""
    if "height" not in names[:-1]:
        return False
    column = names.index("height") + 1
    title = names[column]
    if not title or title in COLUMNS or TEXT_TITLES.search(title):
        return True
    cells = [row.cells[column] for row in rows if len(row.cells) > column]
    return any(cell.casefold() not in BLANKS and not re.search(r"\d", cell) for cell in cells)


def _check_the_height_is_whole(row: TableRow, names: list[str], *, text_follows: bool) -> None:
    """An unquoted `1,85` becomes the height 1, and 85 in the next column."""
    column = names.index("height") if "height" in names else len(row.cells)
    whole, after = [*row.cells[column : column + 2], "", ""][:2]
    rest = NUMBER.fullmatch(after)
    if not (whole.isdecimal() and rest and f"{whole},{after}" in row.text):
        return
    if rest[2] and unit_of(rest[2].casefold()) not in METRES:  # Such as a weight.
        return
    too_long = len(row.cells) > len(names)
    small_with_decimals = float(whole) <= LARGEST_DOUBTFUL_HEIGHT and rest[1].isdecimal()
    if too_long or text_follows or small_with_decimals:
        raise InputError(
            f"A comma may have split a number at {whole},{after}. Put quotes around a number that has a "
            f"comma, or write the height as {whole}.0 if that is meant."
        )
