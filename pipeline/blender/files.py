"""Opening scenes, and saving copies of them. The user's own file is never written."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...schemas.base import full_path, remove_file, replace_file
from ...schemas.errors import InputError, LoopError
from .render import caches
from .transactions import archive, revisions


def open_blend(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"The scene {path} does not exist.")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(full_path(path)), load_ui=True, use_scripts=False)
    except RuntimeError:
        raise InputError(f"{path} is not a .blend file that this version of Blender can read.") from None
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    return bpy.context.scene


def empty_scene() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.engine = "CYCLES"  # It renders on any machine; EEVEE needs a graphics driver.
    scene.cycles.samples = 128
    return scene


def save_copy(scene: Any, path: Path, *, compress: bool = False, final: Path | None = None) -> None:
    """`final` is the name that the file will be given, if it is another: point caches are found by it."""
    path = full_path(path)
    partial = path.with_name(f".{path.stem}.partial.blend")  # One left by a crash goes with the next write.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_file(partial)  # Or Blender would keep it as a backup.
        caches.copy_point_caches(full_path(final or path))
        # Blender also raises for a texture that it could not pack, so what counts is that the file is there.
        with revisions.own_edit(scene), caches.with_absolute_paths(), suppress(RuntimeError):
            bpy.ops.wm.save_as_mainfile(
                filepath=str(partial), copy=True, compress=compress, relative_remap=True
            )
        replace_file(partial, path)
    except OSError:
        raise archive.unwritable(path) from None
    finally:
        remove_file(partial)


def save_mirror(scene: Any, path: Path) -> None:
    """A copy for the render worker, with the painted pixels that saving would leave out."""
    painted = {}
    image: Any
    for index, image in enumerate(bpy.data.images):
        if image.is_dirty and image.has_data and image.type in ("IMAGE", "UV_TEST"):
            painted[str(index)] = pixels = np.empty(
                (image.size[1], image.size[0], image.channels), np.float32
            )
            image.pixels.foreach_get(pixels.ravel())
            painted[f"{index}-name"] = np.array(image.name)
    save_copy(scene, path)
    remove_file(path.with_suffix(".npz"))
    if painted:
        np.savez(path.with_suffix(".npz"), **painted)  # type: ignore[arg-type]


def open_mirror(path: Path) -> Any:
    scene = open_blend(path)
    if (pixels := path.with_suffix(".npz")).exists():
        try:
            with np.load(pixels) as file:
                painted = {str(file[f"{key}-name"]): file[key] for key in filter(str.isdigit, file)}
        except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
            raise LoopError(f"{pixels} is damaged.") from None
        for name, rows in painted.items():
            if image := bpy.data.images.get(name):
                image.scale(rows.shape[1], rows.shape[0])
                image.pixels.foreach_set(rows.ravel())
                image.pack()
    return scene


def expose_bundled_modules() -> None:
    """Blender's module hides `pxr` and `OpenImageIO` until it is asked."""
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
