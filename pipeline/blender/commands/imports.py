"""Bringing a GLB file from the run folder into the scene."""

import hashlib
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from ....schemas import commands as c
from ....schemas.base import inside
from ....schemas.errors import CommandError, LoopError
from .. import glb, space
from ..keys import IMPORTED
from ..transactions import archive
from ..transactions.edit import Edit
from .objects import EMPTY_DISPLAY_SIZE, new_object


def import_glb(edit: Edit, command: c.Import) -> None:
    path = inside(edit.workspace.folder, command.file)
    edit.count_faces(glb.check_glb(path), path.name)
    anchor = new_object(edit, c.NewObject(name=command.name), None)
    anchor.empty_display_size = EMPTY_DISPLAY_SIZE
    objects = _append_converted(edit, path)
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
        anchor.parent = edit.guard.object(command.parent)
        anchor.matrix_parent_inverse = space.world_matrix(anchor.parent).inverted_safe()


def _append_converted(edit: Edit, path: Path) -> list[Any]:
    """A run keeps each file converted, since appending is much quicker than Blender's importer."""
    status = path.stat()
    facts = path.name, status.st_size, status.st_mtime_ns, bpy.app.version
    name = f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}.blend"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        blend = (
            edit.workspace.folder / "converted" / name
            if edit.workspace.keeps_history
            else Path(scratch, name)
        )
        loaded = None
        with suppress(LoopError):
            loaded = archive.append(blend) if blend.exists() else None
        if not loaded:
            _convert(path, blend)
            loaded = archive.append(blend)
    for data in loaded.values():
        data.use_fake_user, data[IMPORTED] = False, True
        if data.id_type == "OBJECT":
            edit.link(data)
        else:
            edit.journal.create(data)
    return [data for data in loaded.values() if data.id_type == "OBJECT"]


def _convert(path: Path, blend: Path) -> None:
    with glb.imported(path) as objects:
        if not any(obj.type == "MESH" and obj.data.polygons for obj in objects):
            raise CommandError("bad_value", f"{path.name} holds no mesh.")
        for obj in objects:
            obj.select_set(False)
        # An instance is hidden by scaling it to nothing, and would still count towards the prop's size.
        archive.store({obj for obj in objects if any(obj.scale) or obj.children}, blend)
