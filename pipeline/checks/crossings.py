"""Where a surface passes through itself.

Testing every triangle against its neighbours is far too slow in NumPy. But a connected patch whose normals
all lean the same way cannot cross itself or the patches around it, short of winding over itself like a ramp.
So patches are tested first, and only the triangles of those left in doubt are tested one by one.
"""

import itertools
from functools import cache

import numpy as np

from ..geometry.arrays import concatenated_ranges, cross, dot, in_sorted
from ..geometry.boxes import triangle_boxes
from ..geometry.bvh import BVH
from ..geometry.connectivity import connected_components

EXHAUSTIVE = 20_000
"""So many triangles, of the smallest shells, are tested with no short cut."""
_PATCH_WIDTHS = (8, 2.5)  # in edges
_DIRECTIONS = np.array(list(itertools.product((-1, 0, 1), repeat=3))[:13], np.float32)
_MIN_FACING = 0.02  # a normal's least part along a direction that it faces, times 2
_GRID_OFFSET = 0.38  # of a cell, which keeps its walls off round coordinates
_MAX_HITS = 5_000  # triangles: beyond this a shell is hopeless, and is left


class ShellMesh:
    """Triangles, and which connected shell each belongs to. Coordinates lie within 1 of the origin."""

    def __init__(self, points: np.ndarray, triangles: np.ndarray, edges: np.ndarray) -> None:
        """`edges` are those of the faces."""
        self.points, self.triangles, self.edges = points, triangles, np.ascontiguousarray(edges.T)
        self.vertex_shell = connected_components(len(points), *self.edges)
        self.shell = self.vertex_shell.take(triangles[:, 0])
        self.shells = int(self.vertex_shell.max(initial=-1)) + 1
        self.a, self.b, self.c = (points.take(triangles[:, k], 0) for k in range(3))
        self.normals = cross(self.b - self.a, self.c - self.a)
        self.areas = np.sqrt(dot(self.normals, self.normals)) / 2

    def by_shell(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.shell, values, self.shells)

    def corners(self, chosen: np.ndarray) -> np.ndarray:
        return self.points.take(self.triangles.take(chosen, 0), 0)


def self_crossing(surface: ShellMesh, tolerance: np.ndarray) -> np.ndarray:
    """Triangles that cut through their own shell by more than its tolerance. If many, only some."""
    counts = surface.by_shell()
    order, small = np.argsort(counts, kind="stable"), np.zeros(len(counts), bool)
    small[order] = np.cumsum(counts[order]) <= EXHAUSTIVE
    exhaustive = small.take(surface.shell)
    suspect = np.flatnonzero(~exhaustive)
    if len(suspect):
        normal_masks = _normal_masks(surface)
        edge = np.sqrt(2 * surface.by_shell(surface.areas) / np.maximum(counts, 1)).astype(np.float32) + 1e-9
        low = np.minimum(np.minimum(surface.a, surface.b), surface.c)
        boxes = np.hstack([low, -np.maximum(np.maximum(surface.a, surface.b), surface.c)])
        for width in _PATCH_WIDTHS:
            suspect = _candidates(surface, suspect, edge * np.float32(width), boxes, normal_masks)
    found = [_test_triangles(surface, np.flatnonzero(exhaustive), tolerance, neighbours=True)]
    return np.concatenate([*found, _test_triangles(surface, suspect, tolerance, neighbours=False)])


def _normal_masks(surface: ShellMesh) -> np.ndarray:
    """For each triangle, a bit for each of 26 directions that it faces."""
    bits, least = np.zeros(len(surface.areas), np.int32), surface.areas * np.float32(_MIN_FACING)
    normals = np.ascontiguousarray(surface.normals.T)
    for direction in _DIRECTIONS:
        along = direction @ normals
        bits <<= 2
        bits |= (along >= least).view(np.uint8) + np.uint8(2) * (along <= -least).view(np.uint8)
    return bits


