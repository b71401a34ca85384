"""A look on scenes as artists light them."""

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.blender.transactions.guard import Guard
from design_loop.pipeline.match.look import solving
from design_loop.pipeline.match.look.blending import commands_at
from design_loop.schemas.errors import InputError
from design_loop.schemas.scope import Scope
from mathutils import Vector
from PIL import Image
from support.scenes import changes, done, fingerprint, studio

SIZE = (48, 27)


def put(name, property_, value):
    return {"op": "set", "name": name, "property": property_, "value": value}


RELIT = [
    put("Key", "location", [-4.5, -1, 3.5]),
    {"op": "look_at", "object": "Key", "at": [0, 0, 0]},
    put("Key", "light.color", [1, 0.6, 0.3]),
]


@pytest.fixture(scope="module")
def reference():
    scene = studio()
    done(scene, RELIT, owner="user")
    return capture.render(scene, (160, 90))


@pytest.fixture(autouse=True)
def small_renders(monkeypatch):
    monkeypatch.setattr(solving, "RENDER_WIDTH", 64)


def take_look(scene, reference, **scope):
    before = fingerprint()
    plan = solving.solve_look(Guard(scene, Scope(**scope), "run"), reference)
    assert changes(before) == {}
    done(scene, [command.model_dump() for command in commands_at(plan, 1)], scope=scope)
    bpy.context.view_layer.update()
    return plan


def difference(scene, reference):
    return np.mean((np.asarray(capture.render(scene, SIZE), float) - reference.resize(SIZE)) ** 2)


def test_a_scene_lit_by_an_image_gets_a_key_and_comes_much_nearer(reference):
    scene = studio()
    bpy.data.objects.remove(bpy.data.objects["Key"])
    sky = {"id": "sky", "type": "ShaderNodeTexEnvironment", "hdri": "courtyard"}
    world = {"op": "world", "nodes": [sky], "links": [{"source": "sky.Color", "to": "background.Color"}]}
    done(scene, [world], owner="user")
    scene.world.cycles.sampling_method, scene.world.cycles.sample_map_resolution = "MANUAL", 64
    before, own_world = difference(scene, reference), scene.world
    take_look(scene, reference)
    assert bpy.data.objects["Look Key"].location.x < -1
    assert scene.world == own_world
    assert difference(scene, reference) < 0.35 * before


def test_a_locked_light_stays_and_the_exposure_tones_it_down(reference):
    scene = studio()
    done(scene, [put("Key", "light.energy", 600)], owner="user")
    key = bpy.data.objects["Key"]
    own, before = (key.location.copy(), key.data.energy), difference(scene, reference)
    plan = take_look(scene, reference, locked=["Key"])
    assert (key.location, key.data.energy) == own
    assert 'unchanged: "Key"' in " ".join(plan.changed)
    assert scene.view_settings.exposure < -1
    assert difference(scene, reference) < 0.5 * before


@pytest.mark.parametrize("kind", ["AREA", "SPOT", "SUN"])
def test_a_key_on_a_turned_and_scaled_rig_faces_the_subject_from_the_new_side(reference, kind, monkeypatch):
    monkeypatch.setattr("design_loop.pipeline.match.look.falloff.NEW_LIGHT_PENALTY", 1000)
    scene = studio()
    key, rig = bpy.data.objects["Key"], bpy.data.objects.new("Rig", None)
    scene.collection.objects.link(rig)
    rig.rotation_euler.z, rig.scale, key.parent = 0.5, (2, 2, 2), rig
    key.location /= 2
    key.rotation_mode, key.data.type = "QUATERNION", kind
    take_look(scene, reference)
    backwards = key.matrix_world.col[2].xyz.normalized()
    assert backwards.dot(Vector((-4.5, -1, 3.5)).normalized()) > 0.9
    if kind != "SUN":
        assert backwards.dot((key.matrix_world.translation - Vector((0, 0, 0.5))).normalized()) > 0.97


@pytest.mark.parametrize("side", [-3.5, -1.35])
def test_the_key_stays_inside_a_room(reference, side):
    scene = studio()
    slab = {"op": "primitive", "shape": "cube"}
    wall = slab | {"name": "Wall", "location": [side, 0, 0], "size": [0.02, 40, 40]}
    done(
        scene,
        [wall, slab | {"name": "Ceiling", "location": [0, 0, 4.5], "size": [40, 40, 0.1]}],
        owner="user",
    )
    plan = take_look(scene, reference)
    x, _, z = bpy.data.objects["Key"].location
    assert side < x < -0.3
    assert z < 4.5
    assert any("A wall" in warning for warning in plan.warnings) == (side > -2)


def test_a_blank_reference_is_refused():
    with pytest.raises(InputError, match="one flat color"):
        solving.solve_look(Guard(studio(), Scope(), "run"), Image.new("RGB", (64, 64), "white"))
