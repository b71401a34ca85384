"""Meshes from elsewhere: GLB files at odd scales and facings, and objects in the scene."""

import io
from dataclasses import replace

import bpy
import numpy as np
import pytest
from asset.objects import built, failures
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.export.package import export_asset
from design_loop.pipeline.asset.parts.templates import template
from design_loop.pipeline.asset.photo_fit.id_buffer import IdBuffer
from design_loop.pipeline.asset.shapes.imported_meshes import ImportedMesh
from design_loop.pipeline.blender.asset.reading import read_glb
from design_loop.pipeline.blender.asset.rig import build_rig
from design_loop.pipeline.blender.asset.selection import parts_from_objects
from design_loop.pipeline.blender.asset.views import render_views, review
from design_loop.pipeline.geometry.boxes import aabb, centered_box
from design_loop.pipeline.geometry.convex import cuboid, penetration_depth
from design_loop.pipeline.geometry.meshes import split_fans
from design_loop.pipeline.geometry.transforms import Z, rigid, rotation, rotation_about
from design_loop.schemas.assembly import RenderViews, View
from design_loop.schemas.errors import InputError
from mathutils import Matrix
from PIL import Image


@pytest.fixture(autouse=True)
def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True)


def points_of(link):
    return np.vstack([visual.points for visual in link.visuals])


def disguised(link, matrix, chance):
    """At an odd scale and place, with one triangle in fifty missing."""
    place = rigid(matrix * np.exp(chance.uniform(-3, 4)), chance.normal(size=3))
    visuals = []
    for visual in link.visuals:
        kept = chance.random(len(visual.triangles)) > 0.02
        corners = {key: getattr(visual, key)[kept] for key in ("triangles", "normals", "uvs")}
        visuals.append(replace(visual, **corners).moved(place))
    return ImportedMesh(visuals)


@pytest.mark.parametrize("key", ["template/cabinet", "template/microwave", "template/dishwasher"])
@pytest.mark.parametrize(
    "matrix",
    [rotation_about(Z, 180), rotation_about(Z, 90), rotation_about(Z, -127), rotation([90, 0, 0])],
    ids="BSOY",
)
def test_orientation_is_recovered_before_scaling(key, matrix):
    original, chance = built(key), np.random.default_rng(0)
    meshes = {name: disguised(link, matrix, chance) for name, link in original.links.items()}
    asset = build_asset(original.parts, meshes)
    assert failures(asset) == {}
    for name in ("body", "left_drawer"):
        if name in asset.links:
            assert np.abs(points_of(asset.links[name]) - points_of(original.links[name])).max() < 0.004, name
    for name in asset.links:
        # A door may come out upside down, but its handle is outside its box and on the outer side.
        ours, theirs = (aabb(points_of(one.links[name])) for one in (asset, original))
        assert np.abs(ours - theirs).max() < 0.004, name
        if name.endswith("rack"):
            ours, theirs = (points_of(one.links[name])[:, 2].mean() for one in (asset, original))
            assert ours == pytest.approx(theirs, abs=0.002)


@pytest.mark.parametrize("degrees", [0, 180])
@pytest.mark.parametrize("body", [[], ["body"]])
def test_a_door_keeps_its_handle_outside_and_its_bins_inside(degrees, body):
    original = built("template/refrigerator")
    names, chance = ["freezer_door", "fridge_door", *body], np.random.default_rng(0)
    meshes = {name: disguised(original.links[name], rotation_about(Z, degrees), chance) for name in names}
    asset = build_asset(original.parts, meshes)
    assert failures(asset) == {}
    for name in names:
        ours, theirs = (points_of(one.links[name])[:, 1] for one in (asset, original))
        assert np.abs(ours - theirs).max() < 0.004, name


def test_a_hollow_mesh_stays_hollow():
    original = built("template/box")
    asset = build_asset(
        original.parts, {"body": disguised(original.root, rotation_about(Z, 40), np.random.default_rng(0))}
    )
    probe = cuboid(centered_box([0.3, 0.2, 0.3]) + np.array([0, 0, 0.19]))
    assert max(penetration_depth(probe, solid) for solid in asset.root.colliders) < 0
    assert (
        max(penetration_depth(probe.moved(rigid(offset=-0.1 * Z)), solid) for solid in asset.root.colliders)
        > 0
    )


