"""The user's asset libraries: what they hold, by name, and copies of it in the run folder.

Only this module reads them. A command names the copy, so a run replays without the library.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...schemas.errors import CommandError
from ...schemas.programs import AssetKind, LibraryAsset
from ..geometry.boxes import aabb
from . import space
from .keys import ASSET_PART
from .transactions import archive

FOLDER = "library"
"""In the run folder."""
MAX_FILES = 500
"""That are read of each library."""
MAX_LISTED = 100
"""Names of each kind, in a builder's brief and in an error."""
_COLLECTIONS: dict[str, AssetKind] = {"collections": "object", "objects": "object", "materials": "material"}

_given_folders: list[str] | None = None


def folders() -> list[str]:
    """Those of Blender's preferences, unless `use` has given others."""
    if _given_folders is not None:
        return _given_folders
    preferences: Any = bpy.context.preferences
    libraries = preferences.filepaths.asset_libraries
    return [bpy.path.abspath(one.path) for one in libraries if one.path and getattr(one, "enabled", True)]


def use(given: list[str]) -> None:
    """For the render worker, which starts from factory settings."""
    global _given_folders
    _given_folders = given


def catalog() -> dict[tuple[AssetKind, str], tuple[Path, str]]:
    """By kind and name, the file and its collection of data-blocks. Of namesakes, the first counts."""
    found: dict[tuple[AssetKind, str], tuple[Path, str]] = {}
    for folder in folders():
        for path in sorted(islice(Path(folder).rglob("*.blend"), MAX_FILES)):
            with suppress(OSError, ValueError):  # A damaged file, or the open one, must not hide the others.
                for collection, name in _assets_in(path, path.stat().st_mtime_ns):
                    found.setdefault((_COLLECTIONS[collection], name), (path, collection))
    return found


@lru_cache(4 * MAX_FILES)
def _assets_in(path: Path, saved: int) -> list[tuple[str, str]]:
    """`saved` only tells the cache that the file has changed."""
    with _discarding_new_data():
        libraries: Any = bpy.data.libraries
        with libraries.load(str(path), assets_only=True) as (source, _):
            return [(kind, name) for kind in _COLLECTIONS for name in sorted(getattr(source, kind))]


def names(kind: AssetKind) -> str:
    """Quoted, for a reader. Empty if there are none."""
    found = [f'"{name}"' for one, name in catalog() if one == kind and name.isprintable()]
    more = f" and {len(found) - MAX_LISTED} more" if len(found) > MAX_LISTED else ""
    return ", ".join(found[:MAX_LISTED]) + more


def copy_path(folder: Path, file: str) -> Path:
    return folder / FOLDER / f"{file}.blend"


def fetch(folder: Path, kind: AssetKind, name: str) -> LibraryAsset:
    """Copy an asset into a run's folder, unless it is there."""
    file = hashlib.sha256(f"{kind}/{name}".encode(errors="replace")).hexdigest()[:32]
    path = copy_path(folder, file)
    if (facts := path.with_suffix(".json")).exists() and path.exists():
        return LibraryAsset.read(facts)
    if (found := catalog().get((kind, name))) is None:
        held = f"they have {listed}" if (listed := names(kind)) else "they have none"
        raise CommandError("not_found", f'No asset library has the {kind} "{name}"; {held}.')
    with _discarding_new_data() as earlier:
        data = _load(*found, name)
        _make_self_contained(archive.all_blocks() - earlier)
        parts = [data] if found[1] != "collections" else list(data.all_objects)
        asset = LibraryAsset(file=file, bounds=_bounds(parts, name) if kind == "object" else None)
        for part in parts:
            part[ASSET_PART] = True
        archive.store(set(parts), path)
    asset.write(facts)
    return asset


@contextmanager
def _discarding_new_data() -> Iterator[set[Any]]:
    earlier = archive.all_blocks()
    try:
        yield earlier
    finally:
        if new := archive.all_blocks() - earlier:
            bpy.data.batch_remove(new)


def _load(path: Path, collection: str, name: str) -> Any:
    libraries: Any = bpy.data.libraries
    with suppress(OSError):
        with libraries.load(str(path)) as (_, wanted):
            setattr(wanted, collection, [name])
        if data := getattr(wanted, collection)[0]:
            return data
    raise CommandError("not_found", f'The file that holds "{name}" cannot be read.')


def _make_self_contained(blocks: set[Any]) -> None:
    for data in blocks:
        if data.asset_data:
            data.asset_clear()
        if getattr(data, "animation_data", None):
            data.animation_data_clear()
        if data.id_type == "IMAGE" and not data.packed_file and not data.library:
            with suppress(RuntimeError):  # Its file is missing.
                data.pack()


def _bounds(objects: list[Any], name: str) -> list[list[float]]:
    """As rendered. An object whose parent is not among them is freed from it."""
    scene: Any = bpy.data.scenes.new(name)
    for obj in objects:
        if obj.parent and obj.parent not in objects:
            obj.parent, obj.matrix_basis = None, space.world_matrix(obj)
        scene.collection.objects.link(obj)
    scene.view_layers[0].update()
    boxes = space.box_corners(scene.view_layers[0].depsgraph)
    corners = [box for obj, own in boxes.items() if not obj.hide_render for box in own]
    if not corners:
        raise CommandError("bad_value", f'The asset "{name}" has no surface.')
    return [corner.tolist() for corner in aabb(np.vstack(corners))]
