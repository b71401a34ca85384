"""Walls of stones and mortar. One that stands on a path is unrolled into flat regions between its corners."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..geometry.arrays import Array
from ..geometry.surfaces import distinct
from ..geometry.transforms import unit
from .bonds import course_levels, courses, roughened
from .cells import rectangles
from .model import Geometry
from .paths import arc_lengths, corners_cut, curve, interpolated, turn_angles
from .pieces import PieceFinish, backing, check_count, in_world, laid, whole
from .regions import FlatRegion, mitres
from .registry import refuse

_RECESS = 1.07  # how far mortar lies behind the faces, in chamfers and misalignments
_CORNER = np.radians(40)  # a wall bends through a smaller turn
_SQUARE = np.radians(8)  # within this of a right angle, the courses of two walls interlock


@dataclass(frozen=True)
class WallBond:
    piece: Array
    """A stone's length and height, with its joint."""
    irregularity: float
    finish: PieceFinish
    thickness: float
    rough: bool

    @property
    def recess(self) -> float:
        return min(
            _RECESS * (self.finish.edge + self.finish.misalignment) * self.piece.min(), self.thickness / 4
        )

    @property
    def margin(self) -> float:
        """By which the mortar stops short of the wall's edges."""
        return self.recess + 0.7 * self.finish.joint * self.piece.min()

    def levels(self, length: float, height: float, rng: Generator) -> Array:
        check_count((length, height), self.piece, 2 * self.finish.faces)
        return course_levels(height, self.piece[1], self.irregularity, rng)

    def stones(
        self, region: FlatRegion, levels: Array, starts: ArrayLike, ends: ArrayLike, rng: Generator
    ) -> Geometry:
        # A course has no joint at its ends, where mortar would show on a corner.
        spare = self.finish.joint * self.piece.min() / 2
        cells = courses(
            levels, np.subtract(starts, spare), np.add(ends, spare), self.piece[0], self.irregularity, rng
        )
        if self.rough:
            cells = roughened(cells, self.piece, rng, 1)
        half = self.thickness / 2
        return laid(cells, region, self.finish, self.piece.min(), (-half, half), rng, two_sided=True)


@dataclass(frozen=True)
class WallRun:
    """U is the distance along the path in plan, and V the height above it."""

    path: Array
    turns: Array
    """At its start and at its end, in radians."""

    @property
    def stations(self) -> Array:
        return arc_lengths(self.path[:, :2])

    def limits(self, thickness: float, count: int) -> tuple[Array, Array]:
        """Where each of `count` courses starts and ends. At a square corner, every other one runs through."""
        reach = thickness / 2 * np.tan(np.minimum(self.turns, np.pi - self.turns) / 2)
        stops_short = (np.abs(self.turns - np.pi / 2) < _SQUARE) & (np.arange(count)[:, None] % 2 == (1, 0))
        before, after = np.where(stops_short, -reach, reach).T
        return -before, self.stations[-1] + after

    def sagitta(self, chord: float) -> float:
        """About how far a straight stone of this length cuts into the wall's curve."""
        return float(chord**2 / 8 * turn_angles(self.path[:, :2], closed=False).sum() / self.stations[-1])

    def nearest(self, point: Array) -> tuple[float, float]:
        """The distance to a point in plan, and the U at which it is least."""
        steps = np.diff(self.path[:, :2], axis=0)
        away = point[:2] - self.path[:-1, :2]
        shares = ((away * steps).sum(1) / (steps * steps).sum(1)).clip(0, 1)
        distances = np.linalg.norm(away - shares[:, None] * steps, axis=1)
        index = distances.argmin()
        return distances[index], self.stations[index] + shares[index] * np.linalg.norm(steps[index])

    def region(self, height: float, thickness: float, openings: list[Array]) -> FlatRegion:
        starts, ends = self.limits(thickness, 2)
        holes = []
        for opening in openings:
            centre = opening.mean(0)
            u = self.nearest(centre)[1]
            base, side = self._frames(np.array([u]))
            hole = np.c_[
                u + (opening - centre)[:, :2] @ (-side[0, 1], side[0, 0]), opening[:, 2] - base[0, 2]
            ]
            holes.append(hole)
            if (self.path[0] == self.path[-1]).all():
                holes += [hole + np.array([way * self.stations[-1], 0]) for way in (-1, 1)]
        rings = [
            np.c_[ring, np.zeros(len(ring))]
            for ring in (*rectangles(starts.min(), 0, ends.max(), height), *holes)
        ]
        region = FlatRegion.of(rings[0], rings[1:])
        return replace(region, rings=[ring + region.origin[:2] for ring in region.rings])

    def wrapped(self, flat: Geometry) -> Geometry:
        u, v, out = flat.vertices.T
        points, side = self._frames(u)
        beyond = u - u.clip(0, self.stations[-1])
        points += np.c_[out[:, None] * side + beyond[:, None] * side[:, ::-1] * (-1, 1), v]
        return replace(flat, vertices=points.astype(np.float32))

    def _frames(self, u: Array) -> tuple[Array, Array]:
        """Points on the path, and the unit vectors to its right."""
        right = -unit(interpolated(mitres(self.path[:, :2], closed=False), u, self.stations))
        return interpolated(self.path, u, self.stations), right


