"""Good assets pass the joint checks, and each planted defect fails the check that is meant for it."""

from dataclasses import replace

import numpy as np
import pytest
from asset.objects import (
    BENCHMARK,
    GUESS_NAMES,
    TEMPLATE_NAMES,
    built,
    cupboard,
    failures,
    part,
    parts_of,
    piece,
)
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.checks.joints import check_joints
from design_loop.pipeline.asset.parts.boxes import box_corners
from design_loop.pipeline.asset.parts.edits import scaled_to_height
from design_loop.pipeline.asset.parts.templates import template
from design_loop.pipeline.geometry.boxes import centered_box
from design_loop.pipeline.geometry.convex import cuboid, hull, penetration_depth, split
from design_loop.pipeline.geometry.meshes import moments
from design_loop.pipeline.geometry.transforms import rigid, rotation
from design_loop.schemas.errors import InputError
from design_loop.schemas.parts import Physics


@pytest.mark.parametrize("key", [*TEMPLATE_NAMES, *GUESS_NAMES, *BENCHMARK])
def test_nothing_overlaps_and_everything_opens(key):
    asset = built(key)
    checks = check_joints(asset)
    assert [check.detail for check in checks if not check.passed] == []
    assert max(check.value for check in checks if check.check.startswith("overlap")) <= 2
    for given in parts_of(key).parts[1:]:
        joint, final = asset.joints[given.name], asset.parts.named(given.name)
        assert joint.type == given.joint_type
        if joint.type == "revolute" and given.name.endswith(("door", "lid")):
            assert abs(joint.opened) >= 80
        if given.name.endswith(("drawer", "rack")):
            assert abs(joint.opened) >= final.world_size[1] / 2


@pytest.mark.parametrize(
    "key", ["template/cabinet", "template/dishwasher", "template/washing_machine", *BENCHMARK]
)
def test_a_few_millimetres_of_error_are_settled(key):
    parts, chance = parts_of(key), np.random.default_rng(1)
    for one in parts.parts[1:]:
        one.world_size = (one.world_size + chance.uniform(-0.005, 0.005, 3)).tolist()
        one.world_center = (one.world_center + chance.uniform(-0.005, 0.005, 3)).tolist()
    asset = build_asset(parts)
    assert failures(asset) == {}
    assert asset.notes


def test_a_rough_guess_fails_until_it_is_settled():
    failed = failures(build_asset(parts_of("guess/rough_wardrobe"), settle=False))
    assert {"overlap_at_rest", "overlap_in_motion", "attached"} <= {check for check, _ in failed}


def test_a_rack_that_pokes_through_its_door_is_shortened():
    asset = build_asset(cupboard(part("rack", [0.5, 0.44, 0.1], [0, -0.01, 0.3], "prismatic")))
    assert failures(asset) == {}
    rack = asset.parts.named("rack")
    assert rack.world_center[1] - rack.world_size[1] / 2 > -0.2


def test_a_door_hinged_through_its_middle_fails():
    asset = build_asset(cupboard(joint={"axis": [0, 0, 1], "pivot": [0, -0.211, 0.3], "limits": [0, 90]}))
    assert {("opening", "door"), ("swings_clear", "door")} & set(failures(asset))


def test_a_middle_hinge_fails_even_where_the_door_touches_nothing():
    parts = cupboard(joint={"axis": [0, 0, 1], "pivot": [0, -0.211, 0.3], "limits": [0, 90]})
    parts.parts[1].world_size = [0.3, 0.02, 0.3]
    asset = build_asset(parts, settle=False)
    asset.root.colliders = asset.root.colliders[:1]
    assert ("swings_clear", "door") in failures(asset)


def test_a_door_that_opens_inward_fails_if_locked_and_is_turned_round_if_not():
    inward = {"axis": [0, 0, 1], "pivot": [-0.25, -0.201, 0.3], "limits": [0, 90], "value_in_photo": 30}
    failed = failures(build_asset(cupboard(joint=inward, locked=True)))
    assert set(failed) == {(check, "door") for check in ("overlap_in_motion", "opening", "swings_clear")}
    asset = build_asset(cupboard(joint=inward))
    assert failures(asset) == {}
    assert (asset.joints["door"].limits, asset.joints["door"].value_in_photo) == ((-90, 0), -30)


def test_a_drawer_wider_than_its_opening_fails():
    asset = build_asset(template("cabinet"))
    drawer = asset.links["left_drawer"]
    drawer.colliders = [
        solid.moved(rigid(offset=[x, 0, 0])) for solid in drawer.colliders for x in (-0.007, 0.001)
    ]
    failed = failures(asset)
    assert '"body" and "left_drawer" overlap by 4.0 mm' in failed["overlap_at_rest", asset.parts.object]
    assert ("overlap_in_motion", "left_drawer") in failed


