"""Runs inside Blender: checking a scene from the sidebar. An outside agent then has its turn."""

import bmesh
import bpy
from bl_ext.user_default.design_loop.operators.state.check_results import latest_check
from bl_ext.user_default.design_loop.panels.checks import DESIGN_LOOP_PT_checks
from stories_agent import outside_agent
from window import children, click, photograph, until


def check():
    bpy.utils.unregister_class(DESIGN_LOOP_PT_checks)
    DESIGN_LOOP_PT_checks.bl_idname, DESIGN_LOOP_PT_checks.bl_options = "DESIGN_LOOP_PT_checks_open", set()
    bpy.utils.register_class(DESIGN_LOOP_PT_checks)
    bpy.ops.mesh.primitive_monkey_add(size=0.3, location=(0, -0.3, 0.3))
    head = bpy.context.object
    head.data.polygons[200].flip()
    bpy.ops.object.select_all(action="DESELECT")
    yield from click("design_loop.check_scene")
    assert latest_check.stage and children()
    yield from until(lambda: not latest_check.stage)
    assert not latest_check.problem and not children()
    index = next(
        index
        for index, one in enumerate(latest_check.checks)
        if one.check == "consistent_normals" and one.blocks
    )
    yield from click(f"index={index})")
    assert bpy.context.edit_object == head
    assert sum(edge.select for edge in bmesh.from_edit_mesh(head.data).edges) == 4
    yield from photograph("checks")
    yield from click("design_loop.check_scene")
    bpy.ops.wm.revert_mainfile()
    yield 0.2
    assert not latest_check.stage and not children()
    yield from outside_agent()
