"""What a front end brings to every request. `--help` imports this, so it loads nothing heavy."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from ..context import SharedBudget
    from ..driver import Driver


class Defaults(TypedDict, total=False):
    """Values for the fields of `Connection` and `Limits`. They outrank the environment, but not a request."""

    provider: str
    base_url: str
    api_key: str
    fal_key: str
    model: str
    models: dict[str, str]
    price_in: float
    price_out: float
    agent: str
    agent_command: str
    replay_from: str
    catalog: str
    max_rounds: int
    max_cost: float
    max_minutes: float | None
    keys: dict[str, str]
    """By the names of their environment variables. A run gets only those of its provider."""
    by_provider: dict[str, dict[str, Any]]
    """Values for `Connection` that hold only when that provider is used."""


def printable(text: str) -> str:
    """Models' words must not steer the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def log_to_stderr(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


@dataclass(kw_only=True)
class Host:
    """The program that makes a request: the command line, Blender's sidebar, a batch or a script."""

    defaults: Defaults = field(default_factory=Defaults, repr=False)
    """In Blender, the preferences. They may hold keys."""
    online: bool = True
    window: bool = False
    """Whether a timer steps the run in a Blender that has a window."""
    undo_step: str = ""
    """If given, all that a run changes in a window is one undo step of this name, and not one a round."""
    log: Callable[[str], None] = log_to_stderr
    """Takes each line of progress."""
    budget: "SharedBudget | None" = None
    """A cost cap and rate limit that this run shares with others."""
    on_start: "Callable[[Driver], None] | None" = None
    """Called before the first step of a run that is run to its end."""
