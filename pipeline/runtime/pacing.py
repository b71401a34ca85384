"""Spreading a dense transaction's work over a window's ticks. The transaction itself still takes one.

Its meshes and materials are built before it, and the viewport evaluates its modifiers after it.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ...schemas.errors import CommandError
from ...schemas.transactions import Transaction
from ..blender.commands import recipes
from ..blender.transactions import execution, prepared, revisions
from .tasks import Task

SLICE_SECONDS = 0.06
"""A tick starts no further piece of work after this."""


def prepare(
    free_scene: Callable[[], Task[Any]], transactions: Iterable[Transaction], folder: Path
) -> Task[None]:
    """`free_scene` gives the scene, once the user is not in the way."""
    waiting = deque(recipe for one in transactions for recipe in recipes(one.commands, folder))
    while waiting:
        yield
        with revisions.own_edit((yield from free_scene())):
            deadline = time.monotonic() + SLICE_SECONDS
            while waiting and time.monotonic() < deadline:
                with suppress(CommandError, *execution.BLENDER_ERRORS):  # Its command will say what is wrong.
                    waiting.popleft().prepare()
        if not waiting:
            yield


def show_modifiers(scene: Callable[[], Any], deferred: execution.Deferred) -> Task[None]:
    """Turn them back on, an object at a time. This does not wait for the user, whom it cannot disturb."""
    while deferred:
        yield
        with revisions.own_edit(scene()):
            deadline = time.monotonic() + SLICE_SECONDS
            while deferred and time.monotonic() < deadline:
                _show(*deferred.popitem())
                revisions.view_layer(scene()).update()


def finish(deferred: execution.Deferred) -> None:
    """Leave nothing half done, however a transaction ended: no modifier off, and no unused data."""
    unused = prepared.unused()
    if deferred or unused:
        with revisions.own_edit(bpy.context.scene):
            bpy.data.batch_remove(unused)
            while deferred:
                _show(*deferred.popitem())


def _show(name: str, modifiers: list[str]) -> None:
    """An undo may have taken the object away."""
    obj: Any = bpy.data.objects.get((name, None))
    for modifier in obj.modifiers if obj else ():
        if modifier.name in modifiers:
            modifier.show_viewport = True
