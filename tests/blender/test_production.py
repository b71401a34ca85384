"""Scenes as artists really have them: rigged, linked, mirrored, shared and in other units."""

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import files, space
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.blender.transactions import archive, execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from mathutils import Vector
from PIL import Image
from support.glb import write_glb
from support.scenes import changes, done, fingerprint, send

LIFT = {"op": "set", "name": "Box", "property": "location", "value": [0, 0, 1], "mode": "add"}
BLUE = {"op": "set", "kind": "material", "name": "Clay", "property": "base_color", "value": [0, 0, 1]}
STAND = {"op": "stand_on", "object": "Ball", "on": "Box"}


def thing(name):
    return bpy.data.objects[name]


def points(name):
    return space.points_of(thing(name), bpy.context.evaluated_depsgraph_get())


def constrain(name, kind, target):
    constraint = thing(name).constraints.new(kind)
    constraint.target = thing(target)
    return constraint


def test_a_channel_that_a_constraint_overrides_is_left_alone(scene):
    tracking = constrain("Camera", "TRACK_TO", "Box")
    aim = {"op": "look_at", "object": "Camera", "at": "Ball"}
    assert f'"{tracking.name}"' in send(scene, [aim]).error.message
    done(scene, [LIFT | {"name": "Camera"}])
    tracking.mute = True
    done(scene, [aim])


def drive(name, target):
    variable = thing(name).driver_add("location", 2).driver.variables.new()
    variable.type, variable.targets[0].id = "TRANSFORMS", thing(target)


@pytest.mark.parametrize(
    "tie", [lambda: constrain("Ball", "COPY_LOCATION", "Hat"), lambda: drive("Ball", "Hat")]
)
def test_a_locked_object_is_not_moved_through_what_it_follows(scene, tie):
    tie()
    assert 'carries "Ball"' in send(scene, [LIFT], scope={"locked": ["Ball"]}).error.message
    done(scene, [LIFT])


def on_a_bone():
    bpy.ops.object.armature_add(rotation=(1, 0, 2))
    ball = thing("Ball")
    ball.parent, ball.parent_type, ball.parent_bone = bpy.context.object, "BONE", "Bone"


def mirrored():
    thing("Floor").scale, thing("Ball").parent = (-1, 2, 1), thing("Floor")


CARRIERS = [on_a_bone, mirrored, lambda: constrain("Ball", "CHILD_OF", "Key").inverse_matrix.identity()]


@pytest.mark.parametrize("carry", CARRIERS)
def test_placing_lands_whatever_carries_the_object(scene, carry):
    carry()
    done(scene, [{"op": "delete", "object": "Hat"}, STAND])
    assert points("Ball")[:, 2].min() == pytest.approx(1, abs=1e-4)


def test_placing_that_a_limit_prevents_is_refused(scene):
    limit = thing("Ball").constraints.new("LIMIT_LOCATION")
    limit.use_max_z, limit.max_z = True, 0.6
    assert send(scene, [STAND]).error.code == "protected"


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (1, 3, -0.5)])
def test_a_light_under_a_mirrored_or_stretched_parent_is_aimed_truly(scene, scale):
    thing("Floor").scale, thing("Key").parent = scale, thing("Floor")
    done(scene, [{"op": "look_at", "object": "Key", "at": [1, 2, 0]}])
    matrix = thing("Key").matrix_world
    assert (-matrix.col[2].xyz).angle(Vector((1, 2, 0)) - matrix.translation) < 1e-3


def test_freeing_a_child_keeps_a_mirror_and_refuses_to_lose_a_shear(scene):
    free = {"op": "parent", "object": "Hat"}
    thing("Hat").rotation_euler, thing("Box").scale = (0.3, 0.4, 0.5), (1, 1, 3)
    assert "would change its shape" in send(scene, [free]).error.message
    thing("Box").scale = (-2, 2, 2)
    before = points("Hat")
    done(scene, [free])
    assert points("Hat") == pytest.approx(before, abs=1e-5)


def bind_camera(scene):
    scene.timeline_markers.new("Shot").camera = scene.camera


def node_input(data, node):
    return data.node_tree.nodes[node].inputs[1]