def _candidates(
    surface: ShellMesh, chosen: np.ndarray, widths: np.ndarray, boxes: np.ndarray, normal_masks: np.ndarray
) -> np.ndarray:
    """Those of the chosen triangles whose patches may cross another."""
    if not len(chosen):
        return chosen
    patch, shell, links = _patches(surface, chosen, widths)
    count, own = len(shell), patch.take(surface.triangles[:, 0].take(chosen))
    order = np.argsort(own, kind="stable")
    chosen, own = chosen.take(order), own.take(order)
    starts = np.flatnonzero(np.diff(own, prepend=-1))
    filled = own.take(starts)
    patch_masks = np.full(count, -1, np.int32)
    patch_masks[filled] = np.bitwise_and.reduceat(normal_masks.take(chosen), starts)
    box = np.minimum.reduceat(boxes.take(chosen, 0), starts)
    suspect, first = patch_masks == 0, np.searchsorted(links, np.arange(count + 1) * count)
    tree = BVH(box[:, :3], -box[:, 3:], shell.take(filled))
    slabs = cache(lambda: _Slabs(surface, chosen, starts, box))
    for i, j in tree.pairs(tree):
        a, b = filled.take(i).astype(np.int64), filled.take(j)
        shared = patch_masks.take(a) & patch_masks.take(b)
        apart = np.flatnonzero((shared != 0) & ~in_sorted(a * count + b, links))
        degrees = first[a[apart] + 1] - first[a[apart]]
        pair, between = (
            apart.repeat(degrees),
            links.take(concatenated_ranges(first[a[apart]], degrees)) % count,
        )
        bridged = in_sorted(between * count + b.take(pair), links) & (
            shared.take(pair) & patch_masks.take(between) != 0
        )
        clear = shared != 0
        clear[apart] = False
        clear[pair[bridged]] = True
        if len(left := np.flatnonzero(~clear & ~(suspect.take(a) & suspect.take(b)))):
            left = left[slabs().meet(i.take(left), j.take(left))]
            suspect[a.take(left)] = suspect[b.take(left)] = True
    return chosen[suspect.take(own)]


