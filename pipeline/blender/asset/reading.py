"""From Blender's objects and from GLB files to the neutral model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....schemas.errors import InputError
from ...asset.shapes.imported_meshes import ImportedMesh
from ...asset.shapes.materials import PbrMaterial
from ...asset.shapes.meshing import Visual, merged, shaded, welded
from ...geometry.arrays import Array
from ...geometry.meshes import triangle_areas
from ...geometry.transforms import apply
from .. import glb
from .baking import bake
from .faces import Faces, faces_of
from .shaders import Sampler, ShaderReader, Value
from .textures import Channels, looked_up, material_of, with_averages

# Over the whole surface that is read: as many as the material's largest image has, within this range.
_TEXEL_RANGE = (2**19, 2**21)
_THINNEST = 1e-7  # of the largest scale factor
_UV_TOLERANCE = 0.004  # of an image's side: too little a shift to see
_IMPORTED_SPECULAR_IOR = 1000  # how Blender's importer marks a specular-glossiness material
_METAL_DIFFUSE, _METAL_SPECULAR = 0.02, 0.2  # In that workflow a metal is black, with a bright specular.


def read_glb(path: Path) -> ImportedMesh:
    """What a glTF viewer shows of a file. Nothing is left behind in Blender."""
    with glb.imported(path) as objects:
        for material in {slot.material for one in objects for slot in one.material_slots} - {None}:
            _convert_specular_metals(material.node_tree)
        visuals = [visual for found in visuals_of(objects).values() for visual in found]
    if not visuals:
        raise InputError(
            f"{path.name} shows no faces: export it again with its surfaces, not points or lines."
        )
    names = list(dict.fromkeys(visual.material.name for visual in visuals))
    return ImportedMesh(merged(sorted(visuals, key=lambda visual: names.index(visual.material.name))))


def visuals_of(objects: list[Any]) -> dict[Any, list[Visual]]:
    """Each object as it is shown, with its instances, in world space: one visual for each material."""
    with _shown(objects) as shown:
        placed = [(faces, to) for found in shown.values() for faces, to in found]
        reader = _MaterialReader(sum(_area(faces, to) for faces, to in placed))
        local = {faces: reader.visual(faces) for faces in dict.fromkeys(faces for faces, _ in placed)}
    moved = {one: merged([local[faces].moved(to) for faces, to in found]) for one, found in shown.items()}
    users: dict[PbrMaterial, list[Visual]] = {}
    for visual in (visual for visuals in moved.values() for visual in visuals):
        users.setdefault(visual.material, []).append(visual)
    final = {material: with_averages(material, visuals) for material, visuals in users.items()}
    return {one: [replace(v, material=final[v.material]) for v in visuals] for one, visuals in moved.items()}


@contextmanager
def _shown(objects: list[Any]) -> Iterator[dict[Any, list[tuple[Faces, Array]]]]:
    """Each object's faces, and where they are shown. Instances of one mesh share theirs."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    shown: dict[Any, list[tuple[Faces, Array]]] = {one: [] for one in objects}
    read: dict[tuple[Any, ...], list[Faces]] = {}
    copies = []
    try:
        for instance in depsgraph.object_instances:
            one: Any = instance.object  # The mesh of a curve or a text comes as an instance of its own.
            owner: Any = (instance.parent or one).original
            if owner not in shown or one.type != "MESH":
                continue
            if (transform := _invertible(np.array(instance.matrix_world))) is None:
                continue
            materials = [slot.material and slot.material.original for slot in one.material_slots]
            key = one.data.as_pointer(), tuple(one.color), *materials
            if key not in read:
                copies.append(one.data.copy())
                read[key] = faces_of(copies[-1], materials, transform, tuple(one.color))
            if not all(np.isfinite(faces.points).all() for faces in read[key]):
                raise InputError(f'"{owner.name}" has vertices that are not numbers.')
            shown[owner] += [(faces, transform) for faces in read[key]]
        yield shown
    finally:
        bpy.data.batch_remove(copies)


def _invertible(transform: Array) -> Array | None:
    """What is scaled flat gets a hair's thickness. None if it is scaled to a line or a point."""
    left, scales, right = np.linalg.svd(transform[:3, :3])
    if scales[1] <= _THINNEST * scales[0]:
        return None
    if scales[2] < _THINNEST * scales[0]:
        transform[:3, :3] = left * scales.clip(_THINNEST * scales[0]) @ right
    return transform


def _area(faces: Faces, transform: Array) -> float:
    return float(triangle_areas(apply(transform, faces.points), faces.triangles).sum())


