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

from ...schemas.catalogue import FILES, Item
from ...schemas.errors import InputError
from . import columns
from .columns import COLUMNS
from .heights import METRES, metres, unit_of

MAX_BYTES = 16 * 2**20
AROUND = " _-/,()[]"
"""What may surround a unit in a header."""
BLANKS = ("", "-", "–", "—", "n/a", "#n/a", "na", "none", "null", "nan")
Row = tuple[int, list[str]]


def read(path: Path, note: Callable[[str], None]) -> list[Item]:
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
        below = "".join(rows[0][1][column : column + 1]).casefold().strip(AROUND) if rows else ""
        if unit_of(below) in METRES:  # A row of units.
            unit, rows = below, rows[1:]
    return [_item(row, names, unit, path.parent) for row in rows if row[1] != header]


def _split(text: str, path: Path) -> tuple[list[str], list[Row]]:
    """The header, under any title, and the rows below it, by the separator that gives it most columns."""
    readings = []
    for separator in ",;\t|":
        try:
            rows = [(number, [*map(_clean, cells)]) for number, cells in enumerate(_rows(text, separator), 1)]
        except csv.Error as error:
            raise InputError(f"{path.name} is not a CSV table: {error}.") from None
        rows = [row for row in rows if any(row[1])]
        for index, (_, cells) in enumerate(rows[:30]):
            if known := {*columns.named(cells)} & {*columns.SOURCES}:
                # In a table of one column, a comma in a file's name separates nothing.
                ragged = sum(len(other) > len(cells) for _, other in rows[index:])
                plain = len(known & {cell.casefold() for cell in cells})
                readings.append(((len(known), len(cells), -ragged, plain, -index), cells, rows[index + 1 :]))
    if not readings:
        raise InputError(
            f"{path.name} has no header row. It needs the columns photo, parts, template and height "
            "(any of them), or scene and target."
        )
    return max(readings, key=lambda reading: reading[0])[1:]


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    """A line break stays in a cell only if the row's quotes do not pair up."""
    lines, start = io.StringIO(text, newline=None).readlines(), 0
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    for cells in (reader := parse(lines)):
        own, start = lines[start : reader.line_num], reader.line_num
        with contextlib.suppress(csv.Error):
            if len(own) > 1:
                cells[:] = [cell.replace("\n", " ") for cell in next(parse(own, strict=True))]
        yield cells


def _clean(cell: str) -> str:
    """Without what is pasted along unseen, and the quotes of Windows' Copy as Path."""
    cell = re.sub("[\u200b\u200e\u202a\ufeff]", "", cell).strip()
    return cell[1:-1] if cell[:1] in '"“' and cell[-1:] in '"”' else cell


def _item(row: Row, names: list[str], unit: str, folder: Path) -> Item:
    number, cells = row
    given = {n: c for n, c in zip(names, cells, strict=False) if n in COLUMNS and c.casefold() not in BLANKS}
    item = Item(row=number, title=given.get("name", ""), template=given.get("template"))
    for name in given.keys() & FILES:
        written = os.path.expanduser(given[name].replace("\\", "/").replace("\0", ""))  # noqa: PTH111
        setattr(item, name, os.path.normpath(folder / written))
    try:
        if any("\n" in cell for cell in cells):
            raise InputError("A cell runs on over several lines, which may hide rows: close its quote.")
        if any("\ufffd" in cell for cell in given.values()):
            raise InputError("It has letters in an unknown encoding: save the table as CSV UTF-8.")
        if any(cells[len(names) :]) or _has_a_split_height(cells, names):
            raise InputError("It has more cells than the header. Put quotes around a value that has a comma.")
        item.height = metres(given["height"], unit) if "height" in given else None
    except InputError as error:
        item.problem = str(error)
    return item


def _has_a_split_height(cells: list[str], names: list[str]) -> bool:
    """As `1,85` without quotes, where that leaves the row too long or a number under no title."""
    at = names.index("height") if "height" in names else len(cells)
    split = re.fullmatch(r"\d+\|\d+ ?[a-z]*", "|".join(cells[at : at + 2]))
    return bool(split) and (len(cells) > len(names) or names[at + 1 : at + 2] == [""])
