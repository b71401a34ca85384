"""The run that the sidebar shows, and how it is getting on. `session` keeps this current."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...pipeline.asset.review import tags
from ...pipeline.blender import keys
from .jobs import description_of

if TYPE_CHECKING:
    from ...pipeline.runtime.scene_changes import SceneChange
    from ...pipeline.runtime.scene_runs import ListedRun
    from ...schemas.state import State

Signature = tuple[Any, ...]
"""Cheap to compute while drawing, and different once something that was derived is out of date."""


@dataclass
class ConnectionTest:
    """How the last test of the connection went."""

    testing: bool = False
    works: bool = False
    message: str = ""
    models: list[str] = field(default_factory=list)
    """What the server offers."""


@dataclass
class UiState:
    folder: Path | None = None
    state: "State | None" = None
    scene_round: int = 0
    """The round that the scene holds."""
    has_later_runs: bool = False
    """Whether the scene holds a later run on top of the shown one."""
    jobs_with_new_image: set[str] = field(default_factory=set)
    """Those for which the user has chosen another image since their shown run's."""
    icons: dict[str, int] = field(default_factory=dict)
    """By each image's hash."""
    runs: "list[ListedRun]" = field(default_factory=list)
    changes: "list[SceneChange]" = field(default_factory=list)

    running: bool = False
    stage: str = ""
    fraction: float = 0
    seconds: int = 0
    problem: str = ""
    """The last error, which stays until the user does something else."""
    connection_test: ConnectionTest = field(default_factory=ConnectionTest)

    # Drawing may not read files. A panel that finds a signature out of date requests the work from a timer.
    scene_signature: Signature = ()
    rounds_signature: Signature = ()
    changes_signature: Signature = ()
    request_refresh: Callable[[], None] = lambda: None
    request_changes: Callable[[], None] = lambda: None
    is_marking: Callable[[], bool] = lambda: False
    """Whether the target lies over the viewport, for its camera to be marked."""

    @property
    def is_behind(self) -> bool:
        """Whether the scene lacks rounds that the run has, as after an undo or an unsaved quit."""
        state = self.state
        if not (state and state.rounds and description_of(state).edits_scene):
            return False  # Other jobs show a round when it is up for review, not each as it is made.
        return self.scene_round not in (state.current, state.result)


ui_state = UiState()


def scene_signature(scene: Any) -> Signature:
    """Changes when the scene comes to hold another run or round, or another job is chosen."""
    held = scene.get(keys.RUN), tuple(scene.get(keys.LEDGER, ())), scene.get(keys.RIG)
    return scene.session_uid, scene.design_loop.job, *held


def changes_signature(context: Any) -> Signature:
    display = context.window_manager.design_loop
    listed_round = display.active_round if display.changes_of == "round" else None
    return scene_signature(context.scene), len(context.scene.objects), ui_state.folder, listed_round


def selected_round(context: Any) -> Any:
    """The round that is chosen in the list, if there are any."""
    rounds = ui_state.state.rounds if ui_state.state else []
    return rounds[min(context.window_manager.design_loop.active_round, len(rounds) - 1)] if rounds else None


def is_review_scene(scene: Any) -> bool:
    """Whether this is the scene that stands in for the user's while they review parts."""
    return tags.REVIEW in scene
