"""A run's transactions on disk, and bringing a scene to any point in them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...schemas.base import Model, write_atomic
from ...schemas.errors import LoopError
from ...schemas.transactions import Transaction
from ..scene import transactions
from ..scene.edit import Workspace


def draft(number: int, kind: str, commands: Sequence[Model]) -> Transaction:
    """Named by its content, so that a scene which holds the name holds these very commands."""
    digest = hashlib.sha256("".join(command.model_dump_json() for command in commands).encode()).hexdigest()
    return Transaction(request_id=f"{number}-{kind}-{digest[:8]}", commands=commands)


def _path(folder: Path, request_id: str) -> Path:
    return folder / "rounds" / request_id.partition("-")[0] / f"{request_id}.json"


def store(folder: Path, transaction: Transaction) -> None:
    text = transaction.model_dump_json(indent=1, exclude_none=True)
    write_atomic(_path(folder, str(transaction.request_id)), text.encode())


def hold(scene: Any, wanted: list[str], workspace: Workspace) -> list[str]:
    """Make the scene hold just these transactions. Returns a sentence on anything left out."""
    held = transactions.held(scene, workspace.owner)
    if held == wanted:
        return []
    shared = next(
        (i for i, (a, b) in enumerate(zip(held, wanted, strict=False)) if a != b), min(len(held), len(wanted))
    )
    # Read first: a damaged file must not leave the scene halfway.
    stored = [Transaction.read(_path(workspace.folder, request_id)) for request_id in wanted]
    skipped = transactions.rewind(scene, shared, workspace)
    for request_id, transaction in zip(wanted, stored, strict=True):
        transaction.request_id, transaction.expected_revision = request_id, None
        # The user may since have locked, renamed or deleted what a command names; the rest still applies.
        while failure := transactions.apply(scene, transaction, workspace).error:
            if failure.index is None:
                raise LoopError(failure.message)
            del transaction.commands[failure.index]
            skipped.append(f"A command was not replayed: {failure.message}")
    return skipped
