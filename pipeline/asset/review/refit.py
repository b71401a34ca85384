"""Fitting the parts to the photo for their review: before it opens, and after corners are clicked."""

from pathlib import Path

import numpy as np

from ....schemas.assembly import View
from ....schemas.base import file_hash, remove_file
from ....schemas.parts import Part, Parts, Shape
from ....schemas.photo import PhotoFit, ReviewFit
from ...geometry.transforms import apply
from ...runtime.context import Run
from ...runtime.storage import images
from ...runtime.tasks import Task
from ...vision.cameras import Pinhole
from ..parts.boxes import CORNERS, box_corners
from ..parts.corrections import differing
from ..parts.edits import scaled_to_height
from ..parts.kinematics import motion_of
from ..parts.recipes import with_shapes
from ..run_files import PARTS, PHOTO, PHOTO_VIEW, PROPOSAL
from ..worker_messages import PhotoFitJob
from . import editing

FILE = "parts-review.json"
MAX_FINDINGS = 3
FLIP_ERROR_RATIO = 0.5
"""A door's hinge changes sides only if that halves the reprojection error."""
JOINT_SAMPLES = 56
"""Joint values tried between the limits: 2 degrees apart for a door that opens to 110."""


def fit(run: Run) -> Task[list[str]]:
    """Make the fit that is pending, if one is. Returns what the user should know about it."""
    folder, state = run.folder, run.state
    if not (run.options.window and state.target) or state.asset.selection or state.decision("parts", "parts"):
        return []
    record = _read(folder)
    if record is None:
        proposal = Parts.read(folder / PROPOSAL)
        record = _write(folder, proposal, pending=proposal == Parts.read(folder / PARTS))
    if record.pending_for is None:
        return []
    findings: list[str] = []
    # Otherwise the user has edited parts.json since the fit was cancelled, and the edit wins.
    if record.pending_for == file_hash(folder / PARTS):
        run.announce("Fitting the parts to the photo")
        found = yield from _fitted(run, record.start.model_copy(deep=True))
        if found.view:
            # First, so that a crash cannot make the fit look like the user's edit.
            remove_file(folder / PARTS)
            found.parts.write(folder / PROPOSAL)
            found.view.write(folder / PHOTO_VIEW)
            found.parts.write(folder / PARTS)
            findings = [_outlier_message(mark.part, mark.corner) for mark in found.rejected[:MAX_FINDINGS]]
        else:
            findings = ["The product was not found in the photo, so these sizes are not fitted."]
    _write(folder, record.start, pending=False)
    return findings


def postpone(folder: Path) -> None:
    """Spare a new run its first fit, as when corners are about to be clicked."""
    _write(folder, Parts.read(folder / PROPOSAL), pending=False)


def rescale(folder: Path, height: float) -> None:
    """Scale the fit's starting point to a height in metres, as the parts are about to be."""
    if record := _read(folder):
        _write(folder, scaled_to_height(record.start, height), pending=False)


def ask_again(folder: Path) -> None:
    """Have `parts.json` fitted when the run next goes on. Typed parts stay, unless they have landmarks."""
    proposal, parts = Parts.read(folder / PROPOSAL), Parts.read(folder / PARTS)
    for part in map(parts.named, differing(proposal, parts)):
        part.locked |= not part.landmarks
    record = _read(folder)
    if record and not any(part.locked for part in parts.parts):
        clicked = {part.name: part.landmarks for part in parts.parts}
        parts = editing.merged(proposal, parts, record.start)
        for part in parts.parts:
            part.landmarks = clicked.get(part.name, [])
    # Feet are often out of sight. Where the photo cannot tell, the fit is to assume those that get built.
    shape, built = parts.root.shape or Shape(), with_shapes(parts).root.shape
    if built and built.base in ("feet", "plinth") and not parts.root.locked:
        parts.root.shape = shape.model_copy(update={"base": built.base})
    _write(folder, parts, pending=True)


def _read(folder: Path) -> ReviewFit | None:
    _migrate(folder)
    return ReviewFit.read(folder / FILE) if (folder / FILE).exists() else None


def _write(folder: Path, start: Parts, *, pending: bool) -> ReviewFit:
    record = ReviewFit(start=start, pending_for=file_hash(folder / PARTS) if pending else None)
    record.write(folder / FILE)
    return record


def _migrate(folder: Path) -> None:
    """Version 0.1.0 kept the start in one file, and a copy in another while that was newer than the parts."""
    start, queued = folder / "parts-unfitted.json", folder / "parts-to-fit.json"
    if start.exists():
        pending = queued.exists() and queued.stat().st_mtime_ns >= (folder / PARTS).stat().st_mtime_ns
        _write(folder, Parts.read(start), pending=pending)
        remove_file(start)
        remove_file(queued)


def _fitted(run: Run, parts: Parts) -> Task[PhotoFit]:
    def job(start: Parts) -> PhotoFitJob:
        return PhotoFitJob(folder=str(run.folder), parts=start, height=run.state.asset.height)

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
        """The least mean reprojection error in pixels, and the joint value that gives it."""
        motion = motion_of(parts, candidate)
        values = np.linspace(*motion.limits, JOINT_SAMPLES)
        seen = Pinhole(view, size).project(np.array([apply(motion.at(value), corners) for value in values]))
        errors = np.linalg.norm(seen[..., :2] - [mark.pixel for mark in marks], axis=-1).mean(1)
        return errors.min(), values[errors.argmin()]

    error, value = best(part)
    if part.joint_type == "revolute":
        flipped = part.model_copy()
        editing.flip(parts, flipped)
        flipped_error, flipped_value = best(flipped)
        if flipped_error < FLIP_ERROR_RATIO * error:
            part.joint, value = flipped.joint, flipped_value
    editing.set_value_in_photo(parts, part, value)


def _outlier_message(part: str, corner: str) -> str:
    return f"The {corner.replace('-', ' ')} corner of {part} disagrees with the others, and was left out."


def photo_size(folder: Path) -> tuple[int, int]:
    """Of the upright photo, which landmarks refer to."""
    with images.opened(folder / PHOTO) as image:
        return image.size
