"""The numeric fit, on the render worker's mirror of the scene."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...schemas.commands import Set
from ...schemas.errors import InputError
from ...schemas.fit import FitOptions, FitResult
from ..blender.fit_stage.scene_stage import staged
from ..blender.render.capture import backdrop_in
from .fit.departures import masked, pinned
from .fit.findings import describe
from .fit.strategy import fit_target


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
    if scene.camera is None:
        raise InputError("The scene has no camera.")
    image = open_image(target)
    with staged(scene, image.width / image.height, options, backdrop_in(target.parent)) as stage:
        outcome = fit_target(
            pinned(stage, options.departures),
            masked(np.asarray(image), stage, options.departures),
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


def open_image(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            return image.convert("RGB")
    except OSError:
        raise InputError(f"Cannot read {path} as an image.") from None
