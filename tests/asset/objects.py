"""Objects to test with: the templates, rough guesses such as a model writes, and the benchmark objects."""

from functools import cache
from pathlib import Path

import pytest
from asset.gadgets import GADGETS
from design_loop.pipeline.asset.assembly.build import build_asset
from design_loop.pipeline.asset.checks.joints import check_joints
from design_loop.pipeline.asset.parts.templates import TEMPLATES, template
from design_loop.schemas.parts import Parts

BENCHMARK_FOLDER = Path(__file__).resolve().parents[3] / "shared" / "objects"
_ABSENT = pytest.mark.skipif(not BENCHMARK_FOLDER.is_dir(), reason=f"{BENCHMARK_FOLDER} is absent")
BENCHMARK = [
    pytest.param(f"benchmark/{name}", marks=_ABSENT)
    for name in ("base_cabinet", "fridge", "hingecabinet", "microwave", "slidecabinet", "wire_dishwasher")
]


def part(name, size, center, joint_type="fixed", parent="body", **rest):
    boxed = {"name": name, "world_size": size, "world_center": center, "joint_type": joint_type}
    return boxed | {"parent": None if name == "body" else parent} | rest


def tree(title, *parts):
    return Parts.parse({"object": title, "parts": list(parts)}, source="parts.json")


def piece(op, name="piece", color=None, **settings):
    return {"make": {"op": op, "name": name, **settings}, "color": color}


def cupboard(*more, **door):
    """A body with one door, hinged on the left."""
    return tree(
        "cupboard",
        part("body", [0.5, 0.4, 0.6], [0, 0, 0.3]),
        part("door", [0.5, 0.02, 0.59], [0, -0.211, 0.3], "revolute", **door),
        *more,
    )


