"""Materials and the world. The user's own are set aside or copied, never overwritten."""

from collections import Counter
from typing import Any

import bpy

from ....schemas import commands as c
from ....schemas.errors import CommandError
from .. import rna
from ..keys import COPY_OF, FROM_ARRAYS, TINTED
from ..transactions import properties, revisions
from ..transactions.edit import Edit
from ..transactions.prepared import Recipe
from ..transactions.stable_ids import is_linked
from . import graphs, haze, library_assets

WORLD = "Design Loop World"
SKY_MAP_RESOLUTION = 256
"""Of the map by which Cycles samples a procedural world. It is remade for each render, by default at 1024."""


def current_replacement(edit: Edit, original: Any) -> Any:
    """The material that has taken an original's place on everything in scope, or else the original."""
    if edit.guard.material_users(original)[0]:
        return original
    copies = (
        m for m in bpy.data.materials if m.get(COPY_OF) == original.name and m.users and edit.guard.made(m)
    )
    return next(copies, original)


def writable_material(edit: Edit, original: Any) -> Any:
    """Copy on write: the material, or a copy for the objects in scope if others use it too."""
    allowed, disallowed = edit.guard.material_users(original)
    if not disallowed:
        return original
    copy = edit.journal.create(original.copy())
    copy[COPY_OF] = original.name
    _replace_in_slots(edit, allowed, original, copy)
    return copy


def writable_world(edit: Edit) -> Any:
    """Copy on write: the scene's world, or a copy if another scene uses it too."""
    scene = edit.scene
    if any(other != scene and other.world == scene.world for other in bpy.data.scenes):
        edit.journal.set(scene, scene, "world", edit.journal.create(scene.world.copy()))
    return scene.world


def _replace_in_slots(edit: Edit, objects: list[Any], old: Any, new: Any) -> None:
    sharing = Counter(obj.data for obj in objects)
    for obj in objects:
        for slot in obj.material_slots:
            if slot.material == old:
                set_slot(edit, obj, slot, new, sharing[obj.data] if FROM_ARRAYS in obj.data else 1)


def set_slot(edit: Edit, obj: Any, slot: Any, material: Any, changing: int = 1) -> None:
    """`changing` is how many of the objects that share its mesh get this material."""
    old = slot.material
    if slot.link == "DATA" and (obj.data.users > changing or is_linked(obj.data)):
        # On the object, so that whoever shares the mesh keeps their material.
        edit.journal.set(obj, slot, "link", "OBJECT")
    edit.journal.set(obj, slot, "material", material)
    edit.guard.forget_users()
    _keep_if_unused(edit, old)


def _keep_if_unused(edit: Edit, data: Any) -> None:
    """Blender drops what nothing uses when the file is saved."""
    if (
        data
        and not data.users
        and not data.library
        and (TINTED in data or not edit.guard.made(data))
        and not data.name.startswith(".")
    ):
        edit.journal.set(data, data, "use_fake_user", True)


def material(edit: Edit, command: c.Material) -> None:
    edit.check_name(command.name, ())
    old = edit.guard.material(command.name, required=False)
    original = old.name if old else command.name
    allowed: list[Any] = []
    if old:
        old = current_replacement(edit, old)
        properties.allow_material(old, edit.guard)
        edit.guard.allow_replacing(old)
        allowed, disallowed = edit.guard.material_users(old)
    name = old.name if old else command.name
    rehazed = _prepared_haze(edit, old, command) if old and command.only_haze else None
    replaced = old and edit.guard.made(old) and not disallowed
    if replaced:
        edit.journal.destroy(old)
    recipe = material_recipe(command)
    if rehazed:
        new = edit.journal.create(rehazed.take(name))
    elif old and command.only_haze and rna.uses_nodes(old):
        new = old.copy()
        new.name = name
        _set_haze(edit.journal.create(new), command)
    elif command.library:
        new = library_assets.material(edit, command, name)
        if command.haze and rna.uses_nodes(new):
            _set_haze(new, command)
    elif recipe:
        new = edit.journal.create(recipe.take(name))
    else:
        new = edit.journal.create(bpy.data.materials.new(name))
        principled(edit, new, command)
    if new.name != original:
        new[COPY_OF] = original
    edit.diff.created.append(new.name)
    _replace_in_slots(edit, allowed, old, new)
    if replaced:
        _repoint_nodes(edit, old, new)


def _repoint_nodes(edit: Edit, old: Any, new: Any) -> None:
    """In the run's own Geometry Nodes graphs."""
    socket: Any
    for tree in filter(edit.guard.made, bpy.data.node_groups):
        for socket in (socket for node in tree.nodes for socket in node.inputs if socket.type == "MATERIAL"):
            if socket.default_value == old:
                edit.journal.set(tree, socket, "default_value", new)


