"""Runs that commit 67aabb8 made still open and finish, with no reply bought again and nothing read as edited.

Each is opened by this code, and by a copy of it in which every model has gained a field with a default.
`record.py` made the archive.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from support.jobs import respond

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
COMMAND_LINE = "from design_loop.pipeline.cli.main import console; console()"


@pytest.fixture(scope="module")
def extended_package(tmp_path_factory):
    """The folder that holds the copy."""
    copy = tmp_path_factory.mktemp("extended") / "design_loop"
    for name in ("agents", "pipeline", "schemas"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "blender_manifest.toml"):
        shutil.copy(ROOT / name, copy)
    base, header = copy / "schemas" / "base.py", "class Model(BaseModel):\n"
    source = base.read_text(encoding="utf-8")
    assert header in source
    base.write_text(source.replace(header, f"{header}    new_field: int = 7\n"), encoding="utf-8")
    return copy.parent


@pytest.fixture(params=["as_it_is", "with_new_fields"])
def unpack(request, project, extended_package):
    """Makes `project` the stored one of that name."""

    def extended_cli(*words):
        command = [
            sys.executable,
            "-P",
            "-c",
            COMMAND_LINE,
            *map(str, words),
            "--json",
            "--dir",
            project.root,
        ]
        environment = os.environ | {"PYTHONPATH": str(extended_package)}
        ended = subprocess.run(command, capture_output=True, env=environment)
        assert ended.stdout, ended.stderr.decode()
        return json.loads(ended.stdout) | {"code": ended.returncode}

    def unpack(name):
        with tarfile.open(HERE / "runs-of-67aabb8.tar.xz") as archive:
            archive.extractall(
                project.root, [one for one in archive if one.name.startswith(name)], filter="data"
            )
        project.root /= name
        project.out = project.root / "out.blend"
        if request.param == "with_new_fields":
            project.cli = extended_cli

    return unpack


def state_of(project, name):
    """As plain data, since the copy's fields are unknown here."""
    return json.loads((project.root / ".blender-loop" / name / "001" / "state.json").read_text())


def transactions(state):
    return [name for round_ in state["rounds"] for name in round_["transactions"]]


def test_a_finished_match_is_rebuilt_from_its_transactions(project, unpack, service, online):
    unpack("match_finished")
    stored = state_of(project, "scene")
    assert (project.cli("status")["status"], project.cli("report")["code"]) == ("done", 0)
    height = project.height_of_ball()
    project.out.unlink()
    ending = project.cli("resume", "--yes", *online)
    assert (ending["code"], ending["result_round"], service.requests) == (0, 2, []), ending["message"]
    now = state_of(project, "scene")
    assert (transactions(now), now["interventions"], now["warnings"]) == (transactions(stored), [], [])
    assert project.height_of_ball() == height


def test_an_edited_transaction_is_still_noticed(project, unpack, online):
    unpack("match_finished")
    path = project.root / ".blender-loop/scene/001/rounds/1/1-build-fb83bf38.json"
    path.write_text(path.read_text().replace("0.45", "0.46"))
    project.out.unlink()
    ending = project.cli("resume", "--yes", *online)
    assert ending["code"] == 1 and "has been edited" in ending["message"]


def test_a_match_that_waits_on_the_mailbox_takes_its_reply(project, unpack):
    unpack("match_at_mailbox")
    for name, role in (("004-builder", "builder"), ("005-judge", "judge")):
        folder = project.root / ".blender-loop/scene/001/calls" / name
        (folder / "reply.json").write_text(
            json.dumps(respond(role, (folder / "prompt.md").read_text("utf-8")))
        )
        ending = project.cli("resume")
    assert (ending["code"], [r["score"] for r in ending["rounds"]]) == (0, [4, 6, 9]), ending["message"]
    state = state_of(project, "scene")
    # The release gave the same commands the same ids, as in its finished match.
    assert (transactions(state), len(state["calls"])) == (["1-build-fb83bf38", "2-build-39d2a246"], 5)
    assert project.height_of_ball() == 0.5
    assert (state["seal"]["version"], state["seal"]["rulings"]) == (1, [])


def test_an_asset_at_its_parts_review_is_built_and_exported(project, unpack, service, online):
    unpack("asset_at_parts")
    service.script += [{"reasoning": "Scripted.", "score": 90, "parts": []}]
    ending = project.cli("approve", "--yes", *online)
    assert (ending["code"], ending["status"]) == (0, "done"), ending["message"]
    assert (len(service.requests), state_of(project, "cupboard")["interventions"]) == (1, [])
    assert (project.root / "export" / "robot.urdf").is_file()


def test_an_asset_at_its_layout_review_is_exported_as_it_was_seen(project, unpack, service, online):
    unpack("asset_at_layout")
    stored = state_of(project, "cupboard")
    ending = project.cli("approve", "--yes", *online)
    assert (ending["code"], ending["result_round"], service.requests) == (0, 2, []), ending["message"]
    now = state_of(project, "cupboard")
    assert [act["text"] for act in now["interventions"]] == [act["text"] for act in stored["interventions"]]
    assert (now["seal"]["sha256"], now["seal"]["version"]) == (stored["seal"]["sha256"], 1)
    door = json.loads((project.root / "export" / "assembly.json").read_text())["parts"][1]
    assert (door["shape"]["finish"], len(door["shape"]["pieces"])) == ("wood", 1)


# A batch's keys hash no model, and each field of its settings must be an option of the command.
@pytest.mark.parametrize("unpack", ["as_it_is"], indirect=True)
def test_a_batch_does_only_what_is_left(project, unpack, service, online):
    unpack("batch")
    service.respond, out = respond, project.root / "out"
    exported = (out / "cupboard" / "robot.usda").stat().st_mtime_ns
    ending = project.cli("batch", project.root / "table.csv", "--out", out, "--jobs", 1, "--yes", *online)
    assert (ending["code"], [item["status"] for item in ending["items"]]) == (0, ["done", "done"])
    assert (len(service.prompts("builder")), len(service.requests)) == (1, 2)
    assert (out / "cupboard" / "robot.usda").stat().st_mtime_ns == exported
    assert [path.name for path in project.root.glob(".blender-loop/[!.]*/0*")] == ["001", "001"]
