"""Decides what a run may touch: scope, locks, and linked, animated or shared data."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import bpy

from ...schemas.errors import CommandError
from ...schemas.scope import Family, Scope
from .keys import LOCK, MADE


def placement_family(obj: Any) -> Family:
    return "camera" if obj.type == "CAMERA" else "lights" if obj.type == "LIGHT" else "placement"


def existence_family(obj: Any) -> Family:
    """What the scope must include for such an object to be added or hidden."""
    return "shapes" if placement_family(obj) == "placement" else placement_family(obj)


def is_animated(holder: Any, attr: str) -> bool:
    animation = getattr(holder.id_data, "animation_data", None)
    if animation is None:
        return False
    path = holder.path_from_id() + attr if attr.startswith("[") else holder.path_from_id(attr)
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    curves = list(animation.drivers)
    for user in (animation, *strips):
        curves += _curves(user)
    return any(curve.data_path == path for curve in curves)


def _curves(user: Any) -> list[Any]:
    action = user.action
    if action is None:
        return []
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return [curve for bag in bags if bag.slot == user.action_slot for curve in bag.fcurves]


class Guard:
    """Good for one transaction or one listing: it caches who uses what."""

    def __init__(self, scene: Any, scope: Scope, owner: str, *, trusts_earlier: bool = True) -> None:
        """With `trusts_earlier`, the scope does not bind what the owner made in earlier transactions."""
        self.scene, self.scope, self.owner = scene, scope, owner
        self._trusts_earlier = trusts_earlier
        self._claimed: set[Any] = set()
        self._named = None if scope.objects is None else set(scope.objects)
        self._locked = set(scope.locked)

    def claim(self, data: Any) -> None:
        # The name is part of the mark, so that what the user duplicates or renames becomes theirs.
        data[MADE] = f"{self.owner}:{data.name}"
        self._claimed.add(data)

    def made(self, data: Any) -> bool:
        return bool(data.get(MADE) == f"{self.owner}:{data.name}")

    @cached_property
    def objects(self) -> dict[str, Any]:
        """The scene's objects by name. Commands keep it current."""
        return {obj.name: obj for obj in self.scene.objects}

    def object(self, name: str | None) -> Any:
        if name not in self.objects:
            raise CommandError("not_found", f'The scene has no object named "{name}".')
        return self.objects[name]

    def is_locked(self, obj: Any) -> bool:
        return bool(obj.get(LOCK)) or obj.name in self._locked

    def refusal(self, obj: Any, family: Family) -> CommandError | None:
        if self.is_locked(obj):
            return CommandError("locked", f'"{obj.name}" is locked.')
        if obj in self._shown_by_locked:
            return CommandError("locked", f'"{obj.name}" is part of a locked instance.')
        if self.made(obj) and (self._trusts_earlier or obj in self._claimed):
            return None
        if obj.library or obj.override_library:
            return CommandError("protected", f'"{obj.name}" is linked from another file.')
        if self.objects.get(obj.name) != obj or (self._named is not None and obj.name not in self._named):
            return CommandError("out_of_scope", f'"{obj.name}" is outside the scope.')
        return self._family_refusal(family)

    def _family_refusal(self, family: Family) -> CommandError | None:
        if getattr(self.scope, family):
            return None
        return CommandError("out_of_scope", f"The scope does not include {family}.")

    def allow(self, family: Family, obj: Any = None) -> None:
        if error := self._family_refusal(family) if obj is None else self.refusal(obj, family):
            raise error

    def allow_move(self, obj: Any) -> None:
        self.allow(placement_family(obj), obj)
        if obj in self._anchors:
            raise CommandError("locked", f'"{obj.name}" carries "{self._anchors[obj]}", which must not move.')

    def allow_data(self, obj: Any, family: Family) -> None:
        """For changes to an object's mesh, light or camera, which other objects may share."""
        self.allow(family, obj)
        if obj.data.library:
            raise CommandError("protected", f'The data of "{obj.name}" is linked from another file.')
        if obj.data.users > 1:
            for other in self._data_users[obj.data]:
                if self.refusal(other, family):
                    raise CommandError("protected", f'"{obj.name}" shares its data with "{other.name}".')

    def allow_value(self, holder: Any, attr: str, label: str) -> None:
        if is_animated(holder, attr):
            raise CommandError("protected", f"{label} is animated or driven.")

    def material_users(self, material: Any) -> tuple[list[Any], list[Any]]:
        """The objects that show a material: those that may change, and those that may not."""
        users = self._material_users[material]
        allowed = [obj for obj in users if not self.refusal(obj, "materials")]
        return allowed, list(set(users).difference(allowed))

    def forget_users(self) -> None:
        for name in ("_material_users", "_data_users"):
            self.__dict__.pop(name, None)

    @cached_property
    def _shown_by_locked(self) -> set[Any]:
        locked = (obj for obj in self.objects.values() if obj.instance_collection and self.is_locked(obj))
        return {source for obj in locked for source in obj.instance_collection.all_objects}

    @cached_property
    def _anchors(self) -> dict[Any, str]:
        anchors = {}
        for obj in self.objects.values():
            if obj.parent and self.refusal(obj, placement_family(obj)):
                ancestor = obj.parent
                while ancestor:
                    anchors[ancestor] = obj.name
                    ancestor = ancestor.parent
        return anchors

    @cached_property
    def _data_users(self) -> dict[Any, list[Any]]:
        users = defaultdict(list)
        for obj in bpy.data.objects:
            if obj.users:
                users[obj.data].append(obj)
        return users

    @cached_property
    def _material_users(self) -> dict[Any, list[Any]]:
        users = defaultdict(list)
        for obj in bpy.data.objects:
            if obj.users:
                for material in {slot.material for slot in obj.material_slots}:
                    users[material].append(obj)
        return users
