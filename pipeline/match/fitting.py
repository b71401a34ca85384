"""The numeric fit and its measurements, on the render worker's mirror of the scene."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...schemas.commands import Set
from ...schemas.errors import InputError
from ...schemas.fit import FitOptions, FitResult, Measurements, Picture
from ..blender.fit_stage.overrides import Overrides
from ..blender.fit_stage.renderer import Renderer
from ..blender.fit_stage.scene_stage import staged
from ..blender.render.capture import backdrop_in
from ..vision.imaging import sized
from .fit.differences import Differences
from .fit.findings import describe
from .fit.protocol import RenderRequest
from .fit.strategy import fit_target

OBJECT_MAP_WIDTH = 160


def fit_scene(
    scene: Any,
    target: Path,
    options: FitOptions,
    *,
    progress: Callable[[float, str], None],
    improved: Callable[[list[Set]], None],
    cancelled: Callable[[], bool],
) -> FitResult:
    """Find the commands that bring the scene closest to the target. The scene itself is left as it was."""
    deadline = time.monotonic() + (np.inf if options.seconds is None else options.seconds)
    image = _open(scene, target)
    with staged(scene, image.width / image.height, options, backdrop_in(target.parent)) as stage:
        outcome = fit_target(
            stage,
            np.asarray(image),
            built=options.built,
            stop=lambda: cancelled() or time.monotonic() >= deadline,
            progress=progress,
            improved=lambda values: improved(stage.commands(values)),
        )
        return FitResult(
            commands=stage.commands(outcome.values),
            error_before=outcome.error_before,
            error_after=outcome.error_after,
            converged=outcome.converged,
            quality=outcome.quality,
            warnings=outcome.warnings,
            findings=describe(outcome.values, stage.settings),
        )


def measure(scene: Any, target: Path, screenshot: Path, folder: Path) -> Measurements:
    """Describe how a screenshot of the scene differs from the target. Pictures are written into `folder`."""
    image = _open(scene, target)
    with Overrides() as overrides:
        renderer = Renderer(scene, image.width / image.height, overrides)
        objects = renderer.frame(RenderRequest(sized(renderer.aspect, OBJECT_MAP_WIDTH))).objects
    names = ["the background", *(f'"{name}"' for name in renderer.object_ids)]
    differences = Differences(image, _open(scene, screenshot), objects, names)
    folder.mkdir(parents=True, exist_ok=True)
    legend = "Red: the screenshot is too bright. Blue: too dark. Green: the wrong hue. Dark: they agree."
    pictures = [Picture(file="difference.png", caption=legend)]
    differences.picture().save(folder / pictures[0].file, compress_level=1)
    if crops := differences.crops():
        places = "; ".join(f"{n}: {list(crop.box)}, at {crop.subject}" for n, crop in enumerate(crops, 1))
        pictures.append(
            Picture(file="crops.png", caption=f"The worst regions, target above screenshot. {places}.")
        )
        differences.sheet(crops).save(folder / pictures[1].file, compress_level=1)
    return Measurements(text=differences.text(), pictures=pictures)


def _open(scene: Any, path: Path) -> Image.Image:
    if scene.camera is None:
        raise InputError("The scene has no camera.")
    try:
        with Image.open(path) as image:
            return image.convert("RGB")
    except OSError:
        raise InputError(f"Cannot read {path} as an image.") from None
