"""The items in a CSV table, as spreadsheets save it and people type it."""

import csv
import difflib
import io
import json
import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from ...schemas.catalogue import FILES, Item
from ...schemas.errors import InputError

COLUMNS = (*FILES, "template", "height", "name")
MAX_BYTES = 16 * 2**20
METRES = {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
SPELLINGS = {
    "meter": "m", "metre": "m", "centimeter": "cm", "centimetre": "cm", "millimeter": "mm",
    "millimetre": "mm", "inch": "in", "inche": "in", '"': "in", "feet": "ft",
}  # fmt: skip
AROUND = " _-/,()[]"
"""What may surround a unit in a header."""
TALLEST_WITHOUT_A_UNIT = 10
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
    names = [_column(cell) for cell in header]
    if not {"photo", "target"} & set(names):
        names = ["photo" if name in ("image", "picture") else name for name in names]
    for cell, name in zip(header, names, strict=True):
        if name in COLUMNS and names.count(name) > 1:
            raise InputError(f'{path.name} has two columns for "{name}": keep one.')
        # By the first letter too, since a weight is no misspelled height.
        absent = [column for column in COLUMNS if column not in names and column[0] == name[:1]]
        meant = difflib.get_close_matches(name, absent, 1, 0.8)
        if name not in COLUMNS and meant:
            raise InputError(
                f'{path.name} has a column "{cell}": rename it, to "{meant[0]}" if that is meant.'
            )
    if unused := [cell for cell, name in zip(header, names, strict=True) if cell and name not in COLUMNS]:
        note(f"Ignoring the columns {', '.join(unused)}.")
    unit = ""
    if "height" in names:
        column = names.index("height")
        unit = re.sub(r"^\W*in\s+(?=\w)", "", header[column].casefold().partition("height")[2]).strip(AROUND)
        below = "".join(rows[0][1][column : column + 1]).casefold().strip(AROUND) if rows else ""
        if _unit(below) in METRES:  # A row of units.
            unit, rows = below, rows[1:]
    return [_item(row, names, unit, path.parent) for row in rows if row[1] != header]


def _column(cell: str) -> str:
    """`Photo file` is the photo, and `Height (cm)` the height."""
    words = re.findall(r"[^\W_]+", cell.casefold())
    if words[:1] == ["height"] and ("(" in cell or "[" in cell or _unit(words[-1]) in METRES):
        return "height"
    return " ".join(words[:-1] if words[1:] in (["file"], ["path"]) else words)


def _unit(word: str) -> str:
    return SPELLINGS.get(word.removesuffix("s"), word)


def _split(text: str, path: Path) -> tuple[list[str], list[Row]]:
    """The header, under any title, and the rows below it, by the separator that gives it most columns."""
    readings = []
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(number, [*map(_clean, cells)]) for number, cells in enumerate(reader, 1)]
        except csv.Error as error:
            raise InputError(f"{path.name} is not a CSV table: {error}.") from None
        rows = [row for row in rows if any(row[1])]
        for index, (_, cells) in enumerate(rows[:30]):
            if known := {*map(_column, cells)} & {*FILES, "template", "image", "picture"}:
                # In a table of one column, a comma in a file's name separates nothing.
                ragged = sum(len(other) > len(cells) for _, other in rows[index:])
                readings.append(((len(known), len(cells), -ragged, -index), cells, rows[index + 1 :]))
    if not readings:
        raise InputError(
            f"{path.name} has no header row. It needs the columns photo, parts, template and height "
            "(any of them), or scene and target."
        )
    return max(readings, key=lambda reading: reading[0])[1:]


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
        if any("\n" in cell for cell in given.values()):
            raise InputError("A cell runs on over several lines, which may hide rows: close its quote.")
        if any("\ufffd" in cell for cell in given.values()):
            raise InputError("It has letters in an unknown encoding: save the table as CSV UTF-8.")
        if any(cells[len(names) :]):
            raise InputError("It has more cells than the header. Put quotes around a value that has a comma.")
        item.height = _metres(given["height"], unit) if "height" in given else None
    except InputError as error:
        item.problem = str(error)
    return item


def _metres(cell: str, column_unit: str) -> float:
    text = unicodedata.normalize("NFKC", cell).casefold()
    found = re.fullmatch(r"['+]?(\d+|\d*[.,]\d+)(e[+-]?\d\d?)?\s*(\D*)", text)
    unit = _unit(found[3] or column_unit) if found else ""
    if not found or (unit and unit not in METRES):
        written = f"{cell} {column_unit * bool(found and not found[3])}".strip()
        raise InputError(f'The height "{written}" is not a length such as 0.85, 85 cm or 33.5 in.')
    value = float(found[1].replace(",", ".") + (found[2] or ""))
    if unit == "mm" and re.fullmatch(r"[1-9]\d?[.,]\d{3}", found[1]):
        raise InputError(f'The height "{cell}" may have a thousands separator: write it without one.')
    if not unit and value > TALLEST_WITHOUT_A_UNIT:
        raise InputError(
            f'The height "{cell}" would be meters: give its unit, or name the column "height (cm)".'
        )
    metres = round(value * METRES[unit or "m"], 6)
    if not 0 < metres <= 100:
        raise InputError(f'The height "{cell}" must be over 0 and at most 100 m.')
    return metres
