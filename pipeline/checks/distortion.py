"""Layer 4: do textures and poses stretch a mesh?"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...schemas.checks import Check
from ..geometry.arrays import cross, dot
from ..geometry.transforms import apply
from .mesh import MeshArrays
from .results import FITNESS, marked, result

MAX_UV_STRETCH = 3
"""How many times longer than wide a texel may come out."""
MAX_UV_SHARE = 0.25
MAX_STRETCH = 3
"""How many times its length at rest an edge may reach."""
_SAMPLE = 200_000  # triangles
_NOTICEABLE = 0.05  # of the mesh's size: an eyelid's short edges may stretch as they like


def uv_distortion(
    mesh: MeshArrays, transform: np.ndarray, aspect: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's area, and whether its UVs are stretched or missing. `aspect` is the texture's."""
    corners = apply(transform, mesh.vertices).take(mesh.triangles, 0)
    p, q = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    areas = np.linalg.norm(cross(p, q), axis=1)
    if mesh.uvs is None:
        return areas / 2, areas > 0
    uvs = (mesh.uvs * [aspect, 1]).take(mesh.triangle_corners, 0)
    (a, b), (c, d) = (uvs[:, 1] - uvs[:, 0]).T, (uvs[:, 2] - uvs[:, 0]).T
    along_u, along_v = p * d[:, None] - q * b[:, None], q * a[:, None] - p * c[:, None]
    # With the map's two singular values s and t, this ratio is s/t + t/s.
    squares, product = dot(along_u, along_u) + dot(along_v, along_v), areas * np.abs(a * d - b * c)
    return areas / 2, ~(squares < (MAX_UV_STRETCH + 1 / MAX_UV_STRETCH) * product)


def check_uvs(
    name: str, mesh: MeshArrays, transform: np.ndarray, textured: np.ndarray, aspect: float
) -> list[Check]:
    """`textured` says which faces show an image through their UVs."""
    faces, step = mesh.faces, 1 + len(mesh.triangle_faces) // _SAMPLE
    mesh = replace(
        mesh, triangle_corners=mesh.triangle_corners[::step], triangle_faces=mesh.triangle_faces[::step]
    )
    areas, stretched = uv_distortion(mesh, transform, aspect)
    areas = areas * textured[mesh.triangle_faces]
    if not areas.sum() > 0:
        return []
    share, fault = areas[stretched].sum() / areas.sum(), None
    if mesh.uvs is None:
        fault = f'"{name}" has an image texture but no UVs. Unwrap it.'
    elif share > MAX_UV_SHARE:
        fault = (
            f'On {share:.0%} of "{name}" the texture is stretched over {MAX_UV_STRETCH} to 1, and '
            f"{MAX_UV_SHARE:.0%} is allowed. Apply its scale and unwrap it again."
        )
    wrong = np.unique(mesh.triangle_faces[stretched & (areas > 0)])
    return [result(FITNESS, "uv_distortion", name, share, fault, elements=marked("faces", wrong, faces))]


def check_stretch(
    name: str, rest: np.ndarray, edges: np.ndarray, poses: Iterable[tuple[str, np.ndarray]]
) -> list[Check]:
    """`poses` gives words for each pose, and the vertices in it. Growing evenly is no stretch."""

    def lengths(points: np.ndarray) -> np.ndarray:
        return np.linalg.norm(points.take(edges[:, 0], 0) - points.take(edges[:, 1], 0), axis=1)

    before, size = np.maximum(lengths(rest), 1e-12), np.linalg.norm(np.ptp(rest, axis=0))
    worst: tuple[float, str, np.ndarray] | None = None
    for words, points in poses:
        after = lengths(points)
        after = after / max(float(np.median(after / before)), 1)
        ratios = np.where(after - before > _NOTICEABLE * size, after / before, 1)
        if worst is None or ratios.max() > worst[0]:
            worst = float(ratios.max()), words, np.flatnonzero(ratios > MAX_STRETCH)
    if worst is None:
        return []
    ratio, words, wrong = worst
    fault = (
        f'With {words}, {len(wrong):,} edges of "{name}" stretch, up to {ratio:.1f} times their length. '
        f"{MAX_STRETCH} times is allowed: look for stray weights or vertices, or narrow the range."
    )
    elements = marked("edges", wrong, len(edges))
    return [result(FITNESS, "stretch", name, ratio, fault if len(wrong) else None, elements=elements)]
