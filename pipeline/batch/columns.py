"""Which column of a table holds what."""

import difflib
import re

from ...schemas.batch import FILES
from ...schemas.errors import InputError
from .heights import METRES, unit_of

SOURCES = (*FILES, "template")
COLUMNS = (*SOURCES, "height", "name")
MISSPELLING_SIMILARITY = 0.8
"""From this `difflib` ratio on, a title is taken for a misspelled column."""
_SECOND_CHOICE = re.compile(
    r"(photo|image|picture|template)s?(?: (?:file ?)?name)?"
    r"|(scene|target|parts)(?:s| file ?name)"
    r"|(?:overall|total|product) (height)"
)


def named(header: list[str]) -> list[str]:
    """A looser title, such as `Images` or `Photo name`, counts where no other column has the plain one."""
    plain = [*map(_plain, header)]
    only_matches = "target" in plain and not {"parts", "template", "height"} & set(plain)
    names: list[str] = []
    for name in plain:
        found = _SECOND_CHOICE.fullmatch(name)
        meant = next(filter(None, found.groups())) if found else name
        meant = "photo" if meant in ("image", "picture") and not only_matches else meant
        names.append(name if meant in plain or meant in names else meant)
    return names


def _plain(cell: str) -> str:
    """`Photo file` is the photo, and `Height (cm)` the height."""
    words = re.findall(r"[^\W_]+", re.sub(r"#\s*$", " no", cell.casefold()))
    if "height" in words[:2] and ("(" in cell or "[" in cell or unit_of(words[-1]) in METRES):
        words = words[: words.index("height") + 1]
    return " ".join(words[:-1] if words[1:] in (["file"], ["path"]) else words)


def check(header: list[str], names: list[str], table: str) -> None:
    for cell, name in zip(header, names, strict=True):
        if name in COLUMNS and names.count(name) > 1:
            raise InputError(f'{table} has two columns for "{name}": keep one.')
        # By the first letter too, since a weight is no misspelled height.
        absent = [column for column in COLUMNS if column not in names and column[0] == name[:1]]
        meant = difflib.get_close_matches(name, absent, n=1, cutoff=MISSPELLING_SIMILARITY)
        if name not in COLUMNS and meant:
            raise InputError(f'{table} has a column "{cell}": rename it, to "{meant[0]}" if that is meant.')
