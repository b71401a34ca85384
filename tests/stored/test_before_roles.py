"""Two runs of a "mid-range cabinet", stored when any word of a name counted, so that it was built as a range."""

import json
import shutil
from pathlib import Path

import pytest
from design_loop.schemas.assembly import Assembly

CONTENT = {"reasoning": "Scripted.", "score": 90, "parts": []}


@pytest.fixture
def runs(project):
    shutil.unpack_archive(Path(__file__).with_name("asset-reviews-before-roles.zip"), project.root)
    return project.root / ".blender-loop"


def top_and_hinge_axis(project):
    body, door = Assembly.read(project.root / "export/assembly.json").parts
    return body.shape.top, [abs(number) for number in door.joint.axis]


def test_a_reviewed_placement_is_exported_as_it_was_seen_with_no_new_call(project, runs, service, online):
    assert project.cli("approve", "at_layout", *online)["exit_reason"] == "plan"  # As for any moved run.
    ending = project.cli("resume", "at_layout", "--yes", *online)
    assert (ending["code"], ending["result_round"], service.requests) == (0, 1, [])
    assert top_and_hinge_axis(project) == ("hob", [1, 0, 0])
    assert not project.state.seal.rulings and not project.state.interventions


def test_setting_the_category_of_such_a_run_builds_it_anew(project, runs, service, online):
    file = runs / "at_layout/001/parts.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"category": "cabinet"}))
    service.script += [CONTENT]
    assert project.cli("resume", "at_layout", "--yes", *online)["result_round"] == 2
    assert top_and_hinge_axis(project) == ("worktop", [0, 0, 1])


def test_parts_that_were_never_built_get_the_head_nouns_category(project, runs, service, online):
    service.script += [CONTENT]
    assert project.cli("resume", "at_parts", "--yes", *online)["code"] == 0
    assert len(service.requests) == 1 and not project.state.interventions
    assert top_and_hinge_axis(project) == ("worktop", [0, 0, 1])
