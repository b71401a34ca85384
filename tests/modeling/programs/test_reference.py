import re
from pathlib import Path

import bpy
from design_loop.pipeline.blender import programs as applying
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.pipeline.modeling.programs import reference
from design_loop.pipeline.modeling.programs.language.table import language_entries
from design_loop.pipeline.modeling.registry import entries
from support.scenes import studio

TUTORIAL = Path(__file__).parents[3] / "docs" / "programs.md"
MAX_CHARACTERS = 18_000
"""The reference goes into every request to a builder."""


def test_the_compact_reference_has_every_function_once_and_stays_short():
    text = reference.compact_reference()
    assert sorted(re.findall(r"^(\w+)\(", text, re.MULTILINE)) == sorted([*language_entries(), *entries()])
    assert len(text) < MAX_CHARACTERS and "\norder(" not in reference.compact_reference(without=["order"])


def test_the_sandbox_takes_every_example(programs):
    lines = "\n".join(f"    {entry.example}" for entry in entries().values())
    assert programs.sections(f"with section('All'):\n{lines}")["All"].faces > 0


def test_the_tutorial_s_examples_make_one_working_program(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    scene = studio()
    bpy.data.objects["Ball"].select_set(True)
    reply = applying.apply(scene, "\n".join(blocks), Workspace("apply", tmp_path, keeps_history=False))
    assert reply.error is None and {"Table", "Bird box", "Almonds", "Vase"} < set(reply.diff.created)
    assert bpy.data.objects["Ball"].location.y == 1
