"""The fit goes on working where the scene is meant to differ from the target."""

import bpy
import pytest

STILL = {"camera": False, "placement": False, "shapes": False}


def test_a_masked_object_keeps_its_colour_and_the_light_is_still_fitted(bench):
    bench.aim()
    bench.set("Clay", "base_color", [0.05, 0.1, 0.8], "material")
    bench.set("Key", "light.energy", 150)
    result = bench.fit(
        scope=STILL,
        built=True,
        departures={"leave": ["Clay"], "masks": [[18, 20, 60, 70], [68, 25, 106, 65]]},
    )
    bench.apply(result)
    assert "Clay" not in {command.name for command in result.commands}
    key = bpy.data.objects["Key"].data
    assert key.energy == pytest.approx(300, rel=0.25)
    assert key.color[2] > 0.85


def test_pinned_colours_are_not_made_up_for_by_other_colours(bench):
    bench.aim()
    bench.set("Key", "light.color", [1, 0.7, 0.4])
    bench.set("Key", "light.energy", 100)
    result = bench.fit(scope=STILL, built=True, departures={"pins": ["colors"]})
    changed = {command.property for command in result.commands}
    assert "light.energy" in changed and not any("color" in name for name in changed)
