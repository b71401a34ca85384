"""A folder's name for each item: safe on every system, and the same however the table is rearranged."""

import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path

from ...schemas.batch import BatchItem, ResultFolder
from ..runtime.storage import folder, outputs

MAX_STEM_LENGTH = 40
Candidates = list[tuple[BatchItem, ResultFolder]]
"""Each item, with the record that a new folder for it would have."""
# How an item is recognised, the surest way first: unchanged, moved, or changed.
IDENTITY_KEYS: tuple[Callable[[ResultFolder], object], ...] = (
    attrgetter("origin", "digest"),
    lambda place: (_folded(place.label), place.digest),
    attrgetter("origin"),
)


def assign(
    items: list[BatchItem], places: list[ResultFolder], out: Path, has_paid: Callable[[ResultFolder], bool]
) -> list[str]:
    """Give each item the folder that it had, or else a free one, which is added to `places`.

    Returns sentences on items that were renamed or are gone.
    """
    candidates = [(item, _candidate(item, out)) for item in items]
    unclaimed = {place.name: place for place in places}
    for key in IDENTITY_KEYS:
        for own, candidate in _claim(candidates, unclaimed, key):
            own.origin, own.digest = candidate.origin, candidate.digest or own.digest
    wanted = {item.digest for item in items if item.digest and not item.name}
    # Under a new name, only replies that would have to be bought again are worth keeping the old folder.
    paid = {name: place for name, place in unclaimed.items() if place.digest in wanted and has_paid(place)}
    renamed = {own.name: candidate.label for own, candidate in _claim(candidates, paid, attrgetter("digest"))}
    notes = [
        f'"{label}" has the contents of the earlier "{name}", and keeps that folder.'
        for name, label in renamed.items()
    ]
    if gone := sorted(set(unclaimed) - set(renamed)):
        notes.append(
            f"Earlier items that are not listed now keep their folders: {len(gone)}, such as {gone[0]}."
        )
    _name_the_new(candidates, places, out)
    return notes


def _claim(
    candidates: Candidates, unclaimed: dict[str, ResultFolder], key: Callable[[ResultFolder], object]
) -> Iterator[tuple[ResultFolder, ResultFolder]]:
    """Yields each place that an item takes, with the item's candidate."""
    alike: dict[object, list[ResultFolder]] = defaultdict(list)
    for place in unclaimed.values():
        alike[key(place)].append(place)
    for item, candidate in candidates:
        if not item.name and alike[key(candidate)]:
            item.name = alike[key(candidate)].pop(0).name
            yield unclaimed.pop(item.name), candidate


def _name_the_new(candidates: Candidates, places: list[ResultFolder], out: Path) -> None:
    folders_by_label = defaultdict(set)
    for item, candidate in candidates:
        folders_by_label[candidate.label].add(_file(item).parent)
    taken = {_folded(entry.name) for entry in out.glob("*")} | {_folded(place.name) for place in places}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    for item, candidate in candidates:
        if not item.name:
            # As with fridge/photo.jpg and oven/photo.jpg.
            one_folder_each = not item.title and len(folders_by_label[candidate.label]) > 1
            prefix = f"{_file(item).parent.name}_" if one_folder_each else ""
            item.name = stem = _safe(prefix + candidate.label)
            while _folded(item.name) in taken:
                item.name = f"{stem}-{next(numbers[stem])}"
            taken.add(_folded(item.name))
            places.append(candidate.model_copy(update={"name": item.name}))


def _file(item: BatchItem) -> Path:
    return Path(item.photo or item.parts or item.scene or item.target or "")


def label_of(item: BatchItem) -> str:
    return item.title or _file(item).stem or item.template or f"row {item.row}"


def _candidate(item: BatchItem, out: Path) -> ResultFolder:
    label = label_of(item)
    origin = outputs.relative(out, _file(item)) if _file(item).name and not item.title else label
    return ResultFolder(name="new", label=label, origin=origin, digest=item.digest)


def _safe(label: str) -> str:
    """Short enough for a number to follow, and never read as a command's option or a formula."""
    return folder.safe_name(
        folder.safe_name(unicodedata.normalize("NFC", label))[:MAX_STEM_LENGTH].lstrip("-_")
    )


def _folded(name: str) -> str:
    """Names that differ only in case, or in how accents are stored, are one folder on some systems."""
    return unicodedata.normalize("NFC", name).casefold()
