"""A scene's objects as the checks know them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...checks.mesh import Item, Mesh
from .. import meshes, revisions, rna
from ..space import SURFACES
from ..units import metres_per_unit


def rendered(scene: Any) -> list[Any]:
    """The objects that a render shows."""
    return list(
        dict.fromkeys(obj for group in _collections(scene) for obj in group.objects if not obj.hide_render)
    )


def _collections(scene: Any) -> list[Any]:
    layers = [revisions.view_layer(scene).layer_collection]
    for layer in layers:
        layers += [child for child in layer.children if not (child.exclude or child.collection.hide_render)]
    return [layer.collection for layer in layers]


@contextmanager
def evaluated(scene: Any) -> Iterator[Any]:
    """A dependency graph that also has what is rendered but disabled in viewports."""
    hidden = [
        one for one in (*_collections(scene), *rendered(scene)) if one.hide_viewport and not one.library
    ]
    with (
        rna.overridden([(one, {"hide_viewport": False}) for one in hidden]),
        bpy.context.temp_override(scene=scene, view_layer=revisions.view_layer(scene)),
    ):
        yield bpy.context.evaluated_depsgraph_get()


class Reading:
    """Each mesh is read once, however many objects and instances show it."""

    def __init__(self, scene: Any, depsgraph: Any) -> None:
        self.objects = {obj.name: obj for obj in rendered(scene)}
        self.to_metres = np.diag([metres_per_unit(scene)] * 3 + [1])
        self.sources: dict[Mesh, list[Any]] = {}
        """The objects that each mesh belongs to."""
        self.materials: dict[Mesh, list[Any]] = {}
        self.slots: dict[Mesh, np.ndarray] = {}
        self._known: dict[int, Mesh] = {}
        items = {
            name: Item(name, parent=obj.parent and obj.parent.name, joint_type=obj.get("joint_type"))
            for name, obj in self.objects.items()
            if obj.type in (*SURFACES, "EMPTY", "ARMATURE")
        }
        for name, item in items.items():
            if (obj := self.objects[name].evaluated_get(depsgraph)).type == "MESH":
                self._add(item, obj, obj.matrix_world)
        for instance in depsgraph.object_instances:
            # Curves and text show up here as meshes too.
            owner = (instance.parent if instance.is_instance else instance.object).original
            unread = instance.is_instance or owner.type != "MESH"
            if unread and instance.object.type == "MESH" and owner.name in items:
                self._add(items[owner.name], instance.object, instance.matrix_world)
        self.items = list(items.values())

    def _add(self, item: Item, obj: Any, matrix: Any) -> None:
        if (mesh := self._known.get(key := obj.data.as_pointer())) is None:
            mesh = self._known[key] = meshes.arrays(obj.data)
            self.materials[mesh] = [slot.material and slot.material.original for slot in obj.material_slots]
            if len(self.materials[mesh]) > 1:
                self.slots[mesh] = rna.array(obj.data.polygons, "material_index", np.int32)
        if len(mesh.vertices):
            self.sources.setdefault(mesh, []).append(obj.original)
            item.shown.append((mesh, self.to_metres @ matrix))
