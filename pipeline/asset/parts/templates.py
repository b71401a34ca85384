"""Ready-made parts for common objects, at everyday sizes."""

from collections.abc import Callable
from typing import Any

from ....schemas.errors import InputError
from ....schemas.parts import Joint, Part, Parts
from .edits import scaled_to_height
from .kinematics import with_joints

Span = tuple[float, float]


def template(name: str, height: float | None = None) -> Parts:
    """The name is one of `TEMPLATES`; spaces, hyphens and case do not matter."""
    key = "_".join(name.lower().replace("-", " ").replace("_", " ").split())
    key = _ALIASES.get(key, key)
    if key not in TEMPLATES:
        raise InputError(f'There is no template "{name}". The templates are {", ".join(TEMPLATES)}.')
    title, make = TEMPLATES[key]
    parts = make()
    for part in parts:
        part.description = f"The {part.name.replace('_', ' ')} of a {title}, by itself."
        part.parent = None if part is parts[0] else parts[0].name
    result = with_joints(Parts(object=title, parts=parts))
    return result if height is None else scaled_to_height(result, height)


def _part(name: str, x: Span, y: Span, z: Span, joint: str = "fixed", **shape: Any) -> Part:
    return Part.model_validate(
        {
            "name": name,
            "joint_type": joint,
            "world_size": [round(high - low, 6) for low, high in (x, y, z)],
            "world_center": [round((high + low) / 2, 6) for low, high in (x, y, z)],
            "shape": shape or None,
        }
    )


def _knob(name: str, x: float, front: float, z: float, radius: float = 0.02) -> Part:
    return _part(
        name, (x - radius, x + radius), (front - 0.0255, front - 0.0005), (z - radius, z + radius), "revolute"
    )


def _cabinet() -> list[Part]:
    halves = {"left": (-0.398, -0.003), "right": (0.003, 0.398)}
    return [
        _part("body", (-0.4, 0.4), (-0.28, 0.28), (0, 0.88)),
        *(
            _part(f"{side}_drawer", x, (-0.3, 0.22), (0.685, 0.845), "prismatic")
            for side, x in halves.items()
        ),
        *(_part(f"{side}_door", x, (-0.3, -0.281), (0.1, 0.68), "revolute") for side, x in halves.items()),
    ]


def _refrigerator() -> list[Part]:
    width, door = (-0.35, 0.35), (-0.371, -0.311)
    return [
        _part("body", width, (-0.31, 0.31), (0, 1.75), shelves=3),
        _part("freezer_door", width, door, (1.235, 1.75), "revolute"),
        _part("fridge_door", width, door, (0.04, 1.225), "revolute"),
        _part("crisper_drawer", (-0.3, 0.3), (-0.24, 0.24), (0.07, 0.27), "prismatic", color="#cfe0e6"),
    ]


def _dishwasher() -> list[Part]:
    width, front = (-0.3, 0.3), (-0.326, -0.286)
    door = _part("door", width, front, (0.1, 0.76), "revolute")
    door.joint = Joint(pivot=[0, front[0], 0.1])  # on its outer edge, its own weight keeps it shut
    return [
        _part("body", width, (-0.285, 0.285), (0, 0.85)),
        _part("control_panel", width, (front[0], -0.285), (0.765, 0.85)),
        door,
        _part("upper_rack", (-0.26, 0.26), (-0.255, 0.25), (0.51, 0.63), "prismatic"),
        _part("lower_rack", (-0.26, 0.26), (-0.255, 0.25), (0.17, 0.32), "prismatic"),
    ]


def _oven() -> list[Part]:
    width = (-0.3, 0.3)
    return [
        _part("body", width, (-0.29, 0.29), (0, 0.86), wall=0.035),
        _part("control_panel", width, (-0.33, -0.29), (0.745, 0.86)),
        _part("door", width, (-0.33, -0.291), (0.215, 0.74), "revolute", color="#15161a", finish="gloss"),
        _part("rack", (-0.25, 0.25), (-0.24, 0.22), (0.43, 0.45), "prismatic"),
        _part("storage_drawer", width, (-0.33, 0.2), (0.035, 0.21), "prismatic", handle="lip"),
        *(_knob(f"knob_{n}", x, -0.33, 0.802) for n, x in enumerate((-0.245, -0.175, 0.175, 0.245), 1)),
    ]


def _microwave() -> list[Part]:
    return [
        _part("body", (-0.26, 0.26), (-0.18, 0.18), (0, 0.3)),
        _part("control_panel", (0.137, 0.26), (-0.21, -0.18), (0.01, 0.3), color="#c4c6c9", finish="steel"),
        _part("door", (-0.26, 0.133), (-0.21, -0.181), (0.01, 0.3), "revolute"),
        _part(
            "turntable",
            (-0.203, 0.077),
            (-0.14, 0.14),
            (0.036, 0.044),
            "continuous",
            color="#dfeae8",
            finish="gloss",
        ),
        _knob("timer_knob", 0.1985, -0.21, 0.055, 0.024),
    ]


def _washing_machine() -> list[Part]:
    return [
        _part("body", (-0.3, 0.3), (-0.29, 0.29), (0, 0.85), base="feet", controls=True),
        _part(
            "door",
            (-0.24, 0.24),
            (-0.341, -0.291),
            (0.18, 0.66),
            "revolute",
            color="#d9dadc",
            finish="chrome",
        ),
        _part("drum", (-0.235, 0.235), (-0.265, 0.17), (0.185, 0.655), "continuous"),
        _part("detergent_drawer", (-0.275, -0.1), (-0.302, -0.04), (0.735, 0.825), "prismatic", handle="lip"),
        _knob("program_knob", -0.03, -0.29, 0.78, 0.035),
    ]


def _laptop() -> list[Part]:
    width, depth = (-0.16, 0.16), (-0.11, 0.11)
    return [_part("base", width, depth, (0, 0.012)), _part("lid", width, depth, (0.013, 0.019), "revolute")]


def _box() -> list[Part]:
    width, depth = (-0.2, 0.2), (-0.14, 0.14)
    return [_part("body", width, depth, (0, 0.22)), _part("lid", width, depth, (0.221, 0.245), "revolute")]


TEMPLATES: dict[str, tuple[str, Callable[[], list[Part]]]] = {
    "cabinet": ("cabinet with doors and drawers", _cabinet),
    "refrigerator": ("refrigerator", _refrigerator),
    "dishwasher": ("dishwasher", _dishwasher),
    "oven": ("oven", _oven),
    "microwave": ("microwave", _microwave),
    "washing_machine": ("washing machine", _washing_machine),
    "laptop": ("laptop", _laptop),
    "box": ("box with a lid", _box),
}
_ALIASES = {"fridge": "refrigerator", "washer": "washing_machine", "box_with_lid": "box"}
