"""The user's image on its way into a run. It is copied first, so that even an early crash can be resumed."""

import shutil
from pathlib import Path

from ....schemas.base import file_hash
from ....schemas.errors import LoopError
from ....schemas.state import Target
from ..context import Run
from .folder import TARGET

FOLDER = ".incoming"


def copy_in(image: Path, folder: Path) -> None:
    (folder / FOLDER).mkdir()
    shutil.copyfile(image, folder / FOLDER / image.name)


def pending(run: Run) -> Path | None:
    """The copied file, until it has been converted into the run's `target.png`."""
    return None if run.state.target else original(run)


def original(run: Run) -> Path | None:
    """The copied file, until `verify` has deleted it."""
    return next((run.folder / FOLDER).glob("*"), None)


def accept(run: Run, target: Target) -> None:
    run.state.target = target
    run.save()


def verify(run: Run) -> None:
    """Delete the original, with its metadata, and check that the converted image has not changed."""
    shutil.rmtree(run.folder / FOLDER, ignore_errors=True)
    if run.state.target and file_hash(run.folder / TARGET) != run.state.target.sha256:
        raise LoopError(f"{run.folder / TARGET} has changed; a run keeps its image, so start a new one.")
