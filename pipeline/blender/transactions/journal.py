"""Makes changes so that they can be taken back, and takes them back.

The same entries serve a rollback moments later and a revert after a restart.
"""

import uuid
import zlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ....schemas.journal import Added, Block, Changed, Created, Destroyed, Entry, Moved
from .. import rna
from ..keys import IMPORTED, MADE, PLACES, STABLE_ID
from ..scatters import scatter_of
from .dependencies import is_animated
from .guard import Guard
from .kept_textures import keep_edited_textures
from .removal import PendingRemoval, remove_now
from .stable_ids import IdsByName, StableIds


class Journal:
    """The undo log of one transaction. Commands make their changes through it."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.entries: list[Entry] = []
        self.to_remove: set[Any] = set()
        """Data-blocks that the commit will delete."""
        self._created: dict[Any, Created] = {}

    def create(self, data: Any) -> Any:
        """Record a new data-block as the run's own, and return it."""
        self.guard.claim(data)
        data.pop(STABLE_ID, None)  # A copy has its original's.
        self._created[data] = Created(block=rna.block_of(data))
        self.entries.append(self._created[data])
        return data

    def set(self, block: Any, holder: Any, attr: str, value: Any) -> None:
        before = rna.read(holder, attr)
        rna.write(holder, attr, value)
        if block not in self._created or attr == "name":
            path, after = rna.path_to(block, holder), rna.read(holder, attr)
            self.entries.append(
                Changed(block=rna.block_of(block), path=path, attr=attr, before=before, after=after)
            )

    def added(self, obj: Any, part: Any, name: str = "") -> None:
        self.entries.append(Added(block=rna.block_of(obj), part=part, name=name))

    def move(self, obj: Any, collections: list[Any]) -> None:
        before = _collections_of(obj, self.guard.scene)
        names = [None if c.is_embedded_data else c.name for c in before]
        self.entries.append(Moved(block=rna.block_of(obj), before=names))
        _relink(obj, before, collections)

    def destroy(self, data: Any) -> None:
        """Frees the name now and the data at the commit, so that a rollback loses nothing."""
        self.set(data, data, "name", _hidden_name())
        if data.id_type == "OBJECT":
            self.move(data, [])
        self.entries.append(Destroyed(block=rna.block_of(data)))
        self.to_remove.add(data)

    def finalize(self) -> IdsByName:
        """Prepare for a revert after the user has edited the file: stamp what was made, and give ids to
        the user's data that was named or changed. Returns those ids."""
        guard, meshes = self.guard, dict[Any, int]()
        for data, entry in self._created.items():
            entry.stamp = None if data in self.to_remove else stamp(data, guard, meshes)
        changed = {(block.kind, block.name): block for block in _blocks(self.entries) if not block.library}
        used = {key: rna.find(block) for key, block in changed.items() if key not in guard.named}
        used |= guard.named
        return {
            f"{kind}/{name}": guard.ids.assign(kind, data)
            for (kind, name), data in used.items()
            if data and data not in self._created and data not in self.to_remove and not guard.made(data)
        }

    def commit(self, later: PendingRemoval | None = None) -> None:
        """Delete what was destroyed, and the run's own data that only it used."""
        if self.to_remove:
            (remove_now if later is None else later.add)(self.to_remove, self.parts())

    def parts(self) -> list[Any]:
        """The run's own data that goes with what was destroyed, unless something else uses it."""
        parts = {obj.data for obj in self.to_remove if obj.id_type == "OBJECT" and obj.data}
        modifiers = [modifier for obj in self.to_remove for modifier in getattr(obj, "modifiers", ())]
        parts |= {
            data for m in modifiers for attr in ("node_group", "texture") if (data := getattr(m, attr, None))
        }
        found = filter(None, (scatter_of(obj) for obj in self.to_remove if obj.id_type == "OBJECT"))
        parts |= {data for one in found if (places := one.get("Places")) for data in (places, places.data)}
        trees = filter(None, (getattr(data, "node_tree", None) for data in self.to_remove))
        parts |= {image for tree in trees for node in tree.nodes if (image := getattr(node, "image", None))}
        if any(IMPORTED in part for part in parts):
            parts |= {
                data for data in (*bpy.data.materials, *bpy.data.images) if IMPORTED in data and data.users
            }
        parts.difference_update(self.to_remove)
        return list(filter(self.guard.made, parts))


