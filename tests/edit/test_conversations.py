"""Whole turns, against a scripted service."""

import re
import time

import bpy
import pytest
from design_loop.agents.roles import PROMPTS
from design_loop.pipeline import api
from design_loop.pipeline.blender import files, programs
from design_loop.pipeline.blender.transactions import revisions
from design_loop.pipeline.blender.transactions.edit import Workspace
from support.scenes import changes, done, fingerprint, studio


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr("design_loop.pipeline.edit.start.PICTURE_SIDE", 64)


def reply(program="", **fields):
    return {"program": program, "say": "Done.", **fields}


def edit(project, scene, text, out, *words):
    return project.cli("edit", scene, "--request", text, "--out", project.root / out, *words)


def test_a_conversation_goes_on_from_its_result_with_the_users_own_edits(project, service, online):
    scene = files.open_blend(project.scene)
    bpy.data.objects["Ball"].select_set(True)
    files.save_copy(scene, project.scene)
    first = edit(project, project.scene, "Lift this.", "1.blend", "--lock", "Floor", *online)
    assert (first["code"], first["exit_reason"], service.requests) == (3, "plan", [])
    lift = "move(find(selected=True)[0], by=(0, 0, 1))"
    service.script += [reply(f"{lift}\nhide('Floor')"), reply(f"{lift}\ncommand('delete', object='Hat')")]
    first = project.cli("approve", *online)
    assert (first["code"], first["model_calls"], first["message"]) == (
        0,
        2,
        "Done. Hidden, not deleted: Hat.",
    )
    assert first["turn"]["changes"] == ["Ball: location (0.7, 0, 0.5) → (0.7, 0, 1.5)", "Hid Hat"]
    asked, mended = service.prompts("editor")
    assert 'Selected: "Ball".' in asked and '"Floor" is locked' in mended

    scene = files.open_blend(project.root / "1.blend")
    bpy.data.objects["Box"].location.y = 2
    files.save_copy(scene, project.root / "mine.blend")
    stool = "with section('Stool'): cylinder(0.2, 0.4, at=(2, -1, {}))"
    service.script += [reply(stool.format(1)), reply(stool.format(0))]
    second = edit(
        project, project.root / "mine.blend", "Add a stool.", "2.blend", "--image", project.target, *online
    )
    assert (second["code"], second["run"], second["turn"]["changes"]) == (0, first["run"], ["Added Stool"])
    asked, review = service.prompts("editor")[2:]
    assert "User (selected: Ball): Lift this." in asked and "location=[-0.7,2,0.5]" in asked
    assert '"Floor" (mesh, locked' in asked and "image.png" in asked and "after.png" in review
    files.open_blend(project.root / "2.blend")
    places = {name: list(bpy.data.objects[name].location) for name in ("Stool", "Ball", "Box")}
    assert (places["Stool"][2], places["Ball"][2], places["Box"][1]) == (0, 1.5, 2)

    before = fingerprint()
    service.script += [reply(asks=True)]
    third = edit(project, second["run"], "<b>Move it.", "3.blend", *online)
    assert (third["code"], third["exit_reason"]) == (3, "asked")
    assert project.state.edit.turns[2].before == project.state.rounds[2].receipt
    files.open_blend(project.root / "3.blend")
    assert changes(before) == {}
    assert "&lt;b&gt;Move it." in (project.run / "report.html").read_text("utf-8")


def test_the_cap_stops_a_turn_before_its_call(project, service, online):
    priced = [*online, "--model", "gpt-5", "--catalog", project.root / "prices.json"]
    (project.root / "prices.json").write_text('{"prices": {"gpt-5": {"input": 1, "output": 10}}}')
    result = edit(project, project.scene, "Lift it.", "1.blend", "--yes", "--max-cost", 0.01, *priced)
    assert (result["exit_reason"], service.requests) == ("cost_cap", [])


@pytest.mark.parametrize(
    ("text", "words", "sentence"),
    [
        ("Lift it.", [], "needs a model"),
        (" ", ["--provider", "mailbox"], "Say what to change"),
        ("Lift it.", ["--provider", "mailbox", "--select", "Cat"], 'no object named "Cat"'),
        ("Lift it.", ["--provider", "mailbox", "--image", "none.png"], "none.png"),
    ],
)
def test_bad_input_starts_no_run(project, text, words, sentence):
    result = edit(project, project.scene, text, "1.blend", *words)
    assert result["code"] == 2 and sentence in result["message"]
    assert not (project.root / ".blender-loop").exists()


def test_the_recipes_in_the_prompt_run(tmp_path):
    scene = studio()
    named = ("Vase", "Sofa", "Table", "Chair", "Lamp", "Cup")
    cubes = [{"op": "primitive", "shape": "cube", "name": name, "material": "Fabric"} for name in named]
    done(scene, [{"op": "material", "name": "Fabric"}, *cubes], owner="user")
    recipes = re.search(r"```python\n(.*?)```", (PROMPTS / "editor.md").read_text("utf-8"), re.DOTALL)[1]
    assert programs.apply(scene, recipes, Workspace("run", tmp_path, keeps_history=False)).error is None
    assert {"Candle", "Second Cup"} <= set(scene.objects.keys())


def test_what_the_user_changes_while_the_builder_thinks_stays(project, service):
    scene = files.open_blend(project.scene)
    revisions.watch()
    service.script += [reply("move('Ball', by=(0, 0, 1))")]
    request = api.EditRequest(
        request="Lift it.", dir=project.root, provider="openai", base_url=service.url, yes=True
    )
    driver = api.start_edit(request, scene)
    try:
        while not (driver.run.state.calls or driver.finished):
            driver.step()
            time.sleep(0.01)
        scene.objects["Ball"].location.z = 3
        state = api.finish(driver, scene).state
    finally:
        revisions.unwatch()
    assert (state.exit_reason, scene.objects["Ball"].location.z) == ("dropped", 3)
