"""The critic's corrections, and the rules that end its loop."""

import pytest
from design_loop.pipeline.asset.exit_rules import best, ending
from design_loop.pipeline.asset.parts.corrections import corrected
from design_loop.pipeline.asset.parts.kinematics import with_joints
from design_loop.schemas.critique import Critique
from design_loop.schemas.errors import InputError
from design_loop.schemas.parts import Parts
from design_loop.schemas.state import State

FINE = {"size_ok": True, "position_ok": True, "orientation_ok": True}
FAILED = [{"layer": 4, "check": "opening", "subject": "door", "value": 1, "pass": False}]


def apply(parts, *entries, kept=()):
    critique = Critique.parse(
        {"reasoning": "", "score": 50, "parts": [FINE | e for e in entries]}, source="reply"
    )
    return corrected(with_joints(Parts(**parts)), critique, kept).named("door")


def test_a_turn_about_the_hinge_opens_the_door_and_any_other_tilts_it(parts):
    parts["parts"][1]["joint"] = {"axis": [0, 0, -1], "value_in_photo": 10}
    opened = apply(parts, {"name": "door", "suggested_rotation_delta": [0, 0, -25]})
    assert (opened.joint.value_in_photo, opened.euler_deg) == (35, [0, 0, 0])
    tilted = apply(parts, {"name": "door", "suggested_rotation_delta": [5, 0, 0]})
    assert (tilted.joint.value_in_photo, tilted.euler_deg) == (10, [5, 0, 0])


def test_the_hinge_follows_a_resized_door_and_the_door_its_body(parts):
    assert abs(
        apply(parts, {"name": "door", "corrected_world_size": [0.3, 0.02, 0.68]}).joint.pivot[0]
    ) == pytest.approx(0.15)
    moved = {"name": "body", "corrected_world_center": [1, 0, 0.35]}
    assert apply(parts, moved).world_center[0] == 1
    assert apply(parts, moved, kept=["door"]).world_center[0] == 0


def test_a_new_joint_type_drops_the_old_joint_and_a_shape_is_merged(parts):
    parts["parts"][1]["shape"] = {"color": "#ff0000"}
    door = apply(
        parts, {"name": "door", "joint_type": "prismatic", "shape": {"handle": "knob", "color": None}}
    )
    assert (door.joint_type, door.joint, door.shape.color, door.shape.handle) == (
        "prismatic",
        None,
        "#ff0000",
        "knob",
    )


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ([{"name": "dor"}], 'no part "dor"'),
        ([{"name": "body"}, {"name": "body"}], "two entries"),
        ([{"name": "door", "corrected_world_size": [1, 1, 1]}], '"door" is locked'),
        ([{"name": "body", "corrected_world_size": [1, 0, 1]}], '"body" has a zero'),
    ],
)
def test_a_correction_that_cannot_be_made_is_an_error(parts, entries, words):
    with pytest.raises(InputError, match=words):
        apply(parts, *entries, kept=["door"])


@pytest.mark.parametrize(
    ("scores", "failing", "reason", "winner"),
    [
        ([60, 84], [], None, 2),
        ([60, 85], [], "score", 2),
        ([60, 95], [2], None, 1),
        ([70, 60], [], None, 1),
        ([70, 60, 70], [], "no_gain", 1),
        ([10, 20, 30, 40, 50, 60], [], "round_limit", 6),
    ],
)
def test_the_stop_rules(scores, failing, reason, winner):
    rounds = [{"number": 0, "mode": "start"}]
    for number, score in enumerate(scores, 1):
        critique = {"reasoning": "", "score": score, "parts": []}
        rounds.append(
            {
                "number": number,
                "parent": number - 1,
                "mode": "build",
                "critique": critique,
                "checks": FAILED * (number in failing),
            }
        )
    state = State(
        id="0" * 12,
        job="asset",
        provider="mailbox",
        rounds=rounds,
        target={"sha256": "", "width": 1, "height": 1},
    )
    assert ((ending(state) or [None])[0], best(state).number) == (reason, winner)
