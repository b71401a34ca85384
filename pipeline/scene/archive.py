"""What a transaction deletes goes into a small .blend, so that undoing it needs no orphans in the scene."""

from pathlib import Path
from typing import Any

import bpy

from . import rna

KINDS = [kind for kind in rna.COLLECTIONS.values() if kind not in ("scenes", "shape_keys")]


def append(path: Path) -> dict[tuple[str, str], Any]:
    """Append all of a file's data. Returns each block by its kind and its name in that file."""
    libraries: Any = bpy.data.libraries
    known = set(libraries)
    with libraries.load(str(path)) as (source, wanted):
        names = {kind: list(getattr(source, kind)) for kind in KINDS}
        for kind in KINDS:
            setattr(wanted, kind, list(names[kind]))
    bpy.data.batch_remove([library for library in libraries if library not in known])
    pairs = ((kind, zip(names[kind], getattr(wanted, kind), strict=True)) for kind in KINDS)
    return {(kind, name): data for kind, loaded in pairs for name, data in loaded if data}


def store(doomed: set[Any], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    libraries: Any = bpy.data.libraries
    libraries.write(str(path), doomed, path_remap="ABSOLUTE")


def bring_back(path: Path) -> None:
    """The file also holds all that the deleted data used, for which the scene's own is taken."""
    existing = {
        (kind, data.name): data for kind in KINDS for data in getattr(bpy.data, kind) if not data.library
    }
    loaded = append(path)
    twins = {data: existing[key] for key, data in loaded.items() if key in existing}
    missing = {key: data for key, data in loaded.items() if key not in existing}
    for twin, own in twins.items():
        twin.user_remap(own)
    bpy.data.batch_remove(list(twins))
    for (_, name), data in missing.items():
        data.name, data.use_fake_user = name, False
