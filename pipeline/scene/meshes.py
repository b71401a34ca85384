"""Blender meshes as arrays, for the checks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..geometry.arrays import MeshArrays
from .guard import Guard


def _array(items: Any, attr: str, dtype: type, width: int = 1) -> np.ndarray:
    values: np.ndarray = np.empty(len(items) * width, dtype)
    items.foreach_get(attr, values)
    return values.reshape(-1, width) if width > 1 else values


def arrays(mesh: Any) -> MeshArrays:
    return MeshArrays(
        vertices=_array(mesh.vertices, "co", np.float32, 3),
        edges=_array(mesh.edges, "vertices", np.int32, 2),
        corner_vertices=_array(mesh.loops, "vertex_index", np.int32),
        corner_edges=_array(mesh.loops, "edge_index", np.int32),
        areas=_array(mesh.polygons, "area", np.float32),
    )


def made(guard: Guard) -> Iterator[tuple[str, MeshArrays]]:
    """Each visible mesh that the run modelled, once, under the name of an object that shows it."""
    shown = {
        obj.data: obj.name
        for obj in reversed(guard.objects.values())
        if obj.type == "MESH" and not obj.hide_render
    }
    return ((name, arrays(mesh)) for mesh, name in reversed(shown.items()) if guard.made(mesh))
