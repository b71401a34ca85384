"""Projection agrees with Blender's own camera, and the rasteriser with what is in front."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from design_loop.pipeline.vision.cameras import Pinhole, cropped_projection, project
from design_loop.pipeline.vision.rasterize import rasterize
from design_loop.schemas.assembly import View
from mathutils import Vector

VIEW = View(
    name="photo",
    location=[1, -3, 1.5],
    euler_deg=[70, 4, 20],
    lens_mm=45,
    shift_x=0.1,
    shift_y=-0.2,
    width=400,
    height=300,
)
POINTS = np.random.default_rng(0).uniform(-0.5, 0.5, (6, 3))


@pytest.mark.parametrize("size", [(400, 300), (300, 400)])
def test_a_pinhole_projects_as_blender_does(size):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, camera = bpy.context.scene, bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    scene.render.resolution_x, scene.render.resolution_y = size
    camera.location, camera.rotation_euler = VIEW.location, np.radians(VIEW.euler_deg)
    camera.data.lens, camera.data.shift_x, camera.data.shift_y = VIEW.lens_mm, VIEW.shift_x, VIEW.shift_y
    bpy.context.view_layer.update()
    u, v, depth = np.array([world_to_camera_view(scene, camera, Vector(point)) for point in POINTS]).T
    wanted = np.c_[u * size[0], (1 - v) * size[1], depth]
    assert Pinhole(VIEW, size).project(POINTS) == pytest.approx(wanted, abs=1e-3)


def test_a_cropped_projection_only_shifts_the_pixels():
    matrix = Pinhole(VIEW, (400, 300)).world_to_clip
    bottom_right = cropped_projection(matrix, np.array([0.5, 0]), np.array([1, 0.5]))
    whole, part = np.array(project(matrix, POINTS, (400, 300))), project(bottom_right, POINTS, (200, 150))
    assert whole - part == pytest.approx(np.tile([[200], [150]], 6), abs=1e-3)


def test_the_nearest_triangle_that_faces_the_camera_shows():
    def triangle(side, depth):
        return np.array([[0, 0, depth], [0, side, depth], [side, 0, depth]], float)

    depth, shown = rasterize(np.array([triangle(8, 3), triangle(4, 2), triangle(8, 1)[::-1]]), (8, 6))
    assert [shown[0, 0], shown[2, 4], shown[5, 7]] == [1, 0, -1]
    assert [depth[0, 0], depth[2, 4]] == pytest.approx([2, 3])
