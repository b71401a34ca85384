"""Clicking named corners on the photo, which the fit then starts from."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...pipeline.asset.review import tags
from .. import resuming, session
from ..run import WhenIdle
from ..state.redraw import redraw, windows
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
ZOOM_STEP, TRACKPAD_ZOOM_PER_PIXEL = 1.3, 1.01
WHEEL = {
    "WHEELUPMOUSE": ZOOM_STEP,
    "WHEELDOWNMOUSE": 1 / ZOOM_STEP,
    "NUMPAD_PLUS": ZOOM_STEP,
    "NUMPAD_MINUS": 1 / ZOOM_STEP,
}
CLOSE_PICK_RADIUS = 4
"""In unscaled pixels, while a corner is wanted: a click must be able to put it close to another."""


def stop() -> None:
    if corner_overlay.close():
        for window in windows():
            window.cursor_modal_restore()
            with bpy.context.temp_override(window=window):
                window.workspace.status_text_set(None)
        redraw("WINDOW", "UI")


def _step(operator: Any, context: Any, step: str) -> None:
    if not (canvas := corner_overlay.shown(context.scene)):
        return
    if step == "skip":
        canvas.picker.answer(None)
    elif step == "undo":
        canvas.picker.undo()
    elif step == "cancel":
        stop()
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

    assert ui_state.folder and ui_state.state
    folder, run_id = ui_state.folder, ui_state.state.id
    proxies.sync(context.scene, proxies.current(context.scene)[0].root.name, take_landmarks)
    stop()
    lifecycle.save_and_close(context)
    refit.ask_again(folder)
    session.follow(resuming.resumed(context.scene, folder))
    lifecycle.open_next(run_id, "viewport")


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
            lifecycle.open_next(ui_state.state.id, "corners")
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


class DESIGN_LOOP_OT_click_corners(bpy.types.Operator):
    """Click a few named corners on the photo, and have the camera and the parts fitted to them"""

    bl_idname = "design_loop.click_corners"
    bl_label = "Click Corners…"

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
            self._canvas = corner_overlay.open_canvas(
                context.scene[tags.REVIEW], ui_state.folder / TARGET, picker
            )
            self._dragged: Any = None
            """The corner that is being dragged, or "photo" while that is."""
            context.workspace.status_text_set(HINTS)
            context.window_manager.modal_handler_add(self)
            redraw("WINDOW", "UI")
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        stop()

    def modal(self, context: Any, event: Any) -> set[Any]:
        if (canvas := corner_overlay.shown(context.scene)) is not self._canvas or not awaited():
            if corner_overlay.is_open(self._canvas):
                stop()
            return {"FINISHED", "PASS_THROUGH"}
        area, over_photo = corner_overlay.viewport_at(context.screen, event.mouse_x, event.mouse_y)
        if over_photo or self._dragged:
            context.window.cursor_modal_set("CROSSHAIR")
        else:
            context.window.cursor_modal_restore()
        if event.value == "RELEASE":
            self._dragged = None
        if area is None or event.type.startswith("TIMER"):
            return {"PASS_THROUGH"}
        step = "undo" if event.type == "Z" and (event.ctrl or event.oskey) else KEYS.get(event.type)
        if step and event.value == "PRESS":
            _step(self, context, step)
        elif over_photo or self._dragged:
            self._point(canvas, corner_overlay.CanvasLayout(area, canvas), event)
        else:
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def _point(self, canvas: Any, layout: Any, event: Any) -> None:
        pointer, picker = layout.local(event.mouse_x, event.mouse_y), canvas.picker
        travel = event.mouse_x - event.mouse_prev_x, event.mouse_y - event.mouse_prev_y
        pressed = event.value == "PRESS"
        if event.type in WHEEL and pressed:
            layout.zoom(WHEEL[event.type], pointer)
        elif event.type == "TRACKPADZOOM":
            layout.zoom(TRACKPAD_ZOOM_PER_PIXEL ** travel[0], pointer)
        elif event.type == "TRACKPADPAN":
            layout.pan(travel)
        elif event.type == "HOME" and pressed:
            canvas.zoom, canvas.middle = 1, (0.5, 0.5)
        elif event.type in ("MIDDLEMOUSE", "RIGHTMOUSE") and pressed:
            self._dragged = "photo"
        elif event.type == "LEFTMOUSE" and pressed:
            reach = CLOSE_PICK_RADIUS if picker.current else corner_overlay.PICK_RADIUS
            if layout.on_sketch(pointer):
                if chosen := layout.nearest(layout.sketched(), pointer):
                    picker.push_undo()
                    picker.cursor = picker.wanted.index(chosen)
            elif grabbed := layout.nearest(layout.marked(), pointer, reach):
                picker.push_undo()
                self._dragged = grabbed
            elif place := layout.on_photo(pointer):
                self._dragged = picker.current
                picker.answer(place)
        elif event.type == "MOUSEMOVE" and self._dragged == "photo":
            layout.pan((pointer[0] - self._pointer[0], pointer[1] - self._pointer[1]))
        elif event.type == "MOUSEMOVE" and self._dragged and (place := layout.on_photo(pointer)):
            picker.marks[self._dragged] = place
        else:
            return
        self._pointer: tuple[float, float] = pointer
        redraw("WINDOW", "UI")


CLASSES = (DESIGN_LOOP_OT_asset_from_corners, DESIGN_LOOP_OT_corner_step, DESIGN_LOOP_OT_click_corners)
