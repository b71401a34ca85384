"""What the checks know of a mesh and of an object, wherever they came from."""

import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..geometry.arrays import cell_hashes
from ..geometry.boxes import aabb, placed_boxes
from ..geometry.connectivity import connected_components
from ..geometry.transforms import apply_each

_MOST_MEASURED_POINTS = 200_000


@dataclass(eq=False)
class MeshArrays:
    """Topology as Blender stores it."""

    vertices: np.ndarray
    edges: np.ndarray
    corner_vertices: np.ndarray
    corner_edges: np.ndarray
    """For each face corner, the edge that leads to the next."""
    triangle_corners: np.ndarray
    triangle_faces: np.ndarray
    """Ascending."""
    uvs: np.ndarray | None = None
    """For each corner."""
    split: bool = False
    """Whether its vertices may be repeated along seams on purpose, as in a glTF file."""

    @classmethod
    def of_triangles(
        cls, points: np.ndarray, triangles: np.ndarray, uvs: np.ndarray | None = None
    ) -> "MeshArrays":
        edges, corner_edges = _edges(np.column_stack([triangles.ravel(), np.roll(triangles, -1, 1).ravel()]))
        corners = np.arange(triangles.size).reshape(-1, 3)
        flat = None if uvs is None else uvs.reshape(-1, 2)
        return cls(points, edges, triangles.ravel(), corner_edges, corners, np.arange(len(triangles)), flat)

    @cached_property
    def triangles(self) -> np.ndarray:
        return self.corner_vertices.take(self.triangle_corners)

    @property
    def faces(self) -> int:
        return int(self.triangle_faces[-1]) + 1 if len(self.triangle_faces) else 0

    @cached_property
    def finite(self) -> bool:
        return bool(np.isfinite(self.vertices).all())

    @property
    def fingerprint(self) -> tuple[int, ...]:
        arrays = self.vertices, self.edges, self.corner_vertices, self.triangle_faces
        return self.split, *(zlib.crc32(array.tobytes()) for array in arrays)

    def stitched(self) -> tuple["MeshArrays", np.ndarray, np.ndarray]:
        """With its seams closed; also, for each vertex and each edge left, its index before.

        Four borders in one place are two solids that touch, and stay apart.
        """
        ends = self.edges[np.bincount(self.corner_edges, minlength=len(self.edges)) == 1]
        places = cell_hashes(self.vertices, 1e-7 * max(float(np.abs(self.vertices).max(initial=0)), 1e-20))
        ends = np.take_along_axis(ends, np.argsort(places[ends], axis=1), 1)
        keys = places[ends[:, 0]] * np.uint64(3) + places[ends[:, 1]]
        _, first, seam, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        sewn = ((counts == 2) | (counts % 2 == 1))[seam]
        merged = connected_components(len(places), ends[sewn].ravel(), ends[first[seam[sewn]]].ravel())
        edges, renumbered = _edges(merged[self.edges])
        vertices_before, edges_before = np.zeros(merged.max(initial=-1) + 1, int), np.zeros(len(edges), int)
        vertices_before[merged], edges_before[renumbered] = np.arange(len(merged)), np.arange(len(renumbered))
        whole = replace(
            self,
            vertices=self.vertices[vertices_before],
            edges=edges,
            corner_vertices=merged[self.corner_vertices],
            corner_edges=renumbered[self.corner_edges],
        )
        return whole, vertices_before, edges_before


def _edges(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct edges among these, and each one's index there."""
    a, b = ends.T.astype(np.int64)
    keys, indices = np.unique(np.minimum(a, b) << 32 | np.maximum(a, b), return_inverse=True)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32), indices


@dataclass(eq=False)
class CheckedObject:
    """An object or a part: each mesh that it shows, with its transform to the world in metres."""

    name: str
    shown: list[tuple[MeshArrays, np.ndarray]] = field(default_factory=list)
    parent: str | None = None
    joint_type: str | None = None
    size: list[float] | None = None
    """A part's own box, which stands in for its measured bounds."""
    copies: list[tuple[MeshArrays, np.ndarray]] = field(default_factory=list)
    """Further copies of meshes in `shown`, each with an array of finite transforms."""
    section: str | None = None
    """That it is, or is a piece of."""

    @cached_property
    def solid(self) -> list[tuple[MeshArrays, np.ndarray]]:
        """Those of its meshes that can be measured."""
        return [(m, to) for m, to in self.shown if m.faces and m.finite and np.isfinite(to).all()]

    @property
    def triangles(self) -> int:
        return sum(len(mesh.triangle_faces) for mesh, _ in self.shown) + self.copied_triangles

    @property
    def copied_triangles(self) -> int:
        return sum(len(mesh.triangle_faces) * len(transforms) for mesh, transforms in self.copies)

    @property
    def placed(self) -> list[tuple[MeshArrays, np.ndarray]]:
        """`solid` and `copies` together, each with an array of transforms."""
        return [*((mesh, transform[None]) for mesh, transform in self.solid), *self.copies]

    @cached_property
    def copy_boxes(self) -> np.ndarray:
        """Around each of `copies`. Where they are too many to measure, around their meshes' boxes."""
        boxes = [np.zeros((0, 2, 3))]
        for mesh, transforms in self.copies:
            if len(transforms) * len(mesh.vertices) > _MOST_MEASURED_POINTS:
                boxes.append(placed_boxes(aabb(mesh.vertices), transforms))
            else:
                points = apply_each(transforms, mesh.vertices)
                boxes.append(np.stack([points.min(1), points.max(1)], axis=1))
        return np.concatenate(boxes)

    @cached_property
    def bounds(self) -> np.ndarray:
        rows = (transform[:3, :3] @ mesh.vertices.T + transform[:3, 3:] for mesh, transform in self.solid)
        return aabb(np.concatenate([[[row.min(1), row.max(1)] for row in rows], self.copy_boxes]))

    def corners(self, step: int = 1) -> np.ndarray:
        """Its triangles in the world. Of `copies`, one in every `step` is taken."""
        found = [apply_each(to[::step], mesh.vertices).take(mesh.triangles, 1) for mesh, to in self.placed]
        return np.concatenate([np.zeros((0, 3, 3)), *(corners.reshape(-1, 3, 3) for corners in found)])

    def points(self) -> np.ndarray:
        found = (apply_each(to, mesh.vertices).reshape(-1, 3) for mesh, to in self.placed)
        return np.concatenate([np.zeros((0, 3)), *found])


def whole_sections(items: list[CheckedObject]) -> list[CheckedObject]:
    """With each section as one object."""
    wholes: dict[str, CheckedObject] = {}
    for item in items:
        if item.section is None:
            wholes[item.name] = item
        else:
            whole = wholes.setdefault(item.section, CheckedObject(item.section, section=item.section))
            whole.shown += item.shown
            whole.copies += item.copies
    return list(wholes.values())
