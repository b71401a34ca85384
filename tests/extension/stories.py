"""Runs inside Blender: what users do with the sidebar."""

import inspect
import json
import os
import signal
import sys

import bpy
import numpy as np
from bl_ext.user_default.design_loop.operators.state import preferences
from bl_ext.user_default.design_loop.operators.state.ui_state import ui_state
from bl_ext.user_default.design_loop.panels import compare
from bl_ext.user_default.design_loop.schemas.choices import CHANGE_KINDS
from PIL import Image
from stories_camera import marking_a_camera
from window import (
    children,
    click,
    drag,
    folder,
    photograph,
    press,
    scroll,
    show_sidebar,
    until,
    view,
    window,
    write,
)


def energy():
    return bpy.data.lights["Light"].energy


def fitting():
    """Hold the worker still, so that the fit cannot end before the next click, on any machine."""
    yield from until(lambda: ui_state.running and "fitting" in ui_state.stage, 120)
    os.kill(*children(), signal.SIGSTOP)


def fit():
    yield from stopping()
    yield from click("design_loop.resume")
    yield from until(lambda: ui_state.running, 10)
    yield from until(lambda: not ui_state.running)
    first, *_, last = ui_state.state.rounds
    assert ui_state.state.status == "done" and last.error < 0.1 * first.error, ui_state.state
    fitted = energy()
    assert fitted > 500
    yield from photograph("done")

    for _ in range(last.number):
        yield from press("Z", ctrl=True)
    yield from until(lambda: ui_state.is_behind, 10)
    assert energy() == 350
    yield from photograph("undone")
    yield from click(f"design_loop.restore(round={last.number})")
    yield from until(lambda: not window().modal_operators, 60)
    assert energy() == fitted

    yield from comparing()
    yield from reverting_one_change(fitted)
    yield from reverting_by_kind(fitted)
    yield from going_back_to_an_earlier_run(fitted)
    yield from marking_a_camera()


def stopping():
    yield from click("design_loop.run")
    yield from fitting()
    yield from photograph("running")
    for opener in ("G", "RIGHTMOUSE"):  # Esc leaves the transform or the menu, and nothing else.
        for key in (opener, "ESC"):
            yield from press(key)
    yield from press("ESC")  # One tap too many.
    assert ui_state.running
    yield from click("design_loop.cancel", across=0.7)
    yield from until(lambda: not ui_state.running, 5)
    assert ui_state.state.exit_reason == "cancelled" and not children()
    yield from photograph("cancelled")
    yield from click("design_loop.resume")
    yield from fitting()
    yield from click("design_loop.pause", across=0.3)
    yield from until(lambda: not ui_state.running, 5)
    assert ui_state.state.exit_reason == "paused"


def camera_frame():
    """Its left, bottom, right and top in the window."""
    region = next(region for region in view().regions if region.type == "WINDOW")
    with bpy.context.temp_override(window=window(), area=view(), region=region):
        return np.add(compare.frame(bpy.context, (160, 120)), [region.x, region.y] * 2)


def seen(name):
    """The camera's frame on the screen, at the size of the run's pictures, without its captions."""
    yield from photograph(name)
    (left, bottom, right, top), floor = camera_frame(), window().height
    box = (left, floor - top, right, floor - bottom)
    return np.array(Image.open(folder / f"{name}.png").resize((160, 120), box=box), float)[:105]


def comparing():
    display = bpy.context.window_manager.design_loop
    names = "target.png", "round-0.png", ui_state.state.rounds[-1].receipt.path
    target, start, last = (np.array(Image.open(ui_state.folder / name), float)[:105] for name in names)
    view().spaces.active.region_3d.view_perspective = "PERSP"
    display.compare, display.against, display.opacity = "over", "round", 100
    yield from click("design_loop.look_through_camera")
    assert np.abs((yield from seen("over")) - target).mean() < 2 < 10 < np.abs(start - target).mean()
    yield from click("design_loop.select_round(round=0)", across=0.45)
    display.compare = "wipe"
    assert np.abs((yield from seen("wipe")) - np.hstack([target[:, :80], start[:, 80:]])).mean() < 3
    display.compare = "difference"
    assert np.abs((yield from seen("difference")) - np.minimum(3 * np.abs(start - target), 255)).mean() < 4
    display.compare, display.reference = "wipe", "before"
    left, bottom, right, _ = camera_frame()
    yield from drag(*[(round(left + share * (right - left)), int(bottom) + 60) for share in (0.5, 0.25)])
    assert abs(display.wipe - 25) < 1
    assert np.abs((yield from seen("before")) - np.hstack([start[:, :40], last[:, 40:]])).mean() < 3
    display.compare = "off"
    assert [image.name for image in bpy.data.images if image.type == "IMAGE"] == []


