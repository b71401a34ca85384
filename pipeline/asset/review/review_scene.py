"""The scene in which parts are reviewed: making it, showing it in a window, and leaving no trace of it."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....schemas.assembly import View
from ....schemas.parts import Parts
from ...blender import keys, viewports
from ..parts.extents import rest_bounds
from . import proxies, proxy_shapes, tags

_HOME = "_design_loop_home"
"""On the review's scene: the user's, by name. A pointer would keep a deleted scene alive."""
_VIEWPORT = "_design_loop_viewport"
"""On the review's scene: how the viewport was before."""
_KINDS = ("scenes", "objects", "meshes", "curves", "cameras", "materials", "images")


def build(home: Any, run: str, parts: Parts, photo: tuple[View, Path] | None) -> Any:
    """`run` is as in `keys.RUN`. A unit of the new scene is a metre, whatever the unit scale of `home`."""
    scene = proxy_shapes.tagged(bpy.data.scenes.new("Parts Review"), run.rpartition("#")[2])
    scene[_HOME], scene[keys.RUN] = home.name, run
    if home.unit_settings.system != "NONE":
        scene.unit_settings.system = home.unit_settings.system
        scene.unit_settings.length_unit = home.unit_settings.length_unit
    scene.view_settings.view_transform = "Standard"
    proxies.fill(scene, parts)
    if photo:
        _add_camera(scene, *photo)
    tags.activate(scene, parts.root.name)
    return scene


def _add_camera(scene: Any, view: View, photo: Path) -> None:
    lens = proxy_shapes.tagged(bpy.data.cameras.new("Photo"), scene[tags.REVIEW])
    camera = scene.camera = proxy_shapes.tagged(
        bpy.data.objects.new("Photo's Camera", lens), scene[tags.REVIEW]
    )
    scene.collection.objects.link(camera)
    camera.location, camera.rotation_euler = view.location, np.radians(view.euler_deg)
    camera.hide_select, camera.lock_location, camera.lock_rotation = True, [True] * 3, [True] * 3
    distance = max(float(np.linalg.norm(view.location)), 0.01)
    lens.lens, lens.shift_x, lens.shift_y = view.lens_mm, view.shift_x, view.shift_y
    lens.clip_start, lens.clip_end, lens.display_size = distance / 100, distance * 20, distance / 10
    lens.show_background_images, lens.passepartout_alpha = True, 0.85
    backdrop = lens.background_images.new()
    backdrop.image, backdrop.alpha = (
        proxy_shapes.tagged(bpy.data.images.load(str(photo)), scene[tags.REVIEW]),
        1,
    )
    backdrop.image.pack()
    scene.render.resolution_x, scene.render.resolution_y = view.width, view.height


def home_of(scene: Any) -> Any:
    """The user's scene that a review belongs to, even if it has been renamed or deleted."""
    others = [other for other in bpy.data.scenes if not tags.reviewing(other) and not other.library]
    others.sort(key=lambda other: (other.get(keys.RUN) != scene[keys.RUN], other.name != scene[_HOME]))
    home: Any = others[0] if others else bpy.data.scenes.new("Scene")
    if keys.RUN not in home:
        home[keys.RUN] = scene[keys.RUN]
    return home


def enter(window: Any, scene: Any) -> None:
    if window.scene == scene:
        return
    window.scene = scene
    if area := viewports.largest(window.screen):
        scene[_VIEWPORT] = viewports.remembered(window.screen)
        area.spaces.active.shading.type = "SOLID"
        frame(area, scene)


def frame(area: Any, scene: Any) -> None:
    """Look through the photo's camera, or without one at all the parts."""
    viewports.look_at(area, rest_bounds(proxies.current(scene)[0]).tolist())
    if scene.camera:
        viewports.look_through_camera(area, (scene.render.resolution_x, scene.render.resolution_y))


def leave(scene: Any) -> None:
    """Put every window that shows the review back as it was."""
    was, home = scene.pop(_VIEWPORT, ""), home_of(scene)
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        if window.scene == scene:
            window.scene = home
    viewports.restore(was)


def close(run_id: str) -> None:
    """Remove all that was made for a run's review. What the user added to it goes to their scene."""
    scene: Any
    for scene in [s for s in bpy.data.scenes if s.get(tags.REVIEW) == run_id and not s.library]:
        home = home_of(scene)
        for obj in [obj for obj in scene.objects if tags.REVIEW not in obj and obj.name not in home.objects]:
            if obj.parent and tags.REVIEW in obj.parent:
                obj.parent, obj.matrix_world = None, obj.matrix_world.copy()
            home.collection.objects.link(obj)
        leave(scene)
        bpy.data.scenes.remove(scene)
    ours = [data for kind in _KINDS for data in getattr(bpy.data, kind) if data.get(tags.REVIEW) == run_id]
    bpy.data.batch_remove([data for data in ours if not data.library])
