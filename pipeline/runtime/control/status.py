"""Finding a run and reading how it stands. This does not load Blender."""

from dataclasses import dataclass
from pathlib import Path

from ....schemas.errors import LoopError
from ....schemas.requests import ResumeRequest, StatusRequest
from ....schemas.state import State
from ...report.delivery import delivery
from ..storage import folder


@dataclass(frozen=True)
class RunResult:
    """A run as it stood when it stopped, or when it was asked about."""

    folder: Path
    state: State

    @property
    def out(self) -> Path | None:
        """The file or folder that it has written, if that is still there."""
        written = delivery(self.folder, self.state)
        return written.path if written and written.path.exists() else None


def find(request: StatusRequest | ResumeRequest) -> Path:
    return folder.find(request.dir or Path(), str(request.run) if request.run else None)


def read(path: Path) -> RunResult:
    """A run whose process was killed still says that it is running, but its lock is free."""
    state = folder.read_state(path)
    if state.status == "running":
        try:
            folder.Lock(path).release()
            state.status, state.exit_reason, state.message = "cancelled", "interrupted", "Its process ended."
        except LoopError:
            pass
    return RunResult(path, state)
