"""Meshes that come from a run's array files.

One that nobody has changed can be made again from its file. So it is emptied before it is archived, which
spares the disk and the window hundreds of megabytes in each round of a dense scene.
"""

import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..modeling import array_files
from ..modeling.model import TINT
from . import rna
from .keys import ARRAY_SOURCE, EMPTIED, FROM_ARRAYS

FEWEST_CORNERS = 1_000
"""A smaller mesh is archived as it is."""
_READERS: dict[str, tuple[str, type, int]] = {
    "FLOAT_VECTOR": ("vector", np.float32, 3), "FLOAT2": ("vector", np.float32, 2),
    "INT": ("value", np.int32, 1), "BOOLEAN": ("value", bool, 1),
}  # fmt: skip
"""For the types of attribute that `fill` writes: the key, the element and the width."""
_UNREAD = (".select_", ".edge_verts", ".corner_edge")
"""The selection, and what follows from the faces."""


def fill(mesh: Any, folder: Path, file: str, smooth_angle: float) -> None:
    geometry = array_files.read_geometry(folder, file)
    mesh.vertices.add(len(geometry.vertices))
    mesh.loops.add(len(geometry.corners))
    mesh.polygons.add(len(geometry.face_sizes))
    rna.set_vectors(mesh, "position", geometry.vertices)
    mesh.attributes[".corner_vert"].data.foreach_set("value", geometry.corners)
    starts = np.cumsum(geometry.face_sizes) - geometry.face_sizes
    mesh.polygons.foreach_set("loop_start", starts.astype(np.uint32))
    mesh.update(calc_edges=True)
    if smooth_angle == 0:
        mesh.shade_flat()
    elif smooth_angle < 180:
        mesh.set_sharp_from_angle(angle=math.radians(smooth_angle))
    if geometry.uvs is not None:
        name = mesh.uv_layers.new(name="UVMap", do_init=False).name
        mesh.attributes[name].data.foreach_set("vector", geometry.uvs.ravel())
    if geometry.tints is not None:
        rna.set_vectors(mesh, TINT, geometry.tints - 1)
    mesh[FROM_ARRAYS] = True
    if len(geometry.corners) >= FEWEST_CORNERS:
        mesh[ARRAY_SOURCE] = {"file": file, "smooth_angle": smooth_angle, "checksum": _checksum(mesh)}


def _checksum(mesh: Any) -> str:
    """Of its attributes. One of another type counts by its name, since `fill` never writes it."""
    layout = sorted((one.name, one.data_type) for one in mesh.attributes if not one.name.startswith(_UNREAD))
    sizes = len(mesh.edges), len(mesh.polygons), mesh.has_custom_normals, bool(mesh.shape_keys)
    checksum = zlib.crc32(repr((layout, sizes)).encode())
    for name, kind in layout:
        if kind in _READERS:
            checksum = zlib.crc32(rna.stored(mesh, name, *_READERS[kind]).data, checksum)
    return f"{checksum:08x}"


def is_unchanged(mesh: Any) -> bool:
    """Whether `refill` would give it as it is now, but for any vertex groups of its objects."""
    return ARRAY_SOURCE in mesh and bool(mesh[ARRAY_SOURCE]["checksum"] == _checksum(mesh))


@contextmanager
def emptied(meshes: Iterable[Any], folder: Path) -> Iterator[None]:
    """For unchanged meshes that are about to be deleted. They are filled again only if the block fails."""
    meshes = list(meshes)
    for mesh in meshes:
        mesh.clear_geometry()
        mesh[EMPTIED] = True
    try:
        yield
    except BaseException:
        for mesh in meshes:
            refill(mesh, folder)
        raise


def empty_ones() -> list[Any]:
    meshes: Any = bpy.data.meshes
    return [mesh for mesh in meshes if EMPTIED in mesh and not mesh.library]


def refill(mesh: Any, folder: Path) -> None:
    source = mesh[ARRAY_SOURCE]
    fill(mesh, folder, str(source["file"]), source["smooth_angle"])
    del mesh[EMPTIED]
