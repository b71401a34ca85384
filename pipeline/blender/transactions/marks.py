"""Follows the user's data through renames, by a hidden mark. Like `revisions`, it imports nothing heavy."""

from itertools import count
from typing import Any

import bpy

from ..keys import MARK

KINDS = ("cameras", "lights", "materials", "meshes", "curves", "objects", "shape_keys", "worlds", "scenes")

Known = dict[str, str]
"""Marks by `<kind>/<name>`, as they were at some moment. An empty one means: go by the name."""


def is_linked(data: Any) -> bool:
    return bool(data.library or data.override_library)


class Marks:
    """Good for as long as nobody else changes the file."""

    def __init__(self) -> None:
        self._holders: dict[str, dict[str, Any]] = {}

    def holders(self, kind: str) -> dict[str, Any]:
        if kind not in self._holders:
            marked = [data for data in getattr(bpy.data, kind) if MARK in data and not is_linked(data)]
            # A duplicate inherits the mark, but is younger and has another name.
            marked.sort(key=lambda data: (data.name != data[MARK], data.session_uid), reverse=True)
            self._holders[kind] = {data[MARK]: data for data in marked}
        return self._holders[kind]

    def give(self, kind: str, data: Any) -> str:
        """A mark is the name at the time, so that a copy of the file which replays a run gives the same."""
        if kind not in KINDS or is_linked(data):
            return ""
        holders = self.holders(kind)
        if holders.get(data.get(MARK)) != data:
            choices = (f"{data.name}#{number}" if number else data.name for number in count())
            data[MARK] = next(mark for mark in choices if mark not in holders)
            holders[data[MARK]] = data
        return str(data[MARK])

    def find(self, kind: str, name: str, known: Known) -> Any:
        """What had this name at that moment, if it had a mark and still exists."""
        mark = known.get(f"{kind}/{name}")
        return self.holders(kind).get(mark) if mark else None


def unmark_duplicates() -> None:
    """For just before a save, since a file does not record which of two is the younger."""
    marks = Marks()
    for kind in KINDS:
        for data in getattr(bpy.data, kind):
            if MARK in data and not is_linked(data) and marks.holders(kind)[data[MARK]] != data:
                del data[MARK]
