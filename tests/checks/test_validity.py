"""Layer 1: each planted defect fails its own check, and good work passes."""

import json
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import meshes, rna
from design_loop.pipeline.blender.audit.scenes import check_scene
from design_loop.pipeline.blender.transactions.guard import Guard
from design_loop.pipeline.checks import crossings
from design_loop.pipeline.geometry.bvh import BVH
from design_loop.pipeline.geometry.connectivity import connected_components
from design_loop.schemas.checks import MAX_ELEMENTS
from design_loop.schemas.scope import Scope
from design_loop.schemas.spec import match_spec
from mathutils import Matrix
from support.planted import add, editing, failing
from support.scenes import done, studio


def not_a_number(mesh):
    mesh.verts[3].co.x = float("nan")


def fin(mesh):
    mesh.faces.new([*mesh.edges[0].verts, mesh.verts.new((-3, -3, 0))])


def stray(mesh):
    mesh.verts.new((0, 0, 3))


def wire(mesh):
    mesh.edges.new([mesh.verts[0], mesh.verts.new((-3, -3, -1))])


def seam(mesh):
    bmesh.ops.split(mesh, geom=[mesh.faces[0]])


def copy_in_place(mesh):
    bmesh.ops.duplicate(mesh, geom=mesh.faces[:])


def sliver(mesh):
    mesh.faces.new([mesh.verts.new((2 + 0.1 * step, 0.3 * step, 0.7 * step)) for step in range(3)])


def one_flipped(mesh):
    mesh.faces[2].normal_flip()


def all_flipped(mesh):
    bmesh.ops.reverse_faces(mesh, faces=mesh.faces[:])


def poked(mesh):
    bmesh.ops.poke(mesh, faces=[mesh.faces[5]])["verts"][0].co = (0.2, 0.1, -2)


@pytest.mark.parametrize(
    ("defect", "check", "count"),
    [
        (not_a_number, "finite_vertices", 1),
        (fin, "manifold_edges", 1),
        (stray, "loose_vertices", 1),
        (wire, "loose_vertices", 1),
        (seam, "doubled_vertices", 8),
        (copy_in_place, "doubled_vertices", 16),
        (sliver, "face_area", 1),
        (one_flipped, "consistent_normals", 4),
        (all_flipped, "outward_normals", 6),
        (poked, "self_intersection", 5),
    ],
)
@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_defect_fails_its_own_check_on_its_own_object(scene, defect, check, count, scale):
    add("monkey", "Before")
    with editing(add("cube")) as mesh:
        defect(mesh)
        bmesh.ops.scale(mesh, vec=[scale] * 3, verts=mesh.verts)
    add("torus", "After")
    (found,) = [one for one in check_scene(scene) if not one.passed and one.layer == 1]
    assert (found.check, found.subject, found.value, found.blocks) == (check, "Thing", count, True)
    assert len(found.elements.indices) == count and max(found.elements.indices) < found.elements.among


def test_blenders_primitives_and_the_builders_pass(scene):
    for shape in ("cube", "uv_sphere", "ico_sphere", "cylinder", "cone", "torus", "monkey", "grid"):
        add(shape)
    shapes = ("cube", "plane", "sphere", "icosphere", "cylinder", "cone", "torus", "monkey")
    done(scene, [{"op": "primitive", "shape": shape, "name": shape} for shape in shapes])
    done(scene, [{"op": "text", "name": "Sign", "body": "B8", "depth": 0.1}])
    checks = check_scene(scene)
    assert [check.detail for check in checks if not check.passed] == []
    assert len(checks) == 10  # One row for each check, not for each object.


def test_the_example_scene_passes(scene):
    done(scene, json.loads((Path(__file__).parents[2] / "examples/still_life.json").read_text())["commands"])
    assert [check.detail for check in check_scene(scene, match_spec()) if check.blocks] == []


