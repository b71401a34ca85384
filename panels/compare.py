"""The target over the camera view: blended, wiped, or as its difference from a round."""

from pathlib import Path
from typing import Any

import blf
import bpy
from mathutils import Vector

from ..operators.state import overlay_images
from ..operators.state.jobs import sidebar_job
from ..operators.state.overlay_images import OverlayImage
from ..operators.state.properties import new_image
from ..operators.state.ui_state import is_review_scene, selected_round, ui_state
from ..schemas.errors import InputError
from . import image_overlay, rounds
from .tab import SubPanel
from .text import paragraph

ASPECT_TOLERANCE = 0.01
"""Relative. It allows for sizes that were rounded to whole pixels."""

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


def _render(context: Any) -> Path | None:
    """The selected round's, if that was made for the target that is shown."""
    round_ = selected_round(context)
    if not (round_ and round_.receipt and ui_state.folder) or new_image(context.scene.design_loop):
        return None
    return ui_state.folder / str(round_.receipt.path)


class DESIGN_LOOP_PT_compare(SubPanel):
    bl_label = "Compare"
    bl_order = 15

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.camera and target(context))

    def draw(self, context: Any) -> None:
        layout, display, render = self.layout, context.window_manager.design_loop, _render(context)
        layout.row().prop(display, "compare", expand=True)
        if display.compare == "off":
            return
        form = layout.column()
        form.use_property_split, form.use_property_decorate = True, False
        if display.compare != "difference":
            form.prop(display, "opacity" if display.compare == "over" else "wipe")
            if render:
                form.row().prop(display, "against", expand=True)
        elif not render:
            paragraph(layout, context, "The difference needs a round: run the loop first.", icon="INFO")
        picture = overlay_images.loaded(target(context))
        if isinstance(picture, InputError):
            paragraph(layout, context, str(picture), icon="ERROR")
        elif picture and not _same_shape(context.scene.render, picture.size):
            paragraph(layout, context, "Your renders have other proportions than the target.", icon="INFO")
            layout.operator("design_loop.frame_like_target").size = picture.size
        if context.space_data.region_3d.view_perspective != "CAMERA":
            layout.operator("design_loop.look_through_camera", icon="VIEW_CAMERA")


def _same_shape(render: Any, size: tuple[int, int]) -> bool:
    shape = render.resolution_x * render.pixel_aspect_x / (render.resolution_y * render.pixel_aspect_y)
    return bool(abs(shape * size[1] / size[0] - 1) < ASPECT_TOLERANCE)


def frame(context: Any, size: tuple[int, int]) -> tuple[float, float, float, float]:
    """Left, bottom, right and top in the region of what a run renders at this size."""
    camera, region = context.scene.camera, context.region
    projection = camera.calc_matrix_camera(context.view_layer.depsgraph, x=size[0], y=size[1])
    to_view = context.region_data.window_matrix @ projection.inverted()
    low, high = (to_view @ Vector((side, side, 0, 1)) for side in (-1, 1))
    xs = [(corner.x / corner.w + 1) / 2 * region.width for corner in (low, high)]
    ys = [(corner.y / corner.w + 1) / 2 * region.height for corner in (low, high)]
    return xs[0], ys[0], xs[1], ys[1]


def _draw() -> None:
    context: Any = bpy.context
    display, camera = context.window_manager.design_loop, context.scene.camera
    if display.compare == "off" or context.region_data.view_perspective != "CAMERA":
        return
    if not camera or camera.type != "CAMERA" or context.space_data.camera != camera:
        return
    wants_round = display.compare == "difference" or display.against == "round"
    over, under = (
        overlay_images.loaded(target(context)),
        overlay_images.loaded(_render(context) if wants_round else None),
    )
    if not isinstance(over, OverlayImage):
        return
    box, scene_name = frame(context, over.size), "Viewport"
    if isinstance(under, OverlayImage):
        scene_name = rounds.title(selected_round(context).number)
        image_overlay.draw(under, box, minus=over if display.compare == "difference" else None)
        if display.compare == "difference":
            _caption(context, f"{scene_name} and the target: black where they agree", box)
    if display.compare == "over":
        image_overlay.draw(over, box, opacity=display.opacity / 100)
    elif display.compare == "wipe":
        image_overlay.draw(over, box, up_to=display.wipe / 100)
        _caption(context, "Target", box)
        _caption(context, scene_name, box, right=True)


def _caption(context: Any, text: str, box: tuple[float, float, float, float], *, right: bool = False) -> None:
    scale = context.preferences.system.ui_scale
    blf.size(0, 12 * scale)
    x = box[2] - blf.dimensions(0, text)[0] - 8 * scale if right else box[0] + 8 * scale
    blf.position(0, x, box[1] + 8 * scale, 0)
    blf.color(0, 1, 1, 1, 1)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0, 0, 0, 1)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    image_overlay.free_shader()


CLASSES = (DESIGN_LOOP_PT_compare,)
