"""The small picture of the scene that each turn starts and ends with."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...schemas.receipts import Receipt
from ...schemas.transactions import Screenshot
from ..blender import rna, space
from ..blender.render import capture
from ..blender.transactions.edit import Edit
from ..geometry.boxes import aabb

SAMPLES = 4
SUBDIVISIONS = 1
"""More levels hardly show at this size, and can take most of a render's time."""
OVERVIEW_FROM = Vector((0.35, -1, 0.55)).normalized()
"""Where a scene that has no camera is seen from."""
OVERVIEW_DISTANCE = 1.8
"""In diagonals of the scene's box, at which that about fills the view of a 50 mm lens."""


def quick_picture(edit: Edit, path: str) -> Receipt:
    scene, (width, height) = edit.scene, edit.frame
    command = Screenshot(path=path, width=width, height=height, overwrite=True)
    quick = [(scene.cycles, {"samples": SAMPLES}), (scene.eevee, {"taa_render_samples": SAMPLES})]
    modifiers = (m for obj in scene.objects for m in obj.modifiers if m.type == "SUBSURF")
    quick += [(m, {"render_levels": SUBDIVISIONS}) for m in modifiers if m.render_levels > SUBDIVISIONS]
    with nullcontext() if has_camera(scene) else _overview(edit), rna.overridden(quick):
        return capture.screenshot(scene, command, edit.workspace.folder)


def has_camera(scene: Any) -> bool:
    camera = space.camera_of(scene)
    return bool(camera and camera.type == "CAMERA")


def directions(scene: Any) -> str:
    """What "left" and "behind" mean, which is hard to work out from a camera's angles."""
    if has_camera(scene):
        right = space.camera_of(scene).matrix_world.normalized().col[0].xy.normalized()
    else:
        right = OVERVIEW_FROM.to_track_quat("Z", "Y").to_matrix().col[0].xy.normalized()
    x, y = (round(value, 2) + 0 for value in right)
    no_pixels = "" if has_camera(scene) else " The scene has no camera, so `pixel` cannot be used."
    return f"In the picture, right is ({x:g}, {y:g}, 0) and away is ({0 - y:g}, {x:g}, 0).{no_pixels}"


@contextmanager
def _overview(edit: Edit) -> Iterator[None]:
    boxes = space.box_corners(edit.evaluated())
    corners = [box for obj, own in boxes.items() if not obj.hide_render for box in own]
    low, high = map(Vector, aabb(np.vstack(corners)) if corners else [(-1, -1, 0), (1, 1, 1)])
    distance = OVERVIEW_DISTANCE * ((high - low).length or 1)
    lens = bpy.data.cameras.new("Overview")
    lens.clip_start, lens.clip_end = distance / 100, distance * 10
    camera = bpy.data.objects.new("Overview", lens)
    camera.location = (low + high) / 2 + OVERVIEW_FROM * distance
    camera.rotation_euler = OVERVIEW_FROM.to_track_quat("Z", "Y").to_euler()
    edit.scene.collection.objects.link(camera)
    try:
        with rna.overridden([(edit.scene, {"camera": camera})]):
            yield
    finally:
        bpy.data.objects.remove(camera)
        bpy.data.cameras.remove(lens)
