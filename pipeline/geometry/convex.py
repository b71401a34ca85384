"""Convex polyhedra, as colliders use them: hulls, clipping, and the separating axis test. In metres."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Array
from .boxes import CORNER_SIGNS, aabb, centered_box, extent, overlap_matrix
from .meshes import area_vectors, compacted
from .transforms import apply, rigid, unit

MAX_VERTICES = 40  # PhysX simplifies hulls of over 64 on the GPU
SLIVER = 2e-4  # what a cut leaves thinner than this is dropped

_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
BOX_TRIANGLES = _QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
_FLAT = 1e-5  # points no farther than this from a plane lie in it
_GENERIC_DIRECTION = [1, 0.11, 0.013]  # perpendicular to no likely face, so that one point is extreme
_CLOSEST_POINT_STEPS = 4  # of alternating projection


@dataclass(frozen=True, eq=False)
class Convex:
    """A closed convex solid. A box also keeps its frame and size, so that it exports as a primitive."""

    points: Array
    triangles: Array
    frame: Array | None = None
    size: Array | None = None

    @cached_property
    def face_normals(self) -> Array:
        return unit(area_vectors(self.points, self.triangles))

    @cached_property
    def axes(self) -> Array:
        return _directions(self.face_normals) if self.frame is None else self.frame[:3, :3].T

    @cached_property
    def edges(self) -> Array:
        """The directions of the edges, without the diagonals of flat faces."""
        if self.frame is not None:
            return self.axes
        owner = {pair: index // 3 for index, pair in enumerate(map(tuple, _edge_pairs(self.triangles)))}
        normals = self.face_normals
        sharp = [
            self.points[b] - self.points[a]
            for (a, b), face in owner.items()
            if a < b and normals[face] @ normals[owner.get((b, a), face)] < 1 - 1e-8
        ]
        return _directions(unit(sharp))

    def moved(self, transform: Array) -> "Convex":
        """The transform must be rigid."""
        frame = None if self.frame is None else transform @ self.frame
        return Convex(apply(transform, self.points), self.triangles, frame, self.size)


def cuboid(bounds: Array, frame: Array | None = None) -> Convex:
    """The box with these bounds in this frame."""
    placed = (np.eye(4) if frame is None else frame) @ rigid(offset=bounds.mean(0))
    return Convex(apply(placed, CORNER_SIGNS * extent(bounds) / 2), BOX_TRIANGLES, placed, extent(bounds))


def hull(points: Array, *, most: int = MAX_VERTICES) -> Convex | None:
    """The convex hull by quickhull, stopped at `most` vertices. None if the points are flat."""
    simplex = [int(np.argmin(points @ _GENERIC_DIRECTION))]
    rest = points - points[simplex[0]]
    for _ in range(3):
        distances = np.linalg.norm(rest, axis=1)
        if distances.max() < _FLAT:
            return None
        simplex.append(int(np.argmax(distances)))
        direction = unit(rest[simplex[-1]])
        rest = rest - np.outer(rest @ direction, direction)
    a, b, c, d = simplex
    if np.linalg.det(points[[b, c, d]] - points[a]) > 0:
        b, c = c, b
    faces = np.array([[a, b, c], [b, a, d], [c, b, d], [a, c, d]])
    for _ in range(most - 4):
        normals = unit(area_vectors(points, faces))
        heights = points @ normals.T
        heights -= np.einsum("ij,ij->i", normals, points[faces[:, 0]])
        apex = int(heights.argmax()) // len(faces)
        if heights[apex].max() < _FLAT:
            break
        seen = heights[apex] > 1e-10
        rim = set(map(tuple, _edge_pairs(faces[seen]).tolist()))
        faces = np.vstack([faces[~seen], [(p, q, apex) for p, q in sorted(rim) if (q, p) not in rim]])
    return Convex(*compacted(points, faces))


def clip(solid: Convex, normal: Array, offset: float) -> Convex | None:
    """What lies on the near side of a plane. A box cut square stays a box."""
    heights = solid.points @ normal - offset
    if heights.max() <= 1e-9:
        return solid
    if heights.min() > -SLIVER:
        return None
    if solid.frame is not None and solid.size is not None:
        local = normal @ solid.frame[:3, :3]
        if np.abs(local).max() > 1 - 1e-9:
            axis, bounds = np.argmax(np.abs(local)), centered_box(solid.size)
            bounds[int(local[axis] > 0), axis] -= local[axis] * heights.max()
            return cuboid(bounds, solid.frame)
    a, b = _edge_pairs(solid.triangles).T
    crossing = (heights[a] < 0) & (heights[b] > 0)
    a, b = a[crossing], b[crossing]
    share = (heights[a] / (heights[a] - heights[b]))[:, None]
    return hull(
        np.vstack([solid.points[heights <= 0], solid.points[a] * (1 - share) + solid.points[b] * share])
    )


def split(solid: Convex, bounds: Array, frame: Array) -> tuple[Convex | None, list[Convex]]:
    """The piece inside a box, and the pieces outside it."""
    if penetration_depth(solid, cuboid(bounds, frame)) <= 1e-7:
        return None, [solid]
    inside, outside = solid, []
    for axis in range(3):
        for side, sign in enumerate((-1, 1)):
            normal = frame[:3, axis] * sign
            offset = normal @ frame[:3, 3] + sign * bounds[side, axis]
            if beyond := clip(inside, -normal, -offset):
                outside.append(beyond)
            if (within := clip(inside, normal, offset)) is None:
                return None, outside
            inside = within
    return inside, outside


def penetration_depth(
    a: Convex, b: Convex, transform: Array | None = None, *, above: float = -np.inf
) -> float:
    """How far `a`, moved by `transform`, must go to clear `b`; if they are apart, minus the gap.

    By separating axes, so a gap may be understated. A result under `above` is only known to be under it.
    """
    matrix = np.eye(3) if transform is None else transform[:3, :3]
    points = a.points if transform is None else apply(transform, a.points)

    def least(axes: Array) -> float:
        p, q = points @ axes.T, b.points @ axes.T
        return float(np.minimum(p.max(0) - q.min(0), q.max(0) - p.min(0)).min(initial=np.inf))

    found = least(np.vstack([a.axes @ matrix.T, b.axes]))
    if found <= above:
        return found
    crossed = np.cross((a.edges @ matrix.T)[:, None], b.edges).reshape(-1, 3)
    return min(found, least(unit(crossed[np.linalg.norm(crossed, axis=1) > 1e-6])))


def aabbs(solids: list[Convex]) -> Array:
    """Each solid's bounding box."""
    return np.array([aabb(solid.points) for solid in solids]).reshape(-1, 2, 3)


