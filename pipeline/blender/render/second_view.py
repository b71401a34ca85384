"""A cheap render from beside the camera, in which a card that stands in for a solid shows as one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from PIL import Image

from ...geometry.arrays import Array
from ...geometry.transforms import apply, rigid, rotation_about
from .. import rna, space
from . import capture

ORBITS = ((25, 8), (-25, 8), (25, 0), (-25, 0), (12, 0), (-12, 0))
"""Degrees around and above what the camera looks at. The first that passes through no wall is taken."""
CLEARANCE = 1.2
"""The way there must be free for this many times its length."""
SHRINK = 0.6
SAMPLES = 4


def second_view(scene: Any, seen: Array, size: tuple[int, int]) -> Image.Image:
    """`seen` are the points that the camera's pixels show, and `size` is that of its own picture."""
    pixels = max(4, round(size[0] * SHRINK)), max(4, round(size[1] * SHRINK))
    with camera_at(scene, side_pose(scene, seen)), rna.overridden([(scene.cycles, {"samples": SAMPLES})]):
        return capture.render(scene, pixels)


def side_pose(scene: Any, seen: Array) -> Array:
    """The camera's matrix, turned about what it looks at."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    pose = np.array(space.require_camera(scene).evaluated_get(depsgraph).matrix_world.normalized())
    eye, forward = pose[:3, 3], -pose[:3, 2]
    pivot = eye + forward * np.median((seen - eye) @ forward)
    for around, above in ORBITS:
        turn = rotation_about((0, 0, 1), around) @ rotation_about(pose[:3, 0], -above)
        orbit = rigid(turn, pivot - turn @ pivot)
        way = apply(orbit, eye) - eye
        length = float(np.linalg.norm(way))
        if not length or not scene.ray_cast(depsgraph, eye, way / length, distance=CLEARANCE * length)[0]:
            break
    return np.asarray(orbit @ pose)


@contextmanager
def camera_at(scene: Any, pose: Array) -> Iterator[None]:
    """A stand-in, since the scene's own camera may be animated, constrained or linked."""
    camera = bpy.data.objects.new("Second view", space.require_camera(scene).data)
    camera.matrix_world = Matrix(pose.tolist())
    scene.collection.objects.link(camera)
    holders = [scene, *(marker for marker in scene.timeline_markers if marker.camera)]
    try:
        with rna.overridden([(holder, {"camera": camera}) for holder in holders]):
            yield
    finally:
        bpy.data.objects.remove(camera)
