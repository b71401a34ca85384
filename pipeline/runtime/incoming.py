"""The user's image on its way into a run. It is copied first, so that even an early crash can be resumed."""

import shutil
from pathlib import Path

from ...schemas.base import file_hash
from ...schemas.errors import LoopError
from ...schemas.state import Target
from .context import Run
from .folder import TARGET

FOLDER = ".incoming"


def keep(image: Path, folder: Path) -> None:
    (folder / FOLDER).mkdir()
    shutil.copyfile(image, folder / FOLDER / image.name)


def waiting(run: Run) -> Path | None:
    return None if run.state.target else next((run.folder / FOLDER).glob("*"), None)


def done(run: Run, target: Target) -> None:
    run.state.target = target
    run.save()


def verify(run: Run) -> None:
    """A run keeps its image, and not the original's metadata."""
    shutil.rmtree(run.folder / FOLDER, ignore_errors=True)
    if run.state.target and file_hash(run.folder / TARGET) != run.state.target.sha256:
        raise LoopError(f"{run.folder / TARGET} has changed; a run keeps its image, so start a new one.")
