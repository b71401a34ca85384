import bpy
import pytest
from design_loop.schemas.errors import InputError
from PIL import Image


def only(*families):
    return {name: name in families for name in ("camera", "lights", "materials", "placement", "shapes")}


def changed(result):
    return {(command.name, command.property) for command in result.commands}


def test_finds_a_wrong_light_and_colour_and_touches_nothing_else(bench):
    bench.aim()
    bench.set("Key", "light.energy", 120)
    bench.set("Clay", "base_color", [0.1, 0.4, 0.6], "material")
    before = bench.error()
    result = bench.fit()
    bench.apply(result)
    assert changed(result) == {("Key", "light.energy"), ("Clay", "base_color")}
    assert bpy.data.objects["Key"].data.energy == pytest.approx(300, rel=0.03)
    assert bench.error() < 0.003 * before
    assert result.converged
    assert result.error_after < 0.05 * result.error_before
    assert bench.improvements
    assert len(result.findings) == 2


def test_finds_the_camera_of_a_portrait_target_under_filmic(bench):
    bench.size = 91, 140
    bench.scene.view_settings.view_transform = "Filmic"
    bench.aim()
    camera = bench.scene.camera
    truth = camera.location.copy()
    bench.set("Camera", "location", [0.9, -4.8, 2.1])
    bench.do({"op": "look_at", "object": "Camera", "at": [0.2, 0, 0.5]})
    bench.apply(bench.fit(scope=only("camera")))
    assert (camera.location - truth).length < 0.1


def test_moves_a_parent_back_and_leaves_locked_things_alone(bench):
    bench.aim()
    bench.set("Box", "location", [-1.1, 0.6, 0.5])
    bench.set("Box", "rotation", [0, 0, 20])
    bench.set("Ball", "location", [0.9, 0, 0.5])
    scope = only("placement") | {"locked": ["Ball"]}
    result = bench.fit(scope=scope)
    bench.apply(result, scope)
    assert changed(result) == {("Box", "location"), ("Box", "rotation")}
    assert list(bpy.data.objects["Box"].location) == pytest.approx([-0.7, 0, 0.5], abs=0.03)


def test_solves_shape_keys_and_node_inputs(bench):
    grow = {
        "op": "geometry_nodes", "object": "Hat", "name": "Grow", "inputs": [{"name": "Size", "value": 1.6}],
        "nodes": [
            {"id": "scale", "type": "GeometryNodeTransform"},
            {"id": "wide", "type": "ShaderNodeCombineXYZ", "settings": [{"name": "Z", "value": 1}]},
        ],
        "links": [
            {"source": "input.Size", "to": "wide.X"}, {"source": "input.Size", "to": "wide.Y"},
            {"source": "input.Geometry", "to": "scale.Geometry"}, {"source": "wide.0", "to": "scale.Scale"},
            {"source": "scale.Geometry", "to": "output.Geometry"},
        ],
    }  # fmt: skip
    tint = {
        "op": "material", "name": "Stone",
        "nodes": [{"id": "tone", "type": "ShaderNodeValue", "settings": [{"name": "Value", "value": 0.5}]}],
        "links": [{"source": "tone.Value", "to": "surface.Base Color"}],
    }  # fmt: skip
    bench.do(
        grow, tint, {"op": "shape_key", "object": "Ball", "name": "Wide", "scale": [1.6, 1, 1], "value": 0.2}
    )
    bench.aim()
    bench.set("Ball", "shape_key.Wide", 0.7)
    bench.set("Hat", "modifier.Grow.Size", 1.1)
    bench.set("Stone", "node.tone.Value", 0.3, "material")
    values = {
        command.property: command.value for command in bench.fit(scope=only("shapes", "materials")).commands
    }
    assert values["shape_key.Wide"] == pytest.approx(0.2, abs=0.05)
    assert values["modifier.Grow.Size"] == pytest.approx(1.6, abs=0.1)
    assert values["node.tone.Value"] == pytest.approx(0.5, abs=0.02)


def test_counts_the_copies_of_an_array(bench):
    settings = [{"name": "count", "value": 5}, {"name": "relative_offset_displace", "value": [1.5, 0, 0]}]
    bench.do(
        {"op": "primitive", "shape": "cube", "name": "Post", "size": [0.25, 0.25, 0.6], "material": "Clay"},
        {"op": "modifier", "object": "Post", "type": "ARRAY", "name": "Row", "settings": settings},
    )
    bench.set("Post", "location", [-0.8, -1, 0.3])
    bench.aim()
    bench.set("Post", "modifier.Row.count", 2)
    result = bench.fit(scope=only("shapes"))
    bench.apply(result)
    assert changed(result) == {("Post", "modifier.Row.count")}
    assert bpy.data.objects["Post"].modifiers["Row"].count == 5


