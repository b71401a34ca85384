"""The spec binds a run, only the user changes it, and no run is done while a gate fails."""

import json
import shutil

from design_loop.pipeline.report.scorecard import scorecard
from support.project import Project
from support.service import build, completion, lift, verdict

PRO = ["--tier", "pro", "--yes", "--note", "plain"]
SMALL_BALL = {"name": "ball size", "measure": "height", "of": "Ball", "equals": 0.5}
SHRINK = {"op": "set", "name": "Ball", "property": "scale", "value": 0.5}


def with_spec(project, *assertions):
    (project.root / "spec.json").write_text(json.dumps({"assertions": assertions}))
    return ["--spec", project.root / "spec.json"]


def set_threshold(run, metres):
    spec = json.loads((run / "spec.json").read_text())
    spec["assertions"][-1]["equals"] = metres
    (run / "spec.json").write_text(json.dumps(spec), encoding="utf-8-sig")


def test_a_failing_assertion_goes_to_the_builder_for_repair(project, service, online):
    forecast = {"forecast": {"difficulty": 2, "readiness": 4}}
    service.script += [verdict(9), build(SHRINK) | forecast, verdict(9)]
    result = project.match(*with_spec(project, SMALL_BALL), *PRO, *online)
    assert (result["code"], result["result_round"]) == (0, 1)
    assert "ball size" in service.prompts("builder")[0]
    checks = json.loads((project.run / "checks.json").read_text())
    assert {check["layer"] for check in checks if check["pass"]} >= {2, 3, 4, 5}
    assert project.state.forecast.readiness == 4 and project.state.render_seconds > 0
    assert scorecard(project.run, project.state).correctness.share == 1


def test_a_builder_cannot_alter_the_spec(project, service, online):
    def with_file_access(handler):
        set_threshold(project.run, 1)
        completion(json.dumps(lift(0.5)))(handler)

    shot = {"op": "scene.screenshot", "path": "spec.json", "overwrite": True}
    service.script += [
        verdict(9),
        lift(0.5) | {"spec": {"assertions": []}},
        build(shot),
        with_file_access,
        verdict(9),
    ]
    result = project.match(*with_spec(project, SMALL_BALL), *PRO, *online)
    assert (result["code"], result["exit_reason"]) == (3, "spec") and '"ball size"' in result["message"]
    assert all("was refused" in prompt for prompt in service.prompts("builder")[1:])
    assert project.cli("resume", "--yes", *online)["exit_reason"] == "spec"

    result = project.cli("reject", "--max-rounds", 1, *online)
    assert (result["code"], project.state.seal.rulings) == (4, [])
    assert json.loads((project.run / "spec.json").read_text())["assertions"][-1]["equals"] == 0.5

    set_threshold(project.run, 1)
    assert project.cli("resume", *online)["exit_reason"] == "spec"
    assert "needs its reason" in project.cli("approve", *online)["message"]
    assert project.cli("approve", "--note", "I misread the drawing", *online)["code"] == 0
    assert "I misread the drawing" in (project.run / "report.html").read_text(encoding="utf-8")
    assert project.state.notes == ["plain"] and len(service.requests) == 5


def test_a_threshold_that_looks_wrong_is_a_question_before_anything_is_built(project):
    result = project.match(*with_spec(project, SMALL_BALL | {"equals": 1000}), "--yes")
    assert (result["code"], result["exit_reason"], len(result["rounds"])) == (3, "spec", 1)
    assert "Correct the threshold" in project.cli("reject")["message"]
    assert project.cli("approve", "--note", "It is a planet")["code"] == 4


def test_a_scene_that_its_files_do_not_rebuild_is_not_done(project, service, online, tmp_path):
    (other := tmp_path / "other").mkdir()
    Project(other, [{"op": "set", "name": "Box", "property": "scale", "value": 2}])

    def with_another_start(handler):
        shutil.copyfile(other / "scene.blend", project.run / "start.blend")
        completion(json.dumps(verdict(9)))(handler)

    service.script += [verdict(4), lift(0.45), with_another_start]
    assert project.match(*PRO, *online)["code"] == 4
    assert ("rebuild", "Box") in [(check.check, check.subject) for check in project.state.rounds[1].failures]
