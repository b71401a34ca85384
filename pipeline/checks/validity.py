"""Layer 1: is a mesh well formed? Open borders are allowed, as floors and leaves have them."""

import numpy as np

from ...schemas.checks import Check
from ..geometry.arrays import MeshArrays


def check_mesh(name: str, mesh: MeshArrays) -> list[Check]:
    faces_per_edge = np.bincount(mesh.corner_edges, minlength=len(mesh.edges))
    forward = mesh.corner_vertices == mesh.edges[mesh.corner_edges, 0]
    forward_per_edge = np.bincount(mesh.corner_edges, forward, len(mesh.edges))
    faults = {
        "finite_vertices": (~np.isfinite(mesh.vertices).all(axis=1), "vertices that are not numbers"),
        "manifold_edges": (faces_per_edge > 2, "edges shared by more than two faces"),
        "consistent_normals": (
            (faces_per_edge == 2) & (forward_per_edge != 1),
            "edges between faces wound opposite ways",
        ),
        "face_area": (mesh.areas <= 1e-12 * mesh.areas.sum(), "faces with no area"),
    }
    checks = []
    for check, (wrong, what) in faults.items():
        count = int(wrong.sum())
        detail = f'"{name}" has {count} {what}.' if count else ""
        checks.append(Check(layer=1, check=check, subject=name, value=count, passed=not count, detail=detail))
    return checks