class _Slabs:
    """Each patch between two planes. That parts the two sides of a thin wall, whose boxes overlap."""

    def __init__(self, surface: ShellMesh, chosen: np.ndarray, starts: np.ndarray, box: np.ndarray) -> None:
        self.normals = np.add.reduceat(surface.normals.take(chosen, 0), starts)
        self.normals /= np.sqrt(dot(self.normals, self.normals))[:, None] + np.float32(1e-30)
        each = self.normals.repeat(np.diff(starts, append=len(chosen)), 0)
        x, y, z = (dot(corner.take(chosen, 0), each) for corner in (surface.a, surface.b, surface.c))
        low = np.minimum.reduceat(np.minimum(np.minimum(x, y), z), starts)
        high = np.maximum.reduceat(np.maximum(np.maximum(x, y), z), starts)
        self.middles, self.depths = (high + low) / 2, (high - low) / 2
        self.centres, self.halves = (box[:, :3] - box[:, 3:]) / 2, (box[:, :3] + box[:, 3:]) / -2

    def meet(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        ours, theirs = self.normals.take(i, 0), self.normals.take(j, 0)
        sign = np.sign(dot(ours, theirs))
        tilt = ours - sign[:, None] * theirs
        apart = sign * self.middles.take(j) + dot(tilt, self.centres.take(j, 0)) - self.middles.take(i)
        reach = self.depths.take(i) + self.depths.take(j) + dot(np.abs(tilt), self.halves.take(j, 0))
        return np.abs(apart) <= reach + 1e-6


def _patches(surface: ShellMesh, chosen: np.ndarray, widths: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each vertex's patch, each patch's shell, and the sorted keys of the pairs of patches that adjoin."""
    used = np.zeros(len(surface.points), bool)
    used[surface.triangles.take(chosen, 0)] = True
    vertices, renumbered = np.flatnonzero(used), np.cumsum(used, dtype=np.int32) - np.int32(1)
    a, b = renumbered.take(surface.edges.compress(used.take(surface.edges).all(0), 1))
    shell = surface.vertex_shell.take(vertices)
    x, y, z = np.floor(surface.points.take(vertices, 0).T / widths.take(shell) + _GRID_OFFSET).astype(
        np.int32
    )
    cell = x + (y << 10) + (z << 20)
    within = cell.take(a) == cell.take(b)
    patch = connected_components(len(vertices), a[within], b[within])
    count = int(patch.max()) + 1
    shells = np.zeros(count, np.int32)
    shells[patch] = shell
    a, b = patch.take(a[~within]).astype(np.int64), patch.take(b[~within]).astype(np.int64)
    links = np.sort(np.concatenate([a * count + b, b * count + a]))
    return patch.take(renumbered), shells, links[np.diff(links, prepend=-1) != 0]


def _test_triangles(
    surface: ShellMesh, chosen: np.ndarray, tolerance: np.ndarray, *, neighbours: bool
) -> np.ndarray:
    """Without `neighbours`, triangles that share a vertex are taken not to cross."""
    found = [np.zeros(0, np.intp)]
    while len(chosen):
        corners, shell, vertices = (
            surface.corners(chosen),
            surface.shell.take(chosen),
            surface.triangles[chosen],
        )
        tree, hits = BVH(*triangle_boxes(corners), shell), np.zeros(len(chosen), bool)
        for i, j in tree.pairs(tree):
            if not neighbours:
                ours, theirs = vertices.take(i, 0).T, vertices.take(j, 0).T
                apart = ~np.logical_or.reduce([p == q for p in ours for q in theirs])
                i, j = i[apart], j[apart]
            cut = _intersecting(corners.take(i, 0), corners.take(j, 0), tolerance.take(shell.take(i)))
            hits[i[cut]] = hits[j[cut]] = True
            if len(cut) and np.count_nonzero(hits) > _MAX_HITS:
                break
        else:
            return np.concatenate([*found, chosen[hits]])
        # A hopeless tangle could take for ever, so go on with only the shells that are clean so far.
        found.append(chosen[hits])
        chosen = chosen[~np.isin(shell, shell[hits])]
    return np.concatenate(found)


def _intersecting(a: np.ndarray, b: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """The indices of the pairs in which each triangle straddles the other's plane, at the same place."""
    left, a, b = np.arange(len(a)), a.astype(float), b.astype(float)
    for _ in range(2):
        x, y, z = _heights(a, b)[0].T
        lowest, highest = np.minimum(np.minimum(x, y), z), np.maximum(np.maximum(x, y), z)
        both = np.flatnonzero((lowest < -tolerance) & (highest > tolerance))
        left, a, b, tolerance = left[both], b[both], a[both], tolerance[both]
    (over_b, normal_b), (over_a, normal_a) = _heights(a, b), _heights(b, a)
    line = cross(normal_a, normal_b)
    (start_a, end_a), (start_b, end_b) = _chord(a, over_b, line), _chord(b, over_a, line)
    return left[
        np.minimum(end_a, end_b) - np.maximum(start_a, start_b) > tolerance * np.sqrt(dot(line, line))
    ]


def _heights(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of `a`'s corners over `b`'s plane; and that plane's normal."""
    normal = cross(b[:, 1] - b[:, 0], b[:, 2] - b[:, 0])
    normal /= np.sqrt(dot(normal, normal))[:, None] + 1e-300
    return np.einsum("nci,ni->nc", a, normal) - dot(b[:, 0], normal)[:, None], normal


def _chord(corners: np.ndarray, heights: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From where to where along the line a triangle passes through a plane."""
    along, next_height = np.einsum("nci,ni->nc", corners, line), np.roll(heights, -1, 1)
    passes = (heights > 0) != (next_height > 0)
    at = along + (np.roll(along, -1, 1) - along) * heights / np.where(passes, heights - next_height, 1)
    return np.where(passes, at, np.inf).min(1), np.where(passes, at, -np.inf).max(1)
