"""Whether a parts review is open, and which part is active in it."""

from typing import Any

from ...pipeline.asset.review import tags
from ..state.ui_state import ui_state
from . import fields


def awaited() -> bool:
    """Whether the shown run is waiting for its parts to be approved."""
    state = ui_state.state
    return bool(state and state.pause and state.pause.question == "parts" and not ui_state.running)


def under_review(context: Any) -> bool:
    """Whether the scene is the review that the run is waiting for."""
    return bool(awaited() and ui_state.state and context.scene.get(tags.REVIEW) == ui_state.state.id)


def active_box(context: Any) -> Any:
    """Selecting a joint's arrow counts as choosing its part."""
    return tags.box_of(context.scene, tags.part_of(context.view_layer.objects.active))


def active_part(context: Any) -> Any:
    box = active_box(context)
    found = fields.shown(box) if box else None
    return found[1] if found else None
