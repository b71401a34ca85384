"""Makes changes so that they can be taken back, and takes them back.

The same entries serve a rollback moments later and a revert after a restart.
"""

import uuid
from pathlib import Path
from typing import Any

import bpy

from ...schemas.journal import Added, Block, Changed, Created, Destroyed, Entry, Moved
from . import archive, rna
from .guard import Guard


class Journal:
    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.entries: list[Entry] = []
        self._fresh: set[Any] = set()
        self._doomed: list[Any] = []

    def create(self, data: Any) -> Any:
        self.guard.claim(data)
        self._fresh.add(data)
        self.entries.append(Created(block=rna.block_of(data)))
        return data

    def set(self, block: Any, holder: Any, attr: str, value: Any) -> None:
        before = rna.read(holder, attr)
        rna.write(holder, attr, value)
        if block not in self._fresh or attr == "name":
            path, after = rna.path_to(block, holder), rna.read(holder, attr)
            self.entries.append(
                Changed(block=rna.block_of(block), path=path, attr=attr, before=before, after=after)
            )

    def added(self, obj: Any, part: Any, name: str = "") -> None:
        self.entries.append(Added(block=rna.block_of(obj), part=part, name=name))

    def move(self, obj: Any, collections: list[Any]) -> None:
        before = [
            c for c in obj.users_collection if not c.is_embedded_data or c == self.guard.scene.collection
        ]
        names = [None if c.is_embedded_data else c.name for c in before]
        self.entries.append(Moved(block=rna.block_of(obj), before=names))
        _relink(obj, before, collections)

    def destroy(self, data: Any) -> None:
        """Frees the name now and the data at the commit, so that a rollback loses nothing."""
        self.set(data, data, "name", f".{uuid.uuid4().hex}")
        if data.id_type == "OBJECT":
            self.move(data, [])
        self.entries.append(Destroyed(block=rna.block_of(data)))
        self._doomed.append(data)

    def commit(self, keep_in: Path | None) -> None:
        if not self._doomed:
            return
        if keep_in:
            archive.store(set(self._doomed), keep_in)
        parts = {obj.data for obj in self._doomed if obj.id_type == "OBJECT" and obj.data}
        modifiers = [modifier for obj in self._doomed for modifier in getattr(obj, "modifiers", ())]
        parts |= {
            data for m in modifiers for attr in ("node_group", "texture") if (data := getattr(m, attr, None))
        }
        parts.difference_update(self._doomed)
        bpy.data.batch_remove(self._doomed)
        _remove_unused([part for part in parts if self.guard.made(part)])


def undo(entries: list[Entry], guard: Guard, *, force: bool) -> list[str]:
    """Take the entries back, and return the names of what could not be found.

    Unless forced, what the user has changed since is left as they have it.
    """
    created: dict[Any, None] = {}
    gone = []
    for entry in reversed(entries):
        data = rna.find(entry.block)
        if data is None:
            gone += [entry.block.name] * (isinstance(entry, Changed) and not entry.block.name.startswith("."))
            continue
        if isinstance(entry, Created):
            if guard.made(data):
                created[data] = None
        elif isinstance(entry, Changed):
            if entry.attr == "name":
                _free_name(data, entry.before, guard, created)
            _put_back(entry, data, guard, force=force)
        elif isinstance(entry, Moved):
            homes = [
                bpy.data.collections.get(name) if name else guard.scene.collection for name in entry.before
            ]
            mine = [c for c in data.users_collection if not c.is_embedded_data or c == guard.scene.collection]
            _relink(data, mine, [home or guard.scene.collection for home in homes])
        elif isinstance(entry, Added):
            _take_away(entry, data)
    remove(list(created), guard.scene)
    return gone


def _free_name(data: Any, name: Any, guard: Guard, created: dict[Any, None]) -> None:
    squatter = rna.find(Block(kind=rna.block_of(data).kind, name=name))
    if squatter in created:
        squatter.name = f".{uuid.uuid4().hex}"


def _put_back(entry: Changed, data: Any, guard: Guard, *, force: bool) -> None:
    try:
        holder = data.path_resolve(entry.path) if entry.path else data
        now = rna.read(holder, entry.attr)
    except (ValueError, AttributeError):
        return  # The user removed the modifier, node or slot.
    if isinstance(entry.before, Block) and rna.find(entry.before) is None:
        return  # It is gone; an earlier entry may have the value from before it was made.
    ours = isinstance(entry.after, Block) and (now is None or guard.made(rna.find(now)))
    if force or ours or now == entry.after:
        rna.write(holder, entry.attr, entry.before)


def _take_away(entry: Added, obj: Any) -> None:
    if entry.part == "modifier" and entry.name in obj.modifiers:
        obj.modifiers.remove(obj.modifiers[entry.name])
    elif entry.part == "slot" and len(obj.material_slots) == 1 and not obj.material_slots[0].material:
        obj.data.materials.clear()
    elif entry.part == "shape_key" and obj.data.shape_keys:
        keys = obj.data.shape_keys.key_blocks
        # The basis goes only if the user has built no key of their own on it.
        if entry.name in keys and (len(keys) == 1 or keys[0].name != entry.name):
            obj.shape_key_remove(keys[entry.name])


def _relink(obj: Any, before: list[Any], after: list[Any]) -> None:
    for collection in after:
        if collection not in before and obj.name not in collection.objects:
            collection.objects.link(obj)
    for collection in before:
        if collection not in after:
            collection.objects.unlink(obj)


def remove(created: list[Any], scene: Any) -> None:
    if not created:
        return
    objects = {data for data in created if data.id_type == "OBJECT"}
    others = [data for data in created if data not in objects]
    for child in scene.objects:
        if child.parent in objects and child not in objects:
            child.parent, child.matrix_world = None, child.matrix_world.copy()
    bpy.data.batch_remove(objects)
    _remove_unused(others)


def _remove_unused(candidates: list[Any]) -> None:
    """Anything that the user has since put to use stays."""

    def unused(data: Any) -> bool:
        return not (data.objects or data.children) if data.id_type == "COLLECTION" else data.users == 0

    while doomed := set(filter(unused, candidates)):
        candidates = [data for data in candidates if data not in doomed]
        bpy.data.batch_remove(doomed)