@pytest.mark.parametrize(
    ("animate", "command"),
    [
        (lambda s: node_input(bpy.data.materials["Clay"], "surface").keyframe_insert("default_value"), {"op": "material", "name": "Clay"}),
        (lambda s: node_input(s.world, "background").driver_add("default_value"), {"op": "world"}),
        (lambda s: s.view_settings.keyframe_insert("exposure"), {"op": "set", "kind": "scene", "property": "exposure", "value": 1}),
        (lambda s: thing("Ball").driver_add("hide_viewport"), {"op": "delete", "object": "Ball"}),
        (lambda s: thing("Key").data.keyframe_insert("energy"), {"op": "set", "name": "Key", "property": "light.energy", "value": 1}),
        (bind_camera, {"op": "camera", "name": "Other"}),
    ],
)  # fmt: skip
def test_no_animation_is_set_aside(scene, animate, command):
    animate(scene)
    assert send(scene, [command]).error.code == "protected"


def test_a_material_that_a_locked_object_gets_from_geometry_nodes_is_copied(scene):
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    tree.nodes.new("GeometryNodeSetMaterial").inputs["Material"].default_value = clay = bpy.data.materials[
        "Clay"
    ]
    thing("Floor").modifiers.new("Scatter", "NODES").node_group = tree
    done(scene, [BLUE], scope={"locked": ["Floor"]})
    assert clay.node_tree.nodes["surface"].inputs[0].default_value[2] == pytest.approx(0.1)
    assert thing("Box").active_material != clay


def test_a_shared_mesh_changes_for_no_locked_object(scene, tmp_path):
    thing("Ball").data = thing("Box").data
    before, scope = fingerprint(), {"locked": ["Ball"]}
    assert (
        send(scene, [{"op": "shape_key", "object": "Box", "name": "A"}], scope=scope).error.code
        == "protected"
    )
    done(
        scene,
        [{"op": "assign", "material": "Stone", "objects": ["Box"]}],
        tmp_path,
        scope=scope,
        requestId="1",
    )
    assert [thing(name).active_material.name for name in ("Box", "Ball")] == ["Stone", "Clay"]
    execution.rewind(scene, 0, Workspace("run", tmp_path))
    assert changes(before) == {}


def test_links_and_overrides_are_left_alone_and_a_local_namesake_is_not(scene, tmp_path):
    files.save_copy(scene, library := tmp_path / "library.blend")
    thing("Ball").name = "Orb"
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Box", "Ball"]
    box, ball = wanted.objects
    scene.collection.objects.link(box)
    scene.collection.objects.link(ball.override_create())
    thing("Floor").data = ball.data
    before = fingerprint()
    assert send(scene, [LIFT | {"name": "Ball"}]).error.code == "protected"
    assert send(scene, [{"op": "shape_key", "object": "Floor", "name": "A"}]).error.code == "protected"
    copy = {"op": "duplicate", "object": "Ball", "name": "Copy", "location": [0, 0, 3]}
    done(
        scene,
        [LIFT, copy, {"op": "assign", "material": "Stone", "objects": ["Floor"]}],
        tmp_path,
        requestId="1",
    )
    assert (thing(("Box", None)).location.z, box.location.z) == (1.5, 0.5)
    assert ball.data.materials[0].library
    done(scene, [LIFT | {"name": "Copy"}, {"op": "delete", "object": "Copy"}], tmp_path, requestId="2")
    assert execution.rewind(scene, 1, Workspace("run", tmp_path)) == []
    assert thing("Copy").data == ball.data
    assert execution.rewind(scene, 0, Workspace("run", tmp_path)) == []
    assert changes(before) == {}


def test_in_a_scene_in_millimetres_the_summary_says_so_and_a_new_camera_sees_far_enough(scene):
    scene.unit_settings.scale_length = 0.001
    reply = done(scene, [{"op": "camera", "name": "Far", "location": [0, -5000, 0]}, {"op": "scene.inspect"}])
    assert "scene units of 0.001 m" in reply.summaries[0]
    assert thing("Far").data.clip_end > 50_000


def test_nothing_is_found_by_a_name_that_a_translated_blender_would_change(scene):
    for data in (*bpy.data.materials, scene.world):
        for node in data.node_tree.nodes:
            node.name = f"ノード{len(node.bl_idname)}"
    plain = np.array(capture.render(scene, (16, 12)))
    next(image for image in bpy.data.images if image.type == "RENDER_RESULT").name = "レンダー結果"
    bpy.data.images.new("Render Result", 4, 4)
    assert (np.array(capture.render(scene, (16, 12))) == plain).all()
    reply = done(scene, [BLUE, {"op": "set", "kind": "world", "property": "strength", "value": 2}])
    assert [change.after for change in reply.diff.changed] == [[0, 0, 1], 2]


