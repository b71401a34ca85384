"""The operators that open the target for marking, take the clicks, and start the run that sets the camera."""

from typing import Any

import bpy
from bpy.props import EnumProperty

from ...panels.overlay_shapes import Point
from ...pipeline.blender import viewports
from .. import photo_canvas, session
from ..photo_canvas import CanvasLayout, CanvasOperator
from ..run import WhenIdle
from ..state.properties import marks_of, new_image, path_of
from ..state.redraw import redraw
from ..state.ui_state import ui_state
from . import overlay

TOOLS = (
    ("x", "X", "Mark edges that run along X (X)"),
    ("y", "Y", "Mark edges that run along Y, at right angles to X on the ground (Y)"),
    ("z", "Z", "Mark upright edges (Z)"),
    ("pair", "Pair Points", "Drag corners of your objects to where the photo shows them (P)"),
    ("origin", "Origin", "Put the scene's origin on the ground (O)"),
    ("length", "Length", "Set the scale by a length on the ground (L)"),
    ("height", "Height", "Set the scale by the height of something that stands on the ground (H)"),
    ("adjust", "Adjust", "Move any of the marks (A)"),
)
STEPS = (
    *TOOLS,
    ("undo", "Undo", "Take back the last change to the marks"),
    ("clear", "Clear", "Remove all the marks"),
    ("apply", "Set the Camera", "Give the scene's camera this view, as one step that can be undone (Enter)"),
    ("cancel", "Cancel", "Go back to the scene, and drop what you have just marked (Esc)"),
)
KEYS = {
    **{name[0].upper(): name for name, _, _ in TOOLS},
    "DEL": "remove", "BACK_SPACE": "remove", "RET": "apply", "NUMPAD_ENTER": "apply", "ESC": "cancel",
}  # fmt: skip
HINTS = (
    "Drag: Mark or Move   |   X, Y, Z: Axis   |   Delete: Remove Mark   |   Wheel: Zoom   |   "
    "Middle Drag: Pan   |   Ctrl+Z: Undo   |   Enter: Set the Camera   |   Esc: Cancel"
)
GRAB_RADIUS = 6
"""In unscaled pixels."""


def _step(operator: Any, context: Any, step: Any) -> None:
    if not (canvas := overlay.shown()):
        return
    editor, hovered, canvas.hovered = canvas.editor, canvas.hovered, None
    if step == "undo":
        editor.undo()
    elif step == "clear":
        editor.clear()
    elif step == "remove":
        if hovered:
            editor.remove(hovered)
    elif step == "cancel":
        photo_canvas.close()
    elif step != "apply":
        editor.tool = step
    elif editor.camera:
        _apply(operator, context.scene.design_loop, editor.marks)
    redraw("WINDOW", "UI")


def _apply(operator: Any, settings: Any, marks: Any) -> None:
    ops: Any = bpy.ops
    settings.marks, settings.marked_image = marks.model_dump_json(), settings.target
    photo_canvas.close()
    try:
        ops.design_loop.run("EXEC_DEFAULT", True, goal="camera")
    except RuntimeError:
        operator.report({"ERROR"}, ui_state.problem)


class DESIGN_LOOP_OT_mark_step(bpy.types.Operator):
    bl_idname = "design_loop.mark_step"
    bl_label = "Camera Marks"
    bl_options = {"INTERNAL"}

    step: EnumProperty(name="Step", items=STEPS)

    @classmethod
    def poll(cls, context: Any) -> bool:
        return overlay.shown() is not None

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for name, _, text in STEPS if name == properties.step)

    def execute(self, context: Any) -> set[Any]:
        _step(self, context, self.step)
        return {"FINISHED"}


class DESIGN_LOOP_OT_forget_marks(WhenIdle, bpy.types.Operator):
    """Forget your marks, so that the camera comes from the photo alone"""

    bl_idname = "design_loop.forget_marks"
    bl_label = "Forget Marks"
    bl_options = {"INTERNAL", "UNDO"}

    def execute(self, context: Any) -> set[Any]:
        context.scene.design_loop.marks = ""
        return {"FINISHED"}


