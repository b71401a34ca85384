"""Whole runs whose builder answers with programs."""

import json

import bpy
import pytest
from design_loop.pipeline.blender import files
from design_loop.pipeline.match import building
from design_loop.pipeline.runtime.control import launch
from support.service import completion, program, verdict

PRO = ["--tier", "pro", "--yes", "--note", "plain"]
STAGE = "camera((0, -5, 2.5), look_at=(0, 0, 0.4))\nsun(200, 50)\n"


def block(name, height=1, at=(0, 0, 0)):
    return f"with section('{name}'):\n    box((1, 1, {height}), at={at})\n"


def heights():
    sections = (obj for obj in bpy.data.objects if obj.type == "EMPTY" and obj.children)
    return {obj.name: round(obj.children[0].dimensions.z, 2) for obj in sections}


def from_nothing(project, *words):
    return project.cli("match", "--target", project.target, "--out", project.out, *PRO, *words)


def test_sections_are_replaced_in_the_program_of_the_round_that_is_built_on(project, service, online):
    first = STAGE + block("Crate", at=(-1, 0, 0)) + block("Chest", at=(1, 0, 0))
    service.script += [program(first), verdict(6), program(block("Crate", 2, (-1, 0, 0))), verdict(5, "hat")]
    assert from_nothing(project, "--max-rounds", 2, *online)["result_round"] == 1
    transaction = json.loads(
        (project.run / f"rounds/2/{project.state.rounds[2].transactions[0]}.json").read_text()
    )
    assert "Crate" in str(transaction) and "Chest" not in str(transaction)
    opening, second = service.prompts("builder")
    assert second.startswith(opening[: opening.index("## The program")])
    assert block("Chest", at=(1, 0, 0)) in second and '- "Chest" [' in second
    assert "target-top-left.png" in opening and "second-view.png" in service.prompts("judge")[0]

    service.script += [program(edits={"1), at=(1,": "0.5), at=(1,"}), verdict(9)]
    assert project.cli("approve", *online)["result_round"] == 3
    stored = (project.run / "rounds/3/program.py").read_text()
    assert block("Crate", 1, (-1, 0, 0)) in stored and block("Chest", 0.5, (1, 0, 0)) in stored
    scene = files.open_blend(project.out)
    assert heights() == {"Crate": 1, "Chest": 0.5}
    for path in project.run.glob("rounds/*/program.py"):
        path.unlink()
    launch.restore(scene, project.run, 2)
    bpy.context.view_layer.update()
    assert heights() == {"Crate": 2, "Chest": 1}


def test_errors_and_then_slips_go_back_for_short_replies(project):
    def answer(reply):
        """Returns the next request's text."""
        (project.run / project.state.calls[-1].folder / "reply.json").write_text(json.dumps(reply))
        assert project.cli("resume")["code"] == 3
        return (project.run / project.state.calls[-1].folder / "prompt.md").read_text("utf-8")

    from_nothing(project, "--provider", "mailbox")
    broken = block("Crate", "tall") + block("Chest", -1, (0.1, 0.1, 0)) + block("Stray", at=(40, 0, 0))
    errors = answer(program(STAGE + broken)).partition("## Mend")[2]
    assert "Line 4 (`box((1, 1, tall)" in errors and "Line 6 (`box((1, 1, -1)" in errors
    slips = answer(program(edits={"(1, 1, tall)": "(2, 2, 2)", "1, -1)": "1, 1)"})).partition("## Mend")[2]
    assert '"Chest" is wholly hidden inside or behind "Crate"' in slips and '"Stray" is out of frame' in slips
    assert len(project.state.rounds) == 1
    assert "art director, and had no part" in answer(program())
    assert "(2, 2, 2)" in (project.run / "rounds/1/program.py").read_text()


@pytest.mark.parametrize("mends", [[completion("?")] * 3, [program("oops(")] * building.MAX_MENDS])
def test_a_program_that_works_outlasts_bad_answers_to_its_slips(project, service, online, mends):
    service.script += [program(STAGE.replace("sun(200, 50)\n", "") + block("Crate")), *mends, verdict(3)]
    ending = from_nothing(project, "--max-rounds", 1, *online)
    assert (ending["exit_reason"], ending["result_round"], service.script) == ("round_limit", 1, [])
    assert "nothing gives light" in service.prompts("builder")[1]


def test_scope_and_locks_bind_a_program_and_a_failed_run_keeps_it(project, service, online):
    wrong = ["move('Ball', by=(0, 0, 1))", "hide('Ball')", "recolor('Box', '#ff0000')", "sun(0, 45)", "oops("]
    before, replies = "pass", []
    for line in wrong:
        replies.append(program(edits={before: line}))
        before = line
    service.script += [verdict(4), program(block("Crate", at=(0, -1.5, 0)) + "pass\nlost()"), *replies]
    replies[0]["edits"].append({"old": "lost()", "new": ""})
    ending = project.match("--lock", "Ball", "--scope", "placement,shapes", *PRO, *online)
    assert ending["code"] == 1 and "still fails after 5 corrections" in ending["message"]
    refusals = [text.partition("## Mend")[2] for text in service.prompts("builder")[2:]]
    for line, reason, text in zip(
        wrong, ["is locked", "is locked", "materials", "lights"], refusals, strict=False
    ):
        assert f"(`{line}`)" in text and reason in text
    assert len(project.state.rounds) == 1

    service.script += [program(edits={"sun(0, 45)": ""}), verdict(9)]
    assert project.cli("resume", *online)["exit_reason"] == "score"
    assert (project.height_of_ball(), heights()) == (0.5, {"Crate": 1})


def test_a_program_over_the_triangle_budget_goes_back_before_it_is_rendered(project, service, online):
    spec = project.out.with_name("spec.json")
    spec.write_text(json.dumps({"assertions": [{"name": "few", "measure": "triangles", "max": 300}]}))
    ball = "with section('Ball'):\n    blob((1, 1, 1))\n"
    service.script += [program(STAGE + ball), program(block("Ball")), verdict(9)]
    ending = from_nothing(project, "--spec", spec, "--textures", "none", *online)
    assert (ending["exit_reason"], ending["result_round"]) == ("score", 1)
    assert 'the spec\'s "few" asks for at most 300' in service.prompts("builder")[1]
