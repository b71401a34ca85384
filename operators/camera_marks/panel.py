"""The sidebar while the target is marked: the tools, and the camera that the marks give so far."""

from typing import Any

import bpy
from bpy.props import FloatProperty, PointerProperty

from ...panels.tab import SubPanel
from ...panels.text import paragraph
from ...pipeline.blender.units import metres_per_unit
from ..photo_canvas import step_button
from ..state.redraw import redraw
from . import overlay
from .marking import TOOLS

STEP = "design_loop.mark_step"
LENGTH_RANGE = 1e-3, 1e4
"""Metres."""
TOOL_ROWS = {
    "Lines": ("x", "y", "z"),
    "Ground": ("origin", "length", "height"),
    "Blockout": ("pair",),
    "Marks": ("adjust",),
}


class DESIGN_LOOP_PT_camera_marks(SubPanel):
    bl_label = "Camera from Marks"
    bl_order = 10

    @classmethod
    def poll(cls, context: Any) -> bool:
        return overlay.shown() is not None

    def draw(self, context: Any) -> None:
        canvas, layout = overlay.shown(), self.layout
        assert canvas
        editor = canvas.editor
        _tools(layout.column(), editor)
        form, fields = self.form(), context.window_manager.design_loop_marks
        form.prop(fields, "known_lens")
        if editor.marks.length or editor.tool in ("length", "height"):
            form.prop(fields, "known_length")
        _solution(layout.box().column(), context, editor)
        row = layout.row()
        row.scale_y = 1.6
        step_button(
            row, STEP, "apply", text="Set the Camera", icon="VIEW_CAMERA", enabled=bool(editor.camera)
        )
        row = layout.row(align=True)
        step_button(row, STEP, "undo", text="Undo", enabled=editor.can_undo)
        step_button(row, STEP, "clear", text="Clear", enabled=bool(editor.handles()))
        step_button(row, STEP, "cancel", text="Cancel")


def _tools(column: Any, editor: Any) -> None:
    labels = {name: label for name, label, _ in TOOLS}
    for heading, tools in TOOL_ROWS.items():
        columns = column.split(factor=0.25)
        columns.label(text=heading)
        row = columns.row(align=True)
        for tool in tools:
            # A pair needs a corner to start from.
            usable = tool != "pair" or bool(len(editor.blockout.ends))
            step_button(row, STEP, tool, text=labels[tool], depress=tool == editor.tool, enabled=usable)


def _solution(box: Any, context: Any, editor: Any) -> None:
    from ...pipeline.vision.wireframes import ground_grid

    camera, marks = editor.camera, editor.marks
    paragraph(
        box, context, editor.verdict, icon="CHECKMARK" if camera and camera.certainty == "sure" else "INFO"
    )
    if not camera:
        return
    if marks.pairs and (marks.length or marks.origin):
        paragraph(box, context, "The pairs set the scale and the origin.", icon="INFO")
    unit = metres_per_unit(context.scene)
    facts = {
        "Lens": f"{camera.lens:.1f} mm",
        "Tilt": f"{camera.pitch:z.1f}°",
        "Roll": f"{camera.roll:z.1f}°",
        "Height": overlay.length_text(context.scene, camera.location[2] * unit),
        "Grid": overlay.length_text(context.scene, ground_grid(editor.view)[1] * unit),
    }
    box.separator(factor=0.5)
    for name, value in facts.items():
        row = box.row()
        row.scale_y = 0.8
        row.label(text=name)
        row.label(text=value)


def _length(fields: Any) -> float:
    canvas = overlay.shown()
    return canvas.editor.metres / metres_per_unit(bpy.context.scene) if canvas else 0


def _set_length(fields: Any, units: float) -> None:
    if canvas := overlay.shown():
        shortest, longest = LENGTH_RANGE
        canvas.editor.set_length(min(max(units * metres_per_unit(bpy.context.scene), shortest), longest))
        redraw("WINDOW", "UI")


def _lens(fields: Any) -> float:
    canvas = overlay.shown()
    return (canvas.editor.marks.lens or 0) if canvas else 0


def _set_lens(fields: Any, millimetres: float) -> None:
    if canvas := overlay.shown():
        canvas.editor.set_lens(millimetres if millimetres >= 1 else None)
        redraw("WINDOW", "UI")


class MarkFields(bpy.types.PropertyGroup):
    """They show what the open editor holds, and store nothing."""

    known_length: FloatProperty(
        name="It Measures",
        description="Type the real size of what you mark",
        unit="LENGTH",
        min=0,
        get=_length,
        set=_set_length,
    )
    known_lens: FloatProperty(
        name="Known Lens",
        description="Type the photo's focal length for a 36 mm sensor, or leave at 0 to have it solved",
        unit="CAMERA",
        min=0,
        max=5000,
        get=_lens,
        set=_set_lens,
    )


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.design_loop_marks = PointerProperty(type=MarkFields)


def unregister() -> None:
    manager: Any = bpy.types.WindowManager
    del manager.design_loop_marks


CLASSES = (MarkFields, DESIGN_LOOP_PT_camera_marks)