def material_recipe(command: c.Material) -> Recipe | None:
    """None if it starts from another, or has images, which must go through the journal."""
    if command.only_haze or command.library or any(node.image or node.hdri for node in command.nodes):
        return None
    return Recipe("materials", command.model_dump_json(), lambda new: principled(None, new, command))


def haze_recipe(scene: Any, old: Any, command: c.Material) -> Recipe:
    """For a copy of `old` with other haze. Any edit of the scene outdates it."""
    facts = (
        old.session_uid,
        revisions.current(scene),
        command.model_dump_json(include={"haze", "sample_emission"}),
    )
    return Recipe("materials", repr(facts), lambda _: None, (old.name, lambda new: _set_haze(new, command)))


def _prepared_haze(edit: Edit, old: Any, command: c.Material) -> Recipe | None:
    """If it has been made ahead, and this transaction has not changed `old` since."""
    recipe, name = haze_recipe(edit.scene, old, command), old.name
    changed = (entry.block.name for entry in edit.journal.entries if entry.block.kind == "materials")
    return recipe if recipe.is_ready() and name not in changed else None


def principled(edit: Edit | None, new: Any, command: c.Material) -> None:
    tree = rna.empty_tree(new)
    surface, output = (
        tree.nodes.new(kind) for kind in ("ShaderNodeBsdfPrincipled", "ShaderNodeOutputMaterial")
    )
    tree.links.new(surface.outputs[0], output.inputs[0])
    _set_values(new, surface, command)
    graphs.build(edit, tree, command, {"surface": surface, "output": output})
    _set_haze(new, command)


def layout(command: c.Material) -> str:
    """Equal for materials that differ only in what `change_numbers` changes."""
    haze_text = command.haze and command.haze.model_dump_json()
    return repr((graphs.layout(command), haze_text, command.sample_emission))


def change_numbers(original: c.Material, command: c.Material, copy: Any) -> None:
    """Turn a copy of the `original` into another of its layout. That is much quicker than adding nodes."""
    _set_values(copy, copy.node_tree.nodes["surface"], command)
    graphs.change_numbers(copy.node_tree, original, command, always="surface")


def _set_values(new: Any, surface: Any, command: c.Material) -> None:
    sockets = {socket.identifier: socket for socket in surface.inputs}
    for name, identifier in properties.PRINCIPLED.items():
        if (value := getattr(command, name, None)) is not None:
            sockets[identifier].default_value = (*value, 1) if isinstance(value, list) else value
    new.diffuse_color = (*command.base_color, command.alpha)
    new.use_raytrace_refraction = command.transmission > 0


def _set_haze(new: Any, command: c.Material) -> None:
    new.cycles.emission_sampling = "AUTO" if command.sample_emission else "NONE"
    haze.replace(new, command.haze)


def allow_slots(edit: Edit, obj: Any) -> None:
    """See that the object's materials may change, and that it has a slot."""
    edit.guard.allow("materials", obj)
    if not hasattr(obj.data, "materials"):
        raise CommandError("bad_value", f'"{obj.name}" has no surface to take a material.')
    if not obj.material_slots:
        if is_linked(obj.data):
            raise CommandError("protected", f'The data of "{obj.name}" is linked from another file.')
        obj.data.materials.append(None)
        edit.journal.added(obj, "slot")


def assign(edit: Edit, command: c.Assign) -> None:
    new = current_replacement(edit, edit.guard.material(command.material))
    for obj in map(edit.guard.object, command.objects):
        allow_slots(edit, obj)
        if (command.slot or 0) >= len(obj.material_slots):
            raise CommandError(
                "bad_value", f'"{obj.name}" has only {len(obj.material_slots)} material slots.'
            )
        for slot in obj.material_slots if command.slot is None else [obj.material_slots[command.slot]]:
            edit.record_change(obj.name, "material", slot.material and slot.material.name, new.name)
            set_slot(edit, obj, slot, new)


def world(edit: Edit, command: c.World) -> None:
    edit.guard.allow("lights")
    if old := edit.scene.world:
        edit.guard.allow_replacing(old)
    edit.record_change("scene", "world", old and old.name, WORLD)
    if old and edit.guard.made(old) and old.users == 1:
        edit.journal.destroy(old)
    new = edit.journal.create(bpy.data.worlds.new(WORLD))
    tree = rna.empty_tree(new)
    background, output = (tree.nodes.new(kind) for kind in ("ShaderNodeBackground", "ShaderNodeOutputWorld"))
    tree.links.new(background.outputs[0], output.inputs[0])
    background.inputs[0].default_value = (*command.color, 1)
    background.inputs[1].default_value = command.strength
    if not any(node.image or node.hdri for node in command.nodes):
        new.cycles.sampling_method, new.cycles.sample_map_resolution = "MANUAL", SKY_MAP_RESOLUTION
    graphs.build(edit, tree, command, {"background": background, "output": output})
    edit.journal.set(edit.scene, edit.scene, "world", new)
    _keep_if_unused(edit, old)
