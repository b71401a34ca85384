import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from support.scenes import changes, done, fingerprint, send, studio

GREEN = [0.05, 0.5, 0.05]


def tint(*objects, **fields):
    return [{"op": "tint", "objects": objects, "color": GREEN, **fields}]


def color_of(name):
    return list(bpy.data.objects[name].active_material.node_tree.nodes["surface"].inputs[0].default_value)[:3]


def test_a_shared_material_is_copied_and_an_unshared_one_is_changed():
    done(scene := studio(), tint("Ball", "Floor"))
    names = [scene.objects[name].active_material.name for name in ("Ball", "Box", "Floor")]
    assert names == ["Clay (Ball)", "Clay", "Stone"]
    assert color_of("Ball") == color_of("Floor") == pytest.approx(GREEN) != color_of("Box")
    assert list(bpy.data.materials["Stone"].diffuse_color)[:3] == pytest.approx(GREEN)


def test_a_dark_texture_takes_the_colour_keeps_its_pattern_and_comes_back(tmp_path):
    scene, tree = studio(), bpy.data.materials["Stone"].node_tree
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image, node.interpolation = bpy.data.images.new("Checks", 2, 2), "Closest"
    node.image.pixels = [part for red in (0.1, 0.4, 0.4, 0.1) for part in (red, red / 2, 0, 1)]
    tree.links.new(node.outputs[0], tree.nodes["surface"].inputs[0])
    node.projection = "BOX"
    tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs["Generated"], node.inputs[0])
    before = fingerprint()
    done(scene, tint("Floor"), tmp_path, requestId="1")
    left, right = np.asarray(capture.render(scene, (32, 24)), float)[-2, [3, -4]]
    assert min(left[1] - left[0], right[1] - right[0]) > 10 and abs(left[1] - right[1]) > 30
    assert max(left[1], right[1]) > 120
    execution.rewind(scene, 0, Workspace("run", tmp_path))
    assert changes(before) == {}


def test_a_locked_object_is_refused():
    assert send(studio(), tint("Ball"), scope={"locked": ["Ball"]}).error.code == "locked"
