"""Changing a finished look's strength, with no render and no worker."""

from typing import Any

from ....schemas.errors import InputError, LoopError
from ....schemas.look import LookPlan
from ....schemas.requests import LookStrengthRequest
from ....schemas.transactions import Transaction
from ...blender.transactions import execution
from ...blender.transactions.edit import Workspace
from ...runtime.control import status
from ...runtime.control.steering import editing_state
from ...runtime.storage import history
from .blending import PLAN, adjustments_to, commands_at


def set_strength(request: LookStrengthRequest, scene: Any) -> list[str]:
    """The change is one transaction on top of the last round, in place of any earlier such change.

    So each round's screenshot stays true to its transactions, and undo finds a round that the run knows.
    """
    if not 0 <= request.strength <= 1:
        raise InputError("The strength must be from 0 to 1.")
    path = status.find(request)
    with editing_state(path) as state:
        if state.match.goal != "look" or len(state.rounds) < 2:
            raise InputError("This run has not applied a look, so it has no strength to change.")
        plan, last = LookPlan.read(path / PLAN), state.rounds[-1]
        workspace = Workspace(state.id, path, state.match.scope)
        warnings = history.checkout(scene, last.transactions, workspace)
        commands = commands_at(plan, request.strength)
        if history.named_transaction(last.number, "look", commands).request_id not in last.transactions:
            record = execution.record_of(scene, last.transactions[0], workspace)
            changes = adjustments_to(plan, request.strength) if record.journal else commands
            transaction = history.named_transaction(last.number, "strength", changes)
            warnings += _apply(scene, transaction, workspace, execution.Replay(record.known or None))
        state.match.strength, state.current, state.result = request.strength, last.number, last.number
    return warnings


def _apply(scene: Any, transaction: Transaction, workspace: Workspace, replay: execution.Replay) -> list[str]:
    """Lights that the user has since locked or deleted are left out."""
    if failure := execution.apply(scene, transaction, workspace, replay).error:
        raise LoopError(f"The strength cannot be changed: {failure.message}")
    return list(dict.fromkeys(f"Left as it is: {failure.message}" for failure in replay.skipped))
