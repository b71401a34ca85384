"""Blender's own tools on the boxes, and what they do to the parts."""

import math

import bpy
import numpy as np
import pytest
from design_loop.pipeline.asset.parts.boxes import box_corners
from design_loop.pipeline.asset.parts.kinematics import motions, posed_corners
from design_loop.pipeline.asset.review import proxy_shapes, tags
from design_loop.pipeline.geometry.transforms import apply
from mathutils import Matrix, Vector


def corners(box):
    bpy.context.view_layer.update()
    return apply(np.array(box.matrix_world), proxy_shapes.CUBE)


def close(a, b, within=3e-5):
    return np.allclose(a, b, atol=within, rtol=0)


def test_the_boxes_start_as_in_the_photo(review):
    for name, wanted in posed_corners(review.given, {"left_door": 61.234567}).items():
        assert close(corners(review.box(name)), wanted)
    door = review.given.named("left_door").joint
    assert close(review.axis("left_door").matrix_world.translation, door.pivot)
    assert close(review.axis("left_door").matrix_world.col[2][:3], door.axis)
    assert review.axis("body") is None and review.scene.camera.data.background_images[0].image.size[0] == 64


def test_sliders_move_the_boxes_within_their_limits_and_change_nothing(review):
    written = (review.folder / "parts.json").stat().st_mtime_ns
    review.box("right_door")["Pose"], review.box("left_drawer")["Pose"] = 9.0, 0.1
    review.synced()
    joints = motions(review.given)
    posed = posed_corners(review.given, {"right_door": joints["right_door"].limits[1], "left_drawer": 0.1})
    assert all(close(corners(review.box(name)), posed[name]) for name in ("right_door", "left_drawer"))
    assert close(
        review.box("left_drawer").id_properties_ui("Pose").as_dict()["max"], joints["left_drawer"].limits[1]
    )
    assert review.approved() == review.given and (review.folder / "parts.json").stat().st_mtime_ns == written


def test_a_move_changes_only_what_it_moved(review):
    review.box("left_door").location.x -= 0.1  # While it is open.
    old, new = review.given.named("left_door"), review.synced().named("left_door")
    assert close(np.subtract(new.world_center, old.world_center), [-0.1, 0, 0])
    assert close(np.subtract(new.joint.pivot, old.joint.pivot), [-0.1, 0, 0])
    assert (new.world_size, new.euler_deg, new.world_center[1:]) == (
        old.world_size,
        old.euler_deg,
        old.world_center[1:],
    )
    assert (new.joint.axis, new.joint.value_in_photo) == (old.joint.axis, old.joint.value_in_photo)
    assert review.typed() == ["left_door"]


@pytest.mark.parametrize("seed", range(4))
def test_boxes_stay_where_they_are_put_in_any_pose(review, seed):
    random = np.random.default_rng(seed)
    review.fields("right_drawer").parent = "left_door"
    review.box("right_drawer")["Pose"] = 0.2
    review.synced()
    put = {}
    for name in ("left_door", "right_drawer", "right_door"):
        box = review.box(name)
        box.location += Vector(random.normal(0, 0.1, 3))
        box.rotation_euler.rotate(Matrix.Rotation(random.normal(), 3, Vector(random.normal(size=3))))
        box.scale *= Vector(random.uniform(0.5, 2, 3))
        put[name] = corners(box)
    parts = review.synced()
    posed = posed_corners(parts, {"left_door": 61.234567, "right_drawer": 0.2})
    assert all(
        close(posed[name], put[name], 1e-4) and close(corners(review.box(name)), put[name], 1e-4)
        for name in put
    )
    door = parts.named("left_door")
    assert np.linalg.norm((box_corners(door)[2] + box_corners(door)[3]) / 2 - door.joint.pivot) < 1e-4
    assert review.synced() == parts


def test_the_arrow_moves_and_turns_the_joint(review):
    axis = review.axis("left_door")
    bpy.context.view_layer.update()
    axis.matrix_world = Matrix.Translation((0.1, -0.3, 0.2)) @ Matrix.Rotation(math.pi / 2, 4, "Y")
    old, new = review.given.named("left_door"), review.approved().named("left_door")
    assert close(new.joint.pivot, [0.1, -0.3, 0.2]) and close(new.joint.axis, [1, 0, 0])
    assert new.model_dump(exclude={"joint"}) == old.model_dump(exclude={"joint"})


def test_edit_mode_and_apply(review):
    review.select(review.box("left_door"))
    bpy.ops.object.transform_apply()
    assert review.synced() == review.given
    for vertex in review.box("body").data.vertices:
        vertex.co.z += 0.5 * (vertex.co.z > 0)
    body = review.synced().root
    assert close(body.world_size[2], 1.5 * 0.9137) and close(body.world_center[2], 0.75 * 0.9137)
    assert review.typed() == ["body"]


