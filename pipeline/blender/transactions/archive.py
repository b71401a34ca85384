"""Small .blend files in the run folder: what a transaction deleted, converted props and assembled rigs."""

import os
from pathlib import Path
from typing import Any

import bpy

from ....schemas.base import remove_file, replace_file
from ....schemas.errors import LoopError
from .. import rna

KINDS = [kind for kind in rna.COLLECTIONS.values() if kind not in ("scenes", "shape_keys")]
"""The collections of `bpy.data` that `append` loads."""
ALL_KINDS = [
    about.identifier for about in bpy.types.BlendData.bl_rna.properties if about.type == "COLLECTION"
]


def all_blocks() -> set[Any]:
    return {data for kind in ALL_KINDS for data in getattr(bpy.data, kind)}


def append(path: Path) -> dict[tuple[str, str], Any]:
    """Append a file's data. Returns each block by its kind and its name in that file.

    The run folder may be a stranger's while the open file is trusted, so nothing that can run, or that
    names a file, comes along.
    """
    before = all_blocks()
    loaded = _load(path)
    new = all_blocks() - before
    for holder in (*new, *(getattr(data, "node_tree", None) for data in new)):
        if holder and getattr(holder, "animation_data", None):
            holder.animation_data_clear()
    disallowed = {data for data in new if data.id_type in ("TEXT", "SCENE") or _names_a_file(data)}
    loaded = {key: data for key, data in loaded.items() if data not in disallowed}
    bpy.data.batch_remove(disallowed)
    return loaded


def _names_a_file(data: Any) -> bool:
    return getattr(data, "filepath", "") not in ("", "<builtin>") and not getattr(data, "packed_file", None)


def _load(path: Path) -> dict[tuple[str, str], Any]:
    libraries: Any = bpy.data.libraries
    known = set(libraries)
    try:
        with libraries.load(str(path)) as (source, wanted):
            names = {kind: list(getattr(source, kind)) for kind in KINDS}
            for kind in KINDS:
                setattr(wanted, kind, list(names[kind]))
    except OSError:
        raise LoopError(f"{path} is missing or damaged.") from None
    pairs = ((kind, zip(names[kind], getattr(wanted, kind), strict=True)) for kind in KINDS)
    loaded = {(kind, name): data for kind, found in pairs for name, data in found if data}
    bpy.data.batch_remove([library for library in libraries if library not in known])
    return loaded


def unwritable(path: Path) -> LoopError:
    return LoopError(f"Cannot write {path}: check that the disk has space and the folder is writable.")


def store(blocks: set[Any], path: Path) -> None:
    """Write these data-blocks, and all that they use, as a library."""
    path.parent.mkdir(parents=True, exist_ok=True)
    libraries: Any = bpy.data.libraries
    partial = path.with_name(f".{os.getpid()}.partial.blend")
    try:
        libraries.write(str(partial), blocks, path_remap="ABSOLUTE")
        replace_file(partial, path)
    except (RuntimeError, OSError):
        raise unwritable(path) from None
    finally:
        remove_file(partial)
