"""Sections, prototypes, instances, and what graphs, lights and cameras gained with them."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.geometry.transforms import rigid, rotation
from design_loop.pipeline.modeling.array_files import write_geometry, write_placements
from design_loop.pipeline.modeling.model import Placements
from support.scenes import changes, done, fingerprint, send
from support.sections import ROW, cube, instances, piece, prototype, row, section, write_files

FOREST = [
    prototype("Tree"),
    piece("Leaves", "Tree", placements=ROW),
    section("Forest", location=[0, 5, 0]),
    instances("Trees", "Forest", "Tree"),
]


@pytest.fixture
def empty(tmp_path):
    write_files(tmp_path)
    return files.empty_scene()


def copies():
    """The matrix and the face count of each mesh instance."""
    found = bpy.context.evaluated_depsgraph_get().object_instances
    meshes = (one for one in found if one.is_instance and one.object.type == "MESH")
    return [(np.array(one.matrix_world), len(one.object.data.polygons)) for one in meshes]


def test_a_mesh_keeps_its_uvs_tints_and_live_modifiers_and_like_ones_share_it(empty, tmp_path):
    uvs = np.random.default_rng(0).random((24, 2))
    file = write_geometry(tmp_path, replace(cube(), uvs=uvs, tints=np.full((8, 3), 1.25)))
    pieces = [piece("A", "Wall", file, bevel=0.1, subdivisions=1), piece("B", "Wall", file, shadow="only")]
    done(empty, [section("Wall"), *pieces], tmp_path)
    a, b = empty.objects["A"], empty.objects["B"]
    assert a.data == b.data and not a.data.validate()
    assert np.allclose([uv.vector for uv in a.data.uv_layers["UVMap"].uv], uvs)
    assert list(a.data.attributes["tint"].data[0].vector) == [0.25] * 3
    assert [modifier.type for modifier in a.modifiers] == ["BEVEL", "SUBSURF"]
    assert a.visible_camera and b.visible_shadow and not b.visible_camera


def test_copies_are_where_their_matrices_say_even_mirrored_or_in_gimbal_lock(empty, tmp_path):
    turns = [[10, 20, 30], [25, 90, 40], [0, -90, 0], [170, 5, -120]]
    scales = [[1, 2, 3], [1, 1, 1], [2, 1, 1], [1, -1, 1]]
    matrices = np.array([rigid(rotation(t) * s, t) for t, s in zip(turns, scales, strict=True)])
    done(empty, [piece("A", None, placements=write_placements(tmp_path, Placements(matrices)))], tmp_path)
    assert np.allclose([matrix for matrix, _ in copies()], matrices, atol=1e-4)


def test_replacing_a_prototype_changes_its_copies_and_can_be_taken_back(empty, tmp_path):
    done(empty, FOREST, tmp_path, requestId="1")
    assert [faces for _, faces in copies()] == [18] * 3
    before = fingerprint()
    for removal in ([], [{"op": "delete", "object": "Tree"}]):
        done(empty, [*removal, prototype("Tree"), piece("Leaves", "Tree")], tmp_path, requestId="2")
        assert [faces for _, faces in copies()] == [6] * 3
        assert len(bpy.data.meshes) == 2 and len(bpy.data.objects) == 4
        assert execution.rewind(empty, 1, Workspace("run", tmp_path)) == []
        assert changes(before) == {} and [faces for _, faces in copies()] == [18] * 3


def test_a_render_multiplies_all_tints_and_shows_no_prototype(empty, tmp_path):
    def attribute(kind):
        settings = [{"name": "attribute_type", "value": kind}, {"name": "attribute_name", "value": "tint"}]
        return {"id": kind, "type": "ShaderNodeAttribute", "settings": settings}

    def math(name, operation):
        settings = [{"name": "operation", "value": operation}, {"name": "1", "value": 1}]
        return {"id": name, "type": "ShaderNodeVectorMath", "settings": settings}

    nodes = [
        attribute("GEOMETRY"),
        attribute("INSTANCER"),
        math("a", "ADD"),
        math("b", "ADD"),
        math("c", "MULTIPLY"),
    ]
    ends = ["GEOMETRY.Vector a.0", "INSTANCER.Vector b.0", "a.0 c.0", "b.0 c.1", "c.0 output.Surface"]
    links = [dict(zip(("source", "to"), pair.split(), strict=True)) for pair in ends]
    leaf = write_geometry(tmp_path, replace(cube(), tints=np.tile([0.2, 1, 1], (8, 1))))
    leaves, trees = (
        write_placements(tmp_path, row(1, tints=np.array([t]))) for t in ([1, 0.2, 1], [1, 1, 0.2])
    )
    commands = [
        {"op": "material", "name": "Tinted", "nodes": nodes, "links": links},
        prototype("Tree"),
        piece("Leaves", "Tree", leaf, placements=leaves, material="Tinted"),
        instances("Trees", None, "Tree", trees, location=[2, 0, 0]),
        {"op": "camera", "name": "Camera", "location": [1, 0, 5], "ortho_scale": 4},
        {"op": "set", "kind": "scene", "property": "view_transform", "value": "Standard"},
    ]
    done(empty, commands, tmp_path)
    pixels = np.asarray(capture.render(empty, (16, 16)), int)
    assert np.abs(pixels[8, 12] - 124).max() < 6 and pixels[8, 4].max() < 6  # 124 is 0.2 in sRGB.


def test_too_many_or_endless_copies_are_refused_before_they_are_made(empty, tmp_path):
    many = write_placements(tmp_path, row(1_100))
    done(empty, [prototype("Tree"), piece("Trunk", "Tree"), instances("Trees", None, "Tree", many)], tmp_path)
    before = fingerprint()
    heavy = piece("Leaves", "Tree", placements=many, subdivisions=4)
    assert '"Trees"' in send(empty, [prototype("Tree"), heavy], tmp_path).error.message
    assert "contain itself" in send(empty, [instances("Loop", "Tree", "Tree")], tmp_path).error.message
    assert changes(before) == {}


def test_a_lock_holds_a_sections_pieces_and_the_prototypes_that_it_shows(empty, tmp_path):
    done(empty, FOREST, tmp_path)
    for command in (
        section("Forest"),
        prototype("Tree"),
        piece("Trunk", "Tree"),
        {"op": "delete", "object": "Trees"},
    ):
        assert send(empty, [command], tmp_path, scope={"locked": ["Forest"]}).error.code == "locked"
    assert send(empty, [section("Forest")], tmp_path, owner="another").error.code == "name_taken"


def test_images_are_packed_and_only_real_ones_in_the_run_folder_are_read(empty, tmp_path):
    def textured(image):
        node = {"id": "photo", "type": "ShaderNodeTexImage", "image": image, "non_color": True}
        return {"op": "material", "name": "Print", "nodes": [node]}

    sky = {"op": "world", "nodes": [{"id": "sky", "type": "ShaderNodeTexEnvironment", "hdri": "forest"}]}
    done(empty, [textured("photo.png"), sky, piece("A", None, material="Print")], tmp_path)
    (tmp_path / "photo.png").write_text("not an image")
    for name, code in (("photo.png", "bad_value"), ("none.png", "not_found"), ("../photo.png", "bad_path")):
        assert send(empty, [textured(name)], tmp_path).error.code == code
    files.save_copy(empty, tmp_path / "out" / "scene.blend")
    files.open_blend(tmp_path / "out" / "scene.blend")
    forest, photo = (image for image in bpy.data.images if image.packed_file)
    assert forest.size[0] > 256 and forest.is_float
    assert photo.pixels[:3] == (0, 0, 1) and photo.colorspace_settings.is_data


def test_cameras_and_lights_take_their_further_settings(empty):
    camera = {
        "op": "camera",
        "name": "Camera",
        "shift": [0, 0.25],
        "clip_end": 5e4,
        "focus_distance": 2,
        "f_stop": 4,
    }
    light = {
        "op": "light",
        "name": "Window",
        "type": "AREA",
        "energy": 9,
        "size_y": 3,
        "visible_glossy": False,
    }
    done(empty, [camera, light])
    lens, window = empty.camera.data, empty.objects["Window"]
    assert (lens.shift_y, lens.clip_end, lens.dof.use_dof, lens.dof.aperture_fstop) == (0.25, 5e4, True, 4)
    assert (window.data.shape, window.data.size_y, window.visible_glossy) == ("RECTANGLE", 3, False)
    assert not window.visible_camera
