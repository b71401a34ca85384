"""Revisions, scope, locks, and everything else that keeps the user's work safe."""

from pathlib import Path

import bpy
import pytest
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.keys import LOCK
from design_loop.pipeline.blender.transactions import execution, revisions
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.schemas.errors import LoopError
from support.scenes import changes, done, fingerprint, send

LIFT = {"op": "set", "name": "Box", "property": "location", "value": [0, 0, 1], "mode": "add"}
BLUE = {"op": "set", "kind": "material", "name": "Clay", "property": "base_color", "value": [0, 0, 1]}
RUN = Workspace("run", Path("unused"))


def colour(name):
    material = bpy.data.objects[name].material_slots[0].material
    return material.node_tree.nodes["surface"].inputs[0].default_value[:3]


def test_a_user_edit_makes_a_transaction_stale_but_selecting_does_not(scene):
    revision = done(scene, [LIFT]).revision
    bpy.data.objects["Ball"].select_set(True)
    revision = done(scene, [LIFT], expectedSceneRevision=revision).revision
    bpy.data.objects["Ball"].location.x += 1
    assert send(scene, [LIFT], expectedSceneRevision=revision).error.code == "stale_revision"
    assert revisions.edited_since(scene, revision) == {"Ball"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda ball: ball.modifiers.new("Bevel", "BEVEL"),
        lambda ball: ball.data.materials.append(bpy.data.materials.new("Own")),
        lambda ball: bpy.data.objects.remove(ball),
        lambda ball: bpy.context.collection.objects.link(bpy.data.objects.new("Ball 2", ball.data.copy())),
    ],
)
def test_an_edit_that_changes_relations_is_not_taken_for_an_edit_of_everything(scene, edit):
    revision = done(scene, [LIFT]).revision
    edit(bpy.data.objects["Ball"])
    assert revisions.edited_since(scene, revision) & {"Ball", "Ball 2", "Box", "Camera"} in (
        {"Ball"},
        {"Ball 2"},
    )


def test_a_repeated_request_returns_the_first_reply(scene):
    first = done(scene, [LIFT], requestId="x" * 200)
    assert done(scene, [LIFT], requestId="x" * 200) == first
    assert bpy.data.objects["Box"].location.z == 1.5


@pytest.mark.parametrize(
    ("scope", "command", "code"),
    [
        ({"placement": False}, LIFT, "out_of_scope"),
        ({"objects": ["Ball"]}, LIFT, "out_of_scope"),
        ({"locked": ["Box"]}, LIFT, "locked"),
        ({"locked": ["Hat"]}, LIFT, "locked"),
        ({"materials": False}, BLUE, "out_of_scope"),
        ({"materials": False}, {"op": "material", "name": "Clay"}, "out_of_scope"),
        ({"lights": False}, {"op": "world"}, "out_of_scope"),
        ({"lights": False}, {"op": "light", "name": "L", "type": "SUN", "energy": 1}, "out_of_scope"),
        ({"camera": False}, {"op": "camera", "name": "C"}, "out_of_scope"),
        ({"camera": False}, {"op": "look_at", "object": "Camera", "at": "Box"}, "out_of_scope"),
        ({"shapes": False}, {"op": "delete", "object": "Ball"}, "out_of_scope"),
        ({"shapes": False}, {"op": "duplicate", "object": "Ball", "name": "B"}, "out_of_scope"),
    ],
)
def test_the_scope_binds(scene, scope, command, code):
    assert send(scene, [command], scope=scope).error.code == code
    done(scene, [command])


def test_locks_in_the_scene_bind(scene):
    box = bpy.data.objects["Box"]
    box.lock_location[2] = True
    assert send(scene, [LIFT]).error.code == "locked"
    box.lock_location[2], box[LOCK] = False, True
    assert send(scene, [LIFT]).error.code == "locked"


def test_animated_and_driven_values_are_left_alone(scene):
    bpy.data.objects["Box"].keyframe_insert("location")
    bpy.data.materials["Clay"].node_tree.nodes["surface"].inputs[0].driver_add("default_value")
    assert [send(scene, [command]).error.code for command in (LIFT, BLUE)] == ["protected"] * 2
    done(scene, [{**LIFT, "property": "scale"}])


def test_linked_objects_are_left_alone(scene, tmp_path):
    files.save_copy(scene, tmp_path / "library.blend")
    scene = files.empty_scene()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Box"]
    scene.collection.objects.link(wanted.objects[0])
    assert [send(scene, [command]).error.code for command in (LIFT, BLUE)] == ["protected"] * 2


