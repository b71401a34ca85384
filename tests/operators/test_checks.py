"""The sidebar's Check buttons."""

import bmesh
import bpy
import design_loop
import pytest
from design_loop.operators.state.check_results import latest_check
from design_loop.pipeline.blender import files
from support.planted import add, editing


def test_the_button_checks_in_a_worker_and_a_click_selects_the_fault(tmp_path):
    files.empty_scene()
    with editing(obj := add("cube")) as mesh:
        mesh.verts.new((0, 0, 3))
    add("plane", "Floor", location=(0, 0, -1))
    design_loop.register()
    try:
        assert bpy.ops.design_loop.check_scene() == {"FINISHED"}
        (index,) = [index for index, check in enumerate(latest_check.checks) if not check.passed]
        bpy.ops.design_loop.select_fault(source="audit", index=index)
        assert bpy.context.selected_objects == [obj] and bpy.context.mode == "EDIT_MESH"
        assert [vertex.index for vertex in bmesh.from_edit_mesh(obj.data).verts if vertex.select] == [8]
        bpy.ops.mesh.delete(type="VERT")
        bpy.ops.design_loop.select_fault(source="audit", index=index)
        assert bpy.context.mode == "OBJECT"  # The indices are out of date.
        files.empty_scene()
        assert latest_check.checks == []
        with pytest.raises(RuntimeError, match="There is no file"):
            bpy.ops.design_loop.check_file(filepath=str(tmp_path / "gone.glb"))
    finally:
        design_loop.unregister()
