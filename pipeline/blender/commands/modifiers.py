"""Modifiers, Geometry Nodes and shape keys."""

from typing import Any

import bpy
import numpy as np

from ....schemas import commands as c
from ....schemas.errors import CommandError
from .. import rna
from ..transactions import properties
from ..transactions.edit import Edit
from . import graphs

_KEY_VERTICES_PER_FACE = 8
"""A shape key holds positions only, so this many of them count as one face."""


def _find_or_add(edit: Edit, obj: Any, name: str, kind: str) -> Any:
    edit.guard.allow("shapes", obj)
    edit.check_name(name, ())
    found = obj.modifiers.get(name)
    if found and found.type != kind:
        raise CommandError("name_taken", f'"{obj.name}" already has a {found.type} modifier named "{name}".')
    if found is None:
        if obj.modifiers.active:
            edit.journal.set(obj, obj.modifiers.active, "is_active", True)
        found = obj.modifiers.new(name, kind) if obj.type in ("MESH", "CURVE", "FONT") else None
        if found is None:
            raise CommandError("bad_value", f'"{obj.name}" cannot take a {kind} modifier.')
        edit.journal.added(obj, "modifier", name)
        edit.record_change(obj.name, f"modifier.{name}", None, kind)
    return found


def modifier(edit: Edit, command: c.Modifier) -> None:
    obj = edit.guard.object(command.object)
    with edit.counting_faces(obj):
        _configure(edit, obj, command)


def _configure(edit: Edit, obj: Any, command: c.Modifier) -> None:
    name = command.name or command.type.title()
    found = _find_or_add(edit, obj, name, command.type)
    for setting in command.settings:
        about = found.bl_rna.properties.get(setting.name)
        if about and about.type == "POINTER" and about.fixed_type.identifier == "Object":
            other = edit.guard.object(str(setting.value))
            edit.journal.set(obj, found, setting.name, other)
            if command.type == "BOOLEAN" and edit.guard.made(other):
                edit.set(other, "visible", False)
        elif setting.name == "noise_scale" and command.type == "DISPLACE":
            old = found.texture
            if old and old.users == 1 and edit.guard.made(old):
                edit.journal.destroy(old)
            texture = edit.journal.create(bpy.data.textures.new(name, "CLOUDS"))
            texture.noise_scale = setting.value
            edit.journal.set(obj, found, "texture", texture)
        else:
            edit.set(obj, f"modifier.{name}.{setting.name}", setting.value)
            if setting.name == "levels":  # Whoever asks for levels means the picture too.
                edit.set(obj, f"modifier.{name}.render_levels", setting.value)


def geometry_nodes(edit: Edit, command: c.GeometryNodes) -> None:
    obj = edit.guard.object(command.object)
    with edit.counting_faces(obj):
        _set_node_group(edit, obj, command)


def _set_node_group(edit: Edit, obj: Any, command: c.GeometryNodes) -> None:
    found = _find_or_add(edit, obj, command.name, "NODES")
    if old := found.node_group:
        if not edit.guard.made(old):
            raise CommandError("name_taken", f'The modifier "{command.name}" of "{obj.name}" is the user\'s.')
        # Changing the group drops the input values, so the journal needs them first.
        for name, make in properties.modifier_settings(obj, found):
            ref = make(c.Property(name=obj.name, property=name))
            edit.journal.set(obj, ref.holder, ref.attr, ref.to_blender(ref.get()))
        if old.users == 1:
            edit.journal.destroy(old)
    tree = edit.journal.create(bpy.data.node_groups.new(command.name, "GeometryNodeTree"))
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    for setting in command.inputs:
        kind = {bool: "Bool", list: "Vector"}.get(type(setting.value), "Float")
        tree.interface.new_socket(setting.name, socket_type=f"NodeSocket{kind}").default_value = setting.value
    graphs.build(
        edit,
        tree,
        command,
        {"input": tree.nodes.new("NodeGroupInput"), "output": tree.nodes.new("NodeGroupOutput")},
    )
    edit.journal.set(obj, found, "node_group", tree)
    for setting in command.inputs:
        edit.set(obj, f"modifier.{command.name}.{setting.name}", setting.value)


def shape_key(edit: Edit, command: c.ShapeKey) -> None:
    obj = edit.guard.object(command.object)
    if obj.type != "MESH":
        raise CommandError("bad_value", f'"{obj.name}" is not a mesh.')
    edit.guard.allow_data(obj, "shapes")
    edit.count_faces(len(obj.data.vertices) / _KEY_VERTICES_PER_FACE, obj.name)
    if not obj.data.shape_keys:
        edit.journal.added(obj, "shape_key", obj.shape_key_add(name="Basis").name)
    edit.check_name(command.name, obj.data.shape_keys.key_blocks)
    key = obj.shape_key_add(name=command.name, from_mix=False)
    edit.journal.added(obj, "shape_key", key.name)
    points = rna.array(key.data, "co", np.float32, 3)
    relative = points - command.center
    near = np.clip(1 - np.linalg.norm(relative, axis=1, keepdims=True) / (command.radius or np.inf), 0, 1)
    smoothstep = near * near * (3 - 2 * near)
    points += smoothstep * (relative * command.scale - relative + command.offset)
    key.data.foreach_set("co", points.ravel())
    key.value = command.value
    edit.record_change(obj.name, f"shape_key.{key.name}", None, key.value)
