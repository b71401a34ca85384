import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender.fit_stage.scene_stage import staged
from design_loop.pipeline.geometry.transforms import from_rotation_vector
from design_loop.pipeline.match.fit.protocol import PropertyKey, RenderRequest
from design_loop.pipeline.vision.cameras import project
from design_loop.schemas.fit import FitOptions
from support.scenes import changes, fingerprint

SHOT = RenderRequest((64, 48))


def stage(bench, **options):
    return staged(bench.scene, 4 / 3, FitOptions(owner="run", **options))


def at(name, *location):
    return {PropertyKey("object", name, "location"): np.array(location, float)}


def render_settings(scene):
    layer = scene.view_layers[0]
    holders = scene.render, scene.render.image_settings, scene.cycles, scene.eevee, layer
    plain = ("BOOLEAN", "INT", "FLOAT", "STRING", "ENUM")
    return list(layer.lightgroups.keys()), [
        (about.identifier, getattr(holder, about.identifier))
        for holder in holders
        for about in holder.bl_rna.properties
        if about.type in plain and not getattr(about, "is_array", False)
    ]


def test_the_scene_is_restored_after_a_failure(bench):
    bench.aim()
    bench.set("Key", "light.energy", 900)
    bench.scene.view_layers[0].lightgroups.add(name="Mine")
    bpy.data.objects["Key"].lightgroup = "Mine"
    bench.scene.render.image_settings.color_depth = "16"
    before, settings = fingerprint(), render_settings(bench.scene)

    def fail(share, text):
        if share > 0.05:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        bench.fit(progress=fail, scope={"locked": ["Ball"]})
    assert bench.improvements
    assert changes(before) == {}
    assert render_settings(bench.scene) == settings


def test_the_stand_in_for_eevee_fades_lights_and_is_taken_back(bench):
    bench.scene.render.engine = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
    brightness = []
    for threshold in (0.001, 0.1):
        bench.scene.eevee.light_threshold = threshold
        before, settings = fingerprint(), render_settings(bench.scene)
        with stage(bench) as mirror:
            assert not mirror.exact
            brightness.append(mirror.render({}, SHOT).lamps["Key"].mean())
        assert changes(before) == {}
        assert render_settings(bench.scene) == settings
    assert 0 < brightness[1] < 0.5 * brightness[0]


@pytest.mark.parametrize("transform", ["Standard", "Filmic", "AgX"])
def test_the_view_table_agrees_with_blender_and_inverts(bench, transform):
    bench.scene.view_settings.view_transform, bench.scene.view_settings.exposure = transform, 0.7
    bench.set(None, "color", [0.3, 0.1, 0.02], "world")
    bench.do({"op": "look_at", "object": "Camera", "at": [0, 0, 20]})
    bench.size = 8, 6
    shown = bench.shoot("sky.png").mean(axis=(0, 1))
    with stage(bench) as mirror:
        color = mirror.render({}, SHOT).color[0, 0]
        assert mirror.view(color) == pytest.approx(shown, abs=0.005)
        linear, rest = mirror.view.invert((shown * 255).round().astype(np.uint8)[None, None])
        assert linear[0, 0] == pytest.approx(color, rel=0.1, abs=0.004)
        assert np.abs(rest).max() < 0.015


def test_lamps_add_up_and_a_window_shows_the_same_place(bench):
    with stage(bench) as mirror:
        frame, part = mirror.render({}, SHOT), mirror.render({}, SHOT._replace(window=(7, 0, 64, 31)))
    assert sum(frame.lamps.values()) == pytest.approx(frame.color, abs=1e-4)
    assert np.abs(part.color - frame.color[:31, 7:]).mean() < 0.05 * frame.color.mean()
    matrix = part.projection @ np.linalg.inv(part.camera)
    assert np.ravel(project(matrix, frame.position[25, 40][None], (57, 31))) == pytest.approx(
        [33.5, 25.5], abs=1
    )


def test_a_shared_material_keeps_its_look_on_a_locked_object(bench):
    with stage(bench, scope={"locked": ["Ball"]}) as mirror:
        frame = mirror.render({PropertyKey("material", "Clay", "base_color"): np.array([0, 0, 0.9])}, SHOT)
        ball, box = (
            frame.albedo[frame.objects == mirror.scene_objects[n].ids[0]].mean(axis=0)
            for n in ("Ball", "Box")
        )
    assert ball[0] > ball[2]
    assert box[2] > box[0]


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION"])
def test_a_world_motion_becomes_the_right_local_values(bench, mode):
    bench.set("Box", "rotation", [90, 0, 30])
    bench.set("Box", "scale", [2, 2, 2])
    hat = bpy.data.objects["Hat"]
    hat.rotation_euler, hat.rotation_mode = (0.2, 0.4, 0.1), mode
    motion = np.eye(4)
    motion[:3, :3], motion[:3, 3] = 1.2 * from_rotation_vector(np.array([0.1, -0.2, 0.5])), (0.3, 0.1, 0)
    with stage(bench) as mirror:
        wanted = motion @ mirror.scene_objects["Hat"].matrix
        mirror.render(mirror.moved("Hat", motion), SHOT)
        assert np.array(hat.matrix_world) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    ("values", "offenders"),
    [
        (at("Ball", 1.5, 1, 0.5), set()),
        (at("Ball", 0.31, 0, 0.5), set()),
        (at("Ball", 0.7, 0, 0.7), {"Ball"}),
        (at("Ball", 0.7, 0, 0.3), {"Ball"}),
        (at("Ball", 0, 0, 0.5), {"Ball"}),
        (at("Ball", 8, 0, 0.5), {"Ball"}),
        (at("Ball", -0.7, 0, 0.2) | {PropertyKey("object", "Ball", "scale"): np.full(3, 0.4)}, {"Ball"}),
        (at("Floor", 20, 0, 0), {"Floor"}),
        (at("Box", -2, 1, 0.5), set()),
    ],
    ids=["slid", "touching", "floating", "sunk", "crossing", "off", "inside", "pulled-away", "with-child"],
)
def test_what_counts_as_implausible(bench, values, offenders):
    with stage(bench) as mirror:
        assert mirror.implausible(values) == offenders


def test_a_floor_carries_its_props_and_they_do_not_carry_it(bench):
    with stage(bench) as mirror:
        footings = {name: mirror.support(name) for name in ("Floor", "Ball", "Box")}
    assert [support.carries for support in footings.values()] == [True, False, False]
    assert [support.resting for support in footings.values()] == [False, True, True]


def test_an_overlap_that_was_there_already_is_allowed(bench):
    bench.set("Ball", "location", [0, 0, 0.5])
    with stage(bench) as mirror:
        assert mirror.implausible(at("Ball", 0, 0.1, 0.5)) == set()
