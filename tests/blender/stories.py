"""Runs inside Blender: what users do with the sidebar."""

import json
import os
import signal

import bpy
import numpy as np
from bl_ext.user_default.design_loop.panels import preferences
from bl_ext.user_default.design_loop.panels.board import board
from PIL import Image
from window import children, click, folder, photograph, press, until, view


def energy():
    return bpy.data.lights["Light"].energy


def fit():
    yield from click("design_loop.run")
    yield from until(lambda: "fitting" in board.stage, 60)
    os.kill(*children(), signal.SIGSTOP)  # So that the fit cannot end before the click, on any machine.
    yield from click("design_loop.cancel", across=0.78)
    yield from until(lambda: not board.running, 5)
    assert board.state.status == "cancelled"
    yield from photograph("cancelled")
    bpy.ops.design_loop.restore(round=0)

    yield from click("design_loop.run")
    yield from until(lambda: board.running, 10)
    yield from until(lambda: board.fraction > 0 or not board.running)
    yield from photograph("running")
    yield from until(lambda: not board.running)
    first, *_, last = board.state.rounds
    assert board.state.status == "done" and last.error < 0.1 * first.error, board.state
    yield from photograph("done")

    fitted = energy()
    assert fitted > 500
    for _ in range(last.number):
        yield from press("Z", ctrl=True)
    yield from until(lambda: board.behind, 10)
    assert energy() == 350
    yield from photograph("undone")
    bpy.ops.design_loop.restore(round=last.number)
    assert energy() == fitted

    bpy.ops.design_loop.run()
    yield 0.5
    bpy.ops.preferences.addon_disable(module=preferences.ADDON)
    assert not children()
    assert not hasattr(bpy.context.scene, "design_loop")
    assert not [
        h
        for name in ("load_pre", "depsgraph_update_post")
        for h in getattr(bpy.app.handlers, name)
        if "design_loop" in h.__module__
    ]


def answer(role, reply):
    yield from until(lambda: board.stage.startswith("Waiting for a reply") and board.stage.endswith(role))
    (board.folder / board.stage.split()[-1] / "reply.json").write_text(json.dumps(reply))
    yield from until(lambda: not (board.running and board.stage.endswith(role)))


def checkpoint():
    """A Plus run with scripted answers, which waits for Edit Mode to end and then asks in a dialog."""
    gaps = [
        {
            "subject": "Cube",
            "aspect": "position",
            "difference": "About 30 px too high; in the target it rests on the floor.",
        }
    ]
    preferences.current().provider = "mailbox"
    bpy.ops.design_loop.run(note="plain")
    yield from answer("inspector", {"gaps": gaps})
    for height in (1, 2, 3):
        command = {"op": "set", "name": "Cube", "property": "location", "value": [0, 0, height / 4]}
        if height == 1:
            yield from until(lambda: board.stage.endswith("builder"))
            yield from press("TAB")
        yield from answer("builder", {"plan": "Move the cube.", "commands": [command], "fit": False})
        if height == 1:
            yield from until(lambda: board.stage == "Waiting for Object Mode")
            assert bpy.data.objects["Cube"].location.z == 0
            yield from press("TAB")
        yield from answer("inspector", {"gaps": gaps})
    yield from until(lambda: not board.running)
    assert board.state.pause.question == "checkpoint"
    yield from photograph("dialog")
    yield from press("RET")
    yield from until(lambda: board.running, 10)
    assert board.state.decisions[-1].answer == "approve"
    bpy.ops.design_loop.cancel()


def asset():
    """From a template, through both dialogs, to a rig in the scene and an export."""
    settings, display = bpy.context.scene.design_loop, bpy.context.window_manager.design_loop
    settings.job, settings.template, settings.height = "asset", "microwave", 1.5
    for obj in list(bpy.data.objects):
        bpy.data.objects.remove(obj)
    view().spaces.active.region_3d.view_perspective = "PERSP"
    view().spaces.active.region_3d.view_distance = 8
    yield from photograph("asset")
    yield from click("design_loop.asset")
    yield from until(lambda: board.state and board.state.pause and len(display.parts) > 2, 60)
    display.parts["body"].name = "case"
    display.active_part = len(display.parts) - 1
    removed = display.parts[-1].name
    bpy.ops.design_loop.remove_part()
    yield from photograph("parts")
    yield from press("RET")
    yield from until(
        lambda: not board.running and board.state.pause and board.state.pause.question == "layout"
    )
    yield from photograph("layout")
    yield from press("RET")
    yield from until(lambda: board.state.status == "done")
    yield from photograph("exported")
    assert (folder / "asset_001/robot.usda").exists() and removed not in bpy.data.objects
    door = bpy.data.objects["door"]
    assert door.parent.name == "case" and not bpy.data.libraries
    door.rotation_euler.z = -1
    bpy.context.view_layer.update()
    assert abs(door.matrix_world.to_3x3()[0][0]) > 0.999, (
        "the limit did not keep the door from opening inward"
    )
    bpy.ops.design_loop.restore(round=0)
    assert not bpy.data.objects

    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 0.5))
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, -0.512, 0.5), scale=(1, 0.02, 0.98))
    bpy.context.object.name = "Door"
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.design_loop.asset(selected=True, yes=True)
    yield from until(lambda: not board.running)
    assert board.state.status == "done", board.state.message
    assert "PhysicsRevoluteJoint" in (folder / "asset_002/robot.usda").read_text()


def viewport():
    """A Pro run that draws off-screen and times real frames. Software drawing is never its own choice."""
    from bl_ext.user_default.design_loop.pipeline.scene import capture, revisions
    from bl_ext.user_default.design_loop.pipeline.scene import viewport as drawing

    scene = bpy.context.scene
    scene.render.engine = "BLENDER_EEVEE_NEXT" if bpy.app.version < (5, 0) else "BLENDER_EEVEE"
    scene.eevee.taa_samples = scene.eevee.taa_render_samples = 4
    bpy.data.objects["Plane"].hide_render = True
    assert not drawing.preferred(scene)
    drawing.preferred = drawing.available
    preferences.current().provider, scene.design_loop.tier, scene.design_loop.target_fps = (
        "mailbox",
        "pro",
        9999,
    )
    bpy.ops.design_loop.run()
    revision = revisions.current(scene)
    yield from answer(
        "judge",
        {"reasoning": "Scripted.", "composition": 3, "lighting": 3, "materials": 3, "details": 0, "gaps": []},
    )
    yield from until(lambda: board.stage.endswith("builder"))
    start = board.state.rounds[0]
    assert start.receipt.source == "viewport" and 0 < start.fps < 9999
    assert "cheaper to draw" in (board.folder / "calls/002-builder/prompt.md").read_text()
    assert revisions.current(scene) == revision
    assert view().spaces.active.shading.type == "SOLID" and bpy.data.objects["Plane"].select_get()
    drawn, rendered = (
        np.array(Image.open(board.folder / "round-0.png"), float),
        np.array(capture.render(scene, (160, 120))),
    )
    assert drawn.std() > 5 and np.abs(drawn - rendered).mean() < 1.5, np.abs(drawn - rendered).mean()
    bpy.ops.design_loop.cancel()
