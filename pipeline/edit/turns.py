"""Reading a conversation's turns. Neither bpy nor NumPy may be imported here."""

from ...schemas.calls import Call
from ...schemas.conversation import ConversationTurn
from ...schemas.receipts import Receipt
from ...schemas.state import State

IMAGE, ORIGINAL_IMAGE = "image.png", "image.original"
"""In a turn's folder. The user's own file, with its metadata, is kept only until it is converted."""


def turn_folder(number: int) -> str:
    """Relative to the run folder. Turns count from 1."""
    return f"turns/{number}"


def calls_of(state: State, index: int) -> list[Call]:
    turns = state.edit.turns
    return state.calls[turns[index].first_call : turns[index + 1].first_call if turns[index + 1 :] else None]


def cost_of(state: State, index: int) -> float:
    return sum(call.outcome.cost_usd for call in calls_of(state, index))


def picture_after(state: State, turn: ConversationTurn) -> Receipt | None:
    return state.rounds[turn.round].receipt if turn.round else None


def is_undone(state: State, turn: ConversationTurn, scene_round: int) -> bool:
    """Whether it made a change that a scene at that round lacks."""
    return bool(turn.round) and not set(state.chain(turn.round)) <= set(state.chain(scene_round))
