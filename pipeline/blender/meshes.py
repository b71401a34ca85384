"""Blender meshes as arrays, for the checks."""

from functools import partial
from typing import Any

import numpy as np

from ..checks.mesh import MeshArrays
from . import rna
from .transactions.guard import Guard


def arrays(mesh: Any) -> MeshArrays:
    stored = partial(rna.stored, mesh)
    uvs = next((layer for layer in mesh.uv_layers if layer.active_render), None)
    return MeshArrays(
        vertices=stored("position", "vector", np.float32, 3),
        edges=stored(".edge_verts", "value", np.int32, 2),
        corner_vertices=stored(".corner_vert", "value", np.int32),
        corner_edges=stored(".corner_edge", "value", np.int32),
        triangle_corners=rna.array(mesh.loop_triangles, "loops", np.uint32, 3).view(np.int32),
        triangle_faces=rna.array(mesh.loop_triangle_polygons, "value", np.int32),
        uvs=stored(uvs.name, "vector", np.float32, 2) if uvs else None,
        split=mesh.has_custom_normals,
    )


def gated(guard: Guard) -> set[str]:
    """The objects that the run answers for: those that it made, but for copies of the user's meshes."""
    return {
        name
        for name, obj in guard.objects.items()
        if guard.made(obj)
        and (obj.type != "MESH" or (guard.made(obj.data) and not obj.data.has_custom_normals))
    }
