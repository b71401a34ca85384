"""Whole asset runs through the command line."""

import json

import pytest
from design_loop.pipeline import api
from design_loop.pipeline.asset import worker_jobs
from design_loop.pipeline.asset.parts import templates
from design_loop.pipeline.blender import files
from design_loop.schemas import published
from design_loop.schemas.assembly import Layout
from design_loop.schemas.choices import TEMPLATES

FINE = {"size_ok": True, "position_ok": True, "orientation_ok": True}


def critique(score, **entries):
    return {
        "reasoning": "Scripted.",
        "score": score,
        "parts": [FINE | {"name": n} | e for n, e in entries.items()],
    }


def ending(result):
    return result["code"], result["exit_reason"]


def test_the_offered_templates_are_the_ones_there_are():
    assert list(TEMPLATES) == list(templates.TEMPLATES)


def test_with_no_model_both_reviews_wait_and_an_edit_is_built_again(project, make, parts, exported):
    assert ending(make("--height", 1.4, "--base", "free", parts=parts)) == (3, "parts")
    assert not (project.run / "iterations").exists()
    assert ending(project.cli("approve")) == (3, "layout")
    assert not (project.root / "export").exists()

    edited = json.loads((project.run / "parts.json").read_text())
    edited["parts"][1]["name"] = "front door"
    (project.run / "parts.json").write_text(json.dumps(edited))
    assert ending(project.cli("approve")) == (3, "layout")
    result = project.cli("approve")
    assert (ending(result), result["result_round"], result["model_calls"]) == ((0, "one_round"), 2, 0)
    assert exported()["body"]["world_size"][2] == pytest.approx(1.4) and "front door" in exported()
    for name in (
        "robot.usda",
        "robot.urdf",
        "robot.xml",
        "robot_prim_map.json",
        ".thumbs/256x256/robot.usda.png",
    ):
        assert (project.root / "export" / name).stat().st_size
    made = project.run / "iterations/002"
    files = [project.root / "export/checks.json", project.run / "parts.json", *made.glob("*.json")]
    assert {published.validate(path) for path in files} == {
        "checks",
        "digest",
        "parts",
        "assembly",
        "layout",
        "render_views",
    }
    assert {path.stem for path in (made / "renders").iterdir()} >= {"front", "top", "left", "isometric"}

    (project.root / "export/robot.urdf").write_text("tuned by hand")
    assert ending(project.cli("resume")) == (3, "edited_export")


def test_failing_checks_export_only_on_request_and_the_files_say_so(project, make, parts):
    parts["parts"][1] |= {
        "locked": True,
        "joint": {"axis": [0, 0, 1], "pivot": [0, -0.21, 0.35], "limits": [0, 90]},
    }
    assert ending(make("--yes", parts=parts)) == (4, "checks_fail")
    assert project.cli("approve")["code"] == 2
    assert not (project.root / "export").exists()
    assert ending(project.cli("approve", "--export-anyway")) == (4, "checks_fail")
    assert "Exported although" in (project.root / "export/robot.usda").read_text()


def test_the_critic_loop_locks_returns_to_the_best_and_heeds_a_rejection(
    project, make, parts, service, online, exported
):
    service.script += [
        parts,
        critique(70, door={"shape": {"color": "#ff0000"}}, body={"locked": True}),
        critique(50, body={"corrected_world_size": [1, 1, 1]}),
        critique(50, body={"shape": {"color": "#0000ff"}}),
        critique(90),
    ]
    assert ending(make("--yes", *online)) == (0, "score")
    assert '"body" is locked' in service.prompts("critic")[2]
    assert [round_.parent for round_ in project.state.rounds] == [None, 0, 1, 1]
    assert exported()["body"]["shape"]["color"] == "#0000ff"
    assert exported()["door"]["shape"]["color"] != "#ff0000"

    service.script += [critique(60, door={"shape": {"handle": "knob"}}), critique(88)]
    result = project.cli("reject", "--note", "it has a knob", "--yes", *online)
    assert (ending(result), result["result_round"]) == ((0, "score"), 4)
    assert "it has a knob" in service.prompts("critic")[-2]
    assert exported()["door"]["shape"]["handle"] == "knob"


def test_bad_input_is_named_and_leaves_no_run(project, make, parts):
    parts["parts"][1]["parent"] = "frame"
    for result, words in [
        (make(parts=parts), '"door" has the unknown parent "frame"'),
        (make(), "needs a model"),
        (make("--template", "sofa"), 'no template "sofa"'),
        (make("--template", "box", "--height", -1), "height"),
        (make("--template", "box", "--meshes", project.root), "has 0"),
        (make("--template", "box", "--meshes", "fal", "--provider", "mailbox"), "no fal key"),
    ]:
        assert result["code"] == 2 and words in result["message"]
    assert not (project.root / ".blender-loop").exists()


def test_a_part_from_the_selection_keeps_its_mesh_when_it_is_renamed(project):
    scene = files.open_blend(project.scene)
    given = {"selection": ["Box", "Hat"], "out": project.root / "export"}
    api.finish(api.start_asset(api.AssetRequest(dir=project.root, **given), scene), scene)
    edited = json.loads((project.run / "parts.json").read_text())
    edited["parts"][1]["name"] = "Roof"
    layout = Layout(parts=edited, selection=given["selection"])
    assert set(worker_jobs._meshes(project.run, layout)[0]) == {"Box", "Roof"}
