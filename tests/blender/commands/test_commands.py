import bmesh
import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import space
from design_loop.schemas.base import file_hash
from PIL import Image
from support.scenes import done, send


def points(name):
    return space.points_of(bpy.data.objects[name], bpy.context.evaluated_depsgraph_get())


@pytest.mark.parametrize("shape", ["cube", "sphere", "icosphere", "cylinder", "cone", "torus", "monkey"])
def test_a_primitive_fills_its_size(scene, shape):
    done(
        scene, [{"op": "primitive", "shape": shape, "name": "A", "size": [2, 3, 0.5], "location": [1, 1, 1]}]
    )
    assert points("A").min(axis=0) == pytest.approx([0, -0.5, 0.75], abs=1e-5)
    assert points("A").max(axis=0) == pytest.approx([2, 2.5, 1.25], abs=1e-5)


@pytest.mark.parametrize(
    ("command", "volume"),
    [
        ({"op": "lathe", "profile": [[0, 1], [1, 1], [1, 0], [0, 0]], "segments": 128}, np.pi),
        ({"op": "lathe", "profile": [[1, 0], [2, 0], [2, 1], [1, 1], [1, 0]], "segments": 128}, 3 * np.pi),
        ({"op": "extrude", "outline": [[0, 0], [0, 2], [1, 0]], "depth": 3}, 3),
        ({"op": "sweep", "path": [[0, 0, 0], [0, 1, 1], [0, 2, 2]], "radius": 0.5, "segments": 128}, np.pi / 2**0.5),
        ({"op": "sweep", "path": [[2, 0, 0], [0, 2, 0], [-2, 0, 0], [0, -2, 0]], "radius": 0.1, "closed": True, "segments": 64}, 0.38),
    ],
)  # fmt: skip
def test_shapes_are_closed_and_face_outwards(scene, command, volume):
    done(scene, [{**command, "name": "A"}])
    mesh = bmesh.new()
    mesh.from_mesh(bpy.data.meshes["A"])
    assert all(edge.is_contiguous for edge in mesh.edges)
    assert mesh.calc_volume(signed=True) == pytest.approx(volume, rel=0.04)


def test_the_reply_is_a_diff(scene):
    done(scene, [{"op": "primitive", "shape": "cube", "name": "Old"}])
    reply = done(
        scene,
        [
            {"op": "text", "name": "Sign", "body": "Open"},
            {"op": "set", "name": "Key", "property": "light.energy", "value": 2, "mode": "multiply"},
            {"op": "delete", "object": "Old"},
        ],
    )
    change = {"subject": "Key", "property": "light.energy", "from": 300, "to": 600}
    assert reply.diff.model_dump() == {"created": ["Sign"], "changed": [change], "deleted": ["Old"]}
    assert "Old" not in bpy.data.meshes
    assert [c.name for c in bpy.data.objects["Sign"].users_collection] == ["Design Loop"]


def test_parenting_and_freeing_move_nothing(scene):
    done(scene, [{"op": "set", "name": "Ball", "property": "rotation", "value": [10, 20, 30]}])
    before = points("Hat")
    for to in ("Ball", None):
        done(scene, [{"op": "parent", "object": "Hat", "to": to}])
        assert points("Hat") == pytest.approx(before, abs=1e-5)


def test_stand_on_rests_on_the_nearest_ledge(scene):
    done(scene, [{"op": "primitive", "shape": "cube", "name": "A", "size": [0.2] * 3, "location": [5, 5, 3]}])
    done(scene, [{"op": "stand_on", "object": "A", "on": "Floor"}])
    assert space.floor_centre(points("A")) == pytest.approx([5, 5, 0], abs=1e-5)
    done(scene, [{"op": "delete", "object": "Hat"}, {"op": "stand_on", "object": "A", "on": "Box"}])
    assert space.floor_centre(points("A")) == pytest.approx([-0.7, 0, 1], abs=1e-5)


