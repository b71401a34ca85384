"""A name's head noun fills in explicit fields once. After that, names mean nothing."""

import random

import pytest
from asset.objects import GUESS_NAMES, TEMPLATE_NAMES, built, cupboard, part, parts_of, tree
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.checks.gates import asset_digest
from design_loop.schemas import naming
from design_loop.schemas.parts import Parts

CATEGORIES = {
    "cabinet": ["mid-range cabinet", "cabinet with oven", "Oven Cabinet", "cabinet-for-fridge", "DishCupboard.002",
                "over-the-range cabinet", "cabinet (oven housing)", "cabinet, dishwasher safe", "cabinet under oven"],
    "oven": ["gas range", "built-in oven", "slide in range 30 inch", "Toaster Oven XT-200", "oven_2"],
    "microwave": ["microwave oven", "stainless steel over the range microwave"],
    "refrigerator": ["side-by-side fridge", "chest freezer", "white under counter fridge", "RefrigeratorRF28"],
    "washing_machine": ["washing machine", "tumble dryer"],
    "wood_furniture": ["chest of drawers", "oak chest of drawers with a lamp", "laptop table"],
    "box": ["tool chest", "microwave-safe box"],
    "other": ["range hood", "hair dryer", "can opener", "laptop stand", "Schrank", "冷蔵庫", "", "with", "007"],
}  # fmt: skip
ROLES = {
    "door": ["left_door", "Door.L", "door_upper_left_2", "doorA", "pedal door", "door with handle"],
    "handle": ["door_handle", "handle of the door", "DrawerPull.001"],
    "drawer": ["drawer_front", "drawer for keys"],
    "glass_door": ["glass_door", "door (glass)"],
    "control_panel": ["control_panel"],
    "other": ["door_stop", "pedal_rubber", "drawer label", "head"],
}
AIRBORNE = ["Bird", "Bird.001", "bird_left_2", "SM_Bird_LOD0", "Flock of birds", "Hot air balloon", "Clouds"]
GROUNDED = ["Fish bowl", "BirdCage", "Bowl of fish", "Bird's nest", "Sun lounger", "Floating shelf", "Fish 鉢",
            "Vase with stars", "Lamp (moon)", "Steam iron", "Table under cloud", "Smoke_detector_A"]  # fmt: skip


def test_only_the_head_noun_counts():
    for category, names in CATEGORIES.items():
        assert {name: naming.category_of(name) for name in names} == dict.fromkeys(names, category)
    for role, names in ROLES.items():
        assert {name: naming.role_of(name, "other") for name in names} == dict.fromkeys(names, role)
    assert [name for name in AIRBORNE + GROUNDED if naming.airborne_kind(name)] == AIRBORNE
    names = ["Door.R", "Door frame", "Sliding door", "Drawer stop", "Wheel_front_left"]
    assert [*map(naming.joint_type_of, names)] == ["revolute", "fixed", "prismatic", "fixed", "continuous"]


def outcome(asset):
    """All that was built, without the names."""
    shapes = sorted(mesh.shape for mesh in asset_digest(asset).meshes)
    links = [
        (link.part.shape, link.part.joint, link.inertial.mass, link.dynamics, link in asset.linkages)
        for link in asset.links.values()
    ]
    return shapes, links


def tall_cupboard(title, **fields):
    body = part("body", [0.5, 0.4, 0.9], [0, 0, 0.45])
    door = part("door", [0.5, 0.02, 0.76], [0, -0.21, 0.5], "revolute")
    return build_asset(Parts(object=title, parts=[body, door], **fields))


def test_a_modifier_changes_nothing_and_a_stated_category_outranks_the_name():
    plain, oven = outcome(tall_cupboard("cabinet")), tall_cupboard("range")
    assert oven.parts.root.shape.top == "hob" and outcome(oven) != plain
    assert outcome(tall_cupboard("mid-range cabinet")) == plain
    assert outcome(tall_cupboard("range", category="cabinet")) == plain
    assert outcome(tall_cupboard("Herd", category="oven")) == outcome(oven)


@pytest.mark.parametrize("key", TEMPLATE_NAMES + GUESS_NAMES)
def test_scrambling_every_name_after_the_inference_changes_nothing(key):
    chance, data = random.Random(key), parts_of(key).model_dump()
    misleading = ["left", "right", "glass", "pedal", "control", "drop", "flap", "lever", "display", "knob"]
    names = {
        one["name"]: f"{n} {' '.join(chance.sample(misleading, 3))}" for n, one in enumerate(data["parts"])
    }
    for one in data["parts"]:
        one |= {"name": names[one["name"]], "parent": names.get(one["parent"]), "description": "a pedal"}
    data["object"] = chance.choice(["range", "fridge", "laptop", "lamp", "safe"])
    assert outcome(build_asset(Parts(**data))) == outcome(built(key))


@pytest.mark.parametrize(
    ("name", "fields", "coupled"),
    [
        ("pedal", {}, True),
        ("brake_pedal", {}, False),
        ("pedal", {"opens_lid": False}, False),
        ("Tritt", {"role": "pedal"}, True),
    ],
)
def test_a_pedal_is_coupled_to_the_lid_by_its_field(name, fields, coupled):
    parts = tree(
        "trolley",
        part("body", [0.3, 0.3, 0.4], [0, 0, 0.2]),
        part("lid", [0.3, 0.3, 0.02], [0, 0, 0.411], "revolute"),
        part(name, [0.08, 0.09, 0.012], [0, -0.17, 0.035], "revolute", **fields),
    )
    assert parts.named(name).opens_lid == bool(build_asset(parts).linkages) == coupled


@pytest.mark.parametrize(("hinge", "axis", "side"), [("left", 0, -1), ("right", 0, 1), ("bottom", 2, -1)])
def test_the_hinge_can_be_stated(hinge, axis, side):
    door = build_asset(cupboard(hinge=hinge)).parts.named("door")
    assert side * (door.joint.pivot[axis] - door.world_center[axis]) > 0.2
