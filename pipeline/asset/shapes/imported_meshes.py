"""Fitting a generated or user's mesh into a part's box: first its orientation, then its scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....schemas.errors import InputError
from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, extent
from ...geometry.convex import clip
from ...geometry.meshes import area_vectors, surface_samples
from ...geometry.transforms import (
    QUARTER_TURNS,
    SIGNED_AXES,
    Y,
    Z,
    facing,
    nearest_upright,
    rigid,
    rotation,
    rotation_about,
    unit,
)
from ...geometry.voxels import decompose
from ..parts.openings import is_closure, side_frame
from ..parts.roles import kind_of, outward
from .meshing import Visual, joined
from .part_builder import PartBuilder

_CELLS = 14  # along a side of a depth map
_FLAT = 1e-6  # of the longest side: a thinner mesh is not stretched to its box
_MIN_EXTENT = 0.01  # of the longest side, so that a flat mesh has a volume and proportions

# Lining the mesh up with the axes.
_POINT_SAMPLES = 4000  # vertices, for its bounds
_YAWS = np.arange(-45.0, 45.0)  # degrees
_FINE_YAWS = np.linspace(-1, 1, 41)  # around the best of those
_AREA_QUANTILES = np.linspace(0.001, 0.999, 400)  # at which normals are sampled
_SAME_NORMAL = 0.99  # a cosine
_PERPENDICULAR = 0.2  # a cosine
_MIN_SHRINK = 0.97  # a rotation must shrink the bounds to this share, or the file's own axes stay

# Choosing its orientation. Costs are in logs of size ratios.
_DRAWER_FRONT_WEIGHT = 3.0  # of the handle, against 1 for the open top
_BIN_COVERAGE = 0.18  # of a face: what stands out over more is bins
_MAX_HANDLE_GROWTH = 1.2  # how much thicker a handle may make a door
_HANDLE_DISCOUNT = 0.9  # the share of that which costs nothing
_KEEP_UP = 0.12  # the reward for keeping the file's up
_KEEP_FRONT = 0.02  # and its front

# Finding a door's flat face in a depth map.
_FRONT_QUANTILES = [0.3, 0.5, 0.7]  # of depth: below, at and above the face
_BACK_QUANTILES = [0.5, 0.6, 0.7]  # bins cover more of a face than a handle does
_MIN_FACE_DEPTH = 0.02  # of the mesh's depth
_MAX_FACE_DEPTH = 0.9
_MAX_FACE_SPREAD = 0.25  # of its depth: a face with more is not flat


@dataclass(frozen=True)
class ImportedMesh:
    """A generated or user's mesh, Z up, at any scale. It need not be closed."""

    visuals: list[Visual]
    box: Array | None = None
    """The bounds that are its part's box, if the mesh is known to lie along that box's axes already."""

    @property
    def bounds(self) -> Array:
        return aabb(np.vstack([visual.points for visual in self.visuals]))


def draw_imported(builder: PartBuilder, parts: Parts, mesh: ImportedMesh) -> Array:
    """Returns the transform from the mesh's space to the part's box."""
    fit = fit_to_box(parts, builder.part, mesh)
    visuals = [visual.moved(fit) for visual in mesh.visuals]
    for visual in visuals:
        builder.visual(visual)
    whole = joined(visuals)
    solids = decompose(whole.points, whole.triangles)
    if _has_bins(builder.part) and mesh.box is None:  # Their coarse boxes would catch on the body.
        inward = -outward(parts, builder.part)
        solids = [*filter(None, (clip(solid, inward, np.abs(inward) @ builder.size / 2) for solid in solids))]
    for solid in solids:
        builder.collider(solid)
    return fit


def fit_to_box(parts: Parts, part: Part, mesh: ImportedMesh) -> Array:
    """The transform that turns and stretches a mesh into its part's box."""
    whole = joined(mesh.visuals) if mesh.visuals else None
    if whole is None or not np.isfinite(whole.points).all() or np.sort(extent(aabb(whole.points)))[1] <= 0:
        raise InputError(f'The mesh for part "{part.name}" has no faces with an area.')
    turned, bounds = np.eye(3), mesh.box
    if bounds is None:
        turned = _alignment(whole)
        turned = _best_orientation(parts, part, _samples(whole) @ turned.T) @ turned
        bounds = main_box(parts, part, whole.moved(rigid(turned)))
    flat = extent(bounds) < _FLAT * extent(bounds).max()
    scale = np.array(part.world_size) / np.where(flat, extent(bounds).max(), extent(bounds))
    return rigid(scale[:, None] * turned, -scale * bounds.mean(0))


