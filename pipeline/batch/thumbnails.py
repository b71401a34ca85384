"""The pictures on a batch's contact sheet. They are kept, since a sheet is written many times."""

import contextlib
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...schemas.base import write_atomic
from ...schemas.batch import BatchItem
from ...schemas.errors import InputError
from ...schemas.state import State
from ..report import html
from ..report.likeness import shown_round
from ..runtime.storage import folder, images
from .store import BatchStore

SIDE = 256
READING_SECONDS = 5
"""For each writing of the sheet, so that thousands of unstarted photos hold up neither items nor Ctrl+C."""


class Thumbnails:
    def __init__(self, store: BatchStore) -> None:
        self._folder = store.home / "thumbnails"
        self._deadline = time.monotonic() + READING_SECONDS

    def of(self, item: BatchItem, run: tuple[Path, State] | None) -> tuple[str | None, str | None]:
        """The photo or target, and the result, as data URIs."""
        given = result = None
        if run:
            path, state = run
            given = self._kept(f"{state.id}-target", partial(html.embedded, path, folder.TARGET, SIDE))
            if (shown := shown_round(state)) and shown.receipt:
                make = partial(html.embedded, path, shown.receipt.path, SIDE)
                result = self._kept(f"{state.id}-{shown.number}", make)
        if not given and (source := item.photo or item.target):
            make_from_source = partial(self._from_source, Path(source))
            given = self._kept(item.digest, make_from_source) if item.digest else make_from_source()
        return given, result

    def _kept(self, name: str, make: Callable[[], str | None]) -> str | None:
        kept = self._folder / f"{name}.txt"
        if not kept.exists() and (uri := make()):
            write_atomic(kept, uri.encode())
        return kept.read_text(errors="replace") if kept.exists() else None

    def _from_source(self, source: Path) -> str | None:
        """As its run would read it: upright and in sRGB."""
        if time.monotonic() < self._deadline:
            with (
                contextlib.suppress(InputError),
                tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            ):
                images.import_image(source, Path(scratch, folder.TARGET))
                return html.embedded(Path(scratch), folder.TARGET, SIDE)
        return None
