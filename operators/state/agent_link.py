"""What the sidebar shows of the link to an outside agent."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

MOST_KEPT = 8


class AgentAction(NamedTuple):
    tool: str
    outcome: str
    failed: bool


@dataclass
class LinkState:
    on: bool = False
    stage: str = ""
    """Empty unless a call is under way."""
    problem: str = ""
    actions: deque[AgentAction] = field(default_factory=lambda: deque(maxlen=MOST_KEPT))
    """The latest first."""


link_state = LinkState()
