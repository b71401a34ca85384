import os
import shutil
from itertools import count
from types import SimpleNamespace

import pytest
from design_loop.pipeline.modeling.programs import sandbox, state

MISTAKES = [
    ("while True: box((1, 1, 1))", "This loop never ends."),
    ("while 1 < 2: pass", "has not ended after 300,000 turns"),
    ("for i in range(10**9): pass", "too many turns"),
    ("for i in range(10**5): box((1, 1, 1))", "too many turns"),
    ("x = [0] * 10**10", "more than 512 MB"),
    ("x = ['a' * 10**6 + str(i) for i in range(10**6)]", "more than 512 MB"),
    ("f = lambda: f(); f()", "never stops calling itself"),
    ("open('notes.txt').read()", "no files, network or clock"),
    ("import time; time.time()", "no files, network or clock"),
    ("import time; time.sleep(100)", "no files, network or clock"),
    ("import bpy", "cannot import bpy"),
    ("import numpy as np", "cannot import numpy"),
    ("def f(): yield 1", "yield"),
    ("box((1, 1, 1)", "not valid Python"),
    ("x = 1 / 0", "ZeroDivisionError"),
    ("cylindre(1, 1)", "the library has cylinder()"),
    ("box((1, 1))", "box(): `size` must be 3 values, each a number from 0.00001 to 100,000; it got (1, 1)."),
    ("box()", "box() needs `size`"),
    ("box((1, 1, 1), colour='#ffffff')", "box() has no parameter `colour`; it takes size, bevel, material, at,"),
    ("box((1, 1, 1), size=(1, 1, 1))", "got `size` twice"),
    ("sphere(1, None, 3)", "sphere() got 3 arguments; it takes radius, material."),
    ("sphere(float('nan'))", "`radius` must be a number"),
    ("sphere(10**400)", "`radius` must be a number"),
    ("sphere(1, material='red')", '"red" is neither a colour'),
    ("sphere(1, material=wood)", "this is a function"),
    ("sphere(1, material=3)", "`material` must be a material"),
    ("sphere(1, scale=0)", "`scale` must not be 0"),
    ("sphere(1, at=(1, 2, 3) + (1, 2, 3))", "`at` must be (x, y, z)"),
    ("sweep([(i, 0, 0) for i in range(30)] + [5])", "item 30 is 5"),
    ("metal(kind='rusty')", "one of 'polished', 'brushed', 'worn'"),
    ("wood((1, 0, 0))", 'a colour such as "#a9794a"'),
    ("pixel(1, 1)", "call camera() first"),
    ("copies('Leaf')", 'No prototype above is named "Leaf"'),
    ("move('Nobody')", 'named "Nobody"'),
    ("command('primitive', name='A')", "shape: Field required"),
    ("with section('Inner'): pass", "Sections do not nest"),
]  # fmt: skip


@pytest.mark.parametrize(("line", "words"), MISTAKES)
def test_a_mistake_gets_one_sentence_with_its_line(programs, line, words):
    error = programs.error(f"with section('A'):\n    box((1, 1, 1))\n    {line}\n")
    assert error.line == 3 and words in error.reason, str(error)
    assert str(error).startswith("Line 3 (`") and "\n" not in str(error)


