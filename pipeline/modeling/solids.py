"""Boxes, rounded solids, solids of revolution and prisms, from which larger things are put together."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..geometry.surfaces import distinct, signed_area
from ..geometry.transforms import unit
from .meshing import box_mapped, grid_mesh, outward, welded
from .model import Geometry, joined
from .paths import circle
from .regions import FlatRegion, inset_steps, offset_path
from .registry import check_size, refuse

# Angles round a quarter circle. The first and last steps are tiny, so that smooth shading leaves flats flat.
QUARTER_ROUND = np.radians([0, 3, 24, 45, 66, 87, 90])


def cube_grid(steps: int) -> tuple[Array, Array]:
    """A cube's surface: points as whole numbers from 0 to `steps`, and quads."""
    a, b = np.indices((steps, steps)).reshape(2, -1, 1) + np.array([[[0, 1, 1, 0]], [[0, 0, 1, 1]]])
    top, bottom = np.stack([a, b, np.full_like(a, steps)], -1), np.stack([b, a, np.zeros_like(a)], -1)
    corners = np.vstack([np.roll(side, turn, -1) for side in (top, bottom) for turn in range(3)])
    shape = (steps + 1,) * 3
    keys, quads = np.unique(np.ravel_multi_index(corners.reshape(-1, 3).T, shape), return_inverse=True)
    return np.column_stack(np.unravel_index(keys, shape)), quads.reshape(-1, 4)


def block(low: ArrayLike, high: ArrayLike, grain: int | None = None) -> Geometry:
    """The box between two corners."""
    points, quads = cube_grid(1)
    return box_mapped(Geometry.from_faces(np.where(points, high, low), quads), grain)


def rounded_block(size: ArrayLike, radius: float) -> Geometry:
    """Standing on the origin."""
    half = np.asarray(size) / 2
    reach = np.tan(QUARTER_ROUND[:4])
    points, quads = cube_grid(2 * len(reach) - 1)
    offsets = np.r_[-reach[::-1], reach][points]
    centres = np.where(points < len(reach), -1, 1) * (half - radius)
    return box_mapped(Geometry.from_faces(centres + radius * unit(offsets) + (0, 0, half[2]), quads))


def sphere_directions(steps: int) -> tuple[Array, Array]:
    """Evenly spread unit vectors, and their quads."""
    points, quads = cube_grid(steps)
    return unit(np.tan((points / steps - 0.5) * np.pi / 2)), quads


def revolved(profile: ArrayLike, segments: int) -> Geometry:
    """The solid of a profile of (radius, z). Ends that are off the axis, and do not meet, are capped."""
    given = np.asarray(profile, float)
    loop = bool(len(given) > 3 and np.allclose(given[0], given[-1], atol=1e-9) and given[0, 0] > 0)
    p = distinct(given, closed=loop, least=2)
    if abs(signed_area(p if loop else np.vstack([(0, p[0, 1]), p, (0, p[-1, 1])]))) < 1e-14:
        raise refuse("The profile encloses nothing: it needs both some radius and some height.")
    check_size(faces=len(p) * segments)
    rings = np.dstack([p[:, :1, None] * circle(segments), np.repeat(p[:, 1:], segments, axis=1)])
    return outward(welded(grid_mesh(rings, tube=True, loop=loop, caps=not loop)))


def edge_profile(bevel: float, thickness: float) -> Array:
    """Up a slab's rounded edge: rows of (inset, height), as shares of the bevel and of the thickness."""
    if not bevel:
        return np.array([(0.0, 0), (0, 1)])
    lower = np.c_[1 - np.sin(QUARTER_ROUND), (1 - np.cos(QUARTER_ROUND)) * bevel / thickness]
    return np.vstack([lower, (lower * (1, -1) + (0, 1))[::-1]])


def extruded(region: FlatRegion, shift: Array, bevel: float = 0, *, inset: float = 0) -> Geometry:
    """The solid that a region sweeps, less a margin of `inset`."""
    profile = edge_profile(bevel, float(np.linalg.norm(shift)))
    rings = [ring + inset_steps(ring, inset) for ring in region.rings]
    walls = joined([_edge(region, ring, shift, bevel, profile) for ring in rings])
    lengths = [len(ring) for ring in rings]
    starts = np.cumsum([0, *lengths[:-1]]) * len(profile)
    bottom = np.concatenate(
        [start + np.arange(length) for start, length in zip(starts, lengths, strict=True)]
    )
    top = bottom + np.repeat(lengths, lengths) * (len(profile) - 1)
    faces = np.arange(len(bottom))[None]
    if len(rings) > 1:
        flat = np.split((walls.vertices[bottom] - region.origin) @ region.axes[:2].T, np.cumsum(lengths)[:-1])
        faces = replace(region, rings=flat).triangles()
    caps = Geometry.from_faces(walls.vertices, bottom[faces[:, ::-1]], top[faces])
    corners = np.r_[walls.corners, caps.corners]
    solid = Geometry(walls.vertices, corners, np.r_[walls.face_sizes, caps.face_sizes])
    assert walls.uvs is not None
    return outward(
        replace(solid, uvs=np.vstack([walls.uvs, planar_uvs(region, walls.vertices[caps.corners])]))
    )


def rind(region: FlatRegion, shift: Array, bevel: float, width: float) -> Geometry:
    """The margin that `extruded` leaves out with an `inset` of `width`, which is more than the bevel."""
    profile = edge_profile(bevel, float(np.linalg.norm(shift))) * (bevel / width, 1)
    profile = np.vstack([(1, 0), profile, (1, 1)])
    return outward(joined([_edge(region, ring, shift, width, profile, loop=True) for ring in region.rings]))


def _edge(
    region: FlatRegion, ring: Array, shift: Array, inset: float, profile: Array, *, loop: bool = False
) -> Geometry:
    flat = ring + profile[:, :1, None] * inset_steps(ring, inset)
    wall = grid_mesh(region.to_world(flat) + profile[:, 1:, None] * shift, tube=True, loop=loop)
    assert wall.uvs is not None
    return wall if np.linalg.norm(shift) > region.size.max() else replace(wall, uvs=wall.uvs[:, ::-1])


def planar_uvs(region: FlatRegion, points: Array) -> Array:
    """With U along the region's longer side."""
    return (points - region.origin) @ region.axes[np.argsort(-region.size, kind="stable")].T


def vessel_wall(outside: Array, thickness: float) -> Array:
    """The profile, a rounded rim, and the way back down inside."""
    if outside[-1, 0] < 1e-9:
        outside = outside[::-1]
    if abs(signed_area(outside)) > 0 and np.allclose(outside[0], outside[-1]):
        return outside
    mirrored = np.vstack([outside, outside[::-1] * (-1, 1)])
    side = 1 if signed_area(mirrored) >= 0 else -1
    inside = offset_path(outside, side * thickness)
    inside[:, 0] = np.maximum(inside[:, 0], 0.05 * outside[:, 0]) * (outside[:, 0] > 0)
    half = (outside[-1] - inside[-1]) / 2
    rim = outside[-1] - half + circle(12)[1:6] @ np.array([half, (-side * half[1], side * half[0])])
    return np.vstack([outside, rim, inside[::-1], outside[:1]])
