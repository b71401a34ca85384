"""Layers 2 and 3: assertions, doubtful thresholds, digests and references."""

import bmesh
import numpy as np
import pytest
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.checks.gates import asset_digest, asset_spec, check_asset
from design_loop.pipeline.asset.parts.edits import scaled_to_height
from design_loop.pipeline.asset.parts.templates import TEMPLATES, template
from design_loop.pipeline.blender.audit.scenes import check_scene, items_of, scene_digest
from design_loop.pipeline.checks.equivalence import check_rebuild, check_reference
from design_loop.schemas.errors import InputError
from design_loop.schemas.spec import Spec
from support.planted import add, editing, failing
from support.scenes import studio


def spec_of(*assertions):
    rows = [{"name": f"rule {index}", **fields} for index, fields in enumerate(assertions)]
    return Spec.parse({"assertions": rows}, source="spec.json")


def verdicts(scene, *assertions, **options):
    return [check for check in check_scene(scene, spec_of(*assertions), **options) if check.layer == 2]


@pytest.mark.parametrize(
    ("what", "good", "bad"),
    [
        ({"measure": "height", "of": "Box"}, {"equals": 1.4}, {"equals": 1, "tolerance": 0.3}),
        ({"measure": "width", "of": "B*"}, {"min": 0.99, "max": 1.01}, {"max": 0.9}),
        ({"measure": "depth"}, {"equals": 12}, {"min": 13}),
        ({"measure": "count", "of": "B*"}, {"equals": 2}, {"equals": 3}),
        ({"measure": "count"}, {"equals": 5}, {"max": 4}),
        ({"measure": "triangles", "of": "Floor"}, {"max": 2}, {"max": 1}),
        ({"measure": "asymmetry_y", "of": "Head"}, {"max": 0.8}, {"max": 0.01}),
        ({"measure": "uv_distortion", "of": "Head"}, {"max": 0.1}, {"min": 0.5}),
    ],
)
def test_each_measure_passes_and_fails(what, good, bad):
    scene = studio()
    add("monkey", "Head")
    first, second = verdicts(scene, what | good)[0], verdicts(scene, what | bad)[0]
    assert (first.passed, second.passed, second.effect) == (True, False, "gate")
    assert '"rule 0" asks for' in second.detail


def test_symmetry_units_names_and_absence(scene):
    head, mirror = add("monkey", "Head", location=(3, 0, 0)), {"measure": "asymmetry_x", "max": 0.001}
    assert verdicts(scene, mirror)[0].passed
    with editing(head) as mesh:
        max(mesh.verts, key=lambda vertex: vertex.co.z + 0.5 * vertex.co.x).co.z += 0.1
    assert verdicts(scene, mirror)[0].value == pytest.approx(0.08, abs=0.025)
    add("cube", "Cube.001")
    scene.unit_settings.scale_length = 0.01
    assert verdicts(scene, {"measure": "width", "of": "Cube.001", "equals": 0.02})[0].passed
    named = {"measure": "default_names", "max": 0}
    assert failing(verdicts(scene, named))["rule 0"].subject == "Cube.001"
    assert verdicts(scene, named, gated={"Head"})[0].passed
    assert 'no mesh named "Sofa"' in verdicts(scene, {"measure": "width", "of": "Sofa", "max": 9})[0].detail


@pytest.mark.parametrize(
    ("assertions", "words"),
    [
        ([{"measure": "height", "equals": 2000}], "millimetres"),
        ([{"measure": "height", "min": 3, "max": 1}], "nothing can meet"),
        ([{"measure": "count", "equals": 1.5}], "nothing can meet"),
        ([{"measure": "uv_distortion", "max": 10}], "not a percentage"),
        ([{"measure": "height", "min": 1}, {"measure": "height", "max": 0.5}], '"rule 1" asks'),
        ([{"measure": "height", "min": 1, "doubt": "The brief says both."}], "says both"),
    ],
)
def test_a_doubtful_threshold_is_a_question_until_it_is_ruled_on(scene, assertions, words):
    add("cube")
    asked = verdicts(scene, *assertions)[0]
    assert (asked.effect, asked.blocks) == ("question", True) and words in asked.detail
    ruled = verdicts(scene, *assertions, ruled=["rule 0"])[0]
    assert ruled.effect == "gate" and "right?" not in ruled.detail