class _MaterialReader:
    """Keeps a material's own images and tiling where it can, and bakes it where it cannot."""

    def __init__(self, whole_area: float) -> None:
        self._whole_area = whole_area
        self._materials: dict[tuple[Any, ...], PbrMaterial] = {}

    def visual(self, faces: Faces) -> Visual:
        source = faces.material
        name, double_sided = (source.name, not source.use_backface_culling) if source else ("plain", False)
        images = _images(source.node_tree, name) if source and source.node_tree else []
        found = ShaderReader(faces.uniform_color).channels(source)
        values = {channel: value for channel, value in found.items() if value}
        mapped = [value for value in values.values() if value.node]
        uvs = _shared_uvs(faces, mapped) if mapped else faces.uvs(Sampler(""))
        if len(values) == len(found) and (uvs is not None or not mapped) and not values["strength"].node:
            key = source, *(value.table.tobytes() for value in values.values())
            if key not in self._materials:
                channels = {channel: looked_up(value, channel) for channel, value in values.items()}
                self._materials[key] = material_of(name, channels, double_sided=double_sided)
            material = self._materials[key]
        else:
            constants: Channels = {k: value.table[0] for k, value in values.items() if not value.node}
            # Emission is baked together with its strength.
            varying = dict.fromkeys("emission" if k == "strength" else k for k in found if k not in constants)
            texels = np.clip(max((np.prod(image.size) for image in images), default=0), *_TEXEL_RANGE)
            baked, uvs = bake(faces, list(varying), max(np.sqrt(self._whole_area / texels), 1e-12))
            material = material_of(name, constants | baked, double_sided=double_sided)
        if uvs is None:
            return welded(shaded(faces.points, faces.triangles, material, faces.normals))
        return welded(Visual(faces.points, faces.triangles, faces.normals, uvs, material))


def _shared_uvs(faces: Faces, values: list[Value]) -> Array | None:
    """The one set of UVs under which all these images, if repeated, look right. None if there is none."""
    uvs, *others = (faces.uvs(value.sampler) for value in values if value.sampler)
    if uvs is None or not all(other is not None and np.allclose(other, uvs) for other in others):
        return None
    bounded = [value.node.image.size for value in values if value.node.extension != "REPEAT"]
    if not bounded:
        return uvs
    # Within half a texel of the border, the far side of a repeated image bleeds in.
    inset = 0.5 / np.min(bounded, axis=0)
    inside = uvs.clip(inset, 1 - inset)
    return inside if np.abs(inside - uvs).max() < _UV_TOLERANCE else None


def _images(tree: Any, material: str) -> list[Any]:
    images = []
    for node in (node for node in tree.nodes if any(output.is_linked for output in node.outputs)):
        if node.type == "GROUP" and node.node_tree:
            images += _images(node.node_tree, material)
        elif node.type == "TEX_IMAGE" and node.image:
            if not all(node.image.size):
                raise InputError(
                    f'The image "{node.image.name}" of the material "{material}" cannot be read: '
                    "find it with File > External Data > Find Missing Files, or unlink it."
                )
            images.append(node.image)
    return images


def _convert_specular_metals(tree: Any) -> None:
    """Move the colour of a specular-glossiness material's metals into its base colour."""
    surface = next((node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"), None)
    if surface is None or surface.inputs["IOR"].default_value != _IMPORTED_SPECULAR_IOR:
        return
    diffuse, specular = surface.inputs["Base Color"], surface.inputs["Specular Tint"]
    if not specular.is_linked and max(specular.default_value[:3]) <= _METAL_SPECULAR:
        return

    def output_of(socket: Any) -> Any:
        if socket.is_linked:
            return socket.links[0].from_socket
        color = tree.nodes.new("ShaderNodeRGB").outputs[0]
        color.default_value = socket.default_value
        return color

    def math(operation: str, first: Any, second: float = 0) -> Any:
        node = tree.nodes.new("ShaderNodeMath")
        node.operation, node.inputs[1].default_value = operation, second
        tree.links.new(first, node.inputs[0])
        return node

    metal = math("MULTIPLY", math("LESS_THAN", output_of(diffuse), _METAL_DIFFUSE).outputs[0])
    tree.links.new(math("GREATER_THAN", output_of(specular), _METAL_SPECULAR).outputs[0], metal.inputs[1])
    mix = tree.nodes.new("ShaderNodeMix")
    mix.data_type = "RGBA"
    inputs = {socket.identifier: socket for socket in mix.inputs}
    tree.links.new(metal.outputs[0], inputs["Factor_Float"])
    tree.links.new(output_of(diffuse), inputs["A_Color"])
    tree.links.new(output_of(specular), inputs["B_Color"])
    tree.links.new(next(output for output in mix.outputs if output.type == "RGBA"), diffuse)
    tree.links.new(metal.outputs[0], surface.inputs["Metallic"])
