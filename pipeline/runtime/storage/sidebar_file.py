"""A run folder's `sidebar.json`. Version 0.1.0 kept its contents in `state.json`, under "sidebar"."""

from pathlib import Path

from ....schemas.base import read_json
from ....schemas.sidebar import SidebarSnapshot
from .folder import STATE

FILE = "sidebar.json"


def read(folder: Path) -> SidebarSnapshot:
    path = folder / FILE
    return _in_state(folder) or (SidebarSnapshot.read(path) if path.exists() else SidebarSnapshot())


def write(folder: Path, snapshot: SidebarSnapshot) -> None:
    snapshot.write(folder / FILE)


def migrate(folder: Path) -> None:
    """Call with the run locked, before its state is saved: `State` drops the old field."""
    if snapshot := _in_state(folder):
        write(folder, snapshot)


def _in_state(folder: Path) -> SidebarSnapshot | None:
    state = read_json(folder / STATE)
    settings = state.get("sidebar") if isinstance(state, dict) else None
    return SidebarSnapshot.parse({"settings": settings}, source=str(folder / STATE)) if settings else None
