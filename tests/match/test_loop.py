"""Whole runs, with real workers and the real SDK against scripted answers."""

import json

import bpy
import pytest
from design_loop.pipeline.blender import files
from design_loop.pipeline.runtime.context import Run
from design_loop.pipeline.runtime.control import launch
from design_loop.schemas import published
from design_loop.schemas.base import file_hash
from support.pictures import clutter
from support.project import Project
from support.scenes import STUDIO
from support.service import GAP, build, http_error, lift, picture, verdict

PRO = ["--tier", "pro", "--yes", "--note", "keep it plain"]
TWISTED = {
    "op": "mesh",
    "name": "Sheet",
    "vertices": [[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]],
    "faces": [[0, 1, 2], [0, 3, 2]],
}


def ending(result):
    return result["code"], result["status"], result["exit_reason"]


def test_with_no_model_the_fit_finds_the_lights_and_colours(tmp_path):
    spoil = [
        {"op": "set", "name": "Key", "property": "light.energy", "value": 120},
        {"op": "set", "kind": "material", "name": "Clay", "property": "base_color", "value": [0.2, 0.5, 0.4]},
    ]
    project = Project(tmp_path, spoil, (128, 96))
    before = file_hash(project.scene)
    result = project.match()
    assert ending(result) == (0, "done", "converged")
    assert (result["model_calls"], result["cost_usd"]) == (0, 0)
    assert result["rounds"][result["result_round"]]["error"] < 0.1 * result["rounds"][0]["error"]
    assert file_hash(project.scene) == before
    files.open_blend(project.out)
    red, green, _, _ = bpy.data.materials["Clay"].node_tree.nodes["surface"].inputs[0].default_value
    assert red > 2 * green
    assert (tmp_path / ".blender-loop/.gitignore").read_text() == "*\n"
    assert all(file_hash(project.run / r.receipt.path) == r.receipt.sha256 for r in project.state.rounds)


def test_pro_builds_from_nothing_then_replays(project, service, online):
    service.script += [build(*STUDIO), verdict(6), lift(0.48), verdict(8.5)]
    start = ["match", "--target", project.target, "--out", project.out, *PRO]
    result = project.cli(*start, *online)
    assert ending(result) == (0, "done", "score")
    assert [r["score"] for r in result["rounds"]] == [None, 6, 8.5]
    assert (result["model_calls"], result["cost_usd"]) == (4, 0.012)
    second_builder, second_judge = service.prompts("builder")[1], service.prompts("judge")[1]
    assert GAP["difference"] in second_builder and 'object "Ball"' in second_builder
    assert "PRIVATE THOUGHTS" not in second_builder
    assert "previous.png" in second_judge and "details 0.5/1" in second_judge
    assert {published.validate(path) for path in project.run.glob("**/*.json") if path.stem not in ("measurements", "fit", "reply.schema") and ".names" not in path.name and "journals" not in path.parts} == {
        "state", "spec", "digest", "checks", "transaction", "reply", "verdict", "build", "request", "outcome",
    }  # fmt: skip

    replay = project.cli(*start, "--provider", "replay", "--replay", project.run)
    assert (replay["rounds"], replay["replay"], replay["cost_usd"]) == (result["rounds"], True, 0)
    assert project.height_of_ball() == 0.48


def test_a_stall_waits_on_the_best_round_and_goes_on_from_it(project, service, online):
    service.script += [verdict(4), lift(1), verdict(6), lift(2), verdict(5)]
    assert ending(project.match(*PRO, *online)) == (3, "waiting", "stalled")
    assert "dramatic change" in service.prompts("builder")[1]
    assert project.height_of_ball() == 1
    assert ending(project.cli("resume", "--yes", *online)) == (3, "waiting", "stalled")

    service.script += [
        build({"op": "set", "name": "Ball", "property": "location", "value": [0, 0, 3], "mode": "add"}),
        verdict(9),
    ]
    assert ending(project.cli("approve", "--note", "try higher", *online)) == (0, "done", "score")
    assert "try higher" in service.prompts("builder")[2]
    assert project.height_of_ball() == 4


def test_plus_stops_at_a_checkpoint_that_yes_does_not_skip(project, service, online):
    service.script += [
        {"gaps": [GAP]},
        *[step for height in (1, 2, 3) for step in (lift(height), {"gaps": [GAP]})],
    ]
    assert ending(project.match("--yes", "--note", "plain", *online)) == (3, "waiting", "checkpoint")
    assert project.height_of_ball() == 3
    assert json.loads(service.requests[0][2])["model"] == "gpt-6-luna"
    assert ending(project.cli("approve", "--finish")) == (0, "done", "accepted")


def test_a_rejection_beats_a_passing_score(project, service, online):
    service.script += [verdict(9), lift(1), verdict(8)]
    assert ending(project.match(*PRO, *online)) == (0, "done", "score")
    result = project.cli("reject", "--note", "the ball should fly", *online)
    assert (ending(result), result["result_round"]) == ((0, "done", "score"), 1)
    assert "The user rejected" in service.prompts("builder")[0]


def test_failing_checks_get_two_repairs_and_then_exit_4(project, service, online):
    service.script += [verdict(3), build(TWISTED), verdict(9), lift(1), verdict(9), lift(2), verdict(9)]
    assert ending(project.match(*PRO, *online)) == (4, "checks_fail", "checks_fail")
    assert "wound opposite ways" in service.prompts("builder")[1]


