"""One handler for each command of `schemas/commands.py`, by its `op`.

A handler asks `edit.guard` before it changes anything, and makes its changes through `edit.journal`, so that
they can be taken back.
"""

from collections.abc import Callable
from typing import Any

from ..transactions.edit import Edit
from . import copies, imports, modifiers, objects, pieces, placing, sections, shading, values

HANDLERS: dict[str, Callable[[Edit, Any], None]] = {
    "primitive": objects.shape,
    "mesh": objects.shape,
    "lathe": objects.shape,
    "extrude": objects.shape,
    "sweep": objects.shape,
    "text": objects.text,
    "light": objects.light,
    "camera": objects.camera,
    "parent": objects.parent,
    "delete": objects.delete,
    "collection": objects.collection,
    "import": imports.import_glb,
    "section": sections.section,
    "prototype": sections.prototype,
    "mesh_file": pieces.mesh_file,
    "instances": pieces.instances,
    "duplicate": copies.duplicate,
    "array": copies.array,
    "scatter": copies.scatter,
    "modifier": modifiers.modifier,
    "geometry_nodes": modifiers.geometry_nodes,
    "shape_key": modifiers.shape_key,
    "material": shading.material,
    "assign": shading.assign,
    "world": shading.world,
    "set": values.set_property,
    "fit": values.fit,
    "look_at": placing.look_at,
    "stand_on": placing.stand_on,
    "place_at_pixel": placing.place_at_pixel,
}
