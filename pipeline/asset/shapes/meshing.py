"""From polygons to shaded triangles with UVs."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Array
from ...geometry.boxes import aabb, grown
from ...geometry.meshes import (
    area_vectors,
    compacted,
    concatenated,
    corner_normals,
    has_area,
    triangle_areas,
)
from ...geometry.transforms import apply, rigid, unit
from .materials import PbrMaterial

_SAME = 1e-4  # points closer than this may count as one
_MIN_THICKNESS = 5e-5  # metres


@dataclass(frozen=True, eq=False)
class Visual:
    """Triangles of one material, with a normal and a UV at each of their corners."""

    points: Array
    triangles: Array
    normals: Array
    uvs: Array
    material: PbrMaterial

    def moved(self, transform: Array) -> "Visual":
        """A mirroring is baked in by rewinding the triangles."""
        order = slice(None, None, 1 if np.linalg.det(transform[:3, :3]) > 0 else -1)
        normals = unit(self.normals.reshape(-1, 3) @ np.linalg.inv(transform[:3, :3]))
        return replace(
            self,
            points=apply(transform, self.points),
            triangles=self.triangles[:, order],
            normals=normals.reshape(-1, 3, 3)[:, order],
            uvs=self.uvs[:, order],
        )


def shaded(points: Array, triangles: Array, material: PbrMaterial, normals: Array | None = None) -> Visual:
    """Smooth shading that keeps sharp edges, and UVs in metres projected along each face's main axis."""
    real = has_area(points, triangles)
    triangles = triangles[real]
    areas = area_vectors(points, triangles)
    normals = corner_normals(triangles, areas) if normals is None else normals[real]
    planes = np.array([[1, 2], [0, 2], [1, 0]])[np.argmax(np.abs(areas).round(12), axis=1)]
    uvs = np.take_along_axis(points[triangles], planes[:, None], axis=2)
    return Visual(*compacted(points, triangles), normals, uvs, material)


def merged(visuals: list[Visual]) -> list[Visual]:
    """One visual for each material."""
    groups: dict[PbrMaterial, list[Visual]] = {}
    for visual in visuals:
        if len(visual.triangles):
            groups.setdefault(visual.material, []).append(visual)
    return [joined(group) for group in groups.values()]


def joined(visuals: list[Visual]) -> Visual:
    """All the triangles, with the first visual's material."""
    points, triangles = concatenated([(visual.points, visual.triangles) for visual in visuals])
    return Visual(
        points,
        triangles.astype(np.intp, copy=False),
        np.vstack([visual.normals for visual in visuals]),
        np.vstack([visual.uvs for visual in visuals]),
        visuals[0].material,
    )


def set_apart(visual: Visual, others: list[Visual]) -> Visual:
    """The visual, nudged if any of its triangles lies on one of the others', to prevent z-fighting."""
    middles = visual.points[visual.triangles].mean(1)
    low, high = grown(aabb(visual.points), 8 * _SAME)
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
    """Give a flat visual a back, just behind it: MuJoCo refuses a mesh that has no volume."""
    normal = unit(area_vectors(visual.points, visual.triangles[:1])[0])
    heights = visual.points @ normal
    if np.ptp(heights) > _MIN_THICKNESS / 2:
        return visual
    mirror = rigid(np.eye(3) - 2 * np.outer(normal, normal), normal * (2 * heights[0] - _MIN_THICKNESS))
    return joined([visual, visual.moved(mirror)])


def welded(visual: Visual) -> Visual:
    """Join vertices that coincide, and drop the triangles that have no area. Shading and UVs stay."""
    points, renumbered = np.unique(visual.points.astype(np.float32), axis=0, return_inverse=True)
    triangles = renumbered.ravel()[visual.triangles]
    real = triangle_areas(points.astype(float), triangles) > 0
    return only(replace(visual, points=points.astype(float), triangles=triangles), real)


def only(visual: Visual, chosen: Array) -> Visual:
    """The chosen triangles of a visual."""
    points, triangles = compacted(visual.points, visual.triangles[chosen])
    return Visual(points, triangles, visual.normals[chosen], visual.uvs[chosen], visual.material)