def test_shells_may_overlap_touch_and_hollow_each_other(scene):
    with editing(add("cube")) as mesh:
        for place in ((0.7, 0.4, 0.3), (0, 0, 2), (2, 2, 0)):
            bmesh.ops.create_cube(mesh, size=2, matrix=Matrix.Translation(place))
        cavity = bmesh.ops.create_cube(mesh, size=0.5)["verts"]
        bmesh.ops.reverse_faces(mesh, faces=list({face for vertex in cavity for face in vertex.link_faces}))
    assert not failing(check_scene(scene))


def test_a_room_around_the_camera_may_face_inward():
    scene = studio()
    with editing(room := add("cube", size=30)) as mesh:
        all_flipped(mesh)
    assert "outward_normals" not in failing(check_scene(scene))
    room.location.x = 40
    assert "outward_normals" in failing(check_scene(scene))


def test_a_fault_under_a_modifier_gates_and_one_from_a_modifier_warns(scene):
    with editing(obj := add("cube")) as mesh:
        one_flipped(mesh)
    obj.modifiers.new("Array", "ARRAY").relative_offset_displace.x = 2
    add("monkey", "Thick").modifiers.new("Solidify", "SOLIDIFY")
    found = {check.subject: check for check in check_scene(scene) if not check.passed}
    assert (found["Thing"].blocks, found["Thing"].elements.among) == (True, 12)
    assert (found["Thick"].effect, found["Thick"].elements) == ("warning", None)


def test_the_users_faults_are_only_listed_and_what_is_not_rendered_is_skipped():
    scene = studio()
    bow_tie = {"op": "extrude", "outline": [[0, 0], [2, 1], [2, 0], [0, 0.6]], "depth": 1}
    done(scene, [bow_tie | {"name": "Theirs"}], owner="user")
    done(scene, [bow_tie | {"name": "Ours"}, {"op": "duplicate", "object": "Theirs", "name": "Copy"}])
    ours = scene.objects["Ours"]
    ours.hide_viewport = True

    def faults():
        checks = check_scene(scene, gated=meshes.gated(Guard(scene, Scope(), "run")))
        return {check.subject: check.effect for check in checks if not check.passed}

    assert faults() == {"Theirs": "listed", "Ours": "gate"}
    assert ours.hide_viewport
    ours.hide_render = True
    assert faults() == {"Theirs": "listed"}
    theirs = scene.objects["Theirs"].data
    theirs.vertices.foreach_set(
        "co", [x for z in (0, 1) for y in ((0, 0), (1, 0), (1, 1), (0, 1)) for x in (*y, z)]
    )
    theirs.update()
    assert faults() == {}


def test_a_mesh_that_is_only_instanced_is_checked(scene):
    with editing(obj := add("cube")) as mesh:
        fin(mesh)
    (group := bpy.data.collections.new("Library")).objects.link(obj)
    scene.collection.objects.unlink(obj)
    bpy.ops.object.collection_instance_add(collection=group.name)
    assert set(failing(check_scene(scene))) == {"manifold_edges"}


def test_a_texture_must_exist_if_it_is_used(scene, tmp_path):
    add("cube").data.materials.append(material := bpy.data.materials.new("Painted"))
    tree = rna.empty_tree(material)
    node, output = (tree.nodes.new(kind) for kind in ("ShaderNodeTexImage", "ShaderNodeOutputMaterial"))
    bpy.data.images.new("Paint", 4, 4).save(filepath=str(path := tmp_path / "paint [1].png"))
    node.image = bpy.data.images.load(str(path))
    link = tree.links.new(node.outputs[0], output.inputs[0])
    assert [check.passed for check in check_scene(scene) if check.check == "textures_present"] == [True]
    path.unlink()
    assert "paint [1].png" in failing(check_scene(scene))["textures_present"].detail
    tree.links.remove(link)
    assert "textures_present" not in {check.check for check in check_scene(scene)}


