"""Applying transactions whole or not at all, and taking committed ones back.

The scene keeps the reply and journal of each committed transaction in a hidden custom property, so
that record follows it through undo, saves and copies.
"""

import hashlib
from pathlib import Path
from typing import Any

import bpy

from ...schemas.commands import Modifier, Set
from ...schemas.errors import CommandError, LoopError
from ...schemas.journal import Destroyed
from ...schemas.transactions import Applied, Failure, Inspect, Reply, Screenshot, Transaction
from . import archive, capture, journal, revisions, summary
from .commands import HANDLERS
from .edit import Edit, Workspace
from .guard import Guard
from .keys import LEDGER
from .weight import check_weight


def apply(scene: Any, transaction: Transaction, workspace: Workspace) -> Reply:
    key = transaction.request_id and _key(workspace.owner, transaction.request_id)
    if key and key in scene.get(LEDGER, ()):
        return _recall(scene, key).reply
    with revisions.own_edit(scene):
        reply = Reply(revision=revisions.current(scene))
        if transaction.expected_revision not in (None, reply.revision):
            message = f"The scene is at revision {reply.revision}, not {transaction.expected_revision}."
            reply.error = Failure(code="stale_revision", message=message)
            return reply
        edit = Edit(scene, workspace)
        try:
            failure = _run(edit, transaction, reply)
        except BaseException:
            journal.undo(edit.journal.entries, edit.guard, force=True)
            raise
        if failure:
            journal.undo(edit.journal.entries, edit.guard, force=True)
            return Reply(revision=reply.revision, error=failure)
        edit.journal.commit(_archive(workspace, key) if key and workspace.keeps_history else None)
        reply.diff = edit.diff
        if edit.journal.entries:
            reply.revision = revisions.advance(scene)
        if key:
            if LEDGER not in scene:
                scene[LEDGER] = {}
            scene[LEDGER][key] = Applied(
                scene=scene.name, reply=reply, journal=edit.journal.entries
            ).model_dump_json()
    return reply


def _run(edit: Edit, transaction: Transaction, reply: Reply) -> Failure | None:
    # Looking comes last, so that a failed edit leaves no file behind.
    ordered = sorted(enumerate(transaction.commands), key=lambda item: item[1].op not in HANDLERS)
    for index, command in ordered:
        try:
            if isinstance(command, Inspect):
                reply.summaries.append(
                    summary.describe(edit.guard, edit.evaluated(), edit.frame, command.tokens)
                )
            elif isinstance(command, Screenshot):
                reply.receipts.append(capture.screenshot(edit.scene, command, edit.workspace.folder))
            else:
                HANDLERS[command.op](edit, command)
            if isinstance(command, Modifier):
                check_weight(edit.guard.object(command.object))
            elif isinstance(command, Set) and command.property.startswith("modifier.") and command.name:
                check_weight(edit.guard.object(command.name))
        except CommandError as error:
            return Failure(code=error.code, index=index, message=str(error))
        except (TypeError, ValueError, RuntimeError) as error:
            # Blender's own refusals, such as an unknown enum item, which list the valid choices.
            message = " ".join(str(error).removeprefix("bpy_struct: item.attr = val: ").split()).rstrip(".")
            return Failure(code="blender_error", index=index, message=f"Blender refused this: {message}.")
    return None


def _key(owner: str, request_id: str) -> str:
    key = f"{owner}/{request_id}"
    return key if len(key.encode()) < 64 else f"{owner}/{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def _recall(scene: Any, key: str) -> Applied:
    return Applied.model_validate_json(scene[LEDGER][key])


def held(scene: Any, owner: str) -> list[str]:
    """The request ids of an owner's transactions that are in the scene, oldest first."""
    prefix = f"{owner}/"
    return [key.removeprefix(prefix) for key in scene.get(LEDGER, ()) if key.startswith(prefix)]


def _archive(workspace: Workspace, key: str) -> Path:
    return workspace.folder / "removed" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.blend"


def rewind(scene: Any, keep: int, workspace: Workspace) -> list[str]:
    """Take back all but the owner's first `keep` transactions. Returns what is gone, and so was left out."""
    keys = [f"{workspace.owner}/{request_id}" for request_id in held(scene, workspace.owner)][keep:]
    records = {key: _recall(scene, key) for key in reversed(keys)}
    if other := next(
        (r.scene for r in records.values() if bpy.data.scenes.get(r.scene, scene) != scene), None
    ):
        raise LoopError(f'These changes were made to the scene "{other}", of which this is a copy.')
    gone: dict[str, None] = {}
    for key, record in records.items():
        with revisions.own_edit(scene):
            guard, path = Guard(scene, workspace.scope, workspace.owner), _archive(workspace, key)
            if any(isinstance(entry, Destroyed) for entry in record.journal) and path.exists():
                archive.bring_back(path)
            gone |= dict.fromkeys(journal.undo(record.journal, guard, force=False))
            del scene[LEDGER][key]
            if not scene[LEDGER]:
                del scene[LEDGER]
            revisions.advance(scene)
    return [f'"{name}" has been renamed or deleted, so it stays as it is.' for name in gone]
