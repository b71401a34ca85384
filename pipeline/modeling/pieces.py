"""Cells made into stones, bricks, tiles and boards, in (u, v, height) coordinates."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..geometry.arrays import Array, rolled
from ..geometry.transforms import unit
from .cells import by_corner_count, cell_areas, rectangles, shrunk, trimmed
from .meshing import grid_mesh
from .model import Geometry, joined
from .noise import gradient_noise
from .regions import FlatRegion, inset_steps
from .registry import check_size, refuse

_THINNEST = 0.04  # of a piece's width: a thinner offcut is left out
_UV_SPREAD = 20  # metres between the places from which pieces are cut in the material's pattern


@dataclass(frozen=True)
class PieceFinish:
    """How pieces are shaped and laid. Lengths are shares of a piece's width."""

    joint: float
    edge: float
    """The chamfer round the face."""
    misalignment: float
    """How far a face is out of level, and out of place."""
    variation: float
    """Of colour."""
    corner: float = 0
    """How much is knocked off the corners."""
    roughness: float = 0

    @property
    def faces(self) -> int:
        """About, for one side of a piece."""
        return 40 if self.roughness else 18 if self.corner else 10

    @property
    def smooth_angle(self) -> float:
        return 42 if self.roughness else 20


def random_tints(count: int, variation: float, rng: Generator) -> Array:
    """Mostly lighter and darker, and a little warmer and cooler."""
    value, warmth = rng.normal(size=(2, count, 1)).clip(-2.2, 1.7)
    return np.exp(variation * (0.55 * value + warmth * (0.12, 0, -0.17)))


def laid(
    cells: Array,
    region: FlatRegion,
    finish: PieceFinish,
    width: float,
    heights: tuple[float, float],
    rng: Generator,
    *,
    two_sided: bool = False,
    cut: bool = True,
) -> Geometry:
    """A solid for each cell in the region: `cut` to it, or else whole if its middle is inside."""
    margins = (
        finish.joint * width / 2 * (1 + min(10 * finish.roughness, 0.7) * rng.uniform(-1, 1, len(cells)))
    )
    cells = shrunk(cells, margins) + rng.uniform(-0.2, 0.2, (len(cells), 1, 2)) * margins[:, None, None]
    centres, extents = cells.mean(1), np.ptp(cells, axis=1)
    if cut:
        parts, sources = trimmed(cells, region)
    else:
        sources = np.flatnonzero(region.contains(centres))
        parts = cells[sources]
    thinnest = _THINNEST * min(width, *region.size)
    sound = cell_areas(parts) > thinnest * np.linalg.norm(np.ptp(parts, axis=1), axis=1)
    if not sound.any():
        raise refuse("No piece fits: make the outline larger, or the pieces or openings smaller.")
    parts, sources = parts[sound], sources[sound]
    low, high = heights
    slack = min(finish.misalignment * width, (high - low) / 6)
    lifts = slack * rng.uniform(-1, 1, len(cells))
    slopes = slack * rng.uniform(-1, 1, (len(cells), 2)) / np.maximum(extents, width / 2)
    weathering = gradient_noise(np.c_[centres / (7 * width), np.zeros(len(cells))], int(rng.integers(16)))
    tints = (
        random_tints(len(cells), finish.variation, rng)
        * np.exp(0.35 * finish.variation * weathering)[:, None]
    )
    uv_origins = rng.uniform(0, _UV_SPREAD, (len(cells), 2))
    groups = []
    for numbers, polygons in by_corner_count(parts):
        own = sources[numbers]
        points = _rings(polygons, finish, width, heights, rng, two_sided=two_sided)
        flat = points[..., :2] - centres[own, None, None]
        points[..., 2] += lifts[own, None, None] + (flat * slopes[own, None, None]).sum(-1)
        solid = grid_mesh(points, tube=True, caps=True, uvs=np.zeros(2), tints=tints[own, None, None])
        across = (extents[own, 1] > 1.5 * extents[own, 0])[:, None, None, None]
        uvs = (
            np.where(across, flat[..., ::-1], flat) + uv_origins[own, None, None] + points[..., 2:] * (0.3, 1)
        )
        groups.append(replace(solid, uvs=uvs.reshape(-1, 2).take(solid.corners, axis=0)))
    return joined(groups)


