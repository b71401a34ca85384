"""Making and replacing sections and prototypes."""

import math
from typing import Any

import bpy

from ....schemas import commands as c
from ....schemas.errors import CommandError
from ..keys import PROTOTYPE, SECTION
from ..sections import prototype_collection
from ..transactions.edit import Edit
from .objects import EMPTY_DISPLAY_SIZE, new_object, remove_made

PROTOTYPES = "Prototypes"
"""The hidden collection that holds each prototype's own."""


def section(edit: Edit, command: c.Section) -> None:
    _root(
        edit, c.NewObject(name=command.name, location=command.location, rotation=command.rotation), "section"
    )


def prototype(edit: Edit, command: c.Prototype) -> None:
    root = _root(edit, c.NewObject(name=command.name), "prototype")
    if prototype_collection(root) is None:
        outer = _hidden_collection(edit)
        # A deleted prototype leaves its collection, so that its instances show the next of that name.
        group = next((one for one in outer.children if one.get(PROTOTYPE) == command.name), None)
        if group is None:
            group = edit.journal.create(bpy.data.collections.new(command.name))
            group[PROTOTYPE] = command.name
            outer.children.link(group)
        edit.journal.move(root, [group])


def _root(edit: Edit, command: c.NewObject, kind: str) -> Any:
    """A new empty, or the run's own of that name without its pieces."""
    root = edit.guard.objects.get(command.name)
    if root is None or SECTION not in root or not edit.guard.made(root):
        root = new_object(edit, command, None)
        root.empty_display_size, root[SECTION] = EMPTY_DISPLAY_SIZE, kind
        return root
    if root[SECTION] != kind:
        raise CommandError("name_taken", f'"{root.name}" is already the name of a {root[SECTION]}.')
    edit.guard.allow("shapes", root)
    remove_made(edit, edit.family(root)[1:])
    for name, value in (("location", command.location), ("rotation", command.rotation), ("scale", [1, 1, 1])):
        now = map(math.degrees, root.rotation_euler) if name == "rotation" else getattr(root, name)
        if list(now) != value:
            edit.set(root, name, value)
    return root


def _hidden_collection(edit: Edit) -> Any:
    for group in edit.collection.children:
        if group.name.startswith(PROTOTYPES) and group.hide_render and edit.guard.made(group):
            return group
    group = edit.journal.create(bpy.data.collections.new(PROTOTYPES))
    group.hide_render = group.hide_viewport = True
    edit.collection.children.link(group)
    return group
