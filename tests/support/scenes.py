"""A small scene that belongs to the user, and a fingerprint of everything in the open file."""

from pathlib import Path

import bpy
import numpy as np
from design_loop.pipeline.blender import files, rna
from design_loop.pipeline.blender.transactions import execution
from design_loop.pipeline.blender.transactions.edit import Workspace
from design_loop.schemas.scope import Scope
from design_loop.schemas.transactions import Transaction

STUDIO = [
    {"op": "world", "color": [0.2, 0.22, 0.25], "strength": 0.5},
    {"op": "material", "name": "Clay", "base_color": [0.7, 0.2, 0.1]},
    {"op": "material", "name": "Stone", "base_color": [0.5, 0.5, 0.45]},
    {"op": "primitive", "shape": "plane", "name": "Floor", "size": [12, 12, 0], "material": "Stone"},
    {"op": "primitive", "shape": "cube", "name": "Box", "location": [-0.7, 0, 0.5], "material": "Clay"},
    {"op": "primitive", "shape": "sphere", "name": "Ball", "location": [0.7, 0, 0.5], "material": "Clay", "segments": 12},
    {"op": "primitive", "shape": "cone", "name": "Hat", "location": [-0.7, 0, 1.2], "size": [0.4] * 3, "parent": "Box", "segments": 8},
    {"op": "light", "name": "Key", "type": "AREA", "energy": 300, "location": [2, -3, 4], "look_at": [0, 0, 0]},
    {"op": "camera", "name": "Camera", "location": [0, -5, 2.5], "look_at": [0, 0, 0.4]},
]  # fmt: skip


def send(scene, commands, folder=Path("unused"), *, owner="run", scope=None, frame=None, **fields):
    transaction = Transaction.model_validate({"commands": commands, **fields})
    return execution.apply(scene, transaction, Workspace(owner, folder, Scope(**scope or {}), frame))


def done(scene, commands, *args, **kwargs):
    reply = send(scene, commands, *args, **kwargs)
    assert reply.error is None, reply.error
    return reply


def studio():
    scene = files.empty_scene()
    scene.cycles.samples = 4
    done(scene, STUDIO, owner="user")
    bpy.data.collections[0].name = "Props"
    return scene


# Caches and interface state, which are not part of anyone's work.
SKIP = {
    "rna_type", "session_uid", "original", "tag", "preview", "is_runtime_data", "is_evaluated", "execution_time",
    "depsgraph", "tool_settings", "bound_box", "dimensions", "matrix_local", "all_objects", "texspace_location",
    "texspace_size", "active_material", "node_warnings", "bakes", "panels", "active_shape_key_index",
    "pixels", "transform_orientation_slots", "unit_settings", "keying_sets_all", "display", "render", "cycles",
    "eevee", "view_layers", "cursor", "safe_areas", "library_weak_reference", "hydra", "matrix_basis",
    "is_override_data",  # Appending sets it on modifiers; it means something only in a library override.
}  # fmt: skip


def fingerprint():
    """Every RNA property of every data-block, by path."""
    bpy.context.view_layer.update()
    found = {}
    for kind in rna.COLLECTIONS.values():
        for data in getattr(bpy.data, kind):
            if data.name != "Render Result":
                _walk(data, f"{kind}[{data.name}]", found, 0)
    return found


def _walk(struct, path, found, depth):
    if isinstance(struct, bpy.types.Mesh):
        points = np.empty(len(struct.vertices) * 3, np.float32)
        struct.vertices.foreach_get("co", points)
        names = [m and m.name for m in struct.materials]
        found[path] = (points.tobytes(), len(struct.polygons), names, struct.users, bool(struct.shape_keys))
        return
    if isinstance(struct, bpy.types.NodeTree):
        found[f"{path}.links"] = sorted(
            (link.from_node.name, link.to_socket.path_from_id()) for link in struct.links
        )
        for node in struct.nodes:
            values = [rna.read(s, "default_value") for s in node.inputs if hasattr(s, "default_value")]
            found[f"{path}.{node.name}"] = values
        return
    if isinstance(struct, bpy.types.NodesModifier) and struct.node_group:
        for item in struct.node_group.interface.items_tree:
            if item.socket_type == "NodeSocketFloat":
                inputs = getattr(getattr(struct, "properties", None), "inputs", None)
                value = getattr(inputs, item.identifier).value if inputs else struct[item.identifier]
                found[f"{path}.{item.name}"] = value
    for about in struct.bl_rna.properties:
        name = about.identifier
        if name in SKIP or (name == "data" and about.type == "COLLECTION") or name in ("points", "use_nodes"):
            continue
        value = getattr(struct, name)
        if about.type == "COLLECTION":
            blocks = all(isinstance(item, bpy.types.ID) for item in value)
            for index, item in enumerate(sorted(value, key=lambda item: item.name) if blocks else value):
                _visit(item, f"{path}.{name}[{index}]", found, depth)
        elif about.type == "POINTER":
            _visit(value, f"{path}.{name}", found, depth)
        elif name == "matrix_world":
            found[f"{path}.{name}"] = (np.round(value, 4) + 0).tolist()
        else:
            found[f"{path}.{name}"] = sorted(value) if isinstance(value, set) else rna.read(struct, name)


def _visit(value, path, found, depth):
    if value is None or (isinstance(value, bpy.types.ID) and not value.is_embedded_data):
        found[path] = value and value.name
    elif depth < 2:
        _walk(value, path, found, depth + 1)


def changes(before):
    """What differs from an earlier fingerprint; empty if nothing."""
    now = fingerprint()
    return {
        key: (before.get(key), now.get(key)) for key in {*before, *now} if before.get(key) != now.get(key)
    }
