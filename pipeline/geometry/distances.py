"""How near points and surfaces come to a surface, which is a list of triangles' corners."""

import numpy as np

from .arrays import Array, cell_hashes, cross, dot, in_sorted
from .boxes import triangle_boxes
from .bvh import BVH
from .transforms import unit

_PROBES = 24  # points that stand for a whole mesh
_NEAREST_BOXES = 64  # triangles that are measured for each point
_ENCLOSED = 1.8 * np.pi  # half the solid angle of nine tenths of a sphere
_CHUNK = 2_000  # pairs at a time


def to_triangles(points: Array, corners: Array) -> Array:
    """From each point to its own triangle."""
    normal = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    over, nearest = np.ones(len(points), bool), np.full(len(points), np.inf)
    for k in range(3):
        edge, offset = corners[:, k] - corners[:, k - 1], points - corners[:, k - 1]
        over &= dot(cross(edge, offset), normal) > 0
        rest = offset - edge * np.clip(dot(offset, edge) / (dot(edge, edge) + 1e-300), 0, 1)[:, None]
        nearest = np.minimum(nearest, dot(rest, rest))
    return np.where(over, np.abs(dot(points - corners[:, 0], unit(normal))), np.sqrt(nearest))


def to_surface(points: Array, corners: Array) -> Array:
    """For a few points. Of the triangles, only those whose boxes are nearest are measured."""
    low, high = triangle_boxes(corners)
    found, most = [], min(_NEAREST_BOXES, len(corners))
    for point in points:
        beyond = np.maximum(np.maximum(low - point, point - high), 0)
        nearest = np.argpartition(dot(beyond, beyond), most - 1)[:most]
        found.append(to_triangles(np.tile(point, (most, 1)), corners[nearest]).min())
    return np.array(found)


def encloses(corners: Array, point: Array) -> bool:
    """By the solid angle that the surface fills, so that a small hole does not matter."""
    a, b, c = unit(corners - point).transpose(1, 0, 2)
    return bool(abs(np.arctan2(dot(a, cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a)).sum()) > _ENCLOSED)


def probe_points(points: Array) -> Array:
    """A few of the points: the extremes along each axis, and some from all over."""
    spaced = np.linspace(0, len(points) - 1, _PROBES - 6).astype(int)
    return points[np.unique(np.r_[points.argmin(0), points.argmax(0), spaced])]


def has_neighbour(points: Array, others: Array, tolerance: float) -> Array:
    """Points that have one of the others within the tolerance. It is quick, and may miss some."""
    return in_sorted(cell_hashes(points, tolerance / 2), np.sort(cell_hashes(others, tolerance / 2)))


def far_from_surface(points: Array, corners: Array, tolerance: float) -> tuple[int, float]:
    """How many points are farther than the tolerance from the surface, and about how far the farthest is."""
    if not len(points):
        return 0, 0.0
    origin = points.mean(0)  # The trees are in single precision.
    points, corners, distances = points - origin, corners - origin, np.full(len(points), np.inf)
    for i, j in BVH(points, points).pairs(BVH(*triangle_boxes(corners)), tolerance):
        undecided = distances[i] > tolerance
        i, j = i[undecided], j[undecided]
        np.minimum.at(distances, i, to_triangles(points[i], corners[j]))
    far = points[distances > tolerance]
    if not len(far):
        return 0, float(distances.max())
    return len(far), max(float(to_surface(probe_points(far), corners).max()), tolerance * 1.001)


def any_pair_within(a: Array, b: Array, gap: float) -> bool:
    """Whether in any of these pairs the triangles come within the gap, by separating axes."""
    for start in range(0, len(a), _CHUNK):
        p, q = a[start : start + _CHUNK], b[start : start + _CHUNK]
        ours, theirs = p - np.roll(p, 1, 1), q - np.roll(q, 1, 1)
        normals = [np.cross(edges[:, :1], edges[:, 1:2]) for edges in (ours, theirs)]
        skew = np.cross(ours[:, :, None], theirs[:, None]).reshape(-1, 9, 3)
        axes = unit(np.hstack([*normals, skew, np.cross(ours, normals[0]), np.cross(theirs, normals[1])]))
        p, q = p @ axes.transpose(0, 2, 1), q @ axes.transpose(0, 2, 1)
        if (np.maximum(p.min(1) - q.max(1), q.min(1) - p.max(1)).max(1) <= gap).any():
            return True
    return False
