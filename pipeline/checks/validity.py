"""Layer 1: is a mesh well formed?

Open borders are allowed, as floors and leaves have them, and so are separate shells that touch or overlap.
All meshes are tested as one, since NumPy's cost is by the call as much as by the item.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...schemas.checks import Check, Domain
from ..geometry.arrays import cell_hashes, dot, hash64, repeated
from ..geometry.bvh import BVH
from .crossings import ShellMesh, self_crossing
from .mesh import MeshArrays
from .results import VALIDITY, marked, result

MERGE_DISTANCE = 1e-5
"""Of a mesh's size, but never over Blender's own 0.1 mm. Shallower crossings do not count either."""

FAULTS: dict[str, tuple[Domain, str]] = {
    "finite_vertices": ("vertices", "whose coordinates are not numbers. Delete or rebuild them"),
    "manifold_edges": ("edges", "shared by more than two faces. Remove the inner faces, or part the pieces"),
    "loose_vertices": ("vertices", "in no face. Delete them"),
    "doubled_vertices": ("vertices", "on top of others. Merge them by distance, or delete the copy"),
    "face_area": ("faces", "with no area. Dissolve them, or move their corners apart"),
    "consistent_normals": ("edges", "between faces wound opposite ways. Flip those that face inward"),
    "outward_normals": ("faces", "of a closed shell facing inward. Reverse their winding"),
    "self_intersection": ("faces", "passing through its own surface. Untangle the outline, path or vertices"),
}
_ONE = {"vertices": "vertex", "edges": "edge", "faces": "face"}
_MAX_MERGE_DISTANCE = 1e-4  # Blender's default for Merge by Distance

# In coordinates that are scaled to within 1, where single precision resolves about 1e-7.
_MIN_TOLERANCE = 2e-7
_ZERO_LENGTH = 1e-7
_ZERO_WIDTH = 4e-8
_ZERO_VOLUME = 1e-6  # of the area to the power 1.5


def check_meshes(
    meshes: Mapping[str, MeshArrays], viewpoints: Mapping[str, np.ndarray] | None = None
) -> list[Check]:
    """`viewpoints` has the camera's place in each mesh's space: a room or a sky around it may face inward."""
    checks, sound, before = [], {}, {}
    for name, mesh in meshes.items():
        wrong = np.zeros(0, int) if mesh.finite else np.flatnonzero(~np.isfinite(mesh.vertices).all(1))
        checks.append(_finding("finite_vertices", name, mesh, wrong))
        if mesh.finite and mesh.faces:
            sound[name] = mesh
            if mesh.split:
                sound[name], before[name, "vertices"], before[name, "edges"] = mesh.stitched()
    if not sound:
        return checks
    whole = _MergedMeshes.of(list(sound.values()))
    eyes = np.array([(viewpoints or {}).get(name, np.full(3, np.inf)) for name in sound])
    for check, wrong in _faults(whole, eyes / whole.scales[:, None]):
        domain = FAULTS[check][0]
        starts = whole.starts[domain]
        for name, start, own in zip(
            sound, starts, np.split(wrong, np.searchsorted(wrong, starts[1:-1])), strict=False
        ):
            indices = before[name, domain][own - start] if (name, domain) in before else own - start
            checks.append(_finding(check, name, meshes[name], indices))
    return checks


def _finding(check: str, name: str, mesh: MeshArrays, wrong: np.ndarray) -> Check:
    if not len(wrong):
        return result(VALIDITY, check, name, 0, None)
    domain, what = FAULTS[check]
    count = {"vertices": len(mesh.vertices), "edges": len(mesh.edges), "faces": mesh.faces}[domain]
    fault = f'"{name}" has {len(wrong):,} {domain if len(wrong) > 1 else _ONE[domain]} {what}.'
    if domain == "faces":
        vertex = mesh.triangles[np.searchsorted(mesh.triangle_faces, wrong[0]), 0]
    else:
        vertex = mesh.edges[wrong[0], 0] if domain == "edges" else wrong[0]
    if mesh.finite:
        fault += f" Look near ({', '.join(f'{x:.3g}' for x in mesh.vertices[vertex])}) in its own space."
    return result(VALIDITY, check, name, len(wrong), fault, elements=marked(domain, wrong, count))


class _MergedMeshes(NamedTuple):
    """Many meshes as one, each divided by its scale."""

    mesh: MeshArrays
    starts: dict[str, np.ndarray]
    scales: np.ndarray
    tolerances: np.ndarray
    split: np.ndarray
    owner: np.ndarray
    """Of each vertex."""

    @classmethod
    def of(cls, meshes: list[MeshArrays]) -> "_MergedMeshes":
        counts = np.array([[len(m.vertices), len(m.edges), m.faces, len(m.corner_edges)] for m in meshes])
        vertex, edge, face, corner = np.vstack([[0] * 4, counts.cumsum(0)]).T.astype(np.int32)

        def joined(field: str, starts: np.ndarray) -> np.ndarray:
            arrays = [getattr(mesh, field) + start for mesh, start in zip(meshes, starts, strict=False)]
            return np.concatenate(arrays, dtype=np.int32)

        points = np.concatenate([mesh.vertices for mesh in meshes], dtype=np.float32)
        low, high = (bound.reduceat(points, vertex[:-1]).astype(float) for bound in (np.minimum, np.maximum))
        # Dividing by a power of two loses nothing.
        scales = 2 ** np.ceil(np.log2(np.maximum(np.maximum(-low, high).max(1), 1e-20)))
        points *= (1 / scales).astype(np.float32).repeat(counts[:, 0])[:, None]
        tolerances = (
            np.minimum(MERGE_DISTANCE * np.linalg.norm(high - low, axis=1), _MAX_MERGE_DISTANCE) / scales
        )
        mesh = MeshArrays(
            points,
            joined("edges", vertex),
            joined("corner_vertices", vertex),
            joined("corner_edges", edge),
            joined("triangle_corners", corner),
            joined("triangle_faces", face),
        )
        return cls(
            mesh,
            {"vertices": vertex, "edges": edge, "faces": face},
            scales,
            np.maximum(tolerances, _MIN_TOLERANCE),
            np.array([mesh.split for mesh in meshes]),
            np.arange(len(meshes)).repeat(counts[:, 0]),
        )


def _faults(whole: _MergedMeshes, eyes: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    mesh = whole.mesh
    forward = mesh.corner_vertices == mesh.edges[:, 0].take(mesh.corner_edges)
    back, forth = np.bincount(2 * mesh.corner_edges + forward, minlength=2 * len(mesh.edges)).reshape(-1, 2).T
    uses, used = back + forth, np.zeros(len(mesh.vertices), bool)
    used[mesh.corner_vertices] = True
    surface = ShellMesh(mesh.vertices, mesh.triangles, mesh.edges.compress(uses > 0, 0))
    owner = np.zeros(surface.shells, int)
    owner[surface.vertex_shell] = whole.owner
    yield "manifold_edges", np.flatnonzero(uses > 2)
    yield "loose_vertices", np.flatnonzero(~used)
    yield "doubled_vertices", _doubled(whole, mesh.edges[uses == 1], used)
    yield "face_area", _without_area(mesh, surface)
    yield "consistent_normals", np.flatnonzero((uses == 2) & (back != forth))
    closed = np.ones(surface.shells, bool)
    closed[surface.vertex_shell[mesh.edges[back != forth, 0]]] = False
    inverted = _inside_out(surface, closed, owner, eyes)
    yield "outward_normals", np.unique(mesh.triangle_faces[inverted.take(surface.shell)])
    yield "self_intersection", np.unique(mesh.triangle_faces[self_crossing(surface, whole.tolerances[owner])])


def _doubled(whole: _MergedMeshes, borders: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Vertices of a seam left open, of an edge with no length, or of a face that is there twice."""
    mesh, owner = whole.mesh, whole.owner
    places = cell_hashes(mesh.vertices, whole.tolerances.take(owner)) + hash64(owner)
    twins = repeated(places)
    if not twins.any():
        return np.zeros(0, int)
    wrong, exposed = np.zeros_like(twins), ~used
    exposed[borders] = ~whole.split[owner[borders]]
    ends = mesh.edges[twins.take(mesh.edges).all(1)]
    ends = ends[places[ends[:, 0]] == places[ends[:, 1]]]
    lengths = np.abs(mesh.vertices[ends[:, 0]] - mesh.vertices[ends[:, 1]]).max(1, initial=0)
    wrong[ends[lengths < _ZERO_LENGTH]] = True
    exposed[ends] = False  # A fine border's vertices are near each other without being doubles.
    wrong[exposed] |= repeated(places[exposed])
    wrong |= twins & ~used
    triangles = mesh.triangles[twins.take(mesh.triangles).all(1)]
    at = places[triangles]
    whole_faces = (at != np.roll(at, 1, 1)).all(1)
    wrong[triangles[whole_faces & repeated(hash64(at + hash64(np.roll(at, 1, 1))).sum(1))]] = True
    return np.flatnonzero(wrong)


