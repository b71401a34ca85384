"""A blind rating: images made alike, the rater's marks, and the key that stays here until they are locked."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean, median_low
from typing import Any

from PIL import Image, ImageOps

from ...schemas.errors import InputError
from ...schemas.rating import Mark, Origin, Sitting
from . import wording
from .html import jpeg

JPEG_QUALITY = 90

Size = tuple[int, int]


@dataclass
class RatedImage:
    origin: Origin
    name: str
    image: Image.Image
    self_score: float | None = None
    """On the scale from 1 to 5."""
    mark: Mark = field(default_factory=Mark)


def common_aspect(sizes: list[Size]) -> float:
    return median_low(width / height for width, height in sizes)


def cropped(size: Size, aspect: float) -> Size:
    """The largest frame of that aspect within the size."""
    width = min(size[0], size[1] * aspect)
    return max(round(width), 1), max(round(width / aspect), 1)


class RatingSession:
    """The entries in a random order, under random ids."""

    def __init__(
        self, entries: list[RatedImage], aspect: float, store: Callable[[Sitting], list[str]]
    ) -> None:
        """`store` keeps the result at the moment of locking, and returns what the rater should know."""
        shuffled = secrets.SystemRandom().sample(entries, len(entries))
        self._entries = {secrets.token_hex(8): entry for entry in shuffled}
        self._store = store
        # Nothing is enlarged or given borders: softness or a bar would tell the source.
        size = min(cropped(entry.image.size, aspect) for entry in entries)
        encoded = {
            id_: jpeg(ImageOps.fit(entry.image, size, Image.Resampling.LANCZOS), JPEG_QUALITY)
            for id_, entry in self._entries.items()
        }
        # Padded to one length, so that a file's size does not tell it either.
        longest = max(map(len, encoded.values()))
        self.images = {id_: data.ljust(longest, b"\0") for id_, data in encoded.items()}
        self.sitting: Sitting | None = None
        self.notes: list[str] = []

    def mark(self, id_: str, mark: Mark) -> None:
        if self.sitting:
            raise InputError("The ratings are locked.")
        entry = self._entries[id_]
        entry.mark = entry.mark.model_copy(update=mark.model_dump(exclude_none=True))

    def lock(self) -> None:
        if self.sitting:
            return
        entries = list(self._entries.values())
        if left := sum(not (entry.mark.quality and entry.mark.guess) for entry in entries):
            raise InputError(f"Give a rating and a guess to {wording.count(left, 'more image')} first.")
        self.sitting = _sitting(entries)
        self.notes = self._store(self.sitting)

    def for_browser(self) -> dict[str, Any]:
        images = [{"id": id_, **entry.mark.model_dump()} for id_, entry in self._entries.items()]
        if self.sitting is None:
            return {"images": images}
        for image, entry in zip(images, self._entries.values(), strict=True):
            image |= {"origin": entry.origin, "name": entry.name, "self": entry.self_score}
        lines = [line._asdict() for line in wording.sitting_lines(self.sitting)]
        return {"images": images, "result": lines, "notes": self.notes}


def _sitting(entries: list[RatedImage]) -> Sitting:
    ours, theirs = ([entry for entry in entries if entry.origin == origin] for origin in ("agent", "studio"))
    right = [[entry.mark.guess == entry.origin for entry in source] for source in (ours, theirs)]
    gaps = [entry.self_score - (entry.mark.quality or 0) for entry in ours if entry.self_score is not None]
    return Sitting(
        agent_images=len(ours),
        studio_images=len(theirs),
        agent_quality=round(fmean(entry.mark.quality or 0 for entry in ours), 3),
        studio_quality=round(fmean(entry.mark.quality or 0 for entry in theirs), 3),
        right_guesses=sum(map(sum, right)),
        guess_accuracy=round(fmean(map(fmean, right)), 3),
        self_gap=round(fmean(gaps), 3) if gaps else None,
    )
