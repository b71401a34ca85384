"""Fitting a generated or user's mesh into a part's box: first its orientation, then its scale."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....schemas.errors import InputError
from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, extent
from ...geometry.convex import clip
from ...geometry.meshes import area_vectors, surface_samples
from ...geometry.transforms import Y, Z, facing, rigid, rotation, rotation_about, unit
from ...geometry.voxels import decompose
from ..parts.openings import closes, side_frame
from ..parts.roles import kind_of, outward
from .meshing import Visual, joined
from .part_builder import PartBuilder

_CELLS = 14
_SIDES = np.vstack([np.eye(3), -np.eye(3)])
_QUARTER_TURNS = [
    np.array([x, y, np.cross(x, y)]) for x, y in itertools.product(_SIDES, _SIDES) if abs(x @ y) < 0.5
]


@dataclass(frozen=True)
class ImportedMesh:
    """A generated or user's mesh, Z up, at any scale. It need not be closed."""

    visuals: list[Visual]
    box: Array | None = None
    """The span that is its part's box, if the mesh is known to lie along that box's axes already."""

    @property
    def bounds(self) -> Array:
        return aabb(np.vstack([visual.points for visual in self.visuals]))


def draw_foreign(sketch: PartBuilder, parts: Parts, mesh: ImportedMesh) -> Array:
    """Returns the transform from the mesh's space to the part's box."""
    fit = fit_to_box(parts, sketch.part, mesh)
    visuals = [visual.moved(fit) for visual in mesh.visuals]
    for visual in visuals:
        sketch.visual(visual)
    whole = joined(visuals)
    solids = decompose(whole.points, whole.triangles)
    if _has_bins(sketch.part) and mesh.box is None:  # Their coarse boxes would catch on the body.
        inward = -outward(parts, sketch.part)
        solids = [*filter(None, (clip(solid, inward, np.abs(inward) @ sketch.size / 2) for solid in solids))]
    for solid in solids:
        sketch.collider(solid)
    return fit


def fit_to_box(parts: Parts, part: Part, mesh: ImportedMesh) -> Array:
    whole = joined(mesh.visuals) if mesh.visuals else None
    if whole is None or not np.isfinite(whole.points).all() or np.sort(extent(aabb(whole.points)))[1] <= 0:
        raise InputError(f'The mesh for part "{part.name}" has no faces with an area.')
    turned, bounds = np.eye(3), mesh.box
    if bounds is None:
        turned = _squared(whole)
        turned = _best_turn(parts, part, _samples(whole) @ turned.T) @ turned
        bounds = main_box(parts, part, whole.moved(rigid(turned)))
    flat = extent(bounds) < 1e-6 * extent(bounds).max()
    scale = np.array(part.world_size) / np.where(flat, extent(bounds).max(), extent(bounds))
    return rigid(scale[:, None] * turned, -scale * bounds.mean(0))


