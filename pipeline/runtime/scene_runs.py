"""A scene's runs, and going back to an earlier one."""

import contextlib
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ...schemas.base import full_path, inside
from ...schemas.errors import InputError
from ...schemas.state import State
from ..blender import keys
from ..blender.transactions import execution
from ..blender.transactions.edit import Workspace
from ..report.job_description import describe
from .job import job_of
from .storage import folder, history

MAX_LISTED = 40
"""For each folder of runs; reading more would slow the sidebar."""


@dataclass(frozen=True)
class ListedRun:
    path: Path
    state: State
    started: float


@functools.lru_cache(4 * MAX_LISTED)
def _read(path: Path, saved: int) -> ListedRun:
    """`saved` only tells the cache that the file has changed."""
    first_files = [path / name for name in (folder.START, folder.TARGET) if (path / name).exists()]
    started = min((file.stat().st_mtime for file in first_files), default=saved / 1e9)
    return ListedRun(path, folder.read_state(path), started)


def list_runs(scene: Any, bases: list[Path], own: set[str]) -> list[ListedRun]:
    """The newest first: the runs that edited this scene, and the others in the first of these folders.

    `own` has the ids of runs that surely are the scene's, whatever it or its file was called then.
    """
    own = own | {key.partition("/")[0] for key in scene.get(keys.LEDGER, ())}
    roots = [full_path(base) / folder.ROOT for base in bases]
    home = roots[0] / folder.safe_name(Path(bpy.data.filepath).stem) if bpy.data.filepath else None
    found = []
    for root in dict.fromkeys(roots):
        saved = {file.parent: file.stat().st_mtime_ns for file in root.glob(f"*/*/{folder.STATE}")}
        for path in sorted(saved, key=lambda path: (path.parent != home, -saved[path]))[:MAX_LISTED]:
            with contextlib.suppress(InputError):  # One damaged run must not hide the others.
                run = _read(path, saved[path])
                if describe(run.state).edits_scene:
                    belongs = path.parent == home and run.state.scene == scene.name
                else:
                    belongs = root == roots[0]
                if belongs or run.state.id in own:
                    found.append(run)
    return sorted(found, key=lambda run: -run.started)


def later_runs(scene: Any, listed: list[ListedRun], path: Path) -> list[ListedRun]:
    """The later runs whose changes lie on top of this one's in the scene, the newest first."""
    order = [run.path for run in listed if describe(run.state).edits_scene]
    later = order[: order.index(path)] if path in order else []
    return [run for run in listed if run.path in later and execution.applied_ids(scene, run.state.id)]


def revert_runs(scene: Any, later: list[ListedRun]) -> list[str]:
    """Take later runs back, since each remembers the earlier one's values as the user's own.

    Their rounds stay in their folders. Returns a sentence on anything left out.
    """
    spaces = (Workspace(run.state.id, run.path, job_of(run.state).scope(run.state)) for run in later)
    return [reason for workspace in spaces for reason in history.checkout(scene, [], workspace)]


def folder_of(scene: Any, bases: list[Path]) -> Path | None:
    """The scene's run: one started since its file was saved and lost to a crash, or the one it records."""
    recorded = recorded_run(scene, bases)
    return _unsaved_run(scene, bases[0], recorded) or recorded


def recorded_run(scene: Any, bases: list[Path]) -> Path | None:
    """The run whose mark is on the scene. The project may have moved, so `bases` are searched first."""
    where, _, run_id = str(scene.get(keys.RUN, "")).rpartition("#")
    if not where:
        return None
    recorded = Path(where.replace("\\", "/"))
    places = [inside(base / folder.ROOT, folder.label(recorded)) for base in bases]
    if recorded.is_absolute() and not recorded.as_posix().startswith("//"):  # Never a network path.
        places.append(recorded)
    # The id must agree, since numbers are reused.
    return next(
        (p for p in places if (p / folder.STATE).exists() and folder.read_state(p).id == run_id), None
    )


def _unsaved_run(scene: Any, base: Path, recorded: Path | None) -> Path | None:
    """The latest run of this file and scene, if it started after both the last save and the recorded run."""
    blend = Path(bpy.data.filepath)
    starts = (base / folder.ROOT / folder.safe_name(blend.stem)).glob(f"*/{folder.START}")
    latest = max(starts, default=None)
    if latest is None or not blend.is_file() or not (latest.parent / folder.STATE).exists():
        return None
    earlier_files = [blend, recorded / folder.START] if recorded else [blend]
    if not all(path.is_file() and path.stat().st_mtime < latest.stat().st_mtime for path in earlier_files):
        return None
    return latest.parent if folder.read_state(latest.parent).scene == scene.name else None


def round_in_scene(scene: Any, state: State) -> int:
    """The round that the scene shows; 0 if it shows none."""
    return job_of(state).round_in_scene(scene, state)
