"""Deleting data-blocks, at once or a few at a time.

For each object that it deletes, Blender goes through all the others, so a window must not delete a dense
scene's in one tick.
"""

from collections.abc import Iterable
from typing import Any

import bpy

from .. import rna

_Key = tuple[int, str]
"""A block's `session_uid` and name. An undo that brings a destroyed block back also gives it its old name."""


def key_of(data: Any) -> _Key:
    return data.session_uid, data.name


def _is_unused(data: Any) -> bool:
    return not (data.objects or data.children) if data.id_type == "COLLECTION" else data.users == 0


def remove_now(destroyed: Iterable[Any], parts: Iterable[Any]) -> None:
    """Of the `parts`, anything that is still in use stays."""
    bpy.data.batch_remove(set(destroyed))
    left = set(parts)
    # Repeated, since removing one can leave another unused.
    while unused := set(filter(_is_unused, left)):
        left -= unused
        bpy.data.batch_remove(unused)


class PendingRemoval:
    """What `remove_now` would delete. It holds no reference to Blender's data, so it can outlive a tick."""

    def __init__(self) -> None:
        self._destroyed: set[_Key] = set()
        self._parts: set[_Key] = set()

    def __bool__(self) -> bool:
        return bool(self._destroyed or self._parts)

    def add(self, destroyed: Iterable[Any], parts: Iterable[Any]) -> None:
        """The `destroyed` must be in no scene, and have hidden names."""
        self._destroyed.update(map(key_of, destroyed))
        self._parts.update(map(key_of, parts))

    def remove_some(self, most: int) -> None:
        chosen = found(self._destroyed) or list(filter(_is_unused, found(self._parts)))
        if chosen:
            bpy.data.batch_remove(chosen[:most])
        else:
            self._destroyed, self._parts = set(), set()

    def remove_all(self) -> None:
        remove_now(found(self._destroyed), found(self._parts))
        self._destroyed, self._parts = set(), set()


def found(keys: set[_Key]) -> list[Any]:
    kinds = rna.COLLECTIONS.values() if keys else ()
    return [data for kind in kinds for data in getattr(bpy.data, kind) if key_of(data) in keys]
