"""A box with box-shaped holes, as a bevelled mesh and as a few solid boxes.

The planes of the box and its holes cut space into a grid whose cells are either solid or empty. Both the
mesh and the colliders are read off that grid, so they agree.
"""

import itertools
from dataclasses import dataclass, field

import numpy as np

from ...geometry.arrays import Array
from ...geometry.boxes import intersection, overlaps
from ...geometry.transforms import unit
from ...geometry.voxels import merge_cells
from .materials import PbrMaterial
from .meshing import Visual, shaded

_MERGE = 1e-4  # planes closer than this count as one


@dataclass
class HollowBox:
    bounds: Array
    material: PbrMaterial | None
    """None for a collider alone."""
    bevel: float
    holes: list[Array] = field(default_factory=list)
    cavities: list[Array] = field(default_factory=list)
    """Holes whose walls take the lining."""
    lining: PbrMaterial | None = None
    solid: bool = True

    def boxes(self) -> list[Array]:
        if not self.holes and not self.cavities:
            return [self.bounds]
        cuts, filled, _ = self._grid()
        return [
            np.array([cuts[axis][cells[:, axis]] for axis in range(3)]).T for cells in merge_cells(filled)
        ]

    def visuals(self) -> list[Visual]:
        cuts, filled, lined = self._grid()
        if self.material is None or not filled.any():
            return []
        # A thin layer of cells beside each plane gives the bevel its vertices.
        radii = [np.minimum(self.bevel, 0.4 * _nearest(cut)) for cut in cuts]
        lines = [np.c_[c - r, c, c + r].ravel()[1:-1] for c, r in zip(cuts, radii, strict=True)]
        filled, lined = (np.pad(m.repeat(3, 0).repeat(3, 1).repeat(3, 2), 1) for m in (filled, lined))
        quads, faces, inside = _boundary(filled, lined)
        nodes, corners = np.unique(quads.reshape(-1, 3), axis=0, return_inverse=True)
        offsets = np.array(list(itertools.product((0, 1), repeat=3)))
        near = filled[tuple((nodes[:, None] + offsets).transpose(2, 0, 1))].astype(int)
        slope, count = near @ (1 - 2 * offsets), near.sum(1, keepdims=True)
        # Edges move onto a quarter circle and corners onto a sphere; hollow ones get a fillet.
        steep = np.abs(slope) == np.abs(slope).max(1, keepdims=True)
        pull = np.sign(slope) * steep * np.sign(count - 4) * (1 - steep.sum(1, keepdims=True) ** -0.5)
        points = np.column_stack(
            [lines[a][nodes[:, a]] + pull[:, a] * radii[a][(nodes[:, a] + 1) // 3] for a in range(3)]
        )
        triangles = corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        normals = unit(slope[triangles] + 1e-9 * faces.repeat(2, 0)[:, None])
        inside = inside.repeat(2) & (self.lining not in (None, self.material))
        groups = ((~inside, self.material), (inside, self.lining or self.material))
        return [shaded(points, triangles[m], material, normals[m]) for m, material in groups if m.any()]

    def _grid(self) -> tuple[list[Array], Array, Array]:
        holes = [intersection(h, self.bounds) for h in self.holes + self.cavities if overlaps(h, self.bounds)]
        cuts = []
        for axis, (low, high) in enumerate(self.bounds.T):
            inner = np.sort([v for hole in holes for v in hole[:, axis] if low + _MERGE < v < high - _MERGE])
            cuts.append(np.r_[low, inner[np.diff(inner, prepend=low) > _MERGE], high])
        middles = np.stack(np.meshgrid(*((c[1:] + c[:-1]) / 2 for c in cuts), indexing="ij"), -1)

        def within(boxes: list[Array]) -> Array:
            found = np.zeros(middles.shape[:3], bool)
            for box in boxes:
                found |= ((middles > box[0]) & (middles < box[1])).all(-1)
            return found

        return cuts, ~within(holes), within(self.cavities)


def _nearest(cut: Array) -> Array:
    gaps = np.diff(cut)
    return np.minimum(np.r_[np.inf, gaps], np.r_[gaps, np.inf])


def _boundary(filled: Array, lined: Array) -> tuple[Array, Array, Array]:
    """The quads between solid and empty cells: their grid nodes, their normals, and which are lined."""
    quads, normals, inside = [], [], []
    for axis, sign in itertools.product(range(3), (1, -1)):
        step, u, v = np.roll(np.eye(3, dtype=int), -axis, 0)
        cells = np.argwhere(filled & ~np.roll(filled, -sign, axis))
        ring = np.array([0 * u, u, u + v, v])[::sign]
        quads.append(cells[:, None] - 1 + step * (sign > 0) + ring)
        normals.append(np.tile(step * sign, (len(cells), 1)))
        inside.append(lined[tuple((cells + sign * step).T)])
    return np.vstack(quads), np.vstack(normals), np.concatenate(inside)
