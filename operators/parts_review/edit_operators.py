"""The buttons that edit, pose and frame the parts under review."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...pipeline.asset.review import tags
from .status import active_part, under_review

POSES = (
    ("shut", "Shut", "Put every joint at rest"),
    ("open", "Open", "Put every joint at its far limit"),
    ("photo", "Photo", "Put every joint as it is in the photo"),
)


class _Editing:
    bl_options: Any = {"INTERNAL", "UNDO"}

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        cls.poll_message_set("Select a part, in Object Mode")
        return bool(context.mode == "OBJECT" and active_part(context))

    def execute(self, context: Any) -> set[Any]:
        from ...pipeline.asset.review import editing, proxies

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
        from ...pipeline.asset.review import proxies

        proxies.pose(context.scene, self.pose)
        return {"FINISHED"}


class DESIGN_LOOP_OT_frame_parts(_Reviewing, bpy.types.Operator):
    """Look at the parts through the photo's camera"""

    bl_idname = "design_loop.frame_parts"
    bl_label = "View Photo"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[Any]:
        from ...pipeline.asset.review import review_scene

        review_scene.frame(context.area, context.scene)
        return {"FINISHED"}


CLASSES = (
    DESIGN_LOOP_OT_add_part,
    DESIGN_LOOP_OT_remove_part,
    DESIGN_LOOP_OT_flip_joint,
    DESIGN_LOOP_OT_pose_parts,
    DESIGN_LOOP_OT_frame_parts,
)
