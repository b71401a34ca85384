"""Decides what a run may touch: scope, locks, and linked, animated or shared data."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any
from unicodedata import normalize

import bpy

from ....schemas.errors import CommandError
from ....schemas.scope import Family, Scope
from ..keys import LOCK, MADE, SCOPE, SECTION
from ..render.visibility import instanced_collections
from ..scatters import scatter_of
from ..sections import section_of
from .dependencies import OVERRIDDEN_CHANNELS, active_constraints, is_animated, transform_sources
from .stable_ids import IdsByName, StableIds, is_linked


def placement_family(obj: Any) -> Family:
    """What the scope must include for such an object to be moved."""
    if obj.type == "CAMERA":
        return "camera"
    return "lights" if obj.type == "LIGHT" else "placement"


def existence_family(obj: Any) -> Family:
    """What the scope must include for such an object to be added or hidden."""
    return "shapes" if placement_family(obj) == "placement" else placement_family(obj)


def _node_materials(tree: Any) -> Iterator[Any]:
    for node in tree.nodes:
        if node.type == "GROUP" and node.node_tree:
            yield from _node_materials(node.node_tree)
        yield getattr(node, "material", None)
        yield from (socket.default_value for socket in node.inputs if socket.type == "MATERIAL")


def pin_scope(scene: Any, scope: Scope, owner: str) -> None:
    """Tie the scope's names to their objects, so that a rename neither frees nor shuts out any."""
    names = sorted({*(scope.objects or ()), *scope.locked})
    pinned = json.loads(scene.get(SCOPE, "{}"))
    if not names:
        scene.pop(SCOPE, None)
    elif (pinned.get("owner"), pinned.get("names")) != (owner, names):
        ids, objects = StableIds(), {obj.name: obj for obj in scene.objects}
        known = {f"objects/{name}": ids.assign("objects", objects[name]) for name in names if name in objects}
        scene[SCOPE] = json.dumps({"owner": owner, "names": names, "known": known})


