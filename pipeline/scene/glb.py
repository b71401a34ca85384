"""GLB files, which come from services and strangers: checking one, and running Blender's importer on it."""

import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ...schemas.errors import CommandError
from . import archive
from .weight import MAX_FACES

MAX_BYTES = 256 * 2**20
MAX_NODES = 10_000
_MALFORMED = (struct.error, ValueError, LookupError, TypeError, AttributeError, RecursionError)


def check_glb(path: Path) -> int:
    """Refuse what is not one whole, self-contained GLB of a sane size. Returns its number of triangles."""
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise CommandError("too_large", f"{path.name} is over the limit of {MAX_BYTES // 2**20} MB.")
        with path.open("rb") as file:
            magic, version, length, json_length, _ = struct.unpack("<4sIII4s", file.read(20))
            if (magic, version, length) != (b"glTF", 2, size):
                raise ValueError
            document = json.loads(file.read(min(json_length, size)))
        parts = [*document.get("buffers", ()), *document.get("images", ())]
        outside = any(not part.get("uri", "data:").startswith("data:") for part in parts)
        triangles, nodes = _triangles(document), len(document.get("nodes", ()))
    except OSError as error:
        raise CommandError("not_found", f"Cannot read {path.name}: {error.strerror}.") from None
    except _MALFORMED:
        raise CommandError("bad_value", f"{path.name} is not a whole GLB file.") from None
    if outside:  # A URI could name any file on the disk.
        raise CommandError(
            "bad_path", f"{path.name} refers to other files; export it with everything embedded."
        )
    if triangles > MAX_FACES or nodes > MAX_NODES:
        limits = f"{MAX_FACES:,} faces or {MAX_NODES:,} objects"
        raise CommandError("too_large", f"{path.name} is over the limit of {limits}.")
    return triangles


def _triangles(document: dict[str, Any]) -> int:
    """By what the file declares: a few bytes can declare billions, which the importer would allocate."""
    counts = [abs(int(accessor["count"])) for accessor in document.get("accessors", ())]
    meshes = [
        sum(counts[part.get("indices", part["attributes"]["POSITION"])] for part in mesh["primitives"])
        for mesh in document.get("meshes", ())
    ]
    corners = 0
    for node in document.get("nodes", ()):
        copies = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {}).values()
        corners += meshes[node["mesh"]] * max((counts[i] for i in copies), default=1) if "mesh" in node else 0
    return max(corners, *counts, 0) // 3


@contextmanager
def imported(path: Path) -> Iterator[list[Any]]:
    """The file's objects, in the current scene for a while. Afterwards nothing of it is left."""
    check_glb(path)
    layer: Any = bpy.context.view_layer
    before, selected, active = archive.everything(), list(layer.objects.selected), layer.objects.active
    home, layer.active_layer_collection = layer.active_layer_collection, layer.layer_collection
    try:
        try:
            bpy.ops.import_scene.gltf(
                filepath=str(path), loglevel=50, import_pack_images=True, disable_bone_shape=True
            )
        except RuntimeError as error:
            reason = str(error).partition("\nLocation:")[0].strip().splitlines()[-1].rstrip(".")
            raise CommandError("bad_value", f"Cannot read {path.name} as a GLB file: {reason}.") from None
        yield [obj for obj in bpy.data.objects if obj not in before]
    finally:
        bpy.data.batch_remove(archive.everything() - before)
        for obj in selected:
            obj.select_set(True, view_layer=layer)
        layer.objects.active, layer.active_layer_collection = active, home
