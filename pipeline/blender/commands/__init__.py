"""One handler for each command of `schemas/commands/`, by its `op`.

A handler asks `edit.guard` before it changes anything, and makes its changes through `edit.journal`, so that
they can be taken back.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ....schemas import commands as c
from .. import rna
from ..transactions.edit import Edit
from ..transactions.prepared import Recipe
from . import (
    copies,
    imports,
    library_assets,
    modifiers,
    objects,
    photo_camera,
    pieces,
    placing,
    sections,
    shading,
    textures,
    tinting,
    values,
)


def recipes(commands: Iterable[Any], folder: Path) -> Iterator[Recipe]:
    """The slow parts of these commands, which can be made ahead."""
    layouts: dict[str, tuple[c.Material, Recipe]] = {}
    for command in commands:
        if isinstance(command, c.Material) and (recipe := shading.material_recipe(command)):
            first, its_recipe = layouts.setdefault(shading.layout(command), (command, recipe))
            adjust = partial(shading.change_numbers, first, command)
            yield recipe._replace(shortcut=(its_recipe.hidden_name, adjust))
        if isinstance(command, c.Material) and command.only_haze:
            old = bpy.data.materials.get((command.name, None))
            if old and rna.uses_nodes(old):
                yield shading.haze_recipe(bpy.context.scene, old, command)
        if isinstance(command, c.MeshFile):
            yield pieces.geometry_recipe(folder, command)
        if isinstance(command, c.MeshFile | c.Instances) and command.placements:
            yield pieces.places_recipe(folder, command.placements)


HANDLERS: dict[str, Callable[[Edit, Any], None]] = {
    "primitive": objects.shape,
    "mesh": objects.shape,
    "lathe": objects.shape,
    "extrude": objects.shape,
    "sweep": objects.shape,
    "text": objects.text,
    "light": objects.light,
    "camera": objects.camera,
    "photo_camera": photo_camera.photo_camera,
    "parent": objects.parent,
    "delete": objects.delete,
    "collection": objects.collection,
    "import": imports.import_glb,
    "append": library_assets.append,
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
    "tint": tinting.tint,
    "texture_hint": textures.texture_hint,
    "uv_map": textures.uv_map,
    "image_texture": textures.image_texture,
    "world": shading.world,
    "set": values.set_property,
    "fit": values.fit,
    "look_at": placing.look_at,
    "stand_on": placing.stand_on,
    "place_at_pixel": placing.place_at_pixel,
}
