"""Convex colliders for any mesh, closed or not, that leave its hollows open."""

import numpy as np

from .arrays import Array
from .boxes import aabb, extent, grown
from .convex import Convex, cuboid, hull
from .meshes import surface_samples, triangle_areas

MAX_BOXES = 96
_THINNEST = 0.002  # metres: simulators tunnel through thinner colliders
_RESOLUTIONS = (24, 16, 11, 8, 5, 3, 1)  # voxels along the longest side, tried until few enough boxes result
_MIN_CELLS = 6  # along a thin side, so that its hollows are still found

# Telling whether a mesh is convex.
_HULL_VERTICES = 32
_AREA_QUANTILES = np.linspace(0.0001, 0.9999, 4000)  # at which its surface is sampled
_DENT_DEPTH = 0.03  # of its smallest side: what lies deeper under the hull is a dent
_MAX_DENTED = 0.01  # the share of its area that may be
_MIN_HULL_COVER = 0.93  # the share of the hull's area that it must have
_BOXLIKE = 0.97  # a hull with this share of its box's area becomes that box


def decompose(vertices: Array, triangles: Array, *, most: int = MAX_BOXES) -> list[Convex]:
    """One hull if the mesh is convex, otherwise boxes that hug its surface."""
    bounds = aabb(vertices)
    if whole := _if_convex(vertices, triangles, bounds):
        return [whole]
    points = surface_samples(vertices, triangles, extent(bounds).max() / _RESOLUTIONS[0])
    for cells in _RESOLUTIONS:
        shape = np.clip(
            np.ceil(extent(bounds) / extent(bounds).max() * cells), min(cells, _MIN_CELLS), None
        ).astype(int)
        step = np.maximum(extent(bounds), 1e-9) / shape
        indices = np.minimum(((points - bounds[0]) / step).astype(int), shape - 1)
        skin = np.zeros(shape, bool)
        skin[tuple(indices.T)] = True
        filled = _fill(skin)
        groups = merge_cells(filled)
        if len(groups) <= most:
            break
    boxes = []
    for group in groups:
        # Shrink each box to the surface in it, except where solid interior carries on beyond it.
        own = points[((indices >= group[0]) & (indices < group[1])).all(1)]
        core = np.argwhere((filled & ~skin)[tuple(map(slice, *group))]) + group[0]
        box = aabb(np.vstack([own, bounds[0] + core * step, bounds[0] + (core + 1) * step]))
        boxes.append(_thick(box))
    return boxes


def _thick(box: Array) -> Convex:
    return cuboid(grown(box, np.clip(_THINNEST - extent(box), 0, None) / 2))


def _if_convex(vertices: Array, triangles: Array, bounds: Array) -> Convex | None:
    solid = hull(vertices, most=_HULL_VERTICES)
    if solid is None:
        return _thick(bounds)
    areas = triangle_areas(vertices, triangles)
    picked = np.searchsorted(np.cumsum(areas), _AREA_QUANTILES * areas.sum())
    middles = vertices[triangles[picked]].mean(1)
    offsets = np.einsum("ij,ij->i", solid.face_normals, solid.points[solid.triangles[:, 0]])
    sunk = (offsets - middles @ solid.face_normals.T).min(1) > _DENT_DEPTH * extent(bounds).min()
    outside = triangle_areas(solid.points, solid.triangles).sum()
    # A shell with a side left out lies on its hull too, but has less area than the hull.
    if sunk.mean() > _MAX_DENTED or areas.sum() < _MIN_HULL_COVER * outside:
        return None
    x, y, z = extent(bounds)
    return _thick(bounds) if outside > _BOXLIKE * 2 * (x * y + y * z + z * x) else solid


def _fill(skin: Array) -> Array:
    """Also fill the cells that are walled in on all six sides. Unlike a flood, this survives small holes."""
    filled = np.ones_like(skin)
    for axis in range(3):
        filled &= np.maximum.accumulate(skin, axis) & np.flip(
            np.maximum.accumulate(np.flip(skin, axis), axis), axis
        )
    return filled


def merge_cells(filled: Array) -> list[Array]:
    """Cover the filled cells with few boxes that do not overlap, as lower and upper indices."""
    return min((_greedy_boxes(filled.copy(), order) for order in ((0, 1, 2), (2, 1, 0), (1, 2, 0))), key=len)


def _greedy_boxes(left: Array, order: tuple[int, ...]) -> list[Array]:
    boxes = []
    while left.any():
        low = [int(index) for index in np.unravel_index(left.argmax(), left.shape)]
        high = [index + 1 for index in low]
        for axis in order:
            while high[axis] < left.shape[axis]:
                high[axis] += 1
                if not left[tuple(map(slice, low, high))].all():
                    high[axis] -= 1
                    break
        left[tuple(map(slice, low, high))] = False
        boxes.append(np.array([low, high]))
    return boxes
