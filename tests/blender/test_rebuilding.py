"""Going from one version of a program to the next, and back."""

import bpy
import pytest
from design_loop.pipeline.blender import array_meshes, files, space
from design_loop.pipeline.blender.keys import HAZE
from design_loop.pipeline.blender.transactions import execution, restoring
from design_loop.pipeline.blender.transactions.deferred import DeferredWork
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.modeling.programs.changes import changes as between
from design_loop.schemas.transactions import Transaction
from support.programs import CAMERA, Programs
from support.scenes import changes, fingerprint

BALLS = """
clay = paint("#a05030")
with section("A"):
    sphere(1, material=clay)
    cut(box((1, 1, 1), material=clay, at=(3, 0, 0)), sphere(0.3, at=(3, 0, 0.7)))
with section("B"):
    sphere(2, material=clay)
"""


@pytest.fixture
def build(tmp_path):
    scene, held = files.empty_scene(), [None]

    def build(program, deferred=None):
        held.append(Programs(tmp_path).run(program))
        transaction = Transaction(request_id=str(len(held)), commands=between(*held[-2:]).commands)
        assert not execution.apply(scene, transaction, Workspace("run", tmp_path), deferred=deferred).error
        return scene

    return build


def test_only_a_mesh_that_the_user_has_changed_is_archived_whole(build, tmp_path):
    build(BALLS)
    bpy.data.meshes["B Sphere"].polygons[0].use_smooth = False
    before, work = fingerprint(), DeferredWork()
    scene = build(BALLS.replace("sphere(1", "sphere(1.5").replace("sphere(2", "sphere(3"), work)
    while work.removal:
        work.removal.remove_some(2)
    work.finish()
    assert len(bpy.data.objects) == len(scene.objects)
    while restoring.restore(next((tmp_path / "removed").iterdir()), in_part=True):
        assert not bpy.data.libraries
    emptied = {mesh.name for mesh in array_meshes.empty_ones()}
    assert "A Sphere" in emptied and "B Sphere" not in emptied
    assert execution.rewind(scene, 1, Workspace("run", tmp_path), work) == []
    work.finish()
    assert set(changes(before)) <= {"objects[A Box Cutter].matrix_world"}  # What is hidden is not evaluated.
    assert not bpy.data.meshes["B Sphere"].polygons[0].use_smooth


def test_haze_comes_changes_and_goes_and_the_material_keeps_what_was_done_to_it(build):
    build(BALLS)
    nodes = bpy.data.materials["Clay"].node_tree.nodes
    nodes["surface"].inputs["Metallic"].default_value = 0.75
    nodes.new("ShaderNodeTexChecker")
    own, seen = set(nodes.keys()), []
    for air in ('haze("#ffffff", 9)', 'haze("#ff0000", 5)', ""):
        build(BALLS + air)
        nodes = bpy.data.objects["A Sphere"].active_material.node_tree.nodes
        assert {node.name for node in nodes if HAZE not in node} == own
        assert nodes["surface"].inputs["Metallic"].default_value == 0.75
        assert (HAZE in nodes["output"].inputs[0].links[0].from_node) == bool(air)
        seen += [tuple(n.outputs[0].default_value)[:3] for n in nodes if HAZE in n and n.type == "RGB"]
    assert seen == [(1, 1, 1), (1, 0, 0)] and nodes["surface"].outputs[0].is_linked


@pytest.mark.parametrize(
    ("operation", "span"), [("difference", (-1, 0)), ("intersect", (0, 1)), ("union", (-1, 3))]
)
def test_booleans(build, operation, span):
    build(f"with section('A'): cut(box((2, 1, 1)), box((3, 2, 2), at=(1.5, 0, -0.5)), '{operation}')")
    x = space.points_of(bpy.data.objects["A"], bpy.context.evaluated_depsgraph_get())[:, 0]
    assert (x.min(), x.max()) == pytest.approx(span, abs=0.01)


def test_a_program_says_whether_it_used_pixels(tmp_path):
    run = Programs(tmp_path).run
    assert run(CAMERA + "find_point = pixel\nfind_point(400, 500)").uses_pixels
    assert not run(CAMERA + "# pixel(400, 500)").uses_pixels
