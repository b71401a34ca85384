"""The gizmo by which Compare's wipe is dragged in the viewport."""

from typing import Any

import bpy

from . import compare, overlay_shapes

# In unscaled pixels.
REACH, KNOB_RADIUS = 7, 13

_handlers: list[Any] = []


def _knob(context: Any, box: compare.Box) -> overlay_shapes.Point:
    """On the line, halfway up the part of the frame that is in view."""
    left, bottom, right, top = box
    middle = (max(bottom, 0) + min(top, context.region.height)) / 2
    return left + (right - left) * context.window_manager.design_loop.wipe / 100, middle


def _wiped_frame(context: Any) -> compare.Box | None:
    return compare.shown_frame(context) if context.window_manager.design_loop.compare == "wipe" else None


def _draw_knob() -> None:
    """Not as the gizmo's own drawing, which the picture would cover."""
    context: Any = bpy.context
    if not (context.space_data.show_gizmo and (box := _wiped_frame(context))):
        return
    (x, y), scale = _knob(context, box), context.preferences.system.ui_scale
    overlay_shapes.fill(overlay_shapes.circle((x, y), KNOB_RADIUS * scale), overlay_shapes.WHITE)
    for side in (-scale, scale):
        arrow = [(x + 3 * side, y - 5 * scale), (x + 9 * side, y), (x + 3 * side, y + 5 * scale)]
        overlay_shapes.fill(arrow, overlay_shapes.GROUND)


class DESIGN_LOOP_GT_wipe(bpy.types.Gizmo):
    def draw(self, context: Any) -> None:
        pass

    def test_select(self, context: Any, location: Any) -> int:
        """0 with the pointer on the line or its knob, and else -1."""
        if not (box := _wiped_frame(context)):
            return -1
        (x, y), scale = _knob(context, box), context.preferences.system.ui_scale
        reach = KNOB_RADIUS if abs(location[1] - y) <= KNOB_RADIUS * scale else REACH
        return 0 if abs(location[0] - x) <= reach * scale and box[1] <= location[1] <= box[3] else -1

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._start = event.mouse_x, context.window_manager.design_loop.wipe
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any, tweak: Any) -> set[Any]:
        if box := _wiped_frame(context):
            x, wipe = self._start
            context.window_manager.design_loop.wipe = wipe + 100 * (event.mouse_x - x) / (box[2] - box[0])
            context.area.tag_redraw()
        return {"RUNNING_MODAL"}

    def exit(self, context: Any, cancel: Any) -> None:
        if cancel:
            context.window_manager.design_loop.wipe = self._start[1]


class DESIGN_LOOP_GGT_wipe(bpy.types.GizmoGroup):
    bl_label = "Design Loop Wipe"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.window_manager.design_loop.compare == "wipe")

    def setup(self, context: Any) -> None:
        self.gizmos.new(DESIGN_LOOP_GT_wipe.__name__)


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw_knob, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")


CLASSES = (DESIGN_LOOP_GT_wipe, DESIGN_LOOP_GGT_wipe)
