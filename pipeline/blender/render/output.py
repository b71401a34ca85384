"""What F12 adds to a render of the scene's surfaces, and the settings that a match cannot follow."""

from typing import Any

import bpy

from .. import space
from ..transactions.dependencies import is_animated
from . import compositor, framing, visibility

PENCILS = ("GPENCIL", "GREASEPENCIL")
# A pixel filter wider than this, in pixels, blurs enough to show in the fit's comparisons.
WIDEST_FILTER = 2.5


def color_management(scene: Any) -> str:
    """Whose view transform the scene's saved pictures have. An override for linear files has none."""
    settings = scene.render.image_settings
    return "FOLLOW_SCENE" if settings.has_linear_colorspace else str(settings.color_management)


def view_settings(scene: Any) -> Any:
    return (scene.render.image_settings if color_management(scene) == "OVERRIDE" else scene).view_settings


def embeds_wide_profile(scene: Any) -> bool:
    """Whether saved renders say that they are not in sRGB, as they do from Blender 5 on."""
    holder = scene.render.image_settings if color_management(scene) == "OVERRIDE" else scene
    return bool(bpy.app.version >= (5, 0) and holder.display_settings.display_device != "sRGB")


def draws_lines(scene: Any) -> bool:
    return bool(scene.render.use_freestyle and any(layer.use_freestyle for layer in visibility.layers(scene)))


def runs_line_scripts(scene: Any) -> bool:
    """Freestyle's style modules are Python."""
    scripted = (layer.freestyle_settings.mode == "SCRIPT" for layer in visibility.layers(scene))
    return draws_lines(scene) and any(scripted)


def pencils(scene: Any) -> list[Any]:
    """The Grease Pencil objects that a render shows."""
    objects = visibility.rendered(scene)
    objects += [obj for group in visibility.instanced_collections(objects) for obj in group.objects]
    return [obj for obj in dict.fromkeys(objects) if obj.type in PENCILS and not obj.hide_render]


def depends_on_resolution(scene: Any) -> bool:
    """Whether something is sized in pixels, so that a smaller render is not the same picture."""
    width = scene.cycles.filter_width if scene.render.engine == "CYCLES" else scene.render.filter_size
    drawn = scene.render.use_stamp or draws_lines(scene)
    return bool(drawn or width > WIDEST_FILTER or not compositor.is_color_grade(scene))


def viewport_suffices(scene: Any) -> bool:
    """Whether a 3D Viewport can show what a render does."""
    render, camera = scene.render, space.camera_of(scene)
    return not (
        depends_on_resolution(scene)
        or compositor.changes_image(scene)
        or framing.region(scene)
        or render.film_transparent
        or render.use_motion_blur
        or view_settings(scene) != scene.view_settings
        or camera != scene.camera
        or (camera and camera.type == "CAMERA" and camera.data.dof.use_dof)
        or visibility.layers(scene) != scene.view_layers[:]
        or visibility.viewport_differs(scene)
    )


def _has_strips(scene: Any) -> bool:
    editor = scene.sequence_editor
    if not editor or not scene.render.use_sequencer:
        return False
    strips = editor.strips if bpy.app.version >= (4, 4) else editor.sequences
    return any(strip.type != "SOUND" and not strip.mute for strip in strips)


def _crop_is_out_of_reach(scene: Any) -> bool:
    """Small renders show a cropped region by narrowing the camera, which not every camera allows."""
    camera = space.camera_of(scene)
    if not (camera and camera.type == "CAMERA" and scene.render.use_crop_to_border and framing.region(scene)):
        return False
    narrowed = framing.cropping(scene, camera.data)
    keyed = any(is_animated(camera.data, name) for name in narrowed)
    return bool(keyed or camera.data.type == "PANO" or narrowed["sensor_width"] < framing.SMALLEST_SENSOR)


def obstacle(scene: Any) -> str | None:
    """A sentence on a setting with which the scene cannot be matched, if there is one."""
    shown = {layer.name for layer in visibility.layers(scene)}
    if _has_strips(scene):
        return (
            "F12 renders the Video Sequencer's strips instead of the scene: "
            "turn off Output > Post Processing > Sequencer."
        )
    if scene.render.use_multiview:
        return "F12 renders several views, and a target is one: turn off Output > Stereoscopy."
    if compositor.result_socket(scene) and shown.isdisjoint(compositor.layer_names(scene)):
        return (
            "The compositor's output shows no view layer that this scene renders: connect a Render Layers "
            "node, or turn off Output > Post Processing > Compositing."
        )
    if runs_line_scripts(scene):
        return (
            "Freestyle is in Python Scripting Mode, and Design Loop runs no scripts from a file: "
            "choose the Parameter Editor Mode, or turn off Render > Freestyle."
        )
    if _crop_is_out_of_reach(scene):
        return (
            "A cropped render region cannot be matched if it is tiny, or if the camera is panoramic or has "
            "an animated sensor, shift or scale: turn off Output > Format > Crop to Render Region."
        )
    return None
