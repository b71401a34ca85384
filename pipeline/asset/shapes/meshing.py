"""From polygons to shaded triangles with UVs."""

import itertools
from dataclasses import replace

import numpy as np

from ...geometry.convex import area_vectors
from ...geometry.surfaces import Surface
from ...geometry.transforms import Array, grown, rigid, span, unit
from ..parts.model import Visual
from .materials import Material

_HAIR = 5e-5
_SAME = 1e-4  # points closer than this may count as one
_SHARP = np.cos(np.radians(50))


def triangulated(surface: Surface) -> Array:
    """A quad's two triangles stay next to each other, so that it can be rejoined."""
    triangles = []
    for face in surface.faces:
        if len(face) > 4 or (len(face) == 4 and len(surface.faces) == 6):
            triangles += _clip_ears(surface.vertices, face)
        else:
            triangles += [[face[0], face[k], face[k + 1]] for k in range(1, len(face) - 1)]
    return np.array(triangles).reshape(-1, 3)


def shaded(points: Array, triangles: Array, material: Material, normals: Array | None = None) -> Visual:
    """Smooth shading that keeps sharp edges, and UVs in metres projected along each face's main axis."""
    areas = area_vectors(points, triangles)
    real = np.linalg.norm(areas, axis=1) > 1e-14
    triangles, areas = triangles[real], areas[real]
    normals = _corner_normals(triangles, areas) if normals is None else normals[real]
    planes = np.array([[1, 2], [0, 2], [1, 0]])[np.argmax(np.abs(areas).round(12), axis=1)]
    uvs = np.take_along_axis(points[triangles], planes[:, None], axis=2)
    used, renumbered = np.unique(triangles, return_inverse=True)
    return Visual(points[used], renumbered.reshape(-1, 3), normals, uvs, material)


def merged(visuals: list[Visual]) -> list[Visual]:
    """One visual for each material."""
    groups: dict[Material, list[Visual]] = {}
    for visual in visuals:
        if len(visual.triangles):
            groups.setdefault(visual.material, []).append(visual)
    return [joined(group) for group in groups.values()]


def joined(visuals: list[Visual]) -> Visual:
    """All the triangles, with the first visual's material."""
    starts = np.cumsum([0, *(len(visual.points) for visual in visuals)])
    return Visual(
        np.vstack([visual.points for visual in visuals]),
        np.vstack([visual.triangles + start for visual, start in zip(visuals, starts, strict=False)]),
        np.vstack([visual.normals for visual in visuals]),
        np.vstack([visual.uvs for visual in visuals]),
        visuals[0].material,
    )


def set_apart(visual: Visual, others: list[Visual]) -> Visual:
    """The visual, moved by a fraction of a millimetre if any of its triangles lies on one of the others'."""
    middles = visual.points[visual.triangles].mean(1)
    low, high = grown(span(visual.points), 8 * _SAME)
    near = [one for one in others if (one.points.min(0) < high).all() and (one.points.max(0) > low).all()]
    theirs = np.vstack([np.zeros((0, 3)), *(one.points[one.triangles].mean(1) for one in near)])
    theirs = theirs[((theirs > low) & (theirs < high)).all(1)]
    keys = np.array([1, 1 << 21, 1 << 42])
    neighbours = np.array(list(itertools.product((-1, 0, 1), repeat=3))) @ keys
    taken = np.floor(theirs / _SAME).astype(np.int64) @ keys + neighbours[:, None]
    outward = np.where(middles.mean(0) < 0, -1, 1)
    for steps in [(0, 0, 0), *itertools.product((1, -1, 2, -2), repeat=3)]:
        offset = 2.1 * _SAME * outward * steps
        if not np.isin(np.floor((middles + offset) / _SAME).astype(np.int64) @ keys, taken).any():
            break
    return visual.moved(rigid(offset=offset))


def with_volume(visual: Visual) -> Visual:
    """Give a flat visual a back, a hair behind it: MuJoCo refuses a mesh that has no volume."""
    normal = unit(area_vectors(visual.points, visual.triangles[:1])[0])
    heights = visual.points @ normal
    if np.ptp(heights) > _HAIR / 2:
        return visual
    mirror = rigid(np.eye(3) - 2 * np.outer(normal, normal), normal * (2 * heights[0] - _HAIR))
    return joined([visual, visual.moved(mirror)])


def surface_samples(visual: Visual, spacing: float) -> Array:
    """The vertices, and enough points on the faces that no cell of this size is missed by much."""
    areas = np.linalg.norm(area_vectors(visual.points, visual.triangles), axis=1)
    count = int(min(16 * areas.sum() / spacing**2, 200_000))
    picked = np.searchsorted(np.cumsum(areas), (np.arange(count) + 0.5) / max(count, 1) * areas.sum())
    # A low-discrepancy sequence covers evenly, and is the same on every run and NumPy version.
    u, v = (np.arange(count) * np.array([[0.7548776662466927], [0.5698402909980532]])) % 1
    weights = np.where((u + v > 1)[:, None], np.c_[u + v - 1, 1 - u, 1 - v], np.c_[1 - u - v, u, v])
    return np.vstack(
        [visual.points, np.einsum("nc,nci->ni", weights, visual.points[visual.triangles[picked]])]
    )


def _corner_normals(triangles: Array, areas: Array) -> Array:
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


def _clip_ears(vertices: Array, face: list[int]) -> list[list[int]]:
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
    while (corners[a] != corners[b]).any():
        lowest = np.minimum(corners[a], corners[b])
        np.minimum.at(corners, np.r_[a, b], np.r_[lowest, lowest])
        corners = corners[corners]
    fans, renumbered = np.unique(corners, return_inverse=True)
    return points[start[fans]], renumbered.reshape(-1, 3)


def welded(visual: Visual) -> Visual:
    """Join vertices that coincide, and drop the triangles that have no area. Shading and UVs stay."""
    points, renumbered = np.unique(visual.points.astype(np.float32), axis=0, return_inverse=True)
    triangles = renumbered.ravel()[visual.triangles]
    real = np.linalg.norm(area_vectors(points.astype(float), triangles), axis=1) > 0
    return only(replace(visual, points=points.astype(float), triangles=triangles), real)


def only(visual: Visual, chosen: Array) -> Visual:
    used, triangles = np.unique(visual.triangles[chosen], return_inverse=True)
    return Visual(
        visual.points[used],
        triangles.reshape(-1, 3),
        visual.normals[chosen],
        visual.uvs[chosen],
        visual.material,
    )
