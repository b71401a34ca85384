"""Textures from the target. Each goes on a copy of the material, so whoever shares that keeps it as it is."""

from typing import Any

from ....schemas import commands as c
from ....schemas.errors import CommandError
from ...modeling import array_files
from .. import rna
from ..keys import COPY_OF, TARGET_TEXTURE, TEXTURE_HINT
from ..transactions.edit import MAX_NAME_BYTES, Edit
from ..transactions.properties import feeding_output
from ..transactions.stable_ids import is_linked
from .images import image_for
from .shading import set_slot

MAX_UV_MAPS = 8
_COLOR_INPUTS = {"BSDF_PRINCIPLED": "Base Color", "BSDF_DIFFUSE": "Color"}
_NODE_SPACING = 300


def texture_hint(edit: Edit, command: c.TextureHint) -> None:
    obj = edit.guard.object(command.object)
    edit.guard.allow("materials", obj)
    if command.use or TEXTURE_HINT in obj:
        edit.journal.set(obj, obj, f'["{TEXTURE_HINT}"]', command.model_dump_json() if command.use else None)


def uv_map(edit: Edit, command: c.UvMap) -> None:
    obj = edit.guard.object(command.object)
    edit.guard.allow("materials", obj)
    uvs = array_files.read_uvs(edit.workspace.folder, command.file)
    if obj.type != "MESH" or len(obj.data.loops) != len(uvs):
        raise CommandError("bad_value", f'The mesh of "{obj.name}" is not the one that these UVs are for.')
    if is_linked(obj.data):
        raise CommandError("protected", f'The data of "{obj.name}" is linked from another file.')
    if len(obj.data.uv_layers) >= MAX_UV_MAPS:
        raise CommandError("too_large", f'"{obj.name}" has no room for another UV map.')
    edit.check_name(command.name, obj.data.attributes)
    if obj.data.users > 1:
        edit.journal.set(obj, obj, "data", edit.journal.create(obj.data.copy()))
        edit.guard.forget_users()
    add_uv_map(obj.data, command.name, uvs)
    edit.journal.added(obj, "uv_map", command.name)


def add_uv_map(mesh: Any, name: str, uvs: Any) -> None:
    mesh.uv_layers.new(name=name, do_init=False)
    mesh.attributes[name].data.foreach_set("vector", uvs.ravel())
    mesh.update_tag()


def color_inputs(material: Any) -> list[Any]:
    """The sockets that a texture would feed. There are none if its shaders are hidden in groups."""
    nodes = feeding_output(material.node_tree) if rna.uses_nodes(material) else []
    return [node.inputs[_COLOR_INPUTS[node.type]] for node in nodes if node.type in _COLOR_INPUTS]


def textured_name(object_name: str, slot: int) -> str:
    ending = f" Target {slot + 1}" if slot else " Target"
    return object_name.encode()[: MAX_NAME_BYTES - len(ending) - 4].decode(errors="ignore") + ending


def image_texture(edit: Edit, command: c.ImageTexture) -> None:
    obj = edit.guard.object(command.object)
    edit.guard.allow("materials", obj)
    if not command.mapping and command.uv_map not in getattr(obj.data, "uv_layers", ()):
        raise CommandError("not_found", f'"{obj.name}" has no UV map named "{command.uv_map}".')
    old = obj.material_slots[command.slot].material if command.slot < len(obj.material_slots) else None
    if not old or not color_inputs(old):
        raise CommandError("bad_value", f'"{obj.name}" has no material in that slot to take a texture.')
    edit.guard.allow_replacing(old)
    image = image_for(edit, c.Node(id="image", type="ShaderNodeTexImage", image=command.image), stem=obj.name)
    image.alpha_mode = "CHANNEL_PACKED"
    new = old.copy()
    new.name, new.use_fake_user = textured_name(obj.name, command.slot), False
    new.pop(COPY_OF, None)
    new[TARGET_TEXTURE] = edit.guard.owner
    edit.journal.create(new)
    _wire(new, obj, image, command)
    edit.diff.created.append(new.name)
    edit.record_change(obj.name, "material", old.name, new.name)
    set_slot(edit, obj, obj.material_slots[command.slot], new)
    if not old.users and not old.library:  # Saving would drop it, and a revert needs it.
        edit.journal.set(old, old, "use_fake_user", True)


def _wire(material: Any, obj: Any, image: Any, command: c.ImageTexture) -> None:
    tree, sockets = material.node_tree, color_inputs(material)
    left, top = sockets[0].node.location.x, max(node.location.y for node in tree.nodes) + _NODE_SPACING

    def add(kind: str, column: int, **settings: Any) -> Any:
        node = tree.nodes.new(kind)
        node.location = left - column * _NODE_SPACING, top
        for name, value in settings.items():
            setattr(node, name, value)
        return node

    extension = "MIRROR" if command.repeats else "EXTEND"
    texture = add("ShaderNodeTexImage", 3, image=image, extension=extension, label="From the Target")
    if command.mapping:
        coordinates = add("ShaderNodeTexCoord", 7, object=obj).outputs["Object"]
        combined, mapped = add("ShaderNodeCombineXYZ", 5), add("ShaderNodeMapping", 4)
        for axis, row in enumerate(command.mapping):
            along = add("ShaderNodeVectorMath", 6, operation="DOT_PRODUCT")
            along.location.y += axis * _NODE_SPACING
            along.inputs[1].default_value, mapped.inputs["Location"].default_value[axis] = row[:3], row[3]
            tree.links.new(coordinates, along.inputs[0])
            tree.links.new(along.outputs["Value"], combined.inputs[axis])
        tree.links.new(combined.outputs[0], mapped.inputs[0])
    else:
        mapped = add("ShaderNodeUVMap", 4, uv_map=command.uv_map)
    tree.links.new(mapped.outputs[0], texture.inputs[0])
    tree.nodes.active = texture  # The one that Solid view shows and Texture Paint edits.
    for socket in sockets:
        color = texture.outputs["Color"]
        if command.emission and socket.node.type == "BSDF_PRINCIPLED":
            _emit(tree, socket.node, color, command.emission)
            continue
        if command.tint:
            tinted = add("ShaderNodeVectorMath", 2, operation="MULTIPLY", label="Tint")
            tinted.inputs[0].default_value = socket.default_value[:3]
            tinted.inputs[1].default_value = command.tint
            if socket.is_linked:
                tree.links.new(socket.links[0].from_socket, tinted.inputs[0])
            mix = add("ShaderNodeMixRGB", 1, use_clamp=True, label="Unseen Parts")
            for source, into in zip(
                (texture.outputs["Alpha"], tinted.outputs[0], color), mix.inputs, strict=True
            ):
                tree.links.new(source, into)
            color = mix.outputs[0]
        tree.links.new(color, socket)


def _emit(tree: Any, shader: Any, color: Any, strength: float) -> None:
    for name, value in (("Base Color", (0, 0, 0, 1)), ("Emission Strength", strength)):
        for link in shader.inputs[name].links:
            tree.links.remove(link)
        shader.inputs[name].default_value = value
    tree.links.new(color, shader.inputs["Emission Color"])
