"""The sidebar's sub-panels during a parts review."""

from typing import Any

from ...panels.tab import SidebarPanel
from ...panels.text import paragraph
from ...pipeline.asset.review import tags
from ..photo_canvas import step_button
from ..state.ui_state import ui_state
from . import corner_overlay, widgets
from .status import active_box, active_part, awaited, under_review


class _ReviewPanel(SidebarPanel):
    bl_parent_id = "DESIGN_LOOP_PT_run"
    bl_order = 10


class DESIGN_LOOP_PT_parts(_ReviewPanel):
    bl_label = "Parts Review"

    @classmethod
    def poll(cls, context: Any) -> bool:
        left_over = ui_state.state and tags.review_of(ui_state.state.id)
        return bool(
            tags.reviewing(context.scene) or (left_over and not awaited())
        ) and not corner_overlay.shown(context.scene)

    def draw(self, context: Any) -> None:
        layout, state = self.layout, ui_state.state
        if state and under_review(context):
            _draw_review(layout, context, state)
        else:
            paragraph(layout, context, "No run is waiting for these boxes any longer.", icon="INFO")
            layout.operator("design_loop.leave_parts", text="Remove Boxes", icon="TRASH")


def _draw_review(layout: Any, context: Any, state: Any) -> None:
    from ...pipeline.asset.review import proxies, wording

    paragraph(layout, context, wording.restated(state.message, proxies.current(context.scene)[0]))
    row = layout.row(align=True)
    row.scale_y = 1.6
    row.operator("design_loop.approve_parts", icon="CHECKMARK")
    if state.has_model:
        layout.prop(
            context.window_manager.design_loop, "note", text="", placeholder="Note to the agents", icon="TEXT"
        )
    buttons = layout.column(align=True)
    if state.target and not state.asset.selection:
        row = buttons.row(align=True)
        row.operator("design_loop.click_corners", icon="TRACKER")
        if context.scene.camera:
            row.operator("design_loop.frame_parts", text="", icon="VIEW_CAMERA")
    row = buttons.row(align=True)
    row.operator("design_loop.leave_parts", icon="BACK")
    stop = row.row(align=True)
    stop.ui_units_x = 3
    stop.operator("design_loop.decline_parts")
    widgets.draw_notice(layout, context)
    widgets.draw_list(layout, context.scene, 4)
    widgets.draw_buttons(layout)
    paragraph(
        layout,
        context,
        "Move, rotate and scale the boxes and the joints' arrows as you would any object.",
        quiet=True,
    )


class _ActivePartPanel(_ReviewPanel):
    @classmethod
    def poll(cls, context: Any) -> bool:
        editable = (
            under_review(context) and context.mode == "OBJECT" and not corner_overlay.shown(context.scene)
        )
        return bool(editable and active_part(context))


class DESIGN_LOOP_PT_joint(_ActivePartPanel):
    bl_label = "Joint"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and active_part(context).parent is not None

    def draw(self, context: Any) -> None:
        widgets.draw_joint(self.layout, active_box(context).design_loop_part, active_part(context))


class DESIGN_LOOP_PT_part(_ActivePartPanel):
    bl_label = "Part at Rest"

    def draw(self, context: Any) -> None:
        widgets.draw_part(self.layout, active_box(context).design_loop_part, active_part(context))


class DESIGN_LOOP_PT_corners(_ReviewPanel):
    bl_label = "Corners"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return corner_overlay.shown(context.scene) is not None

    def draw(self, context: Any) -> None:
        canvas, layout = corner_overlay.shown(context.scene), self.layout
        assert canvas
        picker, steps = canvas.picker, "design_loop.corner_step"
        row = layout.row(align=True)
        step_button(row, steps, "undo", text="Undo", icon="LOOP_BACK", enabled=picker.can_undo)
        step_button(row, steps, "skip", text="Skip", icon="FORWARD", enabled=picker.current is not None)
        row = layout.row()
        row.scale_y = 1.6
        step_button(row, steps, "fit", text="Fit to Corners", icon="PLAY", enabled=picker.ready)
        step_button(layout, steps, "cancel", text="Cancel", icon="X")
        paragraph(layout.box(), context, picker.advice, icon="TRACKER")
        paragraph(layout, context, picker.tally, icon="CHECKMARK" if picker.ready else "INFO")


CLASSES = (DESIGN_LOOP_PT_parts, DESIGN_LOOP_PT_joint, DESIGN_LOOP_PT_part, DESIGN_LOOP_PT_corners)