def _blocks(entries: list[Entry]) -> Iterator[Block]:
    """Those that the entries change or point at."""
    for entry in entries:
        if isinstance(entry, Changed):
            yield from (value for value in (entry.before, entry.after) if isinstance(value, Block))
        if not isinstance(entry, Created):
            yield entry.block


def follow_renames(entries: list[Entry], known: IdsByName, ids: StableIds) -> None:
    """Point the entries at the present names of their data-blocks."""
    for block in _blocks(entries):
        if not block.library and known.get(f"{block.kind}/{block.name}"):
            data = ids.find(block.kind, block.name, known)
            block.name, block.gone = data.name if data else block.name, data is None


def stamp(data: Any, guard: Guard, meshes: dict[Any, int]) -> int | None:
    """A checksum that changes when somebody models, unwraps, paints, rigs, animates or wires a data-block.

    Merely setting a value does not change it. `meshes` caches the checksums of shared meshes.
    """
    if data.id_type == "OBJECT":
        facts = [len(data.modifiers), len(data.constraints), len(data.vertex_groups)]
        mesh = data.data
        if data.type == "MESH" and guard.made(mesh):
            if mesh not in meshes:
                meshes[mesh] = zlib.crc32(rna.stored(mesh, "position", "vector", np.float32, 3).tobytes())
            facts += [meshes[mesh], len(mesh.polygons), len(mesh.uv_layers), len(mesh.color_attributes)]
    elif data.id_type in ("MATERIAL", "WORLD", "NODETREE"):
        data = getattr(data, "node_tree", data)
        if not data:
            return None
        facts = [len(data.nodes), len(data.links)]
    elif data.id_type == "IMAGE":
        return zlib.crc32(repr([data.is_dirty, data.packed_file and data.packed_file.size]).encode())
    else:
        return None
    return zlib.crc32(repr([*facts, bool(data.animation_data)]).encode())


def revert(entries: list[Entry], guard: Guard, later: PendingRemoval | None = None) -> list[str]:
    """Undo the scene's latest transaction. What it made and the user has worked on stays, as theirs."""
    meshes, taken_over = dict[Any, int](), []
    for entry in entries:
        if isinstance(entry, Created) and entry.stamp is not None:
            data = rna.find(entry.block)
            if data and guard.made(data) and stamp(data, guard, meshes) != entry.stamp:
                del data[MADE]
                data.use_fake_user = data.id_type != "OBJECT"
                taken_over.append(entry.block)
    left = [f'"{block.name}" stays, because you have worked on it.' for block in taken_over]
    taken_over += keep_edited_textures(entries, taken_over)
    undone = [entry for entry in entries if entry.block not in taken_over]
    return left + undo(undone, guard, force=False, later=later)


def undo(
    entries: list[Entry], guard: Guard, *, force: bool, later: PendingRemoval | None = None
) -> list[str]:
    """Take the entries back, and return a sentence on each thing that stays as it is.

    Unless forced, what the user has changed since is left as they have it.
    """
    created: dict[Any, None] = {}
    left = []
    for entry in reversed(entries):
        data = guard.scene if entry.block.kind == "scenes" else rna.find(entry.block)
        if data is None:
            if isinstance(entry, Changed) and not entry.block.name.startswith("."):
                left.append(f'"{entry.block.name}" has been deleted or made your own, so it stays as it is.')
            continue
        if isinstance(entry, Created):
            if guard.made(data):
                created[data] = None
        elif isinstance(entry, Changed):
            if entry.attr == "name":
                _free_name(data, entry.before, created)
            try:
                _undo_change(entry, data, guard, force=force)
            except (ValueError, AttributeError):
                left.append(
                    f'In "{data.name}", {entry.path} has been renamed or removed, so it stays as it is.'
                )
        elif isinstance(entry, Moved):
            earlier = [
                bpy.data.collections.get(name) if name else guard.scene.collection for name in entry.before
            ]
            present = _collections_of(data, guard.scene)
            _relink(data, present, [home or guard.scene.collection for home in earlier])
        elif isinstance(entry, Added):
            _undo_addition(entry, data)
        elif isinstance(entry, Destroyed) and not force:
            data.use_fake_user = False  # It has one while it waits to be archived.
    remove(list(created), guard.scene, later)
    return left


