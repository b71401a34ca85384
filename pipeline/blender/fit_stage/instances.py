"""Numbers objects for the index pass. Instances show their source's number, and are told apart by place."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...geometry.arrays import Array
from ...geometry.boxes import aabb, placed_boxes
from ...geometry.transforms import apply
from ..evaluated_objects import ShownObject, shown_objects

# An object with more instances of one source, such as a scatter, is known by the box around them all.
MOST_BOXES = 16
# Boxes grow by this share of their longest side, so that flat ones have an inside.
PADDING = 0.02


class ObjectIndex:
    def __init__(self, depsgraph: Any, ids: dict[Any, int]) -> None:
        """`ids` gives the number that each object, with all that it instances, is to have in a frame."""
        self._ids, self._highest = ids, max(ids.values(), default=0)
        self.pass_indices = dict(ids)
        """What to render with. A source that several objects show has a number beyond the `ids`."""
        self._boxes: dict[int, list[tuple[Any, Array]]] = {}
        """For each such number, the objects and the matrices from their space to a box from -1 to 1."""
        numbers: dict[Any, set[int]] = defaultdict(set)
        for shown in self._shown(depsgraph):
            numbers[shown.obj.original].add(ids[shown.owner])
        shared = [source for source, among in numbers.items() if len(among) > 1]
        self.pass_indices |= {source: min(among) for source, among in numbers.items()}
        self.pass_indices |= {source: number for number, source in enumerate(shared, self._highest + 1)}
        if shared:
            self._measure(depsgraph, set(shared))

    def _shown(self, depsgraph: Any) -> Iterator[ShownObject]:
        for shown in shown_objects(depsgraph):
            if shown.owner in self._ids and shown.show_self and shown.obj.type not in ("EMPTY", "LIGHT"):
                yield shown

    def _measure(self, depsgraph: Any, shared: set[Any]) -> None:
        placed: dict[tuple[Any, Any], list[tuple[Array, Array]]] = defaultdict(list)
        for shown in self._shown(depsgraph):
            if (source := shown.obj.original) in shared:
                to_owner = np.array(shown.owner.evaluated_get(depsgraph).matrix_world.inverted_safe())
                matrices, box = to_owner @ shown.matrices, np.array(shown.obj.bound_box)
                if len(matrices) > MOST_BOXES:
                    matrices, box = np.eye(4)[None], aabb(placed_boxes(aabb(box), matrices))
                placed[source, shown.owner] += [(matrix, box) for matrix in matrices]
        for (source, owner), copies in placed.items():
            if len(copies) > MOST_BOXES:
                copies = [(np.eye(4), np.vstack([apply(*copy) for copy in copies]))]
            self._boxes.setdefault(self.pass_indices[source], []).extend(
                (owner, _to_unit_box(corners) @ np.linalg.pinv(matrix)) for matrix, corners in copies
            )

    def resolve(self, indices: Array, position: Array, depsgraph: Any) -> Array:
        """The `ids` for a render's index and position passes."""
        objects = np.where(indices <= self._highest, indices, 0)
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
