"""Setting the scene's camera to a photo's: its place and lens, the frame's shape and its background."""

import math
from typing import Any

from mathutils import Euler, Vector

from ....schemas import commands as c
from ...vision.cameras import SENSOR_MM
from .. import space
from ..transactions.edit import Edit
from .images import image_for

_SAME_SHAPE = 0.002  # aspect ratios that differ by less are one, rounded to whole pixels


def photo_camera(edit: Edit, command: c.PhotoCamera) -> None:
    obj = space.require_camera(edit.scene)
    data = obj.data
    edit.guard.allow_data(obj, "camera")
    if space.is_carried(obj):
        edit.evaluated()
    to_parent_space = space.moving_space(obj).inverted_safe()
    turned = to_parent_space.to_3x3() @ Euler(tuple(map(math.radians, command.rotation))).to_matrix()
    edit.set(obj, "location", list(to_parent_space @ Vector(command.location)))
    edit.set(obj, "rotation", [math.degrees(angle) for angle in space.euler_of(obj, turned)])
    _change(edit, data, data, type="PERSP", sensor_fit="AUTO")
    edit.set(obj, "camera.lens", command.lens * data.sensor_width / SENSOR_MM)
    edit.set(obj, "camera.shift_x", command.shift[0])
    edit.set(obj, "camera.shift_y", command.shift[1])
    _show_behind(edit, data, command.photo)


def _show_behind(edit: Edit, camera: Any, file: str) -> None:
    image = image_for(edit, c.Node(id="photo", type="ShaderNodeTexImage", image=file))
    _shape_frame(edit, *image.size)
    for earlier in camera.background_images:  # They would show through each other.
        _change(edit, camera, earlier, show_background_image=False)
    background = camera.background_images.new()
    background.image, background.frame_method = image, "FIT"
    background.display_depth = "FRONT"  # It is half transparent, and a floor would hide one that is behind.
    edit.journal.added(camera, "background", image.name)
    background.show_background_image = False  # Showing it is then a change that can be reverted by itself.
    _change(edit, camera, background, show_background_image=True)
    _change(edit, camera, camera, show_background_images=True)


def _shape_frame(edit: Edit, width: int, height: int) -> None:
    """The render keeps the length of its longer side."""
    scene, render = edit.scene, edit.scene.render
    _change(edit, scene, render, pixel_aspect_x=1.0, pixel_aspect_y=1.0)
    if abs(render.resolution_x * height / (render.resolution_y * width) - 1) > _SAME_SHAPE:
        scale = max(render.resolution_x, render.resolution_y) / max(width, height)
        _change(edit, scene, render, resolution_x=round(width * scale), resolution_y=round(height * scale))


def _change(edit: Edit, block: Any, holder: Any, **values: Any) -> None:
    for attr, value in values.items():
        if (before := getattr(holder, attr)) != value:
            edit.guard.allow_value(holder, attr, f'The {attr} of "{block.name}"')
            edit.journal.set(block, holder, attr, value)
            edit.record_change(block.name, attr, before, value)
