"""The target, or the scene before the run, over the camera view: blended, wiped, or as a difference."""

from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from ..operators.state import overlay_images
from ..operators.state.jobs import sidebar_job
from ..operators.state.overlay_images import OverlayImage
from ..operators.state.properties import new_image
from ..operators.state.ui_state import is_review_scene, selected_round, ui_state
from ..schemas.errors import InputError
from . import image_overlay, overlay_shapes, rounds
from .tab import SubPanel
from .text import paragraph

ASPECT_TOLERANCE = 0.01
"""Relative. It allows for sizes that were rounded to whole pixels."""

CAPTION_POINTS, CAPTION_INSET = 12, 10
"""In unscaled pixels."""
Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""

_handlers: list[Any] = []


def target(context: Any) -> Path | None:
    """The image to compare with: one that was just chosen, or else the shown run's."""
    settings, state = context.scene.design_loop, ui_state.state
    if not sidebar_job(settings).matches_pixels or is_review_scene(context.scene):
        return None
    if chosen := new_image(settings):
        return chosen
    if ui_state.folder and state and state.target and sidebar_job(state).matches_pixels:
        return ui_state.folder / "target.png"
    return None


def _render(context: Any, round_: Any) -> Path | None:
    """The round's, if that was made for the target that is shown."""
    if not (round_ and round_.receipt and ui_state.folder) or new_image(context.scene.design_loop):
        return None
    return ui_state.folder / str(round_.receipt.path)


def _start_render(context: Any) -> Path | None:
    """The scene before the run, once there is a round to set against it."""
    rounds_ = ui_state.state.rounds if ui_state.state else []
    return _render(context, rounds_[0]) if len(rounds_) > 1 else None


def _shows_before(context: Any) -> bool:
    return context.window_manager.design_loop.reference == "before" and bool(_start_render(context))


def _compared_round(context: Any) -> Any:
    """The selected one, but never the start against itself."""
    round_, state = selected_round(context), ui_state.state
    if state and _shows_before(context) and round_.number == 0:
        return state.rounds[state.current or -1]
    return round_


class DESIGN_LOOP_PT_compare(SubPanel):
    bl_label = "Compare"
    bl_order = 15

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.camera and target(context)) and super().poll(context)

    def draw(self, context: Any) -> None:
        layout, display = self.layout, context.window_manager.design_loop
        render = _render(context, _compared_round(context))
        layout.row().prop(display, "compare", expand=True)
        if display.compare == "off":
            return
        form = layout.column()
        form.use_property_split, form.use_property_decorate = True, False
        if _start_render(context):
            form.row().prop(display, "reference", expand=True)
        if display.compare != "difference":
            form.prop(display, "opacity" if display.compare == "over" else "wipe")
            if render:
                form.row().prop(display, "against", expand=True)
        elif not render:
            paragraph(layout, context, "The difference needs a round: run the loop first.", icon="INFO")
        picture = overlay_images.loaded(target(context))
        if isinstance(picture, InputError):
            paragraph(layout, context, str(picture), icon="ERROR")
        elif (
            picture
            and context.scene.design_loop.goal != "look"
            and not _same_shape(context.scene.render, picture.size)
        ):
            paragraph(layout, context, "Your renders have other proportions than the target.", icon="INFO")
            layout.operator("design_loop.frame_like_target").size = picture.size
        if context.space_data.region_3d.view_perspective != "CAMERA":
            layout.operator("design_loop.look_through_camera", icon="VIEW_CAMERA")


def _same_shape(render: Any, size: tuple[int, int]) -> bool:
    shape = render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)
    return bool(abs(shape * size[1] / size[0] - 1) < ASPECT_TOLERANCE)


def frame(context: Any, size: tuple[int, int]) -> Box:
    """Where in the region lies what a run renders at this size."""
    camera, region = context.scene.camera, context.region
    projection = camera.calc_matrix_camera(context.view_layer.depsgraph, x=size[0], y=size[1])
    to_view = context.region_data.window_matrix @ projection.inverted()
    low, high = (to_view @ Vector((side, side, 0, 1)) for side in (-1, 1))
    xs = [(corner.x / corner.w + 1) / 2 * region.width for corner in (low, high)]
    ys = [(corner.y / corner.w + 1) / 2 * region.height for corner in (low, high)]
    return xs[0], ys[0], xs[1], ys[1]


def _reference(context: Any) -> OverlayImage | None:
    """The picture that lies on top, if this region shows one."""
    camera, view = context.scene.camera, context.region_data
    if context.window_manager.design_loop.compare == "off" or not view or view.view_perspective != "CAMERA":
        return None
    if not (camera and camera.type == "CAMERA" and context.space_data.camera == camera and target(context)):
        return None
    picture = overlay_images.loaded(_start_render(context) if _shows_before(context) else target(context))
    return picture if isinstance(picture, OverlayImage) else None


def shown_frame(context: Any) -> Box | None:
    picture = _reference(context)
    return frame(context, picture.size) if picture else None


def _draw() -> None:
    context: Any = bpy.context
    if not (over := _reference(context)):
        return
    display, round_, box = (
        context.window_manager.design_loop,
        _compared_round(context),
        frame(context, over.size),
    )
    wants_round = display.compare == "difference" or display.against == "round"
    under = overlay_images.loaded(_render(context, round_) if wants_round else None)
    over_name, under_name = "Before" if _shows_before(context) else "Target", "Viewport"
    if isinstance(under, OverlayImage):
        under_name = rounds.title(round_.number)
        minus = over if display.compare == "difference" else None
        image_overlay.draw(under, frame(context, under.size), minus=minus)  # A look keeps the scene's frame.
        if display.compare == "difference":
            _caption(context, f"{over_name} and {under_name}: black where they agree", box)
    if display.compare == "over":
        image_overlay.draw(over, box, opacity=display.opacity / 100)
    elif display.compare == "wipe":
        image_overlay.draw(over, box, up_to=display.wipe / 100)
        _caption(context, over_name, box)
        _caption(context, f"After: {under_name}" if _shows_before(context) else under_name, box, right=True)


def _caption(context: Any, text: str, box: Box, *, right: bool = False) -> None:
    points, inset = (size * context.preferences.system.ui_scale for size in (CAPTION_POINTS, CAPTION_INSET))
    x = box[2] - overlay_shapes.text_width(text, points) - inset if right else box[0] + inset
    overlay_shapes.label(text, x, box[1] + inset, points)


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    image_overlay.free_shader()


CLASSES = (DESIGN_LOOP_PT_compare,)
