"""What the panels of the Design Loop tab share."""

from typing import Any

import bpy

from .ui_state import board, reviewing

CATEGORY = "Design Loop"


class Tab(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = CATEGORY
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not reviewing(context.scene)

    def form(self) -> Any:
        """A column for settings, which a run in progress locks."""
        column = self.layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.enabled = not board.running
        return column


class Section(Tab):
    """Under the first panel, since top-level ones change places as they come and go."""

    bl_parent_id = "DESIGN_LOOP_PT_run"
