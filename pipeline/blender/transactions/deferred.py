"""The slow work that applying a transaction, or taking one back, can leave to a window's later ticks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..keys import FROM_ARRAYS, WAITING
from ..scatters import scatter_of
from ..sections import in_prototype
from .removal import PendingRemoval

DENSE = 50
"""Data-blocks, new or deleted. Fewer are not worth a tick of their own."""


@dataclass
class DeferredWork:
    """It must be done before the next transaction, in the order of the fields."""

    archiving: Callable[[], None] | None = None
    """Writes what was deleted to the run folder, and then adds it to `removal`."""
    objects: list[str] = field(default_factory=list)
    """The names of those that are `WAITING`."""
    modifiers: dict[str, list[str]] = field(default_factory=dict)
    """By object, the names of those that have been turned off in the viewport."""
    removal: PendingRemoval = field(default_factory=PendingRemoval)
    unchanged_meshes: dict[int, int] = field(default_factory=dict)
    """By `session_uid`, the revision at which each was found to be as its array file has it."""

    @property
    def pending(self) -> bool:
        return bool(self.archiving or self.objects or self.modifiers or self.removal)

    def hide(self, objects: Iterable[Any]) -> None:
        """Spare the viewport a program's pieces, or if they are few, just their slow modifiers."""
        pieces = [
            obj for obj in objects if obj.type == "MESH" and (FROM_ARRAYS in obj.data or scatter_of(obj))
        ]
        for obj in pieces:
            for modifier in obj.modifiers:
                if modifier.show_viewport and modifier.type != "NODES":
                    modifier.show_viewport = False
                    self.modifiers.setdefault(obj.name, []).append(modifier.name)
            if len(pieces) >= DENSE and not obj.hide_viewport and not in_prototype(obj):
                obj.hide_viewport = obj[WAITING] = True
                self.objects.append(obj.name)

    def finish(self) -> None:
        try:
            self.archive()
            self.removal.remove_all()
        finally:
            while self.objects:
                self.show_next_object()
            while self.modifiers:
                self.show_next()

    def archive(self) -> None:
        archiving, self.archiving = self.archiving, None
        if archiving:
            archiving()

    def show_next_object(self) -> Any:
        """Returns it, unless an undo has taken it away."""
        obj: Any = bpy.data.objects.get((self.objects.pop(0), None))
        if obj and obj.pop(WAITING, False):
            obj.hide_viewport = False
        return obj

    def show_next(self) -> None:
        """One object's modifiers. An undo may have taken it away."""
        name, hidden = self.modifiers.popitem()
        obj: Any = bpy.data.objects.get((name, None))
        for modifier in obj.modifiers if obj else ():
            if modifier.name in hidden:
                modifier.show_viewport = True
