"""The OBJ files and textures that the formats share."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ....schemas.base import write_atomic
from ...geometry.arrays import Array
from ...geometry.color import to_srgb
from ...geometry.convex import Convex
from ..assembly.model import Asset, RigidLink
from ..shapes.materials import JPEG, PbrMaterial, flattened
from ..shapes.meshing import Visual

_VERTEX = "v %.6f %.6f %.6f"
_NEARLY_OPAQUE = 0.99  # MuJoCo heeds a texture's alpha only if the material is not opaque.


def numbers(values: ArrayLike) -> str:
    return " ".join(f"{value:.9g}" for value in np.round(np.ravel(values), 14) + 0.0)


def rgba(material: PbrMaterial) -> str:
    """URDF and MJCF viewers show colours as they are, so these are sRGB."""
    return numbers(np.round([*to_srgb(flattened(material).color), material.opacity], 4))


def tint(material: PbrMaterial) -> str:
    """The colour for a viewer that multiplies the texture by it."""
    if not flattened(material).texture:
        return rgba(material)
    return numbers([1, 1, 1, _NEARLY_OPAQUE if material.alpha else material.opacity])


def visual_file(link: RigidLink, index: int | None = None) -> str:
    """All of a link's visuals, or the one of a single material: MuJoCo takes one material for a mesh."""
    return (
        f"meshes/{link.id}.obj"
        if index is None or len(link.visuals) == 1
        else f"meshes/{link.id}__{index}.obj"
    )


def collider_file(link: RigidLink, index: int | None = None) -> str:
    return f"meshes/{link.id}__collision{'' if index is None else index}.obj"


def texture_file(name: str, content: bytes, kind: str = "") -> str:
    """The base colour's file, or that of another kind of map."""
    stem = f"{name}__{kind}" if kind else name
    return f"textures/{stem}.{'jpg' if content.startswith(JPEG) else 'png'}"


def flat_texture_file(material: PbrMaterial, name: str) -> str | None:
    """The one texture of OBJ, URDF and MJCF."""
    texture = flattened(material).texture
    return texture_file(name, texture, "flat" if any(material.emission) else "") if texture else None


def indexed(values: Array) -> tuple[Array, Array]:
    """The distinct per-corner values, and each corner's index among them."""
    flat = values.reshape(-1, values.shape[-1]).round(6) + 0.0
    # Several times as fast as np.unique along an axis.
    order = np.lexsort(flat.T[::-1])
    new = np.diff(flat[order], axis=0, prepend=np.nan).any(axis=1)
    indices = np.empty(len(flat), int)
    indices[order] = np.cumsum(new) - 1
    return flat[order[new]], indices


def write_meshes(asset: Asset, folder: Path) -> None:
    """Vertices are in each link's frame."""
    materials, library = asset.materials, []
    (folder / "textures").mkdir(parents=True, exist_ok=True)
    for material, name in materials.items():
        *color, opacity = tint(material).split()
        library += [f"newmtl {name}", f"Kd {' '.join(color)}", f"d {opacity}"]
        images = {"": material.texture, **material.maps}
        if any(material.emission):
            images["flat"] = flattened(material).texture
        for kind, content in images.items():
            if content:
                write_atomic(folder / texture_file(name, content, kind), content)
        if texture := flat_texture_file(material, name):
            library.append(f"map_Kd ../{texture}")
        if material.alpha:
            library.append(f"map_d ../{texture}")
    _write(folder / "meshes/materials.mtl", library)
    for link in asset.links.values():
        _write(folder / visual_file(link), _visual_lines(link.visuals, link.origin, materials))
        for index, visual in enumerate(link.visuals if len(link.visuals) > 1 else []):
            _write(folder / visual_file(link, index), _visual_lines([visual], link.origin, materials))
        _write(folder / collider_file(link), _collider_lines(link.colliders, link.origin))
        for index, solid in enumerate(link.colliders):
            if solid.frame is None:
                _write(folder / collider_file(link, index), _collider_lines([solid], link.origin))


def _write(path: Path, lines: Iterable[str]) -> None:
    write_atomic(path, "\n".join([*lines, ""]).encode())


def _rows(row: str, values: Array) -> str:
    """One format for all the lines is twice as fast as one for each."""
    return "\n".join([row] * len(values)) % tuple(values.ravel().tolist())


def _visual_lines(visuals: list[Visual], origin: Array, materials: dict[PbrMaterial, str]) -> list[str]:
    lines, starts = ["mtllib materials.mtl"], np.ones(3, int)
    for visual in visuals:
        (uvs, uv_indices), (normals, normal_indices) = indexed(visual.uvs), indexed(visual.normals)
        corners = np.c_[visual.triangles.ravel(), uv_indices, normal_indices] + starts
        lines += [_rows(_VERTEX, visual.points - origin), _rows("vt %.6f %.6f", uvs)]
        lines.append(_rows("vn %.6f %.6f %.6f", normals))
        lines.append(f"usemtl {materials[visual.material]}")
        lines.append(_rows("f" + " %d/%d/%d" * 3, corners.reshape(-1, 9)))
        starts += [len(visual.points), len(uvs), len(normals)]
    return lines


def _collider_lines(solids: list[Convex], origin: Array) -> list[str]:
    lines, start = [], 1
    for index, solid in enumerate(solids):
        lines += [f"o collider_{index}", _rows(_VERTEX, solid.points - origin)]
        lines.append(_rows("f %d %d %d", solid.triangles + start))
        start += len(solid.points)
    return lines