GUESSES = {
    # The doors sink into the body and into each other, one axis points the wrong way, the knobs miss.
    "rough_wardrobe": [
        "wardrobe",
        part("body", [1.0, 0.55, 1.9], [0, 0, 0.95]),
        part("left_door", [0.505, 0.02, 1.5], [-0.249, -0.281, 1.14], "revolute"),
        part(
            "right_door",
            [0.5, 0.02, 1.5],
            [0.25, -0.293, 1.14],
            "revolute",
            joint={"axis": [0, 0, -1], "limits": [0, 100], "value_in_photo": 40},
        ),
        part("left_knob", [0.03, 0.03, 0.03], [-0.05, -0.312, 1.1], parent="left_door"),
        part("right_door_handle", [0.015, 0.035, 0.2], [0.05, -0.316, 1.1], parent="right_door"),
        part("drawer", [1.004, 0.58, 0.3], [0, -0.005, 0.245], "prismatic"),
    ],
    "flush_nightstand": [
        "nightstand",
        part("body", [0.45, 0.4, 0.55], [0, 0, 0.275]),
        part("drawer", [0.41, 0.02, 0.13], [0, -0.19, 0.46], "prismatic"),
        part("door", [0.41, 0.02, 0.34], [0, -0.19, 0.22], "revolute"),
    ],
    "four_door_sideboard": [
        "sideboard",
        part("body", [1.6, 0.45, 0.8], [0, 0, 0.4], shape={"base": "feet"}),
        *(
            part(
                f"door_{n}",
                [0.4, 0.02, 0.62],
                [x, -0.235, 0.47],
                "revolute",
                joint={"axis": [0, 0, (-1, 1)[n % 2]], "value_in_photo": 30},
            )
            for n, x in enumerate((-0.6, -0.2, 0.2, 0.6))
        ),
    ],
    "two_sliders": [
        "sliding cabinet",
        part("body", [1.0, 0.4, 0.6], [0, 0, 0.3]),
        part("left_door", [0.5, 0.018, 0.58], [-0.25, -0.209, 0.3], "prismatic"),
        part("right_door", [0.5, 0.018, 0.58], [0.25, -0.209, 0.3], "prismatic"),
    ],
    "flush_range": [
        "gas range oven",
        part("body", [0.6, 0.6, 0.85], [0, 0, 0.425]),
        part("control_panel", [0.6, 0.03, 0.12], [0, -0.29, 0.79]),
        part("oven_door", [0.59, 0.04, 0.52], [0, -0.28, 0.465], "revolute"),
        part("door_handle", [0.5, 0.05, 0.025], [0, -0.33, 0.68], parent="oven_door"),
        part("wire_rack", [0.58, 0.55, 0.015], [0, 0, 0.42], "prismatic"),
        part("bottom_drawer", [0.59, 0.5, 0.17], [0, -0.05, 0.115], "prismatic"),
        part("push_button", [0.02, 0.01, 0.02], [0.25, -0.308, 0.79], "prismatic", "control_panel"),
        *(
            part(f"knob_{n}", [0.04, 0.03, 0.04], [x, -0.315, 0.79], "continuous")
            for n, x in enumerate((-0.25, -0.18))
        ),
    ],
    "pedal_bin": [
        "pedal bin",
        part("body", [0.28, 0.28, 0.4], [0, 0, 0.2]),
        part(
            "lid",
            [0.285, 0.285, 0.04],
            [0, 0, 0.417],
            "revolute",
            joint={"limits": [-75, 0], "axis": [1, 0, 0]},
        ),
        part("pedal", [0.08, 0.09, 0.012], [0, -0.16, 0.035], "revolute"),
    ],
    "desk_lamp": [
        "desk lamp",
        part("body", [0.18, 0.18, 0.025], [0, 0, 0.0125]),
        part("lower_arm", [0.02, 0.02, 0.3], [0, 0.051, 0.161], "revolute", euler_deg=[-20, 0, 0]),
        part(
            "upper_arm", [0.02, 0.02, 0.3], [0, -0.027, 0.377], "revolute", "lower_arm", euler_deg=[60, 0, 0]
        ),
        part(
            "lamp_head",
            [0.13, 0.13, 0.13],
            [0, -0.185, 0.395],
            "revolute",
            "upper_arm",
            euler_deg=[-25, 0, 0],
            joint={"axis": [1, 0, 0], "pivot": [0, -0.157, 0.452], "limits": [-40, 40]},
        ),
    ],
    "open_laptop": [
        "laptop",
        part("body", [0.32, 0.22, 0.016], [0, 0, 0.008]),
        part(
            "screen",
            [0.32, 0.006, 0.21],
            [0, 0.137, 0.115],
            "revolute",
            euler_deg=[-15, 0, 0],
            joint={"axis": [1, 0, 0], "pivot": [0, 0.11, 0.014], "limits": [-20, 105]},
        ),
    ],
    "turned_chest": [
        "tool chest",
        part("body", [0.6, 0.3, 0.3], [0, 0, 0.15], euler_deg=[0, 0, 30]),
        part("lid", [0.6, 0.3, 0.05], [0, 0, 0.322], "revolute", euler_deg=[0, 0, 30]),
        part("latch", [0.04, 0.01, 0.03], [0.0775, -0.134, 0.325], parent="lid", euler_deg=[0, 0, 30]),
    ],
    "slanted_bread_box": [
        "bread box",
        part("body", [0.4, 0.26, 0.2], [0, 0, 0.1]),
        part("flap", [0.36, 0.01, 0.17], [0, -0.105, 0.11], "revolute", euler_deg=[-15, 0, 0]),
    ],
    "composed_kettle": [
        "kettle",
        part(
            "body",
            [0.16, 0.16, 0.2],
            [0, 0, 0.1],
            shape={
                "pieces": [
                    piece(
                        "sweep",
                        color="#202020",
                        radius=0.009,
                        path=[[0.078, 0, 0.07], [0.13, 0, 0.05], [0.13, 0, -0.03], [0.078, 0, -0.06]],
                    ),
                    piece(
                        "primitive",
                        shape="cone",
                        taper=0.5,
                        size=[0.04, 0.04, 0.07],
                        location=[-0.095, 0, 0.04],
                        rotation=[0, -50, 0],
                    ),
                    piece(
                        "lathe",
                        color="#202020",
                        profile=[[0.08, -0.1], [0.086, -0.1], [0.086, -0.08], [0.08, -0.08], [0.08, -0.1]],
                    ),
                    piece(
                        "extrude",
                        color="#3060a0",
                        outline=[[0, 0], [0.02, 0], [0.02, 0.06], [0.01, 0.02], [0, 0.06]],
                        depth=0.004,
                        location=[-0.01, -0.079, -0.03],
                        rotation=[90, 0, 0],
                    ),
                ]
            },
        ),
        part("lid", [0.16, 0.16, 0.02], [0, 0, 0.21], "revolute"),
    ],
    **GADGETS,
}
TEMPLATE_NAMES = [f"template/{name}" for name in TEMPLATES]
GUESS_NAMES = [f"guess/{name}" for name in GUESSES]


def parts_of(key):
    source, name = key.split("/")
    if source == "benchmark":
        return Parts.read(BENCHMARK_FOLDER / name / "parts.json")
    return template(name) if source == "template" else tree(*GUESSES[name])


@cache
def built(key):
    """Shared between tests, which must not change it."""
    return build_asset(parts_of(key))


def failures(asset):
    return {(check.check, check.subject): check.detail for check in check_joints(asset) if not check.passed}
