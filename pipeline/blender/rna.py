"""Blender values as plain data, addressed by name so that the address outlives undo and restarts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...schemas.journal import Block
from ..geometry.arrays import Array

COLLECTIONS = {
    "CAMERA": "cameras", "COLLECTION": "collections", "CURVE": "curves", "IMAGE": "images",
    "KEY": "shape_keys", "LIGHT": "lights", "MATERIAL": "materials", "MESH": "meshes",
    "NODETREE": "node_groups", "OBJECT": "objects", "SCENE": "scenes", "TEXTURE": "textures",
    "WORLD": "worlds", "ACTION": "actions", "ARMATURE": "armatures",
}  # fmt: skip


def block_of(data: Any) -> Block:
    library = data.library.filepath if data.library else None
    return Block(kind=COLLECTIONS[data.id_type], name=data.name, library=library)


def find(block: Block) -> Any:
    """The data-block, or None if it is gone."""
    if block.gone or block.kind not in COLLECTIONS.values():
        return None
    return getattr(bpy.data, block.kind).get((block.name, block.library))


def path_to(data: Any, holder: Any) -> str:
    """The path from a data-block to a struct within it."""
    if holder == data:
        return ""
    inner = holder.path_from_id()
    return inner if holder.id_data == data else f"node_tree.{inner}"


def _key(attr: str) -> str | None:
    return attr[2:-2] if attr.startswith('["') else None


def read(holder: Any, attr: str) -> Any:
    """`attr` is an attribute's name, or `["key"]` for a custom property."""
    return _plain(raw(holder, attr))


def raw(holder: Any, attr: str) -> Any:
    """As `read`, but in Blender's own types."""
    key = _key(attr)
    return holder.get(key) if key else getattr(holder, attr)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, bpy.types.ID):
        return block_of(value)
    return [_plain(item) for item in value]


def write(holder: Any, attr: str, value: Any) -> None:
    if isinstance(value, Block):
        value = find(value)
    elif attr == "matrix_parent_inverse":
        # Matrices are read by rows, but nested lists are assigned by columns.
        value = list(zip(*value, strict=True))
    key = _key(attr)
    if key is None:
        setattr(holder, attr, value)
    elif value is None:
        del holder[key]
    else:
        holder[key] = value
    if key or (attr == "value" and holder.id_data.id_type == "OBJECT"):
        holder.id_data.update_tag()  # Geometry Nodes inputs do not ask for an update themselves.


def modifier_input(modifier: Any, identifier: str) -> tuple[Any, str]:
    """The holder and the attribute of a Geometry Nodes modifier's input."""
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def array(items: Any, attr: str, dtype: type, width: int = 1) -> np.ndarray:
    """One attribute of a whole collection, such as a mesh's vertices."""
    values: np.ndarray = np.empty(len(items) * width, dtype)
    items.foreach_get(attr, values)
    return values.reshape(-1, width) if width > 1 else values


def stored(mesh: Any, name: str, key: str, dtype: type, width: int = 1) -> np.ndarray:
    """Through its attributes a mesh is read many times as fast as through its elements."""
    if found := mesh.attributes.get(name):
        return array(found.data, key, dtype, width)
    return np.zeros((0, width) if width > 1 else 0, dtype)


def set_vectors(mesh: Any, name: str, vectors: Array) -> None:
    """Write an attribute of a mesh's vertices, which is added if need be."""
    if len(vectors):
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, "FLOAT_VECTOR", "POINT")
        attribute.data.foreach_set("vector", np.ascontiguousarray(vectors, np.float32).ravel())


def uses_nodes(data: Any) -> bool:
    # From 5.0 materials and worlds always use nodes, and asking is deprecated.
    return data.node_tree is not None and (bpy.app.version >= (5, 0) or data.use_nodes)


def empty_tree(data: Any) -> Any:
    """The node tree of a new material or world, cleared."""
    if bpy.app.version < (5, 0):
        data.use_nodes = True
    data.node_tree.nodes.clear()
    return data.node_tree


@contextmanager
def overridden(settings: list[tuple[Any, dict[str, Any]]]) -> Iterator[None]:
    """Set attributes for a while. They go back in the order given, as earlier ones can reset later ones."""
    saved = [(holder, attr, getattr(holder, attr)) for holder, values in settings for attr in values]
    try:
        for holder, values in settings:
            for attr, value in values.items():
                setattr(holder, attr, value)
        yield
    finally:
        for holder, attr, value in saved:
            if getattr(holder, attr) != value:
                setattr(holder, attr, value)


def pixel_rows(image: Any) -> Array:
    """Top row first."""
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    return pixels.reshape(image.size[1], image.size[0], -1)[::-1]
