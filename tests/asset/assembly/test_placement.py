"""For any tree, every part ends up in the box that was asked for, as Blender evaluates it."""

import bpy
import numpy as np
import pytest
from asset.objects import built, part, tree
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.parts.boxes import box_frame
from design_loop.pipeline.asset.parts.kinematics import forward_kinematics
from design_loop.pipeline.asset.shapes.imported_meshes import ImportedMesh
from design_loop.pipeline.blender.asset.rig import build_rig
from design_loop.pipeline.blender.files import save_copy
from design_loop.pipeline.geometry.boxes import aabb, centered_box
from design_loop.pipeline.geometry.transforms import apply, euler, quaternion, rigid, rotation
from mathutils import Euler

KINDS = ["box", "cylinder", "sphere", "panel", "drawer", "rack", "drum", "knob", "handle", "shade", "body"]
JOINTS = ["fixed", "revolute", "prismatic", "continuous", "planar", "floating"]


def random_tree(chance):
    parts = []
    for index in range(chance.integers(2, 8)):
        parts.append(
            part(
                f"p{index}" if index else "body",
                np.exp(chance.uniform(-4, 0.5, 3)).tolist(),
                chance.uniform(-1, 1, 3).tolist(),
                str(chance.choice(JOINTS)),
                parts[chance.integers(index)]["name"] if index else None,
                euler_deg=chance.uniform(-180, 180, 3).tolist(),
                shape={"kind": str(chance.choice(KINDS)), "handle": "none"},
            )
        )
    return tree("thing", *parts)


def world_points(rig, name):
    one = bpy.data.objects[rig.objects[name]]
    return apply(np.array(one.matrix_world), [vertex.co for vertex in one.data.vertices])


@pytest.fixture(autouse=True)
def empty_file():
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.mark.parametrize("seed", range(30))
def test_world_boxes_are_exact_at_rest_and_posed(seed):
    chance = np.random.default_rng(seed)
    parts = random_tree(chance)
    meshes = {}
    if seed % 3 == 0:
        odd = rigid(np.diag(np.exp(chance.uniform(-4, 4)) * chance.uniform(0.5, 2, 3)), chance.normal(size=3))
        meshes["body"] = ImportedMesh([v.moved(odd) for v in built("template/box").root.visuals])
    asset = build_asset(parts, meshes, settle=False)
    rig = build_rig(asset)
    for pose in ({}, {name: chance.uniform(*joint.limits) for name, joint in asset.joints.items()}):
        rig.pose(pose)
        moved = forward_kinematics(asset.joints, pose)
        for asked in parts.parts:
            wanted = rigid(np.array(Euler(np.radians(asked.euler_deg)).to_matrix()), asked.world_center)
            found = aabb(apply(np.linalg.inv(moved[asked.name] @ wanted), world_points(rig, asked.name)))
            assert np.abs(found - centered_box(asked.world_size)).max() < 1e-4, asked.shape.kind


@pytest.mark.parametrize("seed", range(8))
def test_settling_any_tree_is_repeatable_and_leaves_locked_parts(seed):
    parts = random_tree(np.random.default_rng(100 + seed))
    for one in parts.parts:
        one.world_center, one.locked = [x / 10 for x in one.world_center], one is parts.parts[1]
    first, second = build_asset(parts), build_asset(parts)
    assert first.parts == second.parts
    assert np.allclose(box_frame(first.parts.parts[1]), box_frame(parts.parts[1]))
    assert first.parts.parts[1].world_size == parts.parts[1].world_size


@pytest.mark.parametrize("angles", [(10, 20, 30), (170, -80, -120), (25, 90, 0), (180, 0, 0), (0, 0, 180)])
def test_rotations_convert_as_blender_does(angles):
    matrix, theirs = rotation(angles), Euler(np.radians(angles))
    assert np.allclose(rotation(euler(matrix)), theirs.to_matrix(), atol=1e-6)
    assert abs(quaternion(matrix) @ np.array(theirs.to_quaternion())) == pytest.approx(1)


def test_a_saved_rig_stops_at_its_limits(tmp_path):
    asset = built("template/cabinet")
    rig = build_rig(asset, collection="Cabinet")
    save_copy(bpy.context.scene, tmp_path / "assembled.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "assembled.blend"))
    assert {one.name for one in bpy.data.collections["Cabinet"].objects} == set(asset.links)
    assert all(image.packed_file and image.size[0] == 512 for image in bpy.data.images)
    for name, too_far in (("left_door", 150), ("left_door", -40), ("right_drawer", 2), ("right_drawer", -1)):
        rig.pose({name: float(np.clip(too_far, *asset.joints[name].limits))})
        at_limit = world_points(rig, name)
        rig.pose({name: too_far})
        assert np.allclose(world_points(rig, name), at_limit, atol=1e-5)
    door = bpy.data.objects["left_door"]
    assert (list(door.lock_rotation), list(door.lock_location)) == ([True, True, False], [True] * 3)
    assert not any(mesh.validate() for mesh in bpy.data.meshes)
