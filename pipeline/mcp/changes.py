"""The agent's changes, and which of them the scene holds. That is read from the scene, so it follows undo."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...schemas.errors import InputError
from ..blender import keys


@dataclass(frozen=True)
class AgentChange:
    title: str
    owner: str
    """The id of the session or of the run."""
    request_id: str = ""
    """Of a program's transaction."""
    run: Path | None = None

    def owns(self, key: str) -> bool:
        return key.startswith(f"{self.owner}/{self.request_id}")


def in_scene(changes: list[AgentChange], scene: Any) -> list[AgentChange]:
    held = [*scene.get(keys.LEDGER, ()), str(scene.get(keys.RIG, ""))]
    return [change for change in changes if any(map(change.owns, held))]


def require_on_top(change: AgentChange, scene: Any) -> None:
    """What came later remembers this change's values as the user's own, so it would have to go first."""
    held = list(scene.get(keys.LEDGER, ()))
    if any(map(change.owns, held)) and not change.owns(held[-1]):
        raise InputError(f'A later change lies on top of "{change.title}", and must be reverted first.')
