"""`tint`: another colour or finish for some objects, as an artist would give it.

A material that others use too, or that must be rewired, is copied first.
"""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np

from ....schemas import commands as c
from ....schemas.errors import CommandError
from ...geometry.color import REC_709, to_linear
from .. import rna
from ..keys import TINTED
from ..transactions.edit import Edit
from ..transactions.properties import MEAN_NODES, feeding_output
from ..transactions.stable_ids import is_linked
from . import shading

INPUTS = {"base_color": ("Base Color", "Color"), "roughness": ("Roughness",), "metallic": ("Metallic",)}
"""Each property's names among a shader's inputs."""
VIEWPORT = {"base_color": "diffuse_color", "roughness": "roughness", "metallic": "metallic"}
"""What Solid shading shows of each."""
UNKNOWN_MEAN, LEAST_MEAN = 0.5, 0.01
"""Of a texture's luminance."""
SAMPLED_ROWS = 61
"""Of an image, for its mean. A prime, so that a regular pattern is not met at one phase."""


def tint(edit: Edit, command: c.Tint) -> None:
    color = command.color and [*command.color, 1.0]
    given = {"base_color": color, "roughness": command.roughness, "metallic": command.metallic}
    if not (values := {name: value for name, value in given.items() if value is not None}):
        raise CommandError("bad_value", "Give a color, a roughness or metallic.")
    slots = defaultdict(list)
    for obj in map(edit.guard.object, command.objects):
        shading.allow_slots(edit, obj)
        for slot in obj.material_slots:
            if command.only in (None, slot.material and slot.material.name):
                slots[slot.material].append((obj, slot))
    if not slots:
        raise CommandError("not_found", f'None of these objects has the material "{command.only}".')
    for original, places in slots.items():
        material = original
        if not _can_change_in_place(edit, original, {obj for obj, _ in places}, values):
            material = _copy(edit, original, places[0][0].name)
            for obj, slot in places:
                edit.record_change(obj.name, "material", original and original.name, material.name)
                shading.set_slot(edit, obj, slot, material)
        if edit.guard.made(material):
            material[TINTED] = True
        _change(edit, material, values)


def _can_change_in_place(edit: Edit, material: Any, objects: set[Any], values: dict[str, Any]) -> bool:
    if material is None or is_linked(material):
        return False
    allowed, disallowed = edit.guard.material_users(material)
    if disallowed or not objects.issuperset(allowed):
        return False
    return not any(_is_textured(socket) for name in values for socket in _sockets(material, name))


def _copy(edit: Edit, original: Any, object_name: str) -> Any:
    if original:
        edit.guard.allow_replacing(original)
    copy = original.copy() if original else bpy.data.materials.new(object_name)
    if original:
        copy.name, copy.use_fake_user = f"{original.name} ({object_name})", False
    else:
        shading.principled(edit, copy, c.Material(name=copy.name))
    return edit.journal.create(copy)


def _sockets(material: Any, name: str) -> list[Any]:
    """Where the property is set: in the node that holds its mean, or in the main shader."""
    if not rna.uses_nodes(material):
        return []
    nodes = feeding_output(material.node_tree)
    if means := [node for node in nodes if node.name == name and node.type == MEAN_NODES.get(name)]:
        return [means[0].outputs[0]]
    shaders = [
        n for n in nodes if n.type != "BSDF_TRANSPARENT" and any(o.type == "SHADER" for o in n.outputs)
    ]
    shaders.sort(key=lambda node: node.type != "BSDF_PRINCIPLED")
    kind = "RGBA" if name == "base_color" else "VALUE"
    return [s for node in shaders for s in node.inputs if s.name in INPUTS[name] and s.type == kind][:1]


def _is_textured(socket: Any) -> bool:
    return bool(socket.is_linked and not socket.is_output)


def _change(edit: Edit, material: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        places = [(socket, "default_value") for socket in _sockets(material, name)]
        if rna.uses_nodes(material) and not places:
            raise CommandError("bad_value", f'The shader of "{material.name}" has no {name}: use `recolor`.')
        holder, attr = (places or [(material, VIEWPORT[name])])[0]
        before = rna.read(holder, attr)
        if places and _is_textured(holder):
            before, places = "a texture", [(_rewired(material.node_tree, holder, name), attr)]
        for holder, attr in [*places, (material, VIEWPORT[name])]:
            edit.guard.allow_value(holder, attr, f'{name} of "{material.name}"')
            is_color = isinstance(value, list)
            edit.journal.set(
                material, holder, attr, [*value[:3], getattr(holder, attr)[3]] if is_color else value
            )
        edit.record_change(
            material.name, name, *(v[:3] if isinstance(v, list) else v for v in (before, value))
        )


def _rewired(tree: Any, socket: Any, name: str) -> Any:
    """The socket that now sets it. A colour texture stays as light and dark about that colour."""
    link = socket.links[0]
    source = link.from_socket
    tree.links.remove(link)
    if name != "base_color":
        return socket
    kinds = ("ShaderNodeRGBToBW", "ShaderNodeMath", "ShaderNodeRGB", "ShaderNodeVectorMath")
    nodes = gray, relative, color, scaled = [tree.nodes.new(kind) for kind in kinds]
    for index, node in enumerate(nodes):
        node.location = socket.node.location.x - 200 * (len(nodes) - index), socket.node.location.y + 260
    color.name, color.label = name, "Tint"
    relative.operation, scaled.operation = "DIVIDE", "SCALE"
    relative.inputs[1].default_value = max(_mean_luminance(source), LEAST_MEAN)
    tree.links.new(source, gray.inputs[0])
    tree.links.new(gray.outputs[0], relative.inputs[0])
    tree.links.new(color.outputs[0], scaled.inputs[0])
    tree.links.new(relative.outputs[0], scaled.inputs["Scale"])
    tree.links.new(scaled.outputs[0], socket)
    return color.outputs[0]


def _mean_luminance(output: Any) -> float:
    """An estimate, from the images and colours that feed it."""
    node = output.node
    if node.type == "TEX_IMAGE" and node.image and all(node.image.size):
        return _image_luminance(node.image)
    if node.type == "VALTORGB":
        return _luminance([node.color_ramp.evaluate(at) for at in np.linspace(0.3, 0.7, 5)])
    if node.type == "RGB":
        return _luminance([output.default_value])
    colors = [s for s in node.inputs if s.enabled and s.type == "RGBA" and s.name != "Mortar"]
    means = [
        _mean_luminance(s.links[0].from_socket) if s.is_linked else _luminance([s.default_value])
        for s in colors
    ]
    if not means:
        return UNKNOWN_MEAN
    return float(np.prod(means) if getattr(node, "blend_type", "") == "MULTIPLY" else np.mean(means))


def _image_luminance(image: Any) -> float:
    rows = rna.pixel_rows(image)
    step = max(len(rows) // SAMPLED_ROWS, 1)
    pixels = rows[::step].reshape(-1, image.channels)
    is_encoded = not image.is_float and image.colorspace_settings.name == "sRGB"
    return _luminance(to_linear(pixels) if is_encoded else pixels) if pixels.shape[1] > 2 else UNKNOWN_MEAN


def _luminance(colors: Any) -> float:
    return float(np.mean(np.array(colors)[:, :3] @ REC_709))
