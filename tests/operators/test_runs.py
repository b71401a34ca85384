"""Starting, answering and resuming runs by operator, with no window."""

import json
from types import SimpleNamespace

import bpy
import design_loop
import pytest
from design_loop.operators import resuming
from design_loop.operators.state import preferences, run_settings
from design_loop.operators.state.ui_state import ui_state
from design_loop.pipeline import api
from design_loop.pipeline.blender import files
from design_loop.pipeline.runtime.storage import sidebar_file
from design_loop.pipeline.runtime.storage.folder import read_state
from support.runs import stored_run


@pytest.fixture
def scene(project):
    design_loop.register()
    yield files.open_blend(project.scene)
    design_loop.unregister()


def test_a_match_takes_its_arguments_over_the_sidebars_settings(project, scene):
    settings = scene.design_loop
    settings.target, settings.tier, settings.camera = "//target.png", "pro", False
    assert bpy.ops.design_loop.run(provider="Mailbox", max_rounds=3, note="plain") == {"FINISHED"}
    state = project.state
    assert (state.exit_reason, state.limits.max_rounds, state.notes) == ("reply", 3, ["plain"])
    assert (state.match.tier, state.match.scope.camera, state.match.scope.lights) == ("pro", False, True)
    assert project.run.parent.name == "scene"
    bpy.ops.design_loop.resume(max_cost=5, note="warmer")
    state = project.state
    assert (state.limits.max_rounds, state.limits.max_cost, state.notes) == (3, 5, ["plain", "warmer"])
    with pytest.raises(RuntimeError, match="The scope needs"):
        bpy.ops.design_loop.run(scope="camera, weather")
    with pytest.raises(RuntimeError, match="never saves over your scene"):
        bpy.ops.design_loop.run(out="//scene.blend")


def test_a_goal_takes_only_the_settings_that_it_shows(project, scene, monkeypatch):
    requests, settings = [], scene.design_loop

    def refuse(request, *_):
        requests.append(request)
        raise api.InputError("Noted.")

    def request_of(**arguments):
        with pytest.raises(RuntimeError, match="Noted"):
            bpy.ops.design_loop.run(**arguments)
        return requests[-1]

    monkeypatch.setattr(api, "start_match", refuse)
    settings.prompt = "Hidden, since nothing can dream it"
    with pytest.raises(RuntimeError, match="Choose the image to match first"):
        bpy.ops.design_loop.run()
    settings.target, settings.lights, settings.textures, settings.strength = "//target.png", False, "all", 0.5
    settings.marks, settings.marked_image = '{"lens": 50}', settings.target
    whole = request_of()
    assert (whole.goal, whole.textures, whole.strength, whole.marks) == ("scene", "all", None, None)
    assert "lights" not in whole.scope and request_of(textures="None").textures == "none"
    look = request_of(goal="Look")
    assert (look.goal, look.scope, look.textures, look.strength) == ("look", None, None, 0.5)
    settings.goal = "camera"
    assert request_of().marks == {"lens": 50}
    settings.target = "//another.png"
    assert request_of().marks is None


def test_the_strength_slider_acts_only_on_a_look_that_the_scene_holds(project, scene, monkeypatch):
    strengths, settings = [], scene.design_loop
    monkeypatch.setattr(api, "set_look_strength", lambda request, _: strengths.append(request.strength) or [])
    monkeypatch.setattr(
        ui_state, "state", read_state(stored_run(project.root, [{}, {}], match={"goal": "look"}))
    )
    for held, strength in ((1, 0.5), (0, 0.25)):
        monkeypatch.setattr(ui_state, "scene_round", held)
        settings.strength = strength
    ui_state.scene_round, settings.target, settings.strength = 1, "//another.png", 0.75
    assert strengths == [0.5]


def test_an_asset_comes_from_the_sidebar_unless_the_arguments_name_its_source(project, scene):
    settings = scene.design_loop
    settings.template, settings.height, settings.base = "box", 0.3, "free"
    bpy.ops.design_loop.asset()
    state = project.state
    assert (state.exit_reason, state.asset.height, state.asset.base) == ("parts", 0.3, "free")
    assert (project.run / state.output.path).resolve() == project.root / "asset_001"
    bpy.ops.design_loop.asset(template="cabinet", out="//cabinet")
    state = project.state
    assert (state.exit_reason, state.asset.height, state.asset.base) == ("parts", None, "fixed")
    assert (project.run / state.output.path).resolve() == project.root / "cabinet"


def test_settings_that_the_first_release_kept_in_the_state_still_tell_what_was_changed(
    project, scene, monkeypatch
):
    run = stored_run(
        project.root, provider="none", status="cancelled", limits={"max_rounds": 7, "max_minutes": 9}
    )
    then = {
        "max_rounds": preferences.current().max_rounds,
        "max_minutes": 9.0,
        "camera": True,
        "lights": True,
    }
    stored = json.loads((run / "state.json").read_text()) | {"sidebar": then}
    (run / "state.json").write_text(json.dumps(stored))
    assert project.cli("validate", run / "state.json")["code"] == 0
    scene.design_loop.camera = False
    assert run_settings.changes(run, scene) == {"max_minutes": None, "camera": False}

    api.record_answer(api.ResumeRequest(run=run))
    assert "sidebar" not in json.loads((run / "state.json").read_text())
    assert sidebar_file.read(run).settings == then

    monkeypatch.setattr(resuming, "bpy", SimpleNamespace(app=SimpleNamespace(background=False)))
    resuming.resumed(scene, run).abort()
    limits, scope = project.state.limits, project.state.match.scope
    assert (limits.max_rounds, limits.max_minutes, scope.camera, scope.lights) == (7, None, False, True)
    assert run_settings.changes(run, scene) == {}
