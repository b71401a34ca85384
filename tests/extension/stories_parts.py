"""Runs inside Blender: an asset from clicked corners, edited in the viewport, and exported."""

import json

import bpy
import numpy as np
from bl_ext.user_default.design_loop.operators.parts_review import corner_overlay
from bl_ext.user_default.design_loop.operators.photo_canvas import CanvasLayout
from bl_ext.user_default.design_loop.operators.state import preferences
from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state
from bpy_extras.view3d_utils import location_3d_to_region_2d
from window import click, find, folder, move, photograph, press, until, view, window

KINDS = ("scenes", "objects", "meshes", "curves", "cameras", "materials", "images")
DIGITS = dict(
    zip(
        "0123456789.",
        ["ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE", "PERIOD"],
        strict=True,
    )
)


def data():
    return {(kind, one.name) for kind in KINDS for one in getattr(bpy.data, kind)}


def named(path):
    return {part["name"]: part for part in json.loads(path.read_text())["parts"]}


def edited():
    return {part["name"]: part for part in json.loads(window().scene["_design_loop_parts"])["parts"]}


def asked(question):
    yield from until(
        lambda: not ui_state.running and ui_state.state.pause and ui_state.state.pause.question == question
    )
    yield 0.1


def keys(*names):
    for name in names:
        yield from press(name)


def typing(text):
    for letter in text:
        window().event_simulate(DIGITS[letter], "PRESS", unicode=letter, x=400, y=500)
        window().event_simulate(DIGITS[letter], "RELEASE", x=400, y=500)
    yield from press("RET")


def on_screen(pixel, size):
    layout = CanvasLayout(view(), corner_overlay.shown(window().scene))
    return np.add(layout.at(np.divide(pixel, size)), layout.origin).astype(int).tolist()


def select(name, where=(0, 0, 0)):
    """By a click on a point of that object."""
    from mathutils import Vector

    region = next(region for region in view().regions if region.type == "WINDOW")
    point = bpy.data.objects[name].matrix_world @ Vector(where)
    x, y = location_3d_to_region_2d(region, view().spaces.active.region_3d, point)
    for _ in range(6):  # Each click on one spot takes the next of the objects there.
        yield from press("LEFTMOUSE", region.x + int(x), region.y + int(y))
        if window().view_layer.objects.active.name == name:
            return
        yield 0.4
    raise AssertionError(f"{name} cannot be clicked")


def clicked_corners(truth):
    yield from click("design_loop.asset_from_corners")
    yield from until(lambda: corner_overlay.shown(window().scene), 90)
    picker = corner_overlay.shown(window().scene).picker
    yield from photograph("corners-first")
    yield from press("LEFTMOUSE", *on_screen((200, 200), truth["size"]))
    yield from press("RET")
    assert len(picker.marks) == 1 and not ui_state.running, "one corner was taken for enough"
    yield from press("Z", ctrl=True)
    assert not picker.marks and picker.cursor == 0
    while corner := picker.current:
        if not (pixel := truth["pixels"].get(f"{corner.part} {corner.name}")):
            yield from (click("step='skip'", across=0.7) if corner.part == "body" else press("SPACE"))
        elif picker.cursor == 1:
            for _ in range(3):
                yield from press("WHEELUPMOUSE", *on_screen(pixel, truth["size"]))
            assert corner_overlay.shown(window().scene).zoom > 2
            yield from press("LEFTMOUSE", *on_screen(pixel, truth["size"]))
            yield from photograph("corners-zoomed")
            yield from press("HOME")
        else:
            yield from press("LEFTMOUSE", *on_screen(pixel, truth["size"]))
        assert picker.current != corner
        if picker.cursor == 5:
            yield from photograph("parts-corners")
    yield from photograph("corners-all")
    yield from click("step='fit'")
    yield from until(
        lambda: window().scene.camera and "_design_loop_parts" in window().scene and not ui_state.running
    )
    fitted = named(ui_state.folder / "parts.json")
    for name, part in fitted.items():
        for mark in part["landmarks"]:
            assert np.allclose(mark["pixel"], truth["pixels"][f"{name} {mark['corner']}"], atol=5), mark
    assert np.allclose(fitted["body"]["world_size"], truth["body"], rtol=0.02)
    assert abs(fitted["door"]["joint"]["value_in_photo"] - truth["door"]) < 2
    yield from photograph("fitted")
    return fitted


