"""Gets pixels out of Blender. In the background that works only through files."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...geometry.arrays import Array
from ...vision.view_transform import KNOTS, ViewTransform, lattice
from ..files import expose_bundled_modules
from ..render import output
from .grade import save_graded
from .overrides import Overrides


def read_passes(path: Path) -> dict[str, Array]:
    """The images in a file by pass name, which is empty for a plain image. A render's alpha is "Alpha"."""
    expose_bundled_modules()
    import OpenImageIO

    file = OpenImageIO.ImageInput.open(str(path))
    channels: dict[str, dict[str, Array]] = {}
    try:
        part = 0
        while file.seek_subimage(part, 0):
            pixels = np.nan_to_num(file.read_image("float"), copy=False, posinf=0, neginf=0)
            for index, full_name in enumerate(file.spec().channelnames):
                layer_and_pass, _, channel = full_name.rpartition(".")
                channels.setdefault(layer_and_pass.rpartition(".")[2], {})[channel] = pixels[..., index]
            part += 1
    finally:
        file.close()
    if "A" in channels.get("Combined", ()):
        channels["Alpha"] = {"X": channels["Combined"]["A"]}
    return {
        name: np.stack([found[channel] for channel in "RGBXYZ" if channel in found], axis=-1)
        for name, found in channels.items()
        if found.keys() & {"R", "X"}
    }


def bake_view(scene: Any, folder: Path) -> tuple[ViewTransform, bool]:
    """Let Blender itself convert a lattice of colours, which covers looks, curves and custom configs.

    Also says whether the table holds a colour grade from the compositor.
    """
    colors = lattice().reshape(KNOTS * KNOTS, KNOTS, 3)[::-1] * 2.0 ** -output.view_settings(scene).exposure
    path, settings = folder / "view.tif", scene.render.image_settings
    with Overrides() as overrides:
        image: Any = bpy.data.images.new("View", KNOTS, KNOTS * KNOTS, float_buffer=True)
        overrides.callback(bpy.data.images.remove, image)
        image.pixels.foreach_set(np.dstack([colors, np.ones_like(colors[..., 0])]).astype(np.float32).ravel())
        overrides.set(scene.render, dither_intensity=0)
        overrides.set(settings, color_management=output.color_management(scene))
        overrides.file_format(settings, "TIFF", color_depth="16", tiff_codec="NONE")
        graded = save_graded(scene, image, path)
        if not graded:
            image.save_render(str(path), scene=scene)
    return ViewTransform(read_passes(path)[""]), graded
