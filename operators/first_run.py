"""Getting started: the examples, choosing an image, and setting up the camera."""

import contextlib
from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntVectorProperty, StringProperty

from ..panels.tab import CATEGORY
from ..pipeline.blender import viewports
from . import session
from .run import WhenIdle
from .state.jobs import sidebar_job
from .state.properties import path_of
from .state.ui_state import ui_state

_ops: Any = bpy.ops


class DESIGN_LOOP_OT_example(WhenIdle, bpy.types.Operator):
    """Open an example of this job in a new scene and solve it, with no account. Your scene stays as it is"""

    bl_idname = "design_loop.example"
    bl_label = "Try an Example"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> set[Any]:

        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        before = context.scene
        scene: Any = bpy.data.scenes.new("Design Loop Example")
        settings = scene.design_loop
        settings.is_example, settings.job = True, before.design_loop.job
        settings.came_from = before.design_loop.came_from or before.name
        settings.view_before = before.design_loop.view_before or viewports.remembered(context.screen)
        scene.render.engine, context.window.scene = "CYCLES", scene
        # Not beside the user's file, where an example's run would be litter.
        options = {"provider": "none", "dir": str(session.base_folder(saved=False))}
        here = context.temp_override(scene=scene, view_layer=scene.view_layers[0])
        # An operator that fails raises, after it has put its problem in `ui_state`.
        with here, session.reporting(self), contextlib.suppress(RuntimeError):
            _EXAMPLES[settings.job](context, scene, options)
        return {"FINISHED"}


def _match_example(context: Any, scene: Any, options: dict[str, str]) -> None:
    from ..pipeline import examples

    examples.build(scene, "still_life", "still_life_spoiled")
    scene.design_loop.target, display = str(examples.TARGET), context.window_manager.design_loop
    display.compare, display.reference, display.against = "wipe", "target", "round"
    if getattr(context.space_data, "region_3d", None):
        _fill_view(context)
    _ops.design_loop.run(**options)


def _asset_example(context: Any, scene: Any, options: dict[str, str]) -> None:
    from ..pipeline import examples

    settings = scene.design_loop
    settings.photo, settings.height = str(examples.PHOTO), examples.CABINET_HEIGHT
    settings.template = "cabinet"
    _ops.design_loop.asset(**options)


def _edit_example(context: Any, scene: Any, options: dict[str, str]) -> None:
    from ..pipeline import examples

    examples.build(scene, "still_life")
    if getattr(context.space_data, "region_3d", None):
        _fill_view(context)


_EXAMPLES = {"match": _match_example, "asset": _asset_example, "edit": _edit_example}


def _fill_view(context: Any) -> None:
    render = context.scene.render
    viewports.look_through_camera(context.area, (render.resolution_x, render.resolution_y))


class DESIGN_LOOP_OT_close_example(WhenIdle, bpy.types.Operator):
    """Delete this example's scene, and go back to yours"""

    bl_idname = "design_loop.close_example"
    bl_label = "Close Example"
    bl_options = {"UNDO", "INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        message = f'The scene "{context.scene.name}" and all that is only in it will be deleted.'
        return set(context.window_manager.invoke_confirm(self, event, message=message, confirm_text="Delete"))

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline import examples

        example = context.scene
        if not example.design_loop.is_example:
            return {"CANCELLED"}
        others = [scene for scene in bpy.data.scenes if scene != example] or [bpy.data.scenes.new("Scene")]
        context.window.scene = next((s for s in others if s.name == example.design_loop.came_from), others[0])
        context.window_manager.design_loop.compare, ui_state.problem = "off", ""
        context.window_manager.design_loop.against = "viewport"
        viewports.restore(example.design_loop.view_before)
        examples.remove(example)
        return {"FINISHED"}


class DESIGN_LOOP_OT_use_image(WhenIdle, bpy.types.Operator):
    """Use this image as the target, or as the product's photo"""

    bl_idname = "design_loop.use_image"
    bl_label = "Use in Design Loop"
    bl_options = {"UNDO", "INTERNAL"}

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE"})
    image: StringProperty(name="Image", description="An open image, instead of a file", options={"SKIP_SAVE"})

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.runtime.storage import images, open_images

        settings, path = context.scene.design_loop, self.filepath
        with session.reporting(self):
            if image := bpy.data.images.get(self.image):
                path = open_images.as_file(image, context.scene, session.base_folder(saved=False) / "images")
            images.check(path_of(path) or Path(self.image))
            setattr(settings, sidebar_job(settings).image_property, path)
            return {"FINISHED"}
        return {"CANCELLED"}


class DESIGN_LOOP_FH_image(bpy.types.FileHandler):
    bl_label = "Design Loop Image"
    bl_import_operator = "design_loop.use_image"
    bl_file_extensions = ".png;.jpg;.jpeg;.webp;.tif;.tiff;.bmp;.gif;.avif;.tga"

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        region = context.region
        return bool(region and region.type == "UI" and region.active_panel_category == CATEGORY)


class _InViewport:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")


class DESIGN_LOOP_OT_camera_from_view(_InViewport, bpy.types.Operator):
    """Add a camera that sees what this viewport does, and make it the scene's"""

    bl_idname = "design_loop.camera_from_view"
    bl_label = "Create Camera from View"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> set[Any]:
        space, view = context.space_data, context.space_data.region_3d
        lens: Any = bpy.data.cameras.new("Camera")
        camera = bpy.data.objects.new("Camera", lens)
        lens.lens = space.lens * lens.sensor_width / viewports.SENSOR_MM
        lens.clip_end = max(lens.clip_end, 10 * view.view_distance)
        if not view.is_perspective:
            lens.type, lens.ortho_scale = "ORTHO", view.view_distance * lens.sensor_width / lens.lens
        camera.rotation_euler = view.view_rotation.to_euler()
        camera.location = view.view_location + view.view_rotation.to_matrix().col[2] * view.view_distance
        context.scene.collection.objects.link(camera)
        context.scene.camera, ui_state.problem = camera, ""
        _fill_view(context)
        return {"FINISHED"}


class DESIGN_LOOP_OT_look_through_camera(_InViewport, bpy.types.Operator):
    """Show the camera's view, over which the target is drawn"""

    bl_idname = "design_loop.look_through_camera"
    bl_label = "Look Through Camera"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[Any]:
        _fill_view(context)
        return {"FINISHED"}


class DESIGN_LOOP_OT_frame_like_target(bpy.types.Operator):
    """Give the scene's resolution the target's proportions, so that your renders are framed like it"""

    bl_idname = "design_loop.frame_like_target"
    bl_label = "Use the Target's Proportions"
    bl_options = {"UNDO", "INTERNAL"}

    size: IntVectorProperty(name="Size", size=2, min=1, default=(1, 1), options={"SKIP_SAVE"})

    def execute(self, context: Any) -> set[Any]:
        render = context.scene.render
        scale = max(render.resolution_x, render.resolution_y) / max(self.size)
        render.resolution_x, render.resolution_y = (round(side * scale) for side in self.size)
        render.pixel_aspect_x = render.pixel_aspect_y = 1
        return {"FINISHED"}


CLASSES = (
    DESIGN_LOOP_OT_example,
    DESIGN_LOOP_OT_close_example,
    DESIGN_LOOP_OT_use_image,
    DESIGN_LOOP_FH_image,
    DESIGN_LOOP_OT_camera_from_view,
    DESIGN_LOOP_OT_look_through_camera,
    DESIGN_LOOP_OT_frame_like_target,
)