def test_place_at_pixel_lands_on_that_pixel_at_that_width(scene):
    place = {"op": "place_at_pixel", "object": "Ball", "pixel": [300, 260], "width_px": 50}
    done(scene, [place], frame=(400, 300))
    view = space.SceneCamera(scene, bpy.context.evaluated_depsgraph_get(), (400, 300))
    foot, box = space.floor_centre(points("Ball")), view.box(points("Ball"))
    assert foot[2] == pytest.approx(0, abs=1e-4)
    assert view.box(foot[None])[:2] == pytest.approx([300, 260], abs=0.1)
    assert box[2] - box[0] == pytest.approx(50, abs=0.2)


def test_array_copies_children_around_a_centre(scene):
    done(scene, [{"op": "array", "object": "Box", "count": 2, "turn": 180, "center": [0, 0, 0]}])
    assert space.floor_centre(points("Box_2")) == pytest.approx([0.7, 0, 0], abs=1e-5)
    assert points("Box_2")[:, 2].max() == pytest.approx(1.4)


def test_scatter_keeps_its_spacing_on_the_surface(scene):
    scatter = {"op": "scatter", "object": "Ball", "on": "Floor", "count": 12, "spacing": 1, "radius": 4}
    names = done(scene, [scatter]).diff.created
    feet = np.array([space.floor_centre(points(name)) for name in names])
    assert len(feet) == 12
    assert np.abs(feet[:, 2]).max() < 1e-4
    assert np.linalg.norm(feet, axis=1).max() < 4.01
    assert np.sort(np.linalg.norm(feet[:, None] - feet, axis=2))[:, 1].min() > 0.99


def test_geometry_nodes_take_their_inputs(scene):
    graph = {
        "op": "geometry_nodes", "object": "Floor", "name": "Lift", "inputs": [{"name": "Height", "value": 2}],
        "nodes": [{"id": "move", "type": "GeometryNodeSetPosition"}, {"id": "up", "type": "ShaderNodeCombineXYZ"}],
        "links": [
            {"source": "input.Geometry", "to": "move.Geometry"}, {"source": "input.Height", "to": "up.Z"},
            {"source": "up.Vector", "to": "move.Offset"}, {"source": "move.Geometry", "to": "output.Geometry"},
        ],
    }  # fmt: skip
    done(scene, [graph])
    assert points("Floor")[:, 2].max() == pytest.approx(2)
    done(
        scene, [{"op": "set", "name": "Floor", "property": "modifier.Lift.Height", "value": 1, "mode": "add"}]
    )
    assert points("Floor")[:, 2].max() == pytest.approx(3)


def test_a_shape_key_moves_the_mesh(scene):
    done(scene, [{"op": "shape_key", "object": "Ball", "name": "Tall", "scale": [1, 1, 3], "value": 0.5}])
    assert np.ptp(points("Ball")[:, 2]) == pytest.approx(2)


def test_a_material_graph_is_wired_and_its_nodes_can_be_set(scene):
    stops = [{"position": 0.2, "color": [0, 0, 0]}, {"position": 0.8, "color": [1, 0.5, 0]}]
    wood = {
        "op": "material", "name": "Wood",
        "nodes": [
            {"id": "grain", "type": "ShaderNodeTexNoise", "settings": [{"name": "Scale", "value": 9}]},
            {"id": "tint", "type": "ShaderNodeValToRGB", "ramp": stops},
        ],
        "links": [{"source": "grain.Fac", "to": "tint.Fac"}, {"source": "tint.Color", "to": "surface.Base Color"}],
    }  # fmt: skip
    done(
        scene,
        [
            wood,
            {
                "op": "set",
                "kind": "material",
                "name": "Wood",
                "property": "node.tint.stop_1",
                "value": [0, 1, 0],
            },
        ],
    )
    nodes = bpy.data.materials["Wood"].node_tree.nodes
    assert nodes["surface"].inputs[0].links[0].from_node == nodes["tint"]
    assert nodes["grain"].inputs["Scale"].default_value == 9
    assert nodes["tint"].color_ramp.elements[1].color[:] == (0, 1, 0, 1)


