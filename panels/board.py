"""What the sidebar shows. The operators keep it current; the panels only read it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..pipeline.scene import keys

if TYPE_CHECKING:
    from ..schemas.state import State


@dataclass
class Board:
    folder: Path | None = None
    state: "State | None" = None
    icons: dict[str, int] = field(default_factory=dict)
    """By each image's hash."""
    held: int = 0
    """The round that the scene holds."""
    running: bool = False
    stage: str = ""
    fraction: float = 0
    seconds: int = 0
    problem: str = ""
    made_for: tuple[Any, ...] = ()
    ask_for_refresh: Callable[[], None] = lambda: None

    @property
    def image_name(self) -> str:
        return "Photo" if self.state and self.state.job == "asset" else "Target"

    @property
    def behind(self) -> bool:
        """Whether the scene lacks rounds that the run has, as after an undo or an unsaved quit."""
        if self.state and self.state.job == "asset":
            return False  # A rig is shown when it is up for review, not round by round.
        return bool(
            self.state and self.state.rounds and self.held not in (self.state.current, self.state.result)
        )


def signature(scene: Any) -> tuple[Any, ...]:
    """Changes when the scene comes to hold another run or round."""
    return scene.session_uid, scene.get(keys.RUN), tuple(scene.get(keys.LEDGER, ())), scene.get(keys.RIG)


board = Board()
