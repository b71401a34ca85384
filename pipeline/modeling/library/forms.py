"""Plain shapes, of any material."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from ....schemas.commands import Material
from ...geometry.surfaces import distinct, spline
from ..meshing import box_mapped, grid_mesh, outward, welded
from ..model import Component, Geometry, Model
from ..noise import fbm
from ..paths import (
    circle,
    curve,
    curve_with_corners,
    matched_rings,
    mitred_rings,
    tapered,
    turn_angles,
)
from ..regions import FlatRegion, Outline, Outlines, Polyline
from ..registry import (
    Coordinate,
    Distance,
    Length,
    Point,
    Point2,
    Seed,
    Share,
    Size,
    check_size,
    refuse,
    register,
)
from ..solids import (
    block,
    edge_profile,
    extruded,
    planar_uvs,
    revolved,
    rind,
    rounded_block,
    sphere_directions,
    vessel_wall,
)
from ..winding import rewound
from .surfaces import paint

GROUP = "Form"
Sides = Annotated[int, Field(ge=3, le=256)]
Profile = Annotated[list[Point2], Field(min_length=2, max_length=500)]

_MAX_BEVEL = 0.495  # of the least thickness, so that two bevels never meet
_LIVE_BEVEL = 0.1  # of the least thickness: a wider one is modeled, since a modifier's facets would show
_CORNER = np.radians(85)


def _bevel(asked: float | None, *extents: float) -> float:
    """By default, an edge as a real thing of this size has. It is one of few widths, so that meshes merge."""
    if asked is not None:
        return min(asked, _MAX_BEVEL * min(extents)) if asked > 1e-4 * max(extents) else 0
    return float(0.001 * 2 ** np.floor(np.log2(min(0.1 * min(extents), 0.008 * max(extents) ** 0.5) / 0.001)))


@register("generator", GROUP, "box((0.6, 0.4, 0.3), bevel=0.03)")
def box(size: Size, bevel: Distance | None = None, material: Material | None = None) -> Model:
    """`bevel` is the edges' radius: slight by default."""
    width = _bevel(bevel, *size)
    if width > _LIVE_BEVEL * min(size):
        return [Component("Box", rounded_block(size, width), material or paint())]
    high = np.multiply(size, (0.5, 0.5, 1))
    return [Component("Box", block(high * (-1, -1, 0), high), material or paint(), bevel=width)]


@register("generator", GROUP, "cylinder(0.15, 0.4, top_radius=0.1)")
def cylinder(
    radius: Length,
    height: Length,
    top_radius: Distance | None = None,
    bevel: Distance | None = None,
    sides: Sides = 40,
    material: Material | None = None,
) -> Model:
    """Upright; a cone if `top_radius` is 0."""
    top = radius if top_radius is None else top_radius
    width = _bevel(bevel, height, 2 * radius, 2 * (top or radius))
    inset, rise = edge_profile(width, height).T
    radii = np.maximum(radius + (top - radius) * rise - width * inset, 0)
    profile = np.c_[radii, rise * height]
    if not top:
        profile = np.vstack([profile[(rise < 0.5) & (radii > 0)], (0, height)])
    return [Component("Cylinder", revolved(profile, sides), material or paint(), smooth_angle=28)]


@register("generator", GROUP, "sphere(0.1)")
def sphere(radius: Length, material: Material | None = None) -> Model:
    """Rests on the origin: its centre is at z = radius."""
    directions, quads = sphere_directions(12)
    geometry = box_mapped(Geometry.from_faces(radius * (directions + np.array([0, 0, 1])), quads))
    return [Component("Sphere", geometry, material or paint(), smooth_angle=180)]


