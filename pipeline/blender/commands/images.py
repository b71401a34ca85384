"""Images for graphs, from the run folder or from Blender itself. They are packed into the .blend."""

import re
from pathlib import Path
from typing import Any

import bpy
from PIL import Image

from ....schemas import commands as c
from ....schemas.base import file_hash, inside
from ....schemas.errors import CommandError
from ..transactions.edit import Edit

MAX_IMAGE_BYTES = 64 * 2**20
MAX_IMAGE_SIDE = 8192
_STEM_BYTES = 32
"""Of a file's name, in the name of its image."""


def image_for(edit: Edit, node: c.Node, *, stem: str = "") -> Any:
    """One image serves all the nodes that name the same content. It is named after `stem`, or its file."""
    path = _bundled(node.hdri) if node.hdri else _checked(edit.workspace.folder, str(node.image))
    stem = (re.sub(r"\W+", " ", stem).strip() or path.stem).encode()[:_STEM_BYTES].decode(errors="ignore")
    name = f"{stem} {file_hash(path)[:12]}{' data' if node.non_color else ''}"
    image: Any = bpy.data.images.get(name)
    if image and image.packed_file and edit.guard.made(image):
        return image
    image = bpy.data.images.load(str(path))
    image.name = name
    edit.journal.create(image)
    image.pack()
    image.filepath_raw = image.packed_files[0].filepath = f"//textures/{name}{path.suffix}"
    if node.non_color:
        image.colorspace_settings.is_data = True
    return image


def _bundled(name: str) -> Path:
    utils: Any = bpy.utils
    path = Path(utils.system_resource("DATAFILES"), "studiolights", "world", f"{name}.exr")
    if not path.is_file():
        raise CommandError("not_found", f'This Blender came without its "{name}" HDRI.')
    return path


def _checked(folder: Path, relative: str) -> Path:
    path = inside(folder, relative)
    if not path.is_file():
        raise CommandError("not_found", f'The run folder has no image "{relative}".')
    limit = f"the limit is {MAX_IMAGE_BYTES // 2**20} MB and {MAX_IMAGE_SIDE:,} pixels a side"
    too_large = CommandError("too_large", f'"{relative}" is too large: {limit}.')
    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise too_large
    try:
        with Image.open(path, formats=["PNG", "JPEG"]) as image:
            if max(image.size) > MAX_IMAGE_SIDE:
                raise too_large
            image.verify()
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError):
        raise CommandError("bad_value", f'"{relative}" is not a PNG or JPEG image, or is damaged.') from None
    return path
