"""From Blender's objects and from GLB files to the neutral model."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....schemas.errors import InputError
from ...parts.boxes import Array
from ...parts.materials import JPEG, PNG, Material, png
from ...parts.meshing import merged, shaded, welded
from ...parts.model import ForeignMesh, Visual
from .. import glb, rna


def read_glb(path: Path) -> ForeignMesh:
    """All of a file's meshes, with their UVs and base colours. Nothing is left behind in Blender."""
    with glb.imported(path) as objects:
        visuals = merged([visual for one in objects if one.type == "MESH" for visual in visuals_of(one)])
    if not visuals:
        raise InputError(f"{path.name} holds no mesh with faces.")
    return ForeignMesh(visuals)


def visuals_of(source: Any) -> list[Visual]:
    """An object as it renders, in world space: one visual for each material."""
    evaluated = source.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = evaluated.to_mesh()
    try:
        mesh.calc_loop_triangles()
        points = _read(mesh.vertices, "co", 3)
        triangles, loops = (_read(mesh.loop_triangles, key, 3, np.int32) for key in ("vertices", "loops"))
        slots = _read(mesh.loop_triangles, "material_index", 1, np.int32).ravel()
        normals = _read(mesh.corner_normals, "vector", 3)[loops]
        uvs = _read(mesh.uv_layers.active.uv, "vector", 2)[loops] if mesh.uv_layers.active else None
    finally:
        evaluated.to_mesh_clear()
    transform, visuals = np.array(evaluated.matrix_world), []
    if not np.isfinite(points).all() or np.linalg.det(transform) == 0:
        raise InputError(f'"{source.name}" has a zero scale, or vertices that are not numbers.')
    for slot in np.unique(slots).tolist():
        used = slots == slot
        material = _material(
            source.material_slots[slot].material if slot < len(source.material_slots) else None
        )
        if uvs is None:
            visual = shaded(points, triangles[used], material, normals[used])
        else:
            visual = Visual(points, triangles[used], normals[used], uvs[used], material)
        visuals.append(welded(visual).moved(transform))
    return merged(visuals)


def pixel_rows(image: Any) -> Array:
    """Top row first."""
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    return pixels.reshape(image.size[1], image.size[0], -1)[::-1]


def _read(collection: Any, key: str, width: int, kind: type = np.float32) -> Array:
    return rna.array(collection, key, kind, width).astype(float if kind is np.float32 else int)


def _material(source: Any) -> Material:
    if source is None:
        return Material("plain", (0.6, 0.6, 0.6))
    nodes = source.node_tree.nodes if source.node_tree else []
    surface = next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)
    if surface is None:
        # An unlit material has no Principled node, but may well have a texture.
        color, settings = source.diffuse_color, [source.roughness, source.metallic, 1.0]
        image = next((node.image for node in nodes if node.type == "TEX_IMAGE"), None)
    else:
        inputs = {socket.identifier: socket for socket in surface.inputs}
        color, image = inputs["Base Color"].default_value, _image_behind(inputs["Base Color"])
        # A map is not carried over, and the value behind it means nothing.
        usual = {"Roughness": 0.5, "Metallic": 0.0, "Alpha": 1.0}
        settings = [
            value if inputs[key].is_linked else inputs[key].default_value for key, value in usual.items()
        ]
    roughness, metallic, opacity = settings
    return Material(source.name, tuple(color[:3]), roughness, metallic, opacity, texture=_as_file(image))


def _image_behind(socket: Any) -> Any:
    nodes = [link.from_node for link in socket.links]
    for node in nodes:
        if node.type == "TEX_IMAGE":
            return node.image
        nodes += [link.from_node for one in node.inputs for link in one.links if link.from_node not in nodes]
    return None


def _as_file(image: Any) -> bytes | None:
    if image is None or not all(image.size):
        return None
    packed: bytes = image.packed_file.data if image.packed_file and not image.is_dirty else b""
    # Blender also shows a JPEG that lacks its end, which the export could not convert.
    if packed.startswith(PNG) or (packed.startswith(JPEG) and packed.endswith(b"\xff\xd9")):
        return packed
    rows = pixel_rows(image)
    rows = rows[..., :3] if rows.shape[2] >= 3 else rows[..., :1].repeat(3, 2)
    return png(rows.clip(0) ** (1 / 2.2) if image.is_float else rows)
