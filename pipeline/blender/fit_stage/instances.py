"""Numbers objects for the index pass. Instances show their source's number, and are told apart by place."""

from collections import defaultdict
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import apply

# An object with more instances of one source, such as a scatter, is known by the box around them all.
MOST_BOXES = 16
# Boxes grow by this share of their longest side, so that flat ones have an inside.
PADDING = 0.02


class ObjectIndex:
    def __init__(self, depsgraph: Any, ids: dict[Any, int]) -> None:
        """`ids` gives the number that each object, with all that it instances, is to have in a frame."""
        self._ids = ids
        self.pass_indices = dict(ids)
        """What to render with. A source that several objects show has a number beyond the `ids`."""
        self._boxes: dict[int, list[tuple[Any, Array]]] = {}
        """For each such number, the objects and the matrices from their space to a box from -1 to 1."""
        owners: dict[Any, set[Any]] = defaultdict(set)
        for source, owner, _ in self._shown(depsgraph):
            owners[source].add(owner)
        shared = [source for source, among in owners.items() if len(among) > 1]
        self.pass_indices |= {source: ids[next(iter(among))] for source, among in owners.items()}
        self.pass_indices |= {source: number for number, source in enumerate(shared, len(ids) + 1)}
        if shared:
            self._measure(depsgraph, set(shared))

    def _shown(self, depsgraph: Any) -> Any:
        for instance in depsgraph.object_instances:
            owner = (instance.parent if instance.is_instance else instance.object).original
            if owner in self._ids and instance.show_self and instance.object.type not in ("EMPTY", "LIGHT"):
                yield instance.object.original, owner, instance

    def _measure(self, depsgraph: Any, shared: set[Any]) -> None:
        placed: dict[tuple[Any, Any], list[tuple[Array, Array]]] = defaultdict(list)
        for source, owner, instance in self._shown(depsgraph):
            if source in shared:
                matrix = owner.evaluated_get(depsgraph).matrix_world.inverted_safe() @ instance.matrix_world
                placed[source, owner].append((np.array(matrix), np.array(instance.object.bound_box)))
        for (source, owner), copies in placed.items():
            if len(copies) > MOST_BOXES:
                copies = [(np.eye(4), np.vstack([apply(*copy) for copy in copies]))]
            self._boxes.setdefault(self.pass_indices[source], []).extend(
                (owner, _to_unit_box(corners) @ np.linalg.pinv(matrix)) for matrix, corners in copies
            )

    def resolve(self, indices: Array, position: Array, depsgraph: Any) -> Array:
        """The `ids` for a render's index and position passes."""
        objects = np.where(indices <= len(self._ids), indices, 0)
        for number, boxes in self._boxes.items():
            pixels = indices == number
            if not pixels.any():
                continue
            points = position[pixels]
            least, owners = np.full(len(points), np.inf), np.zeros(len(points), np.int32)
            for owner, to_box in boxes:
                to_owner = np.array(owner.evaluated_get(depsgraph).matrix_world.inverted_safe())
                distance = np.abs(apply(to_box @ to_owner, points)).max(axis=1)
                nearer = distance < least
                least[nearer], owners[nearer] = distance[nearer], self._ids[owner]
            objects[pixels] = owners
        return objects


def _to_unit_box(corners: Array) -> Array:
    low, high = corners.min(axis=0), corners.max(axis=0)
    half = (high - low) / 2 + max(PADDING * (high - low).max(), 1e-9)
    matrix = np.diag([*1 / half, 1])
    matrix[:3, 3] = -(low + high) / 2 / half
    return matrix
