"""Fitting the parts to the photo that they are reviewed in front of: at first, and after clicks on it."""

from pathlib import Path

import numpy as np

from ....schemas import jobs
from ....schemas.assembly import View
from ....schemas.base import remove_file
from ....schemas.parts import Part, Parts, Shape
from ....schemas.photo import PhotoFit
from ...blender.parts_editor import editing
from ...geometry.transforms import CORNERS, apply, box_corners
from ...runtime import images
from ...runtime.context import Run
from ...runtime.tasks import Task
from ..mechanics.kinematics import motion_of
from ..parts.corrections import differing
from ..photo_fit.camera import Pinhole
from ..run_files import PARTS, PHOTO, PHOTO_VIEW, PROPOSAL
from ..shapes.recipes import with_shapes

UNFITTED = "parts-unfitted.json"
"""What the last fit started from. The next starts there too, since the last may have gone wrong."""
TO_FIT = "parts-to-fit.json"
"""There only until it has been fitted."""
_CLEARLY_BETTER = 0.5


def fit(run: Run) -> Task[list[str]]:
    """Returns what the user should know about a fit, if there was one."""
    folder, state = run.folder, run.state
    if not (run.options.window and state.target) or state.asset.selection or state.decision("parts", "parts"):
        return []
    waiting = folder / TO_FIT
    if not (folder / UNFITTED).exists():
        if (proposal := Parts.read(folder / PROPOSAL)) == Parts.read(folder / PARTS):
            proposal.write(waiting)
        postpone(folder)
    findings: list[str] = []
    # If parts.json is the newer, the user has edited it since a fit was cancelled.
    if waiting.exists() and waiting.stat().st_mtime_ns >= (folder / PARTS).stat().st_mtime_ns:
        run.announce("Fitting the parts to the photo")
        found = yield from _fitted(run, Parts.read(waiting))
        if found.view:
            # First, so that a crash cannot make the fit look like the user's edit.
            remove_file(folder / PARTS)
            found.parts.write(folder / PROPOSAL)
            found.view.write(folder / PHOTO_VIEW)
            found.parts.write(folder / PARTS)
        findings = [_for_the_user(mark.part, mark.corner) for mark in found.rejected][:3]
        if not found.view:
            findings = ["The product was not found in the photo, so these sizes are not fitted."]
    remove_file(waiting)
    return findings


def postpone(folder: Path) -> None:
    """Spare a new run its first fit, as when corners are about to be clicked."""
    Parts.read(folder / PROPOSAL).write(folder / UNFITTED)


def ask_again(folder: Path) -> None:
    """Have `parts.json` fitted when the run next goes on. Typed parts stay, unless they have landmarks."""
    proposal, parts = Parts.read(folder / PROPOSAL), Parts.read(folder / PARTS)
    for part in map(parts.named, differing(proposal, parts)):
        part.locked |= not part.landmarks
    if (folder / UNFITTED).exists() and not any(part.locked for part in parts.parts):
        clicked = {part.name: part.landmarks for part in parts.parts}
        parts = editing.merged(proposal, parts, Parts.read(folder / UNFITTED))
        for part in parts.parts:
            part.landmarks = clicked.get(part.name, [])
    # Feet are often out of sight. Where the photo cannot tell, the fit is to assume those that get built.
    shape, built = parts.root.shape or Shape(), with_shapes(parts).root.shape
    if built and built.base in ("feet", "plinth") and not parts.root.locked:
        parts.root.shape = shape.model_copy(update={"base": built.base})
    for name in (UNFITTED, TO_FIT):
        parts.write(folder / name)


def _fitted(run: Run, parts: Parts) -> Task[PhotoFit]:
    def job(start: Parts) -> jobs.PhotoFitJob:
        return jobs.PhotoFitJob(folder=str(run.folder), parts=start, height=run.state.asset.height)

    first = yield from run.renderer.run(job(parts), PhotoFit)
    strays = {mark.part for mark in first.rejected} - {parts.root.name}
    if not (first.view and strays):
        return first
    # A template is shut, so the corners of an open door look like mistakes until the camera is known.
    start = first.parts.model_copy(deep=True)
    for name in strays:
        _open_to_landmarks(start, start.named(name), first.view, photo_size(run.folder))
        yield
    second = yield from run.renderer.run(job(start), PhotoFit)
    return second if second.view and len(second.rejected) < len(first.rejected) else first


def _open_to_landmarks(parts: Parts, part: Part, view: View, size: tuple[int, int]) -> None:
    """Give the joint the value, and a door the hinged side, that bring its corners nearest their pixels."""
    marks = [mark for mark in part.landmarks if mark.corner in CORNERS]
    if part.locked or not marks or not motion_of(parts, part).moves:
        return
    corners = box_corners(part)[[CORNERS.index(mark.corner) for mark in marks]]

    def best(candidate: Part) -> tuple[float, float]:
        motion = motion_of(parts, candidate)
        values = np.linspace(*motion.limits, 56)
        seen = Pinhole(view, size).project(np.array([apply(motion.at(value), corners) for value in values]))
        errors = np.linalg.norm(seen[..., :2] - [mark.pixel for mark in marks], axis=-1).mean(1)
        return errors.min(), values[errors.argmin()]

    error, value = best(part)
    if part.joint_type == "revolute":
        editing.flip(parts, flipped := part.model_copy())
        if (other := best(flipped))[0] < _CLEARLY_BETTER * error:
            part.joint, value = flipped.joint, other[1]
    editing.set_value_in_photo(parts, part, value)


def _for_the_user(part: str, corner: str) -> str:
    return f"The {corner.replace('-', ' ')} corner of {part} disagrees with the others, and was left out."


def photo_size(folder: Path) -> tuple[int, int]:
    """Of the upright photo, which landmarks refer to."""
    with images.opened(folder / PHOTO) as image:
        return image.size
