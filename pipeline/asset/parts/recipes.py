"""Filling in a part's recipe from its joint, its size, its role and the product's category."""

from typing import Any, NamedTuple

import numpy as np

from ....schemas.naming import Category, Role
from ....schemas.parts import Finish, Kind, Part, Parts, Shape
from ...geometry.boxes import grown, overlaps
from ...geometry.transforms import Z, facing, rotation
from .boxes import bounds_in, box_frame
from .kinematics import motion_of
from .openings import APPLIANCES, doors_over, free_height, hinge_edge, is_closure
from .roles import is_door, is_round, is_slider, kind_of, outward


class _Style(NamedTuple):
    body: str
    front: str
    inside: str
    finish: Finish


_PAINTED = _Style("#e9e5dc", "#7f9c94", "#ddd6c8", "paint")
_WOODEN = _Style("#b88a58", "#b88a58", "#d9bd94", "wood")
_LACQUERED = _Style("#2f4858", "#2f4858", "#f2f0ea", "paint")
_STYLES: dict[Category | None, _Style] = {
    "cabinet": _PAINTED,
    "wood_furniture": _WOODEN,
    "box": _WOODEN,
    "safe": _PAINTED,
    "refrigerator": _Style("#e6e7e8", "#e6e7e8", "#f1f3f4", "gloss"),
    "oven": _Style("#c4c6c9", "#c4c6c9", "#3d414a", "steel"),
    "microwave": _Style("#c4c6c9", "#1c1d20", "#d8d8d4", "steel"),
    "dishwasher": _Style("#c4c6c9", "#c4c6c9", "#b4b8bd", "steel"),
    "washing_machine": _Style("#ececec", "#ececec", "#b9bcc0", "gloss"),
    "laptop": _Style("#a9adb3", "#a9adb3", "#a9adb3", "steel"),
    "vessel": _Style("#c4c6c9", "#c4c6c9", "#2b2b2d", "steel"),
    "lamp": _LACQUERED,
    "fan": _LACQUERED,
    "other": _PAINTED,
}
_CABINETS = ("cabinet", "safe", "other")
_FURNITURE = (*_CABINETS, "wood_furniture", "box")
_LOOKS: dict[Kind, tuple[str, Finish]] = {
    "rack": ("#d9dadc", "chrome"),
    "handle": ("#d9dadc", "chrome"),
    "drum": ("#c4c6c9", "steel"),
    "knob": ("#c4c6c9", "steel"),
    "button": ("#3a3b3f", "plastic"),
}


def with_shapes(parts: Parts) -> Parts:
    """A copy in which every part has a full recipe. What was given is kept."""
    result = parts.model_copy(deep=True)
    for part in result.parts:
        part.shape = (part.shape or Shape()).model_copy(
            update={"kind": kind_of(parts, parts.named(part.name))}
        )
    for part in result.subtree():
        assert part.shape
        guesses = _look(parts, part, _STYLES[parts.category])
        if part.shape.kind == "body":
            guesses |= _body(result, part)
        elif part.shape.kind in ("panel", "drawer") and part.parent:
            guesses |= _front(result, part)
        if part.parent and part.shape.kind in ("panel", "box") and part.role == "control_panel":
            guesses["controls"] = not _has(parts, "display")
        part.shape = Shape.model_validate(guesses | part.shape.model_dump(exclude_none=True))
    return result


def _has(parts: Parts, *roles: Role) -> bool:
    return any(part.role in roles for part in parts.parts)


def _look(given: Parts, part: Part, style: _Style) -> dict[str, Any]:
    assert part.shape and part.shape.kind
    color, finish = (style.front if part.shape.kind in ("panel", "drawer") else style.body), style.finish
    if color != style.body and finish == "steel":
        finish = "gloss"
    if part.parent and (inherited := given.named(part.parent).shape) and inherited.color:
        color, finish = inherited.color, inherited.finish or "paint"
    if part.shape.color and finish in ("steel", "wood"):
        finish = "paint"
    color, finish = _LOOKS.get(part.shape.kind, (color, finish))
    if part.shape.finish in ("steel", "chrome") and finish != part.shape.finish:
        color = _LOOKS["drum"][0]
    if part.role in ("display", "window") and part.joint_type == "fixed":
        color, finish = "#0b0c0f", "gloss"
    inside = part.shape.color if style.inside == style.body or style is _PAINTED else None
    inside = "#f2f0ea" if part.shape.kind == "shade" else inside
    return {"color": color, "finish": finish, "inside_color": inside or style.inside}


