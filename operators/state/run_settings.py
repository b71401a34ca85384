"""The limits and scope switches that the user has changed since the sidebar last started a run."""

import contextlib
from pathlib import Path
from typing import Any, cast

from ...schemas.choices import FAMILIES
from ...schemas.requests import SettingChanges
from . import preferences


def remember(folder: Path, scene: Any) -> None:
    from ...pipeline.runtime.storage import sidebar_file
    from ...schemas.sidebar import SidebarSnapshot

    with contextlib.suppress(OSError):  # The run's own ending says if the disk is full.
        sidebar_file.write(folder, SidebarSnapshot(settings=_current(scene)))


def changes(folder: Path, scene: Any) -> SettingChanges:
    """Empty for a run that the sidebar has never started, which keeps the settings that it was given."""
    from ...pipeline.runtime.storage import sidebar_file

    before = sidebar_file.read(folder).settings
    changed = {name: value for name, value in _current(scene).items() if before.get(name, value) != value}
    return cast(SettingChanges, changed)


def _current(scene: Any) -> dict[str, Any]:
    limits = {name: value for name, value in preferences.values().items() if name.startswith("max_")}
    return limits | {name: getattr(scene.design_loop, name) for name in FAMILIES}