@register("generator", GROUP, "blob((0.12, 0.08, 0.06), taper=0.4)")
def blob(
    size: Size,
    square: Share = 0,
    taper: Share = 0,
    lumps: Share = 0.2,
    material: Material | None = None,
    seed: Seed = 0,
) -> Model:
    """An organic ellipsoid that fills `size`. `square` makes it boxy; `taper` narrows it toward +X."""
    directions, quads = sphere_directions(12)
    points = directions / np.linalg.norm(directions, 2 / (1 - 0.8 * square), axis=1, keepdims=True)
    points *= 1 + 0.3 * lumps * fbm(directions * 0.8, seed, octaves=2, gain=0.35)[:, None]
    points[:, 1:] *= np.exp(-0.8 * taper * points[:, :1])
    points = ((points - points.min(0)) / np.ptp(points, axis=0) - (0.5, 0.5, 0)) * size
    return [
        Component(
            "Blob", box_mapped(Geometry.from_faces(points, quads)), material or paint(), smooth_angle=180
        )
    ]


@register("generator", GROUP, "lathe([(0, 0), (0.05, 0), (0.09, 0.1), (0.04, 0.22), (0.055, 0.27)], 0.004)")
def lathe(
    profile: Profile,
    thickness: Distance = 0,
    smooth: bool = True,
    sides: Sides = 48,
    material: Material | None = None,
) -> Model:
    """Turns (radius, z) points about Z: a solid, or with `thickness` a vessel's wall, from its base to its
    rim. `smooth` curves it, but keeps level and upright spans straight."""
    if min(radius for radius, _ in profile) < 0:
        raise refuse("A lathe's radii must not be negative.")
    p = distinct(profile, closed=False, least=2)
    if smooth:
        level = np.r_[False, np.diff(p[:, 1]) == 0, False]
        p = curve_with_corners(p, level[1:] | level[:-1] | (turn_angles(p, closed=False) > _CORNER))
    p[:, 0] = p[:, 0].clip(0)
    if thickness:
        p = vessel_wall(p, thickness)
    return [Component("Lathe", revolved(p, sides), material or paint(), smooth_angle=min(35, 25 + sides / 4))]