@pytest.mark.parametrize(
    "fields",
    [{"measure": "width"}, {"measure": "size", "max": 1}, {"measure": "width", "max": 1, "tolerance": 1}],
)
def test_an_assertion_that_says_nothing_is_refused(fields):
    with pytest.raises(InputError, match=r"assertions\[0\]"):
        spec_of(fields)


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_template_meets_its_own_spec(name):
    height = 1.5 * template(name).root.world_size[2]
    parts = scaled_to_height(template(name), height)
    spec = asset_spec(parts, height=height, exact=[part.name for part in parts.parts])
    checks = check_asset(build_asset(parts), spec)
    assert not failing(checks) and not spec.doubts(largest=10)
    assert {check.layer for check in checks} == {1, 2, 4}


def test_an_assets_spec_lets_guesses_be_corrected_but_not_what_the_user_said():
    parts = template("box")
    spec, taller = asset_spec(parts), scaled_to_height(parts, 1.2 * parts.root.world_size[2] + 0.05)
    asset = build_asset(taller)
    assert not failing(check_asset(asset, spec))
    assert set(failing(check_asset(asset, asset_spec(parts, height=parts.root.world_size[2])))) == {"height"}
    parts.root.locked = True
    assert f"{parts.root.name}: width" in failing(check_asset(asset, asset_spec(parts)))
    taller.parts[1].joint_type = "fixed"
    welded, lid = build_asset(taller), taller.parts[1].name
    assert not failing(check_asset(welded, spec))
    assert f"{lid}: joint" in failing(check_asset(welded, asset_spec(parts, exact=[lid])))
    assert not failing(
        check_rebuild(asset_digest(asset), asset_digest(build_asset(asset.parts, settle=False)))
    )
    assert failing(check_rebuild(asset_digest(asset), asset_digest(build_asset(parts))))


def shuffle(obj):
    random, mesh = np.random.default_rng(0), obj.data
    order = random.permutation(len(mesh.vertices))
    points = np.array([vertex.co for vertex in mesh.vertices])[order]
    faces = [np.roll(np.argsort(order)[face.vertices], 1).tolist() for face in mesh.polygons][::-1]
    mesh.clear_geometry()
    mesh.from_pydata(points.tolist(), [], faces)


def test_order_does_not_count_but_shape_place_and_presence_do(scene):
    head = add("monkey")
    digest, reference = scene_digest(scene), items_of(scene)

    def same():
        rebuilt = check_rebuild(digest, scene_digest(scene))
        return not failing(rebuilt), check_reference(items_of(scene), reference, "head.glb").passed

    shuffle(head)
    assert same() == (True, True)
    head.location.z = 0.01
    assert same() == (False, False)
    head.location.z = 0
    head.data.vertices[9].co.y += 1e-4
    assert same() == (False, True)
    with editing(head) as mesh:
        bmesh.ops.delete(
            mesh, geom=[max(mesh.faces, key=lambda face: face.calc_area())], context="FACES_ONLY"
        )
    assert same() == (False, False)
    head.hide_render = True
    assert "is missing" in check_rebuild(digest, scene_digest(scene))[0].detail


def test_a_reference_may_be_cut_into_other_faces(scene):
    cube = add("cube")
    reference = items_of(scene)
    with editing(cube) as mesh:
        bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:], cuts=2, use_grid_fill=True)
    assert check_reference(items_of(scene), reference, "cube.glb").passed
    cube.scale.x = 1.005
    assert check_reference(items_of(scene), reference, "cube.glb").value == pytest.approx(5, abs=0.01)