def crossed(scene):
    found = failing(check_scene(scene)).get("self_intersection")
    return found.value if found else 0


@pytest.mark.parametrize("seed", range(6))
def test_patches_find_what_testing_every_pair_finds(scene, monkeypatch, seed):
    random, mesh = np.random.default_rng(seed), add("ico_sphere", subdivisions=5).data
    points = rna.array(mesh.vertices, "co", np.float32, 3)
    monkeypatch.setattr(crossings, "EXHAUSTIVE", 0)
    assert crossed(scene) == 0
    spot = points[random.integers(len(points))].copy()
    bump = np.exp(-((points - spot) ** 2).sum(1, keepdims=True) / random.uniform(0.005, 0.2))
    mesh.vertices.foreach_set("co", (points - bump * (2.6 * spot + random.normal(0, 0.1, 3))).ravel())
    mesh.update()
    quick = crossed(scene)
    monkeypatch.undo()
    assert 0 < quick == crossed(scene)


def test_sheets_that_cross_at_a_shallow_angle_are_found(scene, monkeypatch):
    monkeypatch.setattr(crossings, "EXHAUSTIVE", 0)
    mesh = add("grid", x_subdivisions=200, y_subdivisions=20).data
    x, y, _ = rna.array(mesh.vertices, "co", np.float32, 3).T
    ribbon = np.c_[(3 + y) * np.cos(3.6 * x), (3 + y) * np.sin(3.6 * x), 0.1 * x * (y + 0.03)]
    mesh.vertices.foreach_set("co", ribbon.ravel())
    mesh.update()
    assert crossed(scene)


def test_a_thin_wall_fails_only_where_its_sides_cross(scene, monkeypatch):
    monkeypatch.setattr(crossings, "EXHAUSTIVE", 0)
    wall = add("grid", x_subdivisions=60, y_subdivisions=60)
    wall.modifiers.new("Wall", "SOLIDIFY")
    bpy.ops.object.modifier_apply(modifier="Wall")
    wall.data.transform(Matrix.Rotation(0.7, 4, (1, 2, 0)))
    assert not crossed(scene)
    wall.data.vertices[1000].co -= 0.015 * wall.data.vertices[1000].normal
    assert crossed(scene)


def test_a_tangle_is_cut_short_and_hides_no_other_fault(scene):
    mesh = add("ico_sphere", "Tangle", subdivisions=6).data
    mesh.vertices.foreach_set("co", np.random.default_rng(0).normal(size=3 * len(mesh.vertices)))
    with editing(add("cube")) as cube:
        poked(cube)
    found = {c.subject: c for c in check_scene(scene) if c.check == "self_intersection" and c.blocks}
    assert set(found) == {"Tangle", "Thing"} and len(found["Tangle"].elements.indices) == MAX_ELEMENTS


@pytest.mark.parametrize("count", [0, 1, 2, 37, 300])
def test_the_searches_agree_with_brute_force(count):
    random = np.random.default_rng(count)
    low, group = random.uniform(-1, 1, (count, 3)), random.integers(0, 3, count)
    high = low + random.exponential(0.2, (count, 3))
    meet = (low[:, None] <= high).all(2) & (low <= high[:, None]).all(2) & (group[:, None] == group)
    tree = BVH(low, high, group)
    pairs = [sorted(pair) for i, j in tree.pairs(tree) for pair in zip(i.tolist(), j.tolist(), strict=True)]
    assert sorted(pairs) == np.argwhere(np.triu(meet, 1)).tolist()
    labels = connected_components(count, *np.nonzero(meet))
    for _ in range(9):
        meet = meet.astype(float) @ meet > 0
    assert np.array_equal(labels[:, None] == labels, meet)


def test_a_transform_that_is_not_a_number_fails(scene):
    add("plane", "Floor")
    add("cube").matrix_world = Matrix.Translation((0, float("nan"), 0))
    assert set(failing(check_scene(scene))) == {"finite_transform"}
