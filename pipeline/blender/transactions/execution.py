"""Applying transactions whole or not at all, and taking committed ones back.

A hidden property of the scene lists the transactions that it holds, so the list follows it through undo,
saves and copies. Each one's record, with its journal, is a file in the run folder named by its hash.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ....schemas.base import file_hash
from ....schemas.errors import CommandError, LoopError
from ....schemas.journal import Destroyed
from ....schemas.transactions import Applied, Failure, Inspect, Reply, Screenshot, Transaction
from .. import array_meshes, summary
from ..commands import HANDLERS
from ..keys import LEDGER
from ..render import capture
from . import journal, recording, restoring, revisions
from .deferred import DeferredWork
from .edit import Edit, Workspace
from .guard import Guard
from .prepared import Recipe
from .stable_ids import IdsByName, StableIds

MAX_KEY_BYTES = 63
"""Blender's limit on the name of a custom property."""
BLENDER_ERRORS = (TypeError, ValueError, RuntimeError)
"""What Blender raises when it refuses a value."""


@dataclass
class Replay:
    """For a transaction that was applied before. The user may since have changed what it names."""

    original_ids: IdsByName | None = None
    """What its names referred to the first time."""
    skipped: list[Failure] = field(default_factory=list)
    """Commands that were refused before they changed anything."""


def prepare(recipe: Recipe) -> None:
    with suppress(CommandError, *BLENDER_ERRORS):  # Its command will say what is wrong.
        recipe.prepare()


def apply(
    scene: Any,
    transaction: Transaction,
    workspace: Workspace,
    replay: Replay | None = None,
    deferred: DeferredWork | None = None,
) -> Reply:
    """Run the commands, or roll them all back if one fails. A repeated request id gets its first reply.

    With `deferred`, the slow work that can wait is left there for the caller.
    """
    key = transaction.request_id and _ledger_key(workspace.owner, transaction.request_id)
    if key and key in scene.get(LEDGER, ()):
        return _read_record(scene[LEDGER][key], workspace).reply
    with revisions.own_edit(scene):
        reply = Reply(revision=revisions.current(scene))
        if transaction.expected_revision not in (None, reply.revision):
            message = f"The scene is at revision {reply.revision}, not {transaction.expected_revision}."
            reply.error = Failure(code="stale_revision", message=message)
            return reply
        edit = Edit(scene, workspace)
        edit.guard.original_ids = replay.original_ids if replay else None
        try:
            if failure := _run(edit, transaction, reply, replay):
                journal.undo(edit.journal.entries, edit.guard, force=True)
                return Reply(revision=reply.revision, error=failure)
            reply.diff = edit.diff
            if edit.journal.entries:
                reply.revision += 1
            record = recording.write(edit, key, reply, deferred) if key else None
        except BaseException:
            journal.undo(edit.journal.entries, edit.guard, force=True)
            raise
        if not (deferred and deferred.archiving):
            edit.journal.commit(deferred.removal if deferred else None)
        if deferred:
            created = filter(None, map(edit.guard.objects.get, edit.diff.created))
            deferred.hide(filter(edit.guard.made, created))
        if edit.journal.entries:
            revisions.advance(scene)
        if key:
            if LEDGER not in scene:
                scene[LEDGER] = {}
            scene[LEDGER][key] = record
    return reply


def _run(edit: Edit, transaction: Transaction, reply: Reply, replay: Replay | None) -> Failure | None:
    # Commands that only look (they have no handler) come last, so that a failed edit leaves no file behind.
    ordered = sorted(enumerate(transaction.commands), key=lambda item: item[1].op not in HANDLERS)
    for index, command in ordered:
        steps = len(edit.journal.entries)
        try:
            if isinstance(command, Inspect):
                reply.summaries.append(
                    summary.describe(edit.guard, edit.evaluated(), edit.frame, command.tokens)
                )
            elif isinstance(command, Screenshot):
                reply.receipts.append(capture.screenshot(edit.scene, command, edit.workspace.folder))
            else:
                HANDLERS[command.op](edit, command)
        except CommandError as error:
            failure = Failure(code=error.code, index=index, message=str(error))
            if replay is None or len(edit.journal.entries) > steps:
                return failure
            replay.skipped.append(failure)
        except BLENDER_ERRORS as error:
            # Blender's own refusals, such as an unknown enum item, which list the valid choices.
            message = " ".join(str(error).removeprefix("bpy_struct: item.attr = val: ").split()).rstrip(".")
            return Failure(code="blender_error", index=index, message=f"Blender refused this: {message}.")
    try:
        edit.check_scatters()
    except CommandError as error:
        return Failure(code=error.code, message=str(error))
    return None