def _body(parts: Parts, body: Part) -> dict[str, Any]:
    width, depth, height = body.world_size
    below, above = free_height(parts, body)
    category, base, top = parts.category, "flat", "plain"
    if 0.04 < below < 0.2 * height and category in (*_FURNITURE, "dishwasher"):
        base = "plinth"
    elif below > 0.005 and category in ("oven", "washing_machine", "microwave", "refrigerator"):
        base = "feet"
    if category == "laptop" and not _has(parts, "keyboard"):
        top = "keyboard"
    elif category == "oven" and height > 0.75 and not _has(parts, "hob", "burner", "grate"):
        top = "hob"
    elif category in _CABINETS and base == "plinth" and 0.01 < above < 0.08 and height < 1.2:
        top = "worktop"
    has_panel = _has(parts, "control_panel", "display", "button", "knob")
    return {
        "round": bool(body.shape and body.shape.widths)
        or (category in ("vessel", "lamp", "fan") and abs(width - depth) < 0.03 * width),
        "base": base,
        "top": top,
        "controls": category in APPLIANCES and not has_panel,
        "shelves": None if category in (*_FURNITURE, "refrigerator") else 0,
    }


def _front(parts: Parts, part: Part) -> dict[str, Any]:
    category = parts.category
    parent, normal, door = parts.named(str(part.parent)), outward(parts, part), is_door(parts, part)
    width, _, height = np.abs(facing(normal).T @ part.world_size)
    lid = abs((rotation(part.euler_deg) @ normal)[2]) > 0.7
    on_round = lid and is_round(parent)
    porthole = category == "washing_machine" and not lid
    disc = door and (on_round or porthole) and abs(np.log(width / height)) < (0.3 if porthole else 0.08)
    glazed = part.role == "glass_door" or category in ("microwave", "oven", "washing_machine")
    face = "flat"
    if category == "laptop" and part.joint_type == "revolute":
        face = "screen"
    elif door and not lid and glazed:
        face = "window"
    elif category in _CABINETS and is_closure(parts, part) and min(width, height) > 0.28:
        face = "framed"
    handle = "lip" if lid or disc else "bow" if category == "refrigerator" else "bar"
    by_foot = lid and any(other.opens_lid for other in parts.parts)
    if (
        not is_closure(parts, part)
        or category == "laptop"
        or by_foot
        or doors_over(parts, part)
        or _has_grip(parts, part)
    ):
        handle = "none"
    elif is_slider(parts, part) and sum(is_slider(parts, other) for other in parts.children(parent.name)) > 1:
        handle = "flush"  # so that the doors can pass each other
    side = "top" if category in ("oven", "dishwasher") else "center"
    if door or is_slider(parts, part):
        motion = motion_of(parts, part)
        away = hinge_edge(parts, part) if door else rotation(part.euler_deg).T @ motion.axis * motion.opened
        x, _, z = facing(normal).T @ -away
        side = ("right" if x > 0 else "left") if abs(x) > abs(z) else "top" if z > 0 else "bottom"
    bins = round(height / 0.38) if category == "refrigerator" and door and abs(normal @ Z) < 0.5 else 0
    return {"round": bool(disc), "face": face, "handle": handle, "handle_at": side, "shelves": min(bins, 6)}


def _has_grip(parts: Parts, front: Part) -> bool:
    """Whether a handle or knob is a part of its own."""
    frame = box_frame(front)
    near = grown(bounds_in(frame, front), 0.03 * np.abs(outward(parts, front)))
    return any(
        (kind_of(parts, part) == "handle" and overlaps(bounds_in(frame, part), near))
        or (kind_of(parts, part) in ("handle", "knob") and part.parent == front.name)
        for part in parts.parts
    )
