"""Whether the user has the mouse down on something. Like `revisions`, it imports nothing heavy."""

from typing import Any

import bpy

# Not any modal operator: some add-ons keep one running all day.
EDITING = ("TRANSFORM_", "OBJECT_", "GIZMOGROUP_", "NODE_", "VIEW3D_OT_fly", "VIEW3D_OT_walk")
NAVIGATING = ("VIEW3D_",)


def under_way(kinds: tuple[str, ...] = EDITING) -> bool:
    manager: Any = bpy.context.window_manager
    return any(op.bl_idname.startswith(kinds) for window in manager.windows for op in window.modal_operators)
