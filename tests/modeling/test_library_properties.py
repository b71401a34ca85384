"""Whatever its annotations allow, every library function gives a usable result or says what to change."""

import inspect
import os
from functools import cache
from typing import Literal, Union

import numpy as np
import pytest
from design_loop.pipeline.modeling import registry
from design_loop.pipeline.modeling.array_files import ArrayBatch, geometry_fault
from design_loop.pipeline.modeling.model import Placements
from design_loop.pipeline.modeling.programs.arguments import parameters_of
from design_loop.pipeline.modeling.programs.call_sites import CallSite
from design_loop.pipeline.modeling.programs.compiler import Compiler
from design_loop.pipeline.modeling.programs.dispatch import Dispatcher
from design_loop.pipeline.modeling.programs.language.table import language_entries
from design_loop.pipeline.modeling.programs.pieces import Thing
from design_loop.pipeline.modeling.programs.running import _no_library
from design_loop.pipeline.modeling.programs.state import ProgramState
from design_loop.schemas.commands import Material
from design_loop.schemas.errors import CommandError
from design_loop.schemas.programs import SceneSnapshot
from design_loop.schemas.transactions import Transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("DESIGN_LOOP_EXAMPLES", "6"))
"""For each function."""
SEEDED = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=["generate"],
)
MAX_FACES, MAX_COPIES = 30_000, 20_000
"""Lower than the library's own, to keep this quick."""


def numbers(limits, whole):
    low, high = limits.get("ge", limits.get("gt", -(10**9))), limits.get("le", limits.get("lt", 10**9))
    margin = 1 if whole else 1e-9
    low, high = low + margin * ("gt" in limits), high - margin * ("lt" in limits)
    ordinary = [n for n in ((1, 2, 3, 7) if whole else (0.3, 1, 0.05, 2, 0, -1, 0.7, 25)) if low <= n <= high]
    anything = st.integers(low, high) if whole else st.floats(low, high)
    usual = st.sampled_from(ordinary or [low])
    return st.integers(0, 9).flatmap(
        lambda n: usual if n < 8 else anything if n < 9 else st.sampled_from([low, high])
    )


def values(annotation):
    base, limits = annotation.base, annotation.limits
    if base is Union:
        return st.one_of([values(part) for part in annotation.parts])
    if base is Literal:
        return st.sampled_from(annotation.arguments)
    if base in (int, float):
        return numbers(limits, base is int)
    if annotation.is_fixed_tuple:
        return st.tuples(*map(values, annotation.parts))
    if annotation.is_sequence:
        least = limits.get("min_length", 0)
        return st.lists(
            values(annotation.parts[0]), min_size=least, max_size=min(limits.get("max_length", 99), least + 3)
        )
    if base is dict:
        return st.dictionaries(*map(values, annotation.parts), max_size=3)
    if base is str and "[0-9a-f" in limits.get("pattern", ""):
        return st.sampled_from(["#000000", "ffffff", "#A9794a"])
    if base is str:
        return st.sampled_from(
            ["type", "surface", "TexNoise", "a.Fac", "position", "10 20 300 900", *["Box"] * 5]
        )
    if base in (Thing, Placements):
        return st.just("Box")
    if base is Material:
        return st.sampled_from([Material(name="Plain"), registry.entries()["wood"].function()])
    return (
        st.from_type(base)
        if base in (bool, type(None))
        else st.none() | st.floats(0, 1) | st.text(max_size=3)
    )


@cache
def example_arguments(name):
    """Random points seldom make a flat outline, so most cases start from the example's."""
    functions = {key: entry.function for key, entry in registry.entries().items()}
    signature = inspect.signature(functions[name])
    calls = []
    functions[name] = lambda *args, **kwargs: calls.append(signature.bind(*args, **kwargs).arguments)
    eval(registry.entries()[name].example, functions)
    return calls[0]


def arguments(name):
    own = parameters_of(registry.entries()[name].function)
    drawn = {key: values(parameter.annotation) for key, parameter in own.items()}
    example = {key: own[key].adapter.validate_python((v,))[0] for key, v in example_arguments(name).items()}
    return st.fixed_dictionaries({}, optional=drawn).map(lambda changed: example | changed)


def check_places(places):
    assert np.isfinite(places.matrices).all() and places.matrices.shape[1:] == (4, 4)
    assert places.tints is None or (
        np.isfinite(places.tints).all() and len(places.tints) == len(places.matrices)
    )


def check_result(kind, result):
    if kind == "generator":
        for component in result:
            mesh = component.geometry
            assert geometry_fault(mesh) is None, component.name
            assert all(a is None or np.isfinite(a).all() for a in (mesh.vertices, mesh.uvs, mesh.tints))
            if component.copies:
                check_places(component.copies)
    elif kind == "arrangement":
        check_places(result)
    else:
        commands = [result] if kind == "surface" else result
        Transaction.model_validate({"commands": [command.model_dump() for command in commands]})


@pytest.mark.parametrize("name", registry.entries())
def test_a_valid_result_or_a_clear_error(name, monkeypatch):
    entry = registry.entries()[name]
    monkeypatch.setattr(registry, "MAX_FACES", MAX_FACES)
    monkeypatch.setattr(registry, "MAX_COPIES", MAX_COPIES)

    @SEEDED
    @given(arguments(name))
    def check(given_arguments):
        try:
            with np.errstate(all="ignore"):
                result = entry.function(**given_arguments)
        except CommandError as error:
            assert str(error).endswith(".")
        else:
            check_result(entry.kind, result)

    check()


@pytest.mark.parametrize("name", language_entries())
def test_the_language_s_own_functions_compile_or_give_a_clear_error(name, tmp_path):
    own = parameters_of(language_entries()[name].function)
    required = {k: values(p.annotation) for k, p in own.items() if p.default is inspect.Parameter.empty}
    optional = {k: values(p.annotation) for k, p in own.items() if k not in required}
    cube = ("box", ((1, 1, 1),))
    before = [("sun", ()), ("prototype", ("Box",)), cube, None, ("section", ("Box",)), cube]
    before += [] if name == "camera" else [("camera", ((0, -5, 2), -15))]

    @SEEDED
    @given(st.fixed_dictionaries(required, optional=optional))
    def check(keywords):
        state = ProgramState(SceneSnapshot(), tmp_path, _no_library)
        dispatcher = Dispatcher(state, [*(call and CallSite(call[0]) for call in before), CallSite(name)])
        for number, call in enumerate(before):
            dispatcher.answer(call and number, call and call[1], {})
        try:
            dispatcher.answer(len(before), (), keywords)
        except CommandError as error:
            assert str(error).endswith(".") and error.__cause__ is None
        else:
            assert Compiler(state, ArrayBatch()).program("").sections

    check()