def test_the_users_objects_are_hidden_not_deleted(scene):
    assert done(scene, [{"op": "delete", "object": "Box"}]).diff.deleted == []
    assert bpy.data.objects["Box"].hide_render and bpy.data.objects["Hat"].hide_viewport


def test_a_material_shared_with_a_locked_object_is_copied_once(scene):
    before = colour("Ball")
    done(scene, [BLUE], scope={"locked": ["Ball"]})
    done(scene, [{**BLUE, "value": [0, 1, 0]}], scope={"locked": ["Ball"]})
    assert (colour("Box"), colour("Ball")) == ((0, 1, 0), before)
    assert len(bpy.data.materials) == 3


def test_a_revert_after_a_restart_brings_back_replaced_materials_and_worlds(scene, tmp_path):
    files.save_copy(scene, tmp_path / "before.blend")
    scene = files.open_blend(tmp_path / "before.blend")
    before = fingerprint()
    done(scene, [{"op": "material", "name": "Clay"}, {"op": "world"}, LIFT], requestId="1")
    files.save_copy(scene, tmp_path / "after.blend")
    execution.rewind(files.open_blend(tmp_path / "after.blend"), 0, RUN)
    assert changes(before) == {}


def test_a_revert_keeps_what_the_user_did_afterwards(scene):
    made = [{"op": "primitive", "shape": "cube", "name": name, "location": [3, 0, 0]} for name in "AB"]
    done(scene, [LIFT, BLUE, *made], requestId="1")
    objects = bpy.data.objects
    objects["Box"].location.z = 7
    objects["B"].name = "Mine"
    objects["Ball"].parent = objects["A"]
    bpy.context.view_layer.update()
    execution.rewind(scene, 0, RUN)
    assert objects["Box"].location.z == 7
    assert colour("Box") != (0, 0, 1)
    assert "A" not in objects and "Mine" in scene.objects
    assert objects["Ball"].matrix_world.translation.x == pytest.approx(3.7)


def test_going_back_past_a_deletion_keeps_the_users_edits(scene, tmp_path):
    made = [
        {"op": "material", "name": "Paint"},
        *({"op": "primitive", "shape": "cube", "name": n, "material": "Paint"} for n in "AB"),
    ]
    done(scene, made, tmp_path, requestId="1")
    bpy.data.meshes["B"].vertices[0].co.x = -9
    done(
        scene,
        [{"op": "material", "name": "Paint", "base_color": [1, 0, 0]}, {"op": "delete", "object": "B"}],
        tmp_path,
        requestId="2",
    )
    bpy.data.objects["A"].location.x = 5
    files.save_copy(scene, tmp_path / "saved.blend")
    execution.rewind(files.open_blend(tmp_path / "saved.blend"), 1, Workspace("run", tmp_path))
    assert (bpy.data.objects["A"].location.x, bpy.context.scene.objects["B"].data.vertices[0].co.x) == (5, -9)
    assert colour("A") == colour("B") == pytest.approx((0.8, 0.8, 0.8))
    assert sorted(bpy.data.materials.keys()) == ["Clay", "Paint", "Stone"]


def test_a_revert_refuses_a_copied_scene(scene):
    done(scene, [LIFT], requestId="1")
    with pytest.raises(LoopError, match="of which this is a copy"):
        execution.rewind(scene.copy(), 0, RUN)


def test_a_collection_instance_can_be_stood_on_and_locked(scene):
    source, table = bpy.data.collections.new("Source"), bpy.data.objects.new("Table", None)
    source.objects.link(bpy.data.objects["Box"])
    table.instance_type, table.instance_collection, table.location = "COLLECTION", source, (4, 0, 1)
    scene.collection.objects.link(table)
    summary = done(
        scene, [{"op": "stand_on", "object": "Ball", "on": "Table"}, {"op": "scene.inspect"}]
    ).summaries[0]
    assert bpy.data.objects["Ball"].location[:] == pytest.approx((3.3, 0, 2.5))
    assert "world_min=[2.8,-0.5,1]" in summary
    assert send(scene, [LIFT], scope={"locked": ["Table"]}).error.code == "locked"


def test_a_saved_edit_raises_the_revision_in_the_file(scene, tmp_path):
    revision = done(scene, [LIFT]).revision
    files.save_copy(scene, tmp_path / "a.blend")
    assert revisions.current(files.open_blend(tmp_path / "a.blend")) == revision
    bpy.data.objects["Ball"].location.x = 3
    bpy.context.view_layer.update()
    bpy.ops.wm.save_mainfile()
    assert revisions.current(files.open_blend(tmp_path / "a.blend")) > revision