def reverting_one_change(fitted):
    color = bpy.data.materials["Material"].node_tree.nodes["Principled BSDF"].inputs[0].default_value[:]
    index = [change.label() for change in ui_state.changes].index("Power")
    yield from scroll("WHEELDOWNMOUSE")
    yield from click(f"design_loop.revert_change(index={index})", across=0.83)
    assert energy() == 350 and color[0] > 0.6
    assert [change.status() for change in ui_state.changes].count("reverted") == 1
    yield from photograph("reverted")
    yield from press("Z", ctrl=True)
    assert energy() == fitted


def reverting_by_kind(fitted):
    def red():
        return bpy.data.materials["Material"].node_tree.nodes["Principled BSDF"].inputs[0].default_value[0]

    across = 0.3 + 0.4 * (
        [kind for kind in CHANGE_KINDS if kind in {c.kind for c in ui_state.changes}].index("lights") % 2
    )
    yield from click("kind='lights'", across)
    assert energy() == 350 and red() > 0.6
    assert {(c.kind == "lights", c.status()) for c in ui_state.changes} == {
        (True, "reverted"),
        (False, "applied"),
    }
    yield from photograph("kind")
    yield from press("Z", ctrl=True)
    assert energy() == fitted and {change.status() for change in ui_state.changes} == {"applied"}
    yield from scroll("WHEELUPMOUSE")


def going_back_to_an_earlier_run(fitted):
    first = ui_state.folder
    bpy.ops.design_loop.run()
    yield from until(lambda: ui_state.state.target)
    yield from press("A")
    yield from press("ESC")
    yield from until(lambda: not ui_state.running, 5)
    assert [run.state.status for run in ui_state.runs] == ["cancelled", "done"]
    bpy.context.window_manager.design_loop.active_run = 1
    assert ui_state.folder == first and energy() == fitted
    yield from scroll("WHEELDOWNMOUSE")
    yield from click("design_loop.restore(round=0)")
    yield from until(lambda: not window().modal_operators, 60)
    assert energy() == 350
    assert [act.kind for act in ui_state.state.interventions].count("revert") == 3


def traces():
    """Whatever of ours Blender still knows of."""
    lists = [
        found for name in dir(bpy.app.handlers) if type(found := getattr(bpy.app.handlers, name)) is list
    ]
    ours = [module for name, module in sys.modules.items() if name.startswith(preferences.ADDON)]
    functions = [value for module in ours for value in vars(module).values() if inspect.isfunction(value)]
    keymaps = bpy.context.window_manager.keyconfigs.addon.keymaps
    return {
        "processes": children(),
        "timers": [function for function in functions if bpy.app.timers.is_registered(function)],
        "handlers": [handler for found in lists for handler in found if handler in functions],
        "drawing": [draw for draw in bpy.types.STATUSBAR_HT_header._dyn_ui_initialize() if draw in functions],
        "keys": [
            item for each in keymaps for item in each.keymap_items if "design_loop" in item.idname.lower()
        ],
        "types": [name for name in dir(bpy.types) if name.startswith("DESIGN_LOOP")],
        "properties": [
            (kind, about.identifier)
            for kind in ("Scene", "WindowManager", "Object")
            for about in getattr(bpy.types, kind).bl_rna.properties
            if "design_loop" in about.identifier
        ],
    }


def unsaved_preferences():
    """Blender was started with `--addons`, so the saved preferences know nothing of the add-on."""
    yield from photograph("sidebar")
    yield from click("design_loop.run")
    yield from until(lambda: ui_state.state and ui_state.state.target)
    assert preferences.current().max_rounds == ui_state.state.limits.max_rounds
    bpy.ops.design_loop.cancel()


def leaving():
    """One run outlives loading a file, disabling the add-on and quitting. The test then finishes it."""
    assert not children()
    bpy.ops.design_loop.run()
    run = ui_state.folder
    yield from fitting()
    assert all(traces().values()), traces()
    bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"), load_ui=False)
    yield from until(lambda: ui_state.folder == run, 20)
    assert not ui_state.running and not children() and not traces()["timers"]

    yield from click("design_loop.resume")
    yield from fitting()
    bpy.ops.preferences.addon_disable(module=preferences.ADDON)
    assert not any(traces().values()), traces()

    bpy.ops.preferences.addon_enable(module=preferences.ADDON)
    assert not children()
    bpy.ops.design_loop.resume()
    yield from until(lambda: "fitting" in ui_state.stage and children())
    assert ui_state.folder == run
    (folder / "worker.pid").write_text(str(*children()))
    print("STORY ENDED", flush=True)
    bpy.ops.wm.quit_blender()
    yield 60


def answer(role, reply):
    yield from until(
        lambda: ui_state.stage.startswith("Waiting for a reply") and ui_state.stage.endswith(role)
    )
    (ui_state.folder / ui_state.stage.split()[-1] / "reply.json").write_text(json.dumps(reply))
    yield from until(lambda: not (ui_state.running and ui_state.stage.endswith(role)))


