"""A part's fields. They store nothing: each reads and edits the one copy of the parts that the boxes show."""

import functools
import math
from collections.abc import Callable
from typing import Any, get_args

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...pipeline.asset.review import tags
from ...schemas.naming import Category, Hinge, Role

JOINTS = (
    ("fixed", "Fixed", "Does not move on its parent", "LOCKED", 0),
    ("revolute", "Hinge", "Turns between limits (revolute)", "CON_ROTLIMIT", 1),
    ("prismatic", "Slide", "Slides between limits (prismatic)", "CON_LOCLIMIT", 2),
    ("continuous", "Spin", "Turns without limit (continuous)", "CON_ROTLIKE", 3),
    ("planar", "Planar", "Slides and turns in a plane", "MESH_GRID", 4),
    ("floating", "Loose", "Moves freely (floating)", "EMPTY_ARROWS", 5),
)
KINDS = [joint[0] for joint in JOINTS]
JOINT_ICONS = {joint[0]: joint[3] for joint in JOINTS}
RADIANS = math.pi / 180
"""In a degree. Parts have degrees, and Blender's angle properties radians."""
METRES = 1
LOWER, UPPER = 0, 1


def shown(box: Any) -> tuple[Any, Any, Any] | None:
    """The parts, and this box's part and joint."""
    if not (scene := tags.review_of(box.get(tags.REVIEW))):
        return None
    from ...pipeline.asset.review import proxies

    parts, joints = proxies.current(scene)
    return (parts, parts.named(name), joints[name]) if (name := tags.part_of(box)) in joints else None


def _field(read: Callable[..., Any], write: Callable[..., Any], blank: Any) -> dict[str, Any]:
    """`read(parts, part, motion)` gives the value, and `write(editing, parts, part, value)` changes it."""

    def getter(self: Any) -> Any:
        return read(*found) if (found := shown(self.id_data)) else blank

    def setter(self: Any, value: Any) -> None:
        from ...pipeline.asset.review import editing, proxies

        if scene := tags.review_of(self.id_data.get(tags.REVIEW)):
            proxies.sync(scene, tags.part_of(self.id_data), lambda *part: write(editing, *part, value))

    return {"get": getter, "set": setter, "options": set()}


def _plain(name: str, blank: Any) -> dict[str, Any]:
    return _field(
        lambda _, part, __: getattr(part, name), lambda _, __, part, new: setattr(part, name, new), blank
    )


def _box(name: str, unit: float = 1) -> dict[str, Any]:
    return _field(
        lambda _, part, __: [number * unit for number in getattr(part, name)],
        lambda editing, parts, part, new: editing.set_box(
            parts, part, name, [number / unit for number in new]
        ),
        (0, 0, 0),
    )


def _joint(name: str) -> dict[str, Any]:
    return _field(
        lambda _, part, motion: (part.joint and getattr(part.joint, name)) or getattr(motion, name).tolist(),
        lambda editing, parts, part, new: editing.set_joint(parts, part, name, list(new)),
        (0, 0, 0),
    )


def _limit(end: int, unit: float) -> Any:
    most = 2 * math.pi if unit == RADIANS else 100
    return FloatProperty(
        name="Lower Limit" if end == LOWER else "Upper Limit",
        description="Let the joint go this far from rest",
        min=-most if end == LOWER else 0,
        max=0 if end == LOWER else most,
        **_measured(unit),
        **_field(
            lambda _, __, motion: motion.limits[end] * unit,
            lambda editing, parts, part, new: editing.set_limit(parts, part, end, new / unit),
            0,
        ),
    )


def _in_photo(unit: float) -> Any:
    return FloatProperty(
        name="In Photo",
        description="Say how far open the joint is in the photo",
        **_measured(unit),
        **_field(
            lambda _, __, motion: motion.value_in_photo * unit,
            lambda editing, parts, part, new: editing.set_value_in_photo(parts, part, new / unit),
            0,
        ),
    )


def _measured(unit: float) -> dict[str, Any]:
    return (
        {"subtype": "ANGLE", "step": 100}
        if unit == RADIANS
        else {"subtype": "DISTANCE", "step": 1, "precision": 3}
    )


def _possible_parents(parts: Any, part: Any) -> list[str]:
    below = {other.name for other in parts.subtree(part.name)}
    return [other.name for other in parts.parts if other.name not in below]


@functools.lru_cache(128)
def _items(*names: str) -> list[tuple[str, str, str]]:
    """Blender needs the items to outlive the call."""
    return [(name, name, "") for name in names]


def _parents(self: Any, context: Any) -> list[tuple[str, str, str]]:
    return _items(*_possible_parents(*found[:2])) if (found := shown(self.id_data)) else []


