"""Layer 4 on scenes: support, UVs, stretch and renders."""

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import rna
from design_loop.pipeline.blender.audit.renders import check_screenshot, check_view
from design_loop.pipeline.blender.audit.scenes import check_scene
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.checks.pictures import check_render
from support.planted import add, failing
from support.scenes import changes, done, fingerprint, studio


def box(name, size, location, **more):
    return {"op": "primitive", "shape": "cube", "name": name, "size": size, "location": location, **more}


def afloat(scene):
    checks = check_scene(scene)
    return {c.subject: (c.effect, round(c.value)) for c in checks if c.check == "supported" and not c.passed}


def test_a_floating_handle_and_a_hovering_stack_are_named_with_their_gaps():
    scene = studio()
    stack = [box("Tray", [0.4, 0.4, 0.1], [2, 0, 0.15]), box("Cup", [0.1] * 3, [2, 0, 0.25])]
    done(scene, [box("Handle", [0.2, 0.02, 0.02], [-0.7, -0.54, 0.5]), *stack])
    assert afloat(scene) == {"Handle": ("gate", 30), "Tray": ("gate", 100)}
    scene.objects["Handle"].location.y += 0.03
    for name in ("Tray", "Cup"):
        scene.objects[name].location.z -= 0.1
    assert afloat(scene) == {}


def test_crossed_planks_touch_though_no_vertex_is_near_the_other(scene):
    done(scene, [box("Low", [2, 0.1, 0.1], [0, 0, 0.05]), box("High", [0.1, 2, 0.1], [0, 0, 0.15])])
    assert afloat(scene) == {}
    scene.objects["High"].location.z += 0.05
    assert set(afloat(scene)) == {"High"}


def test_what_hangs_in_the_air_on_purpose_does_not_gate():
    scene = studio()
    done(
        scene,
        [
            {"op": "material", "name": "Glow", "emission_strength": 5},
            box("Lantern", [0.5] * 3, [2, 0, 1], material="Glow"),
            box("Bird", [0.5] * 3, [3, 0, 1]),
            box("Ghost", [0.5] * 3, [4, 0, 1]),
            box("Speck", [0.1] * 3, [5, 0, 3]),
        ],
    )
    assert afloat(scene) == {"Ghost": ("gate", 750), "Speck": ("warning", 2950)}
    done(scene, [{"op": "collection", "name": "Airborne", "objects": ["Ghost", "Speck"]}])
    assert afloat(scene) == {}


def test_a_buried_object_is_held_but_not_one_adrift_in_a_room():
    scene = studio()
    done(scene, [box("Core", [0.1] * 3, [-0.7, 0, 0.5]), box("Stool", [0.5] * 3, [2, 0, 0.75])])
    done(scene, [box("Room", [20, 20, 5], [0, 0, 2.5])])
    assert set(afloat(scene)) == {"Stool"}


def painted(obj):
    obj.data.materials.append(material := bpy.data.materials.new("Painted"))
    tree = rna.empty_tree(material)
    node, output = (tree.nodes.new(kind) for kind in ("ShaderNodeTexImage", "ShaderNodeOutputMaterial"))
    node.image = bpy.data.images.new("Paint", 64, 64)
    tree.links.new(node.outputs[0], output.inputs[0])
    return obj


def test_uvs_are_weighed_by_area_and_only_under_a_texture(scene):
    beam = add("cube")
    beam.scale.z = 10
    assert "uv_distortion" not in {check.check for check in check_scene(scene)}
    painted(beam)
    found = failing(check_scene(scene))["uv_distortion"]
    assert (found.value, len(found.elements.indices)) == (pytest.approx(40 / 42, abs=1e-3), 4)
    beam.scale.z = 1
    bevel = beam.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments = 0.02, 4
    bpy.ops.object.modifier_apply(modifier="Bevel")
    for face in beam.data.polygons:
        for corner in face.loop_indices if face.area < 1 else ():
            beam.data.uv_layers[0].uv[corner].vector = 0, 0
    (found,) = [check for check in check_scene(scene) if check.check == "uv_distortion"]
    assert found.passed and 0.01 < found.value < 0.1
    beam.data.uv_layers.remove(beam.data.uv_layers[0])
    beam.data.update()
    assert "no UVs" in failing(check_scene(scene))["uv_distortion"].detail


