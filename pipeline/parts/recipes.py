"""Filling in a part's recipe from its joint, its size and its name."""

from typing import Any, NamedTuple

import numpy as np

from ...schemas.parts import Finish, Kind, Part, Parts, Shape
from .boxes import Z, bounds_in, box_frame, facing, grown, meets, rotation
from .kinematics import motion_of
from .openings import closes, doors_over, free_height, hinge_edge
from .roles import is_door, is_round, is_slider, kind_of, mentions, outward, words


class _Style(NamedTuple):
    nouns: str
    body: str
    front: str
    inside: str
    finish: Finish


_STYLES = {
    "microwave": _Style("microwave", "#c4c6c9", "#1c1d20", "#d8d8d4", "steel"),
    "dishwasher": _Style("dishwasher dish", "#c4c6c9", "#c4c6c9", "#b4b8bd", "steel"),
    "oven": _Style("oven stove range cooker", "#c4c6c9", "#c4c6c9", "#3d414a", "steel"),
    "fridge": _Style("fridge refrigerator freezer", "#e6e7e8", "#e6e7e8", "#f1f3f4", "gloss"),
    "washer": _Style("washer washing dryer", "#ececec", "#ececec", "#b9bcc0", "gloss"),
    "laptop": _Style("laptop notebook", "#a9adb3", "#a9adb3", "#a9adb3", "steel"),
    "bin": _Style("bin trash can kettle pot jar bottle bucket", "#c4c6c9", "#c4c6c9", "#2b2b2d", "steel"),
    "lamp": _Style("lamp fan", "#2f4858", "#2f4858", "#f2f0ea", "paint"),
    "wood": _Style("box chest dresser desk table nightstand wooden", "#b88a58", "#b88a58", "#d9bd94", "wood"),
    "cabinet": _Style("", "#e9e5dc", "#7f9c94", "#ddd6c8", "paint"),
}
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
    family = next((name for name, style in _STYLES.items() if mentions(parts.object, style.nouns)), "cabinet")
    for part in result.parts:
        part.shape = (part.shape or Shape()).model_copy(
            update={"kind": kind_of(parts, parts.named(part.name))}
        )
    for part in result.subtree():
        assert part.shape
        guesses = _look(parts, part, _STYLES[family])
        if part.shape.kind == "body":
            guesses |= _body(result, part, family)
        elif part.shape.kind in ("panel", "drawer") and part.parent:
            guesses |= _front(result, part, family)
        if part.parent and part.shape.kind in ("panel", "box") and mentions(part.name, "control controls"):
            guesses["controls"] = not mentions(" ".join(p.name for p in parts.parts), "display")
        part.shape = Shape.model_validate(guesses | part.shape.model_dump(exclude_none=True))
    return result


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
    if words(part.name)[-1:] in (["display"], ["window"], ["glass"]) and part.joint_type == "fixed":
        color, finish = "#0b0c0f", "gloss"
    inside = part.shape.color if style.inside == style.body or style.nouns == "" else None
    inside = "#f2f0ea" if part.shape.kind == "shade" else inside
    return {"color": color, "finish": finish, "inside_color": inside or style.inside}


def _body(parts: Parts, body: Part, family: str) -> dict[str, Any]:
    width, depth, height = body.world_size
    names = " ".join(part.name for part in parts.parts)
    below, above = free_height(parts, body)
    base, top = "flat", "plain"
    if 0.04 < below < 0.2 * height and family in ("cabinet", "dishwasher", "wood"):
        base = "plinth"
    elif below > 0.005 and family in ("oven", "washer", "microwave", "fridge"):
        base = "feet"
    if family == "laptop" and not mentions(names, "keyboard"):
        top = "keyboard"
    elif (
        family == "oven" and height > 0.75 and not mentions(names, "burner burners grate grates hob cooktop")
    ):
        top = "hob"
    elif family == "cabinet" and base == "plinth" and 0.01 < above < 0.08 and height < 1.2:
        top = "worktop"
    has_panel = mentions(names, "control controls display button buttons knob dial keypad")
    return {
        "round": bool(body.shape and body.shape.widths)
        or (family in ("bin", "lamp") and abs(width - depth) < 0.03 * width),
        "base": base,
        "top": top,
        "controls": family in ("microwave", "dishwasher", "oven", "washer") and not has_panel,
        "shelves": None if family in ("cabinet", "fridge", "wood") else 0,
    }


def _front(parts: Parts, part: Part, family: str) -> dict[str, Any]:
    parent, normal, door = parts.named(str(part.parent)), outward(parts, part), is_door(parts, part)
    width, _, height = np.abs(facing(normal).T @ part.world_size)
    lid = abs((rotation(part.euler_deg) @ normal)[2]) > 0.7
    on_round = lid and is_round(parent)
    porthole = family == "washer" and not lid
    disc = door and (on_round or porthole) and abs(np.log(width / height)) < (0.3 if porthole else 0.08)
    face = "flat"
    if family == "laptop" and part.joint_type == "revolute":
        face = "screen"
    elif door and not lid and (family in ("microwave", "oven", "washer") or mentions(part.name, "glass")):
        face = "window"
    elif family == "cabinet" and closes(parts, part) and min(width, height) > 0.28:
        face = "framed"
    handle = "lip" if lid or disc else "bow" if family == "fridge" else "bar"
    by_foot = lid and any(mentions(other.name, "pedal") for other in parts.parts)
    if (
        not closes(parts, part)
        or family == "laptop"
        or by_foot
        or doors_over(parts, part)
        or _has_grip(parts, part)
    ):
        handle = "none"
    elif is_slider(parts, part) and sum(is_slider(parts, other) for other in parts.children(parent.name)) > 1:
        handle = "flush"  # so that the doors can pass each other
    side = "top" if family in ("oven", "dishwasher") else "center"
    if door or is_slider(parts, part):
        motion = motion_of(parts, part)
        away = hinge_edge(parts, part) if door else rotation(part.euler_deg).T @ motion.axis * motion.opened
        x, _, z = facing(normal).T @ -away
        side = ("right" if x > 0 else "left") if abs(x) > abs(z) else "top" if z > 0 else "bottom"
    bins = round(height / 0.38) if family == "fridge" and door and abs(normal @ Z) < 0.5 else 0
    return {"round": bool(disc), "face": face, "handle": handle, "handle_at": side, "shelves": min(bins, 6)}


def _has_grip(parts: Parts, front: Part) -> bool:
    """Whether a handle or knob is a part of its own."""
    frame = box_frame(front)
    near = grown(bounds_in(frame, front), 0.03 * np.abs(outward(parts, front)))
    return any(
        (kind_of(parts, part) == "handle" and meets(bounds_in(frame, part), near))
        or (kind_of(parts, part) in ("handle", "knob") and part.parent == front.name)
        for part in parts.parts
    )
