"""Which of a scene's lights is its key, its fill and its rim, and what a look may change about them."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....schemas.commands import Property
from ....schemas.errors import CommandError
from ...blender import rna
from ...blender.transactions import properties
from ...blender.transactions.dependencies import OVERRIDDEN_CHANNELS, active_constraints
from ...blender.transactions.guard import Guard
from ...blender.transactions.property_ref import PropertyRef
from ...geometry.arrays import Array
from ..fit.protocol import Frame
from .reading import BEHIND
from .subject import ShotSubject

NARROWEST_SPREAD = np.radians(100)
"""An area light with a narrower beam was aimed at some detail."""
ON_SUBJECT = 0.25
"""A light that gives the subject less than this share of what it gives the frame is for the backdrop."""


@dataclass(frozen=True)
class LampRoles:
    """Light objects. A role is None if no light may take it."""

    key: Any
    fill: Any
    rim: Any
    adjustable: list[Any]
    """All whose power may change, these three among them."""
    kept: list[str]
    """The names of the others."""


def settable(guard: Guard, name: str, obj: Any = None, kind: Any = "object") -> PropertyRef | None:
    """A property of an object, the world or the scene, if the run may change all of it."""
    prop = Property(kind=kind, name=obj.name if obj else None, property=name)
    with contextlib.suppress(CommandError):
        ref = properties.resolve(prop, properties.subject_of(prop, guard), guard)
        return None if ref.frozen else ref
    return None


def world_strengths(guard: Guard) -> list[PropertyRef]:
    """Of every Background node, so that scaling them scales the world. Empty unless all may change."""
    world = guard.scene.world
    if not (world and rna.uses_nodes(world)):
        return []
    refs = properties.continuous_properties("world", world, guard)
    found = [ref for ref in refs if _is_strength(ref.holder)]
    shown = [
        node for node in world.node_tree.nodes if node.type == "BACKGROUND" and node.outputs[0].is_linked
    ]
    return found if len(found) == len(shown) else []


def plain_world_color(guard: Guard) -> PropertyRef | None:
    """The colour of a world that is nothing but a colour."""
    return settable(guard, "color", kind="world") if len(world_strengths(guard)) == 1 else None


def _is_strength(holder: Any) -> bool:
    return hasattr(holder, "node") and (holder.node.type, holder.name) == ("BACKGROUND", "Strength")


def direction_of(lamp: Any, subject: ShotSubject) -> Array:
    """From the subject to a light."""
    matrix = np.array(lamp.matrix_world)
    return matrix[:3, 2] if lamp.data.type == "SUN" else matrix[:3, 3] - subject.center


def cast_roles(guard: Guard, frame: Frame, subject: ShotSubject) -> LampRoles:
    lamps = [guard.objects[name] for name in frame.lamps if name in guard.objects]
    lamps.sort(key=lambda lamp: -subject.share(frame.lamps[lamp.name]))
    adjustable = [lamp for lamp in lamps if settable(guard, "light.energy", lamp)]

    def lights_subject(lamp: Any) -> bool:
        share = frame.lamps[lamp.name]
        return bool(subject.share(share) > ON_SUBJECT * share.mean())

    free = [lamp for lamp in adjustable if _is_free(guard, lamp) and lights_subject(lamp)]
    behind = [lamp for lamp in free[1:] if abs(subject.bearing(direction_of(lamp, subject))[0]) > BEHIND]
    fills = [lamp for lamp in free[1:] if lamp not in behind and lamp.data.type == "AREA"]
    key, fill, rim = (next(iter(choices), None) for choices in (free, fills, behind))
    return LampRoles(key, fill, rim, adjustable, [lamp.name for lamp in lamps if lamp not in adjustable])


def _is_free(guard: Guard, lamp: Any) -> bool:
    """Whether it is an ordinary light that can be moved, aimed, sized and coloured on its own."""
    data, constraints = lamp.data, active_constraints(lamp)
    if data.users > 1 or lamp.children or lamp.light_linking.receiver_collection:
        return False
    if data.type == "AREA" and data.spread < NARROWEST_SPREAD:
        return False
    if any(OVERRIDDEN_CHANNELS.get(one.type) != ("rotation",) for one in constraints):
        return False
    if constraints and data.type == "SUN":
        return False
    aims = [] if constraints else ["rotation"]
    return all(settable(guard, name, lamp) for name in ("location", "light.size", "light.color", *aims))
