"""Runs inside Blender: a camera from lines and points that are marked on the example's target."""

import itertools

import bpy
import numpy as np
from bl_ext.user_default.design_loop.operators.camera_marks import overlay
from bl_ext.user_default.design_loop.operators.photo_canvas import CanvasLayout
from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from window import click, drag, photograph, press, scroll, until, view

SIZE = np.array([160, 120])
CORNERS = [corner for corner in itertools.product((-1, 1), repeat=3) if corner != (-1, 1, -1)]
"""Those of the cube that the target shows."""
EDGES = [
    ((-1, -1, 1), (1, -1, 1)), ((-1, -1, -1), (1, -1, -1)),
    ((-1, -1, 1), (-1, 1, 1)), ((1, -1, -1), (1, 1, -1)),
]  # fmt: skip


def pixels():
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    shares = {corner: world_to_camera_view(scene, scene.camera, Vector(corner)) for corner in CORNERS}
    return {corner: SIZE * (share.x, 1 - share.y) for corner, share in shares.items()}


def on_screen(pixel):
    layout = CanvasLayout(view(), overlay.shown())
    return (overlay.in_region(layout, pixel)[0] + layout.origin).astype(int).tolist()


def marking_a_camera():
    scene, truth = bpy.context.scene, pixels()
    scene.camera.location.x, scene.camera.data.lens, scene.design_loop.goal = 6, 35, "camera"
    bpy.ops.ed.undo_push(message="Spoil")
    yield from scroll("WHEELUPMOUSE")
    yield from click("design_loop.mark_camera")
    editor = overlay.shown().editor
    for edge in EDGES:
        assert editor.tool == "xy"[edge[0][0] == edge[1][0]]
        yield from drag(*(on_screen(truth[end]) for end in edge))
    assert editor.tool == "adjust" and abs(editor.camera.pitch + 26.4) < 2, editor.camera
    yield from photograph("camera-lines")

    yield from click("step='clear'", across=0.5)
    yield from press("P")
    for corner in CORNERS[1:]:
        yield from drag(on_screen(editor.view.pixels(corner)), on_screen(truth[corner]))
    assert {tuple(np.round(pair.point)) for pair in editor.marks.pairs} == set(CORNERS[1:])
    assert scene.camera.data.lens == 35, "marking changed the scene"
    yield from photograph("camera-pairs")

    yield from press("RET")
    yield from until(lambda: not ui_state.running)
    assert ui_state.state.status == "done" and not overlay.shown(), ui_state.state.message
    for corner, pixel in pixels().items():
        assert np.allclose(pixel, truth[corner], atol=1)
        assert np.allclose(pixel, editor.view.pixels(corner), atol=0.05), "the preview showed another camera"
    yield from photograph("camera-set")
    yield from press("Z", ctrl=True)
    assert bpy.context.scene.camera.data.lens == 35