def test_materials_are_found_by_node_type_not_name(scene):
    bpy.data.materials["Clay"].node_tree.nodes["surface"].name = "プリンシプル"
    reply = done(
        scene, [{"op": "set", "kind": "material", "name": "Clay", "property": "roughness", "value": 0.25}]
    )
    assert reply.diff.changed[0].after == 0.25


def test_import_stands_a_glb_at_its_height(scene, tmp_path):
    bpy.data.objects["Box"].select_set(True)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "box.glb"), use_selection=True)
    done(
        scene,
        [{"op": "import", "name": "Prop", "file": "box.glb", "height": 3, "location": [4, 0, 1]}],
        tmp_path,
    )
    assert space.floor_centre(points("Prop")) == pytest.approx([4, 0, 1], abs=1e-5)
    assert np.ptp(points("Prop")[:, 2]) == pytest.approx(3)
    assert [obj.name for obj in bpy.context.selected_objects] == ["Box"]


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ({"op": "primitive", "shape": "cube", "name": "Box"}, "name_taken"),
        ({"op": "primitive", "shape": "cube", "name": "A", "size": [1, 0, 1]}, "bad_value"),
        ({"op": "delete", "object": "Nothing"}, "not_found"),
        ({"op": "set", "name": "Box", "property": "data.filepath", "value": "x"}, "bad_property"),
        ({"op": "set", "name": "Key", "property": "light.energy", "value": -1}, "bad_value"),
        ({"op": "set", "name": "Box", "property": "location", "value": [1, 2]}, "bad_value"),
        ({"op": "set", "kind": "scene", "property": "view_transform", "value": "Sepia"}, "blender_error"),
        ({"op": "parent", "object": "Box", "to": "Hat"}, "bad_value"),
        ({"op": "modifier", "object": "Box", "type": "SUBSURF", "settings": [{"name": "levels", "value": 12}]}, "bad_value"),
        ({"op": "material", "name": "M", "nodes": [{"id": "s", "type": "ShaderNodeScript"}]}, "bad_value"),
        ({"op": "geometry_nodes", "object": "Box", "name": "G", "nodes": [{"id": "s", "type": "GeometryNodeImportOBJ"}]}, "bad_value"),
        ({"op": "import", "name": "A", "file": "../prop.glb"}, "bad_path"),
        ({"op": "scene.screenshot", "path": "../view.png"}, "bad_path"),
    ],
)  # fmt: skip
def test_a_bad_command_gets_a_code_and_its_index(scene, tmp_path, command, code):
    error = send(scene, [{"op": "world"}, command], tmp_path).error
    assert (error.code, error.index) == (code, 1)
    assert error.message.endswith(".")


def test_stacked_modifiers_are_refused_before_they_are_evaluated(scene):
    settings = [{"name": "count", "value": 500}]
    stack = [
        {"op": "modifier", "object": "Box", "type": "ARRAY", "name": n, "settings": settings} for n in "xyz"
    ]
    assert send(scene, stack).error.code == "too_large"


def test_inspect_gives_pixel_boxes_and_keeps_to_its_budget(scene):
    full = done(scene, [{"op": "scene.inspect"}], frame=(400, 300)).summaries[0]
    assert 'object "Box"' in full and "pixel_box=[" in full and "light.energy=300" in full
    done(scene, [{"op": "array", "object": "Ball", "count": 500, "offset": [0, 1, 0]}])
    short = done(scene, [{"op": "scene.inspect", "tokens": 1000}]).summaries[0]
    assert len(short) <= 2500
    assert 'object "Camera"' in short and short.endswith("objects are not listed.)")


def test_a_screenshot_has_a_receipt_and_leaves_the_settings(scene, tmp_path):
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"
    shot = {"op": "scene.screenshot", "path": "views/a.png", "width": 40, "height": 30}
    receipt = done(scene, [shot], tmp_path).receipts[0]
    assert receipt.sha256 == file_hash(tmp_path / "views/a.png")
    with Image.open(tmp_path / "views/a.png") as image:
        assert image.size == (40, 30) and np.array(image).std() > 10
    assert (scene.render.resolution_x, scene.render.image_settings.color_depth) == (1920, "32")
    assert "already exists" in send(scene, [shot], tmp_path).error.message