def test_the_starting_scene_can_win_at_the_round_limit(project, service, online):
    service.script += [verdict(7), lift(2), verdict(3)]
    result = project.match("--max-rounds", 1, *PRO, *online)
    assert (ending(result), result["result_round"]) == ((0, "done", "round_limit"), 0)
    assert project.height_of_ball() == 0.5


def test_the_time_limit_ends_a_run(project):
    assert ending(project.match("--max-minutes", 0.001)) == (0, "done", "time_limit")
    assert project.out.exists()


def test_a_round_whose_fit_meets_the_time_limit_is_still_judged(project, service, online, monkeypatch):
    def seconds_left(run):
        return 0 if any(call.step == "round-1/builder" for call in run.state.calls) else 60

    monkeypatch.setattr(Run, "seconds_left", property(seconds_left))
    service.script += [verdict(4), lift(0.48), verdict(7)]
    result = project.match("--max-minutes", 60, *PRO, *online)
    assert (ending(result), result["result_round"]) == ((0, "done", "time_limit"), 1)
    assert [r["score"] for r in result["rounds"]] == [4, 7]


def test_a_target_of_something_else_ends_the_run_with_nothing_changed(project):
    clutter().save(project.target)
    result = project.match()
    assert ending(result) == (4, "unmatched", "target_differs")
    assert "choose a model" in project.state.message
    assert project.state.chain(result["result_round"]) == []
    assert ending(project.cli("resume")) == (4, "unmatched", "target_differs")


def test_the_cost_cap_waits_before_a_call_could_pass_it(project, service, online):
    service.script += [verdict(4), lift(1), verdict(9)]
    assert ending(project.match("--max-cost", 0.4, *PRO, *online)) == (3, "waiting", "cost_cap")
    assert len(service.requests) == 1 and project.out.exists()
    assert ending(project.cli("resume", "--max-cost", 1, *online)) == (0, "done", "score")
    assert len(service.requests) == 3


def test_a_dream_needs_the_plan_and_the_target_approved(project, service, online):
    service.script += [picture(project.target), picture(project.target), {"gaps": []}]
    result = project.cli("match", project.scene, "--prompt", "a $tidy studio", "--out", project.out, *online)
    assert ending(result) == (3, "waiting", "plan")
    assert "127.0.0.1" in result["message"] and not service.requests
    assert ending(project.cli("approve", *online)) == (3, "waiting", "target")
    assert ending(project.cli("reject", "--note", "at dusk", "--yes", *online)) == (0, "done", "no_gaps")
    (path, _, first), (_, _, second), _ = service.requests
    assert path == "/v1/images/edits" and b"a $tidy studio" in first and b"in-engine screenshot" in first
    assert b'name="store"\r\n\r\nfalse' in first and b"at dusk" in second


def test_invalid_replies_go_back_twice(project, service, online):
    vague = verdict(5) | {"gaps": [GAP | {"difference": "Could look more realistic."}]}
    unknown = build({"op": "delete", "object": "Sofa"})
    service.script += [vague, verdict(5), unknown, {"plan": "?"}, unknown]
    result = project.match(*PRO, *online)
    assert ending(result) == (1, "failed", "error") and "3 unusable replies" in result["message"]
    assert "is vague" in service.prompts("judge")[1]
    assert 'Command 0: The scene has no object named "Sofa"' in service.prompts("builder")[1]

    service.script += [lift(1), verdict(9)]
    assert ending(project.cli("resume", *online)) == (0, "done", "score")


def test_paid_rounds_can_be_had_from_a_run_that_lost_a_call(project, service, online):
    service.script += [verdict(4), lift(1), verdict(6), http_error(500)]
    assert ending(project.match(*PRO, *online)) == (3, "waiting", "unknown_call")
    assert "never saves over" in project.cli("approve", "--finish", "--out", project.scene)["message"]
    assert ending(project.cli("resume", "--model", "gpt-6.2-astra", *online)) == (3, "waiting", "plan")
    assert ending(project.cli("approve", "--finish")) == (0, "done", "accepted")
    assert (project.height_of_ball(), len(service.requests)) == (1, 4)


def test_a_transparent_render_of_the_active_view_layer_already_matches(project):
    scene = files.open_blend(project.scene)
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    scene.view_layers[0].layer_collection.children[0].exclude = True
    bpy.context.window.view_layer = scene.view_layers.new("Beauty")
    scene.render.film_transparent, scene.render.filepath = True, str(project.target)
    scene.render.resolution_x, scene.render.resolution_y = 96, 72
    scene.view_layers[0].use = False
    bpy.ops.render.render(write_still=True)
    scene.view_layers[0].use = True
    files.save_copy(scene, project.scene)
    assert project.match()["rounds"][0]["error"] < 2e-4
    files.open_blend(project.out)
    assert bpy.data.lights["Key"].energy == pytest.approx(300, rel=0.1)


def test_a_finished_run_leaves_no_unused_material_and_can_still_go_back(project, service, online):
    def dressed(name):
        return build(
            {"op": "material", "name": name}, {"op": "assign", "material": name, "objects": ["Ball"]}
        )

    service.script += [verdict(4), dressed("Tin"), verdict(6, "hat"), dressed("Gold"), verdict(9)]
    assert project.match(*PRO, *online)["code"] == 0
    assert "Tin" not in bpy.data.materials
    launch.restore(bpy.context.scene, project.run, 1)
    assert bpy.data.objects["Ball"].active_material.name == "Tin"
    launch.restore(bpy.context.scene, project.run, 0)
    assert sorted(bpy.data.materials.keys()) == ["Clay", "Stone"]
