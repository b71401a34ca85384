"""The link between a server and the user's open Blender: files in a folder that only this account can open.

No port is opened, so no web page can reach it, and Blender polls the folder from a timer. Blender holds a
lock while the link is on. A server writes `<id>.call`, and keeps `<id>.alive` fresh until `<id>.reply` comes.
"""

import contextlib
import os
import stat
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from ...schemas.base import is_link, remove_file, write_atomic
from ...schemas.errors import LoopError
from ..runtime.tasks import Task
from .catalog import ToolCall, ToolReply

FOLDER_VARIABLE = "DESIGN_LOOP_LINK"
LOCK = "blender.lock"
BEAT_SECONDS = 0.5
ABANDONED_SECONDS = 10
"""After this long without a beat, a call's server counts as dead."""
LOCK_WAIT_SECONDS = 0.1
"""A server holds the lock for an instant, to see whether it is free."""
TURNED_OFF = (
    "No Blender is linked. Ask the user to open Blender's sidebar, and to press Turn On Link under "
    "Design Loop > Outside Agent."
)


def link_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or Path.home() / ".design-loop" / "link").absolute()


def _require_private(folder: Path) -> None:
    """On Windows, Python makes it private from 3.11.10 on, and the user's profile is so anyway."""
    if sys.platform != "win32":
        status = folder.lstat()
        if status.st_uid != os.getuid() or stat.S_IMODE(status.st_mode) & 0o077:
            raise LoopError(f"Other accounts can use {folder}, so the link stays off: delete that folder.")
    if is_link(folder):
        raise LoopError(f"{folder} leads elsewhere, so the link stays off: delete it.")


def _remove_files(folder: Path, call_id: str = "*") -> None:
    for suffix in ("call", "alive", "stage", "reply"):
        for path in folder.glob(f"{call_id}.{suffix}"):
            with contextlib.suppress(OSError):
                remove_file(path)


class LinkCaller:
    """The server's end, and its `Backend`."""

    def call(self, call: ToolCall, on_stage: Callable[[str], None]) -> Task[ToolReply]:
        folder = link_folder()
        if not _is_on(folder):
            raise LoopError(TURNED_OFF)
        path = folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.call"
        reply, stage, next_beat = path.with_suffix(".reply"), path.with_suffix(".stage"), 0.0
        try:
            path.with_suffix(".alive").touch()
            call.write(path)
            while not reply.exists():
                if time.monotonic() > next_beat:
                    next_beat = time.monotonic() + BEAT_SECONDS
                    path.with_suffix(".alive").touch()
                    with contextlib.suppress(OSError):
                        on_stage(stage.read_text(encoding="utf-8"))
                    if not (_is_on(folder) and path.exists()) and not reply.exists():
                        raise LoopError("The link was turned off, or Blender closed, during this call.")
                yield
            return ToolReply.read(reply)
        finally:
            _remove_files(folder, path.stem)

    def step(self) -> None:
        """Blender steps its own runs."""

    def close(self) -> None:
        """The link stays on for the next server."""


def _is_on(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    _require_private(folder)
    try:
        with filelock.FileLock(folder / LOCK, blocking=False):
            return False
    except filelock.Timeout:
        return True


class LinkListener:
    """Blender's end. `step` never waits, and carries out one call at a time."""

    def __init__(self, handle: Callable[[ToolCall, Callable[[str], None]], Task[ToolReply]]) -> None:
        self.folder, self._handle = link_folder(), handle
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        _require_private(self.folder)
        self._lock = filelock.FileLock(self.folder / LOCK, timeout=LOCK_WAIT_SECONDS)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise LoopError("Another Blender has the link on: turn it off there first.") from None
        _remove_files(self.folder)  # Nothing that was asked while the link was off is carried out.
        self._serving: Task[None] | None = None

    def step(self) -> bool:
        """Returns whether a call is under way."""
        if self._serving is None and (path := next(self._waiting(), None)):
            self._serving = self._serve(path)
        serving, self._serving = self._serving, None
        if serving and next(serving, "ended") is None:
            self._serving = serving
        return self._serving is not None

    def close(self) -> None:
        try:
            if self._serving:
                self._serving.close()
        finally:
            self._lock.release()

    def _waiting(self) -> Iterator[Path]:
        for path in sorted(self.folder.glob("*.call")):
            if _is_abandoned(path):
                _remove_files(self.folder, path.stem)
            elif not path.with_suffix(".reply").exists():
                yield path

    def _serve(self, path: Path) -> Task[None]:
        shown = ""

        def show(stage: str) -> None:
            nonlocal shown
            if stage != shown:
                shown = stage
                write_atomic(path.with_suffix(".stage"), stage.encode())

        try:
            with contextlib.closing(self._handle(ToolCall.read(path), show)) as task:
                while not _is_abandoned(path):
                    next(task)
                    yield
            _remove_files(self.folder, path.stem)
            return
        except StopIteration as end:
            reply = end.value
        except LoopError as error:
            reply = ToolReply(text=str(error), failed=True)
        if not _is_abandoned(path):
            reply.write(path.with_suffix(".reply"))


def _is_abandoned(call: Path) -> bool:
    try:
        return time.time() - call.with_suffix(".alive").stat().st_mtime > ABANDONED_SECONDS
    except FileNotFoundError:
        return True