class DESIGN_LOOP_OT_mark_camera(WhenIdle, CanvasOperator, bpy.types.Operator):
    """Get the camera by dragging along the photo's edges, or by dragging your objects' corners onto it"""

    bl_idname = "design_loop.mark_camera"
    bl_label = "Mark Lines or Points…"
    shortcuts, hints = KEYS, HINTS

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("Choose the photo first, in Object Mode")
        return bool(path_of(context.scene.design_loop.target) and context.mode == "OBJECT")

    def invoke(self, context: Any, event: Any) -> set[Any]:
        with session.reporting(self):
            self._marking = _new_canvas(context)
            return self.open(context, self._marking, overlay.draw)
        return {"CANCELLED"}

    def is_wanted(self, context: Any) -> bool:
        return overlay.shown() is not None and not ui_state.running

    def take_step(self, context: Any, step: str) -> None:
        _step(self, context, step)

    def _on_photo(self, layout: CanvasLayout, pointer: Point) -> tuple[Point, float]:
        """The photo's pixel under the pointer, and how many of those a pick reaches."""
        (x, y), (width, height) = layout.place_at(pointer), self._marking.size
        return (x * width, y * height), photo_canvas.PICK_RADIUS * layout.scale * width / layout.size[0]

    def hover(self, layout: CanvasLayout, pointer: Point) -> bool:
        canvas, editor = self._marking, self._marking.editor
        before = canvas.hovered, canvas.hovered_corner
        handles = {
            handle: at for handle, at in overlay.handles(layout, editor).items() if editor.can_grab(handle)
        }
        canvas.hovered, canvas.hovered_corner = layout.nearest(handles, pointer, GRAB_RADIUS), None
        if editor.tool == "pair" and not canvas.hovered:
            canvas.hovered_corner = editor.corner_near(*self._on_photo(layout, pointer))
        return before != (canvas.hovered, canvas.hovered_corner)

    def press(self, layout: CanvasLayout, pointer: Point) -> Any:
        canvas = self._marking
        self.hover(layout, pointer)
        if canvas.hovered:
            canvas.editor.push_undo()
        return canvas.hovered or canvas.editor.begin(*self._on_photo(layout, pointer))

    def drag(self, layout: CanvasLayout, held: Any, pointer: Point) -> None:
        self._marking.editor.move(held, self._on_photo(layout, pointer)[0])

    def release(self, held: Any) -> None:
        self._marking.editor.drop(held)
        self._marking.hovered = self._marking.hovered_corner = None


def _found_lines(settings: Any) -> dict[str, Any]:
    """The edges that the shown run solved this photo's camera from, as marks to be corrected."""
    from ...schemas.camera import SOLVED_FILE, SolvedCamera

    path = ui_state.folder and ui_state.folder / SOLVED_FILE
    if not (path and path.is_file()) or new_image(settings):
        return {}
    camera = SolvedCamera.read(path)
    return {"size": camera.size, "lines": camera.lines} if camera.certainty != "unknown" else {}


def _new_canvas(context: Any) -> overlay.MarksCanvas:
    from ...pipeline.blender import blockout
    from ...pipeline.match.camera.in_scene import camera_for
    from ...pipeline.match.mark_editor import MarkEditor
    from ...pipeline.runtime.storage import images
    from ...schemas.camera import CameraMarks

    scene, photo = context.scene, path_of(context.scene.design_loop.target)
    assert photo
    size, depsgraph = images.upright_size(photo), context.evaluated_depsgraph_get()
    marks = CameraMarks.parse(
        marks_of(scene.design_loop) or _found_lines(scene.design_loop), source="The marks"
    )
    marks.size = marks.size or list(size)
    size = marks.size[0], marks.size[1]
    editor = MarkEditor(
        marks=marks,
        solver=lambda marks: camera_for(bpy.context.scene, marks, size),
        blockout=blockout.wireframe(context.view_layer),
        view=blockout.viewpoint(scene, depsgraph, viewports.largest(context.screen), size),
    )
    return overlay.MarksCanvas(photo=photo, size=size, scene_uid=scene.session_uid, editor=editor)


CLASSES = (DESIGN_LOOP_OT_mark_step, DESIGN_LOOP_OT_forget_marks, DESIGN_LOOP_OT_mark_camera)
