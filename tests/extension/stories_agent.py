"""Runs inside Blender: an outside agent works on the open scene."""

import json
import os
import subprocess
import threading
from pathlib import Path

import bpy
from bl_ext.user_default.design_loop.operators.state.agent_link import link_state
from bl_ext.user_default.design_loop.panels.agent_link import DESIGN_LOOP_PT_agent_link as Panel
from window import children, click, folder, photograph, press, scroll, show_sidebar, until


def light():
    return round(bpy.data.lights["Light"].energy)


def outside_agent():
    bpy.utils.unregister_class(Panel)
    Panel.bl_idname, Panel.bl_options = "DESIGN_LOOP_PT_agent_link_open", set()
    bpy.utils.register_class(Panel)
    yield from show_sidebar()
    yield from scroll("WHEELDOWNMOUSE")
    yield from click("design_loop.copy_agent_configuration")
    server = json.loads(bpy.context.window_manager.clipboard)["mcpServers"]["design-loop"]
    words = [
        server["command"],
        Path(__file__).with_name("agent.py"),
        json.dumps(server),
        folder / "target.png",
    ]
    agent = subprocess.Popen(words, env=os.environ | server["env"], stdin=subprocess.PIPE, bufsize=0)

    def reaches(name):
        yield from until(lambda: (folder / name).exists() or agent.poll() is not None)
        assert agent.poll() is None

    yield from reaches("refused")
    yield from click("design_loop.link_agent")
    agent.stdin.write(b"\n")
    for name, is_made in (("built", lambda: "Stool" in bpy.data.objects), ("fitted", lambda: light() != 350)):
        yield from reaches(name)
        yield from photograph(f"agent-{name}")
        assert is_made() and threading.active_count() == 1
        yield from press("Z", ctrl=True)
        assert not is_made() and not bpy.context.scene.get("_design_loop_applied")
        yield from press("Z", ctrl=True, shift=True)
        assert is_made()
        agent.stdin.write(b"\n")
    yield from until(lambda: agent.poll() is not None)
    assert agent.returncode == 0 and light() == 350 and "Stool" not in bpy.data.objects
    assert link_state.actions[0].failed and link_state.actions[2].outcome == 'Reverted "Fit".'
    yield from scroll("WHEELDOWNMOUSE")
    yield from photograph("agent-done")
    yield from click("design_loop.link_agent")
    assert not link_state.on and not children()
    bpy.ops.design_loop.link_agent()
    assert link_state.on
    bpy.ops.wm.revert_mainfile()
    assert not link_state.on