@pytest.mark.parametrize("linked", [False, True])
def test_a_mirrored_duplicate_is_a_door_on_the_other_side(review, linked):
    review.select(review.axis("left_door"), review.box("left_door"))
    bpy.ops.object.duplicate(linked=linked)
    bpy.context.object.matrix_world = Matrix.Scale(-1, 4, (1, 0, 0)) @ bpy.context.object.matrix_world
    parts = review.synced()
    old, new = parts.named("left_door"), parts.named("left_door_2")
    assert close(new.world_center, np.multiply(old.world_center, [-1, 1, 1])) and close(
        new.euler_deg, 0, 0.01
    )
    assert close(new.joint.pivot, np.multiply(old.joint.pivot, [-1, 1, 1]))
    assert close(new.joint.axis, np.negative(old.joint.axis))
    assert len(review.scene.objects) == 6 + 5 + 1 and review.typed() == ["left_door_2"]


def test_deleting_renaming_and_parenting(review):
    review.select(review.box("left_drawer"), review.box("left_door"))
    bpy.context.view_layer.update()
    bpy.ops.object.parent_set()
    review.box("right_door").name = "hatch"
    assert review.synced().named("left_drawer").parent == "left_door"
    review.select(review.box("left_door"), review.box("body"), review.axis("hatch"))
    bpy.ops.object.delete()
    parts = review.synced()
    assert {part.name: part.parent for part in parts.parts} == {
        "body": None, "left_drawer": "body", "right_drawer": "body", "hatch": "body"
    }  # fmt: skip
    assert review.box("body") and review.axis("hatch") and not review.axis("left_door")
    assert "cannot be removed" in review.scene[tags.NOTICE]
    assert parts.named("left_drawer") == review.given.named("left_drawer")


@pytest.mark.parametrize("scale", [1e4, 1e30])
def test_an_impossible_box_is_put_back(review, scale):
    before = corners(review.box("left_drawer"))
    review.box("left_drawer").scale.x = scale
    assert review.synced() == review.given and close(corners(review.box("left_drawer")), before)
    assert "left_drawer" in review.scene[tags.NOTICE]


def test_a_flattened_box_keeps_a_thickness(review):
    review.box("left_door").scale.y = 0
    door = review.synced().named("left_door")
    assert door.world_size[1] == 1e-4 and close(door.euler_deg, 0, 0.01)
    assert review.synced().named("left_door") == door


def test_fields_and_viewport_edit_the_same_parts(review):
    review.box("left_drawer").location.z += 0.01  # Not yet taken in when the field is typed.
    review.fields("left_drawer").size[0] = 0.3
    review.fields("left_drawer").part_name = "right_drawer"
    review.box("right_drawer_2").location.x += 0.02
    review.fields("body").mass = 31.5
    old, new = review.given.named("left_drawer"), (parts := review.approved()).named("right_drawer_2")
    assert new.world_size == [0.3, *old.world_size[1:]] and parts.root.physics.mass == 31.5
    assert close(np.subtract(new.world_center, old.world_center), [0.02, 0, 0.01])


def test_a_joint_s_fields(review):
    door = review.fields("left_door")
    door.upper_angle = math.radians(45)
    assert review.synced().named("left_door").joint.limits == [0, 45]
    assert close([review.box("left_door")["Pose"], door.photo_angle], math.radians(45))
    door.upper_angle = 0
    assert "could not move" in review.scene[tags.NOTICE] and close(door.upper_angle, math.radians(45))
    door.axis = (0, 0, 0)
    assert "zero length" in review.scene[tags.NOTICE]
    door.joint_type = "prismatic"
    assert door.upper_travel - door.lower_travel < 1 and review.box("left_door")["Pose"] == 0
    door.joint_type = "fixed"
    assert review.axis("left_door") is None and review.synced().named("left_door").joint is None
    with pytest.raises(TypeError):
        review.fields("left_door").parent = "left_door"


def test_the_buttons(review):
    review.select(review.axis("left_door"))
    bpy.ops.design_loop.flip_joint()
    parts = review.synced()
    assert close(parts.named("left_door").joint.pivot[0], box_corners(parts.named("left_door"))[:, 0].max())
    assert corners(review.box("left_door"))[:, 1].min() < -0.6, "it opens inward"
    bpy.ops.design_loop.add_part()
    assert review.synced().named("part").parent == "left_door" and bpy.context.object == review.box("part")
    bpy.ops.design_loop.remove_part()
    assert review.synced() == parts
    review.select(review.box("body"))
    assert not bpy.ops.design_loop.remove_part.poll()


def test_a_cancelled_drag_of_a_field_is_no_edit(review):
    door = review.fields("right_door")
    door.size[0], door.size[0] = 0.2, door.size[0]
    assert review.synced() != review.given and review.approved() == review.given
