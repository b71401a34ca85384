"""Overlapping roof tiles. A tile's points are [ring, point, 3]: X across, Y up the slope, Z off the deck."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from ..geometry.arrays import Array
from ..geometry.transforms import unit
from .meshing import grid_mesh
from .model import Geometry
from .paths import arc_lengths, interpolated, path_frames
from .pieces import random_tints
from .regions import FlatRegion
from .registry import check_size, refuse

TileStyle = Literal["pan", "flat", "scallop", "shingle"]
TILE_SIZES = {"pan": (0.22, 0.3), "flat": (0.18, 0.14), "scallop": (0.17, 0.15), "shingle": (0.16, 0.17)}
"""The width and the length that show."""

_LAP = 1.3  # a tile's length, in courses
_FACES = 20  # of a tile, at most
_SQUASHED = 0.97  # of the way to the edge: a trimmed tile keeps a little of its width, and so all its faces


def tile_shape(style: TileStyle, size: Array) -> Array:
    width, length = size
    thickness = 0.09 * min(size) if style == "pan" else 0.11 * min(size)
    x = np.array([-0.48, 0.48])
    z = y = np.zeros(2)
    if style == "pan":
        x = np.array([-0.58, -0.52, -0.37, -0.19, -0.01, 0.13, 0.19, 0.5])
        z, y = np.array([0.08, 0.24, 0.37, 0.41, 0.36, 0.2, -0.04, -0.04]) * width, np.zeros(len(x))
    elif style == "scallop":
        angles = np.linspace(np.pi, 0, 7)
        x, y, z = 0.48 * np.cos(angles), 0.4 * min(size) * (0.5 - np.sin(angles)), np.zeros(7)
    section = np.c_[np.r_[x, x[::-1]] * width, np.r_[y, y[::-1]], np.r_[z + thickness, z[::-1]]]
    head = section * (1, 0, 1) + (0, _LAP * length + y.max(), 0)
    if style == "pan":
        head[:, 2] *= 0.8
    return np.array([section + np.array([0, 0, 1.7 * thickness]), head])


def _tiles(style: TileStyle, size: Array, count: int, variation: float, rng: Generator) -> Array:
    """That many, each a little askew."""
    points = np.repeat(tile_shape(style, size)[None], count, axis=0)
    slip, skew, lift, roll = rng.normal(size=(4, count, 1, 1)).clip(-2, 2) * variation
    points[..., 0] += 0.07 * skew * (points[..., 1] - size[1])
    points[..., 1] += (0.3 if style == "shingle" else 0.1) * size[1] * slip - 0.1 * skew * points[..., 0]
    points[:, :1, :, 2] += 0.06 * min(size) * np.abs(lift) + 0.08 * roll * points[:, :1, :, 0]
    return points


def _meshed(points: Array, variation: float, rng: Generator, style: TileStyle = "flat") -> Geometry:
    """Each tile is darker toward its head and in its channel, where dirt stays."""
    shade = np.array([1.15, 0.75])[:, None, None]
    if style == "pan":
        shade = shade * np.interp(tile_shape(style, np.ones(2))[0, :, 2:], (0.15, 0.55), (0.5, 1.15))
    tints = random_tints(len(points), 0.15 + 0.8 * variation, rng)[:, None, None] * shade
    tiles = grid_mesh(points, tube=True, caps=True, tints=tints)
    assert tiles.uvs is not None
    tiles.uvs.reshape(len(points), -1, 2)[:] += rng.uniform(0, 20, (len(points), 1, 2)).astype(np.float32)
    return tiles


def tiled_slope(
    region: FlatRegion, style: TileStyle, size: Array, variation: float, rng: Generator
) -> Geometry:
    check_size(faces=np.prod(region.size / size + 2) * _FACES)
    columns, rows = np.maximum(np.round(region.size / size), 1).astype(int)
    size = region.size / (columns, rows)
    row, column = np.indices((rows, columns + 1)).reshape(2, -1)
    staggers: dict[str, Array] = {"pan": np.full(rows, 0.5), "shingle": rng.uniform(0, 1, (rows,))}
    stagger = staggers.get(style, np.arange(rows) % 2 / 2)
    points = _tiles(style, size, len(row), variation, rng)
    if style == "shingle":
        joints = rng.uniform(-0.3, 0.3, len(row) + 1) * size[0]
        points[..., 0] += np.where(points[..., 0] < 0, joints[:-1, None, None], joints[1:, None, None])
    origins = np.c_[column + stagger[row], row] * size
    samples = origins[:, None] + size * np.array([(-0.3, 0.2), (0.3, 0.2), (0, 0.5), (-0.3, 0.8), (0.3, 0.8)])
    kept = region.contains(samples).any(1)
    if not kept.any():
        raise refuse("No tile fits: make the outline larger, or the tiles or openings smaller.")
    points = points[kept]
    points[..., :2] += origins[kept, None, None]
    flat = points.reshape(-1, 3)[:, :2]
    # The eaves stay ragged: only what sticks out elsewhere is trimmed.
    lifted = np.c_[flat[:, 0], np.maximum(flat[:, 1], 1e-3 * size[1])]
    outside = ~region.contains(lifted)
    flat[outside] += _SQUASHED * (region.nearest_on_edge(lifted[outside]) - lifted[outside])
    return _meshed(region.to_world(points), variation, rng, style)


def tiled_cone(
    radius: float, rise: float, style: TileStyle, size: Array, variation: float, rng: Generator
) -> Geometry:
    """With its rim at Z = 0."""
    slant = float(np.hypot(radius, rise))
    check_size(faces=(slant / size[1] + 1) * (np.pi * radius / size[0] + 6) * _FACES)
    starts = np.arange(max(1, int(slant / size[1]))) * size[1]
    counts = np.maximum(np.round(2 * np.pi * radius * (1 - starts / slant) / size[0]), 6).astype(int)
    row = np.repeat(np.arange(len(starts)), counts)
    x, y, z = np.moveaxis(_tiles(style, size, len(row), variation, rng), -1, 0)
    numbers = np.arange(len(row)) + rng.random(len(starts))[row]
    angles = 2 * np.pi * (numbers[:, None, None] + x / size[0]) / counts[row, None, None]
    up = np.minimum((starts[row, None, None] + y) / slant, 0.995)
    radii = radius * (1 - up) + z * rise / slant
    return _meshed(
        np.stack([radii * np.cos(angles), radii * np.sin(angles), rise * up + z * radius / slant], -1),
        variation,
        rng,
        style,
    )


def ridge_tiles(line: Array, size: Array, variation: float, rng: Generator) -> Geometry:
    """Half-round tiles that lap each other along a straight line, which starts at its lower end."""
    radius = 0.55 * size[0]
    count = max(1, round(arc_lengths(line)[-1] / (3 * radius)))
    along, side, up = (vector[0] for vector in path_frames(line))
    angles = np.radians(np.linspace(-10, 190, 7))
    arch = np.outer(np.cos(angles), side) + np.outer(np.sin(angles), up)
    section = radius * np.vstack([arch, 0.85 * arch[::-1]])
    ends = interpolated(line, np.arange(count + 1) / count)
    centres = np.stack([ends[:-1], ends[1:] + 0.2 * radius * unit(along)], axis=1)
    centres += rng.normal(0, 0.12 * radius * variation, centres.shape) + 0.2 * radius * up
    return _meshed(centres[:, :, None] + section * np.array([1.08, 0.88])[:, None, None], variation, rng)
