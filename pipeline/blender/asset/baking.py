"""Baking what no one image can say, such as vertex colours or procedural textures, to an atlas."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from PIL import Image

from ...geometry.arrays import Array
from ...geometry.transforms import apply
from .. import rna
from ..rna import pixel_rows
from ..transactions import archive
from .faces import Faces
from .shaders import is_shader, shader_input, source, surface_socket
from .textures import SRGB_CHANNELS, Channels, Map, levels

PADDING = 1  # texels around each triangle, so that filtering does not reach its neighbours
LEAST_SIDE = 2  # texels, so that every triangle holds a texel's centre
MARGIN = 16  # texels by which colours are spread into the gaps, for mipmaps
_ATLAS = "Design Loop atlas"
_ATTRIBUTES = {
    "FLOAT": ("value", 1),
    "INT": ("value", 1),
    "BOOLEAN": ("value", 1),
    "FLOAT2": ("vector", 2),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}


def bake(faces: Faces, names: list[str], texel: float) -> tuple[Channels, Array]:
    """The named channels, and the UVs of the faces' corners. `texel` is a length in the world."""
    uvs, size = _atlas(apply(faces.transform, faces.points)[faces.triangles] / texel)
    channels: Channels = {}
    with _stage(faces, uvs) as target:
        for name in names:
            pixels = _baked(target, faces.material, name, size)
            if name == "emission":
                strength = max(float(pixels.max()), 1.0)
                channels["strength"], pixels = np.full(3, strength), pixels / strength
            texels = levels(pixels, srgb=name in SRGB_CHANNELS)
            uniform = (np.ptp(texels, axis=(0, 1)) <= 1).all()
            channels[name] = pixels[0, 0].astype(float) if uniform else Map(Image.fromarray(texels))
    return channels, uvs


def _atlas(corners: Array) -> tuple[Array, tuple[int, int]]:
    """Lay the triangles out in rows, each on its longest edge. Takes corners in texels."""
    edges = np.roll(corners, -1, axis=1) - corners
    lengths = np.linalg.norm(edges, axis=2)
    every, first = np.arange(len(corners)), lengths.argmax(1)
    base = lengths[every, first].clip(1e-12)
    to_apex = -edges[every, (first + 2) % 3]
    along = ((to_apex * edges[every, first]).sum(1) / base**2).clip(0, 1)
    altitude = np.linalg.norm(np.cross(edges[every, first], to_apex), axis=1) / base
    sides = np.ceil(np.c_[base, altitude]).clip(LEAST_SIDE).astype(int)
    cells = sides + 2 * PADDING

    width = max(int(np.sqrt(cells.prod(1).sum())), cells[:, 0].max())
    order = np.argsort(-cells[:, 1], kind="stable")
    edges_in_line = np.r_[0, np.cumsum(cells[order, 0])]
    origins, start, height = np.empty_like(cells), 0, 0
    while start < len(order):
        end = int(np.searchsorted(edges_in_line, edges_in_line[start] + width, side="right")) - 1
        origins[order[start:end], 0] = edges_in_line[start:end] - edges_in_line[start]
        origins[order[start:end], 1] = height
        start, height = end, height + cells[order[start], 1]

    shares = np.zeros((len(corners), 3, 2))
    shares[every, (first + 1) % 3, 0] = 1
    shares[every, (first + 2) % 3] = np.c_[along, np.ones_like(along)]
    return (origins[:, None] + PADDING + shares * sides[:, None]) / [width, height], (int(width), int(height))


@contextmanager
def _stage(faces: Faces, uvs: Array) -> Iterator[Any]:
    """An object of just these faces, in a scene of its own. Afterwards nothing of either is left."""
    before = archive.all_blocks()
    try:
        scene: Any = bpy.data.scenes.new(_ATLAS)
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
        target: Any = bpy.data.objects.new(_ATLAS, _triangle_mesh(faces, uvs))
        target.matrix_world, target.color = faces.transform.T.tolist(), faces.object_color
        scene.collection.objects.link(target)
        layer = scene.view_layers[0]
        target.select_set(True, view_layer=layer)
        selection = {"object": target, "active_object": target, "selected_objects": [target]}
        with bpy.context.temp_override(scene=scene, view_layer=layer, **selection):
            yield target
    finally:
        bpy.data.batch_remove(archive.all_blocks() - before)


