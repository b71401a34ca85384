"""Telling from small renders which view layer a run's image shows."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ..blender import space
from ..blender.render import capture, compositor
from ..blender.transactions import revisions
from .storage import images
from .storage.folder import TARGET

PROBE_SIZE = (96, 96)
"""Pixels. Enough to tell pictures apart, and quick to render."""


def choose_layer(scene: Any, folder: Path) -> None:
    """With no compositing, F12 shows each view layer and saves the first. The target tells which is meant.

    For the render worker's copy of the scene, on which it turns the others off.
    """
    used = [layer for layer in scene.view_layers if layer.use]
    if len(used) < 2 or compositor.layer_names(scene) or scene.render.use_single_layer:
        return
    if not (folder / TARGET).exists() or not space.camera_of(scene):
        return
    target, backdrop, active = small_target(folder), capture.backdrop_in(folder), revisions.view_layer(scene)

    def keep_only(kept: Any) -> None:
        for layer in used:
            layer.use = layer == kept

    def error(layer: Any) -> float:
        keep_only(layer)
        return float(pixel_difference(target, capture.render(scene, target.size, backdrop)).mean())

    keep_only(min(sorted(used, key=lambda layer: layer != active), key=error))


def small_target(folder: Path) -> Image.Image:
    """The run's image, at the size of a probe."""
    with images.opened(folder / TARGET) as image:
        return ImageOps.contain(image.convert("RGB"), PROBE_SIZE)


def pixel_difference(one: Image.Image, other: Image.Image) -> np.ndarray:
    """For each pixel, the largest difference in any channel, from 0 to 255."""
    return np.asarray(np.abs(np.asarray(one, int) - np.asarray(other, int)).max(axis=-1))
