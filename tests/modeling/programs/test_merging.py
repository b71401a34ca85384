import pytest
from design_loop.pipeline.modeling.programs.merging import merge
from design_loop.pipeline.modeling.programs.source import ProgramError

A, B = "with section('A'):\n    box(size)", "with section('B'):\n    sphere(1)"
CASES = {
    "a section is replaced in place": ([A, B], [A.replace("box", "blob")], [A.replace("box", "blob"), B]),
    "a new one goes last": ([A], [B], [A, B]),
    "a variable is replaced": (["size = 1", A], ["size = 2"], ["size = 2", A]),
    "a new variable goes before its use": ([A.replace("size", "1"), B], [A, "size = 2"], ["size = 2", A, B]),
    "one of a pair is set again": (["size, n = 1, 2", A], ["size = 3"], ["size, n = 1, 2", "size = 3", A]),
    "a function is replaced": (["def f(): return 1", A], ["def f(): return 2"], ["def f(): return 2", A]),
    "a section is removed": ([A, B], ["remove('A')"], [B]),
    "a setting is removed": (["sun()", B], ["remove('sun')"], [B]),
    "one kind of world replaces another": (["daylight()", B], ["hdri('city')"], ["hdri('city')", B]),
    "the camera is replaced": (["camera(1)", B], ["camera(2)"], ["camera(2)", B]),
    "a new camera goes before pixels": (["p = pixel(1, 2)"], ["camera(2)"], ["camera(2)", "p = pixel(1, 2)"]),
    "all lamps give way to the new ones": (["lamp(1)", "lamp(2)", B], ["lamp(3)"], ["lamp(3)", B]),
    "edits of other objects stay": (["hide('X')", "hide('Y')"], ["hide('Y', 1)"], ["hide('X')", "hide('Y', 1)"]),
    "a prototype goes before its copies": (
        [B], ["with section('B'):\n    copies('P')", "with prototype('P'):\n    box(1)"],
        ["with prototype('P'):\n    box(1)", "with section('B'):\n    copies('P')"],
    ),
    "a section goes before what stands on it": ([A, B], [A.replace("size", "drop(p, 'B')")], [B, A.replace("size", "drop(p, 'B')")]),
    "statements that share a line are told apart": (["a = 1; b = 2"], ["a = 3"], ["a = 3", "b = 2"]),
    "comments stay with their statement": ([f"# old\n{A}", f"# kept\n{B}"], [A], [A, f"# kept\n{B}"]),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_merging(case):
    program, reply, wanted = ("\n".join(texts) for texts in CASES[case])
    assert merge(program, reply).replace("\n\n", "\n").strip() == wanted


def test_a_syntax_error_names_the_reply_s_line():
    with pytest.raises(ProgramError, match=r"Line 2 \(`b = = 2`\)"):
        merge(A, "a = 1\r\nb = = 2")


def test_a_section_that_a_loop_made_can_be_replaced_or_removed(programs):
    program = "for i in range(3):\n    with section(f'T{i}'):\n        box((1, 1, 1))\n"
    sections = programs.sections(merge(program, "remove('T0')\nwith section('T1'):\n    box((1, 1, 5))"))
    assert {name: s.bounds[1][2] for name, s in sections.items()} == {"T1": 5, "T2": 1}
    assert "already a section" in programs.error(program.replace("{i}", "")).reason


def test_a_new_prototype_stays_above_a_section_that_computes_its_name():
    reply = "with prototype('Tuft 1'):\n    box()\nwith section('Rug'):\n    copies(f'Tuft {1}', spots)\n"
    merged = merge("with section('Rug'):\n    box()\nwith section('Wall'):\n    box()\n", reply)
    assert merged.index("Tuft 1") < merged.index("Rug") < merged.index("Wall")