def _choice(owner: Callable[[Any, Any], Any], name: str, values: tuple[str | None, ...]) -> dict[str, Any]:
    """A field of `owner(parts, part)` with one of these values. None is offered as Automatic."""
    labels = [(value or "automatic") for value in values]
    items = [(label, label.replace("_", " ").title(), "") for label in labels]
    return {"items": items} | _field(
        lambda parts, part, _: values.index(getattr(owner(parts, part), name)),
        lambda _, parts, part, new: setattr(owner(parts, part), name, values[new]),
        0,
    )


_LENGTHS: Any = {"precision": 3, "step": 1}


class PartFields(bpy.types.PropertyGroup):
    part_name: StringProperty(
        name="Name",
        **_field(lambda _, part, __: part.name, lambda editing, *given: editing.rename(*given), ""),
    )
    category: EnumProperty(
        name="Category",
        description="Say what the product is, which chooses its default colors, fittings and hinges",
        **_choice(lambda parts, _: parts, "category", get_args(Category)),
    )
    role: EnumProperty(
        name="Role",
        description="Say what the part is, which chooses its default shape and motion. Its name does not",
        **_choice(lambda _, part: part, "role", get_args(Role)),
    )
    hinge: EnumProperty(
        name="Hinge",
        description="Choose the edge that an upright door hangs on, unless its handle shows another",
        **_choice(lambda _, part: part, "hinge", (None, *get_args(Hinge))),
    )
    opens_lid: BoolProperty(
        name="Opens the Lid",
        description="Couple this pedal to the nearest lid on the same parent",
        **_field(
            lambda _, part, __: bool(part.opens_lid),
            lambda _, __, part, new: setattr(part, "opens_lid", new),
            False,
        ),
    )
    description: StringProperty(
        name="Description",
        description="Say how the part looks, for a generated mesh",
        **_plain("description", ""),
    )
    parent: EnumProperty(
        name="Parent",
        description="Choose the part that this one hangs on",
        items=_parents,
        **_field(
            lambda parts, part, _: _possible_parents(parts, part).index(part.parent) if part.parent else 0,
            lambda _, parts, part, new: setattr(part, "parent", _possible_parents(parts, part)[new]),
            0,
        ),
    )
    size: FloatVectorProperty(
        name="Size", subtype="XYZ_LENGTH", min=0.0001, max=100, **_LENGTHS, **_box("world_size")
    )
    center: FloatVectorProperty(
        name="Center",
        description="Place the box, at rest",
        subtype="TRANSLATION",
        **_LENGTHS,
        **_box("world_center"),
    )
    rotation: FloatVectorProperty(
        name="Rotation",
        description="Turn the box, at rest",
        subtype="EULER",
        step=100,
        **_box("euler_deg", RADIANS),
    )
    mass: FloatProperty(
        name="Mass (kg)",
        description="Leave at 0 to have it estimated",
        min=0,
        max=1e6,
        **_field(
            lambda _, part, __: (part.physics and part.physics.mass) or 0,
            lambda editing, _, part, new: editing.set_mass(part, new),
            0,
        ),
    )
    locked: BoolProperty(
        name="Keep as Is",
        description="Keep the fit and the critic off this part, as any edit of its numbers does too",
        **_plain("locked", False),
    )
    joint_type: EnumProperty(
        name="Joint",
        items=JOINTS,
        **_field(
            lambda _, part, __: KINDS.index(part.joint_type),
            lambda editing, parts, part, new: editing.set_type(parts, part, KINDS[new]),
            0,
        ),
    )
    axis: FloatVectorProperty(
        name="Axis",
        description="Aim the joint, at rest. Turns are right-handed about it",
        subtype="XYZ",
        soft_min=-1,
        soft_max=1,
        **_joint("axis"),
    )
    pivot: FloatVectorProperty(
        name="Pivot",
        description="Give a point on the axis, at rest",
        subtype="TRANSLATION",
        **_LENGTHS,
        **_joint("pivot"),
    )
    lower_angle: _limit(LOWER, RADIANS)
    upper_angle: _limit(UPPER, RADIANS)
    photo_angle: _in_photo(RADIANS)
    lower_travel: _limit(LOWER, METRES)
    upper_travel: _limit(UPPER, METRES)
    photo_travel: _in_photo(METRES)


def _active_row(scene: Any) -> int:
    box = tags.box_of(scene, tags.part_of(scene.view_layers[0].objects.active))
    return list(scene.objects).index(box) if box else -1


def _choose_row(scene: Any, index: int) -> None:
    if 0 <= index < len(scene.objects) and bpy.context.mode == "OBJECT":
        tags.activate(scene, scene.objects[index].get(tags.BOX))


CLASSES = (PartFields,)
_types: Any = bpy.types


def register() -> None:
    _types.Object.design_loop_part = PointerProperty(type=PartFields)
    _types.Scene.design_loop_part = IntProperty(name="Part", get=_active_row, set=_choose_row, options=set())


def unregister() -> None:
    del _types.Object.design_loop_part, _types.Scene.design_loop_part
