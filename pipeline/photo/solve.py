"""Fit parts and a camera to one photo."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from PIL import Image

from ...schemas.parts import Parts
from ...schemas.photo import PhotoFit, RejectedLandmark
from ..parts.edits import scaled_to_height
from . import camera
from .adjust import Problem
from .landmarks import marks_of, solve_landmarks, usable, wrong
from .layout import Layout
from .lines import find_lines


def fit_photo(parts: Parts, photo: Path, *, height: float | None = None, keep: Collection[str] = ()) -> PhotoFit:
    """Parts that are locked or named in `keep` keep their numbers."""
    held = {part.name for part in parts.parts if part.locked or part.name in keep}
    if height is not None and not held:
        parts = scaled_to_height(parts, height)
    with Image.open(photo) as file:
        image = file.convert("RGB")
    layout = Layout(parts, held)
    marks = marks_of(layout, image.size)
    if not usable(marks):
        return PhotoFit(parts=parts, findings=["There are too few landmarks to find the camera."])
    problem = Problem(layout, marks, find_lines(image), rough=False)
    state = problem.adjust(solve_landmarks(problem), (4, 3, 2, 2, 1.5, 1.5, 1, 1, 1))
    errors = marks.errors(layout.projected(state))
    bad, pixel = wrong(errors), max(image.size) / camera.FRAME
    named = [(part.name, mark.corner) for part in layout.parts for mark in part.landmarks]
    if not usable(marks.only(~bad)):
        return PhotoFit(parts=parts, findings=["The landmarks disagree with the parts."])
    return PhotoFit(
        parts=layout.parts_at(problem.beliefs.tidied(state)),
        view=camera.to_view(state[: camera.COUNT], layout.middle, image.size),
        residual_px=float(np.sqrt(np.mean(errors[~bad] ** 2))) * pixel,
        rejected=[
            RejectedLandmark(part=named[k][0], corner=named[k][1], error_px=errors[k] * pixel)
            for k in np.flatnonzero(bad)
        ],
    )