def test_a_shape_key_is_tried_at_the_end_of_its_range(scene):
    obj = add("uv_sphere")
    obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Swell")
    key.value = 0
    key.data.foreach_set("co", (rna.array(key.data, "co", np.float32, 3) * [4, 4, 5]).ravel())
    assert [check.passed for check in check_scene(scene) if check.check == "stretch"] == [True]
    key.data[100].co.x += 5
    assert '"Swell" at 1' in failing(check_scene(scene))["stretch"].detail


def test_a_stray_weight_shows_when_the_bones_bend_and_the_pose_is_put_back(scene):
    strip = add("grid", x_subdivisions=4, y_subdivisions=40, size=1)
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    rig.data.edit_bones[0].head, rig.data.edit_bones[0].tail = (0, 0, 0), (0, 0.5, 0)
    body = rig.data.edit_bones.new("Body")
    body.head, body.tail = (0, -0.5, 0), (0, 0, 0)
    rig.data.edit_bones["Bone"].parent = body
    bpy.ops.object.mode_set(mode="OBJECT")
    strip.modifiers.new("Rig", "ARMATURE").object = rig
    strip.modifiers.new("Smooth", "SUBSURF")
    group, others = (strip.vertex_groups.new(name=name) for name in ("Bone", "Body"))
    for vertex in strip.data.vertices:
        group.add([vertex.index], weight := min(max(0.5 + 4 * vertex.co.y, 0), 1), "REPLACE")
        others.add([vertex.index], 1 - weight, "REPLACE")
    before = fingerprint()
    assert [check.passed for check in check_scene(scene) if check.check == "stretch"] == [True]
    assert changes(before) == {}
    group.add([7], 1, "REPLACE")
    found = failing(check_scene(scene))["stretch"]
    assert all(7 in strip.data.edges[index].vertices for index in found.elements.indices)
    rig.pose.bones["Bone"].keyframe_insert("location", frame=1)
    rig.pose.bones["Bone"].location.z = 3
    rig.pose.bones["Bone"].keyframe_insert("location", frame=9)
    scene.frame_set(1)
    assert "at frame 9" in failing(check_scene(scene))["stretch"].detail and scene.frame_current == 1


def speckled(seed):
    pixels, random = np.full((60, 80, 3), 0.2), np.random.default_rng(seed)
    pixels[random.integers(0, 60, 20), random.integers(0, 80, 20)] = 1
    return pixels


def test_black_and_broken_pixels_fail_and_specks_only_if_they_move():
    grey, black = np.full((60, 80, 3), 0.2), np.zeros((60, 80, 3))
    assert not failing(check_render(grey, grey, lambda: pytest.fail("no second render is needed")))
    assert set(failing(check_render(black, grey))) == {"not_black"}
    assert not failing(check_render(black, black))
    grey[3, 4, 1] = np.nan
    assert set(failing(check_render(grey))) == {"finite_pixels"}
    assert set(failing(check_render(speckled(0), None, lambda: speckled(1)))) == {"no_fireflies"}
    assert not failing(check_render(speckled(0), None, lambda: speckled(0)))


def test_real_renders_tell_sparks_from_noise_and_darkness():
    scene = studio()
    scene.cycles.use_denoising, scene.cycles.samples = False, 16
    spark = {"op": "primitive", "shape": "icosphere", "name": "Spark", "size": [0.02] * 3, "segments": 4}
    done(
        scene,
        [
            {"op": "material", "name": "Glow", "emission_strength": 40},
            spark | {"location": [-1.5, 0, 1.7], "material": "Glow"},
            {"op": "array", "object": "Spark", "count": 20, "offset": [0.15, 0, 0]},
        ],
    )
    scene.objects["Key"].data.energy = 30
    before = fingerprint()
    assert [check.passed for check in check_view(scene)] == [True] * 3
    assert changes(before) == {} and not scene.cycles.use_denoising
    glow = bpy.data.materials["Glow"]
    glow.cycles.emission_sampling = "NONE"
    next(n for n in glow.node_tree.nodes if n.type == "BSDF_PRINCIPLED").inputs[
        "Emission Strength"
    ].default_value = 2e4
    scene.cycles.sample_clamp_indirect = 0
    assert set(failing(check_view(scene))) == {"no_fireflies"}
    scene.camera.location = scene.objects["Box"].location + scene.camera.location * 0.01
    got = np.asarray(capture.render(scene, (16, 12))) / 255
    assert (
        set(failing(check_screenshot(scene, got, got + 0.5)))
        == set(failing(check_view(scene)))
        == {"not_black"}
    )
