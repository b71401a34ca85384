"""Bringing back what a transaction deleted, from its archive in the run folder.

The archive is linked, and what is missing is copied from it. Appending would do the same, but Blender goes
through the whole file for each block that it appends, which takes a dense scene a minute.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from ....schemas.errors import LoopError
from ....schemas.journal import Block
from ..keys import MADE, STABLE_ID
from ..scatters import scatter_of
from .archive import ALL_KINDS
from .stable_ids import StableIds

# What a deleted object can use.
_USED = sorted(
    set(ALL_KINDS)
    - {"all_ids", "libraries", "scenes", "screens", "shape_keys", "window_managers", "workspaces"}
)
_AT_ONCE = {"materials": 20, "objects": 60}
"""How many of a kind a window can load in one tick; of the others, all. What objects use comes first."""


def are_present(blocks: Iterable[Block]) -> bool:
    names = {kind: set(getattr(bpy.data, kind).keys()) for kind in _USED}
    return all(block.name in names.get(block.kind, ()) for block in blocks)


def restore(path: Path, *, in_part: bool = False) -> list[Any]:
    """Returns the blocks that were missing. `in_part` loads only a few, and what they use.

    The file also holds all that the deleted data used. Where the open file still has such a block, that one
    is used.
    """
    libraries: Any = bpy.data.libraries
    present = {
        (kind, data.name): data for kind in _USED for data in getattr(bpy.data, kind) if not data.library
    }
    known, ids = set(libraries), StableIds()
    try:
        _link_missing(path, present, in_part)
        added = [library for library in libraries if library not in known]
        archive = next((one for one in added if Path(one.filepath).name == path.name), None)
        local, copies = {}, []
        for kind in _USED if archive else ():
            by_id = ids.by_id(kind)
            for linked in [data for data in getattr(bpy.data, kind) if data.library == archive]:
                local[linked] = by_id.get(linked.get(STABLE_ID)) or present.get((kind, linked.name))
                if local[linked] is None:
                    local[linked] = copy = linked.copy()
                    copy.use_fake_user = False
                    copies.append(copy)
        _repoint(copies, local)
        for image in (data for data in copies if data.id_type == "IMAGE" and MADE in data):
            for packed in image.packed_files:  # Archiving made the path absolute.
                image.filepath_raw = packed.filepath = f"//textures/{Path(packed.filepath).name}"
    finally:
        bpy.data.batch_remove([library for library in libraries if library not in known])
    return copies


def _link_missing(path: Path, present: dict[tuple[str, str], Any], in_part: bool) -> None:
    libraries: Any = bpy.data.libraries
    try:
        with libraries.load(str(path), link=True) as (source, wanted):
            for kind in dict.fromkeys([*_AT_ONCE, *_USED]):
                missing = [name for name in getattr(source, kind) if (kind, name) not in present]
                setattr(wanted, kind, missing[: _AT_ONCE.get(kind)] if in_part else missing)
                if in_part and kind in _AT_ONCE and len(missing) >= _AT_ONCE[kind]:
                    break
    except OSError:
        raise LoopError(f"{path} is missing or damaged.") from None


def _repoint(copies: list[Any], local: dict[Any, Any]) -> None:
    """From the archive's blocks to the open file's: the usual pointers by hand, as `user_remap` is slow."""
    for data in copies:
        if data.id_type == "OBJECT":
            _repoint_object(data, local)
        for slot, material in enumerate(getattr(data, "materials", ())):
            if material in local:
                data.materials[slot] = local[material]
    every: Any = bpy.data
    for linked, users in every.user_map(subset=list(local)).items() if copies else ():
        if any(user not in local for user in users):
            linked.user_remap(local[linked])


def _repoint_object(obj: Any, local: dict[Any, Any]) -> None:
    if obj.data in local:
        obj.data = local[obj.data]
    if obj.parent in local and obj.parent_type == "OBJECT":
        inverse = obj.matrix_parent_inverse.copy()
        obj.parent, obj.matrix_parent_inverse = local[obj.parent], inverse
    if scatter := scatter_of(obj):
        for name in ("Places", "Prototype"):
            if scatter.get(name) in local:
                scatter.put(name, local[scatter.get(name)])
