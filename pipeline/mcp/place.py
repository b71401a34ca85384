"""All that differs between working on a file and in the user's window."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..api import Host, MatchRequest

if TYPE_CHECKING:
    from ..runtime.driver import Driver


class Workplace(Protocol):
    def host(self) -> Host: ...

    def settings(self) -> MatchRequest:
        """What the user has chosen: `dir`, the scope, the spec, the provider and the limits."""

    def follow(self, driver: "Driver") -> None:
        """Step a run until it ends, whether or not a tool waits for it."""

    def is_running(self) -> bool:
        """Whether a run is in progress, the agent's or the user's."""

    def keep(self, folder: Path) -> str:
        """Called after a change, with the session's folder. Returns a sentence on where the scene is kept."""
