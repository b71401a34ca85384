"""What else controls a value: keyframes, drivers, constraints and parents."""

from typing import Any

import bpy

# The channels that a constraint overrides, so that a new value would stay unseen until it is removed.
OVERRIDDEN_CHANNELS = {
    "COPY_TRANSFORMS": ("location", "rotation", "scale"), "COPY_LOCATION": ("location",),
    "COPY_ROTATION": ("rotation",), "COPY_SCALE": ("scale",), "TRACK_TO": ("rotation",),
    "DAMPED_TRACK": ("rotation",), "LOCKED_TRACK": ("rotation",), "STRETCH_TO": ("rotation",),
}  # fmt: skip


def is_animated(holder: Any, attr: str) -> bool:
    """Whether a driver, the action or an NLA strip has an F-curve for this property."""
    animation = getattr(holder.id_data, "animation_data", None)
    if animation is None:
        return False
    path = holder.path_from_id() + attr if attr.startswith("[") else holder.path_from_id(attr)
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    curves = list(animation.drivers)
    for user in (animation, *strips):
        curves += _action_curves(user)
    return any(curve.data_path == path for curve in curves)


def _action_curves(user: Any) -> list[Any]:
    """Of animation data or an NLA strip. Since Blender 4.4, an action keeps them by slot."""
    action = user.action
    if action is None:
        return []
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return [curve for bag in bags if bag.slot == user.action_slot for curve in bag.fcurves]


def active_constraints(obj: Any) -> list[Any]:
    return [c for c in obj.constraints if not c.mute and c.influence and getattr(c, "target", None)]


def transform_sources(obj: Any) -> list[Any]:
    """The objects that this one moves with."""
    sources = [obj.parent, *(constraint.target for constraint in active_constraints(obj))]
    for curve in obj.animation_data.drivers if obj.animation_data else ():
        sources += [target.id for variable in curve.driver.variables for target in variable.targets]
    return [source for source in sources if source and source != obj and source.id_type == "OBJECT"]
