"""A USD file's colliders as convex solids. Needs pxr."""

from typing import Any

import numpy as np
from pxr import Usd, UsdGeom

from ...geometry.arrays import Array
from ...geometry.boxes import centered_box
from ...geometry.convex import Convex, cuboid, hull
from ...geometry.meshes import compacted, has_area
from ...geometry.surfaces import lathe
from ...geometry.transforms import apply, rigid, unit
from ...geometry.voxels import decompose

_HULLED = ("convexHull", "boundingCube", "boundingSphere")


def colliders_of(prim: Any, world: Array) -> list[Convex]:
    def value(name: str) -> Any:
        return prim.GetAttribute(name).Get(Usd.TimeCode.EarliestTime())

    if not np.isfinite(world).all():
        return []
    if prim.IsA(UsdGeom.Cube):
        axes, sizes = unit(world[:3, :3].T).T, np.linalg.norm(world[:3, :3], axis=0)
        axes[:, 0] *= np.sign(np.linalg.det(axes))
        return [cuboid(centered_box(sizes * value("size")), rigid(axes, world[:3, 3]))]
    if prim.IsA(UsdGeom.Mesh):
        points = apply(world, np.array(value("points") or []).reshape(-1, 3))
        counts, corners = (np.array(value(f"faceVertex{key}") or [], int) for key in ("Counts", "Indices"))
        whole = (
            len(corners)
            and counts.sum() == len(corners)
            and 0 <= corners.min() <= corners.max() < len(points)
        )
        if not (whole and np.isfinite(points).all()):
            return []
        if value("physics:approximation") in _HULLED and (solid := hull(points, most=64)):
            return [solid]
        faces = np.split(corners, np.cumsum(counts)[:-1])
        triangles = np.array([face[[0, k, k + 1]] for face in faces for k in range(1, len(face) - 1)])
        return decompose(*compacted(points, triangles[has_area(points, triangles)]))
    if not (radius := prim.HasAttribute("radius") and value("radius")):
        return []
    half = value("height") / 2 if prim.HasAttribute("height") else 0
    if prim.IsA(UsdGeom.Cylinder) or prim.IsA(UsdGeom.Cone):
        profile = [[radius, -half], [radius * prim.IsA(UsdGeom.Cylinder), half]]
    else:
        ring = [[0, -half - radius], [0.7 * radius, -half - 0.7 * radius], [radius, -half - 1e-6]]
        profile = ring + [[r, -z] for r, z in reversed(ring)]
    along = "XYZ".index(value("axis")) if prim.HasAttribute("axis") else 2
    solid = hull(apply(world, np.roll(lathe(profile, 12).vertices, along + 1, axis=1)), most=64)
    return [solid] if solid else []
