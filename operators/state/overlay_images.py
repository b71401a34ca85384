"""Images that are drawn over a viewport, as GPU textures. They never become data of the user's file."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import gpu

from ...schemas.errors import InputError
from .redraw import redraw

CACHE_SIZE = 8


@dataclass
class OverlayImage:
    size: tuple[int, int]
    pixels: Any

    @functools.cached_property
    def texture(self) -> Any:
        values, self.pixels = self.pixels.ravel(), None
        types: Any = gpu.types  # Its stubs are wrong.
        return types.GPUTexture(self.size, format="RGBA8", data=types.Buffer("FLOAT", len(values), values))


_cache: dict[Path, OverlayImage | InputError | None] = {}


def loaded(path: Path | None) -> OverlayImage | InputError | None:
    """None until a timer has read the file, since drawing reads none."""
    if path and path not in _cache:
        _cache[path] = None
        if not bpy.app.timers.is_registered(_load):
            bpy.app.timers.register(_load)
    return _cache.get(path) if path else None


def _load() -> float | None:
    path = next((path for path, picture in _cache.items() if picture is None), None)
    if path is None:
        return None
    try:
        _cache[path] = _read(path)
    except InputError as error:
        _cache[path] = error
    for old in list(_cache)[:-CACHE_SIZE]:
        del _cache[old]
    redraw("WINDOW", "UI")
    return 0


def _read(path: Path) -> OverlayImage:
    import numpy as np
    from PIL import ImageOps

    from ...pipeline.runtime.storage import images

    with images.opened(path) as image:
        image.thumbnail((images.LONGER_SIDE, images.LONGER_SIDE))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    return OverlayImage(upright.size, np.asarray(upright) * np.float32(1 / 255))


def forget() -> None:
    """A file may have been replaced under its name."""
    _cache.clear()


def close() -> None:
    forget()
    if bpy.app.timers.is_registered(_load):
        bpy.app.timers.unregister(_load)
