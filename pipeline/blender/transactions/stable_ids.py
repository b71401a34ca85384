"""Ids that follow the user's data-blocks through renames, saves and copies of the file.

Blender has none of its own: `session_uid` lasts only until the file is closed. Ours is a hidden custom
property. Like `revisions`, this module is loaded with the add-on, so it imports nothing heavy.
"""

from itertools import count
from typing import Any

import bpy

from ..keys import STABLE_ID

KINDS = ("cameras", "lights", "materials", "meshes", "curves", "objects", "shape_keys", "worlds", "scenes")
"""The collections of `bpy.data` whose members can get an id."""

IdsByName = dict[str, str]
"""The id of each `<kind>/<name>`, as it was at some moment. An empty id means: go by the name."""


def is_linked(data: Any) -> bool:
    """Whether it comes from a library, so that we cannot write to it."""
    return bool(data.library or data.override_library)


class StableIds:
    """An index of the open file's ids. It is valid until somebody else changes the file."""

    def __init__(self) -> None:
        self._by_kind: dict[str, dict[str, Any]] = {}

    def by_id(self, kind: str) -> dict[str, Any]:
        if kind not in self._by_kind:
            blocks = [data for data in getattr(bpy.data, kind) if STABLE_ID in data and not is_linked(data)]
            # A duplicate inherits the id, but is younger and has another name. The original sorts last.
            blocks.sort(key=lambda data: (data.name != data[STABLE_ID], data.session_uid), reverse=True)
            self._by_kind[kind] = {data[STABLE_ID]: data for data in blocks}
        return self._by_kind[kind]

    def assign(self, kind: str, data: Any) -> str:
        """Its id. A new one is its present name, so that replaying a run in a copy gives the same ids."""
        if kind not in KINDS or is_linked(data):
            return ""
        taken = self.by_id(kind)
        if taken.get(data.get(STABLE_ID)) != data:
            candidates = (f"{data.name}#{number}" if number else data.name for number in count())
            data[STABLE_ID] = next(candidate for candidate in candidates if candidate not in taken)
            taken[data[STABLE_ID]] = data
        return str(data[STABLE_ID])

    def find(self, kind: str, name: str, known: IdsByName) -> Any:
        """What had this name when `known` was recorded, if it had an id and still exists."""
        stable_id = known.get(f"{kind}/{name}")
        return self.by_id(kind).get(stable_id) if stable_id else None


def clear_from_duplicates() -> None:
    """For just before a save, since a file does not record which of two is the younger."""
    ids = StableIds()
    for kind in KINDS:
        for data in getattr(bpy.data, kind):
            if STABLE_ID in data and not is_linked(data) and ids.by_id(kind)[data[STABLE_ID]] != data:
                del data[STABLE_ID]
