"""A scene's objects as the checks know them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...checks.mesh import CheckedObject, MeshArrays
from .. import meshes, rna
from ..render.visibility import as_rendered, rendered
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
        for instance in depsgraph.object_instances:
            # Curves and text show up here as meshes too.
            owner = (instance.parent if instance.is_instance else instance.object).original
            if instance.show_self and instance.object.type == "MESH" and owner.name in items:
                self._add(items[owner.name], instance.object, instance.matrix_world)
        self.items = list(items.values())

    def _add(self, item: CheckedObject, obj: Any, matrix: Any) -> None:
        if (mesh := self._known.get(key := obj.data.as_pointer())) is None:
            mesh = self._known[key] = meshes.arrays(obj.data)
            self.materials[mesh] = [slot.material and slot.material.original for slot in obj.material_slots]
            if len(self.materials[mesh]) > 1:
                self.slots[mesh] = rna.array(obj.data.polygons, "material_index", np.int32)
        if len(mesh.vertices):
            self.sources.setdefault(mesh, []).append(obj.original)
            item.shown.append((mesh, self.to_metres @ matrix))