def wall_runs(path: Array, *, closed: bool) -> list[WallRun]:
    closed = len(path) > 2 and (closed or bool((path[0] == path[-1]).all()))
    path = distinct(path, closed=closed, least=2)
    if (np.linalg.norm((path - np.roll(path, 1, axis=0))[1 - closed :, :2], axis=1) < 1e-6).any():
        raise refuse(
            "With a height, the outline is the wall's foot: no point may be straight above the last."
        )
    turns = turn_angles(path[:, :2], closed=closed)
    turns[turns < _CORNER] = 0
    corners = np.flatnonzero(turns).tolist()
    if closed and not corners:
        ring = curve(path, closed=True, steps=4)
        return [WallRun(np.vstack([ring, ring[0]]), np.zeros(2))]
    stops = [*corners, corners[0] + len(path)] if closed else [0, *corners, len(path) - 1]
    spans = [np.arange(start, end + 1) % len(path) for start, end in pairwise(stops)]
    return [WallRun(corners_cut(corners_cut(path[span])), turns[span[[0, -1]]]) for span in spans]


def flat_wall(region: FlatRegion, bond: WallBond, rng: Generator) -> tuple[list[Geometry], list[Geometry]]:
    """The stones and the mortar."""
    length, height = region.size
    stones = bond.stones(region, bond.levels(length, height, rng), 0, length, rng)
    core = bond.thickness / 2 - bond.recess
    cores = backing(whole(region), region, bond.margin, (-core, core))
    return [in_world(stones, region)], [in_world(solid, region) for solid in cores]


def standing_wall(
    runs: list[WallRun], height: float, openings: list[Array], bond: WallBond, rng: Generator
) -> tuple[list[Geometry], list[Geometry]]:
    """The stones and the mortar. Each opening is cut in the run that is nearest to it."""
    thickness = bond.thickness
    levels = bond.levels(sum(run.stations[-1] + thickness + bond.piece[0] for run in runs), height, rng)
    owners = [np.argmin([run.nearest(opening.mean(0))[0] for run in runs]) for opening in openings]
    stones: list[Geometry] = []
    cores: list[Geometry] = []
    for index, run in enumerate(runs):
        own = [opening for opening, owner in zip(openings, owners, strict=True) if owner == index]
        region = run.region(height, thickness, own)
        stones.append(run.wrapped(bond.stones(region, levels, *run.limits(thickness, len(levels) - 1), rng)))
        stops = np.r_[-thickness, run.stations[1:-1], run.stations[-1] + thickness]
        # Cores overlap at the corners, where no two may share a plane.
        margin = bond.margin * (1 + 0.2 * index / len(runs))
        core = max(thickness / 2 - bond.recess - run.sagitta(bond.piece[0]), thickness / 8)
        cores += map(
            run.wrapped, backing(rectangles(stops[:-1], 0, stops[1:], height), region, margin, (-core, core))
        )
    return stones, cores
