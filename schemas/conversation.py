"""The turns of an edit run, as `state.json` keeps them."""

from typing import Literal

from .base import Model
from .receipts import Receipt
from .scope import Scope

TurnOutcome = Literal["open", "changed", "answered", "asked", "dropped"]
"""A turn is "dropped" if it ended with neither a change nor a reply."""


class ConversationTurn(Model):
    """One request, and what came of it."""

    request: str
    selection: list[str] = []
    """The objects that "this" means."""
    parent: int = 0
    """The round that the scene held."""
    first_call: int = 0
    """How many calls the run had made before."""
    revision: int = 0
    """The scene's, when the builder was last shown it."""
    before: Receipt | None = None
    outcome: TurnOutcome = "open"
    reply: str = ""
    program: str = ""
    round: int | None = None
    """The round that holds its change, if it made one."""
    look_again: bool = False
    """Whether the builder asked to see the change."""
    is_corrected: bool = False
    changes: list[str] = []
    """In words, the first few."""
    touched: list[str] = []
    """The objects that it added or changed."""
    findings: list[str] = []
    """What the checks say against those."""
    added: list[str] = []
    hidden: list[str] = []
    local_seconds: float = 0
    """The work on this machine until the change was in the scene, without the wait for replies."""


class Conversation(Model):
    scope: Scope = Scope()
    """Of the latest turn."""
    turns: list[ConversationTurn] = []
