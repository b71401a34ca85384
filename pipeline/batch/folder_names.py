"""A folder's name for each item: safe on every system, and the same however the table is rearranged."""

import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path

from ...schemas.catalogue import Item, Place
from ..runtime import folder, outputs

Wishes = list[tuple[Item, Place]]
# How an item is recognised, the surest way first: unchanged, moved, or changed.
LIKENESSES: tuple[Callable[[Place], object], ...] = (
    attrgetter("origin", "digest"),
    lambda place: (_folded(place.label), place.digest),
    attrgetter("origin"),
)


def assign(items: list[Item], places: list[Place], out: Path, has_paid: Callable[[Place], bool]) -> list[str]:
    """Give each item the folder that it had, or else a free one, which is added to `places`.

    Returns sentences on items that were renamed or are gone.
    """
    wishes = [(item, _wish(item, out)) for item in items]
    unclaimed = {place.name: place for place in places}
    for likeness in LIKENESSES:
        for own, wish in _claim(wishes, unclaimed, likeness):
            own.origin, own.digest = wish.origin, wish.digest or own.digest
    wanted = {item.digest for item in items if item.digest and not item.name}
    # Under a new name, only replies that would have to be bought again are worth keeping the old folder.
    paid = {name: place for name, place in unclaimed.items() if place.digest in wanted and has_paid(place)}
    renamed = {own.name: wish.label for own, wish in _claim(wishes, paid, attrgetter("digest"))}
    notes = [
        f'"{label}" has the contents of the earlier "{name}", and keeps that folder.'
        for name, label in renamed.items()
    ]
    if gone := sorted(set(unclaimed) - set(renamed)):
        notes.append(
            f"Earlier items that are not listed now keep their folders: {len(gone)}, such as {gone[0]}."
        )
    _name_the_new(wishes, places, out)
    return notes


def _claim(
    wishes: Wishes, unclaimed: dict[str, Place], likeness: Callable[[Place], object]
) -> Iterator[tuple[Place, Place]]:
    """Yields each place that an item takes, with what the item wished for."""
    alike: dict[object, list[Place]] = defaultdict(list)
    for place in unclaimed.values():
        alike[likeness(place)].append(place)
    for item, wish in wishes:
        if not item.name and alike[likeness(wish)]:
            item.name = alike[likeness(wish)].pop(0).name
            yield unclaimed.pop(item.name), wish


def _name_the_new(wishes: Wishes, places: list[Place], out: Path) -> None:
    folders_by_label = defaultdict(set)
    for item, wish in wishes:
        folders_by_label[wish.label].add(_file(item).parent)
    taken = {_folded(entry.name) for entry in out.glob("*")} | {_folded(place.name) for place in places}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    for item, wish in wishes:
        if not item.name:
            # As with fridge/photo.jpg and oven/photo.jpg.
            one_folder_each = not item.title and len(folders_by_label[wish.label]) > 1
            item.name = stem = _safe(f"{_file(item).parent.name}_" * one_folder_each + wish.label)
            while _folded(item.name) in taken:
                item.name = f"{stem}-{next(numbers[stem])}"
            taken.add(_folded(item.name))
            places.append(wish.model_copy(update={"name": item.name}))


def _file(item: Item) -> Path:
    return Path(item.photo or item.parts or item.scene or item.target or "")


def label_of(item: Item) -> str:
    return item.title or _file(item).stem or item.template or f"row {item.row}"


def _wish(item: Item, out: Path) -> Place:
    label = label_of(item)
    origin = outputs.relative(out, _file(item)) if _file(item).name and not item.title else label
    return Place(name="new", label=label, origin=origin, digest=item.digest)


def _safe(label: str) -> str:
    """Short enough for a number to follow, and never read as a command's option or a formula."""
    return folder.safe_name(folder.safe_name(unicodedata.normalize("NFC", label))[:40].lstrip("-_"))


def _folded(name: str) -> str:
    """Names that differ only in case, or in how accents are stored, are one folder on some systems."""
    return unicodedata.normalize("NFC", name).casefold()