def _edge_pairs(triangles: Array) -> Array:
    return triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def _directions(vectors: Array) -> Array:
    """Unit vectors without repeats or opposites."""
    return vectors[~np.triu(np.abs(vectors @ vectors.T) > 1 - 1e-10, 1).any(0)]


def overlapping(some: list[Convex], others: list[Convex], by: float) -> Iterator[tuple[int, int]]:
    """The pairs that overlap by more than this much, or if it is negative, are nearer than that."""
    for i, j in np.argwhere(overlap_matrix(aabbs(some), aabbs(others), by)):
        if penetration_depth(some[i], others[j], above=by) > by:
            yield i, j


def closest_point(solids: list[Convex], point: Array) -> Array:
    """The place on their surfaces that is nearest to a point."""
    corners = np.vstack([solid.points[solid.triangles] for solid in solids])
    normals = np.vstack([solid.face_normals for solid in solids])
    feet = point - normals * ((point - corners[:, 0]) * normals).sum(1, keepdims=True)
    edges, offsets = np.roll(corners, -1, 1) - corners, feet[:, None] - corners
    within = (np.einsum("nki,ni->nk", np.cross(edges, offsets), normals) >= 0).all(1)
    shares = ((offsets * edges).sum(2) / (edges**2).sum(2)).clip(0, 1)
    options = np.vstack([feet[within], *(corners + shares[..., None] * edges)])
    return options[np.argmin(np.linalg.norm(options - point, axis=1))]


def closest_points(a: Convex, b: Convex) -> tuple[Array, Array]:
    """A point on each of two solids, as near to each other as a few projections find."""
    start = a.points.mean(0)
    for _ in range(_CLOSEST_POINT_STEPS):
        end = closest_point([b], start)
        start = closest_point([a], end)
    return start, end
