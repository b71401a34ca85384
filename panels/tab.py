"""What the panels of the Design Loop tab share."""

from typing import Any

import bpy

from ..operators.state.ui_state import is_review_scene, ui_state

CATEGORY = "Design Loop"


class SidebarPanel(bpy.types.Panel):
    """A panel of the tab. Unless it says otherwise, it is hidden during a parts review."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = CATEGORY
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not is_review_scene(context.scene)

    def form(self) -> Any:
        """A column for settings, which a run in progress locks."""
        column = self.layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.enabled = not ui_state.running
        return column


class SubPanel(SidebarPanel):
    """A sub-panel of the main one, since top-level ones change places as they come and go."""

    bl_parent_id = "DESIGN_LOOP_PT_run"
