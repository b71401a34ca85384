"""Programs place what the user's asset libraries hold, by name."""

import shutil

import bpy
import pytest
from design_loop.pipeline.blender import files, programs, space
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.modeling.programs.changes import changes as between
from design_loop.pipeline.modeling.programs.source import ProgramError
from design_loop.schemas.programs import SceneSnapshot
from design_loop.schemas.transactions import Transaction
from PIL import Image
from support.scenes import changes, fingerprint

PROGRAM = """
haze("#ffffff", 50)
with section("Seat"):
    asset("Stool", at=(4, 0, 1), scale=0.5)
with prototype("Pair"):
    asset("Twins")
with section("Wall"):
    box((1, 1, 1), material=asset_material("Brick"))
    copies("Pair", [(0, 5, 0)])
"""


@pytest.fixture
def library(tmp_path):
    (folder := tmp_path / "assets").mkdir()
    files.empty_scene()
    twins = bpy.data.collections.new("Twins")
    for name, x in (("Stool", 9), ("Left", 0), ("Right", 3)):
        bpy.ops.mesh.primitive_cube_add(location=(x, 0, 0))
        bpy.context.object.name = name
    stool, brick = bpy.data.objects["Stool"], bpy.data.materials.new("Brick")
    stool.modifiers.new("Array", "ARRAY")
    for name in ("Left", "Right"):
        twins.objects.link(bpy.data.objects[name])
    Image.new("RGB", (4, 4), "red").save(folder / "brick.png")
    if bpy.app.version < (5, 0):
        brick.use_nodes = True
    brick.node_tree.nodes.new("ShaderNodeTexImage").image = bpy.data.images.load(str(folder / "brick.png"))
    for data in (stool, twins, brick):
        data.asset_mark()
    bpy.data.libraries.write(str(folder / "things.blend"), {stool, twins, brick}, path_remap="RELATIVE_ALL")
    (folder / "damaged.blend").write_text("no")
    libraries = bpy.context.preferences.filepaths.asset_libraries
    added = libraries.new(name="Test", directory=str(folder))
    yield folder
    libraries.remove(added)


def test_assets_are_listed_placed_and_replayed_without_their_library(library, tmp_path):
    scene, workspace = files.empty_scene(), Workspace("run", tmp_path / "run")
    before, brief = fingerprint(), programs.reference()
    assert 'asset() has: "Twins", "Stool"' in brief and "Left" not in brief and str(library) not in brief
    with pytest.raises(ProgramError, match=r'Line 1 .* they have "Brick"'):
        programs.run('asset_material("../Left")', SceneSnapshot(), workspace.folder)
    compiled = programs.run(PROGRAM, SceneSnapshot(), workspace.folder)
    assert changes(before) == {}

    shutil.rmtree(library)
    assert "asset(" not in programs.reference()
    assert programs.run(PROGRAM, SceneSnapshot(), workspace.folder) == compiled
    transaction = Transaction(request_id="1", commands=between(None, compiled).commands)
    assert execution.apply(scene, transaction, workspace).error is None
    graph = bpy.context.evaluated_depsgraph_get()
    seat, wall = (space.points_of(bpy.data.objects[name], graph) for name in ("Seat", "Wall"))
    assert [*seat.min(0), *seat.max(0)] == pytest.approx([3, -0.5, 1, 5, 0.5, 2], abs=1e-4)
    assert wall.max(0) == pytest.approx([2.5, 6, 2], abs=1e-4)
    nodes = bpy.data.objects["Wall Box"].active_material.node_tree.nodes
    assert tuple(nodes["Image Texture"].image.pixels[:3]) == (1, 0, 0)
    assert execution.rewind(scene, 0, workspace) == [] and changes(before) == {}