def checkpoint():
    """A Plus run with scripted answers, which waits for Edit Mode to end and then asks, and takes a note."""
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
            yield from until(lambda: ui_state.stage.endswith("builder"))
            yield from press("TAB")
        yield from answer("builder", {"plan": "Move the cube.", "commands": [command], "fit": False})
        if height == 1:
            yield from until(lambda: ui_state.stage == "Waiting for Object Mode")
            assert bpy.data.objects["Cube"].location.z == 0
            yield from press("TAB")
        yield from answer("inspector", {"gaps": gaps})
    yield from until(lambda: not ui_state.running)
    assert ui_state.state.pause.question == "checkpoint"
    yield from press("RET")  # No dialog has opened over someone who was editing.
    assert not ui_state.running
    yield from click("note")
    yield from write("Warmer")
    yield from photograph("waiting")
    yield from click("design_loop.answer")
    yield from photograph("dialog")
    yield from press("RET")
    yield from until(lambda: ui_state.running, 10)
    assert ui_state.state.decisions[-1].answer == "approve" and ui_state.state.notes == ["plain", "Warmer"]
    bpy.ops.design_loop.cancel()
    yield from conversation()


def conversation():
    """Edit: a typed request, one undo step, a question back, and all of it still there after reopening."""

    def cube_color():
        return tuple(round(part, 2) for part in bpy.data.objects["Cube"].active_material.diffuse_color[:3])

    preferences.current().provider, bpy.context.scene.design_loop.job = "mailbox", "edit"
    for obj in bpy.data.objects:
        obj.select_set(obj.name == "Cube")
    bpy.ops.ed.undo_push(message="Select")
    own_color, said = cube_color(), "make this green and leave everything else in the scene just as it is"
    yield from scroll("WHEELUPMOUSE")
    yield from click("request")
    yield from write(said)
    yield from photograph("edit-typed")
    yield from click("design_loop.edit")
    yield from answer("editor", {"program": "tint('Cube', '#00ff00')", "say": "I made the cube green."})
    yield from until(lambda: not ui_state.running)
    turn = ui_state.state.edit.turns[0]
    assert (turn.request, turn.selection, cube_color()) == (said, ["Cube"], (0, 1, 0)), ui_state.state.message
    yield from photograph("edit-changed")
    yield from press("Z", ctrl=True)
    assert cube_color() == own_color
    yield from press("Z", ctrl=True, shift=True)
    bpy.ops.design_loop.edit(text="Move it.")
    yield from answer("editor", {"say": "Where to: left or right?", "asks": True})
    yield from until(lambda: not ui_state.running)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    yield 0.2
    yield from show_sidebar()
    yield from until(lambda: ui_state.state, 20)
    assert [turn.outcome for turn in ui_state.state.edit.turns] == ["changed", "asked"]
    yield from photograph("edit-reopened")


def selection():
    """The user's own objects become an asset."""
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 0.5))
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, -0.512, 0.5), scale=(1, 0.02, 0.98))
    bpy.context.object.name = "Door"
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.design_loop.asset(selected=True, yes=True)
    yield from until(lambda: not ui_state.running)
    assert ui_state.state.status == "done", ui_state.state.message
    assert "PhysicsRevoluteJoint" in (folder / "asset_001/robot.usda").read_text()
    yield from photograph("exported")
    rig = bpy.context.selected_objects
    assert len(rig) == 2 and all(obj.get("part") and obj.matrix_world.translation.x > 0.5 for obj in rig)
    for job, shown in (("match", None), ("asset", ui_state.folder)):
        bpy.context.scene.design_loop.job = job
        yield from until(lambda shown=shown: ui_state.folder == shown, 10)


def viewport():
    """A Pro run that draws off-screen and times real frames. Software drawing is never its own choice."""
    from bl_ext.user_default.design_loop.pipeline.blender.render import capture
    from bl_ext.user_default.design_loop.pipeline.blender.render import viewport as drawing
    from bl_ext.user_default.design_loop.pipeline.blender.transactions import revisions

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
    bpy.context.window_manager.design_loop.compare = "over"  # It must not get into the screenshots.
    bpy.ops.design_loop.run()
    revision = revisions.current(scene)
    yield from answer(
        "judge",
        {"reasoning": "Scripted.", "composition": 3, "lighting": 3, "materials": 3, "details": 0, "gaps": []},
    )
    yield from until(lambda: ui_state.stage.endswith("builder"))
    start = ui_state.state.rounds[0]
    assert start.receipt.source == "viewport" and 0 < start.fps < 9999
    assert "cheaper to draw" in (ui_state.folder / "calls/002-builder/prompt.md").read_text()
    assert revisions.current(scene) == revision
    assert view().spaces.active.shading.type == "SOLID" and bpy.data.objects["Plane"].select_get()
    drawn, rendered = (
        np.array(Image.open(ui_state.folder / "round-0.png"), float),
        np.array(capture.render(scene, (160, 120))),
    )
    assert drawn.std() > 5 and np.abs(drawn - rendered).mean() < 1.5, np.abs(drawn - rendered).mean()
    bpy.ops.design_loop.cancel()
