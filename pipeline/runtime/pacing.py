"""Spreading a dense transaction's work over a window's ticks. The transaction itself still takes one.

Before it, its meshes and materials are built; or, to take one back, what it deleted is loaded. After it, the
viewport evaluates the modifiers, and what it set aside is deleted.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ...schemas.commands import Delete, Prototype, Section
from ...schemas.errors import CommandError
from ...schemas.transactions import Transaction
from ..blender import array_meshes
from ..blender.commands import recipes
from ..blender.transactions import execution, prepared, restoring, revisions
from ..blender.transactions.deferred import DeferredWork
from .tasks import Task

SLICE_SECONDS = 0.06
"""A tick starts no further piece of work after this."""
RESTORED_AT_ONCE, REMOVED_AT_ONCE = 50, 60
"""Objects, and data-blocks of any kind, in one tick."""

FreeScene = Callable[[], Task[Any]]
"""Gives the scene, once the user is not in the way."""


def prepare(free_scene: FreeScene, transaction: Transaction, folder: Path, work: DeferredWork) -> Task[None]:
    waiting = deque(recipes(transaction.commands, folder))

    def prepare_next() -> bool:
        with suppress(CommandError, *execution.BLENDER_ERRORS):  # Its command will say what is wrong.
            waiting.popleft().prepare()
        return bool(waiting)

    if waiting:
        yield from _in_slices(free_scene, prepare_next)
    yield from _check_deleted_meshes(free_scene, transaction, work)


def _check_deleted_meshes(free_scene: FreeScene, transaction: Transaction, work: DeferredWork) -> Task[None]:
    """Find out ahead which of them need not be archived."""
    roots = {command.object for command in transaction.commands if isinstance(command, Delete)}
    roots |= {command.name for command in transaction.commands if isinstance(command, Section | Prototype)}
    objects: Any = bpy.data.objects
    waiting = [
        obj.data.name for obj in objects if obj.type == "MESH" and obj.parent and obj.parent.name in roots
    ]

    def check_next() -> bool:
        mesh: Any = bpy.data.meshes.get((waiting.pop(), None))
        if mesh and array_meshes.is_unchanged(mesh):
            work.unchanged_meshes[mesh.session_uid] = revisions.current(bpy.context.scene)
        return bool(waiting)

    if waiting:
        yield from _in_slices(free_scene, check_next)


def restore(free_scene: FreeScene, archive: Path, folder: Path, work: DeferredWork) -> Task[None]:
    """What it loads is left to `work`, which deletes whatever has not been put back into the scene."""

    def load_next() -> bool:
        loaded = restoring.restore(archive, RESTORED_AT_ONCE)
        hidden = {data for data in loaded if data.name.startswith(".")}
        work.removal.add(hidden, (data for data in loaded if data not in hidden))
        return bool(loaded)

    def refill_next() -> bool:
        empty = array_meshes.empty_ones()
        if empty:
            array_meshes.refill(empty[0], folder)
        return bool(empty)

    yield from _in_slices(free_scene, load_next)
    yield from _in_slices(free_scene, refill_next)


def complete(scene: Callable[[], Any], work: DeferredWork) -> Task[None]:
    """This does not wait for the user, whom it cannot disturb."""
    while work.modifiers:
        yield
        with revisions.own_edit(scene()):
            deadline = time.monotonic() + SLICE_SECONDS
            while work.modifiers and time.monotonic() < deadline:
                work.show_next()
                revisions.view_layer(scene()).update()
    while work.removal:
        yield
        with revisions.own_edit(scene()):
            work.removal.remove_some(REMOVED_AT_ONCE)


def finish(work: DeferredWork) -> None:
    """Leave nothing half done, however a transaction ended: no modifier off, and no unused data."""
    if work.modifiers or work.removal:
        with revisions.own_edit(bpy.context.scene):
            work.finish()


def discard_prepared() -> None:
    if unused := prepared.unused():
        with revisions.own_edit(bpy.context.scene):
            bpy.data.batch_remove(unused)


def _in_slices(free_scene: FreeScene, step: Callable[[], bool]) -> Task[None]:
    """`step` says whether there is more to do. What follows starts in a tick of its own."""
    more = True
    while more:
        yield
        with revisions.own_edit((yield from free_scene())):
            deadline = time.monotonic() + SLICE_SECONDS
            while more and time.monotonic() < deadline:
                more = step()
    yield
