"""Layer 4 on a scene's pictures. It renders, so it is for a worker or the command line."""

from typing import Any

import bpy
import numpy as np
from PIL.Image import Image

from ....schemas.checks import Check
from ...checks.pictures import check_render
from ...geometry.color import GAMMA
from .. import rna, space
from ..render import capture, framing, output
from ..render.settings import image_format, rendered_file
from ..rna import pixel_rows

SIDE = 160  # pixels: enough to find a black frame or fireflies
SAMPLES = 32  # at most


def check_screenshot(
    scene: Any, got: np.ndarray, wanted: np.ndarray, backdrop: Image | None = None
) -> list[Check]:
    """`got` is the scene's screenshot and `wanted` its target, in display values from 0 to 1."""

    def again() -> np.ndarray:
        with rna.overridden([(scene.cycles, {"seed": scene.cycles.seed ^ 1})]):
            return np.asarray(capture.render(scene, (got.shape[1], got.shape[0]), backdrop), np.float32) / 255

    return check_render(got, wanted, again if scene.render.engine == "CYCLES" else None)


def check_view(scene: Any) -> list[Check]:
    """On a small render of the camera's view. It is always by Cycles, which needs no graphics driver."""
    if not space.camera_of(scene) or scene.render.engine == "BLENDER_WORKBENCH":
        return []
    cycles = scene.cycles
    noisy = scene.render.engine == "CYCLES" and not cycles.use_denoising
    samples = min(cycles.samples, SAMPLES if noisy else 2)
    again = (lambda: _render(scene, samples, cycles.seed ^ 1)) if noisy else None
    checks = check_render(_render(scene, samples, cycles.seed), None, again)
    for check in checks:
        if check.check == "no_fireflies" and not check.passed and samples < cycles.samples:
            check.effect = "warning"
            check.detail += f" This was at {samples} of the scene's {cycles.samples} samples."
    return checks


def _render(scene: Any, samples: int, seed: int) -> np.ndarray:
    """Through a float file, in which a pixel that is not a number stays one."""
    width, height = framing.output_size(scene)
    scale = SIDE / max(width, height)
    size = max(round(width * scale), 4), max(round(height * scale), 4)
    exposure = output.view_settings(scene).exposure
    with (
        rna.overridden([(scene.render, {"engine": "CYCLES"}), (scene, {"camera": space.camera_of(scene)})]),
        rna.overridden(framing.settings(scene, size, width / height)),
        capture.quick_settings(scene, size),
        rna.overridden([(scene.cycles, {"samples": samples, "seed": seed, "use_denoising": False})]),
        image_format(scene, "OPEN_EXR"),
        rendered_file(scene, ".exr") as path,
    ):
        image = bpy.data.images.load(str(path))
        linear = pixel_rows(image)[..., :3] * 2**exposure
        bpy.data.images.remove(image)
    return np.where(np.isfinite(linear), linear.clip(0, 1) ** (1 / GAMMA), np.nan)