@pytest.mark.parametrize("image_format", ["AUTO", "JPEG"])
def test_a_glb_keeps_its_uvs_and_texture(tmp_path, image_format):
    original = built("template/box")
    build_rig(original)
    bpy.data.objects.remove(bpy.data.objects["lid"])
    bpy.data.objects["body"].matrix_world = Matrix.Rotation(1.0, 4, "Z") @ Matrix.Scale(70, 4)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "body.glb"), export_image_format=image_format)
    bpy.ops.wm.read_homefile(use_empty=True)
    mesh = read_glb(tmp_path / "body.glb")
    assert not (bpy.data.objects or bpy.data.meshes or bpy.data.materials or bpy.data.images)
    asset = build_asset(template("box"), {"body": mesh})
    link = asset.root
    assert np.allclose(aabb(points_of(link)), aabb(points_of(original.root)), atol=1e-4)
    ours, theirs = (next(v for v in one.visuals if v.material.texture) for one in (link, original.root))
    assert np.allclose(np.sort(ours.uvs, axis=None), np.sort(theirs.uvs, axis=None), atol=1e-5)
    export_asset(asset, tmp_path / "out")
    exported = Image.open(tmp_path / "out/textures" / f"{asset.materials[ours.material]}.png")
    assert exported.format == "PNG" and not [*tmp_path.glob("out/**/*.jpg")]
    a, b = (
        np.asarray(image.convert("RGB"), float)
        for image in (exported, Image.open(io.BytesIO(theirs.material.texture)))
    )
    assert np.abs(a - b).mean() < 2


def test_a_file_that_is_no_glb_gets_a_message(tmp_path):
    (tmp_path / "door.glb").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match=r"door\.glb"):
        read_glb(tmp_path / "door.glb")


@pytest.mark.parametrize("constrained", [True, False])
def test_selected_objects_become_parts_in_metres(constrained):
    original = built("template/cabinet")
    bpy.context.scene.unit_settings.system, bpy.context.scene.unit_settings.scale_length = "METRIC", 0.01
    build_rig(original)
    body = bpy.data.objects["body"]
    body.location, body.rotation_euler.z = (300, 100, 50), 0.4
    for one in [] if constrained else bpy.data.objects:
        one.constraints.clear()
    bpy.context.view_layer.update()
    assert body.dimensions.z == pytest.approx(88)
    asset = build_asset(*parts_from_objects(bpy.data.objects))
    assert failures(asset) == {}
    for name, link in original.links.items():
        ours = asset.links[name]
        assert np.abs(aabb(points_of(ours)) - aabb(points_of(link))).max() < 1e-3
        assert ours.motion.type == link.motion.type
        assert np.allclose(ours.motion.at(ours.motion.opened), link.motion.at(link.motion.opened), atol=0.005)


def test_the_review_renders_every_view_with_the_asset_in_frame(tmp_path):
    asset = built("guess/rough_wardrobe")
    photo = View(name="photo", location=[0, -6, 1], euler_deg=[90, 0, 0], width=40, height=64)
    paths = review(asset, tmp_path / "round #1", photo, size=96)
    names = ["photo", "front", "top", "left", "isometric"]
    assert [view.name for view in RenderViews.read(tmp_path / "round #1/render_views.json").views] == names
    assert Image.open(paths["photo"]).size == (40, 64)
    for name in names:
        covered = np.asarray(Image.open(paths[name]).convert("L")) < 250
        assert covered.mean() > 0.02
        assert not covered[[0, -1]].any()
    assert bpy.data.objects["right_door"].rotation_euler.z != 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "round #1/assembled.blend"))
    assert {one.name: one.rotation_euler.z for one in bpy.data.objects} == dict.fromkeys(asset.links, 0)


@pytest.mark.parametrize(("size", "distance"), [((150, 200), 6), ((200, 120), 1.2)])
def test_a_shifted_or_cropping_camera_shows_the_asset_where_it_projects(tmp_path, size, distance):
    asset = built("template/cabinet")
    place = {"location": [0.2, -distance, 0.6], "euler_deg": [88, 0, 5], "shift_x": 0.1, "shift_y": -0.08}
    view = View(name="photo", width=size[0], height=size[1], **place)
    render_views(build_rig(asset, as_in_photo=True), [(view, tmp_path / "view.png")], samples=2)
    rendered = np.argwhere(np.asarray(Image.open(tmp_path / "view.png").convert("L")) < 245)
    projected = np.argwhere(IdBuffer(asset, view, size).visual >= 0)
    for end in (np.min, np.max):
        assert np.abs(end(rendered, axis=0) - end(projected, axis=0)).max() <= 1


def test_a_pinched_vertex_is_split_and_a_shared_edge_is_not():
    points = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [-1, 0, 0], [-1, -1, 0]], float)
    triangles = np.array([[0, 1, 2], [0, 2, 3], [0, 4, 5]])
    split, renumbered = split_fans(points, triangles)
    assert len(split) == 7
    assert (split[renumbered] == points[triangles]).all()
