"""What the sidebar shows. The operators keep it current; the panels only read it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..pipeline.asset.review import tags
from ..pipeline.blender import keys

if TYPE_CHECKING:
    from ..pipeline.match.changes import SceneChange
    from ..pipeline.runtime.scene_runs import ListedRun
    from ..schemas.state import State


@dataclass
class Link:
    """How the last test of the connection went."""

    testing: bool = False
    works: bool = False
    message: str = ""
    models: list[str] = field(default_factory=list)
    """What the server offers."""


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
    rounds_for: tuple[Any, ...] = ()
    link: Link = field(default_factory=Link)
    picked: bool = False
    """Whether the user has chosen another image since the shown run's."""
    runs: "list[ListedRun]" = field(default_factory=list)
    covered: bool = False
    """Whether the scene holds a later run on top of the shown one."""
    changes: "list[SceneChange]" = field(default_factory=list)
    changes_for: tuple[Any, ...] = ()
    ask_for_changes: Callable[[], None] = lambda: None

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


def reviewing(scene: Any) -> bool:
    """Whether this is the scene that stands in for the user's while they review parts."""
    return tags.REVIEW in scene


board = Board()
