"""A scene's objects as the checks know them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...checks.mesh import CheckedObject, MeshArrays
from .. import meshes, rna
from ..evaluated_objects import shown_objects
from ..render.visibility import as_rendered, rendered
from ..sections import section_of
from ..space import SURFACES
from ..units import metres_per_unit


@contextmanager
def evaluated(scene: Any) -> Iterator[Any]:
    """A dependency graph with what a render has."""
    with as_rendered(scene) as layer:
        yield layer.depsgraph


class SceneMeshes:
    """Each mesh is read once, however many objects and instances show it."""

    def __init__(self, scene: Any, depsgraph: Any) -> None:
        self.objects = {obj.name: obj for obj in rendered(scene)}
        self.to_metres = np.diag([metres_per_unit(scene)] * 3 + [1])
        self.sources: dict[MeshArrays, list[Any]] = {}
        """The objects that each mesh belongs to."""
        self.materials: dict[MeshArrays, list[Any]] = {}
        self.slots: dict[MeshArrays, np.ndarray] = {}
        self._known: dict[int, MeshArrays] = {}
        items = {
            name: CheckedObject(name, parent=obj.parent and obj.parent.name, joint_type=obj.get("joint_type"))
            for name, obj in self.objects.items()
            if obj.type in (*SURFACES, "EMPTY", "ARMATURE")
        }
        for name, item in items.items():
            item.section = getattr(section_of(self.objects[name]), "name", None)
        for shown in shown_objects(depsgraph):
            # Curves and text show up here as meshes too.
            if shown.show_self and shown.obj.type == "MESH" and shown.owner.name in items:
                self._add(items[shown.owner.name], shown.obj, shown.matrices)
        self.items = list(items.values())

    def _add(self, item: CheckedObject, obj: Any, matrices: np.ndarray) -> None:
        if (mesh := self._known.get(key := obj.data.as_pointer())) is None:
            mesh = self._known[key] = meshes.arrays(obj.data)
            self.materials[mesh] = [slot.material and slot.material.original for slot in obj.material_slots]
            if len(self.materials[mesh]) > 1:
                self.slots[mesh] = rna.array(obj.data.polygons, "material_index", np.int32)
        if len(mesh.vertices):
            self.sources.setdefault(mesh, []).append(obj.original)
            matrices = self.to_metres @ matrices
            item.shown.append((mesh, matrices[0]))
            if len(matrices) > 1 and mesh.faces and mesh.finite and np.isfinite(matrices).all():
                item.copies.append((mesh, matrices[1:]))