def _free_name(data: Any, name: Any, created: dict[Any, None]) -> None:
    """Rename the replacement that took a destroyed block's name, so that the block can have it back."""
    namesake = rna.find(Block(kind=rna.block_of(data).kind, name=name))
    if namesake in created:
        namesake.name = _hidden_name()


def _undo_change(entry: Changed, data: Any, guard: Guard, *, force: bool) -> None:
    holder = data.path_resolve(entry.path) if entry.path else data
    now = rna.read(holder, entry.attr)
    if isinstance(entry.before, Block) and rna.find(entry.before) is None:
        return  # It is gone; an earlier entry may have the value from before it was made.
    ours = isinstance(entry.after, Block) and (now is None or guard.made(rna.find(now)))
    # A key or driver that the user has since put on the value makes it theirs.
    if force or ours or (now == entry.after and not is_animated(holder, entry.attr)):
        rna.write(holder, entry.attr, entry.before)


def _undo_addition(entry: Added, obj: Any) -> None:
    if entry.part == "modifier" and entry.name in obj.modifiers:
        obj.modifiers.remove(obj.modifiers[entry.name])
    elif entry.part == "background":
        showing = [b for b in obj.background_images if b.image and b.image.name == entry.name]
        if showing:
            showing[-1].image = None  # Removing the slot would leave the image with a user.
            obj.background_images.remove(showing[-1])
    elif entry.part == "slot" and len(obj.material_slots) == 1 and not obj.material_slots[0].material:
        obj.data.materials.clear()
    elif entry.part == "uv_map" and entry.name in getattr(obj.data, "uv_layers", ()):
        obj.data.uv_layers.remove(obj.data.uv_layers[entry.name])
    elif entry.part == "shape_key" and obj.data.shape_keys:
        keys = obj.data.shape_keys.key_blocks
        # The basis goes only if the user has built no key of their own on it.
        if entry.name in keys and (len(keys) == 1 or keys[0].name != entry.name):
            obj.shape_key_remove(keys[entry.name])


def _collections_of(obj: Any, scene: Any) -> list[Any]:
    """But for other scenes' own. Asking for one without users would search them all in vain."""
    holders = obj.users_collection if obj.users > obj.use_fake_user else ()
    return [holder for holder in holders if not holder.is_embedded_data or holder == scene.collection]


def _relink(obj: Any, before: list[Any], after: list[Any]) -> None:
    for collection in after:
        if collection not in before and obj.name not in collection.objects:
            collection.objects.link(obj)
    for collection in before:
        if collection not in after:
            collection.objects.unlink(obj)


def remove(created: list[Any], scene: Any, later: PendingRemoval | None = None) -> None:
    if not created:
        return
    objects = {data for data in created if data.id_type == "OBJECT" and PLACES not in data}
    others = [data for data in created if data not in objects]
    for child in scene.objects:
        if child.parent in objects and child not in objects:
            child.parent, child.matrix_world = None, child.matrix_world.copy()
    if later is None:
        remove_now(objects, others)
        return
    for collection in (scene.collection, *bpy.data.collections):
        for obj in objects.intersection(collection.objects):
            collection.objects.unlink(obj)
    for obj in objects:
        obj.name = _hidden_name()
    later.add(objects, others)


def _hidden_name() -> str:
    return f".{uuid.uuid4().hex}"
