"""UVs for a surface: its faces in flat charts, packed into one image at one scale.

A chart is a connected set of faces that point about the same way, projected onto their mean plane, so a flat
face is not distorted at all. The charts that the camera does not see are stacked on one spare tile.
"""

from dataclasses import dataclass

import numpy as np

from ...checks.mesh import MeshArrays
from ...geometry.arrays import Array
from ...geometry.connectivity import connected_components
from ...geometry.meshes import area_vectors
from ...geometry.transforms import SIGNED_AXES, rigid, unit
from .surfaces import SeenSurface, pixel_size, towards_camera

TEXELS_PER_PIXEL = 1.2
"""More than one, since the target's pixels are resampled twice."""
MOST_TEXELS = 1600**2
LONGEST_SIDE = 2400
PADDING = 3
"""Texels around each chart."""
LARGEST_SPARE = 320
"""Texels. A larger chart that is not seen is shrunk to fit the spare tile."""
MOST_CHARTS = 3000
"""A mesh with more is foliage, pile or gravel."""
MIN_CHART_COSINE = 0.45
"""Between a face's normal and its chart's direction."""
MIN_SIGHT_COSINE = 0.25
SEEN_MARGIN = 0.12
"""Around the seen part of an image that repeats, as a share of that part."""
ENDLESS = 6.0
"""A flat surface that is this many times as large as its seen part gets an image that repeats."""
_SMOOTHING_ROUNDS = 3


@dataclass
class Layout:
    corners: Array
    """The face corners of the mesh that belong to the surface."""
    uvs: Array
    size: tuple[int, int]
    spare: int = 0
    """The side of the spare tile, which is at the origin of the UVs."""
    repeats: bool = False
    plane: Array | None = None
    """If there are no UVs: the matrix from the image's unit square to the world."""