def test_a_name_is_found_however_its_accents_are_stored(scene):
    thing("Box").name = "Tu\u0308r"
    assert done(scene, [LIFT | {"name": "T\u00fcr"}]).diff.changed[0].after == [-0.7, 0, 1.5]


def test_a_scene_that_is_heavy_already_can_still_be_worked_on(scene):
    for name in "xy":
        thing("Ball").modifiers.new(name, "ARRAY").count = 400
    # Nothing is evaluated in an excluded collection, so the test stays quick.
    bpy.context.view_layer.layer_collection.children["Props"].exclude = True
    done(scene, [{"op": "set", "name": "Ball", "property": "modifier.x.count", "value": 399}])


def test_a_file_with_missing_textures_and_libraries_is_copied_and_opened(scene, tmp_path):
    files.save_copy(scene, library := tmp_path / "library.blend")
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Ball"]
    scene.collection.objects.link(wanted.objects[0])
    library.unlink()
    Image.new("RGB", (4, 4)).save(texture := tmp_path / "wood.png")
    node = bpy.data.materials["Clay"].node_tree.nodes.new("ShaderNodeTexImage")
    node.image, bpy.data.use_autopack = bpy.data.images.load(str(texture)), True
    texture.unlink()
    files.save_mirror(scene, tmp_path / "copy.blend")
    scene = files.open_mirror(tmp_path / "copy.blend")
    assert 'object "Box"' in done(scene, [LIFT, {"op": "scene.inspect"}]).summaries[0]


@pytest.mark.parametrize("mode", ["EDIT", "SCULPT"])
def test_a_file_saved_in_another_mode_opens(scene, tmp_path, mode):
    bpy.context.view_layer.objects.active = thing("Box")
    bpy.ops.object.mode_set(mode=mode)
    thing("Box").hide_viewport = True
    files.save_copy(scene, tmp_path / "copy.blend")
    done(files.open_blend(tmp_path / "copy.blend"), [LIFT])
    assert bpy.context.mode == "OBJECT"


def test_a_prop_is_imported_while_a_linked_collection_is_active(scene, tmp_path):
    files.save_copy(scene, library := tmp_path / "library.blend")
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.collections = ["Props"]
    scene.collection.children.link(wanted.collections[0])
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children[1]
    write_glb(tmp_path / "prop.glb")
    assert len(done(scene, [{"op": "import", "name": "A", "file": "prop.glb"}], tmp_path).diff.created) == 2
    assert layer.active_layer_collection.collection.library


def test_every_type_of_object_is_handled_or_refused_and_leaves_no_trace(scene, tmp_path):
    kinds = [
        "CURVE",
        "SURFACE",
        "META",
        "FONT",
        "CURVES",
        "VOLUME",
        "ARMATURE",
        "LATTICE",
        "LIGHT_PROBE",
        "SPEAKER",
    ]
    for kind in kinds:
        bpy.ops.object.add(type=kind)
        bpy.context.object.name = kind
    before, blocks = fingerprint(), archive.all_blocks()
    for kind in kinds:
        commands = [
            {"op": "duplicate", "object": kind, "name": "Copy"},
            {"op": "delete", "object": "Copy"},
            {"op": "assign", "material": "Clay", "objects": [kind]},
            {"op": "modifier", "object": kind, "type": "ARRAY"},
            {"op": "geometry_nodes", "object": kind, "name": "Nodes"},
            STAND | {"object": kind},
            {"op": "delete", "object": kind},
        ]
        errors = [send(scene, [c], tmp_path, requestId=f"{kind}{n}").error for n, c in enumerate(commands)]
        assert {error.code for error in errors if error} <= {"bad_value"}
    assert f"{len(scene.objects)} objects" in done(scene, [{"op": "scene.inspect"}]).summaries[0]
    assert execution.rewind(scene, 0, Workspace("run", tmp_path)) == []
    assert (changes(before), archive.all_blocks()) == ({}, blocks)
