"""Data that is slow to build, made ahead of its transaction so that a window stays responsive.

It waits with no users under a hidden name, so it is in no scene and no saved file. It is only ever a head
start: a handler builds whatever is missing, as after an undo.
"""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

import bpy

_PREFIX = ".Design Loop "
_KINDS = ("meshes", "materials")


class Recipe(NamedTuple):
    """How to make a data-block that depends on nothing in the scene."""

    kind: str
    """Its collection in `bpy.data`."""
    key: str
    """All that decides its content."""
    fill: Callable[[Any], None]
    shortcut: tuple[str, Callable[[Any], None]] | None = None
    """The name of a similar data-block, and what turns a copy of it into this one. It need not exist."""

    @property
    def hidden_name(self) -> str:
        return _PREFIX + hashlib.sha256(self.key.encode()).hexdigest()[:32]

    def prepare(self) -> Any:
        blocks = getattr(bpy.data, self.kind)
        if (data := blocks.get((self.hidden_name, None))) is None:
            if self.shortcut and (similar := blocks.get((self.shortcut[0], None))):
                data, fill = similar.copy(), self.shortcut[1]
                data.name = self.hidden_name
            else:
                data, fill = blocks.new(self.hidden_name), self.fill
            try:
                fill(data)
            except BaseException:
                blocks.remove(data)
                raise
        return data

    def is_ready(self) -> bool:
        return getattr(bpy.data, self.kind).get((self.hidden_name, None)) is not None

    def take(self, name: str) -> Any:
        """The data-block, for the caller to put in its journal."""
        data = self.prepare()
        data.name = name
        return data


def unused() -> list[Any]:
    """What no transaction has taken."""
    blocks = (data for kind in _KINDS for data in getattr(bpy.data, kind))
    return [data for data in blocks if data.name.startswith(_PREFIX) and not data.users]
