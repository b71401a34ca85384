"""Triangle meshes, each as an array of points and an array of index triples."""

import numpy as np

from .arrays import Array
from .connectivity import connected_components
from .surfaces import Surface
from .transforms import unit

_LEAST_AREA = 1e-14  # m²
_SHARP = np.cos(np.radians(50))  # faces that meet at a larger angle are shaded apart
_SAMPLES_PER_CELL = 16  # on a face as large as a cell's side
_MAX_SAMPLES = 200_000
_R2_STEPS = np.array([[0.7548776662466927], [0.5698402909980532]])  # of the R2 low-discrepancy sequence
_BOX_FACES = 6  # an extruded quadrilateral has as many, and its caps may be concave


def area_vectors(points: Array, triangles: Array) -> Array:
    """Each triangle's normal, as long as its area."""
    a, b, c = points.take(triangles.T, 0)
    return np.cross(b - a, c - a) / 2


def triangle_areas(points: Array, triangles: Array) -> Array:
    return np.linalg.norm(area_vectors(points, triangles), axis=1)


def has_area(points: Array, triangles: Array) -> Array:
    """Which triangles are not degenerate."""
    return triangle_areas(points, triangles) > _LEAST_AREA


def compacted(points: Array, triangles: Array) -> tuple[Array, Array]:
    """The mesh without the points that no triangle uses."""
    used, renumbered = np.unique(triangles, return_inverse=True)
    return points[used], renumbered.reshape(-1, 3)


def moments(points: Array, triangles: Array) -> tuple[float, Array, Array]:
    """The integrals of 1, x and x·xᵀ over a closed mesh."""
    corners = points[triangles]
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(1)
    second = np.einsum("t,tci,tcj->ij", volumes, corners, corners) + (sums.T * volumes) @ sums
    return float(volumes.sum()), volumes @ sums / 4, second / 20


def triangulated(surface: Surface) -> Array:
    """A quad's two triangles stay next to each other, so that it can be rejoined."""
    triangles = []
    for face in surface.faces:
        if len(face) > 4 or (len(face) == 4 and len(surface.faces) == _BOX_FACES):
            triangles += clip_ears(surface.vertices, face)
        else:
            triangles += [[face[0], face[k], face[k + 1]] for k in range(1, len(face) - 1)]
    return np.array(triangles).reshape(-1, 3)


def clip_ears(vertices: Array, face: list[int]) -> list[list[int]]:
    """Triangulate a polygon that may be concave, by ear clipping."""
    ring, triangles = list(face), []
    normal = np.cross(vertices[ring], vertices[np.roll(ring, -1)]).sum(0)
    while len(ring) > 3:
        p = vertices[ring]
        turns = np.cross(p - np.roll(p, 1, 0), np.roll(p, -1, 0) - p) @ normal
        reflex = p[turns <= 0]
        ear = 1  # an outline that crosses itself may have no ear
        for index in np.flatnonzero(turns > 0):
            corners = p[[index - 1, index, (index + 1) % len(ring)]]
            sides = np.cross(np.roll(corners, -1, 0) - corners, reflex[:, None] - corners) @ normal
            if not ((sides >= 0).all(1) & ((sides > 0).sum(1) >= 2)).any():
                ear = int(index)
                break
        triangles.append([ring[ear - 1], ring[ear], ring[(ear + 1) % len(ring)]])
        del ring[ear]
    return [*triangles, ring]


def corner_normals(triangles: Array, areas: Array) -> Array:
    """Area-weighted smooth normals for each triangle's corners, given `area_vectors`. Sharp edges stay."""
    order = np.argsort(triangles.ravel(), kind="stable")
    vertex, weights = triangles.ravel()[order], areas[order // 3]
    flat, total = unit(weights), weights.copy()
    # Corners at one vertex are now neighbours, so each shift pairs up more of them.
    for shift in range(1, int(np.bincount(vertex).max(initial=0))):
        a = np.flatnonzero(vertex[:-shift] == vertex[shift:])
        a = a[(flat[a] * flat[a + shift]).sum(1) > _SHARP]
        total[a] += weights[a + shift]
        total[a + shift] += weights[a]
    return unit(total)[np.argsort(order)].reshape(-1, 3, 3)


def surface_samples(vertices: Array, triangles: Array, spacing: float) -> Array:
    """The vertices, and enough points on the faces that no cell of this size is missed by much."""
    areas = triangle_areas(vertices, triangles)
    count = int(min(_SAMPLES_PER_CELL * areas.sum() / spacing**2, _MAX_SAMPLES))
    picked = np.searchsorted(np.cumsum(areas), (np.arange(count) + 0.5) / max(count, 1) * areas.sum())
    # A low-discrepancy sequence covers evenly, and is the same on every run and NumPy version.
    u, v = (np.arange(count) * _R2_STEPS) % 1
    weights = np.where((u + v > 1)[:, None], np.c_[u + v - 1, 1 - u, 1 - v], np.c_[1 - u - v, u, v])
    return np.vstack([vertices, np.einsum("nc,nci->ni", weights, vertices[triangles[picked]])])


def split_fans(points: Array, triangles: Array) -> tuple[Array, Array]:
    """Give each fan of triangles around a vertex its own copy of it.

    Taking one material's faces out of a mesh leaves pinches, which validators call non-manifold.
    """
    corners = np.arange(triangles.size)
    following = np.roll(corners.reshape(-1, 3), -1, axis=1).ravel()
    start = triangles.ravel().astype(np.int64)
    end = start[following]
    edges = np.minimum(start, end) * len(points) + np.maximum(start, end)
    _, edge, uses = np.unique(edges, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(uses[edge] == 2)
    pairs = shared[np.argsort(edge[shared], kind="stable")].reshape(-1, 2)
    one, other = pairs[start[pairs[:, 0]] == end[pairs[:, 1]]].T
    a, b = np.r_[one, other], np.r_[following[other], following[one]]
    fans = connected_components(len(corners), a, b).astype(np.intp)
    first_corners = np.unique(fans, return_index=True)[1]
    return points[start[first_corners]], fans.reshape(-1, 3)


def concatenated(pieces: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Several meshes as one."""
    points, faces, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
    for vertices, corners in pieces:
        points.append(vertices)
        faces.append(corners + count)
        count += len(vertices)
    return np.vstack(points), np.vstack(faces)
