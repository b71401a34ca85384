"""The triangles of an evaluated mesh, by material, with the attributes that shaders read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from .. import rna
from .shaders import NeedsBaking, Sampler


@dataclass(frozen=True, eq=False)
class Faces:
    """Those of one material, in the mesh's own space."""

    mesh: Any
    material: Any
    points: Array
    triangles: Array
    loops: Array
    polygons: Array
    normals: Array
    transform: Array
    object_color: tuple[float, ...]

    @property
    def rendered_uv_map(self) -> str | None:
        return next((layer.name for layer in self.mesh.uv_layers if layer.active_render), None)

    def uvs(self, sampler: Sampler) -> Array | None:
        """At each corner. None if the mesh lacks the UV map."""
        layer = self.mesh.uv_layers.get(sampler.uv_map or self.rendered_uv_map or "")
        if layer is None:
            return None
        matrix = np.reshape(sampler.matrix, (2, 3))
        return _floats(layer.uv, "vector", 2)[self.loops] @ matrix[:, :2].T + matrix[:, 2]

    def uniform_color(self, name: str, bands: slice) -> Array:
        """These bands of a colour attribute's RGBA, if they are the same on all the faces."""
        attribute = self.mesh.color_attributes.get(name or self.mesh.attributes.default_color_name)
        if attribute is None:
            raise NeedsBaking
        colors = _floats(attribute.data, "color", 4)
        colors = colors[(self.triangles if attribute.domain == "POINT" else self.loops).ravel(), bands]
        if (colors != colors[0]).any():
            raise NeedsBaking
        return colors[0]


def faces_of(mesh: Any, materials: list[Any], transform: Array, color: tuple[float, ...]) -> list[Faces]:
    mesh.calc_loop_triangles()
    triangles, loops = (rna.array(mesh.loop_triangles, key, np.int32, 3) for key in ("vertices", "loops"))
    slots, polygons = (
        rna.array(mesh.loop_triangles, k, np.int32) for k in ("material_index", "polygon_index")
    )
    points, normals = _floats(mesh.vertices, "co", 3), _floats(mesh.corner_normals, "vector", 3)
    found = []
    for slot in np.unique(slots).tolist():
        used, material = slots == slot, materials[slot] if slot < len(materials) else None
        found.append(
            Faces(
                mesh,
                material,
                points,
                triangles[used].astype(int),
                loops[used],
                polygons[used],
                normals[loops[used]],
                transform,
                color,
            )
        )
    return found


def _floats(collection: Any, key: str, width: int) -> Array:
    return rna.array(collection, key, np.float32, width).astype(float)
