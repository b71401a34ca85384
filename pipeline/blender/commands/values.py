"""`set` and `fit`: commands about single properties."""

from contextlib import nullcontext
from typing import Any

from ....schemas import commands as c
from ..transactions import properties
from ..transactions.edit import Edit
from . import shading


def _subject(edit: Edit, prop: c.Property) -> Any:
    subject = properties.subject_of(prop, edit.guard)
    return shading.current_replacement(edit, subject) if prop.kind == "material" else subject


def set_property(edit: Edit, command: c.Set) -> None:
    subject = _subject(edit, command)
    ref = properties.resolve(command, subject, edit.guard)
    if command.kind in ("material", "world"):
        is_world = command.kind == "world"
        writable = shading.writable_world(edit) if is_world else shading.writable_material(edit, subject)
        if writable != subject:
            ref = properties.resolve(command, writable, edit.guard)
    with edit.counting_faces(subject) if command.property.startswith("modifier.") else nullcontext():
        edit.set_property(ref, command.value, command.mode)


def fit(edit: Edit, command: c.Fit) -> None:
    """Only checks the request; the workflow passes it on to the fit."""
    for prop in command.properties:
        properties.resolve(prop, _subject(edit, prop), edit.guard)
