"""The parts review: opening and ending it, and the buttons that edit its parts."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ..panels.part_rows import active_part, awaited, under_review
from ..panels.redraw import windows
from ..panels.ui_state import board
from ..pipeline.asset.review import tags
from ..pipeline.blender import gestures
from . import session

POSES = (
    ("shut", "Shut", "Put every joint at rest"),
    ("open", "Open", "Put every joint at its far limit"),
    ("photo", "Photo", "Put every joint as it is in the photo"),
)

WAIT_SECONDS = 0.1

_next: dict[str, str] = {}
"""By a run's id, what opens in place of its next dialog."""


def open_next(owner: str, what: str) -> None:
    """When this run stops for its review, go straight to the "corners", or to the "viewport"."""
    _next[owner] = what
    if not bpy.app.timers.is_registered(_open_when_stopped):
        bpy.app.timers.register(_open_when_stopped)


def _open_when_stopped() -> float | None:
    if board.running or gestures.under_way():
        return WAIT_SECONDS
    if awaited() and board.state and board.state.id in _next and bpy.context.mode == "OBJECT":
        ops: Any = bpy.ops
        with bpy.context.temp_override(window=windows()[0]):
            ops.design_loop.show_parts()
    return None


def forget() -> None:
    _next.clear()
    if bpy.app.timers.is_registered(_open_when_stopped):
        bpy.app.timers.unregister(_open_when_stopped)


def show(context: Any) -> bool:
    """Put the waiting run's parts in the viewport. Returns whether the dialog should open too."""
    from ..pipeline.asset.review import parts_file, review_scene

    assert board.folder and board.state
    ops: Any = bpy.ops
    instead, scene = (
        _next.pop(board.state.id, None),
        parts_file.open_review(context.scene, board.folder, board.state.id),
    )
    if context.window.scene != scene:
        review_scene.enter(context.window, scene)
        ops.ed.undo_push(message="Review Parts")
    if instead == "corners":
        ops.design_loop.click_corners("INVOKE_DEFAULT")
    return instead is None


def keep(context: Any) -> None:
    """End the review with its edits in `parts.json`. The context's scene is the user's again afterwards."""
    from ..pipeline.asset.review import parts_file

    assert board.folder and board.state
    if tags.review_of(board.state.id):
        _leave_edit_mode(context)
        parts_file.save_and_close(board.folder, board.state.id)
        context.view_layer.update()  # Later, the change of scene would pass for an edit by the user.
        bpy.ops.ed.undo_push(message="End Parts Review")


def _leave_edit_mode(context: Any) -> None:
    if tags.reviewing(context.scene) and context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


class Awaited:
    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("No run is waiting for its parts to be reviewed")
        return awaited()


class DESIGN_LOOP_OT_show_parts(Awaited, bpy.types.Operator):
    """Move, turn and scale the parts as boxes, in a scene of their own"""

    bl_idname = "design_loop.show_parts"
    bl_label = "Edit in Viewport"

    def execute(self, context: Any) -> set[Any]:
        with session.reporting(self):
            show(context)
        return {"FINISHED"}


class DESIGN_LOOP_OT_approve_parts(Awaited, bpy.types.Operator):
    """Build these parts, and go back to your scene"""

    bl_idname = "design_loop.approve_parts"
    bl_label = "Approve"

    def execute(self, context: Any) -> set[Any]:
        ops: Any = bpy.ops
        try:
            ops.design_loop.answer(answer="approve", note=context.window_manager.design_loop.note)
        except RuntimeError:
            self.report({"ERROR"}, board.problem)
        return {"FINISHED"}


class DESIGN_LOOP_OT_leave_parts(bpy.types.Operator):
    """Take the boxes away and go back to your scene. A waiting run keeps your edits, and goes on waiting"""

    bl_idname = "design_loop.leave_parts"
    bl_label = "Back to Scene"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(tags.reviewing(context.scene) or (board.state and tags.review_of(board.state.id)))

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.asset.review import review_scene

        session.refresh()
        with session.reporting(self):
            owner: Any = context.scene.get(tags.REVIEW) or (board.state and board.state.id)
            if awaited() and board.state and board.state.id == owner:
                keep(context)
            else:
                _leave_edit_mode(context)
                review_scene.close(owner)
                bpy.ops.ed.undo_push(message="End Parts Review")
        return {"FINISHED"}


class _Editing:
    bl_options: Any = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Select a part, in Object Mode")
        return bool(context.mode == "OBJECT" and active_part(context))

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.asset.review import editing, proxies

        name = active_part(context).name
        chosen = proxies.sync(context.scene, name, lambda parts, part: self.edit(editing, parts, part))
        tags.activate(context.scene, chosen or name)
        return {"FINISHED"}

    def edit(self, editing: Any, parts: Any, part: Any) -> str | None:
        """Returns the part to select, if it is another."""
        raise NotImplementedError


class DESIGN_LOOP_OT_add_part(_Editing, bpy.types.Operator):
    """Add a part on the active one"""

    bl_idname = "design_loop.add_part"
    bl_label = "Add Part"

    def edit(self, editing: Any, parts: Any, part: Any) -> str | None:
        return editing.add(parts, part).name


class DESIGN_LOOP_OT_remove_part(_Editing, bpy.types.Operator):
    """Remove the active part. What hangs on it goes to its parent"""

    bl_idname = "design_loop.remove_part"
    bl_label = "Remove Part"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("The root cannot be removed")
        return active_part(context).parent is not None

    def edit(self, editing: Any, parts: Any, part: Any) -> str | None:
        editing.remove(parts, part)
        return part.parent


class DESIGN_LOOP_OT_flip_joint(_Editing, bpy.types.Operator):
    """Hang a hinged part on its opposite edge, or make another part move the other way"""

    bl_idname = "design_loop.flip_joint"
    bl_label = "Flip Joint"

    def edit(self, editing: Any, parts: Any, part: Any) -> str | None:
        return editing.flip(parts, part)


class _Reviewing:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return under_review(context) and context.mode == "OBJECT"


class DESIGN_LOOP_OT_pose_parts(_Reviewing, bpy.types.Operator):
    bl_idname = "design_loop.pose_parts"
    bl_label = "Pose Parts"
    bl_options = {"INTERNAL", "UNDO"}

    pose: EnumProperty(name="Pose", items=POSES)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        how = next(text for name, _, text in POSES if name == properties.pose)
        return f"{how}. This changes nothing in the asset"

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.asset.review import proxies

        proxies.pose(context.scene, self.pose)
        return {"FINISHED"}


class DESIGN_LOOP_OT_frame_parts(_Reviewing, bpy.types.Operator):
    """Look at the parts through the photo's camera"""

    bl_idname = "design_loop.frame_parts"
    bl_label = "View Photo"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.asset.review import review_scene

        review_scene.frame(context.area, context.scene)
        return {"FINISHED"}


CLASSES = (
    DESIGN_LOOP_OT_show_parts,
    DESIGN_LOOP_OT_approve_parts,
    DESIGN_LOOP_OT_leave_parts,
    DESIGN_LOOP_OT_add_part,
    DESIGN_LOOP_OT_remove_part,
    DESIGN_LOOP_OT_flip_joint,
    DESIGN_LOOP_OT_pose_parts,
    DESIGN_LOOP_OT_frame_parts,
)