def _alignment(visual: Visual) -> Array:
    """The turn that lines a mesh's flat sides up with the axes; none unless that makes its box smaller."""
    points = visual.points[:: max(len(visual.points) // _POINT_SAMPLES, 1)]
    slack = _MIN_EXTENT * extent(aabb(points)).max()

    def volume(matrix: Array) -> float:
        return float(np.prod(extent(aabb(points @ matrix.T)) + slack))

    yaw = min(_YAWS, key=lambda angle: volume(rotation_about(Z, angle)))
    yaw = min(yaw + _FINE_YAWS, key=lambda angle: volume(rotation_about(Z, angle)))
    areas = area_vectors(visual.points, visual.triangles)
    first = _dominant_normal(areas)
    others = areas[np.abs(unit(areas) @ first) < _PERPENDICULAR]
    best = np.eye(3)
    options = [rotation_about(Z, yaw)]
    if np.abs(others).sum() > 0:
        second = _dominant_normal(others)
        second = unit(second - first * (second @ first))
        frame = np.array([first, second, np.cross(first, second)])
        options.append(nearest_upright(frame.T).T)
    for option in options:
        best = option if volume(option) < _MIN_SHRINK * volume(best) else best
    return best


def _dominant_normal(areas: Array) -> Array:
    """The direction, either way, that the most area faces."""
    weights = np.linalg.norm(areas, axis=1)
    normals = unit(areas[np.searchsorted(np.cumsum(weights), _AREA_QUANTILES * weights.sum())])
    agreement = normals @ normals.T
    near = agreement * (np.abs(agreement) > _SAME_NORMAL)
    return unit(near[np.argmax(np.abs(near).sum(1))] @ normals)


def _depth_map(points: Array, side: Array) -> Array:
    """Seen from one side, how deep the first surface lies in each cell, as a share of the whole depth."""
    local = points @ facing(side)
    bounds = aabb(local)
    shares = (local - bounds[0]) / np.maximum(extent(bounds), 1e-30)
    cells = np.minimum((shares * _CELLS).astype(int), _CELLS - 1)
    depths = np.full(_CELLS**2, np.inf)
    np.minimum.at(depths, cells[:, 0] * _CELLS + cells[:, 2], shares[:, 1])
    return depths[np.isfinite(depths)]


def _best_orientation(parts: Parts, part: Part, points: Array) -> Array:
    """Of the 24 quarter turns, the one that best matches the part's proportions and its hollow side."""
    size = np.maximum(extent(aabb(points)), _MIN_EXTENT * extent(aabb(points)).max())
    kind, wanted = kind_of(parts, part), np.zeros(3)
    # The mean sees a body's cavities between its dividers; the median ignores the rim of a drawer's front.
    typical: Any = np.mean if kind == "body" else np.median
    reliefs = [_depth_map(points, side) for side in SIGNED_AXES]
    hollow = np.array([typical(relief) for relief in reliefs])
    sunken: list[tuple[Array, float]] = []
    if kind == "body":
        fronts = [-side_frame(parts, p)[:3, 1] for p in parts.children(part.name) if is_closure(parts, p)]
        sunken = [(np.round(rotation(part.euler_deg).T @ front), 2 / len(fronts)) for front in fronts]
    elif kind in ("drawer", "rack"):
        sunken = [(Z, 1.0), (outward(parts, part), _DRAWER_FRONT_WEIGHT if kind == "drawer" else 0.0)]
    elif kind in ("panel", "drum"):
        # A handle makes the face around it look sunken, and the part thicker than its box.
        sunken, wanted = [(outward(parts, part), 0.5)], np.abs(outward(parts, part)) * (kind == "panel")
        if _has_bins(part):  # What stands out over much of a face is bins, not a handle.
            proud = [np.mean(relief < depth / 2) for relief, depth in zip(reliefs, hollow, strict=True)]
            hollow[np.greater(proud, _BIN_COVERAGE)] *= -1

    def cost(matrix: Array) -> float:
        error = np.log(np.abs(matrix) @ size / part.world_size)
        error -= np.median(error)
        error -= wanted * np.clip(error, 0, _MAX_HANDLE_GROWTH) * _HANDLE_DISCOUNT
        cue = sum(weight * hollow[np.argmax(SIGNED_AXES @ matrix.T @ side)] for side, weight in sunken)
        # All else being equal, trust the file: its up, then its front.
        return float(np.abs(error).sum() - cue - _KEEP_UP * (Z @ matrix @ Z) - _KEEP_FRONT * (Y @ matrix @ Y))

    return min(QUARTER_TURNS, key=cost)


def main_box(parts: Parts, part: Part, visual: Visual) -> Array:
    """The bounds of a mesh that lies along its part's axes, without the handle and bins on its flat faces."""
    bounds, normal = aabb(visual.points), outward(parts, part)
    if not is_closure(parts, part):
        return bounds
    points, size = _samples(visual), extent(bounds)
    sides = [(normal, _FRONT_QUANTILES)]
    if _has_bins(part):
        sides.append((-normal, _BACK_QUANTILES))
    for side, shares in sides:
        near, face, far = np.quantile(_depth_map(points, side), shares)
        if _MIN_FACE_DEPTH < face < _MAX_FACE_DEPTH and far - near < _MAX_FACE_SPREAD * face:
            bounds[int(side.sum() > 0)] -= side * size * near
    return bounds


def _has_bins(part: Part) -> bool:
    return bool(part.shape and part.shape.shelves and part.shape.kind == "panel")


def _samples(visual: Visual) -> Array:
    return surface_samples(visual.points, visual.triangles, extent(aabb(visual.points)).max() / (2 * _CELLS))
