"""Meshes from grids of points, and what can be asked of or done to any mesh."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array, cross, dot, rolled
from ..geometry.connectivity import connected_components
from ..geometry.transforms import unit
from .model import Geometry, Placements
from .paths import arc_lengths


def grid_mesh(
    points: ArrayLike,
    *,
    tube: bool = False,
    loop: bool = False,
    caps: bool = False,
    uvs: Array | None = None,
    tints: ArrayLike | None = None,
) -> Geometry:
    """Quads over points of [row, column, 3], or over many such grids at once: [..., row, column, 3].

    `tube` joins each row's ends into a ring, `loop` joins the last row to the first, and `caps` closes a
    tube's ends. Faces point along column direction × row direction: outward, if the rings run
    counter-clockwise about the direction in which they follow each other.

    UVs are mean metres, U from row to row and V along a row, unless `uvs` gives them for each point (with one
    more column for a tube, and one more row for a loop). `tints` broadcasts to the points.
    """
    given = np.asarray(points, np.float32)
    rows, columns = given.shape[-3:-1]
    p = given.reshape(-1, rows, columns, 3)
    row, column = np.arange(rows + loop) % rows, np.arange(columns + tube) % columns
    numbers = (row[:, None] * columns + column).ravel()
    slots = np.arange(len(numbers)).reshape(len(row), len(column))
    quads = np.stack([slots[:-1, :-1], slots[:-1, 1:], slots[1:, 1:], slots[1:, :-1]], -1).ravel()
    if uvs is None:
        whole = p[:, row][:, :, column]
        u, v = arc_lengths(whole.swapaxes(1, 2)).mean(1), arc_lengths(whole).mean(1)
        uvs = np.stack(np.broadcast_arrays(u[..., None], v[:, None]), -1)
    else:
        uvs = np.broadcast_to(uvs, (*given.shape[:-3], *slots.shape, 2))
    corners, sizes = numbers[quads], np.full(len(quads) // 4, 4)
    corner_uvs = uvs.reshape(len(p), -1, 2).take(quads, axis=1)
    if caps:
        ends = np.concatenate([np.arange(columns)[::-1], (rows - 1) * columns + np.arange(columns)])
        corners, sizes = np.concatenate([corners, ends]), np.append(sizes, [columns, columns])
        flat = _cap_uvs(p.reshape(len(p), -1, 3).take(ends, axis=1).reshape(-1, columns, 3))
        corner_uvs = np.concatenate([corner_uvs, flat.reshape(len(p), -1, 2)], axis=1)
    return Geometry(
        p.reshape(-1, 3),
        (corners + rows * columns * np.arange(len(p))[:, None]).ravel().astype(np.int32),
        np.tile(sizes, len(p)).astype(np.int32),
        corner_uvs.reshape(-1, 2).astype(np.float32),
        None if tints is None else np.broadcast_to(np.asarray(tints, np.float32), given.shape).reshape(-1, 3),
    )


def _cap_uvs(rings: Array) -> Array:
    spokes = rings - rings.mean(1, keepdims=True)
    x = unit(spokes[:, 0])
    y = cross(unit(cross(spokes, rolled(spokes, -1, 1)).sum(1)), x)
    return spokes @ np.stack([x, y], -1)


def following_corners(geometry: Geometry) -> Array:
    """For each corner, the number of the next corner of its face."""
    following, ends = np.arange(1, len(geometry.corners) + 1), np.cumsum(geometry.face_sizes)
    following[ends - 1] = ends - geometry.face_sizes
    return following


def face_areas(geometry: Geometry) -> Array:
    """Each face's normal, as long as its area."""
    starts = np.cumsum(geometry.face_sizes) - geometry.face_sizes
    p = geometry.vertices.astype(float).take(geometry.corners, axis=0)
    p -= np.repeat(p.take(starts, axis=0), geometry.face_sizes, axis=0)
    return np.add.reduceat(cross(p, p.take(following_corners(geometry), axis=0)), starts) / 2


def vertex_normals(geometry: Geometry) -> Array:
    normals = np.repeat(unit(face_areas(geometry)), geometry.face_sizes, axis=0)
    sums = [np.bincount(geometry.corners, axis, len(geometry.vertices)) for axis in normals.T]
    return unit(np.column_stack(sums))


def volume(geometry: Geometry) -> float:
    """Of a closed mesh. It is negative if the faces point inward."""
    firsts = geometry.corners[np.cumsum(geometry.face_sizes) - geometry.face_sizes]
    return float(dot(face_areas(geometry), geometry.vertices[firsts] - geometry.vertices.mean(0)).sum() / 3)


def flipped(geometry: Geometry) -> Geometry:
    """With every face wound the other way."""
    return replace(
        geometry,
        corners=geometry.corners[::-1].copy(),
        face_sizes=geometry.face_sizes[::-1].copy(),
        uvs=None if geometry.uvs is None else geometry.uvs[::-1].copy(),
    )


def outward(geometry: Geometry) -> Geometry:
    """A consistently wound mesh, turned right side out."""
    return flipped(geometry) if volume(geometry) < 0 else geometry


def welded(geometry: Geometry) -> Geometry:
    """With each edge of no length collapsed, as at a pole, and without the faces that this leaves empty."""
    corners, following = geometry.corners, following_corners(geometry)
    points = geometry.vertices.take(corners, axis=0)
    same = points == points.take(following, axis=0)
    short = same[:, 0] & same[:, 1] & same[:, 2]
    if not short.any():
        return geometry
    labels = connected_components(len(geometry.vertices), corners[short], corners[following][short])
    faces = np.repeat(np.arange(len(geometry.face_sizes)), geometry.face_sizes)
    sizes = np.bincount(faces, ~short).astype(np.int32)
    kept = ~short & (sizes[faces] > 2)
    _, first, numbers = np.unique(labels[corners[kept]], return_index=True, return_inverse=True)
    used = corners[kept][first]
    return Geometry(
        geometry.vertices[used],
        numbers.astype(np.int32),
        sizes[sizes > 2],
        None if geometry.uvs is None else geometry.uvs[kept],
        None if geometry.tints is None else geometry.tints[used],
    )


def box_mapped(geometry: Geometry, grain: int | None = None) -> Geometry:
    """With each face's UVs projected along its nearest axis. U follows the axis `grain`, or the longest."""
    order = np.argsort(-np.ptp(geometry.vertices, axis=0), kind="stable").tolist()
    order.sort(key=lambda axis: axis != grain)
    planes = np.array([[axis for axis in order if axis != normal] for normal in range(3)])
    axes = np.repeat(planes[np.abs(face_areas(geometry)).argmax(1)], geometry.face_sizes, axis=0)
    return replace(geometry, uvs=geometry.vertices[geometry.corners[:, None], axes])


def realized(geometry: Geometry, copies: Placements) -> Geometry:
    """One mesh of all the copies."""
    matrices, count = copies.matrices, len(geometry.vertices)
    vertices = geometry.vertices @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]
    tints = None if geometry.tints is None else np.tile(geometry.tints, (len(matrices), 1))
    if copies.tints is not None:
        tints = np.repeat(copies.tints, count, axis=0) * (1 if tints is None else tints)
    return Geometry(
        vertices.reshape(-1, 3).astype(np.float32),
        (geometry.corners + count * np.arange(len(matrices))[:, None]).ravel().astype(np.int32),
        np.tile(geometry.face_sizes, len(matrices)),
        None if geometry.uvs is None else np.tile(geometry.uvs, (len(matrices), 1)),
        tints,
    )
