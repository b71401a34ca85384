"""Writing a committed transaction's record to the run folder, with an archive of what it deleted."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ....schemas.base import file_hash, write_atomic
from ....schemas.journal import Added
from ....schemas.transactions import Applied, Reply
from .. import array_meshes
from ..keys import LEDGER
from . import archive, revisions
from .deferred import DENSE, DeferredWork
from .edit import Edit
from .removal import found, key_of

HASH_DIGITS = 16
"""Of a SHA-256, in the name of a journal or an archive."""


def write(edit: Edit, key: str, reply: Reply, deferred: DeferredWork | None) -> str:
    """Returns what the scene keeps. With no history there is no run folder, and only the reply to keep."""
    record, folder = Applied(scene=edit.scene.name, reply=reply, journal=[]), edit.workspace.folder
    if not edit.workspace.keeps_history:
        return record.model_dump_json()
    record.known, record.journal = edit.journal.finalize(), edit.journal.entries
    deleted, meshes = edit.journal.to_remove, list(_replaceable_meshes(edit, deferred))
    if deferred is None or len(deleted) < DENSE:
        return _write_files(record, deleted, meshes, folder)
    entry = _write_files(record, set(), [], folder)
    _archive_later(edit, key, record, entry, meshes, deferred)
    return entry


def _write_files(record: Applied, deleted: set[Any], meshes: list[Any], folder: Path) -> str:
    with array_meshes.emptied(meshes, folder):
        if deleted:
            written = folder / "removed" / f".{os.getpid()}.blend"
            archive.store(deleted, written)
            record.removed = file_hash(written)[:HASH_DIGITS]
            written.replace(written.with_stem(record.removed))
        content = record.model_dump_json(exclude_none=True).encode()
        digest = hashlib.sha256(content).hexdigest()[:HASH_DIGITS]
        write_atomic(folder / "journals" / f"{digest}.json", content)
    return digest


def _archive_later(
    edit: Edit, key: str, record: Applied, entry: str, meshes: list[Any], deferred: DeferredWork
) -> None:
    """Until then the open file itself keeps what was deleted, under its hidden names and with fake users.

    So the transaction can be taken back from a file or an undo step of the moment between, or if the
    archive cannot be written.
    """
    for data in edit.journal.to_remove:
        data.use_fake_user = True
    deleted, parts = set(map(key_of, edit.journal.to_remove)), set(map(key_of, edit.journal.parts()))
    users = {key_of(mesh): mesh.users for mesh in meshes}
    scene_uid, folder = edit.scene.session_uid, edit.workspace.folder

    def archive_now() -> None:
        scene: Any = next((scene for scene in bpy.data.scenes if scene.session_uid == scene_uid), {})
        blocks = found(deleted)
        if scene.get(LEDGER, {}).get(key) != entry or len(blocks) < len(deleted):
            return  # It has been undone.
        unshared = [mesh for mesh in found(set(users)) if mesh.users == users[key_of(mesh)]]
        scene[LEDGER][key] = _write_files(record, set(blocks), unshared, folder)
        deferred.removal.add(blocks, found(parts))

    deferred.archiving = archive_now


def _replaceable_meshes(edit: Edit, deferred: DeferredWork | None) -> Iterator[Any]:
    """Those that go with the deleted objects, and that the run's array files can give again."""
    users = defaultdict(list)
    for data in edit.journal.to_remove:
        if data.id_type == "OBJECT" and data.type == "MESH" and edit.guard.made(data.data):
            users[data.data].append(data)
    added_to = any(isinstance(entry, Added) for entry in edit.journal.entries)
    found_ahead = deferred.unchanged_meshes if deferred and not added_to else {}
    revision = revisions.current(edit.scene)
    for mesh, objects in users.items():
        if mesh.users != len(objects) or any(obj.vertex_groups for obj in objects):
            continue
        if found_ahead.get(mesh.session_uid) == revision or array_meshes.is_unchanged(mesh):
            yield mesh
