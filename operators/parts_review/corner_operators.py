"""Clicking named corners on the photo, which the fit then starts from."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...panels.overlay_shapes import Point
from ...pipeline.asset.review import tags
from .. import photo_canvas, resuming, session
from ..photo_canvas import CanvasLayout, CanvasOperator
from ..run import WhenIdle
from ..state.redraw import redraw
from ..state.ui_state import ui_state
from . import corner_overlay, lifecycle
from .status import awaited, under_review

STEPS = (
    ("skip", "Skip", "Leave out this corner, because it is hidden or outside the photo"),
    ("undo", "Undo", "Take back the last click or skip"),
    ("fit", "Fit to Corners", "Fit the camera and the parts to the clicked corners and the photo's edges"),
    ("cancel", "Cancel", "Go back to the boxes, and drop these clicks"),
)
KEYS = {
    "SPACE": "skip", "RIGHT_ARROW": "skip", "BACK_SPACE": "undo", "LEFT_ARROW": "undo",
    "RET": "fit", "NUMPAD_ENTER": "fit", "ESC": "cancel",
}  # fmt: skip
HINTS = (
    "Click: Place   |   Drag: Move Mark   |   Wheel: Zoom   |   Middle Drag: Pan   |   Space: Skip   |   "
    "Ctrl+Z: Undo   |   Enter: Fit   |   Esc: Cancel"
)
CLOSE_PICK_RADIUS = 4
"""In unscaled pixels, while a corner is wanted: a click must be able to put it close to another."""


def _step(operator: Any, context: Any, step: str) -> None:
    if not (canvas := corner_overlay.shown(context.scene)):
        return
    if step == "skip":
        canvas.picker.answer(None)
    elif step == "undo":
        canvas.picker.undo()
    elif step == "cancel":
        photo_canvas.close()
    elif canvas.picker.ready:
        with session.reporting(operator):
            _fit(context, canvas.picker.marked_parts())
    redraw("WINDOW", "UI")


def _fit(context: Any, marked: Any) -> None:
    from ...pipeline.asset.review import proxies, refit

    def take_landmarks(edited: Any, _: Any) -> None:
        clicked = {part.name: part.landmarks for part in marked.parts}
        for part in edited.parts:
            part.landmarks = clicked.get(part.name, [])

    assert ui_state.folder
    folder = ui_state.folder
    proxies.sync(context.scene, proxies.current(context.scene)[0].root.name, take_landmarks)
    photo_canvas.close()
    lifecycle.save_and_close(context)
    refit.ask_again(folder)
    session.follow(resuming.resumed(context.scene, folder))


class DESIGN_LOOP_OT_asset_from_corners(WhenIdle, bpy.types.Operator):
    """Fit the template to the photo from a few corners that you click on it. This needs no model"""

    bl_idname = "design_loop.asset_from_corners"
    bl_label = "Click Corners…"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        settings = context.scene.design_loop
        if not settings.photo or settings.parts_from != "template":
            cls.poll_message_set("Choose a photo of the product and a template first")
            return False
        cls.poll_message_set("Type the product's height first: a photo shows no scale")
        return bool(settings.height)

    def execute(self, context: Any) -> set[Any]:

        ops: Any = bpy.ops
        try:
            ops.design_loop.asset()
        except RuntimeError:
            self.report({"ERROR"}, ui_state.problem)
            return {"CANCELLED"}
        if ui_state.running and ui_state.folder and ui_state.state:
            from ...pipeline.asset.review import refit

            refit.postpone(ui_state.folder)
            lifecycle.open_corners_next(ui_state.state.id)
        return {"FINISHED"}


class DESIGN_LOOP_OT_corner_step(bpy.types.Operator):
    bl_idname = "design_loop.corner_step"
    bl_label = "Corners"
    bl_options = {"INTERNAL"}

    step: EnumProperty(name="Step", items=STEPS)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return awaited() and corner_overlay.shown(context.scene) is not None

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for name, _, text in STEPS if name == properties.step)

    def execute(self, context: Any) -> set[Any]:
        _step(self, context, self.step)
        return {"FINISHED"}


class DESIGN_LOOP_OT_click_corners(CanvasOperator, bpy.types.Operator):
    """Click a few named corners on the photo, and have the camera and the parts fitted to them"""

    bl_idname = "design_loop.click_corners"
    bl_label = "Click Corners…"
    shortcuts, hints = KEYS, HINTS

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("It takes a parts review that has a photo, in Object Mode")
        state = ui_state.state
        return bool(under_review(context) and state and state.target and not state.asset.selection) and (
            context.mode == "OBJECT"
        )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from ...pipeline.asset.review import corners, proxies, refit
        from ...pipeline.runtime.storage.folder import TARGET

        assert ui_state.folder
        with session.reporting(self):
            proxies.sync(context.scene)
            picker = corners.CornerPicker(
                proxies.current(context.scene)[0], refit.photo_size(ui_state.folder)
            )
            canvas = corner_overlay.CornerCanvas(
                run_id=context.scene[tags.REVIEW],
                photo=ui_state.folder / TARGET,
                size=picker.size,
                picker=picker,
            )
            self._picker = picker
            return self.open(context, canvas, corner_overlay.draw)
        return {"CANCELLED"}

    def is_wanted(self, context: Any) -> bool:
        return awaited() and corner_overlay.shown(context.scene) is not None

    def take_step(self, context: Any, step: str) -> None:
        _step(self, context, step)

    def press(self, layout: CanvasLayout, pointer: Point) -> Any:
        picker = self._picker
        reach = CLOSE_PICK_RADIUS if picker.current else photo_canvas.PICK_RADIUS
        if layout.on_inset(pointer):
            if chosen := layout.nearest(corner_overlay.sketched(layout, picker), pointer):
                picker.push_undo()
                picker.cursor = picker.wanted.index(chosen)
            return None
        if corner := layout.nearest(corner_overlay.marked(layout, picker), pointer, reach):
            picker.push_undo()
        elif place := layout.on_photo(pointer):
            corner = picker.current
            picker.answer(place)
        return corner

    def drag(self, layout: CanvasLayout, held: Any, pointer: Point) -> None:
        if place := layout.on_photo(pointer):
            self._picker.marks[held] = place


CLASSES = (DESIGN_LOOP_OT_asset_from_corners, DESIGN_LOOP_OT_corner_step, DESIGN_LOOP_OT_click_corners)