def _ledger_key(owner: str, request_id: str) -> str:
    key = f"{owner}/{request_id}"
    if len(key.encode()) <= MAX_KEY_BYTES:
        return key
    return f"{owner}/{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def _intact(path: Path) -> Path:
    """The path of a file that is named by its hash, if its content still has that hash."""
    if not path.is_file() or file_hash(path)[: recording.HASH_DIGITS] != path.stem:
        raise LoopError(f"{path} is missing or damaged, so its changes cannot be taken back.")
    return path


def _read_record(entry: str, workspace: Workspace) -> Applied:
    if not workspace.keeps_history:
        return Applied.model_validate_json(entry)
    return Applied.read(_intact(workspace.folder / "journals" / f"{Path(entry).name}.json"))


def record_of(scene: Any, request_id: str, workspace: Workspace) -> Applied:
    return record_reader(scene, request_id, workspace)()


def record_reader(scene: Any, request_id: str, workspace: Workspace) -> Callable[[], Applied]:
    """`record_of`, for a later tick."""
    return partial(_read_record, scene[LEDGER][_ledger_key(workspace.owner, request_id)], workspace)


def records(scene: Any, workspace: Workspace, first: int = 0) -> dict[str, Applied]:
    """By request id, oldest first, with the names that the user has since given to things."""
    found = {name: record_of(scene, name, workspace) for name in applied_ids(scene, workspace.owner)[first:]}
    ids = StableIds()
    for record in found.values():
        journal.follow_renames(record.journal, record.known, ids)
    return found


def applied_ids(scene: Any, owner: str) -> list[str]:
    """The request ids of an owner's transactions that are in the scene, oldest first."""
    prefix = f"{owner}/"
    return [key.removeprefix(prefix) for key in scene.get(LEDGER, ()) if key.startswith(prefix)]


def check_rewind(scene: Any, keep: int, workspace: Workspace) -> dict[str, tuple[Applied, Path | None]]:
    """By request id, the record and the archive of all that `rewind` would take back, if it can."""
    undone = records(scene, workspace, keep)
    for record in undone.values():
        if bpy.data.scenes.get(record.scene, scene) != scene:
            raise LoopError(
                f'These changes were made to the scene "{record.scene}", of which this is a copy.'
            )
    removed = workspace.folder / "removed"
    return {
        name: (record, _intact(removed / f"{record.removed}.blend") if record.removed else None)
        for name, record in undone.items()
    }


def rewind(scene: Any, keep: int, workspace: Workspace, deferred: DeferredWork | None = None) -> list[str]:
    """Take back all but the owner's first `keep` transactions. Returns a sentence on anything that stays.

    `deferred` is as for `apply`, and only for taking back one.
    """
    kept_notes: dict[str, None] = {}
    for request_id, (record, removed) in reversed(check_rewind(scene, keep, workspace).items()):
        with revisions.own_edit(scene):
            if removed:
                if not restoring.are_present(e.block for e in record.journal if isinstance(e, Destroyed)):
                    restoring.restore(removed)
                for mesh in array_meshes.empty_ones():
                    array_meshes.refill(mesh, workspace.folder)
            guard = Guard(scene, workspace.scope, workspace.owner)
            shown = set(scene.objects) if deferred and removed else None
            kept_notes |= dict.fromkeys(
                journal.revert(record.journal, guard, deferred.removal if deferred else None)
            )
            if deferred and shown is not None:
                deferred.hide(obj for obj in scene.objects if obj not in shown)
            del scene[LEDGER][f"{workspace.owner}/{request_id}"]
            if not scene[LEDGER]:
                del scene[LEDGER]
            revisions.advance(scene)
    return list(kept_notes)
