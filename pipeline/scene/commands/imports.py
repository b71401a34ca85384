"""Bringing a GLB file from the run folder into the scene."""

import json
import struct
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from ....schemas import commands as c
from ....schemas.base import inside
from ....schemas.errors import CommandError
from .. import archive, revisions, space
from ..edit import Edit
from .objects import new_object

MAX_GLB_BYTES = 256 * 2**20


def check_glb(path: Path) -> None:
    """Refuse what is not one whole, self-contained GLB: a URI in it could name any file on the disk."""
    try:
        with path.open("rb") as file:
            magic, version, length, json_length, _ = struct.unpack("<4sIII4s", file.read(20))
            whole = (magic, version, length) == (b"glTF", 2, path.stat().st_size) and length <= MAX_GLB_BYTES
            document = json.loads(file.read(json_length)) if whole else None
    except OSError as error:
        raise CommandError("not_found", f"Cannot read {path.name}: {error.strerror}.") from None
    except (struct.error, ValueError):
        document = None
    if not isinstance(document, dict):
        raise CommandError("bad_value", f"{path.name} is not a whole GLB file of at most 256 MB.")
    parts = [*document.get("buffers", ()), *document.get("images", ())]
    if any(not part.get("uri", "data:").startswith("data:") for part in parts):
        raise CommandError(
            "bad_path", f"{path.name} refers to other files; export it with everything embedded."
        )


def import_glb(edit: Edit, command: c.Import) -> None:
    path = inside(edit.workspace.folder, command.file)
    check_glb(path)
    objects = _imported(edit, path)
    anchor = new_object(edit, c.NewObject(name=command.name), None)
    anchor.empty_display_size = 0.1
    tops = [obj for obj in objects if obj.parent is None]
    for obj in tops:
        obj.parent = anchor
    points = space.points_of(anchor, edit.evaluated())
    height = points[:, 2].max() - points[:, 2].min()
    scale = command.height / height if command.height and height > 0 else 1
    for obj in tops:
        obj.matrix_parent_inverse = Matrix.Scale(scale, 4) @ Matrix.Translation(
            tuple(-space.floor_centre(points))
        )
    edit.set(anchor, "location", command.location)
    edit.set(anchor, "rotation", command.rotation)
    if command.parent:
        anchor.parent = above = edit.guard.object(command.parent)
        anchor.matrix_parent_inverse = space.world_matrix(above).inverted_safe()


def _imported(edit: Edit, path: Path) -> list[Any]:
    """Run Blender's importer, take over all that it made, and put the selection back."""

    def everything() -> list[Any]:
        return [data for kind in archive.KINDS for data in getattr(bpy.data, kind)]

    layer, home = revisions.view_layer(edit.scene), edit.home
    known, selected, active = set(everything()), list(layer.objects.selected), layer.objects.active
    try:
        with bpy.context.temp_override(scene=edit.scene, view_layer=layer):
            bpy.ops.import_scene.gltf(filepath=str(path), import_pack_images=True, loglevel=50)
    finally:
        new = [data for data in everything() if data not in known]
        objects = [data for data in new if data.id_type == "OBJECT"]
        for data in new:
            if data.id_type != "OBJECT":
                edit.journal.create(data)
        for obj in objects:
            for collection in obj.users_collection:
                collection.objects.unlink(obj)
            edit.link(obj)
        layer.update()
        for obj in home.objects:
            obj.select_set(False, view_layer=layer)
        for obj in selected:
            obj.select_set(True, view_layer=layer)
        layer.objects.active = active
    return objects
