"""Heights and their units, as people type them into tables."""

import re
import unicodedata

from ...schemas.errors import InputError

METRES = {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
SPELLINGS = {
    "meter": "m", "metre": "m", "centimeter": "cm", "centimetre": "cm", "millimeter": "mm",
    "millimetre": "mm", "inch": "in", "inche": "in", '"': "in", "\u201d": "in", "\u2032\u2032": "in",
    "feet": "ft",
}  # fmt: skip
TALLEST_WITHOUT_A_UNIT = 10
"""In metres. A larger bare number was surely meant in another unit."""


def unit_of(word: str) -> str:
    return SPELLINGS.get(word.removesuffix("s"), word)


def metres(cell: str, column_unit: str) -> float:
    text = unicodedata.normalize("NFKC", cell).casefold()
    found = re.fullmatch(r"['+]?(\d+|\d*[.,]\d+)(e[+-]?\d\d?)?\s*(\D*)", text)
    unit = unit_of(found[3].removesuffix(".") or column_unit) if found else ""
    if not found or (unit and unit not in METRES):
        written = f"{cell} {column_unit}".strip() if found and not found[3] else cell.strip()
        raise InputError(f'The height "{written}" is not a length such as 0.85, 85 cm or 33.5 in.')
    value = float(found[1].replace(",", ".") + (found[2] or ""))
    if unit == "mm" and re.fullmatch(r"[1-9]\d?[.,]\d{3}", found[1]):
        raise InputError(f'The height "{cell}" may have a thousands separator: write it without one.')
    if not unit and value > TALLEST_WITHOUT_A_UNIT:
        raise InputError(
            f'The height "{cell}" would be meters: give its unit, or name the column "height (cm)".'
        )
    length = round(value * METRES[unit or "m"], 6)
    if not 0 < length <= 100:
        raise InputError(f'The height "{cell}" must be over 0 and at most 100 m.')
    return length
