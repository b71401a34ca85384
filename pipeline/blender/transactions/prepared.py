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

    @property
    def _name(self) -> str:
        return _PREFIX + hashlib.sha256(self.key.encode()).hexdigest()[:32]

    def prepare(self) -> Any:
        blocks = getattr(bpy.data, self.kind)
        if (data := blocks.get((self._name, None))) is None:
            data = blocks.new(self._name)
            try:
                self.fill(data)
            except BaseException:
                blocks.remove(data)
                raise
        return data

    def take(self, name: str) -> Any:
        """The data-block, for the caller to put in its journal."""
        data = self.prepare()
        data.name = name
        return data


def unused() -> list[Any]:
    """What no transaction has taken."""
    blocks = (data for kind in _KINDS for data in getattr(bpy.data, kind))
    return [data for data in blocks if data.name.startswith(_PREFIX) and not data.users]