def in_the_viewport(fitted):
    yield from select("timer_knob (part)", (0.3, -0.5, 0.3))
    yield from keys("G", "Z")
    yield from typing("0.02")
    yield from until(
        lambda: edited()["timer_knob"]["world_center"] != fitted["timer_knob"]["world_center"], 5
    )
    moved = edited()

    yield from keys("DEL")
    yield from until(lambda: "timer_knob" not in edited(), 5)
    yield from press("Z", ctrl=True)
    yield from until(lambda: "timer_knob" in edited(), 5)
    yield from select("door (part)", (0.5, 0, -0.3))
    yield from keys("G", "X")
    yield from typing("0.3")
    yield from until(lambda: edited() != moved, 5)
    yield from press("Z", ctrl=True)
    yield 0.2
    assert edited() == moved, "undo left a trace"
    yield from photograph("parts-viewport")

    door = bpy.data.objects["door (part)"]
    before = door.matrix_world.copy()
    x, y = yield from find("Pose", across=0.72)
    window().event_simulate("LEFTMOUSE", "PRESS", x=x, y=y)
    for step in range(1, 5):
        yield from move(x - 40 * step, y)
        yield 0.05
    window().event_simulate("LEFTMOUSE", "RELEASE", x=x - 160, y=y)
    yield from until(lambda: door.matrix_world != before, 5)
    assert np.isclose(np.degrees(door["Pose"]), fitted["door"]["joint"]["limits"][0]), door["Pose"]
    yield from photograph("posed")
    assert edited() == moved, "the slider leaked into the parts"


def from_the_selection():
    """A box is duplicated, and the sidebar approves."""
    bpy.data.batch_remove([*bpy.data.objects])
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 0.5))
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, -0.512, 0.25), scale=(1, 0.02, 0.48))
    bpy.context.object.name = "Door"
    bpy.ops.object.select_all(action="SELECT")
    view().spaces.active.region_3d.view_perspective = "PERSP"
    view().spaces.active.region_3d.view_distance = 3
    before = data()
    bpy.ops.design_loop.asset(selected=True)
    yield from asked("parts")
    yield from select("Door (part)", (0.3, -0.5, -0.3))
    yield from press("D", shift=True)
    yield from keys("Z")
    yield from typing("0.5")
    yield from until(lambda: "Door_2" in edited(), 5)
    yield from click("design_loop.approve_parts")
    yield from until(lambda: ui_state.running, 10)
    assert data() == before and view().spaces.active.region_3d.view_distance == 3
    approved = named(ui_state.folder / "parts.json")
    assert approved["Door"]["joint_type"] == approved["Door_2"]["joint_type"] == "revolute"
    assert np.allclose(
        np.subtract(*(approved[name]["world_center"] for name in ("Door_2", "Door"))), [0, 0, 0.5]
    )
    bpy.ops.design_loop.cancel()
    yield from until(lambda: not ui_state.running, 10)
    bpy.data.batch_remove([*bpy.data.objects])


def approved_and_exported(fitted):
    yield from click("design_loop.approve_parts")
    yield from until(lambda: ui_state.running, 10)
    approved = named(ui_state.folder / "parts.json")
    assert [name for name in fitted if approved[name] != fitted[name]] == ["timer_knob"]
    yield from asked("layout")
    yield from press("RET")
    yield from until(lambda: not ui_state.running and not ui_state.state.pause)
    assert ui_state.state.status == "done", ui_state.state.message
    export = ui_state.folder / ui_state.state.output.path
    assert "PhysicsRevoluteJoint" in (export / "robot.usda").read_text()
    knob = named(export / "assembly.json")["timer_knob"]
    assert abs(knob["world_center"][2] - fitted["timer_knob"]["world_center"][2] - 0.02) < 1e-4

    door = bpy.data.objects["door"]
    assert door.parent.name == "body" and not bpy.data.libraries and len(bpy.data.scenes) == 1
    shut, door.rotation_euler.z = door.matrix_world.copy(), -1
    bpy.context.view_layer.update()
    assert np.allclose(door.matrix_world, shut, atol=1e-5), "the limit let the door open inward"
    bpy.ops.design_loop.restore(round=0)
    assert not bpy.data.objects


def doubted_height():
    """The dialog takes another height, and the review that follows shows what the names were taken for."""
    settings = bpy.context.scene.design_loop
    settings.job, settings.parts_from, settings.template, settings.height = "asset", "template", "cabinet", 85
    bpy.ops.design_loop.asset()
    yield from asked("size")
    yield from photograph("size-question")
    yield from press("ESC")
    with bpy.context.temp_override(window=window()):
        bpy.ops.design_loop.answer(answer="edit", height=0.85)
    yield from asked("parts")
    yield from photograph("roles")
    assert np.isclose(edited()["body"]["world_size"][2], 0.85) and edited()["left_door"]["role"] == "door"


def by_hand():
    bpy.context.scene.design_loop.job = "asset"
    yield from from_the_selection()
    truth, scene = json.loads((folder / "truth.json").read_text()), bpy.context.scene
    scene.unit_settings.scale_length, scene.design_loop.height = 0.5, truth["body"][2] / 0.5
    scene.design_loop.template, scene.design_loop.photo = "microwave", "//photo.jpg"
    fitted = yield from clicked_corners(truth)
    yield from in_the_viewport(fitted)
    yield from approved_and_exported(fitted)

    bpy.ops.design_loop.asset_from_corners()
    yield from until(lambda: corner_overlay.shown(window().scene), 60)
    bpy.ops.preferences.addon_disable(module=preferences.ADDON)
    yield from press("LEFTMOUSE")
    assert not corner_overlay.shown(window().scene) and not window().modal_operators