class Guard:
    """The permission checks. Each `allow` method raises a `CommandError` if the change is not permitted.

    It caches who uses what, so it is valid for one transaction or one listing of the scene.
    """

    def __init__(self, scene: Any, scope: Scope, owner: str, *, trusts_earlier: bool = True) -> None:
        """With `trusts_earlier`, the scope does not bind what the owner made in earlier transactions."""
        self.scene, self.scope, self.owner = scene, scope, owner
        self._trusts_earlier = trusts_earlier
        self._claimed: set[Any] = set()
        self._users_by_permission: dict[Any, tuple[list[Any], list[Any]]] = {}
        self.ids = StableIds()
        self.original_ids: IdsByName | None = None
        """For a replay: what the commands' names referred to the first time."""
        self.named: dict[tuple[str, str], Any] = {}
        """All that commands have looked up."""
        self._scoped = None if scope.objects is None else self._current_names(scope.objects)
        self._locked = {*scope.locked, *self._current_names(scope.locked)}

    def _current_names(self, names: Iterable[str]) -> set[str]:
        pinned = json.loads(self.scene.get(SCOPE, "{}"))
        known = pinned["known"] if pinned.get("owner") == self.owner else {}
        return {getattr(self.ids.find("objects", name, known), "name", name) for name in names}

    def claim(self, data: Any) -> None:
        """Tag a data-block as made by this run."""
        # The name is part of the tag, so that what the user duplicates or renames becomes theirs.
        data[MADE] = f"{self.owner}:{data.name}"
        self._claimed.add(data)

    def made(self, data: Any) -> bool:
        """Whether this run made it, and the user has not taken it over."""
        return bool(data.get(MADE) == f"{self.owner}:{data.name}")

    @cached_property
    def objects(self) -> dict[str, Any]:
        """The scene's objects by name. Commands keep it current. A linked one can share a local's name."""
        objects: dict[str, Any] = {}
        for obj in self.scene.objects:
            if objects.setdefault(obj.name, obj) is not obj and not obj.library:
                objects[obj.name] = obj
        return objects

    def object(self, name: str | None) -> Any:
        obj = self._look_up("objects", name or "", self.objects)
        if obj is None or obj.name not in self.objects:
            raise CommandError("not_found", f'The scene has no object named "{name}".')
        return obj

    def material(self, name: str | None, *, required: bool = True) -> Any:
        material = self._look_up("materials", name or "", bpy.data.materials)
        if material is None and required:
            raise CommandError("not_found", f'There is no material named "{name}".')
        return material

    def _look_up(self, kind: str, name: str, among: Any) -> Any:
        # Names taken from files on a Mac have their accents apart, which nobody can see or type.
        found = among.get(name) or among.get(normalize("NFD", name)) or among.get(normalize("NFC", name))
        if self.original_ids is not None and not (found and self.made(found)):
            # If it meant something that the run made, whatever has the name now is the user's.
            was_the_users = f"{kind}/{name}" in self.original_ids
            found = (self.ids.find(kind, name, self.original_ids) or found) if was_the_users else None
        if found:
            self.named[kind, name] = found
        return found

    def is_locked(self, obj: Any) -> bool:
        return bool(obj.get(LOCK)) or obj.name in self._locked

    def refusal(self, obj: Any, family: Family) -> CommandError | None:
        """Why this aspect of an object may not change, or None if it may."""
        if self.is_locked(obj):
            return CommandError("locked", f'"{obj.name}" is locked.')
        if (section := section_of(obj)) and self.is_locked(section):
            return CommandError("locked", f'"{obj.name}" is part of "{section.name}", which is locked.')
        if obj in self._shown_by_locked:
            return CommandError("locked", f'"{obj.name}" is part of a locked instance.')
        if self.made(obj) and (self._trusts_earlier or obj in self._claimed):
            return None
        if is_linked(obj):
            return CommandError("protected", f'"{obj.name}" is linked from another file.')
        if family == "materials" and self.objects.get(obj.name) != obj and obj in self._instancers:
            refusals = (self.refusal(instancer, family) for instancer in self._instancers[obj])
            return next((refusal for refusal in refusals if refusal), None)
        if self.objects.get(obj.name) != obj or (self._scoped is not None and obj.name not in self._scoped):
            return CommandError("out_of_scope", f'"{obj.name}" is outside the scope.')
        return self._family_refusal(family)

    def _family_refusal(self, family: Family) -> CommandError | None:
        if getattr(self.scope, family):
            return None
        return CommandError("out_of_scope", f"The scope does not include {family}.")

    def allow(self, family: Family, obj: Any = None) -> None:
        error = self._family_refusal(family) if obj is None else self.refusal(obj, family)
        if error:
            raise error

    def allow_move(self, obj: Any) -> None:
        self.allow(placement_family(obj), obj)
        if obj in self._carriers:
            raise CommandError(
                "locked", f'"{obj.name}" carries "{self._carriers[obj]}", which must not move.'
            )

    def allow_channel(self, obj: Any, channel: str) -> None:
        self.allow_move(obj)
        for constraint in active_constraints(obj):
            if channel in OVERRIDDEN_CHANNELS.get(constraint.type, ()):
                reason = f'is set by its constraint "{constraint.name}", from "{constraint.target.name}"'
                raise CommandError("protected", f'The {channel} of "{obj.name}" {reason}.')

    def allow_data(self, obj: Any, family: Family) -> None:
        """For changes to an object's mesh, light or camera, which other objects may share."""
        self.allow(family, obj)
        if is_linked(obj.data):
            raise CommandError("protected", f'The data of "{obj.name}" is linked from another file.')
        if obj.data.users > 1:
            for other in self._data_users[obj.data]:
                if self.refusal(other, family):
                    raise CommandError("protected", f'"{obj.name}" shares its data with "{other.name}".')

    def allow_value(self, holder: Any, attr: str, label: str) -> None:
        if is_animated(holder, attr):
            raise CommandError("protected", f"{label} is animated or driven.")

    def allow_replacing(self, data: Any) -> None:
        """For a material or world, whose animation would be set aside with it."""
        for holder in filter(None, (data, data.node_tree)):
            animation = holder.animation_data
            if animation and (animation.action or animation.drivers or animation.nla_tracks):
                raise CommandError("protected", f'"{data.name}" is animated or driven: set its other values.')

    def material_users(self, material: Any) -> tuple[list[Any], list[Any]]:
        """The objects that show a material: those that may change, and those that may not."""
        if material not in self._users_by_permission:
            users = self._material_users[material]
            allowed = [obj for obj in users if not self.refusal(obj, "materials")]
            self._users_by_permission[material] = allowed, list(set(users).difference(allowed))
        return self._users_by_permission[material]

    def materials_in_scene(self) -> list[Any]:
        """Also those that only instances or Geometry Nodes show."""
        present = {*self.objects.values(), *self._instancers}
        users = self._material_users
        return [material for material in users if material and not present.isdisjoint(users[material])]

    def forget_users(self) -> None:
        """Drop the caches, after a command has changed who uses a material or a mesh."""
        self._users_by_permission.clear()
        for name in ("_material_users", "_data_users"):
            self.__dict__.pop(name, None)

    @cached_property
    def _instancers(self) -> dict[Any, list[Any]]:
        """For each member of an instanced collection, the scene's objects that show it."""
        instancers = defaultdict(list)
        for obj in self.objects.values():
            for group in instanced_collections([obj]) if obj.instance_collection else ():
                for member in group.objects:
                    instancers[member].append(obj)
        return instancers

    @cached_property
    def _shown_by_locked(self) -> set[Any]:
        """The members of the collections and prototypes that a locked object, or a locked section, shows."""
        locked = [obj for obj in self.objects.values() if self.is_locked(obj)]
        instancers = [
            *locked,
            *(piece for obj in locked if SECTION in obj for piece in obj.children_recursive),
        ]
        shown: set[Any] = set()
        for obj in instancers:
            scatter = scatter_of(obj)
            if collection := obj.instance_collection or (scatter and scatter.prototype):
                instancers += set(collection.all_objects) - shown
                shown.update(collection.all_objects)
        return shown

    @cached_property
    def _carriers(self) -> dict[Any, str]:
        """The objects whose motion would move one that must stay, each with that one's name."""
        carriers: dict[Any, str] = {}
        for obj in self.objects.values():
            follows = obj.parent or obj.constraints or obj.animation_data
            sources = transform_sources(obj) if follows and self.refusal(obj, placement_family(obj)) else []
            for source in sources:
                if source not in carriers:
                    carriers[source] = obj.name
                    sources += transform_sources(source)
        return carriers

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
        trees = [tree for tree in bpy.data.node_groups if tree.type == "GEOMETRY" and not self.made(tree)]
        in_nodes: dict[Any, set[Any]] = {tree: set(_node_materials(tree)) for tree in trees}
        for obj in bpy.data.objects:
            if obj.users:
                materials = {slot.material for slot in obj.material_slots}
                for modifier in obj.modifiers if in_nodes else ():
                    materials.update(in_nodes.get(getattr(modifier, "node_group", None), ()))
                for material in materials:
                    users[material].append(obj)
        return users