def _triangle_mesh(faces: Faces, uvs: Array) -> Any:
    """All the vertices stay, since generated coordinates depend on them."""
    mesh: Any = bpy.data.meshes.new(_ATLAS)
    mesh.vertices.add(len(faces.points))
    mesh.vertices.foreach_set("co", faces.points.astype(np.float32).ravel())
    mesh.loops.add(faces.triangles.size)
    mesh.loops.foreach_set("vertex_index", faces.triangles.astype(np.int32).ravel())
    mesh.polygons.add(len(faces.triangles))
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.triangles.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    rows: dict[str, Any] = {"POINT": slice(None), "CORNER": faces.loops.ravel(), "FACE": faces.polygons}
    for attribute in faces.mesh.attributes:
        built_in = attribute.name.startswith((".", "sharp_")) or attribute.name in (
            "position",
            "material_index",
        )
        if attribute.data_type in _ATTRIBUTES and attribute.domain in rows and not built_in:
            key, width = _ATTRIBUTES[attribute.data_type]
            values = rna.array(attribute.data, key, np.float32, width)[rows[attribute.domain]]
            kind = "FLOAT" if width == 1 else attribute.data_type
            mesh.attributes.new(attribute.name, kind, attribute.domain).data.foreach_set(key, values.ravel())
    mesh.attributes.new(_ATLAS, "FLOAT2", "CORNER").data.foreach_set("vector", uvs.astype(np.float32).ravel())
    mesh.uv_layers.active = mesh.uv_layers[_ATLAS]
    mesh.uv_layers[faces.rendered_uv_map or _ATLAS].active_render = True
    mesh.attributes.default_color_name = faces.mesh.attributes.default_color_name
    mesh.materials.append(None)
    mesh.shade_smooth()
    mesh.normals_split_custom_set(faces.normals.reshape(-1, 3))
    return mesh


def _baked(target: Any, original: Any, channel: str, size: tuple[int, int]) -> Array:
    """Linear RGB rows, top first."""
    target.data.materials[0] = material = original.copy()
    tree = material.node_tree
    if channel != "normal":
        _emit(tree, channel)
    surface_socket(tree).node.target = "ALL"
    image: Any = bpy.data.images.new(_ATLAS, *size, alpha=True, float_buffer=True, is_data=True)
    image.generated_color = (0, 0, 0, 0)
    tree.nodes.active = canvas = tree.nodes.new("ShaderNodeTexImage")
    canvas.image = image
    kind: Any = "NORMAL" if channel == "normal" else "EMIT"
    bpy.ops.object.bake(type=kind, uv_layer=_ATLAS, margin=MARGIN, margin_type="EXTEND", use_clear=False)
    rows = pixel_rows(image)
    bpy.data.images.remove(image)
    pixels, covered = rows[..., :3], rows[..., 3] > 0
    pixels[~covered] = pixels[covered].mean(0, dtype=float)
    return pixels


def _emit(tree: Any, channel: str) -> None:
    """Replace each shader by one that emits this channel of it. Mixes of shaders then mix the channel."""
    for node in tree.nodes if channel != "alpha" else ():
        if node.type == "MIX_SHADER":
            _bypass_transparent(tree, node)
    for node in list(tree.nodes):
        if node.type == "GROUP" and node.node_tree:
            node.node_tree = node.node_tree.copy()
            _emit(node.node_tree, channel)
        elif is_shader(node):
            emission = tree.nodes.new("ShaderNodeEmission")
            _feed(tree, emission.inputs["Color"], shader_input(node, channel))
            if channel == "emission":
                _feed(tree, emission.inputs["Strength"], shader_input(node, "strength"))
            for socket in [link.to_socket for link in node.outputs[0].links]:
                tree.links.new(emission.outputs[0], socket)


def _bypass_transparent(tree: Any, mix: Any) -> None:
    """Where a surface is see-through it still has its colour."""
    first, second = mix.inputs[1:3]
    for clear, other in ((first, second), (second, first)):
        if source(clear) and source(other) and source(clear).node.type == "BSDF_TRANSPARENT":
            tree.links.new(source(other), clear)


def _feed(tree: Any, socket: Any, given: Any) -> None:
    if not isinstance(given, int | float) and source(given):
        tree.links.new(source(given), socket)
        return
    value = getattr(given, "default_value", given)
    grey = socket.type == "RGBA" and isinstance(value, int | float)
    socket.default_value = (value, value, value, 1) if grey else value
