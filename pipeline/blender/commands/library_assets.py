"""Objects and materials from the run's copies of library assets."""

from typing import Any

from mathutils import Matrix

from ....schemas import commands as c
from ....schemas.errors import CommandError, LoopError
from .. import asset_libraries
from ..keys import ASSET_PART, IMPORTED
from ..transactions import archive, geometry_limits
from ..transactions.edit import Edit
from .objects import EMPTY_DISPLAY_SIZE, new_object


def append(edit: Edit, command: c.Append) -> None:
    anchor = new_object(edit, command, None)
    anchor.empty_display_size, anchor.scale = EMPTY_DISPLAY_SIZE, command.scale
    for obj in _parts(edit, command.file, "OBJECT"):
        obj.name = f"{command.name}: {obj.name}"  # Its own name may be a later section's.
        edit.link(obj, beside=anchor)
        edit.count_faces(geometry_limits.estimate(obj), command.name)
        if obj.parent is None:
            obj.parent = anchor
            obj.matrix_parent_inverse = Matrix.Translation([-value for value in command.origin])


def material(edit: Edit, command: c.Material, name: str) -> Any:
    if command.nodes or command.links:
        raise CommandError(
            "bad_value", f'"{command.name}" is from a library, so it takes no layers or nodes.'
        )
    new = _parts(edit, str(command.library), "MATERIAL")[0]
    new.name = name
    return edit.journal.create(new)


def _parts(edit: Edit, file: str, id_type: str) -> list[Any]:
    """The asset's own blocks, for the caller to put in the journal. What they use is already in it."""
    try:
        loaded = archive.append(asset_libraries.copy_path(edit.workspace.folder, file))
    except LoopError as error:
        raise CommandError("not_found", str(error)) from None
    parts = []
    for data in loaded.values():
        data.use_fake_user = False
        if data.pop(ASSET_PART, False) and data.id_type == id_type:
            parts.append(data)
        else:
            data[IMPORTED] = True
            edit.journal.create(data)
    if not parts:
        raise CommandError("bad_value", f"The library file {file} holds no {id_type.lower()}.")
    return parts
