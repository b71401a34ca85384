"""Splitting a mesh's long edges, without changing its shape or opening cracks."""

import numpy as np

from ..geometry.arrays import Array, cross, dot, rolled
from ..geometry.meshes import clip_ears
from .meshing import face_areas, following_corners
from .model import Geometry

_MAX_PASSES = 14
# For each count of sides: which edges are split, and the faces that result. Of a face with n sides, 0 to n-1
# are the corners, n to 2n-1 the middles of the edges that leave them, and 2n is the centre.
_SPLITS: dict[int, dict[tuple[int, ...], list[tuple[int, ...]]]] = {
    3: {
        (): [(0, 1, 2)],
        (0,): [(0, 3, 2), (3, 1, 2)],
        (0, 1): [(3, 1, 4), (0, 3, 4, 2)],
        (0, 1, 2): [(0, 3, 5), (3, 1, 4), (4, 2, 5), (3, 4, 5)],
    },
    4: {
        (): [(0, 1, 2, 3)],
        (0,): [(0, 4, 3), (4, 1, 2, 3)],
        (0, 1): [(4, 1, 5, 8), (0, 4, 8, 3), (8, 5, 2, 3)],
        (0, 2): [(0, 4, 6, 3), (4, 1, 2, 6)],
        (0, 1, 2): [(0, 4, 6, 3), (4, 1, 5), (4, 5, 2, 6)],
        (0, 1, 2, 3): [(0, 4, 8, 7), (4, 1, 5, 8), (8, 5, 2, 6), (7, 8, 6, 3)],
    },
}


def refined(geometry: Geometry, edge: float, max_faces: int) -> Geometry:
    """With no edge longer than `edge`, as far as `max_faces` allows."""
    if _edge_lengths(geometry).max() <= edge:
        return geometry
    geometry = simple_faces(geometry)
    for _ in range(_MAX_PASSES):
        long = _edge_lengths(geometry) > edge
        if not long.any() or len(geometry.face_sizes) + long.sum() > max_faces:
            break
        geometry = _split(geometry, long)
    return geometry


def _edge_lengths(geometry: Geometry) -> Array:
    """Of the edge that leaves each corner."""
    ends = geometry.vertices.take(geometry.corners, axis=0)
    x, y, z = (ends - ends.take(following_corners(geometry), axis=0)).T
    return np.sqrt(x * x + y * y + z * z)


def simple_faces(geometry: Geometry) -> Geometry:
    """Only triangles and convex quads: other faces are triangulated."""
    sizes, following = geometry.face_sizes, following_corners(geometry)
    starts = np.cumsum(sizes) - sizes
    points = geometry.vertices[geometry.corners].astype(float)
    edges = points[following] - points
    turns = dot(cross(edges, edges[following]), np.repeat(face_areas(geometry), sizes, axis=0))
    clipped = (sizes > 4) | ((sizes == 4) & (np.minimum.reduceat(turns, starts) < 0))
    if not clipped.any():
        return geometry
    triangles = [
        triangle
        for start, size in zip(starts[clipped].tolist(), sizes[clipped].tolist(), strict=True)
        for triangle in clip_ears(points, list(range(start, start + size)))
    ]
    order = np.r_[np.flatnonzero(~np.repeat(clipped, sizes)), np.ravel(triangles)]
    return Geometry(
        geometry.vertices,
        geometry.corners[order],
        np.r_[sizes[~clipped], np.full(len(triangles), 3)].astype(np.int32),
        None if geometry.uvs is None else geometry.uvs[order],
        geometry.tints,
    )


def _split(geometry: Geometry, long: Array) -> Geometry:
    """`long` marks the corners whose edges are halved."""
    corners, sizes, count = geometry.corners, geometry.face_sizes, len(geometry.vertices)
    starts, ends = corners[long].astype(np.int64), corners[following_corners(geometry)[long]]
    keys, numbers = np.unique(
        np.minimum(starts, ends) * count + np.maximum(starts, ends), return_inverse=True
    )
    middles = np.zeros(len(corners), int)
    middles[long] = count + numbers
    values = geometry.vertices if geometry.tints is None else np.c_[geometry.vertices, geometry.tints]
    blocks = [values, (values[keys // count] + values[keys % count]) / 2]
    uvs = np.zeros((len(corners), 2)) if geometry.uvs is None else geometry.uvs
    faces, face_uvs = [], []
    for sides, splits in _SPLITS.items():
        rows = (np.cumsum(sizes) - sizes)[sizes == sides, None] + np.arange(sides)
        codes = long[rows] @ (1 << np.arange(sides))
        rules = {
            sum(1 << (k + turn) % sides for k in edges): (turn, pieces)
            for edges, pieces in splits.items()
            for turn in reversed(range(sides))
        }
        for code in np.unique(codes).tolist():
            turn, pieces = rules[code]
            own = rolled(rows[codes == code], -turn, axis=1)
            centres = sum(map(len, blocks)) + np.arange(len(own))
            if any(2 * sides in piece for piece in pieces):
                blocks.append(values[corners[own]].mean(1))
            indices, uv = np.column_stack([corners[own], middles[own], centres]), uvs.take(own, axis=0)
            uv = np.concatenate([uv, (uv + rolled(uv, -1, 1)) / 2, uv.mean(1, keepdims=True)], axis=1)
            faces += [indices[:, piece] for piece in pieces]
            face_uvs += [uv.take(piece, axis=1).reshape(-1, 2) for piece in pieces]
    values = np.vstack(blocks)
    mesh = Geometry.from_faces(values[:, :3], *faces)
    return Geometry(
        mesh.vertices,
        mesh.corners,
        mesh.face_sizes,
        None if geometry.uvs is None else np.vstack(face_uvs),
        None if geometry.tints is None else values[:, 3:],
    )