def _squared(visual: Visual) -> Array:
    """The turn that lines a mesh's flat sides up with the axes; none unless that makes its box smaller."""
    points = visual.points[:: max(len(visual.points) // 4000, 1)]
    slack = 0.01 * extent(aabb(points)).max()

    def volume(matrix: Array) -> float:
        return float(np.prod(extent(aabb(points @ matrix.T)) + slack))

    yaw = min(np.arange(-45.0, 45.0), key=lambda angle: volume(rotation_about(Z, angle)))
    yaw = min(yaw + np.linspace(-1, 1, 41), key=lambda angle: volume(rotation_about(Z, angle)))
    areas = area_vectors(visual.points, visual.triangles)
    first = _commonest(areas)
    others = areas[np.abs(unit(areas) @ first) < 0.2]
    best = np.eye(3)
    options = [rotation_about(Z, yaw)]
    if np.abs(others).sum() > 0:
        second = _commonest(others)
        second = unit(second - first * (second @ first))
        frame = np.array([first, second, np.cross(first, second)])
        options.append(nearest_upright(frame.T).T)
    for option in options:
        best = option if volume(option) < 0.97 * volume(best) else best
    return best


def nearest_upright(axes: Array) -> Array:
    """The same three axes (columns), relabelled so that they are as near to the world's as they can be."""
    return max((axes @ quarter for quarter in _QUARTER_TURNS), key=np.trace)


def _commonest(areas: Array) -> Array:
    """The direction, either way, that the most area faces."""
    weights = np.linalg.norm(areas, axis=1)
    normals = unit(areas[np.searchsorted(np.cumsum(weights), np.linspace(0.001, 0.999, 400) * weights.sum())])
    agreement = normals @ normals.T
    near = agreement * (np.abs(agreement) > 0.99)
    return unit(near[np.argmax(np.abs(near).sum(1))] @ normals)


def _relief(points: Array, side: Array) -> Array:
    """Seen from one side, how deep the first surface lies in each cell, as a share of the whole depth."""
    local = points @ facing(side)
    bounds = aabb(local)
    shares = (local - bounds[0]) / np.maximum(extent(bounds), 1e-30)
    cells = np.minimum((shares * _CELLS).astype(int), _CELLS - 1)
    depths = np.full(_CELLS**2, np.inf)
    np.minimum.at(depths, cells[:, 0] * _CELLS + cells[:, 2], shares[:, 1])
    return depths[np.isfinite(depths)]


def _best_turn(parts: Parts, part: Part, points: Array) -> Array:
    """Of the 24 quarter turns, the one that best matches the part's proportions and its hollow side."""
    size = np.maximum(extent(aabb(points)), 0.01 * extent(aabb(points)).max())
    kind, wanted = kind_of(parts, part), np.zeros(3)
    # The mean sees a body's cavities between its dividers; the median ignores the rim of a drawer's front.
    typical: Any = np.mean if kind == "body" else np.median
    reliefs = [_relief(points, side) for side in _SIDES]
    hollow = np.array([typical(relief) for relief in reliefs])
    sunken: list[tuple[Array, float]] = []
    if kind == "body":
        fronts = [-side_frame(parts, p)[:3, 1] for p in parts.children(part.name) if closes(parts, p)]
        sunken = [(np.round(rotation(part.euler_deg).T @ front), 2 / len(fronts)) for front in fronts]
    elif kind in ("drawer", "rack"):
        sunken = [(Z, 1.0), (outward(parts, part), 3.0 * (kind == "drawer"))]
    elif kind in ("panel", "drum"):
        # A handle makes the face around it look sunken, and the part thicker than its box.
        sunken, wanted = [(outward(parts, part), 0.5)], np.abs(outward(parts, part)) * (kind == "panel")
        if _has_bins(part):  # What stands out over much of a face is bins, not a handle.
            proud = [np.mean(relief < depth / 2) for relief, depth in zip(reliefs, hollow, strict=True)]
            hollow[np.greater(proud, 0.18)] *= -1

    def cost(matrix: Array) -> float:
        error = np.log(np.abs(matrix) @ size / part.world_size)
        error -= np.median(error)
        error -= wanted * np.clip(error, 0, 1.2) * 0.9
        cue = sum(weight * hollow[np.argmax(_SIDES @ matrix.T @ side)] for side, weight in sunken)
        # All else being equal, trust the file: its up, then its front.
        return float(np.abs(error).sum() - cue - 0.12 * (Z @ matrix @ Z) - 0.02 * (Y @ matrix @ Y))

    return min(_QUARTER_TURNS, key=cost)


def main_box(parts: Parts, part: Part, visual: Visual) -> Array:
    """The span of a mesh that lies along its part's axes, without the handle and bins on its flat faces."""
    bounds, normal = aabb(visual.points), outward(parts, part)
    if not closes(parts, part):
        return bounds
    points, size = _samples(visual), extent(bounds)
    sides = [(normal, [0.3, 0.5, 0.7])] + [(-normal, [0.5, 0.6, 0.7])] * _has_bins(part)
    for side, shares in sides:
        near, face, far = np.quantile(_relief(points, side), shares)
        if 0.02 < face < 0.9 and far - near < 0.25 * face:
            bounds[int(side.sum() > 0)] -= side * size * near
    return bounds


def _has_bins(part: Part) -> bool:
    return bool(part.shape and part.shape.shelves and part.shape.kind == "panel")


def _samples(visual: Visual) -> Array:
    return surface_samples(visual.points, visual.triangles, extent(aabb(visual.points)).max() / (2 * _CELLS))
