"""Layer 3: are two sets of meshes the same, whatever the order of their vertices and faces?"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ...schemas.checks import Check, Digest, MeshDigest
from ..geometry.arrays import cell_hashes, hash64
from ..geometry.boxes import aabb, extent
from ..geometry.distances import far_from_surface, has_neighbour
from ..geometry.transforms import apply
from ..geometry.units import MM_PER_METRE
from .mesh import CheckedObject, MeshArrays
from .results import EQUIVALENCE, folded, result

TOLERANCE = 1e-4
"""Of the reference's diagonal."""


def digest(items: list[CheckedObject]) -> Digest:
    shape = cache(_shape)
    return Digest(
        meshes=[
            MeshDigest(
                name=item.name,
                faces=sum(mesh.faces * len(to) for mesh, to in item.placed),
                shape=f"{sum(shape(mesh) * len(to) for mesh, to in item.placed) % 2**64:016x}",
                placement=np.concatenate([to[:, :3] for _, to in item.placed]).mean(0).ravel().tolist(),
            )
            for item in items
            if item.solid
        ]
    )


def _shape(mesh: MeshArrays) -> int:
    """A sum over the faces' directed edges, so that winding counts and order does not."""
    places = cell_hashes(mesh.vertices.astype(float), 1e-6)
    start = mesh.corner_vertices
    end = mesh.edges.sum(1).take(mesh.corner_edges) - start
    return int(hash64(places.take(start) + hash64(places).take(end)).sum())


def check_rebuild(ours: Digest, rebuilt: Digest) -> list[Check]:
    first, second = ({mesh.name: mesh for mesh in one.meshes} for one in (ours, rebuilt))
    checks = []
    for name in first | second:
        a, b, difference = first.get(name), second.get(name), None
        if not (a and b):
            difference = "is missing" if a else "appears, though the result does not have it"
        elif a.faces != b.faces:
            difference = f"has {b.faces:,} faces instead of {a.faces:,}"
        elif a.shape != b.shape:
            difference = "has another shape"
        elif not np.allclose(a.placement, b.placement, rtol=1e-5, atol=1e-5):
            difference = "is placed differently"
        fault = difference and f'Rebuilt from the run\'s files, "{name}" {difference}.'
        checks.append(result(EQUIVALENCE, "rebuild", name, bool(fault), fault))
    return folded(checks)


def check_reference(items: list[CheckedObject], reference: list[CheckedObject], name: str) -> Check:
    """The two surfaces must lie on each other, in the world. Its value is in millimetres."""
    items, reference = ([item for item in side if item.solid] for side in (items, reference))
    if not items:
        return result(EQUIVALENCE, "equals_reference", name, 0, f"There is no mesh to compare with {name}.")
    tolerance = max(
        TOLERANCE * float(np.linalg.norm(extent(aabb([item.bounds for item in reference])))), 1e-7
    )
    (extra, out), (missing, short) = (
        _deviation(items, reference, tolerance),
        _deviation(reference, items, tolerance),
    )
    faults = []
    if extra:
        faults.append(
            f"{extra:,} points of the surface are off {name}, by up to about {MM_PER_METRE * out:.3g} mm."
        )
    if missing:
        faults.append(
            f"{missing:,} points of {name} are off the surface, by up to about {MM_PER_METRE * short:.3g} mm."
        )
    fault = " ".join([*faults, f"{MM_PER_METRE * tolerance:.2g} mm is allowed."]) if faults else None
    return result(EQUIVALENCE, "equals_reference", name, MM_PER_METRE * max(out, short), fault)


def _deviation(ours: list[CheckedObject], theirs: list[CheckedObject], tolerance: float) -> tuple[int, float]:
    (points, stand_ins), (others, _) = (
        map(np.vstack, zip(*_samples(side), strict=True)) for side in (ours, theirs)
    )
    unmatched = stand_ins[~has_neighbour(points, others, tolerance)]
    return (
        far_from_surface(unmatched, np.vstack([item.corners() for item in theirs]), tolerance)
        if len(unmatched)
        else (0, 0)
    )


def _samples(items: list[CheckedObject]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Vertices and faces' centres. A bent face's centre is off its triangles, so a point on one stands in."""
    for mesh, transform in ((mesh, to) for item in items for mesh, many in item.placed for to in many):
        points = apply(transform, mesh.vertices)
        first = np.searchsorted(mesh.triangle_faces, np.arange(mesh.faces))
        starts = first + 2 * np.arange(mesh.faces)  # A face has two more corners than triangles.
        sums = np.add.reduceat(points.take(mesh.corner_vertices, 0), starts)
        centres = sums / np.diff(starts, append=len(mesh.corner_vertices))[:, None]
        yield np.vstack([points, centres]), np.vstack([points, points[mesh.triangles[first]].mean(1)])
