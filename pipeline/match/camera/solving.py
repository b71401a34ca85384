"""The render worker's part in a match of the camera."""

import time
from pathlib import Path
from typing import Any

from PIL import Image

from ....schemas.base import file_hash
from ....schemas.camera import CameraMarks, SolvedCamera
from ....schemas.errors import InputError
from ....schemas.receipts import Receipt
from ...blender import space
from ...runtime.storage import images
from ...runtime.storage.folder import TARGET
from ...vision.calibration.overlay import with_grid
from ...vision.calibration.photo import solve_photo
from .. import fitting
from ..worker_messages import BACKGROUND_PHOTO, CameraJob, CameraPlan
from . import in_scene

GRID = "camera-grid.png"
BACKGROUND_SIDE = 3072
"""Pixels: enough to model over, and little enough to pack into the file."""


def solve_camera(job: CameraJob, scene: Any, folder: Path) -> CameraPlan:
    started, target = time.monotonic(), fitting.open_image(folder / TARGET)
    if job.original:
        images.write_jpeg(Path(job.original), folder / BACKGROUND_PHOTO, BACKGROUND_SIDE)
    camera = _solved(scene, job.marks or CameraMarks(), target, job.exif_lens)
    if camera.certainty == "unknown" and space.camera_of(scene):
        return CameraPlan(camera=camera)
    images.save(with_grid(target, camera), folder / GRID)
    grid = Receipt(
        path=GRID,
        sha256=file_hash(folder / GRID),
        width=target.width,
        height=target.height,
        source="grid",
        seconds=time.monotonic() - started,
    )
    return CameraPlan(
        camera=camera, commands=in_scene.commands_for(scene, camera, BACKGROUND_PHOTO), grid=grid
    )


def _solved(scene: Any, marks: CameraMarks, target: Image.Image, exif_lens: float | None) -> SolvedCamera:
    """Marks that give a camera decide alone, so that it is the one that the user saw while marking."""
    marked = None
    if marks.lines or marks.pairs:
        marked = in_scene.camera_for(
            scene, marks.model_copy(update={"length": None, "origin": None}), target.size
        )
        if marked.certainty != "unknown":
            return in_scene.camera_for(scene, marks, target.size)
    measured = solve_photo(target, marks.lens or exif_lens, lens_is_known=bool(marks.lens))
    if measured.certainty == "unknown":
        measured.explanation += f" {marked.explanation}" if marked else ""
        return in_scene.camera_with_photo(scene, CameraMarks(), measured)
    camera = in_scene.camera_with_photo(scene, marks, measured)
    if camera.certainty == "unknown":
        raise InputError(camera.explanation)
    return camera
