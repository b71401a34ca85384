"""GLB files, which come from services and strangers: checking one, and running Blender's importer on it."""

import json
import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import bpy

from ...schemas.errors import CommandError
from .gltf_scene import VISIBILITY, give_vertex_colors_a_material, shown_scene
from .transactions import archive
from .transactions.geometry_limits import MAX_FACES

MAX_BYTES = 256 * 2**20
MAX_NODES = 10_000
_MALFORMED = (struct.error, ValueError, LookupError, TypeError, AttributeError, RecursionError)
_WEBP = "EXT_texture_webp"
_MATERIALS = "anisotropy clearcoat emissive_strength ior pbrSpecularGlossiness sheen specular transmission"
# What a file may require. Blender's importer reads these, but for a node's visibility, which we apply.
_READABLE = {
    "KHR_draco_mesh_compression", "KHR_mesh_quantization", "EXT_mesh_gpu_instancing", "KHR_texture_transform",
    "KHR_lights_punctual", "KHR_animation_pointer", "KHR_materials_unlit", "KHR_materials_variants",
    "KHR_materials_volume", *(f"KHR_materials_{name}" for name in _MATERIALS.split()), _WEBP, VISIBILITY,
}  # fmt: skip
_MESHOPT = "has meshopt compression: convert it with `npx @gltf-transform/cli copy IN.glb OUT.glb`"
_REMEDIES = {
    "KHR_texture_basisu": "has KTX2 textures: export it with PNG or JPEG ones, or convert it with "
    "`npx @gltf-transform/cli ktxdecompress IN.glb OUT.glb`",
    "EXT_meshopt_compression": _MESHOPT,
    "KHR_meshopt_compression": _MESHOPT,
}


def check_glb(path: Path) -> int:
    """Refuse what is not a whole, self-contained, readable GLB of a sane size. Returns its triangle count."""
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise CommandError("too_large", f"{path.name} is over the limit of {MAX_BYTES // 2**20} MB.")
        with path.open("rb") as file:
            document = _document(file, size)
        parts = [*document.get("buffers", ()), *document.get("images", ())]
        outside = any(not part.get("uri", "data:").startswith("data:") for part in parts)
        triangles, nodes = _triangles(document), len(document.get("nodes", ()))
        unreadable = _unreadable_extension(document)
    except OSError as error:
        raise CommandError("not_found", f"Cannot read {path.name}: {error.strerror}.") from None
    except _MALFORMED:
        raise CommandError("bad_value", f"{path.name} is not a whole GLB file.") from None
    if outside:  # A URI could name any file on the disk.
        raise CommandError(
            "bad_path", f"{path.name} refers to other files; export it with everything embedded."
        )
    if unreadable:
        unknown = f"needs the glTF extension {unreadable}, which Blender cannot read: export it without that"
        raise CommandError("bad_value", f"{path.name} {_REMEDIES.get(unreadable, unknown)}.")
    if triangles > MAX_FACES or nodes > MAX_NODES:
        limits = f"{MAX_FACES:,} faces or {MAX_NODES:,} objects"
        raise CommandError("too_large", f"{path.name} is over the limit of {limits}.")
    return triangles


def _document(file: BinaryIO, size: int) -> Any:
    """The JSON chunk. The file is left at the chunk after it."""
    magic, version, length, json_length, _ = struct.unpack("<4sIII4s", file.read(20))
    if (magic, version, length) != (b"glTF", 2, size):
        raise ValueError
    return json.loads(file.read(min(json_length, size)))


def _unreadable_extension(document: dict[str, Any]) -> str | None:
    needed = list(document.get("extensionsRequired", ()))
    for texture in document.get("textures", ()):  # Not every exporter declares what its textures need.
        if "source" not in texture and _WEBP not in texture.get("extensions", ()):
            needed += texture.get("extensions", ())
    return next((str(name)[:80] for name in needed if name not in _READABLE), None)


def _write_shown_scene(path: Path, copy: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as original, copy.open("wb") as file:
        try:
            document = shown_scene(_document(original, size))
            give_vertex_colors_a_material(document)
        except _MALFORMED:
            raise CommandError("bad_value", f"{path.name} is not a whole GLB file.") from None
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        length = 20 + len(text) + size - original.tell()
        file.write(struct.pack("<4sIII4s", b"glTF", 2, length, len(text), b"JSON") + text)
        shutil.copyfileobj(original, file)


def _import_shown(path: Path) -> None:
    """Add what a glTF viewer shows of a file to the current scene."""
    check_glb(path)
    known = set(bpy.data.images)
    remedy = "Export it again without compression, and with PNG or JPEG textures."
    with tempfile.TemporaryDirectory() as scratch:
        _write_shown_scene(path, copy := Path(scratch, path.name))
        try:
            bpy.ops.import_scene.gltf(
                filepath=str(copy), loglevel=50, import_pack_images=True, disable_bone_shape=True
            )
        except RuntimeError as error:
            reason = str(error).partition("\nLocation:")[0].strip().splitlines()[-1].rstrip(".")
            raise CommandError("bad_value", f"Cannot read {path.name}: {reason}. {remedy}") from None
    if not all(all(image.size) for image in bpy.data.images if image not in known):
        raise CommandError("bad_value", f"{path.name} has a texture that cannot be read. {remedy}")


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
    layer: Any = bpy.context.view_layer
    before, selected, active = archive.all_blocks(), list(layer.objects.selected), layer.objects.active
    home, layer.active_layer_collection = layer.active_layer_collection, layer.layer_collection
    try:
        _import_shown(path)
        yield [obj for obj in bpy.data.objects if obj not in before]
    finally:
        bpy.data.batch_remove(archive.all_blocks() - before)
        for obj in selected:
            obj.select_set(True, view_layer=layer)
        layer.objects.active, layer.active_layer_collection = active, home
