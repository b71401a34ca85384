"""What a match of the camera needs of its request and its scene."""

from pathlib import Path
from typing import Any

from ....schemas.camera import CameraMarks
from ....schemas.errors import InputError
from ....schemas.requests import MatchRequest
from ....schemas.scope import Scope
from ...blender import space
from ...blender.transactions.guard import Guard
from ...runtime.storage import images
from ...vision.calibration.marks import CONTRADICTION, solve_marks


def read_marks(request: MatchRequest) -> CameraMarks | None:
    """With the size of the picture that they are in."""
    if request.marks is None:
        return None
    if request.goal != "camera":
        raise InputError("Marks are for matching the camera: add --goal camera, or leave them out.")
    if isinstance(request.marks, str | Path):
        marks = CameraMarks.read(Path(request.marks))
    else:
        marks = CameraMarks.parse(request.marks, source="Marks")
    if request.target:
        width, height = images.upright_size(request.target)
        marks.size = marks.size or [width, height]
        if abs(marks.size[0] * height - marks.size[1] * width) > max(width, height) + max(marks.size):
            raise InputError(
                f"The marks are for a picture of another shape than the target's {width}x{height}."
            )
        alone = solve_marks(
            CameraMarks(size=marks.size, lines=marks.lines, pairs=marks.pairs, lens=marks.lens),
            (width, height),
        )
        if alone.explanation.startswith(CONTRADICTION):
            raise InputError(alone.explanation)
    return marks


def check_camera_inputs(scene: Any, image: Path | None, scope: Scope) -> None:
    if image is None:
        raise InputError("A camera is solved from a photo: give one as the target.")
    if not scope.camera:
        raise InputError("Only the camera is to change, so the scope must include it.")
    if (camera := space.camera_of(scene)) and (refusal := Guard(scene, scope, "").refusal(camera, "camera")):
        raise InputError(str(refusal))
