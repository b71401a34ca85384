"""The checks that the sidebar lists: those that the user asked for, and the selected round's."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .ui_state import selected_round

if TYPE_CHECKING:
    from ...schemas.checks import Check


@dataclass
class LatestCheck:
    """The latest check that the user asked for."""

    stage: str = ""
    """Empty unless it is in progress."""
    file: str = ""
    """Empty for the open scene."""
    scene: int = 0
    """The `session_uid` of the scene that was open."""
    checks: "list[Check]" = field(default_factory=list)
    problem: str = ""

    def clear(self) -> None:
        self.stage, self.file, self.scene, self.checks, self.problem = "", "", 0, [], ""


latest_check = LatestCheck()


def checks_of(context: Any, source: str) -> "list[Check]":
    if source == "round":
        return list(round_.checks) if (round_ := selected_round(context)) else []
    return latest_check.checks if latest_check.file or latest_check.scene == context.scene.session_uid else []


def object_of(context: Any, check: "Check") -> Any:
    """The object that a check is about. An asset's part may have had to take another name than its own."""
    objects = context.view_layer.objects
    named = objects.get(check.subject)
    if named and "part" not in named and f"{check.subject}.001" not in objects:
        return named
    return next((obj for obj in objects if obj.get("part") == check.subject), named)
