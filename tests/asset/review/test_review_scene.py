"""The review's scene through undo, saving, edits of the file, and its end."""

import bpy
import pytest
from design_loop.pipeline.asset.review import proxies
from design_loop.schemas.errors import InputError

KINDS = ("scenes", "collections", "objects", "meshes", "curves", "cameras", "materials", "images", "worlds")


def data():
    return {(kind, one.name) for kind in KINDS for one in getattr(bpy.data, kind)}


def test_it_leaves_nothing_behind_and_loses_nothing_of_the_user_s(closed):
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.name, bpy.context.scene.unit_settings.scale_length = "body (part)", 0.01
    before = data()
    closed.open()
    assert closed.box("body").scale.z == pytest.approx(0.9137) and len(bpy.data.scenes["Scene"].objects) == 1
    bpy.data.scenes["Scene"].name = "Kitchen"
    closed.select(closed.box("left_door"), closed.axis("left_door"))
    bpy.ops.object.duplicate()
    closed.synced()
    bpy.ops.object.delete()
    bpy.ops.object.empty_add()
    assert closed.approved() == closed.given
    assert data() == before - {("scenes", "Scene")} | {("scenes", "Kitchen"), ("objects", "Empty")}
    assert set(bpy.context.scene.objects.keys()) == {"body (part)", "Empty"}


def test_undo_and_redo_bring_back_every_digit(review):
    """Each edit is taken in after its undo step, as in a window."""
    edits = [
        lambda: setattr(review.axis("right_door").location, "y", -0.5),
        lambda: setattr(review.box("left_door").scale, "x", 0.2),
        lambda: bpy.data.objects.remove(review.box("left_drawer")),
    ]
    bpy.ops.ed.undo_push()
    stages = [review.synced()]
    for edit in edits:
        edit()
        bpy.ops.ed.undo_push()
        assert review.synced() != stages[-1]
        stages.append(review.synced())
    for stage in stages[-2::-1]:
        bpy.ops.ed.undo()
        assert review.synced() == stage
    for stage in stages[1:]:
        bpy.ops.ed.redo()
        assert review.synced() == stage


def test_it_survives_saving_and_loading(review, tmp_path):
    review.box("left_drawer")["Pose"] = 0.2
    review.synced()
    review.box("left_door").location.z += 0.01
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    review.open()
    assert review.box("left_drawer")["Pose"] == 0.2 and review.typed() == ["left_door"]
    assert [scene.name for scene in bpy.data.scenes] == ["Scene"] and not bpy.data.images


@pytest.mark.parametrize("reopened", [False, True])
def test_edits_of_the_file_meanwhile_are_kept_too(review, reopened):
    review.fields("left_door").size[2] = 0.5
    review.fields("left_drawer").part_name = "bin"
    outside = review.given.model_copy(deep=True)
    outside.named("left_door").description, outside.named("right_door").world_size[0] = "Oak", 0.3
    outside.parts.append(
        outside.named("left_drawer").model_copy(update={"name": "tray", "parent": "left_drawer"})
    )
    outside.parts.remove(outside.named("right_drawer"))
    outside.write(review.folder / "parts.json")
    if reopened:
        review.open()
        assert review.box("tray") and not review.box("right_drawer")
    parts = review.approved()
    assert {part.name for part in parts.children("body")} == {"left_door", "right_door", "bin", "tray"}
    door = parts.named("left_door")
    assert (door.world_size[2], door.description, parts.named("right_door").world_size[0]) == (
        0.5,
        "Oak",
        0.3,
    )


def test_a_broken_file_costs_no_edits(review):
    review.fields("left_door").size[2] = 0.5
    (review.folder / "parts.json").write_text("{")
    with pytest.raises(InputError, match="not valid JSON"):
        review.approved()
    assert proxies.current(review.scene)[0].named("left_door").world_size[2] == 0.5


def test_a_review_that_undo_brings_back_is_approved_as_it_is_shown(review):
    bpy.ops.ed.undo_push()
    review.fields("left_door").size[2] = 0.5
    bpy.ops.ed.undo_push()
    assert review.typed() == ["left_door"]
    bpy.ops.ed.undo_push()
    for _ in range(2):
        bpy.ops.ed.undo()
    assert review.approved() == review.given
