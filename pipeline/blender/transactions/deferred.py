"""The slow work that applying a transaction, or taking one back, can leave to a window's later ticks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..keys import FROM_ARRAYS
from .removal import PendingRemoval


@dataclass
class DeferredWork:
    """It must be done before the next transaction."""

    modifiers: dict[str, list[str]] = field(default_factory=dict)
    """By object, the names of those that have been turned off in the viewport."""
    removal: PendingRemoval = field(default_factory=PendingRemoval)
    unchanged_meshes: dict[int, int] = field(default_factory=dict)
    """By `session_uid`, the revision at which each was found to be as its array file has it."""

    def hide_modifiers(self, objects: Iterable[Any]) -> None:
        """Those of a program's pieces that are slow to evaluate."""
        for obj in objects:
            if obj.type == "MESH" and FROM_ARRAYS in obj.data:
                for modifier in obj.modifiers:
                    if modifier.show_viewport and modifier.type != "NODES":
                        modifier.show_viewport = False
                        self.modifiers.setdefault(obj.name, []).append(modifier.name)

    def finish(self) -> None:
        self.removal.remove_all()
        while self.modifiers:
            self.show_next()

    def show_next(self) -> None:
        """One object's. An undo may have taken it away."""
        name, hidden = self.modifiers.popitem()
        obj: Any = bpy.data.objects.get((name, None))
        for modifier in obj.modifiers if obj else ():
            if modifier.name in hidden:
                modifier.show_viewport = True
