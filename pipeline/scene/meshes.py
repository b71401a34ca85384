"""Blender meshes as arrays, for the checks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..geometry.arrays import MeshArrays
from . import rna
from .guard import Guard


def arrays(mesh: Any) -> MeshArrays:
    return MeshArrays(
        vertices=rna.array(mesh.vertices, "co", np.float32, 3),
        edges=rna.array(mesh.edges, "vertices", np.int32, 2),
        corner_vertices=rna.array(mesh.loops, "vertex_index", np.int32),
        corner_edges=rna.array(mesh.loops, "edge_index", np.int32),
        areas=rna.array(mesh.polygons, "area", np.float32),
    )


def made(guard: Guard) -> Iterator[tuple[str, MeshArrays]]:
    """Each visible mesh that the run modelled, once, under the name of an object that shows it."""
    shown = {
        obj.data: obj.name
        for obj in reversed(guard.objects.values())
        if obj.type == "MESH" and not obj.hide_render
    }
    return ((name, arrays(mesh)) for mesh, name in reversed(shown.items()) if guard.made(mesh))
