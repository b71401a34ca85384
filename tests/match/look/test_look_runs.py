"""A look as a whole run: from the command line, and its strength afterwards."""

import bpy
import pytest
from design_loop.pipeline import api
from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.render import capture
from design_loop.pipeline.runtime import live_scene
from design_loop.pipeline.runtime.storage import folder
from PIL import Image
from support.project import Project
from support.scenes import changes, done, fingerprint, studio

WARM_FROM_THE_LEFT = [
    {"op": "set", "name": "Key", "property": "location", "value": [-4.5, -1, 3.5]},
    {"op": "look_at", "object": "Key", "at": [0, 0, 0]},
    {"op": "set", "name": "Key", "property": "light.color", "value": [1, 0.6, 0.3]},
]


@pytest.fixture(autouse=True)
def small_screenshots(monkeypatch):
    monkeypatch.setattr(live_scene, "LOOK_SIDE", 64)


def write_reference(path):
    """It is square, unlike the scene's frame."""
    scene = studio()
    done(scene, WARM_FROM_THE_LEFT, owner="user")
    capture.render(scene, (128, 128)).save(path)


def lights():
    bpy.context.view_layer.update()
    found = (obj for obj in bpy.context.scene.objects if obj.type == "LIGHT")
    return {obj.name: [*obj.location, *obj.rotation_euler, obj.data.energy, *obj.data.color] for obj in found}


def test_a_look_changes_only_light_and_its_strength_can_be_changed_and_reverted(tmp_path):
    write_reference(tmp_path / "reference.png")
    scene = studio()
    before, own = fingerprint(), lights()["Key"]
    request = api.MatchRequest(
        target=tmp_path / "reference.png", goal="look", dir=tmp_path, provider="openai"
    )
    run = api.finish(api.start_match(request, scene), scene)
    state, full = run.state, lights()
    assert (state.status, state.exit_reason, state.model_calls) == ("done", "look_applied", 0)
    assert "warm key light" in state.message
    assert "left" in state.message
    key = bpy.data.objects["Key"]
    assert key.location.x < -1
    assert key.data.color[0] > 1.5 * key.data.color[2]
    untouched = ("meshes", "materials", "cameras", "objects[Camera]", "objects[Box]", "objects[Ball]")
    assert [name for name in changes(before) if name.startswith(untouched)] == []
    assert "is now a" in (run.folder / "report.html").read_text(encoding="utf-8")
    assert Image.open(run.folder / "round-1.png").size == (64, 36)

    def at(strength):
        assert api.set_look_strength(api.LookStrengthRequest(run=run.folder, strength=strength), scene) == []
        assert folder.read_state(run.folder).match.strength == strength
        return lights()

    assert full["Key"][0] < at(0.5)["Key"][0] < own[0]
    none = at(0)
    assert none.pop("Key") == pytest.approx(own, abs=1e-4)
    assert [values[6] for values in none.values()] == [0]  # The added fill.
    assert at(1) == full
    at(0.3)
    api.restore(api.RestoreRequest(run=run.folder, round=0), scene)
    assert changes(before) == {}
    with pytest.raises(api.InputError, match="from 0 to 1"):
        at(1.5)


def test_no_strength_changes_nothing_until_it_is_raised(tmp_path):
    project = Project(tmp_path)
    own = lights()
    write_reference(project.target)
    result = project.match("--goal", "look", "--strength", "0")
    assert (result["code"], result["exit_reason"]) == (0, "look_applied")
    scene = files.open_blend(project.out)
    assert lights() == own
    api.set_look_strength(api.LookStrengthRequest(run=project.run, strength=1), scene)
    full = lights()
    assert full["Key"][0] < -1
    assert project.cli("resume")["result_round"] == 2
    files.open_blend(project.out)
    assert lights() == full


def test_bad_requests_are_refused_before_a_run_starts(tmp_path):
    project = Project(tmp_path)
    for words, sentence in (
        (["--goal", "look", "--strength", "2"], "strength"),
        (["--strength", "0.5"], "Only a look has a strength"),
        (["--goal", "look", "--scope", "materials"], "scope must include"),
    ):
        result = project.match(*words)
        assert result["code"] == 2
        assert sentence in str(result)
    assert not (tmp_path / folder.ROOT).exists()
