"""Carrying a run on in this Blender, with what the user has since changed in the sidebar."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..pipeline import api
from . import session
from .state import run_settings
from .state.properties import path_of

if TYPE_CHECKING:
    from ..pipeline.runtime.driver import Driver


def resumed(scene: Any, folder: Path, request: api.ResumeRequest | None = None) -> "Driver":
    """The request's answer, note and limits must have been recorded already."""
    if not bpy.app.background and (changes := run_settings.changes(folder, scene)):
        api.record_answer(api.ResumeRequest(run=folder, changes=changes))
        run_settings.remember(folder, scene)
    export_folder = path_of(scene.design_loop.export_folder)
    request = replace(request or api.ResumeRequest(), run=folder, default_out=export_folder)
    return api.start_resume(request, scene, session.host(), session.runs_of(scene))
