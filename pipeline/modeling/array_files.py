"""Meshes, placements and UVs as files in a run's `arrays/`, each named by the hash of its content.

A file is a header of counts and then raw little-endian arrays, so its size follows from its header.
Readers trust nothing: what they return is safe to hand to Blender.
"""

import hashlib
import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...schemas.base import inside, write_atomic
from ...schemas.errors import CommandError
from ..geometry.arrays import Array
from .model import Geometry, Placements

FOLDER = "arrays"
MAX_BYTES = 256 * 2**20
MAX_FACE_SIZE = 10_000
"""Corners. The time that Blender takes to triangulate a face grows with their square."""
LARGEST_VALUE = 1e9
_HASH_DIGITS = 32
_MESH, _PLACEMENTS, _UVS = b"DLMESH01", b"DLPLAC01", b"DLUVMP01"
_CONTENTS = {_MESH: "a mesh", _PLACEMENTS: "placements", _UVS: "UVs"}
_Columns = Sequence[tuple[str, tuple[int, ...]]]
"""For each array of a file, its type and the shape of one row."""
_COLUMNS: dict[bytes, _Columns] = {
    _MESH: [("<f4", (3,)), ("<i4", ()), ("<i4", ()), ("<f4", (2,)), ("<f4", (3,))],
    _PLACEMENTS: [("<f4", (3, 4)), ("<f4", (3,))],
    _UVS: [("<f4", (2,))],
}
_held: dict[Path, dict[str, bytes]] = {}
"""For each folder that is `in_memory`, its files by their hashes."""


@contextmanager
def in_memory(folder: Path) -> Iterator[None]:
    """For files that only this process reads, and only within the block. They never reach the disk."""
    _held[folder] = {}
    try:
        yield
    finally:
        del _held[folder]


class ArrayBatch:
    """Files that get their names at once, and are written together or not at all."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}

    def geometry(self, geometry: Geometry) -> str:
        """Returns the hash by which a command names it."""
        arrays = geometry.vertices, geometry.corners, geometry.face_sizes, geometry.uvs, geometry.tints
        return self._add(_MESH, arrays)

    def placements(self, placements: Placements) -> str:
        return self._add(_PLACEMENTS, [placements.matrices[:, :3], placements.tints])

    def uvs(self, uvs: Array) -> str:
        return self._add(_UVS, [uvs])

    def _add(self, kind: bytes, arrays: Sequence[Array | None]) -> str:
        columns = [
            np.ascontiguousarray(() if array is None else array, dtype).reshape(-1, *row)
            for array, (dtype, row) in zip(arrays, _COLUMNS[kind], strict=True)
        ]
        content = b"".join(
            [_header(kind).pack(kind, *map(len, columns)), *(c.data for c in columns if c.size)]
        )
        digest = _digest(content)
        self._contents[digest] = content
        return digest

    def write(self, folder: Path) -> None:
        """`folder` is the run folder."""
        if folder in _held:
            _held[folder] |= self._contents
            return
        for digest, content in self._contents.items():
            path = folder / FOLDER / f"{digest}.bin"
            if not path.is_file() or path.read_bytes() != content:
                write_atomic(path, content)


def write_geometry(folder: Path, geometry: Geometry) -> str:
    batch = ArrayBatch()
    digest = batch.geometry(geometry)
    batch.write(folder)
    return digest


def write_placements(folder: Path, placements: Placements) -> str:
    batch = ArrayBatch()
    digest = batch.placements(placements)
    batch.write(folder)
    return digest


def read_geometry(folder: Path, digest: str) -> Geometry:
    vertices, corners, face_sizes, uvs, tints = _read(folder, digest, _MESH)
    geometry = Geometry(vertices, corners, face_sizes, _or_none(uvs), _or_none(tints))
    if fault := geometry_fault(geometry):
        raise _unusable(digest, fault)
    return geometry


def read_placements(folder: Path, digest: str) -> Placements:
    rows, tints = _read(folder, digest, _PLACEMENTS)
    if len(tints) not in (0, len(rows)):
        raise _unusable(digest, "its tints do not match its copies")
    matrices = np.zeros((len(rows), 4, 4), np.float32)
    matrices[:, :3], matrices[:, 3, 3] = rows, 1
    return Placements(matrices, _or_none(tints))


def read_uvs(folder: Path, digest: str) -> Array:
    """For each face corner of a mesh."""
    return _read(folder, digest, _UVS)[0]


def geometry_fault(geometry: Geometry) -> str | None:
    """What would make Blender misread the mesh, or crash on it."""
    corners, sizes, count = geometry.corners, geometry.face_sizes, len(geometry.vertices)
    if not len(sizes):
        return "it has no faces"
    if sizes.min() < 3 or sizes.max() > MAX_FACE_SIZE:
        return f"a face must have from 3 to {MAX_FACE_SIZE:,} corners"
    if sizes.sum(dtype=np.int64) != len(corners):
        return "its faces do not add up to its corners"
    if corners.min() < 0 or corners.max() >= count:
        return "a face names a vertex that is not there"
    keys = np.repeat(np.arange(len(sizes), dtype=np.int64) * count, sizes) + corners
    keys.sort(kind="stable")  # It is quick on keys that are nearly in order.
    if (keys[1:] == keys[:-1]).any():
        return "a face names a vertex twice"
    if geometry.uvs is not None and len(geometry.uvs) != len(corners):
        return "its UVs do not match its corners"
    if geometry.tints is not None and len(geometry.tints) != count:
        return "its tints do not match its vertices"
    return None


def _header(kind: bytes) -> struct.Struct:
    return struct.Struct(f"<{len(kind)}s{len(_COLUMNS[kind])}I")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_HASH_DIGITS]


def _read(folder: Path, digest: str, kind: bytes) -> list[Array]:
    content, header = _content(folder, digest), _header(kind)
    if len(content) < header.size or not content.startswith(kind):
        raise _unusable(digest, f"it does not hold {_CONTENTS[kind]}")
    arrays, offset = [], header.size
    for rows, (dtype, row) in zip(header.unpack_from(content)[1:], _COLUMNS[kind], strict=True):
        count = rows * math.prod(row)
        if offset + count * np.dtype(dtype).itemsize > len(content):
            raise _unusable(digest, "it is shorter than its header says")
        array = np.frombuffer(content, dtype, count, offset).reshape(rows, *row)
        if array.dtype.kind == "f" and not (np.abs(array) <= LARGEST_VALUE).all():
            raise _unusable(digest, "it holds a number that is not finite, or is far too large")
        arrays.append(array)
        offset += array.nbytes
    if offset != len(content):
        raise _unusable(digest, "it is longer than its header says")
    return arrays


def _content(folder: Path, digest: str) -> bytes:
    if content := _held.get(folder, {}).get(digest):
        return content
    path = inside(folder, f"{FOLDER}/{digest}.bin")
    if not path.is_file():
        raise CommandError("not_found", f"The array file {path} is missing.")
    if path.stat().st_size > MAX_BYTES:
        raise CommandError("too_large", f"{path.name} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    content = path.read_bytes()
    if _digest(content) != digest:
        raise _unusable(digest, "it has been changed or damaged")
    return content


def _or_none(array: Array) -> Array | None:
    return array if len(array) else None


def _unusable(digest: str, reason: str) -> CommandError:
    return CommandError("bad_value", f"The array file {digest}.bin cannot be used: {reason}.")