def test_finds_the_turn_of_a_prop_that_is_a_few_pixels_wide(bench):
    bench.size = 320, 240
    bench.do({"op": "primitive", "shape": "cube", "name": "Die", "size": [0.16] * 3, "material": "Clay"})
    bench.set("Die", "location", [0, -1, 0.08])
    bench.aim()
    bench.set("Die", "location", [0.15, -1, 0.08])
    bench.set("Die", "rotation", [0, 0, 15])
    bench.apply(bench.fit(scope=only("placement") | {"objects": ["Die"]}))
    assert list(bpy.data.objects["Die"].location) == pytest.approx([0, -1, 0.08], abs=0.005)
    assert bpy.data.objects["Die"].rotation_euler.z == pytest.approx(0, abs=0.06)


def test_crushed_blacks_in_a_photo_do_not_make_a_colour_black(bench):
    bench.set("Clay", "base_color", [0.06, 0.05, 0.05], "material")
    bench.aim()
    Image.open(bench.target).convert("RGB").point(lambda value: value * (value > 100)).save(bench.target)
    result = bench.fit(scope=only("materials") | {"objects": ["Ball", "Box"]})
    color = next(command.value for command in result.commands if command.property == "base_color")
    assert 0.015 < min(color) <= max(color) < 0.04


def test_a_jpeg_of_the_scene_itself_changes_nothing(bench):
    bench.size = 256, 192
    bench.aim()
    Image.open(bench.target).convert("RGB").save(bench.folder / "lossy.jpg", quality=70)
    Image.open(bench.folder / "lossy.jpg").save(bench.target)
    result = bench.fit()
    assert result.commands == []
    assert result.converged
    assert result.error_after == result.error_before


def test_does_not_lift_an_object_to_please_the_view(bench):
    bench.set("Ball", "location", [0.7, 0, 0.8])
    bench.aim()
    bench.set("Ball", "location", [1.3, 0, 0.5])
    bench.apply(bench.fit(scope=only("placement") | {"objects": ["Ball"]}))
    ball = bpy.data.objects["Ball"]
    assert ball.location.x < 1
    assert ball.location.z - 0.5 * ball.scale.z == pytest.approx(0, abs=0.01)


def test_cancel_keeps_the_best_so_far_and_repeats_exactly(bench):
    bench.aim()
    bench.set("Key", "light.energy", 900)
    results = []
    for _ in range(2):
        bench.improvements.clear()
        results.append(bench.fit(cancelled=lambda: bool(bench.improvements)))
    assert results[0] == results[1]
    assert results[0].commands == bench.improvements[0]
    assert results[0].error_after < 0.1 * results[0].error_before
    assert not results[0].converged


def test_with_no_time_it_changes_nothing(bench):
    bench.aim()
    bench.set("Key", "light.energy", 900)
    result = bench.fit(seconds=0)
    assert (result.commands, result.converged) == ([], False)
    assert result.error_before > 0.001


def test_a_scene_with_only_a_camera_has_nothing_to_fit(bench):
    Image.new("RGB", (5, 40), "teal").save(bench.target)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type != "CAMERA"] + [bench.scene.world])
    assert bench.fit().commands == []


def test_bad_input_gets_one_sentence(bench):
    bench.target.write_text("not an image")
    with pytest.raises(InputError, match="Cannot read"):
        bench.fit()
    bench.scene.camera = None
    with pytest.raises(InputError, match="no camera"):
        bench.fit()


def test_a_pure_white_backdrop_does_not_make_the_world_blinding(bench):
    bench.do({"op": "delete", "object": "Floor"})
    bench.scene.view_settings.view_transform = "Standard"
    bench.do({"op": "world", "color": [1, 1, 1], "strength": 1.2})
    bench.aim()
    bench.scene.view_settings.view_transform = "AgX"
    bench.set(None, "strength", 0.4, "world")
    bench.apply(bench.fit())
    color, strength = (
        socket.default_value for socket in bench.scene.world.node_tree.nodes["background"].inputs[:2]
    )
    assert 0.8 < strength * color[1] * 2**bench.scene.view_settings.exposure < 3
