"""Fitting the commands of lights, skies and cameras into a frame, a scene's units and its free names."""

from typing import Any

import numpy as np

from ....schemas.commands import Camera, Light, NewObject, NewPiece, Primitive, Set
from ...geometry.arrays import Array, listed
from ...geometry.transforms import apply, euler, rotation, unit

_LENGTHS = {
    Light: ("look_at", "size", "size_y"),
    Camera: ("focus_distance", "clip_start", "clip_end"),
    Primitive: ("size",),
    NewPiece: ("scale",),
}
"""The fields that are in scene units, besides `location`."""


def placed_command(command: Any, matrix: Array) -> Any:
    """A new object's position and aim, taken from a frame to the world."""
    if not isinstance(command, NewObject) or np.array_equal(matrix, np.eye(4)):
        return command
    turned = unit((matrix[:3, :3] @ rotation(command.rotation)).T).T
    turned[:, 0] *= np.sign(np.linalg.det(turned))
    update = {"location": listed(apply(matrix, command.location)), "rotation": listed(euler(turned))}
    if isinstance(command, Light) and command.look_at:
        update["look_at"] = listed(apply(matrix, command.look_at))
    return command.model_copy(update=update)


def in_scene_units(command: Any, metres_per_unit: float) -> Any:
    if metres_per_unit == 1 or not isinstance(command, NewObject):
        return command
    fields = [
        "location",
        *(f for kind, names in _LENGTHS.items() if isinstance(command, kind) for f in names),
    ]
    values = {field: getattr(command, field) for field in fields}
    update = {
        f: np.divide(value, metres_per_unit).tolist() for f, value in values.items() if value is not None
    }
    if isinstance(command, Light) and command.type == "SUN":
        update["size"] = command.size  # An angle.
    elif isinstance(command, Light):
        update["energy"] = command.energy / metres_per_unit**2  # Light falls off by the unit, not the metre.
    return command.model_copy(update=update)


def renamed(command: Any, names: dict[str, str]) -> Any:
    """With the new names of the objects that it makes or refers to."""
    fields = ["object", "parent"]
    if isinstance(command, NewObject) or (isinstance(command, Set) and command.kind == "object"):
        fields.append("name")
    old = {field: getattr(command, field, "") for field in fields}
    return command.model_copy(update={field: names[name] for field, name in old.items() if name in names})
