"""Opening scenes, and saving copies of them. The user's own file is never written."""

import os
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...schemas.errors import InputError, LoopError
from . import revisions


def open_blend(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"The scene {path} does not exist.")
    try:
        bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=True, use_scripts=False)
    except RuntimeError:
        raise InputError(f"{path.name} is not a .blend file that this version of Blender can read.") from None
    if bpy.context.object and bpy.context.object.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    return bpy.context.scene


def empty_scene() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.engine = "CYCLES"  # It renders on any machine; EEVEE needs a graphics driver.
    scene.cycles.samples = 128
    return scene


def save_copy(scene: Any, path: Path) -> None:
    path = path.resolve()
    partial = path.with_name(f".{os.getpid()}.partial.blend")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with revisions.own_edit(scene):
            bpy.ops.wm.save_as_mainfile(filepath=str(partial), copy=True, compress=False, relative_remap=True)
        partial.replace(path)
    except (RuntimeError, OSError) as error:
        raise LoopError(f"Cannot write {path}: {str(error).strip().rstrip('.')}.") from None
    finally:
        partial.unlink(missing_ok=True)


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
    path.with_suffix(".npz").unlink(missing_ok=True)
    if painted:
        np.savez(path.with_suffix(".npz"), **painted)  # type: ignore[arg-type]


def open_mirror(path: Path) -> Any:
    scene = open_blend(path)
    if path.with_suffix(".npz").exists():
        with np.load(path.with_suffix(".npz")) as painted:
            for key in filter(str.isdigit, painted):
                if image := bpy.data.images.get(str(painted[f"{key}-name"])):
                    image.scale(painted[key].shape[1], painted[key].shape[0])
                    image.pixels.foreach_set(painted[key].ravel())
                    image.pack()
    return scene
