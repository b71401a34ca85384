"""Meshes and instances from the run's array files."""

from pathlib import Path
from typing import Any

import bpy

from ....schemas import commands as c
from ....schemas.errors import CommandError
from ...modeling import array_files
from .. import array_meshes, scatters
from ..keys import PLACES
from ..sections import in_prototype, is_prototype, prototype_collection
from ..transactions import geometry_limits
from ..transactions.edit import Edit
from ..transactions.prepared import Recipe
from ..transactions.scatter_limits import ScatterSizes
from .objects import add_bevel, new_object

MOST_REALIZED_FACES = 1_000_000
"""Up to this, copies within a prototype become one mesh, so that each tree is one instance and not one
for each leaf."""
_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter")


def geometry_recipe(folder: Path, command: c.MeshFile) -> Recipe:
    def fill(mesh: Any) -> None:
        array_meshes.fill(mesh, folder, command.file, command.smooth_angle)

    return Recipe("meshes", f"mesh {command.file} {command.smooth_angle} {command.material}", fill)


def places_recipe(folder: Path, digest: str) -> Recipe:
    def fill(mesh: Any) -> None:
        scatters.fill_places(mesh, array_files.read_placements(folder, digest))

    return Recipe("meshes", f"places {digest}", fill)


def _shared_mesh(edit: Edit, recipe: Recipe, name: str) -> Any:
    if recipe.key not in edit.meshes:
        edit.meshes[recipe.key] = mesh = edit.journal.create(recipe.take(name))
        edit.count_faces(len(mesh.polygons) or len(mesh.vertices), name)
    return edit.meshes[recipe.key]


def mesh_file(edit: Edit, command: c.MeshFile) -> None:
    material = edit.guard.material(command.material) if command.material else None
    mesh = _shared_mesh(edit, geometry_recipe(edit.workspace.folder, command), command.name)
    if material and not mesh.materials:
        mesh.materials.append(material)
    obj = _new_piece(edit, command, mesh)
    if command.bevel:
        add_bevel(obj, command.bevel, smooth=command.smooth_angle > 0)
    if command.subdivisions:
        subdivision = obj.modifiers.new("Subdivision", "SUBSURF")
        subdivision.levels = subdivision.render_levels = command.subdivisions
        subdivision.use_limit_surface = False  # It takes seconds for each face of a hundred sides.
    if obj.modifiers:
        edit.count_faces(geometry_limits.estimate(obj), obj.name)
    if command.placements:
        name = f"Places {command.placements[:8]}"
        points = _shared_mesh(edit, places_recipe(edit.workspace.folder, command.placements), name)
        places = edit.journal.create(bpy.data.objects.new(name, points))
        places[PLACES] = True
        _add_scatter(edit, obj, {"Places": places})


def instances(edit: Edit, command: c.Instances) -> None:
    root = edit.guard.objects.get(command.prototype)
    if not is_prototype(root) or not (collection := prototype_collection(root)):
        raise CommandError("not_found", f'The scene has no prototype named "{command.prototype}".')
    points = _shared_mesh(edit, places_recipe(edit.workspace.folder, command.placements), command.name)
    _add_scatter(edit, _new_piece(edit, command, points), {"Prototype": collection, "Use Prototype": True})


def _new_piece(edit: Edit, command: c.NewPiece, mesh: Any) -> Any:
    obj = new_object(edit, command, mesh)
    obj.scale = command.scale
    if command.shadow == "none":
        obj.visible_shadow = False
    elif command.shadow == "only":
        obj.display_type = "WIRE"
        for ray in _RAYS:
            setattr(obj, f"visible_{ray}", False)
    return obj


def _add_scatter(edit: Edit, obj: Any, inputs: dict[str, Any]) -> None:
    trees = (tree for tree in bpy.data.node_groups if edit.guard.made(tree) and scatters.is_intact(tree))
    modifier = obj.modifiers.new(scatters.MODIFIER, "NODES")
    modifier.node_group = next(trees, None) or edit.journal.create(scatters.new_node_group())
    scatter = scatters.Scatter(obj, modifier)
    for name, value in inputs.items():
        scatter.put(name, value)
    if in_prototype(obj) and ScatterSizes().of_object(obj).faces <= MOST_REALIZED_FACES:
        scatter.put("Realize", True)
