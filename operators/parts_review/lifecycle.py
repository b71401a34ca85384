"""Opening and ending a parts review."""

from typing import Any

import bpy

from ...panels.tab import show_tab
from ...pipeline.asset.review import tags
from ...pipeline.blender import gestures
from .. import session
from ..state.redraw import windows
from ..state.ui_state import ui_state
from .status import awaited

WAIT_SECONDS = 0.1

_corners_next: set[str] = set()
"""The ids of the runs whose next review starts with clicking corners."""


def open_corners_next(run_id: str) -> None:
    """When this run stops for its review, go straight to the corners."""
    _corners_next.add(run_id)
    if not bpy.app.timers.is_registered(_open_when_stopped):
        bpy.app.timers.register(_open_when_stopped)


def _open_when_stopped() -> float | None:
    if ui_state.running or gestures.under_way():
        return WAIT_SECONDS
    if awaited() and ui_state.state and ui_state.state.id in _corners_next and bpy.context.mode == "OBJECT":
        ops: Any = bpy.ops
        with bpy.context.temp_override(window=windows()[0]):
            ops.design_loop.show_parts()
    return None


def forget() -> None:
    _corners_next.clear()
    if bpy.app.timers.is_registered(_open_when_stopped):
        bpy.app.timers.unregister(_open_when_stopped)


def show(context: Any) -> None:
    """Put the waiting run's parts in the viewport. They are edited and approved in the sidebar."""
    from ...pipeline.asset.review import parts_file, review_scene

    assert ui_state.folder and ui_state.state
    ops: Any = bpy.ops
    scene = parts_file.open_review(context.scene, ui_state.folder, ui_state.state.id)
    show_tab(context.window)
    if context.window.scene != scene:
        review_scene.enter(context.window, scene)
        ops.ed.undo_push(message="Review Parts")
    if ui_state.state.id in _corners_next:
        _corners_next.remove(ui_state.state.id)
        ops.design_loop.click_corners("INVOKE_DEFAULT")


def save_and_close(context: Any) -> None:
    """End the review with its edits in `parts.json`. The context's scene is the user's again afterwards."""
    from ...pipeline.asset.review import parts_file

    assert ui_state.folder and ui_state.state
    if tags.review_of(ui_state.state.id):
        _leave_edit_mode(context)
        parts_file.save_and_close(ui_state.folder, ui_state.state.id)
        context.view_layer.update()  # Later, the change of scene would pass for an edit by the user.
        bpy.ops.ed.undo_push(message="End Parts Review")


def _leave_edit_mode(context: Any) -> None:
    if tags.reviewing(context.scene) and context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


class _WhenAwaited:
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("No run is waiting for its parts to be reviewed")
        return awaited()


class DESIGN_LOOP_OT_show_parts(_WhenAwaited, bpy.types.Operator):
    """Move, turn and scale the parts as boxes, in a scene of their own"""

    bl_idname = "design_loop.show_parts"
    bl_label = "Edit in Viewport"

    def execute(self, context: Any) -> set[Any]:
        with session.reporting(self):
            show(context)
        return {"FINISHED"}


class DESIGN_LOOP_OT_approve_parts(_WhenAwaited, bpy.types.Operator):
    """Build these parts, and go back to your scene"""

    bl_idname = "design_loop.approve_parts"
    bl_label = "Approve"

    def execute(self, context: Any) -> set[Any]:
        return _answer(self, "approve")


class DESIGN_LOOP_OT_decline_parts(_WhenAwaited, bpy.types.Operator):
    """End the run without building anything, and go back to your scene"""

    bl_idname = "design_loop.decline_parts"
    bl_label = "Stop"

    def execute(self, context: Any) -> set[Any]:
        return _answer(self, "reject")


def _answer(operator: Any, answer: str) -> set[Any]:
    ops: Any = bpy.ops
    try:
        ops.design_loop.answer(answer=answer)
    except RuntimeError:
        operator.report({"ERROR"}, ui_state.problem)
    return {"FINISHED"}


class DESIGN_LOOP_OT_leave_parts(bpy.types.Operator):
    """Take the boxes away and go back to your scene. A waiting run keeps your edits, and goes on waiting"""

    bl_idname = "design_loop.leave_parts"
    bl_label = "Back to Scene"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(tags.reviewing(context.scene) or (ui_state.state and tags.review_of(ui_state.state.id)))

    def execute(self, context: Any) -> set[Any]:
        from ...pipeline.asset.review import review_scene

        session.refresh()
        with session.reporting(self):
            run_id: Any = context.scene.get(tags.REVIEW) or (ui_state.state and ui_state.state.id)
            if awaited() and ui_state.state and ui_state.state.id == run_id:
                save_and_close(context)
            else:
                _leave_edit_mode(context)
                review_scene.close(run_id)
                bpy.ops.ed.undo_push(message="End Parts Review")
        return {"FINISHED"}


CLASSES = (
    DESIGN_LOOP_OT_show_parts,
    DESIGN_LOOP_OT_approve_parts,
    DESIGN_LOOP_OT_decline_parts,
    DESIGN_LOOP_OT_leave_parts,
)
