"""Where a result is written, without destroying anything that the user did not agree to."""

import contextlib
import os
from pathlib import Path

from ....schemas.base import full_path
from ....schemas.errors import InputError
from ....schemas.state import Output, State
from ...report.integrity import fingerprint, is_known
from ..job import job_of
from .folder import is_a_copy, project_of


def check_blend(out: Path, source: Path | None) -> None:
    if out.suffix.lower() != ".blend" or out.is_dir():
        raise InputError(f"The result needs the name of a .blend file, which {out} is not.")
    if source and source.exists() and out.exists() and out.samefile(source):
        raise InputError(f"Design Loop never saves over your scene: choose another name than {out.name}.")
    check_folder(out.parent)


def check_folder(out: Path) -> None:
    place = full_path(out)
    nearest = next((path for path in (place, *place.parents) if path.exists()), Path(place.anchor))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {out}: {nearest} is not a writable folder.")


def relative(folder: Path, file: Path) -> str:
    """The file's path from the run folder, or its full path if it is on another drive."""
    path = str(full_path(file))
    with contextlib.suppress(ValueError):  # There is no relative path to another drive.
        path = os.path.relpath(path, folder)
    return Path(path).as_posix()


def record(folder: Path, out: Path) -> Output:
    """The output as it is now, to tell later whether the user has changed it."""
    return Output(path=relative(folder, out), fingerprint=fingerprint(out))


def expect(state: State, staged: Path) -> None:
    """Note what is about to be written, so that after a crash it is not taken for the user's work."""
    assert state.output
    state.output.pending = fingerprint(staged)


def for_resuming(folder: Path, state: State, given: Path | None, *, standing: Path | None = None) -> Path:
    """The place that the user names now; else a standing setting's or the earlier one, if that is safe."""
    job = job_of(state)
    earlier = state.output or Output(path=job.default_output)
    out = given or full_path(standing or folder / earlier.path)
    job.check_output(folder, state, out)
    if given:
        return out
    if not standing and is_a_copy(folder, state) and not out.is_relative_to(project_of(folder)):
        raise InputError(f"This run was copied here, and would write to {out}: choose where with --out.")
    if (found := fingerprint(out)) and not is_known(found, earlier):
        raise InputError(
            f"{out} has changed since the run wrote it: move it away, or name another output (--out)."
        )
    return out
