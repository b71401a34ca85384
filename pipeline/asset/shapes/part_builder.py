"""A part being drawn: visuals and colliders that are added together, so that they agree."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ....schemas.parts import Part, Shape
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, centered_box, extent
from ...geometry.convex import Convex, cuboid, hull, split
from ...geometry.meshes import triangulated
from ...geometry.surfaces import Surface, lathe, sweep
from ...geometry.transforms import Y, aim, aligned, apply, facing, rigid
from ..parts.boxes import box_frame
from .blocks import HollowBox
from .materials import PbrMaterial, finished
from .meshing import Visual, merged, set_apart, shaded, with_volume

Profile = Array | list[Any]
_COLLIDER_SIDES = 16  # facets around a round collider


class PartBuilder:
    """Drawing happens about the centre of the part's box, in axes where the chosen side faces -Y."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self.shape = part.shape or Shape()
        self.material = finished(self.shape.color or "#cccccc", self.shape.finish or "paint")
        self.lining = self.material
        if self.shape.inside_color not in (None, self.shape.color):
            self.lining = finished(str(self.shape.inside_color), "plastic")
        self.bevel = min(0.004, 0.12 * min(part.world_size))
        self._blocks: list[HollowBox] = []
        self._meshes: list[tuple[Surface, PbrMaterial, Array]] = []
        self._visuals: list[Visual] = []
        self._extras: list[Visual] = []
        self._solids: list[Convex] = []
        self.pieces: list[Convex] = []
        """The colliders of its extra pieces, along its own axes."""
        self._cuts: list[tuple[Array, Array]] = []
        self.face(-Y)

    def face(self, normal: Array) -> None:
        """Draw from now on in axes where this side of the part's box faces -Y."""
        self._axes = rigid(facing(normal))
        self.size = np.abs(facing(normal).T @ self.part.world_size)
        self.box = centered_box(self.size)
        self.frame = box_frame(self.part) @ self._axes

    def block(
        self,
        bounds: ArrayLike,
        material: PbrMaterial | None,
        *,
        holes: list[Array] | None = None,
        cavities: list[Array] | None = None,
        bevel: float | None = None,
        solid: bool = True,
    ) -> None:
        """A bevelled box. Cavities are holes with the part's lining. Without a material, only a collider."""
        if extent(np.asarray(bounds)).min() < 1e-6:
            return
        box, gaps, hollows = (
            [aabb(apply(self._axes, one)) for one in some or []] for some in ([bounds], holes, cavities)
        )
        self._blocks.append(
            HollowBox(box[0], material, bevel or self.bevel, gaps, hollows, self.lining, solid)
        )

    def mesh(self, surface: Surface, material: PbrMaterial, transform: Array | None = None) -> None:
        self._meshes.append((surface, material, self._axes if transform is None else self._axes @ transform))

    def flat(self, bounds: Array, material: PbrMaterial) -> None:
        """Printed detail: only the front face of a box."""
        (left, y, bottom), (right, _, top) = bounds
        corners = [[left, y, bottom], [right, y, bottom], [right, y, top], [left, y, top]]
        self.mesh(Surface(np.array(corners), [[0, 1, 2, 3]]), material)

    def visual(self, visual: Visual) -> None:
        self._visuals.append(visual.moved(self._axes))

    def collider(self, solid: Convex | None) -> None:
        if solid:
            self._solids.append(solid.moved(self._axes))
            self.__dict__.pop("colliders", None)

    def set_pieces_apart(self, draw: Callable[["PartBuilder"], None]) -> None:
        """Call `draw`, and keep what it adds as the part's extra pieces."""
        count, shown = len(self._solids), len(self._visuals)
        draw(self)
        self._visuals, self._extras = self._visuals[:shown], self._visuals[shown:]
        self._solids, self.pieces = self._solids[:count], self._solids[count:]

    def keep_pieces(self, kept: list[Convex]) -> None:
        self.pieces = kept
        self.__dict__.pop("colliders", None)

    def spin(self, profile: Profile, material: PbrMaterial, place: Array, *, solid: bool = True) -> None:
        """A lathed (radius, height) profile about the Z of `place`. Its collider is one hull."""
        points = np.asarray(profile, float)
        radius = points[:, 0].max() * np.linalg.norm(place[:3, 0])
        self.mesh(lathe(points, 64 if radius > 0.06 else 24), material, place)
        if solid:
            self.collider(
                hull(apply(place, lathe(points, _COLLIDER_SIDES).vertices), most=3 * _COLLIDER_SIDES)
            )

    def solid_of_revolution(self, profile: Array, material: PbrMaterial | None, place: Array) -> None:
        """A profile closed at both ends, with eased rims. One with a waist gets a hull for each third."""
        if material:
            reach, height = np.linalg.norm(place[:3, [0, 2]], axis=0)
            ease = min(0.003, 0.15 * height, 0.1 * reach) / np.array([reach, height])
            (low, _), (high, _) = profile[[0, -1]]
            sides = np.c_[profile[:, 0], ease[1] + profile[:, 1] * (1 - 2 * ease[1])]
            caps = [[max(r - ease[0], r / 2), z] for r, z in ((low, 0), (high, 1))]
            eased = [[0, 0], caps[0], *sides, caps[1], [0, 1]] if low else profile
            self.spin(eased, material, place, solid=False)
        slopes = np.diff(profile[:, 0]) / np.maximum(np.diff(profile[:, 1]), 1e-9)
        waisted = np.max(slopes - np.minimum.accumulate(slopes)) > 0.3
        for low, high in pairwise(np.linspace(0, 1, 4 if waisted else 2)):
            band = between(profile, low, high)
            self.collider(hull(apply(place, lathe(band, _COLLIDER_SIDES).vertices), most=3 * _COLLIDER_SIDES))

    def ring(self, lower: ArrayLike, upper: ArrayLike, place: Array) -> None:
        """Colliders for a hollow wall, whose ends are each (inner radius, outer radius, height)."""
        section = np.array([(r, z) for *radii, z in np.array([lower, upper]) for r in radii])
        angles = np.linspace(0, 2 * np.pi, _COLLIDER_SIDES + 1)
        cuts = [np.c_[section[:, 0] * np.cos(a), section[:, 0] * np.sin(a), section[:, 1]] for a in angles]
        for index in range(_COLLIDER_SIDES):
            self.collider(hull(apply(place, np.vstack(cuts[index : index + 2]))))

    def tube(
        self,
        path: ArrayLike,
        radius: float,
        material: PbrMaterial,
        *,
        closed: bool = False,
        solid: bool = True,
    ) -> None:
        """A round bar. Each straight run gets a box."""
        points = np.asarray(path, float)
        sides = 8 if radius < 0.004 else 16
        self.mesh(sweep(points, (radius, radius), sides, curved=False, closed=closed), material)
        if solid:
            self.along(np.vstack([points, points[:1]]) if closed else points, radius)

    def along(self, points: Array, radius: float) -> None:
        """Box colliders along a path."""
        for start, end in pairwise(points):
            if (length := float(np.linalg.norm(end - start))) > 1e-5:
                place = rigid(aim(end - start), (start + end) / 2)
                self.collider(cuboid(centered_box([1.8 * radius, 1.8 * radius, length]), place))

    def cut(self, bounds: Array, frame: Array, *, shown: bool = True) -> None:
        """Hollow out a box whose frame is in world space. Blocks that are square to it show the hole."""
        local = np.linalg.inv(box_frame(self.part)) @ frame
        if shown and aligned(local, np.eye(4)):
            for block in self._blocks:
                block.holes.append(aabb(apply(local, bounds)))
        self._cuts.append((bounds, local))
        self.__dict__.pop("colliders", None)

    @cached_property
    def colliders(self) -> list[Convex]:
        """In world space. Read it once the blocks are drawn."""
        solids = (
            [cuboid(box) for block in self._blocks if block.solid for box in block.boxes()]
            + self._solids
            + self.pieces
        )
        for bounds, frame in self._cuts:
            solids = [piece for solid in solids for piece in split(solid, bounds, frame)[1]]
        # A body without colliders would fall through everything; the overlap check reports what this hits.
        return [
            solid.moved(box_frame(self.part))
            for solid in solids or [cuboid(centered_box(self.part.world_size))]
        ]

    def visuals(self) -> list[Visual]:
        """In world space."""
        drawn = [visual for block in self._blocks for visual in block.visuals()] + self._visuals
        drawn += [shaded(apply(place, s.vertices), triangulated(s), m) for s, m, place in self._meshes]
        for extra in self._extras:
            drawn.append(set_apart(extra, drawn))
        drawn = (
            merged(drawn)
            or HollowBox(centered_box(self.part.world_size), self.material, self.bevel).visuals()
        )
        return [with_volume(visual).moved(box_frame(self.part)) for visual in drawn]


def between(profile: Array, low: float, high: float) -> Array:
    """The stretch of a rising profile between two heights."""
    levels = np.r_[low, profile[(profile[:, 1] > low + 1e-6) & (profile[:, 1] < high - 1e-6), 1], high]
    return np.c_[np.interp(levels, profile[:, 1], profile[:, 0]), levels]


def puck(radius: float, low: float, high: float, bevel: float = 0.1) -> list[list[float]]:
    """The profile of a cylinder whose rims are chamfered by a share of its radius and of its height."""
    r, z = radius * bevel, (high - low) * bevel
    return [[0, low], [radius - r, low], [radius, low + z], [radius, high - z], [radius - r, high], [0, high]]
