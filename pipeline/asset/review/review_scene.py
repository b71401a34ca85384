"""The scene in which parts are reviewed: making it, showing it in a window, and leaving no trace of it."""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Vector

from ....schemas.assembly import View
from ....schemas.parts import Parts
from ...blender import keys
from ...geometry.boxes import extent
from ..parts.extents import rest_bounds
from . import proxies, proxy_shapes, tags

_HOME = "_design_loop_home"
"""On the review's scene: the user's, by name. A pointer would keep a deleted scene alive."""
_VIEWPORT = "_design_loop_viewport"
"""On the review's scene: how the viewport was before."""
_VIEW_FIELDS = (
    "view_location", "view_rotation", "view_distance",
    "view_camera_zoom", "view_camera_offset", "view_perspective",
)  # fmt: skip
_KINDS = ("scenes", "objects", "meshes", "curves", "cameras", "materials", "images")
_VIEWPORT_SENSOR_MM = 72
_OVERVIEW_DEG = [68, 0, 30]
"""A three-quarter view from above, for parts that have no photo."""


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


def viewport_of(screen: Any) -> Any:
    areas = [area for area in screen.areas if area.type == "VIEW_3D"]
    return max(areas, key=lambda area: area.width * area.height, default=None)


def enter(window: Any, scene: Any) -> None:
    if window.scene == scene:
        return
    window.scene = scene
    if area := viewport_of(window.screen):
        space = area.spaces.active
        values = {name: getattr(space.region_3d, name) for name in _VIEW_FIELDS}
        was = {"screen": window.screen.name, "shading": space.shading.type, "view": values}
        scene[_VIEWPORT] = json.dumps(was, default=list)
        space.shading.type = "SOLID"
        frame(area, scene)


def frame(area: Any, scene: Any) -> None:
    """Look through the photo's camera, or without one at all the parts, clear of the sidebar."""
    bounds, view = rest_bounds(proxies.current(scene)[0]), area.spaces.active.region_3d
    view.view_location, view.view_distance = bounds.mean(0), 2.5 * float(np.linalg.norm(extent(bounds)))
    view.view_rotation = Euler(np.radians(_OVERVIEW_DEG).tolist()).to_quaternion()
    view.view_perspective = "CAMERA" if scene.camera else "PERSP"
    covered = {region.type: region.width for region in area.regions if region.type in ("UI", "TOOLS")}
    left, right, (width, height) = covered["TOOLS"], covered["UI"], (max(area.width, 1), max(area.height, 1))
    across = view.view_distance * _VIEWPORT_SENSOR_MM / area.spaces.active.lens
    view.view_location += view.view_rotation @ Vector((across * (right - left) / (2 * width), 0, 0))
    shape = np.array([scene.render.resolution_x, scene.render.resolution_y])
    # At a factor of 1, the frame's longer side is as long as the view's longer side.
    fitting = np.min([max(width - left - right, 100), 0.86 * height] / shape) * shape.max()
    factor = 0.96 * fitting / max(width, height)
    # Blender makes that factor (√2 + zoom / 50)² / 4, for a zoom from -30 to 600.
    view.view_camera_zoom = float(np.clip(50 * (2 * np.sqrt(factor) - np.sqrt(2)), -30, 600))
    view.view_camera_offset = (right - left) / (4 * width * factor), 0


def leave(scene: Any) -> None:
    """Put every window that shows the review back as it was."""
    was, home = json.loads(scene.pop(_VIEWPORT, "{}")), home_of(scene)
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        if window.scene == scene:
            window.scene = home
    if (screen := bpy.data.screens.get(was.get("screen", ""))) and (area := viewport_of(screen)):
        area.spaces.active.shading.type = was["shading"]
        for name, value in was["view"].items():
            setattr(area.spaces.active.region_3d, name, value)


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
