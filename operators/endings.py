"""What comes into view when a run stops: its question, the asset that it made, or the camera that it set."""

from typing import TYPE_CHECKING, Any, cast

import bpy

from ..pipeline.blender import gestures, viewports
from ..pipeline.blender.transactions import revisions
from .state.redraw import windows

if TYPE_CHECKING:
    from ..schemas.state import State


def present(state: "State", revision: int) -> None:
    """`revision` is the scene's when the run started."""
    context: Any = bpy.context
    # Someone at work keeps their view, and their next Enter must not answer a question. They find that in
    # the sidebar and the status bar.
    moving = gestures.under_way(gestures.EDITING + gestures.NAVIGATING)
    if context.mode != "OBJECT" or moving or revisions.edited_since(context.scene, revision):
        return
    window, ops = windows()[0], cast(Any, bpy.ops)
    if area := viewports.largest(window.screen):
        if state.pause and state.pause.question == "layout":
            _show_asset(context, area)
        elif state.status == "done" and state.match.goal == "camera":
            _show_camera(context, area)
    if state.pause:
        with context.temp_override(window=window):
            ops.design_loop.answer("INVOKE_DEFAULT")


def _show_asset(context: Any, area: Any) -> None:
    from ..pipeline.blender.asset import delivery

    if rig := [obj for obj in context.view_layer.objects.selected if "part" in obj]:  # It arrives selected.
        viewports.look_at(area, delivery.bounds(rig).tolist())


def _show_camera(context: Any, area: Any) -> None:
    """The run has put the photo in it as a background image, which Compare would cover."""
    render = context.scene.render
    viewports.look_through_camera(area, (render.resolution_x, render.resolution_y))
    context.window_manager.design_loop.compare = "off"
