"""A run's transactions on disk, and bringing a scene to any point in them."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ....schemas.base import Model, file_hash, read_json
from ....schemas.canonical import canonical_json
from ....schemas.commands import Material, Set
from ....schemas.errors import LoopError
from ....schemas.transactions import Transaction, TransactionSidecar
from ...blender.transactions import execution
from ...blender.transactions.deferred import DeferredWork
from ...blender.transactions.edit import Workspace
from ...blender.transactions.guard import Guard

NAMES = ".names.json"
KEPT_TRANSACTIONS = 8
"""As they were read. A paced checkout needs each twice."""


def named_transaction(number: int, kind: str, commands: Sequence[Model]) -> Transaction:
    """Named by its content, so that a scene which holds the name holds these very commands."""
    digest = hashlib.sha256("".join(map(canonical_json, commands)).encode()).hexdigest()
    return Transaction(request_id=f"{number}-{kind}-{digest[:8]}", commands=commands)


def _path(folder: Path, request_id: str) -> Path:
    return folder / "rounds" / request_id.partition("-")[0] / f"{request_id}.json"


def store(scene: Any, transaction: Transaction, workspace: Workspace) -> None:
    """Keep a transaction that the scene holds, for replays."""
    storer(scene, transaction, workspace)()


def storer(scene: Any, transaction: Transaction, workspace: Workspace) -> Callable[[], None]:
    """`store`, for a later tick, when the scene may be gone."""
    request_id = str(transaction.request_id)
    path = _path(workspace.folder, request_id)
    record = execution.record_reader(scene, request_id, workspace)

    def write() -> None:
        transaction.write(path)
        sidecar = TransactionSidecar(known=record().known, seal=_content_hash(read_json(path)))
        sidecar.write(path.with_suffix(NAMES))

    return write


def _content_hash(stored: Any) -> str:
    """Of what the file says, so that it still holds once a release has given a command more fields."""
    return hashlib.sha256(json.dumps(stored, sort_keys=True).encode()).hexdigest()[:16]


def _load(folder: Path, request_id: str) -> tuple[Transaction, execution.Replay]:
    path = _path(folder, request_id)
    transaction, seal = _parse(path, file_hash(path) if path.is_file() else None)
    named = TransactionSidecar.read(path.with_suffix(NAMES))
    if named.seal not in (None, seal):
        raise LoopError(f"{path} has been edited, so it no longer gives its round.")
    fresh = {"request_id": request_id, "expected_revision": None, "commands": list(transaction.commands)}
    return transaction.model_copy(update=fresh), execution.Replay(named.known)


@lru_cache(KEPT_TRANSACTIONS)
def _parse(path: Path, version: str | None) -> tuple[Transaction, str]:
    """With its seal. `version` only tells the cache that the file has changed."""
    stored = read_json(path)
    return Transaction.parse(stored, source=str(path)), _content_hash(stored)


def read_ahead(folder: Path, request_id: str) -> None:
    """Spares a checkout the time that a dense transaction takes to read. That checkout reports any damage."""
    with suppress(LoopError, OSError):
        _material_commands(folder, request_id)


class CheckoutStep(NamedTuple):
    """Takes one transaction back, or replays one."""

    reached: list[str]
    archive: Path | None = None
    """Of what the one that is taken back had deleted."""
    replayed: Transaction | None = None


def steps(scene: Any, wanted: list[str], workspace: Workspace) -> list[CheckoutStep]:
    """The way that `checkout` would go. It fails as that would if a file is damaged."""
    applied = execution.applied_ids(scene, workspace.owner)
    shared = _common_prefix_length(applied, wanted)
    undone = execution.check_rewind(scene, shared, workspace)
    back = [CheckoutStep(applied[: applied.index(name)], archive) for name, (_, archive) in undone.items()]
    forward = [
        CheckoutStep(wanted[: index + 1], replayed=_load(workspace.folder, wanted[index])[0])
        for index in range(shared, len(wanted))
    ]
    return back[::-1] + forward


def checkout(
    scene: Any, wanted: list[str], workspace: Workspace, deferred: DeferredWork | None = None
) -> list[str]:
    """Undo and replay until the scene has just these transactions, in this order.

    Returns a sentence on anything left out. `deferred` is only for one of the `steps`.
    """
    applied = execution.applied_ids(scene, workspace.owner)
    if applied == wanted:
        return []
    shared = _common_prefix_length(applied, wanted)
    # Read first: a damaged file must not leave the scene halfway.
    stored = [_load(workspace.folder, request_id) for request_id in wanted[shared:]]
    if shared < len(applied):
        recreate_materials(scene, wanted[:shared], workspace)
    skipped = execution.rewind(scene, shared, workspace, deferred)
    for transaction, replay in stored:
        # The user may since have locked or deleted what a command names; the rest still applies.
        while failure := execution.apply(scene, transaction, workspace, replay, deferred).error:
            if failure.index is None:
                raise LoopError(failure.message)
            del transaction.commands[failure.index]
            replay.skipped.append(failure)
        skipped += [f"A command was not replayed: {failure.message}" for failure in replay.skipped]
    return list(dict.fromkeys(skipped))


def _common_prefix_length(first: list[str], second: list[str]) -> int:
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def recreate_materials(scene: Any, kept: list[str], workspace: Workspace) -> None:
    """A material that a later round replaced has no user, so saving the file or ending the run drops it."""
    commands = [
        command for request_id in kept for command in _material_commands(workspace.folder, request_id)
    ]
    gone = {c.name for c in commands if isinstance(c, Material) and c.name not in bpy.data.materials}
    recreating = [command for command in commands if command.name in gone]
    if not recreating:
        return
    reply = execution.apply(scene, Transaction(commands=recreating), replace(workspace, keeps_history=False))
    if not reply.error:
        guard = Guard(scene, workspace.scope, workspace.owner)
        for name in gone:
            guard.claim(bpy.data.materials[name])


@lru_cache(256)
def _material_commands(folder: Path, request_id: str) -> list[Material | Set]:
    """Remembered, since every preview of a fit rewinds the one before."""
    commands = _load(folder, request_id)[0].commands
    return [c for c in commands if isinstance(c, Material) or (isinstance(c, Set) and c.kind == "material")]