def _without_area(mesh: MeshArrays, surface: ShellMesh) -> np.ndarray:
    """Faces no wider than the rounding of their coordinates."""
    u, v = surface.b - surface.a, surface.c - surface.a
    wide = surface.areas > _ZERO_WIDTH * np.sqrt(np.maximum(dot(u, u), dot(v, v)))
    good = np.zeros(mesh.faces, bool)
    good[mesh.triangle_faces[wide]] = True
    return np.flatnonzero(~good)


def _inside_out(surface: ShellMesh, closed: np.ndarray, owner: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """Which shells enclose a negative volume, and are neither a cavity nor around the camera."""
    anchor = np.zeros((surface.shells, 3), np.float32)
    anchor[surface.vertex_shell] = surface.points
    volume = surface.by_shell(dot(surface.a - anchor.take(surface.shell, 0), surface.normals)) / 6
    inverted = closed & (volume < -_ZERO_VOLUME * surface.by_shell(surface.areas) ** 1.5)
    if not inverted.any():
        return inverted
    order = np.argsort(surface.vertex_shell, kind="stable")
    starts = np.searchsorted(surface.vertex_shell[order], np.arange(surface.shells))
    low, high = (bound.reduceat(surface.points[order], starts) for bound in (np.minimum, np.maximum))
    wrong = inverted & ~((low < eyes[owner]) & (eyes[owner] < high)).all(1)
    inner, outer = np.flatnonzero(inverted), np.flatnonzero(~inverted)
    hollows, solids = (BVH(low[some], high[some], owner[some]) for some in (inner, outer))
    for i, j in hollows.pairs(solids):
        around = ((low[outer[j]] < low[inner[i]]) & (high[inner[i]] < high[outer[j]])).all(1)
        wrong[inner[i[around]]] = False
    return wrong
