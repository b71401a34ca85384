"""Clicking named corners on the photo, which the fit then starts from."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ..panels import canvas
from ..panels.part_rows import awaited, under_review
from ..panels.redraw import redraw, windows
from ..panels.ui_state import board
from ..pipeline.asset.review import tags
from . import parts, resuming, session
from .run import Idle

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
WHEEL = {"WHEELUPMOUSE": 1.3, "WHEELDOWNMOUSE": 1 / 1.3, "NUMPAD_PLUS": 1.3, "NUMPAD_MINUS": 1 / 1.3}


def stop() -> None:
    if canvas.close():
        for window in windows():
            window.cursor_modal_restore()
            with bpy.context.temp_override(window=window):
                window.workspace.status_text_set(None)
        redraw("WINDOW", "UI")


def _step(operator: Any, context: Any, step: str) -> None:
    if not (sheet := canvas.shown(context.scene)):
        return
    if step == "skip":
        sheet.picker.answer(None)
    elif step == "undo":
        sheet.picker.undo()
    elif step == "cancel":
        stop()
    elif sheet.picker.ready:
        with session.reporting(operator):
            _fit(context, sheet.picker.marked_parts())
    redraw("WINDOW", "UI")


def _fit(context: Any, marked: Any) -> None:
    from ..pipeline.asset.review import proxies, refit

    def take_landmarks(edited: Any, _: Any) -> None:
        clicked = {part.name: part.landmarks for part in marked.parts}
        for part in edited.parts:
            part.landmarks = clicked.get(part.name, [])

    assert board.folder and board.state
    folder, owner = board.folder, board.state.id
    proxies.sync(context.scene, proxies.current(context.scene)[0].root.name, take_landmarks)
    stop()
    parts.keep(context)
    refit.ask_again(folder)
    session.follow(resuming.resumed(context.scene, folder, {}))
    parts.open_next(owner, "viewport")


class DESIGN_LOOP_OT_asset_from_corners(Idle, bpy.types.Operator):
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
            self.report({"ERROR"}, board.problem)
            return {"CANCELLED"}
        if board.running and board.folder and board.state:
            from ..pipeline.asset.review import refit

            refit.postpone(board.folder)
            parts.open_next(board.state.id, "corners")
        return {"FINISHED"}


class DESIGN_LOOP_OT_corner_step(bpy.types.Operator):
    bl_idname = "design_loop.corner_step"
    bl_label = "Corners"
    bl_options = {"INTERNAL"}

    step: EnumProperty(name="Step", items=STEPS)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return awaited() and canvas.shown(context.scene) is not None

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
        state = board.state
        return bool(under_review(context) and state and state.target and not state.asset.selection) and (
            context.mode == "OBJECT"
        )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from ..pipeline.asset.review import corners, proxies, refit
        from ..pipeline.runtime.folder import TARGET

        assert board.folder
        with session.reporting(self):
            proxies.sync(context.scene)
            picker = corners.CornerPicker(proxies.current(context.scene)[0], refit.photo_size(board.folder))
            self._sheet = canvas.open_sheet(context.scene[tags.REVIEW], board.folder / TARGET, picker)
            self._held: Any = None
            """The corner that is being dragged, or "photo" while that is."""
            context.workspace.status_text_set(HINTS)
            context.window_manager.modal_handler_add(self)
            redraw("WINDOW", "UI")
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def cancel(self, context: Any) -> None:
        stop()

    def modal(self, context: Any, event: Any) -> set[Any]:
        if (sheet := canvas.shown(context.scene)) is not self._sheet or not awaited():
            if canvas.is_open(self._sheet):
                stop()
            return {"FINISHED", "PASS_THROUGH"}
        area, over_photo = canvas.under(context.screen, event.mouse_x, event.mouse_y)
        if over_photo or self._held:
            context.window.cursor_modal_set("CROSSHAIR")
        else:
            context.window.cursor_modal_restore()
        if event.value == "RELEASE":
            self._held = None
        if area is None or event.type.startswith("TIMER"):
            return {"PASS_THROUGH"}
        step = "undo" if event.type == "Z" and (event.ctrl or event.oskey) else KEYS.get(event.type)
        if step and event.value == "PRESS":
            _step(self, context, step)
        elif over_photo or self._held:
            self._point(sheet, canvas.Layout(area, sheet), event)
        else:
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def _point(self, sheet: Any, layout: Any, event: Any) -> None:
        pointer, picker = layout.local(event.mouse_x, event.mouse_y), sheet.picker
        travel, pressed = (
            (event.mouse_x - event.mouse_prev_x, event.mouse_y - event.mouse_prev_y),
            event.value == "PRESS",
        )
        if event.type in WHEEL and pressed:
            layout.zoom(WHEEL[event.type], pointer)
        elif event.type == "TRACKPADZOOM":
            layout.zoom(1.01 ** travel[0], pointer)
        elif event.type == "TRACKPADPAN":
            layout.pan(travel)
        elif event.type == "HOME" and pressed:
            sheet.zoom, sheet.middle = 1, (0.5, 0.5)
        elif event.type in ("MIDDLEMOUSE", "RIGHTMOUSE") and pressed:
            self._held = "photo"
        elif event.type == "LEFTMOUSE" and pressed:
            if layout.on_sketch(pointer):
                if chosen := layout.nearest(layout.sketched(), pointer):
                    picker.push_undo()
                    picker.cursor = picker.wanted.index(chosen)
            # While a corner is wanted, a click must be able to put it close to another.
            elif grabbed := layout.nearest(layout.marked(), pointer, reach=4 if picker.current else 14):
                picker.push_undo()
                self._held = grabbed
            elif place := layout.on_photo(pointer):
                self._held = picker.current
                picker.answer(place)
        elif event.type == "MOUSEMOVE" and self._held == "photo":
            layout.pan((pointer[0] - self._pointer[0], pointer[1] - self._pointer[1]))
        elif event.type == "MOUSEMOVE" and self._held and (place := layout.on_photo(pointer)):
            picker.marks[self._held] = place
        else:
            return
        self._pointer: tuple[float, float] = pointer
        redraw("WINDOW", "UI")


CLASSES = (DESIGN_LOOP_OT_asset_from_corners, DESIGN_LOOP_OT_corner_step, DESIGN_LOOP_OT_click_corners)
