"""Marking a photo by hand, without a window."""

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import blockout
from design_loop.pipeline.geometry.boxes import CORNER_SIGNS
from design_loop.pipeline.geometry.transforms import rigid, rotation
from design_loop.pipeline.match.mark_editor import Handle, MarkEditor
from design_loop.pipeline.vision.calibration.marks import solve_marks
from design_loop.pipeline.vision.cameras import lens_projection
from design_loop.pipeline.vision.wireframes import Viewpoint, ground_grid
from design_loop.schemas.camera import CameraMarks

SIZE = (800, 600)


def viewpoint(eye, angles, lens):
    to_camera = np.linalg.inv(rigid(rotation(angles), eye))
    return Viewpoint(lens_projection(lens, (0, 0), SIZE) @ to_camera, np.array(eye), SIZE)


TRUTH = viewpoint((4, -6, 3), (70, 0, 35), 30)


@pytest.fixture
def editor():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_cube_add()
    return MarkEditor(
        marks=CameraMarks(size=list(SIZE)),
        solver=lambda marks: solve_marks(marks, SIZE),
        blockout=blockout.wireframe(bpy.context.view_layer),
        view=viewpoint((3, -7, 4), (62, 0, 24), 40),
    )


def dragged(editor, start, end):
    handle = editor.begin(tuple(start), reach=5)
    editor.move(handle, tuple(end))
    editor.drop(handle)


def test_two_lines_an_axis_and_a_height_give_the_camera(editor):
    dragged(editor, (100, 100), (101, 100))
    assert not editor.marks.lines and not editor.can_undo, "a stray click stayed"
    for tool, direction in (("x", (2, 0, 0)), ("y", (0, 2, 0))):
        for start in np.array([(-1, -1, 3), (0, -2, -1)]):
            assert editor.tool == tool
            dragged(editor, *TRUTH.pixels([start, start + direction]))
    assert editor.tool == "adjust" and editor.camera.lens == pytest.approx(30, rel=0.03)
    editor.tool = "height"
    assert not any(map(editor.can_grab, editor.handles()))
    dragged(editor, *TRUTH.pixels([(1, 0, 0), (1, 0, 2)]))
    editor.set_length(2)
    assert editor.camera.location[2] == pytest.approx(3, rel=0.03)

    editor.tool = "origin"
    dragged(editor, (400, 0), (400, -200))
    assert editor.camera is None and "below the horizon" in editor.verdict
    editor.remove(Handle("origin"))
    editor.clear()
    assert editor.camera is None and not editor.handles()
    editor.undo()
    assert editor.camera.location[2] == pytest.approx(3, rel=0.03)


def test_the_blockout_stays_until_enough_corners_are_paired_and_then_follows(editor):
    editor.tool, start = "pair", editor.view
    assert editor.begin((1, 1), reach=5) is None
    for count, corner in enumerate(CORNER_SIGNS[[1, 3, 4, 7, 0, 6]], 1):
        dragged(editor, editor.view.pixels(corner)[0], TRUTH.pixels(corner)[0])
        assert (editor.view is start) == (count < 4)
    assert np.abs(editor.view.pixels(CORNER_SIGNS) - TRUTH.pixels(CORNER_SIGNS)).max() < 1


def test_the_grid_lies_where_the_camera_looks_however_far_the_origin_is():
    view = viewpoint((500.3, 300, 1.6), (85, 0, 20), 30)
    lines, spacing = ground_grid(view)
    assert spacing == 0.5 and not (lines % spacing).any()
    assert ((view.pixels(lines.mean(1)) > 0) & (view.pixels(lines.mean(1)) < SIZE)).all(1).sum() > 10


def test_a_blockout_is_drawn_by_its_creases_and_cut_before_the_camera(editor):
    assert [len(edges) for edges in editor.blockout.drawing(TRUTH)] == [9, 3]
    front = editor.blockout.drawing(TRUTH)[0]
    bpy.context.object.scale.x = -1
    bpy.context.view_layer.update()
    mirrored = blockout.wireframe(bpy.context.view_layer).drawing(TRUTH)[0]
    assert np.allclose(mirrored.mean((0, 1)), front.mean((0, 1)))
    bpy.ops.mesh.primitive_grid_add(size=100, x_subdivisions=70, y_subdivisions=70)  # It passes the camera.
    bpy.context.view_layer.update()
    assert len(blockout.wireframe(bpy.context.view_layer).ends) == 12 + 8, "a dense mesh is not its box"
    cut = TRUTH.segments(np.array([[(0, 0, 0), (40, -60, 0)], [(40, -60, 0), (50, -60, 0)]], float))
    assert (
        len(cut) == 1
        and np.allclose(cut[0, 0], TRUTH.pixels((0, 0, 0)))
        and cut[0, 1, 1] == pytest.approx(1200)
    )
