"""`design-loop check`."""

import shutil
import struct

import bmesh
import bpy
import pytest
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.checks.gates import asset_spec
from design_loop.pipeline.asset.export.package import export_asset
from design_loop.pipeline.asset.parts.templates import template
from design_loop.pipeline.blender import files
from support.planted import add, check_command, editing


def test_the_default_scene_passes_and_a_defect_does_not_and_no_script_runs(tmp_path):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    files.save_copy(bpy.context.scene, good := tmp_path / "good.blend")
    with editing(bpy.data.objects["Cube"]) as mesh:
        mesh.faces[0].normal_flip()
    files.save_copy(bpy.context.scene, bad := tmp_path / "bad.blend")
    assert check_command(good)[:2] == (0, set())
    assert check_command(bad)[:2] == (4, {"consistent_normals"})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["gone.blend", "a.blend", "a.glb", "a.usda", "a.usdz", "a.txt"])
def test_bad_input_is_named(tmp_path, name):
    if name != "gone.blend":
        (tmp_path / name).write_text("neither a scene nor a mesh")
    code, _, message = check_command(tmp_path / name)
    assert code == 2 and name in message


def test_a_glb_is_stitched_first_and_compared_with_its_source(scene, tmp_path):
    head = add("monkey")
    bpy.ops.export_scene.gltf(filepath=str(good := tmp_path / "good.glb"))
    bpy.ops.wm.obj_export(filepath=str(source := tmp_path / "source.obj"))
    with editing(head) as mesh:
        bmesh.ops.reverse_faces(mesh, faces=[mesh.faces[200]])
        mesh.verts[0].co.x = 0.3125 + 1 / 1024
    bpy.ops.export_scene.gltf(filepath=str(bad := tmp_path / "bad.glb"))
    (spec := tmp_path / "spec.json").write_text(
        '{"assertions": [{"name": "budget", "measure": "triangles", "max": 900}]}'
    )
    assert check_command(good, "--reference", source)[:2] == (0, set())
    code, failed, _ = check_command(bad, "--reference", source, "--spec", spec)
    assert code == 4 and failed >= {"consistent_normals", "equals_reference", "budget"}
    bad.write_bytes(
        bad.read_bytes().replace(struct.pack("<f", 0.3125 + 1 / 1024), struct.pack("<f", float("nan")))
    )
    assert "finite_vertices" in check_command(bad)[1]


@pytest.fixture(scope="module")
def cabinet(tmp_path_factory):
    bpy.utils.expose_bundled_modules()
    asset, folder = build_asset(template("cabinet")), tmp_path_factory.mktemp("cabinet")
    export_asset(asset, folder)
    asset_spec(asset.parts, exact=list(asset.links)).write(folder / "spec.json")
    return asset, folder


def hinged_through_its_middle(stage, door, drawer, asset):
    from pxr import Gf

    shift = Gf.Vec3f(door.part.world_center[0] - door.origin[0], 0, 0)
    for side in "01":
        place = stage.GetAttributeAtPath(f"/{asset.id}/Joints/{door.joint_id}.physics:localPos{side}")
        place.Set(place.Get() + shift)


def opening_inward(stage, door, drawer, asset):
    joint = stage.GetPrimAtPath(f"/{asset.id}/Joints/{door.joint_id}")
    joint.GetAttribute("physics:lowerLimit").Set(-door.motion.limits[1])
    joint.GetAttribute("physics:upperLimit").Set(-door.motion.limits[0])


def too_wide(stage, door, drawer, asset):
    from pxr import UsdGeom

    UsdGeom.Xformable(stage.GetPrimAtPath(asset.prim_paths[drawer.part.name])).AddScaleOp().Set((1.1, 1, 1))


def floating_handle(stage, door, drawer, asset):
    from pxr import UsdGeom

    meshes = [
        one
        for one in stage.GetPrimAtPath(asset.prim_paths[door.part.name]).GetChildren()
        if "visual" in one.GetName()
    ]
    UsdGeom.Xformable(
        min(meshes, key=lambda one: one.GetAttribute("extent").Get()[0][1])
    ).AddTranslateOp().Set((0, -0.04, 0))


def snapping(stage, door, drawer, asset):
    stage.GetAttributeAtPath(f"/{asset.id}/Joints/{door.joint_id}.physics:localPos1").Set((0.02, 0, 0))


def without_geometry(stage, door, drawer, asset):
    stage.GetPrimAtPath(f"{asset.prim_paths[door.part.name]}/visual_0").GetReferences().AddReference(
        "./gone.usdc"
    )


@pytest.mark.parametrize(
    ("defect", "check"),
    [
        (hinged_through_its_middle, "swings_clear"),
        (opening_inward, "opening"),
        (too_wide, "overlap_at_rest"),
        (floating_handle, "supported"),
        (snapping, "export_reopens"),
        (without_geometry, "export_reopens"),
    ],
)
def test_a_usd_file_alone_is_swept(cabinet, tmp_path, defect, check):
    from pxr import Usd

    asset, folder = cabinet
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.json"))
    stage = Usd.Stage.Open(str(tmp_path / "robot.usda"))
    door, drawer = (
        next(link for link in asset.links.values() if link.motion.type == kind)
        for kind in ("revolute", "prismatic")
    )
    defect(stage, door, drawer, asset)
    stage.Save()
    code, failed, _ = check_command(tmp_path / "robot.usda")
    assert code == 4 and check in failed


def test_an_export_passes_with_its_spec_and_alone(cabinet, tmp_path):
    folder = cabinet[1]
    assert check_command(folder / "robot.usda", "--spec", folder / "spec.json")[:2] == (0, set())
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.json"))
    assert check_command(tmp_path / "robot.usda")[:2] == (0, set())


@pytest.mark.parametrize(("post_x", "failed"), [(-20, set()), (20, {"overlap_in_motion"})])
def test_another_programs_usd_in_centimetres_with_y_up(cabinet, tmp_path, post_x, failed):
    from pxr import Usd, UsdGeom, UsdPhysics

    stage = Usd.Stage.CreateNew(str(path := tmp_path / "barrier.usdc"))
    for name in ("base", "arm"):
        UsdPhysics.RigidBodyAPI.Apply(UsdGeom.Xform.Define(stage, f"/barrier/{name}").GetPrim())

    def solid(kind, name, place, scale=(1, 1, 1), **values):
        shape = kind.Define(stage, f"/barrier/{name}")
        shape.AddTranslateOp().Set(place)
        shape.AddScaleOp().Set(scale)
        for key, value in values.items():
            shape.GetPrim().GetAttribute(key).Set(value)
        UsdPhysics.CollisionAPI.Apply(shape.GetPrim())

    solid(UsdGeom.Cube, "base/slab", (0, 5, 0), (50, 5, 50))
    solid(UsdGeom.Cylinder, "base/post", (post_x, 20, 0), axis="Y", radius=3, height=20)
    solid(UsdGeom.Capsule, "arm/bar", (0, 12.2, 15), axis="Z", radius=2, height=30)
    joint = UsdPhysics.RevoluteJoint.Define(stage, "/barrier/swing")
    joint.CreateBody0Rel().SetTargets(["/barrier/base"])
    joint.CreateBody1Rel().SetTargets(["/barrier/arm"])
    joint.CreateAxisAttr("Y"), joint.CreateLowerLimitAttr(0), joint.CreateUpperLimitAttr(100)
    stage.Save()
    assert check_command(path)[:2] == (4 * bool(failed), failed)
