"""Spreading a dense transaction's work over a window's ticks. The transaction itself still takes one.

Before it, its meshes and materials are built; or, to take one back, what it deleted is loaded. After it, what
it set aside is archived and deleted, and the viewport takes in the new objects and then their modifiers.
"""

import gc
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ...schemas.commands import Delete, Prototype, Section
from ...schemas.transactions import Transaction
from ..blender import array_meshes
from ..blender.commands import recipes
from ..blender.garbage import with_rare_collections
from ..blender.transactions import execution, prepared, restoring, revisions
from ..blender.transactions.deferred import DENSE, DeferredWork
from ..blender.transactions.edit import Workspace
from .storage import history
from .tasks import Task

SLICE_SECONDS = 0.06
"""A tick starts no further piece of work after this."""
REMOVED_AT_ONCE = 60
"""Data-blocks in one tick."""
SHOWN_AT_ONCE, FACES_AT_ONCE = 40, 200_000
"""Objects that the viewport takes in at one redraw, and their faces."""

FreeScene = Callable[[], Task[Any]]
"""Gives the scene, once the user is not in the way."""


def checkout(
    scene: Callable[[], Any],
    free_scene: FreeScene,
    wanted: list[str],
    workspace: Workspace,
    check_out: Callable[[list[str], DeferredWork], None],
) -> Task[None]:
    """One transaction at a time. `check_out` does each, by `history.checkout`."""
    folder = workspace.folder
    if wanted == execution.applied_ids(scene(), workspace.owner):
        return
    yield from _read_ahead(folder, wanted)
    for step in history.steps(scene(), wanted, workspace):
        work = DeferredWork()
        try:
            if step.archive:
                yield from restore(free_scene, step.archive, folder, work)
            if step.replayed:
                yield from prepare(free_scene, step.replayed, folder, work)
            yield from free_scene()
            check_out(step.reached, work)
            yield from complete(scene, work)
        finally:
            finish(work)


def prepare(free_scene: FreeScene, transaction: Transaction, folder: Path, work: DeferredWork) -> Task[None]:
    waiting = deque(recipes(transaction.commands, folder))

    def prepare_next() -> bool:
        execution.prepare(waiting.popleft())
        return bool(waiting)

    if waiting:
        yield from _in_slices(free_scene, prepare_next)
    yield from _check_deleted_meshes(free_scene, transaction, work)
    if len(transaction.commands) >= DENSE:
        yield from _collect_garbage()


def _collect_garbage() -> Task[None]:
    """Or else Python is apt to do so in the middle of the transaction, whose tick is long enough."""
    gc.collect()
    yield


def _read_ahead(folder: Path, request_ids: list[str]) -> Task[None]:
    for request_id in request_ids:
        deadline = time.monotonic() + SLICE_SECONDS
        with with_rare_collections():
            history.read_ahead(folder, request_id)
        if time.monotonic() > deadline:
            yield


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
        loaded = restoring.restore(archive, in_part=True)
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
    yield from _collect_garbage()


def complete(scene: Callable[[], Any], work: DeferredWork) -> Task[None]:
    """This does not wait for the user, whom it cannot disturb."""
    if work.archiving:
        yield
        with revisions.own_edit(scene()):
            work.archive()
    while work.objects:
        yield
        with revisions.own_edit(scene()):
            _show_some(work)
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


def _show_some(work: DeferredWork) -> None:
    faces = 0
    for _ in range(SHOWN_AT_ONCE):
        if work.objects and faces < FACES_AT_ONCE and (obj := work.show_next_object()):
            faces += len(obj.data.polygons)


def finish(work: DeferredWork) -> None:
    """Leave nothing half done, however a transaction ended: nothing hidden, and no unused data."""
    if work.pending:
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
