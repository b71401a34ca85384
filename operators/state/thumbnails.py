"""Thumbnails of a run's images. Blender loads them in the background."""

from pathlib import Path
from typing import Any

import bpy.utils.previews

_open: list[Any] = []


def icon(path: Path, sha256: str) -> int:
    if not _open:
        _open.append(bpy.utils.previews.new())
    if sha256 not in _open[0]:
        _open[0].load(sha256, str(path), "IMAGE")
    return int(_open[0][sha256].icon_id)


def of_file(path: Path) -> int:
    return icon(path, str(path))


def close() -> None:
    while _open:
        bpy.utils.previews.remove(_open.pop())
