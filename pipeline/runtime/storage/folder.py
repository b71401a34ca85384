"""`.blender-loop/<name>/<NNN>/`: making, finding and locking a run's folder."""

import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path

from ....schemas.base import full_path, is_link
from ....schemas.errors import SHORTEN, WINDOWS_PATH_LIMIT, InputError, LoopError
from ....schemas.state import State

ROOT = ".blender-loop"
STATE = "state.json"
TARGET = "target.png"
"""The user's image, at the size at which agents see it."""
SPEC = "spec.json"
START = "start.blend"
"""The user's scene as it was when the run started."""
DIGEST = "digest.json"
"""A round's meshes in summary, to check a rebuild against."""
LONGEST_NAME = 48
"""Characters of a run's name that its folder keeps."""
INNER_PATH_LENGTH = 70
"""Characters that a run's own files add to its folder's path, unless a part has a very long name."""


def safe_name(text: str) -> str:
    """A folder name that every system allows. Windows reserves the names of its devices."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_")[:LONGEST_NAME] or "untitled"
    return f"{name}_" if re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)[\d¹²³]", name) else name


def create(base: Path, name: str) -> Path:
    """Make the next numbered folder for a run of this name."""
    parent = full_path(base) / ROOT / safe_name(name)
    _require_room(parent)
    try:
        parent.mkdir(parents=True, exist_ok=True)
        (parent.parent / ".gitignore").write_bytes(b"*\n")
        number = max((int(path.name) for path in parent.iterdir() if path.name.isdecimal()), default=0)
        while True:
            number += 1
            folder = parent / f"{number:03}"
            with contextlib.suppress(FileExistsError):  # Another process took that number.
                folder.mkdir()
                return folder
    except OSError as error:
        raise InputError(f"Cannot make a run folder in {base}: {error.strerror}.") from None


def _require_room(parent: Path) -> None:
    """Better now than halfway through a paid run."""
    longest = len(str(parent / "001")) + INNER_PATH_LENGTH
    if os.name == "nt" and longest > WINDOWS_PATH_LIMIT and not _allows_long_paths():
        raise InputError(
            f"A run in {parent} needs paths of {longest} characters, which is too long for this Windows:"
            f" {SHORTEN}, or keep runs elsewhere (--dir)."
        )


def _allows_long_paths() -> bool:
    """That takes both a setting of Windows and a program that asks for it, so the way to know is to try."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            Path(scratch, "x" * WINDOWS_PATH_LIMIT).mkdir()
        except OSError:
            return False
    return True


def discard(folder: Path) -> None:
    """Remove a run that never got going, and whatever was made only to hold it."""
    shutil.rmtree(folder, ignore_errors=True)
    root = folder.parent.parent
    with contextlib.suppress(OSError):
        folder.parent.rmdir()
        if [path.name for path in root.iterdir()] == [".gitignore"]:
            shutil.rmtree(root)


def find(base: Path, run: str | None) -> Path:
    """A run given by its path, as `<name>/<NNN>` or as `<name>`; or else the latest."""
    for place in [Path(run), base / ROOT / run] if run else [base / ROOT]:
        found = [*place.glob(STATE), *place.glob(f"*/{STATE}"), *place.glob(f"*/*/{STATE}")]
        if found:
            return full_path(max(found, key=lambda path: path.stat().st_mtime_ns).parent)
    raise InputError(f'There is no run "{run}".' if run else f"There is no run in {full_path(base) / ROOT}.")


def label(folder: Path) -> str:
    return f"{folder.parent.name}/{folder.name}"


def read_state(folder: Path) -> State:
    return State.read(folder / STATE)


def project_of(folder: Path) -> Path:
    """The folder that holds `.blender-loop/`; for a run that was taken out of one, its own."""
    return folder.parent.parent.parent if folder.parent.parent.name == ROOT else folder


def identity(folder: Path) -> int:
    """A number for the folder that survives a move but not a copy: its inode, where the drive has those."""
    status = folder.stat()
    return status.st_ino or status.st_ctime_ns  # On Windows, the time of its creation.


def is_a_copy(folder: Path, state: State) -> bool:
    return state.home != identity(folder)


def _refuse_links(folder: Path) -> None:
    """We make none. Through one, someone else's run could read, send or overwrite any file."""
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            if is_link(path):
                raise InputError(f"{path} is a link, and a run folder may hold none.")


class Lock:
    """Keeps a second writer out. The system releases it when its process dies."""

    def __init__(self, folder: Path) -> None:
        import filelock

        _refuse_links(folder)
        self._lock = filelock.FileLock(folder / ".lock", blocking=False)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise LoopError(f"The run {label(folder)} is open in another process.") from None
        except OSError as error:
            raise LoopError(f"Cannot write to {folder}: {error.strerror}.") from None

    def release(self) -> None:
        self._lock.release()
