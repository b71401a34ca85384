"""Things and materials from the user's asset libraries, which a program knows only by name."""

import numpy as np

from .....schemas.commands import Append, Material
from ...model import Component
from ..pieces import Piece, base_of, box_geometry
from ..state import ProgramState
from .table import EDITING, ObjectName, define

_THINNEST = 1e-4
"""Metres. The box of a flat asset, such as a rug, still needs three sides."""


@define(EDITING, placed=True)
def asset(state: ProgramState, title: ObjectName) -> list[Piece]:
    """An object or collection from the user's asset libraries, at its own size."""
    found = state.library("object", title)
    box = np.array(found.bounds)
    box[1] = np.maximum(box[1], box[0] + _THINNEST)
    origin = base_of(box)
    command = Append(name="Asset", file=found.file, origin=origin.tolist())
    return [Piece(Component(title, box_geometry(box - origin)), state.matrix, state.line, command=command)]


@define(EDITING)
def asset_material(state: ProgramState, title: ObjectName) -> Material:
    """A material from the user's asset libraries. It takes no layers."""
    material = Material(name="Asset", library=state.library("material", title).file)
    state.materials.label(material, title)
    return material
