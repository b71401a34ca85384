"""Targets that the scene cannot equal: something else, other geometry, and no colour."""

import bpy
import numpy as np
import pytest
from design_loop.pipeline.match.fit import recognition
from design_loop.pipeline.vision.appearance import features
from PIL import Image, ImageOps
from support.pictures import clutter, floor_plan, with_grain


def properties(result):
    return {command.property for command in result.commands}


def replace_ball(bench, shape):
    bench.do(
        {"op": "delete", "object": "Ball"},
        {"op": "primitive", "shape": shape, "name": "Ball", "size": [1, 1, 1], "material": "Clay"},
    )
    bench.set("Ball", "location", [0.7, 0, 0.5])


@pytest.mark.parametrize("picture", [clutter, floor_plan])
def test_a_target_of_something_else_changes_and_shows_nothing(bench, picture):
    picture().save(bench.target)
    result = bench.fit(scope={"materials": False, "placement": False})
    assert (result.quality.level, result.commands, bench.improvements) == ("unrelated", [], [])


def test_a_scene_that_was_built_for_the_target_is_fitted_however_unlike(bench):
    clutter().save(bench.target)
    result = bench.fit(built=True)
    assert result.quality.level == "partial"
    assert "roughness" not in properties(result)


def test_a_scene_in_the_dark_is_still_recognized(bench):
    bench.aim()
    bench.set(None, "exposure", -4, "scene")
    bench.apply(bench.fit(scope={"camera": False, "placement": False, "materials": False}))
    assert bench.error() < 1e-3


def test_on_a_photo_the_light_is_fitted_and_surfaces_are_left_alone(bench):
    bench.size = 256, 192
    replace_ball(bench, "monkey")
    bench.aim()
    with_grain(Image.open(bench.target)).save(bench.target)
    replace_ball(bench, "cylinder")
    bench.set("Key", "light.energy", 80)
    before = bench.error()
    result = bench.fit()
    bench.apply(result)
    assert bench.error() < 0.5 * before
    assert {command.property for command in result.commands if command.kind == "material"} <= {"base_color"}
    assert "scale" not in properties(result)
    red, green, _, _ = bpy.data.materials["Clay"].node_tree.nodes["surface"].inputs[0].default_value
    assert red > 2 * green
    assert result.quality.level == "partial"
    assert "choose a model" in result.quality.explanation


def test_a_full_fit_that_does_not_make_the_edges_agree_is_dropped(bench, monkeypatch):
    monkeypatch.setattr(recognition, "SAME_EDGES", -1)  # As for a faithful model of a photo.
    bench.aim()
    with_grain(Image.open(bench.target)).save(bench.target)
    bench.set("Key", "light.energy", 80)
    stages = []
    result = bench.fit(
        scope={"camera": False, "placement": False}, progress=lambda _, text: stages.append(text)
    )
    assert stages.index("Refining") < stages.index("Fitting the lights")
    assert "light.energy" in properties(result) and "roughness" not in properties(result)


def test_an_object_that_the_target_lacks_is_named_and_not_painted_out(bench):
    bench.aim()
    bench.do({"op": "material", "name": "Leaf", "base_color": [0.05, 0.6, 0.1]})
    bench.do({"op": "primitive", "shape": "cone", "name": "Tree", "size": [0.7, 0.7, 1], "material": "Leaf"})
    bench.set("Tree", "location", [0, -1.3, 0.5])
    bench.set("Key", "light.energy", 150)
    result = bench.fit(scope={"placement": False})
    assert "light.energy" in properties(result)
    assert "Leaf" not in {command.name for command in result.commands}
    assert result.quality.level == "partial"
    assert '"Tree"' in result.quality.explanation


@pytest.mark.parametrize("toned", [False, True])
def test_a_target_without_colour_sets_the_light_and_keeps_every_colour(bench, toned):
    bench.do({"op": "material", "name": "Sky", "base_color": [0.05, 0.2, 0.7]})
    bench.do({"op": "primitive", "shape": "cube", "name": "Crate", "size": [0.7] * 3, "material": "Sky"})
    bench.set("Crate", "location", [0, -1.2, 0.35])
    bench.aim()
    grey = Image.open(bench.target).convert("L")
    (ImageOps.colorize(grey, "black", "white", "#9a7b58") if toned else grey).save(bench.target)
    bench.set("Key", "light.energy", 120)
    result = bench.fit()
    bench.apply(result)
    assert properties(result) <= {"light.energy", "strength"}
    assert result.quality.level == "good"
    assert bpy.data.objects["Key"].data.energy == pytest.approx(300, rel=0.1)
    assert "no colors of its own" in result.warnings[0]


def test_fading_a_picture_does_not_lower_the_appearance_distance():
    target = np.asarray(clutter().resize((128, 96))) / 255
    shifted = np.roll(target, 4, axis=1)
    faded = 0.5 * shifted + 0.5 * shifted.mean(axis=(0, 1))
    assert ((faded - target) ** 2).mean() < ((shifted - target) ** 2).mean()
    distances = [((features(image) - features(target)) ** 2).sum() for image in (shifted, faded)]
    assert distances[1] > 2 * distances[0]


def test_on_a_photo_a_whole_object_snaps_to_its_outline(bench, monkeypatch):
    monkeypatch.setattr(recognition, "FEW_OBJECTS", 0)
    monkeypatch.setattr(recognition, "CONFIRMED_EDGES", 2)
    bench.size = 384, 288
    bench.aim()
    with_grain(Image.open(bench.target)).save(bench.target)
    bench.set("Ball", "location", [0.85, 0, 0.5])
    result = bench.fit(built=True, scope={"camera": False, "lights": False, "materials": False})
    bench.apply(result)
    assert {command.name for command in result.commands} == {"Ball"}
    assert bpy.data.objects["Ball"].location.x == pytest.approx(0.7, abs=0.05)
