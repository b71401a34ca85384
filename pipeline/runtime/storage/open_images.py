"""An image that is open in Blender, as a file that a run can read."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from PIL import Image

from ....schemas.base import file_hash, write_atomic
from ....schemas.errors import InputError
from ...blender.render import capture
from .folder import safe_name


def as_file(image: Any, scene: Any, folder: Path) -> str:
    """Its own file if that is what Blender shows, or else a copy in `folder`. The image stays as it is."""
    shown_as_saved = image.source == "FILE" and not image.is_dirty and not image.is_float
    own = Path(bpy.path.abspath(image.filepath, library=image.library))
    if shown_as_saved and not image.packed_file and own.is_file():
        return str(own if image.library else image.filepath)
    folder.mkdir(parents=True, exist_ok=True)
    copy = folder / ("copy" + (own.suffix if shown_as_saved and image.packed_file else ".png"))
    if shown_as_saved and image.packed_file:
        write_atomic(copy, image.packed_file.data)
    elif image.is_float or image.source == "VIEWER":
        try:
            with capture.as_png(scene):  # Through the view transform, as the scene's own renders are.
                image.save_render(str(copy), scene=scene)
        except RuntimeError:
            raise InputError(f'The image "{image.name}" is empty.') from None
    else:
        _save_pixels(image, copy)
    return str(copy.replace(copy.with_stem(f"{safe_name(Path(image.name).stem)}-{file_hash(copy)[:8]}")))


def _save_pixels(image: Any, path: Path) -> None:
    """Blender's own saving would mark a painted image as saved."""
    if not all(image.size):
        raise InputError(f'The image "{image.name}" is empty, or its file is missing.')
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    Image.fromarray((pixels[::-1] * 255).round().astype(np.uint8)).save(path, compress_level=1)
