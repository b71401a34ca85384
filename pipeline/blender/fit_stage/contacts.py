"""Which objects stand on, touch or pass through which."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...geometry.arrays import Array
from ...geometry.boxes import CORNER_SIGNS, aabb, contact_tolerance
from ...geometry.convex import BOX_TRIANGLES
from ...geometry.meshes import concatenated
from ..evaluated_objects import shown_objects
from ..keys import SECTION
from ..scatters import scatter_of
from ..sections import is_intangible
from ..space import SURFACES, world_mesh

# Gaps and overlaps under this share of an object's middle extent count as touching.
SLACK = 0.05
MAX_TRIANGLES = 20_000
# An instanced collection with more objects counts as a scatter.
MAX_MEMBERS = 200
DOWN = np.array([0.0, 0, -1])
SIDES = np.array([[0.0, 1, 0], [0, -1, 0], [1, 0, 0], [-1, 0, 0], [0, 0, 1]])


@dataclass(frozen=True)
class Hold:
    """The nearest surface in one direction. A negative gap means sunk."""

    gap: float
    on: str
    normal: Array
    foot: Array


class Solid:
    """The surface of an object or a section, in world space. A scatter alone stands in as its box."""

    def __init__(self, pieces: list[tuple[Any, Array]], corners: Array) -> None:
        """`pieces` are evaluated objects, each with its matrix."""
        self._pieces = pieces
        self.low, self.high = aabb(corners)
        self.checksum = zlib.crc32(corners.tobytes())

    @cached_property
    def mesh(self) -> tuple[Array, Array]:
        pieces = [world_mesh(obj, matrix) for obj, matrix in self._pieces if obj.type in SURFACES]
        points, triangles = concatenated(pieces)
        if not len(triangles):
            return np.where(CORNER_SIGNS > 0, self.high, self.low), BOX_TRIANGLES
        return points, triangles

    @cached_property
    def tree(self) -> Any:
        points, triangles = self.mesh
        return BVHTree.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True)


def _pieces(depsgraph: Any, owner: Any, members: list[tuple[Any, Array]]) -> list[tuple[Any, Array]]:
    """`members` are the objects of a collection that it instances, each with its matrix."""
    if scatter_of(owner):
        return []
    if 0 < len(members) <= MAX_MEMBERS:
        return [(member.evaluated_get(depsgraph), matrix) for member, matrix in members]
    evaluated = owner.evaluated_get(depsgraph)
    return [(evaluated, np.array(evaluated.matrix_world))]


class Contacts:
    """Describes the scene as it is evaluated now, and only until it changes."""

    def __init__(self, depsgraph: Any, wholes: dict[Any, Any], earlier: "Contacts | None" = None) -> None:
        """`wholes` gives what each object counts as. Sections that have not moved come from `earlier`."""
        corners: dict[Any, list[Array]] = defaultdict(list)
        members: dict[Any, list[tuple[Any, Array]]] = defaultdict(list)
        for shown in shown_objects(depsgraph):
            owner = shown.owner
            if shown.obj.type in SURFACES and owner in wholes and not is_intangible(owner):
                corners[owner].append(shown.corners())
                if owner.instance_type == "COLLECTION":
                    members[owner].append((shown.obj.original, shown.matrices[0]))
        owners: dict[Any, list[Any]] = defaultdict(list)
        for owner in corners:
            owners[wholes[owner]].append(owner)
        self.solids: dict[str, Solid] = {}
        for whole, among in owners.items():
            pieces = [piece for owner in among for piece in _pieces(depsgraph, owner, members[owner])]
            solid = Solid(pieces, np.vstack([found for owner in among for found in corners[owner]]))
            known = earlier.solids.get(whole.name) if earlier and SECTION in whole else None
            self.solids[whole.name] = known if known and known.checksum == solid.checksum else solid
        self._names = list(self.solids)
        self._boxes = np.array([(solid.low, solid.high) for solid in self.solids.values()]).reshape(-1, 2, 3)

    def bounds(self, group: list[str]) -> tuple[Array, Array]:
        solids = [self.solids[name] for name in group]
        return np.min([solid.low for solid in solids], axis=0), np.max(
            [solid.high for solid in solids], axis=0
        )

    def radius(self, group: list[str]) -> float:
        low, high = self.bounds(group)
        return max(float(np.linalg.norm(high - low)) / 2, 1e-6)

    def slack(self, group: list[str]) -> float:
        """The widest gap or overlap that still counts as touching."""
        low, high = self.bounds(group)
        return float(contact_tolerance(high - low, share=SLACK, least=1e-5))

    def near(self, group: list[str], margin: float) -> list[str]:
        low, high = self.bounds(group)
        close = ((self._boxes[:, 0] <= high + margin) & (self._boxes[:, 1] >= low - margin)).all(axis=1)
        return [self._names[index] for index in np.flatnonzero(close) if self._names[index] not in group]

    def hold(self, group: list[str], direction: Array, reach: float) -> Hold | None:
        """Cast rays from the points that lie farthest in a direction."""
        neighbours = self.near(group, reach)
        points = np.vstack([self.solids[name].mesh[0] for name in group])
        depth = points @ direction
        feet = points[depth >= depth.max() - 0.2 * self.slack(group)]
        middle = feet.mean(axis=0)
        feet = np.vstack([middle, middle + 0.9 * (feet[:: 1 + len(feet) // 8] - middle)])
        lift = max(0.4 * float(np.ptp(depth)), self.slack(group))
        holds = []
        for name in neighbours:
            solid = self.solids[name]
            beyond = max(solid.low @ direction, solid.high @ direction) - depth.max()
            if beyond < 0.01 * lift and self.radius([name]) < self.radius(group):
                continue  # It stands on the group, as a prop does on a floor.
            for foot in feet:
                _, normal, _, distance = solid.tree.ray_cast(foot - lift * direction, direction, lift + reach)
                if normal is not None:
                    facing = np.array(normal) * -np.sign(np.dot(normal, direction))
                    holds.append(Hold(distance - lift, name, facing, middle))
        return min(holds, key=lambda hold: abs(hold.gap), default=None)

    def crossings(self, group: list[str]) -> set[str]:
        """The other objects that a group passes through or lies within."""
        crossed = set()
        low, high = self.bounds(group)
        center = (low + high) / 2
        shrink = np.maximum(1 - 2 * self.slack(group) / np.maximum(high - low, 1e-9), 0.01)
        for name in group:
            neighbours = [other for other in self.near([name], 0) if other not in group]
            if not neighbours:
                continue
            points, triangles = self.solids[name].mesh
            core = center + (points[triangles[:: 1 + len(triangles) // MAX_TRIANGLES]] - center) * shrink
            faces = np.arange(3 * len(core)).reshape(-1, 3).tolist()
            tree: Any = BVHTree.FromPolygons(core.reshape(-1, 3).tolist(), faces, all_triangles=True)
            for other in neighbours:
                if tree.overlap(self.solids[other].tree) or self._within(core[0, 0], other):
                    crossed.add(other)
        return crossed

    def _within(self, point: Array, name: str) -> bool:
        """Whether every ray from a point meets the object's faces from behind."""
        for direction in (DOWN, *SIDES):
            normal = self.solids[name].tree.ray_cast(point, direction)[1]
            if normal is None or np.dot(normal, direction) < 0:
                return False
        return True