def _rings(
    polygons: Array,
    finish: PieceFinish,
    width: float,
    heights: tuple[float, float],
    rng: Generator,
    *,
    two_sided: bool,
) -> Array:
    """[piece, ring, point, 3], from the back to the face."""
    low, high = heights
    ring = _worn(polygons, finish, width, rng) if finish.corner else polygons
    centres, extents = ring.mean(1, keepdims=True), np.ptp(ring, axis=1, keepdims=True)
    edge = min(finish.edge * width, (high - low) / 3)
    face = np.maximum(1 - 2 * edge / extents, 0.4)
    steps = [(np.ones_like(face), edge), (face, 0.0)]
    if finish.roughness:
        steps = [(steps[0][0], edge), (0.5 + 0.5 * face, 0.3 * edge), (0.72 * face, 0.0)]
    back = [(scale, low + drop) for scale, drop in steps[::-1]] if two_sided else [(steps[0][0], low)]
    scales, levels = zip(*back, *((scale, high - drop) for scale, drop in steps), strict=True)
    flat = centres[:, None] + (ring - centres)[:, None] * np.stack(scales, axis=1)
    z = np.broadcast_to(np.array(levels)[:, None], flat.shape[:-1])
    if finish.roughness:
        # Both faces share one field, and so stay apart however rough they are.
        places = flat[:, -len(steps) :] / (0.6 * width) + rng.uniform(0, 99, (len(flat), 1, 1, 2))
        bumps = gradient_noise(places @ np.eye(2, 3)) * min(finish.roughness * width, edge)
        z = z + np.concatenate([bumps[:, ::-1] if two_sided else 0 * bumps[:, :1], bumps], axis=1)
    return np.concatenate([flat, z[..., None]], axis=-1)


def _worn(polygons: Array, finish: PieceFinish, width: float, rng: Generator) -> Array:
    """With the corners knocked off unevenly, and if rough, with crooked sides."""
    edges = rolled(polygons, -1, axis=1) - polygons
    lengths = np.linalg.norm(edges, axis=-1, keepdims=True)
    cuts = finish.corner * width * (0.3 + 1.7 * rng.random((2, *lengths.shape)) ** 2)
    first, last = np.minimum(cuts / lengths, 0.36)
    points = [polygons + first * edges, polygons + (1 - last) * edges]
    if finish.roughness:
        dent = np.minimum(finish.roughness * width, 0.08 * lengths) * rng.uniform(-0.6, 0.6, lengths.shape)
        share = rng.uniform(0.4, 0.6, lengths.shape)
        points.insert(1, polygons + share * edges + dent * unit(edges[..., ::-1] * (1, -1)))
    return np.stack(points, axis=2).reshape(len(polygons), -1, 2)


def backing(cells: Array, region: FlatRegion, margin: float, heights: tuple[float, float]) -> list[Geometry]:
    """Mortar or a deck: what the cells cover of the region, less a margin at its edges, as convex solids."""
    inner = replace(region, rings=[ring + inset_steps(ring, margin) for ring in region.rings])
    solids = []
    for _, polygons in by_corner_count(trimmed(cells, inner)[0]):
        rings = [np.dstack([polygons, np.full(polygons.shape[:2], z)]) for z in heights]
        solid = grid_mesh(np.stack(rings, axis=1), tube=True, caps=True)
        solids.append(replace(solid, uvs=solid.vertices[solid.corners, :2]))
    return solids


def whole(region: FlatRegion) -> Array:
    """One cell that covers it."""
    return rectangles(0, 0, *region.size)


def check_count(extent: ArrayLike, size: ArrayLike, faces: int) -> None:
    """For pieces of this size and this many faces, over a rectangle."""
    check_size(faces=float(np.prod(np.divide(extent, size) + 1)) * faces)


def in_world(geometry: Geometry, region: FlatRegion) -> Geometry:
    return replace(geometry, vertices=region.to_world(geometry.vertices).astype(np.float32))


def cut_apart(pieces: list[Geometry], variation: float, rng: Generator) -> Geometry:
    """One mesh in which each piece has its own tint, and its own part of the material's pattern."""
    mesh = joined(pieces)
    assert mesh.uvs is not None
    origins = np.repeat(
        rng.uniform(0, _UV_SPREAD, (len(pieces), 2)), [len(p.corners) for p in pieces], axis=0
    )
    tints = np.repeat(random_tints(len(pieces), variation, rng), [len(p.vertices) for p in pieces], axis=0)
    return replace(mesh, uvs=mesh.uvs + origins, tints=tints)
