import json
import re

import pytest
from design_loop.agents.roles import BUILDER, PROMPTS
from design_loop.pipeline.match.drafts import Draft
from design_loop.pipeline.modeling.programs import running
from design_loop.schemas.errors import InputError
from design_loop.schemas.programs import SceneSnapshot
from design_loop.schemas.replies import Build
from support.service import program, strictness_faults

FIRST = "with section('A'):\n    box((1, 1, 1))\n\nwith section('B'):\n    box((2, 2, 2))\n"


def after(draft, *args, **edits):
    return draft.after(Build.parse(program(*args, **edits), source="reply"))


def test_edits_apply_where_they_fit_once_and_the_others_are_named():
    draft = after(Draft((FIRST,)), edits={"(1, 1, 1)": "(3, 3, 3)", "box": "blob", "cone": "box"})
    assert draft.text == FIRST.replace("1", "3")
    assert ["2 times" in draft.unapplied[0], "not in the program" in draft.unapplied[1]] == [True, True]


def test_a_reply_with_a_syntax_error_is_kept_until_an_edit_mends_it():
    broken = after(Draft((FIRST,)), "with section('B')\n    box((2, 2, 2), at=(0, 0, 1))")
    assert "Line 1 (`with section('B')`)" in broken.syntax_error and "at=(0, 0, 1)" in broken.text
    mended = after(broken, edits={"section('B')\n": "section('B'):\n", "(2, 2, 2)": "(4, 4, 4)"})
    assert (mended.syntax_error, mended.text) == ("", FIRST.replace("2, 2, 2))", "4, 4, 4), at=(0, 0, 1))"))


def test_only_a_whole_rewrite_replaces_text_that_is_not_python():
    broken = after(Draft(("",)), FIRST + "oops(")
    assert "(2, 2, 2)" in after(broken, "x = 1").text
    assert after(broken, FIRST) == Draft((FIRST,))


def test_the_builders_schema_is_small_and_plain():
    text = json.dumps(BUILDER.service_schema)
    assert len(text) < 2_000 and strictness_faults(BUILDER.service_schema) == []
    assert [word for word in ("$ref", "anyOf", "minimum", "commands") if word in text] == []


@pytest.mark.parametrize("fields", [{}, {"program": "x = 1", "commands": [{"op": "delete", "object": "A"}]}])
def test_a_reply_has_either_a_program_or_commands(fields):
    with pytest.raises(InputError, match="program"):
        Build.parse({"plan": "?", **fields}, source="reply")


def test_the_example_in_the_builders_prompt_runs(tmp_path):
    text = (PROMPTS / "builder.md").read_text("utf-8")
    example = re.search(r"```python\n(.*?)```", text, re.DOTALL)[1]
    calls = re.findall(r"`(command\(.*?)`", text)
    compiled = running.run("\n".join([example, *calls]), SceneSnapshot(size=(1024, 683)), tmp_path)
    made = {command.op for section in compiled.sections for command in section.commands}
    assert {"camera", "section", "instances", "fit", "collection"} <= made
