"""Aiming a 3D Viewport so that the sidebar hides nothing, and putting it back. It imports nothing heavy."""

import json
import math
from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Euler, Vector

SENSOR_MM = 72
"""A viewport's focal length is for a sensor twice as wide as a camera's."""
_VIEW_FIELDS = (
    "view_location", "view_rotation", "view_distance",
    "view_camera_zoom", "view_camera_offset", "view_perspective",
)  # fmt: skip
_OVERVIEW = Euler((math.radians(68), 0, math.radians(30)))
"""A three-quarter view from above."""
_DISTANCE_IN_DIAGONALS = 2.5
_FRAME_SHARE, _HEIGHT_SHARE = 0.96, 0.86
"""How much of the free room a camera's frame fills, and how much of the height the headers leave free."""
_NARROWEST = 100
"""Pixels."""


def largest(screen: Any) -> Any:
    areas = [area for area in screen.areas if area.type == "VIEW_3D"]
    return max(areas, key=lambda area: area.width * area.height, default=None)


def remembered(screen: Any) -> str:
    """How the largest viewport looks at the scene, as text for `restore`."""
    if not (area := largest(screen)):
        return ""
    space = area.spaces.active
    view = {name: getattr(space.region_3d, name) for name in _VIEW_FIELDS}
    return json.dumps({"screen": screen.name, "shading": space.shading.type, "view": view}, default=list)


def restore(text: str) -> None:
    was = json.loads(text or "{}")
    if (screen := bpy.data.screens.get(was.get("screen", ""))) and (area := largest(screen)):
        area.spaces.active.shading.type = was["shading"]
        for name in _VIEW_FIELDS:
            setattr(area.spaces.active.region_3d, name, was["view"][name])


def _covered(area: Any) -> tuple[int, int]:
    """The widths of the toolbar and the sidebar."""
    widths = {region.type: region.width for region in area.regions}
    return widths["TOOLS"], widths["UI"]


def look_at(area: Any, box: Sequence[Sequence[float]]) -> None:
    """Show the box between two corners from the front and above."""
    (low, high), (left, right), space = map(Vector, box), _covered(area), area.spaces.active
    view = space.region_3d
    view.view_perspective, view.view_rotation = "PERSP", _OVERVIEW.to_quaternion()
    view.view_distance = _DISTANCE_IN_DIAGONALS * (high - low).length
    aside = view.view_distance * SENSOR_MM / space.lens * (right - left) / (2 * max(area.width, 1))
    view.view_location = (low + high) / 2 + view.view_rotation @ Vector((aside, 0, 0))


def look_through_camera(area: Any, shape: Sequence[int]) -> None:
    """With a frame of this width and height as large as fits."""
    context: Any = bpy.context
    view, (left, right) = area.spaces.active.region_3d, _covered(area)
    width, height = max(area.width, 1), max(area.height, 1)
    if not context.preferences.system.use_region_overlap:
        width, left, right = max(width - left - right, 1), 0, 0
    # At a factor of 1, the frame's longer side is as long as the view's longer side.
    fitting = min(max(width - left - right, _NARROWEST) / shape[0], _HEIGHT_SHARE * height / shape[1])
    factor = _FRAME_SHARE * fitting * max(shape) / max(width, height)
    # Blender makes that factor (√2 + zoom / 50)² / 4. The offset counts twice the frame's span.
    view.view_perspective, view.view_camera_zoom = "CAMERA", 50 * (2 * math.sqrt(factor) - math.sqrt(2))
    view.view_camera_offset = (right - left) / (4 * width * factor), 0
