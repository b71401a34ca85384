import json

import numpy as np
import pytest
from asset.objects import cupboard, part, piece, tree
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.assembly.model import identifiers
from design_loop.pipeline.asset.parts.edits import scaled_to_height
from design_loop.pipeline.asset.parts.extents import rest_bounds
from design_loop.pipeline.asset.parts.kinematics import motions
from design_loop.pipeline.asset.parts.templates import template
from design_loop.pipeline.geometry.boxes import extent
from design_loop.schemas.errors import InputError
from design_loop.schemas.parts import MAX_PARTS, Parts

BOX = [0.1, 0.1, 0.1], [0, 0, 0]


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ([part("hen", *BOX, parent="egg"), part("egg", *BOX, parent="hen")], 'cycle: "hen" → "egg" → "hen"'),
        ([part("self", *BOX, parent="self")], 'cycle: "self"'),
        ([part("second", *BOX, parent=None)], '"body" and "second" have no parent'),
        ([part("door", *BOX, parent="bdoy")], '"door" has the unknown parent "bdoy"'),
        ([part("door", *BOX), part("door", *BOX)], 'two parts are named "door"'),
        ([part("door", [0.1, 0, 0.1], [0, 0, 0])], '"door" has a zero or negative size'),
        ([part("door", [600, 18, 700], [0, 0, 0])], '"door" .* sizes are in metres'),
        ([part("door", *BOX, "hinge")], '"door": joint_type'),
        ([part("door", *BOX, "revolute", joint={"axis": [0, 0, 0]})], '"door" has a joint axis of zero'),
        ([part("door", *BOX, "revolute", joint={"limits": [90, 0]})], '"door" has a lower limit above'),
        ([part("door", *BOX, shape={"kind": "custom"})], '"door" has a custom shape with no pieces'),
        ([part(f"p{n}", *BOX) for n in range(MAX_PARTS)], f"at most {MAX_PARTS}"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_part(more, said):
    with pytest.raises(InputError, match=said):
        tree("thing", part("body", *BOX), *more)


def test_a_piece_that_cannot_be_made_is_named():
    flat = piece("extrude", "badge", outline=[[0, 0], [1, 1], [2, 2]], depth=1)
    with pytest.raises(InputError, match='Piece "badge" of part "body"'):
        build_asset(tree("thing", part("body", *BOX, shape={"pieces": [flat]})))


def test_nulls_from_a_strict_reply_mean_not_given():
    nulls = {
        "joint": {"axis": None, "limits": None},
        "shape": {"pieces": None},
        "locked": None,
        "physics": None,
    }
    assert motions(cupboard(**nulls))["door"].limits == motions(cupboard())["door"].limits


def test_the_schema_has_no_tuples_or_open_dicts():
    schema = json.dumps(Parts.model_json_schema())
    assert "prefixItems" not in schema
    assert schema.count('"type": "object"') == schema.count('"additionalProperties": false')


def test_identifiers_are_safe_and_distinct():
    names = ["../x", "x", "X", "CON", "com1", "扉", "門", "Tür links", "2nd", "a__b", "world", "<a&b>"]
    assert identifiers(names) == [
        "x", "x_2", "X_3", "part_CON", "part_com1", "part", "part_2", "Tur_links", "part_2nd", "a_b",
        "part_world", "a_b_2",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("title", "door", "axis", "pivot"),
    [
        ("cupboard", {}, [0, 0, -1], [-0.25, -0.201, 0.3]),
        ("cupboard", {"name": "right_door"}, [0, 0, 1], [0.25, -0.201, 0.3]),
        ("cupboard", {"joint": {"pivot": [0.25, -0.2, 0.1]}}, [0, 0, 1], [0.25, -0.2, 0.1]),
        ("cupboard", {"joint": {"axis": [0, 0, 1], "limits": [0, 90]}}, [0, 0, 1], [0.25, -0.201, 0.3]),
        ("cupboard", {"joint": {"axis": [0, 0, 1], "value_in_photo": -30}}, [0, 0, 1], [-0.25, -0.201, 0.3]),
        ("dishwasher", {}, [1, 0, 0], [0, -0.201, 0.005]),
    ],
)
def test_a_missing_hinge_is_inferred_from_what_is_known(title, door, axis, pivot):
    body, leaf = cupboard().model_dump()["parts"]
    joint = list(motions(tree(title, body, leaf | {"role": None} | door)).values())[1]
    assert np.allclose([joint.axis, joint.pivot], [axis, pivot])
    middle = joint.at(joint.opened / 2) @ [*leaf["world_center"], 1]
    assert middle[1] < -0.3


def test_a_height_scales_lengths_and_leaves_angles():
    usual, half = template("cabinet"), template("Cabinet", 0.44)
    assert extent(rest_bounds(half))[2] == pytest.approx(0.44)
    assert half.named("left_drawer").joint.limits[1] == pytest.approx(
        usual.named("left_drawer").joint.limits[1] / 2
    )
    assert half.named("left_door").joint.limits == usual.named("left_door").joint.limits
    with pytest.raises(InputError, match="above zero"):
        scaled_to_height(usual, 0)
    with pytest.raises(InputError, match="washing_machine"):
        template("toaster")