def test_a_loop_that_never_ends_is_stopped_even_if_it_catches_errors(programs, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_PYTHON_SECONDS", 0.1)
    monkeypatch.setattr(sandbox, "MAX_TURNS", 10**9)
    plain = programs.error("n = sum(i for i in (1, 2))\nwhile(n):\n    for i in*[1],2: n += i")
    assert (plain.code, plain.line) == ("too_large", 2) and "loop that never ends" in plain.reason
    stubborn = programs.error("n = 1\nwhile n:\n    try: n += 1\n    except BaseException: pass\n")
    assert stubborn.reason == plain.reason


@pytest.mark.parametrize(
    ("module", "limit", "call", "words"),
    [
        (sandbox, "MAX_CALLS", "to_world((0, 0, 0))", "more than 50 calls"),
        (state, "MAX_PIECES", "box((1, 1, 1))", "more than 50 pieces"),
        (state, "MAX_FACES", "box((1, 1, 1))", "more than 50 faces"),
        (state, "MAX_COPIES", "copies('P', [(0, 0, 0)] * 9)", "more than 50 copies"),
        (state, "MAX_EFFECTS", "sun()", "more than 50 commands"),
    ],
)
def test_the_library_s_work_is_limited_in_total(programs, monkeypatch, module, limit, call, words):
    monkeypatch.setattr(module, limit, 50)
    error = programs.error(f"""
        with prototype('P'): mesh([(0, 0), (1, 0), (0, 1)], [(0, 1, 2)])
        with section('A'):
            for i in range(10**6):
                try: {call}
                except Exception: pass
    """)
    assert (error.code, error.line) == ("too_large", 4) and words in error.reason


def test_a_while_loop_that_keeps_building_is_stopped_but_not_one_that_is_entered_often(programs, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_LOOP_CALLS", 5)
    rows = """
        def row(step):
            x = 0
            while x < 9:
                try: to_world((x, 0, 0))
                except BaseException: pass
                x += step
                if x == 2: break
                if x == 3: return x
        for step in [1, 1.5, 4] * 9: row(step)
        for attempt in range(10**9): break
    """
    programs.run(rows)
    error = programs.error(rows + "    row(0)")
    assert error.line == 3 and "still building" in error.reason


def test_the_library_s_time_counts(programs, monkeypatch):
    monkeypatch.setattr(sandbox, "time", SimpleNamespace(thread_time=count(step=100).__next__))
    assert "Building took more than" in programs.error("sun()").reason


def test_variables_do_not_hide_the_library_or_break_the_prelude_but_functions_do(programs):
    (size,) = programs.printed("""
        list = len = isinstance = 0
        wood = wood('#804020')
        def sphere(r): return box((r, r, r), material=wood('#402010'))
        def twice(box): return box(2)
        with section('Möbel'):
            a = 'é'; cylinder = cylinder(1, 1, material=wood)
            print(twice(sphere).size + vec(0, 0, 1))
    """)
    assert size.tolist() == [2, 2, 3]


def test_a_vector_serves_wherever_a_tuple_does(programs):
    found = programs.printed("""
        a, b = vec(1, 2, 2), vec(0, 0, 1)
        for v in (vec(a), a.cross(b), a.lerp(b, 0.5), (a.dot(b), a[0], a[-1])):
            print(v)
    """)
    assert [v.tolist() for v in found] == [[1, 2, 2], [2, -1, 0], [0.5, 1, 1.5], [2, 1, 2]]


def test_vectors(programs):
    found = programs.printed("""
        a = vec(1, 2, 2)
        x, y, z = a
        for v in (2 * a - (1, 1), (1, 1, 1) - a / 2, sum([a, a]), a.cross((0, 0, 1)), a.lerp((3, 2, 2), 0.5), a[:2]):
            print(v)
        print((a.length(), a.unit().dot(a), z))
    """)
    assert [v.tolist() for v in found] == [
        [1, 3, 4],
        [0.5, 0, 0],
        [2, 4, 4],
        [2, -1, 0],
        [2, 2, 2],
        [1, 2],
        [3, 3, 2],
    ]


def test_any_iterable_serves_as_a_list(programs):
    sections = programs.sections("""
        with section('A'):
            sweep(zip(range(3), [0, 1, 0], [0, 0, 1]), reversed([0.1, 0.2]))
            sweep(vec(i, 0) for i in range(3))
    """)
    assert sections["A"].faces > 0


def test_a_section_s_randomness_depends_on_nothing_outside_it(programs):
    second = "with section('B'):\n    blob((1, 1, 1), at=(random.random(), 0), noise=0.1)\n"
    alone = programs.sections(second)
    after = programs.sections(f"random.random()\n{second.replace('B', 'A')}{second}")
    assert alone["B"].digest == after["B"].digest and after["A"].bounds != after["B"].bounds


def test_only_the_start_of_what_is_printed_is_kept(programs):
    assert len(programs.run("for i in range(10_000): print(i)").printed) == sandbox.MAX_PRINTED


@pytest.mark.skipif(os.name == "nt", reason="Windows has no right to run")
def test_the_worker_is_found_where_blender_unpacks_it_and_made_executable(tmp_path, monkeypatch):
    unpacked = tmp_path / "pydantic_monty_runtime-1.7.0.data/scripts/monty"
    unpacked.parent.mkdir(parents=True)
    shutil.copyfile(__file__, unpacked)
    runtime = SimpleNamespace(version="1.7.0", files=None, locate_file=tmp_path.joinpath)
    monkeypatch.setattr(sandbox.metadata, "distribution", lambda name: runtime)
    assert sandbox.worker_executable() == unpacked and os.access(unpacked, os.X_OK)
