"""What scatters cost, however deeply their prototypes nest, without evaluating them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ....schemas.errors import CommandError
from ..scatters import scatter_of
from ..sections import in_prototype
from .geometry_limits import MAX_FACES, estimate

MAX_INSTANCES = 1_000_000
"""That a run's scatters may show in all. A renderer handles each as an object of its own."""
MAX_NESTING = 6
"""Prototypes within prototypes. Blender draws no instances past its own limit of 8 levels."""


class ExpandedSize(NamedTuple):
    faces: float
    """With every instance made real."""
    instances: float
    depth: int = 0
    """Of the prototypes within it."""


class ScatterSizes:
    """Valid until the scene changes."""

    def __init__(self) -> None:
        self._prototypes: dict[Any, ExpandedSize | None] = {}

    def of_object(self, obj: Any) -> ExpandedSize:
        if not (scatter := scatter_of(obj)):
            return ExpandedSize(estimate(obj), 1) if obj.data else ExpandedSize(0, 0)
        prototype = scatter.prototype
        one = self.of_prototype(prototype) if prototype else ExpandedSize(estimate(obj), 1)
        instances = 1 if scatter.get("Realize") else scatter.copies * one.instances
        return ExpandedSize(scatter.copies * one.faces, instances, one.depth)

    def of_prototype(self, collection: Any) -> ExpandedSize:
        if collection not in self._prototypes:
            self._prototypes[collection] = None  # Until it is measured, so that a cycle shows.
            sizes = [self.of_object(obj) for obj in collection.all_objects]
            self._prototypes[collection] = ExpandedSize(
                sum(size.faces for size in sizes),
                sum(size.instances for size in sizes),
                1 + max((size.depth for size in sizes), default=0),
            )
        if (found := self._prototypes[collection]) is None:
            raise CommandError("bad_value", f'The prototype "{collection.name}" would contain itself.')
        if found.depth > MAX_NESTING:
            reason = f"nests prototypes more than {MAX_NESTING} deep"
            raise CommandError("too_large", f'The prototype "{collection.name}" {reason}.')
        return found


def check_scatters(objects: Iterable[Any]) -> None:
    """Over them all, since replacing a prototype changes what the earlier ones show."""
    sizes, faces, instances = ScatterSizes(), dict[str, float](), dict[str, float]()
    for scatter in filter(None, map(scatter_of, objects)):
        size = sizes.of_object(scatter.obj)
        if scatter.get("Realize"):
            faces[scatter.obj.name] = size.faces
        elif not in_prototype(scatter.obj):
            instances[scatter.obj.name] = size.instances
    for counts, limit, unit in ((faces, MAX_FACES, "faces"), (instances, MAX_INSTANCES, "instances")):
        if (total := sum(counts.values())) > limit:
            largest = max(counts, key=counts.__getitem__)
            amount = f'{total:,.0f} {unit}, {counts[largest]:,.0f} of them in "{largest}"'
            raise CommandError("too_large", f"The copies would come to {amount}; the limit is {limit:,}.")
