"""Running to the end with no window, and writing the result to a file of its own."""

import contextlib
import os
from pathlib import Path
from typing import Any

from ...schemas.base import file_hash
from ...schemas.errors import InputError
from ...schemas.state import Output, State
from ..run.driver import Driver
from ..scene import files
from .steering import amended


def check_output(out: Path, source: Path | None) -> None:
    if out.suffix.lower() != ".blend" or out.is_dir():
        raise InputError(f"The result needs the name of a .blend file, which {out} is not.")
    if source and source.exists() and out.exists() and out.samefile(source):
        raise InputError(f"Design Loop never saves over your scene: choose another name than {out.name}.")
    nearest = next(parent for parent in out.resolve().parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {out}: {nearest} is not a writable folder.")


def earlier_output(folder: Path, state: State) -> Path:
    """Where a resumed run writes, if that destroys nothing which the user did not agree to."""
    output = state.output or Output(path="result.blend")
    out = (folder / output.path).resolve()
    check_output(out, None)
    if out.exists() and file_hash(out) != output.sha256:
        raise InputError(f"{out} has changed since the run wrote it: choose where to write with --out.")
    return out


def complete(driver: Driver, scene: Any, out: Path | None) -> State:
    folder, state = driver.run.folder, driver.run.state
    if out:
        state.output = _output(folder, out)
        driver.run.save()
    driver.finish()
    if isinstance(driver.error, InputError):
        raise driver.error
    if out and state.result is not None and state.status != "failed":
        with amended(folder) as state:
            files.save_copy(scene, out)
            state.output = _output(folder, out)
    return state


def _output(folder: Path, out: Path) -> Output:
    path = str(out.resolve())
    with contextlib.suppress(ValueError):  # There is no relative path to another drive.
        path = os.path.relpath(path, folder)
    return Output(path=Path(path).as_posix(), sha256=file_hash(out) if out.exists() else None)
