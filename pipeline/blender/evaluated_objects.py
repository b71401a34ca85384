"""Going through all that a dependency graph shows, without a step in Python for each copy of a scatter."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..geometry.arrays import Array
from ..geometry.boxes import aabb, placed_boxes
from ..geometry.transforms import apply
from .scatters import Scatter, scatter_of
from .sections import in_prototype

_BOXES_AT_ONCE = 16
"""Up to so many copies each give the corners of their own box."""


class ShownObject(NamedTuple):
    owner: Any
    """The scene's object that is this, or instances it."""
    obj: Any
    """Evaluated. It is valid only until the next one is asked for."""
    matrices: Array
    """[copy, 4, 4], to the world."""
    show_self: bool

    def corners(self) -> Array:
        """Points in the world that enclose it: the corners of its box, or of its many copies' boxes."""
        box = np.array(self.obj.bound_box)
        if len(self.matrices) <= _BOXES_AT_ONCE:
            return np.vstack([apply(matrix, box) for matrix in self.matrices])
        return placed_boxes(aabb(box), self.matrices).reshape(-1, 3)


def shown_objects(depsgraph: Any) -> Iterator[ShownObject]:
    """As `depsgraph.object_instances`. Meanwhile the scatters show one copy each, which stands for all."""
    with _single_copies(depsgraph) as placed:
        for instance in depsgraph.object_instances:
            owner = (instance.parent if instance.is_instance else instance.object).original
            matrices = np.array(instance.matrix_world)[None]
            if owner in placed:
                if not instance.is_instance and not instance.object.data.polygons:
                    continue
                to_world = np.array(owner.evaluated_get(depsgraph).matrix_world)
                matrices = to_world @ placed[owner] @ (np.linalg.pinv(to_world) @ matrices[0])
            yield ShownObject(owner, instance.object, matrices, instance.show_self)


@contextmanager
def _single_copies(depsgraph: Any) -> Iterator[dict[Any, Array]]:
    """Gives the matrices of each such scatter's copies, in its own space."""
    objects = [obj.original for obj in depsgraph.objects]
    instanced = {
        one for obj in objects if obj.instance_collection for one in obj.instance_collection.all_objects
    }
    found = filter(None, (scatter_of(obj) for obj in objects if obj not in instanced))
    scatters = list(filter(_is_plain, found))
    if not scatters:
        yield {}
        return
    placed = {scatter.obj: scatter.matrices() for scatter in scatters}
    try:
        for scatter in scatters:
            scatter.put("Single Copy", True)
        depsgraph.update()
        yield placed
    finally:
        for scatter in scatters:
            scatter.put("Single Copy", False)
        depsgraph.update()


def _is_plain(scatter: Scatter) -> bool:
    """Whether its places alone say what it shows."""
    obj, modifier = scatter
    if scatter.get("Realize") or scatter.get("Single Copy") or not scatter.copies or in_prototype(obj):
        return False
    moves_places = scatter.prototype and (len(obj.modifiers) > 1 or obj.data.shape_keys)
    return bool(modifier == obj.modifiers[-1] and modifier.show_viewport and not moves_places)
