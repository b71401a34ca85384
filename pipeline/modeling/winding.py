"""Winding faces that were given in any order."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import dot
from ..geometry.connectivity import connected_components
from .meshing import face_areas, following_corners
from .model import Geometry


def rewound(geometry: Geometry) -> Geometry:
    """Neighbours agree, and closed shells face outward. Others follow their first face. UVs are lost."""
    sizes, count = geometry.face_sizes, len(geometry.face_sizes)
    faces, tails = np.repeat(np.arange(count), sizes), geometry.corners.astype(np.int64)
    heads = tails[following_corners(geometry)]
    edges = np.minimum(tails, heads) * len(geometry.vertices) + np.maximum(tails, heads)
    _, numbers, uses = np.unique(edges, return_inverse=True, return_counts=True)
    shared = np.flatnonzero(uses[numbers] == 2)
    one, other = shared[np.argsort(numbers[shared], kind="stable")].reshape(-1, 2).T
    # Each face is two nodes, as it is and turned over, which are joined to the neighbours that agree.
    a, b = 2 * faces[one], 2 * faces[other] + (tails[one] == tails[other])
    sides = connected_components(
        2 * count, np.r_[a, a ^ 1].astype(np.int32), np.r_[b, b ^ 1].astype(np.int32)
    )
    turned, shells = sides[1::2] < sides[::2], np.minimum(sides[::2], sides[1::2])

    starts = np.cumsum(sizes) - sizes
    cones = dot(face_areas(geometry), geometry.vertices[tails[starts]] - geometry.vertices.mean(axis=0))
    inward = np.bincount(shells, np.where(turned, -cones, cones)) < 0
    inward[shells[faces[uses[numbers] != 2]]] = False
    turned ^= inward[shells]

    order = np.arange(len(tails))
    order = np.where(turned[faces], (2 * starts + sizes - 1)[faces] - order, order)
    return replace(geometry, corners=geometry.corners[order], uvs=None)
