"""Lights are as bright, and skies of the colours, that were asked for."""

import bpy
import numpy as np
import pytest
from design_loop.pipeline.blender import files, programs
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.geometry.color import REC_709
from design_loop.pipeline.modeling.atmosphere import Haze
from design_loop.pipeline.modeling.library.lights import lamp, sun
from design_loop.pipeline.modeling.library.skies import ambient, daylight, hdri, sky
from design_loop.pipeline.modeling.library.surfaces import glow
from design_loop.pipeline.modeling.shader_graph import linear
from design_loop.schemas.commands import Camera, Material, Node, Setting
from design_loop.schemas.errors import CommandError
from support.scenes import done
from support.swatches import rendered, stage, swatch_row

MATTE = Setting(name="Specular IOR Level", value=0)
WHITE = Material(
    name="White",
    base_color=[1, 1, 1],
    nodes=[Node(id="surface", type="ShaderNodeBsdfPrincipled", settings=[MATTE])],
)


def on_white(commands, folder, samples=4):
    return rendered(stage([*swatch_row([WHITE], 0.05), *commands], folder), 8, 8, samples).mean((0, 1))


def seen(commands, direction, folder):
    camera = Camera(name="Camera", look_at=direction, lens=2000)
    return rendered(stage([camera, *commands], folder), 4, 4, 1).mean((0, 1))


@pytest.mark.parametrize(
    "commands",
    [
        sun(0, 90, 0.6, 3000),
        lamp((0, 0, 3), (0, 0, 0), 0.6, "#ffd0a0"),
        lamp((0, 0, 1), (0, 0, 0), 0.6, size=(2, 1.5)),
        lamp((0, 0, 2), (0, 0, 0), 0.6, kind="point"),
        lamp((0, 0, 9), (0, 0, 0), 0.6, kind="spot"),
        ambient(brightness=0.6, backdrop="#000000"),
    ],
)
def test_brightness_holds_at_the_subject(tmp_path, commands):
    assert on_white(commands, tmp_path) @ REC_709 == pytest.approx(0.6, rel=0.06)


def test_a_lower_temperature_is_warmer():
    warm, neutral, cold = (sun(color=kelvin)[0].color for kelvin in (2700, 6500, 12000))
    assert warm[0] > warm[1] > warm[2]
    assert neutral == [1, 1, 1]
    assert cold[0] < cold[1] < cold[2]


def test_a_lamp_at_its_target_gets_a_sentence():
    with pytest.raises(CommandError, match="must differ"):
        lamp((1, 1, 1), (1, 1, 1))


def test_a_sky_shows_its_colours_whatever_light_it_gives(tmp_path):
    colors, flare = ["#e0c0a0", "#8090b0", "#204080"], ("#ff8000", 90, 0, 20)
    world = sky(colors, 90, flare=flare, brightness=3, light_color="#ff0000")
    for direction, color in zip(
        [(0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 0)], [*colors, flare[0]], strict=True
    ):
        assert seen(world, direction, tmp_path) == pytest.approx(linear(color), abs=0.01)
    assert bpy.context.scene.view_settings.view_transform == "Standard"
    assert on_white(world, tmp_path) == pytest.approx([3, 0, 0], abs=0.15)


def test_clouds_cover_about_the_share_asked_for(tmp_path):
    world = sky(["#000000"], clouds=0.4, cloud_color="#ffffff", light_color="#000000")
    scene = stage([Camera(name="Camera", look_at=[0, 0, 1], lens=6), *world], tmp_path)
    assert (rendered(scene, 48, 48, 1)[..., 0] > 0.15).mean() == pytest.approx(0.4, abs=0.15)


def test_daylight_is_well_exposed_and_brightest_by_its_sun(tmp_path):
    world = daylight(90, 30)
    assert 0.5 < on_white(world, tmp_path) @ REC_709 < 1.1
    assert seen(world, (1, 0, 0.5), tmp_path).sum() > 2 * seen(world, (-1, 0, 0.5), tmp_path).sum()


@pytest.mark.parametrize("image", ["city", "night"])
def test_the_brightest_and_the_darkest_hdri_are_well_exposed(tmp_path, image):
    assert 0.6 < on_white(hdri(image, 1), tmp_path, 16) @ REC_709 < 1.6


@pytest.mark.parametrize(("distance", "veiled"), [(5, 0), (30, 0.5), (50, 0.75)])
def test_haze_grows_with_distance_and_has_no_noise(tmp_path, distance, veiled):
    haze = Haze("#0000ff", 30, start=10)
    scene = stage(swatch_row([haze.over(glow("#ff0000")), haze.over(WHITE)], 0.1), tmp_path)
    scene.camera.location.z = distance
    image = rendered(scene, 8, 4, 1)
    assert np.abs(image[:, :4] - [1 - veiled, 0, veiled]).max() < 0.01
    assert [m.cycles.emission_sampling for m in bpy.data.materials] == ["AUTO", "NONE"]


def program_scene(program, folder):
    scene = files.empty_scene()
    reply = programs.apply(scene, program, Workspace("run", folder, keeps_history=False))
    assert reply.error is None, reply.error
    return scene


def test_haze_covers_what_a_program_made_before_it_too(tmp_path):
    program = 'with section("Wall"):\n    box((1, 1, 1), material=glow("#ff0000"))\nhaze("#0000ff", 9)'
    scene = program_scene(program, tmp_path)
    done(scene, [Camera(name="Camera", location=[0, 0, 10], lens=2000)], tmp_path)
    assert rendered(scene, 4, 4, 1).mean((0, 1)) == pytest.approx([0.5, 0, 0.5], abs=0.01)


def test_dapple_shades_its_region_only_and_is_not_seen(tmp_path):
    program = """
sun(70, 80, 1, softness=0)
with section("Shade"):
    dapple([(-4, -2, 0), (0, -2, 0), (0, 2, 0), (-4, 2, 0)], 0.4, size=0.3, distance=2)
"""
    scene = program_scene(program, tmp_path)
    done(scene, swatch_row([WHITE] * 2, 4), tmp_path)
    lit = rendered(scene, 64, 32, 1)[..., 1] > 0.5
    assert lit[:, :32].mean() == pytest.approx(0.55, abs=0.12)
    assert lit[:, 33:].all()
