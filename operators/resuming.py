"""Carrying a run on in this Blender, with what the user has since changed in the sidebar."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..schemas.choices import FAMILIES
from ..schemas.errors import InputError
from . import session
from .state import preferences
from .state.properties import path_of

if TYPE_CHECKING:
    from ..pipeline.runtime.driver import Driver


def check_blend_output(out: Path) -> None:
    from ..pipeline.runtime import outputs

    if not bpy.app.background:
        raise InputError(
            "In a window the result is the open scene, so leave `out` unset and save it yourself."
        )
    outputs.check_blend(out, Path(bpy.data.filepath) if bpy.data.filepath else None)


def resumed(scene: Any, path: Path, given: dict[str, Any]) -> "Driver":
    from ..pipeline.cli import options, starting
    from ..pipeline.runtime import folder, outputs

    state, out = folder.read_state(path), given.get("out")
    provider = options.resumed_provider(given, preferences.values(), state)
    if provider is None:
        raise InputError(f"This run uses the provider {state.provider}: choose it again to go on.")
    if state.job == "asset":
        out = outputs.for_resuming(path, state, out, standing=path_of(scene.design_loop.export_folder))
    elif out:
        check_blend_output(out)
    if not bpy.app.background:
        _take_changed_settings(scene, path)
    driver = starting.resume(scene, path, state, given | {"provider": provider, "out": out}, session.host())
    try:
        for reason in session.uncover(scene, path):
            driver.run.warn(reason)
    except BaseException:
        driver.abort()
        raise
    return driver


def _take_changed_settings(scene: Any, path: Path) -> None:
    """A limit or a scope switch that the user changed while the run was stopped now binds it."""
    from ..pipeline.runtime import steering

    with steering.editing_state(path) as state:
        now = session.advanced_settings(scene)
        for name, value in now.items():
            if state.sidebar.get(name, value) != value:
                setattr(state.match.scope if name in FAMILIES else state.limits, name, value)
        state.sidebar = now
