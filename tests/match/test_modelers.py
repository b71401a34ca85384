"""Further builders that remodel sections alongside the first."""

import json

from design_loop.pipeline.modeling.programs.merging import confined
from support.service import program, verdict

STAGE = "camera((0, -7, 3), look_at=(0, 0, 0.4))\nsun(200, 50)\ntall = 0.8\n"


def post(number, height="tall"):
    at = (number % 5 - 2, number // 5 * 2.5 - 1, 0)
    return (
        f"with section('Post {number}'):\n    box((0.5, 0.5, {height}), at={at}, material=paint('#ff00ff'))\n"
    )


def test_a_modeler_changes_only_its_own_sections():
    reply = "tall = 3\nown = 2\nsun(0, 10)\nremove('Post 2')\n" + post(1, "own") + post(2, 2) + post(7)
    kept = confined(STAGE + post(1) + post(2), reply, ["Post 1"])
    assert kept.split() == ("own = 2\n" + post(1, "own") + post(7)).split()


def test_modelers_share_out_the_sections_once_and_their_work_joins_the_builders(project):
    def answer(*replies):
        for call, reply in zip(project.state.calls[-len(replies) :], replies, strict=True):
            (project.run / call.folder / "reply.json").write_text(json.dumps(reply))
        assert project.cli("resume")["code"] == 3

    options = ["--tier", "pro", "--yes", "--note", "plain", "--provider", "mailbox", "--textures", "none"]
    project.cli("match", "--target", project.target, "--out", project.out, *options)
    answer(program(STAGE + "".join(map(post, range(10)))))
    answer(verdict(4))
    calls = project.state.calls[2:]
    assert [call.step.split("/")[1] for call in calls] == ["builder", "modeler-1", "modeler-2", "modeler-3"]
    tasks = [
        (project.run / c.folder / "prompt.md").read_text("utf-8").partition("## This round")[2] for c in calls
    ]
    own = [[n for n in range(10) if f'"Post {n}"' in task] for task in tasks]
    assert sorted(own[1] + own[2] + own[3]) == own[0] == list(range(10))
    assert "section-2-1.png" in tasks[2]

    theirs = [program(post(numbers[0], 0.5) + "tall = 9\n") for numbers in own[1:]]
    answer(program(edits={"tall = 0.8": "tall = 0.7"}), *theirs)
    stored = (project.run / "rounds/2/program.py").read_text()
    assert stored.count("0.5, 0.5, 0.5") == 3 and "tall = 0.7" in stored and "tall = 9" not in stored
    answer(verdict(5))
    assert project.state.calls[-1].step == "round-3/builder"