def test_a_drawer_that_hardly_opens_fails():
    parts = template("cabinet")
    drawer = parts.named("left_drawer")
    drawer.joint.limits, drawer.locked = [0, 0.2], True
    assert set(failures(build_asset(parts))) == {("opening", "left_drawer")}


def test_a_floating_handle_fails_as_a_part_and_as_a_piece():
    handle = part("handle", [0.02, 0.03, 0.15], [0.2, -0.3, 0.3], parent="door")
    assert set(failures(build_asset(cupboard(handle)))) == {("attached", "handle")}
    bar = piece("sweep", radius=0.005, path=[[0, -0.08, -0.1], [0, -0.08, 0.1]])
    assert "A piece of" in failures(build_asset(cupboard(shape={"pieces": [bar]})))["attached", "door"]


def test_doors_that_only_meet_when_both_are_open_fail_the_mixed_poses():
    asset = build_asset(parts_of("guess/four_door_sideboard"))
    for name in ("door_1", "door_2"):
        asset.links[name].motion = replace(asset.joints[name], limits=(0, 110))
    assert set(failures(asset)) == {("overlap_in_mixed_poses", "sideboard")}


def test_a_rack_is_swept_with_its_door_open_and_fails_if_that_is_not_enough():
    asset = build_asset(template("dishwasher"))
    asset.links["door"].motion = replace(asset.joints["door"], limits=(0, 30))
    assert '"door"' in failures(asset)["overlap_in_motion", "lower_rack"]


@pytest.mark.parametrize(
    ("key", "point"),
    [
        ("template/cabinet", [-0.2, 0, 0.25]),
        ("template/cabinet", [0.2, 0, 0.78]),
        ("template/washing_machine", [0, -0.28, 0.42]),
        ("guess/pedal_bin", [0, 0, 0.2]),
    ],
)
def test_colliders_leave_cavities_open(key, point):
    probe = cuboid(centered_box([0.08] * 3) + point)
    links = [link for name, link in built(key).links.items() if name != "door"]
    assert max(penetration_depth(probe, solid) for link in links for solid in link.colliders) < 0


def test_mass_is_as_given_and_inertia_is_that_of_the_shape():
    parts = cupboard(shape={"handle": "none"}, physics={"mass": 3})
    inertial = build_asset(parts).links["door"].inertial
    squares = np.square(parts.parts[1].world_size)
    assert inertial.mass == 3
    assert np.allclose(inertial.tensor, np.diag(3 * (squares.sum() - squares) / 12), atol=2e-4)
    parts.parts[1].physics = Physics(density=1000)
    assert build_asset(parts).links["door"].inertial.mass == pytest.approx(1000 * 0.5 * 0.02 * 0.59)


def test_cutting_a_hull_keeps_its_volume():
    solid = hull(np.random.default_rng(0).normal(size=(20, 3)))
    inside, outside = split(solid, centered_box([1, 0.7, 9]), rigid(rotation([20, 30, 40])))
    volumes = [moments(one.points, one.triangles)[0] for one in (solid, inside, *outside)]
    assert min(volumes) > 0
    assert sum(volumes[1:]) == pytest.approx(volumes[0], rel=1e-3)


def test_a_slanted_part_lies_between_its_ends():
    ends = [[0.1, 0.2, 0.3], [-0.2, 0.4, 0.1]]
    arm = cupboard(part("arm", [0.02, 0.02, 1], [0, 0, 0], ends=ends)).named("arm")
    corners = box_corners(arm)
    assert np.array([corners[0::2].mean(0), corners[1::2].mean(0)]) == pytest.approx(np.array(ends), abs=1e-6)
    with pytest.raises(InputError, match="zero or negative size"):
        cupboard(part("arm", [0.02, 0.02, 1], [0, 0, 0], ends=[ends[0], ends[0]]))


@pytest.mark.parametrize("name", ["task_lamp", "swivel_lamp", "stove_kettle", "tap"])
def test_the_height_is_that_of_the_shapes_rather_than_their_boxes(name):
    asset = build_asset(scaled_to_height(parts_of(f"guess/{name}"), 0.5), settle=False)
    assert np.ptp(asset.bounds[:, 2]) == pytest.approx(0.5, abs=0.004)


def test_arms_keep_a_useful_range_and_blades_stop_at_each_other():
    lamp, blade = built("guess/task_lamp"), built("guess/scissors").joints["upper_blade"]
    assert "shade: joined to upper_arm by a bracket." in lamp.notes
    assert all(np.ptp(joint.limits) > 60 for joint in lamp.joints.values() if joint.moves)
    assert (blade.limits, blade.value_in_photo) == ((-60, 0), -25)