@register(
    "generator",
    GROUP,
    "loft([[(-w, -d, z), (w, -d, z), (w, d, z), (-w, d, z)] for w, d, z in "
    "((0.1, 0.1, 0), (0.2, 0.1, 0.2), (0.05, 0.08, 0.5))])",
)
def loft(
    rings: Annotated[
        list[Annotated[list[Point], Field(min_length=1, max_length=500)]], Field(min_length=2, max_length=500)
    ],
    smooth: bool = True,
    closed: bool = True,
    material: Material | None = None,
) -> Model:
    """A capped skin through rings of any number of 3D points (one makes a tip).
    Not `closed`: a sheet through rows."""
    points = matched_rings(rings, closed=closed, smooth=smooth)
    steps = max(1, min(6, 96 // len(points))) if smooth else 1
    check_size(faces=points.shape[0] * points.shape[1] * steps)
    rows = distinct(points.reshape(len(points), -1), closed=False, least=2)
    rows = spline(rows, closed=False, steps=steps)
    geometry = welded(grid_mesh(rows.reshape(len(rows), -1, 3), tube=closed, caps=closed))
    return [Component("Loft", outward(geometry), material or paint(), smooth_angle=50 if smooth else 25)]


@register(
    "generator", GROUP, "sweep([(0, 0, 0), (0.05, 0, 0.3), (0.3, 0, 0.4), (0.4, 0, 0.2)], [0.05, 0.03, 0])"
)
def sweep(
    path: Polyline,
    radius: Length | Annotated[list[Distance], Field(min_length=1, max_length=2000)] = 0.01,
    profile: Profile | None = None,
    smooth: bool = True,
    closed: bool = False,
    material: Material | None = None,
) -> Model:
    """A rod or tube, curved through the points or else mitred. A list of radii tapers it end to end.
    `profile`, a polygon of (sideways, up) in metres, replaces the circle; on an upright
    path, (x, y)."""
    radii = np.atleast_1d(np.asarray(radius, float))
    if not radii.any():
        raise refuse("At least one radius must be more than 0.")
    given = np.asarray(path, float)
    closed = closed or (len(given) > 3 and bool(np.allclose(given[0], given[-1], rtol=0)))
    points = curve(given, closed=closed, smooth=smooth)
    points, sizes = tapered(points, given, radii, smooth=smooth)
    section = radii.max() * circle(16) if profile is None else distinct(profile, closed=True, least=3)
    check_size(faces=len(points) * len(section))
    rings = mitred_rings(points, section, sizes, closed=closed)
    geometry = outward(welded(grid_mesh(rings, tube=True, loop=closed, caps=not closed)))
    return [Component("Sweep", geometry, material or paint(), smooth_angle=40)]


@register(
    "generator",
    GROUP,
    "prism([(0, 0, 0), (0.4, 0, 0), (0.4, 0.3, 0), (0.2, 0.2, 0), (0, 0.3, 0)], 0.03, "
    "holes=[[(0.05, 0.05, 0), (0.15, 0.05, 0), (0.15, 0.15, 0), (0.05, 0.15, 0)]])",
)
def prism(
    outline: Outline,
    thickness: Coordinate | Point,
    holes: Outlines | None = None,
    bevel: Distance | None = None,
    smooth: bool = False,
    material: Material | None = None,
    side_material: Material | None = None,
) -> Model:
    """Extrudes a flat outline up, an upright one toward +Y (or +X), or by a vector.
    `side_material` gives it a rind or crust."""
    region = FlatRegion.of(outline, holes, smooth=smooth)
    shift = np.asarray(thickness, float)
    if not shift.ndim:
        shift = shift * region.axes[2] * (-1 if region.upright else 1)
    depth = abs(float(shift @ region.axes[2]))
    if depth < 1e-6:
        raise refuse("The thickness must lead out of the outline's plane.")
    breadth = 2 * region.area / np.linalg.norm(np.diff(region.edges, axis=1), axis=2).sum()
    width = _bevel(bevel, depth, 2 * breadth, region.size.max())
    if side_material is None:
        return [Component("Prism", extruded(region, shift, width), material or paint())]
    margin = max(1.05 * width, 0.1 * breadth)
    return [
        Component("Prism", extruded(region, shift, inset=margin), material or paint()),
        Component("Side", rind(region, shift, width, margin), side_material),
    ]


@register(
    "generator", GROUP, "sheet([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0.5, 0.6, 0), (0, 1, 0)], smooth=True)"
)
def sheet(
    outline: Outline, holes: Outlines | None = None, smooth: bool = False, material: Material | None = None
) -> Model:
    """A polygon with no thickness."""
    region = FlatRegion.of(outline, holes, smooth=smooth)
    geometry = Geometry.from_faces(
        region.points, region.triangles() if holes else np.arange(len(region.points))
    )
    uvs = planar_uvs(region, geometry.vertices[geometry.corners])
    return [Component("Sheet", replace(geometry, uvs=uvs), material or paint())]


@register(
    "generator",
    GROUP,
    "mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])",
)
def mesh(
    points: Annotated[list[Point], Field(min_length=3, max_length=200_000)],
    faces: Annotated[
        list[Annotated[list[Annotated[int, Field(ge=0, le=200_000)]], Field(min_length=3, max_length=500)]],
        Field(min_length=1, max_length=200_000),
    ],
    subdivisions: Annotated[int, Field(ge=0, le=4)] = 0,
    material: Material | None = None,
) -> Model:
    """Faces index the points. `subdivisions` rounds it as a cage."""
    polygons = [face for face in map(dict.fromkeys, faces) if len(face) > 2]
    corners = np.array([index for face in polygons for index in face], np.int32)
    if not polygons or corners.max() >= len(points):
        raise refuse(f"Each face needs three different indices, from 0 to {len(points) - 1}.")
    check_size(faces=len(corners) * 4 ** (subdivisions - 1))
    used, numbers = np.unique(corners, return_inverse=True)
    sizes = np.array([len(face) for face in polygons], np.int32)
    geometry = box_mapped(
        rewound(Geometry(np.array(points, np.float32)[used], numbers.astype(np.int32), sizes))
    )
    angle = 180 if subdivisions else 35
    return [Component("Mesh", geometry, material or paint(), smooth_angle=angle, subdivisions=subdivisions)]
