"""What the panels of the Design Loop tab share."""

import contextlib
from typing import Any

import bpy

from ..operators.state.ui_state import is_review_scene, ui_state
from ..pipeline.blender import viewports

CATEGORY = "Design Loop"


def show_tab(window: Any) -> None:
    """Open the sidebar on this tab, in the window's largest viewport."""
    if area := viewports.largest(window.screen):
        area.spaces.active.show_region_ui = True
        sidebar = next(region for region in area.regions if region.type == "UI")
        # A sidebar that has never been drawn has no tabs yet.
        with contextlib.suppress(AttributeError, TypeError):
            sidebar.active_panel_category = CATEGORY
        sidebar.tag_redraw()


class SidebarPanel(bpy.types.Panel):
    """A panel of the tab. Unless it says otherwise, it is hidden while parts or a photo are marked."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = CATEGORY
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not (is_review_scene(context.scene) or ui_state.is_marking())

    def form(self) -> Any:
        """A column for settings, which a run in progress locks."""
        column = self.layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.enabled = not ui_state.running
        return column


class SubPanel(SidebarPanel):
    """A sub-panel of the main one, since top-level ones change places as they come and go."""

    bl_parent_id = "DESIGN_LOOP_PT_run"


class StateList(bpy.types.UIList):
    """A list of items in `ui_state`. Its `ListRow`s only give their indices."""

    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any, index: Any
    ) -> None:
        if index < len(items := self.listed()):
            self.draw_row(layout.row(align=True), items[index], index)

    def draw_filter(self, context: Any, layout: Any) -> None:
        layout.prop(self, "use_filter_sort_reverse", text="Reverse")

    def listed(self) -> list[Any]:
        raise NotImplementedError

    def draw_row(self, row: Any, item: Any, index: int) -> None:
        raise NotImplementedError