def unwrap(mesh: MeshArrays, axes: Array, triangles: Array, surface: SeenSurface) -> Layout | None:
    """`mesh` is in the world, `axes` are its object's, and `triangles` says which are the surface's."""
    corners = mesh.triangle_corners[triangles]
    vertices = mesh.corner_vertices[corners]
    faces = np.unique(mesh.triangle_faces[triangles], return_inverse=True)[1]
    areas = _sums(faces, area_vectors(mesh.vertices, vertices))
    charts = _charts(vertices, faces, areas, axes)
    if charts.max() >= MOST_CHARTS:
        return None
    bases = _bases(unit(_sums(charts, areas)), axes)
    used, first = np.unique(corners.ravel(), return_index=True)
    chart, points = charts[faces][first // 3], mesh.vertices[mesh.corner_vertices[used]]
    local = np.einsum("nij,nj->ni", bases[chart], points)
    low, high = np.full((len(bases), 3), np.inf), np.full((len(bases), 3), -np.inf)
    np.minimum.at(low, chart, local)
    np.maximum.at(high, chart, local)

    hits, extents = _hits(surface, bases, low, high), (high - low)[:, :2]
    if not hits.any():
        return None
    main = bases[hits.argmax()]
    if (
        surface.is_planar
        and extents[hits.argmax()].prod() > ENDLESS * np.ptp(surface.points @ main[:2].T, axis=0).prod()
    ):
        corner, extent, size = _around_seen(surface, main)
        return Layout(used, (points @ main[:2].T - corner) / extent, size, repeats=True)
    offsets, scales, size, spare = _pack(extents, hits > 0, _density(surface, extents[hits > 0]))
    texels = offsets[chart] + (local - low[chart])[:, :2] * scales[chart, None]
    return Layout(used, texels / size, size, spare)


def _sums(groups: Array, vectors: Array) -> Array:
    return np.column_stack([np.bincount(groups, column) for column in vectors.T])


def _charts(vertices: Array, faces: Array, areas: Array, axes: Array) -> Array:
    """For each face, the number of its chart. Normals are smoothed first, so that a rough shape has few."""
    directions, normals = SIGNED_AXES @ axes, unit(areas)
    ends, owners, smooth = vertices.ravel(), np.repeat(faces, 3), areas
    for _ in range(_SMOOTHING_ROUNDS):
        smooth = _sums(owners, _sums(ends, smooth[owners])[ends])
    own, general = (normals @ directions.T).argmax(axis=1), (smooth @ directions.T).argmax(axis=1)
    sides = np.where((normals * directions[general]).sum(axis=1) > MIN_CHART_COSINE, general, own)
    # Faces are joined through the vertices that they share with others of their side.
    joints = np.unique(ends.astype(np.int64) * len(directions) + sides[owners], return_inverse=True)[1]
    count = len(areas)
    return connected_components(count + joints.max() + 1, owners, count + joints)[:count]


def _bases(normals: Array, axes: Array) -> Array:
    """For each chart, the rows right, up and out. Up is the object's Z, or on its top its Y."""
    normals = np.where(normals.any(axis=1, keepdims=True), normals, axes[2])
    up = np.where(np.abs(normals @ axes[2])[:, None] < 0.8, axes[2], axes[1])
    right = unit(np.cross(up, normals))
    return np.stack([right, np.cross(normals, right), normals], axis=1)


def _hits(surface: SeenSurface, bases: Array, low: Array, high: Array) -> Array:
    """For each chart, how many of the surface's seen points may lie on it."""
    local = (bases.reshape(-1, 3) @ surface.points.T).reshape(len(bases), 3, -1)
    # A modifier such as Subdivision moves the surface away from its faces.
    slack = 2 * _pixel(surface) + 0.03 * np.linalg.norm(high - low, axis=1)[:, None, None]
    inside = ((local > low[..., None] - slack) & (local < high[..., None] + slack)).all(axis=1)
    facing = bases[:, 2] @ unit(surface.samples(surface.frame.normal)).T
    front, back = inside & (facing > MIN_CHART_COSINE), inside & (facing < -MIN_CHART_COSINE)
    # The underside of a thin slab is within the slack too, but it is much further from the points.
    gaps = np.maximum(low[:, 2:] - local[:, 2], local[:, 2] - high[:, 2:]).clip(0)
    back &= gaps <= 2 * np.where(front, gaps, np.inf).min(axis=0) + _pixel(surface)
    hits, flipped = front.sum(axis=1), back.sum(axis=1)
    # A mesh may be inside out, or a sheet may be seen from behind.
    return np.asarray(hits if hits.sum() >= 0.7 * len(surface.points) > flipped.sum() else hits + flipped)


def planar_layout(surface: SeenSurface, axes: Array) -> Layout | None:
    """For pile, paving and other things that cover a plane with too many pieces to unwrap."""
    center, normal = surface.plane
    if not surface.is_planar or not surface.is_large:
        return None
    basis = _bases(normal[None], axes)[0]
    low, extent, size = _around_seen(surface, basis)
    plane = rigid(basis.T * (*extent, 1), basis.T @ (*low, center @ normal))
    # Pieces that stand out of the plane take the colours that the camera sees behind them.
    sight = towards_camera(surface.frame, center)
    plane[:3, 2] = sight if sight @ normal > MIN_SIGHT_COSINE else normal
    return Layout(np.zeros(0, int), np.zeros((0, 2)), size, repeats=True, plane=plane)


def _around_seen(surface: SeenSurface, basis: Array) -> tuple[Array, Array, tuple[int, int]]:
    """The corner and extent, along a chart's axes, of an image around the seen part, and its size."""
    low, high = np.quantile(surface.points @ basis[:2].T, [0.005, 0.995], axis=0)
    low, extent = low - SEEN_MARGIN * (high - low), (1 + 2 * SEEN_MARGIN) * (high - low) + 1e-9
    width, height = np.maximum(extent * _density(surface, extent[None]), 8).astype(int).tolist()
    return low, extent, (width, height)


def _pixel(surface: SeenSurface) -> float:
    """The length that a pixel spans on the nearer part of a surface."""
    return float(np.quantile(pixel_size(surface.frame, surface.points), 0.2))


def _density(surface: SeenSurface, extents: Array) -> float:
    """Texels for each unit of length, for charts of these extents."""
    by_area = (MOST_TEXELS / (extents.prod(axis=1).sum() + 1e-18)) ** 0.5
    return float(min(TEXELS_PER_PIXEL / _pixel(surface), by_area, LONGEST_SIDE / (extents.max() + 1e-9)))


def _pack(extents: Array, seen: Array, density: float) -> tuple[Array, Array, tuple[int, int], int]:
    """In shelves. Each chart's corner and scale in texels, the image's size, and the spare tile's side."""
    boxes = np.ceil(extents * density).astype(int) + 2 * PADDING
    spare = min(int(boxes[~seen].max(initial=0)), LARGEST_SPARE)
    area = boxes[seen].prod(axis=1).sum() + spare**2
    width = max(int(boxes[seen, 0].max()), spare, int(1.05 * area**0.5))
    offsets = np.zeros((len(boxes), 2))
    x, y, shelf, widest = spare, 0, spare, spare
    for index in sorted(np.flatnonzero(seen), key=lambda index: -boxes[index, 1]):
        if x + boxes[index, 0] > width:
            x, y, shelf = 0, y + shelf, 0
        offsets[index] = x, y
        x, shelf = x + boxes[index, 0], max(shelf, boxes[index, 1])
        widest = max(widest, x)
    fitting = (spare - 2 * PADDING) / (extents.max(axis=1) + 1e-9)
    scales = np.where(seen, density, np.minimum(density, fitting))
    return offsets + PADDING, scales, (int(widest), int(y + shelf)), spare
