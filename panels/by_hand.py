"""The sub-panels for parts in the viewport."""

from typing import Any

import bpy
from bpy.props import IntProperty, PointerProperty

from ..pipeline.asset.review import tags
from . import canvas, part_fields, part_rows
from .part_rows import active_box, active_part, awaited, under_review
from .tab import Tab
from .text import paragraph
from .ui_state import board


class _UnderRun(Tab):
    bl_parent_id = "DESIGN_LOOP_PT_run"
    bl_order = 10


class DESIGN_LOOP_PT_parts(_UnderRun):
    bl_label = "Parts Review"

    @classmethod
    def poll(cls, context: Any) -> bool:
        left_over = board.state and tags.review_of(board.state.id)
        return bool(tags.reviewing(context.scene) or awaited() or left_over) and not canvas.shown(
            context.scene
        )

    def draw(self, context: Any) -> None:
        layout, state = self.layout, board.state
        if state and under_review(context):
            _draw_review(layout, context, state)
        elif awaited() and not tags.reviewing(context.scene):
            layout.operator("design_loop.show_parts", icon="MOD_WIREFRAME")
        else:
            paragraph(layout, context, "No run is waiting for these boxes any longer.", icon="INFO")
            layout.operator("design_loop.leave_parts", text="Remove Boxes", icon="TRASH")


def _draw_review(layout: Any, context: Any, state: Any) -> None:
    paragraph(layout, context, state.message)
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
    buttons.operator("design_loop.leave_parts", icon="BACK")
    part_rows.draw_notice(layout, context)
    part_rows.draw_list(layout, context.scene, 4)
    part_rows.draw_buttons(layout)
    paragraph(
        layout,
        context,
        "Move, rotate and scale the boxes and the joints' arrows as you would any object.",
        quiet=True,
    )


class _OfPart(_UnderRun):
    @classmethod
    def poll(cls, context: Any) -> bool:
        editable = under_review(context) and context.mode == "OBJECT" and not canvas.shown(context.scene)
        return bool(editable and active_part(context))


class DESIGN_LOOP_PT_joint(_OfPart):
    bl_label = "Joint"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and active_part(context).parent is not None

    def draw(self, context: Any) -> None:
        part_rows.draw_joint(self.layout, active_box(context).design_loop_part, active_part(context))


class DESIGN_LOOP_PT_part(_OfPart):
    bl_label = "Part at Rest"

    def draw(self, context: Any) -> None:
        part_rows.draw_part(self.layout, active_box(context).design_loop_part, active_part(context))


class DESIGN_LOOP_PT_corners(_UnderRun):
    bl_label = "Corners"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return canvas.shown(context.scene) is not None

    def draw(self, context: Any) -> None:
        sheet, layout = canvas.shown(context.scene), self.layout
        assert sheet
        picker = sheet.picker

        def button(row: Any, step: str, text: str, icon: str, enabled: bool = True) -> None:
            cell = row.row(align=True)
            cell.enabled = enabled
            cell.operator("design_loop.corner_step", text=text, icon=icon).step = step

        row = layout.row(align=True)
        button(row, "undo", "Undo", "LOOP_BACK", picker.can_undo)
        button(row, "skip", "Skip", "FORWARD", picker.current is not None)
        row = layout.row()
        row.scale_y = 1.6
        button(row, "fit", "Fit to Corners", "PLAY", picker.ready)
        button(layout, "cancel", "Cancel", "X")
        paragraph(layout.box(), context, picker.advice, icon="TRACKER")
        paragraph(layout, context, picker.tally, icon="CHECKMARK" if picker.ready else "INFO")


def _active_row(scene: Any) -> int:
    box = tags.box_of(scene, tags.part_of(scene.view_layers[0].objects.active))
    return list(scene.objects).index(box) if box else -1


def _choose_row(scene: Any, index: int) -> None:
    if 0 <= index < len(scene.objects) and bpy.context.mode == "OBJECT":
        tags.activate(scene, scene.objects[index].get(tags.BOX))


CLASSES = (DESIGN_LOOP_PT_parts, DESIGN_LOOP_PT_joint, DESIGN_LOOP_PT_part, DESIGN_LOOP_PT_corners)
_types: Any = bpy.types


def register() -> None:
    _types.Object.design_loop_part = PointerProperty(type=part_fields.PartFields)
    _types.Scene.design_loop_part = IntProperty(name="Part", get=_active_row, set=_choose_row, options=set())


def unregister() -> None:
    del _types.Object.design_loop_part, _types.Scene.design_loop_part
