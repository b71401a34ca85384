"""What textures read from Blender's objects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ....schemas.commands import TextureHint
from ....schemas.errors import CommandError
from ...blender import meshes, rna
from ...blender.commands.textures import MAX_UV_MAPS, add_uv_map, color_inputs
from ...blender.keys import TARGET_TEXTURE, TEXTURE_HINT
from ...blender.scatters import scatter_of
from ...blender.sections import in_prototype, section_of
from ...blender.transactions.guard import Guard
from ...blender.transactions.stable_ids import is_linked
from ...checks.mesh import MeshArrays
from ...geometry.arrays import Array
from ...geometry.transforms import apply

UV_MAP = "Target"
MOSTLY = 0.5
MOST_FACES = 200_000
"""A mesh with more is not unwrapped."""


def may_take_texture(guard: Guard, obj: Any, *, users_too: bool) -> bool:
    if obj.type != "MESH" or guard.refusal(obj, "materials") or not (users_too or guard.made(obj)):
        return False
    hint = hint_of(obj)
    return not (
        (hint and hint.use == "none")
        or is_linked(obj.data)
        or in_prototype(obj)
        or (obj.data.users > 1 and not guard.made(obj))  # The user's linked duplicates stay linked.
    )


def hint_of(obj: Any) -> TextureHint | None:
    return TextureHint.model_validate_json(obj[TEXTURE_HINT]) if TEXTURE_HINT in obj else None


def can_unwrap(obj: Any) -> bool:
    mesh = obj.data
    return not scatter_of(obj) and len(mesh.polygons) <= MOST_FACES and len(mesh.uv_layers) < MAX_UV_MAPS


def open_slots(guard: Guard, obj: Any) -> Iterator[tuple[int, Any]]:
    """The slots whose materials can take a texture, with those materials."""
    for index, slot in enumerate(obj.material_slots):
        # The only textures of this run that are still in the scene are those that the user has worked on.
        if slot.material and slot.material.get(TARGET_TEXTURE) != guard.owner and color_inputs(slot.material):
            try:
                guard.allow_replacing(slot.material)
            except CommandError:
                continue
            yield index, slot.material


def emits(material: Any) -> bool:
    shaders = [socket.node for socket in color_inputs(material)]
    return all(
        node.type == "BSDF_PRINCIPLED"
        and node.inputs["Emission Strength"].default_value > 0
        and (node.inputs["Emission Color"].is_linked or any(node.inputs["Emission Color"].default_value[:3]))
        for node in shaders
    )


def is_metal_or_glass(material: Any) -> bool:
    shaders = [socket.node for socket in color_inputs(material) if socket.node.type == "BSDF_PRINCIPLED"]
    sockets = (node.inputs[name] for node in shaders for name in ("Metallic", "Transmission Weight"))
    return any(not socket.is_linked and socket.default_value > MOSTLY for socket in sockets)


def world_mesh(obj: Any, slot: int) -> tuple[MeshArrays, Array]:
    """An object's mesh in the world, and which of its triangles have the slot's material."""
    mesh = meshes.arrays(obj.data)
    slots = rna.array(obj.data.polygons, "material_index", np.int32).clip(0, len(obj.material_slots) - 1)
    points = apply(np.array(obj.matrix_world), mesh.vertices).astype(np.float32)
    return replace(mesh, vertices=points), slots[mesh.triangle_faces] == slot


def whole_points(obj: Any, depsgraph: Any) -> Array:
    """Points in the world that span the thing of which an object is a part: its section, or itself."""
    section = section_of(obj)
    parts = [part for part in section.children_recursive if part.type == "MESH"] if section else [obj]
    shown = [part.evaluated_get(depsgraph) for part in parts]
    stored = (rna.stored(part.data, "position", "vector", np.float32, 3) for part in shown)
    return np.vstack([apply(np.array(part.matrix_world), v) for part, v in zip(shown, stored, strict=True)])


@contextmanager
def trial_uv_map(obj: Any, uvs: Array) -> Iterator[str]:
    """Gives the mesh a UV map for a while, under a name that is free."""
    names = (f"{UV_MAP} {number}" if number else UV_MAP for number in range(len(obj.data.attributes) + 1))
    name = next(name for name in names if name not in obj.data.attributes)
    add_uv_map(obj.data, name, uvs)
    try:
        yield name
    finally:
        obj.data.uv_layers.remove(obj.data.uv_layers[name])
