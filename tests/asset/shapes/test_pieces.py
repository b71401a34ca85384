"""Pieces as a model writes them give sound meshes, and carry what is put on them."""

import numpy as np
import pytest
from asset.objects import part, piece, tree
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.checks.gates import check_asset
from design_loop.pipeline.asset.parts.corrections import corrected
from design_loop.schemas.critique import Critique

FINE = {"size_ok": True, "position_ok": True, "orientation_ok": True}


def cube(size, location):
    return piece("primitive", shape="cube", size=size, location=location)


def block(pieces, *more):
    shape = {"kind": "box", "pieces": pieces}
    return tree("block", part("body", [0.4, 0.4, 0.4], [0, 0, 0.2], shape=shape), *more)


def blocking(parts):
    return [check.check for check in check_asset(build_asset(parts)) if check.blocks]


@pytest.mark.parametrize("y", [-0.25, -0.242, -0.23, -0.215])
def test_a_knob_is_seated_on_the_piece_behind_it(y):
    knobs = [
        part(f"knob_{x}", [0.04, 0.03, 0.04], [x / 10, at, 0.3], "revolute")
        for x, at in ((-1, y), (1, -0.23))
    ]
    parts = block([cube([0.2, 0.028, 0.1], [-0.1, -0.213, 0.1])], *knobs)
    settled = build_asset(parts).parts
    assert settled.named("knob_-1").world_center[1] == pytest.approx(-0.242, abs=0.0011)
    assert settled.named("knob_1").world_center[1] == pytest.approx(-0.215, abs=0.0011)
    assert blocking(parts) == []


def test_pieces_that_share_faces_double_no_vertices():
    wall, side = cube([0.2, 0.006, 0.04], [0, 0.097, 0.22]), cube([0.006, 0.2, 0.04], [0.097, 0, 0.22])
    assert blocking(block([wall, side, side, side, cube([0.4, 0.4, 0.4], [0, 0, 0])])) == []


@pytest.mark.parametrize(("gap", "expected"), [(0.007, []), (0.04, ["attached"])])
def test_only_a_small_gap_under_a_piece_is_closed(gap, expected):
    stack = [cube([0.1, 0.1, 0.02], [0, 0, 0.21 + gap + level * (0.02 + gap)]) for level in (1, 0)]
    assert blocking(block(stack)) == expected


@pytest.mark.parametrize("curved", [False, True])
@pytest.mark.parametrize(
    ("path", "closed"),
    [
        ([[0, 0, 9], [0, 0, 0], [0, 19, 0], [0, 19, 9], [4, 19, 9], [4, 19, 0], [4, 0, 0], [4, 0, 9]], False),
        ([[0, 0, 0], [10, 0, 0], [0, 1, 0]], False),
        ([[0, 0, 0], [10, 0, 0], [0, 0, 0]], False),
        ([[0, 0, 0], [10, 0, 0], [10, 0.3, 0], [0, 0.3, 0]], False),
        ([[0, 0, 0], [10, 0, 0], [5, 2, 0]], True),
        ([[0, 0, 0], [9, 0, 0], [9, 9, 0], [9, 9, 9], [0, 9, 9], [0, 0, 9]], True),
    ],
)
def test_a_sweep_with_sharp_corners_is_sound(path, closed, curved):
    path = (np.array(path) / 100).tolist()
    wire = piece("sweep", path=path, radius=0.0045, segments=8, closed=closed, curved=curved)
    assert blocking(block([wire | {"solid": False}])) == []


@pytest.mark.parametrize(("given", "expected"), [([0.2] * 3, [0.2] * 3), (None, [0.4] * 3)])
def test_a_critic_may_say_what_size_its_pieces_are_for(given, expected):
    pieces = [cube([0.1] * 3, [0, 0, 0.2])]
    parts = block(pieces)
    parts.root.shape.drawn_size = [0.3] * 3
    entry = FINE | {"name": "body", "shape": {"pieces": pieces, "drawn_size": given}}
    critique = Critique.parse({"reasoning": "", "score": 50, "parts": [entry]}, source="reply")
    assert corrected(parts, critique, []).root.shape.drawn_size == expected
