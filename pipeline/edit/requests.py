"""Carrying out an `EditRequest`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...schemas.errors import InputError
from ...schemas.requests import EditRequest
from ..blender import files
from ..report.delivery import delivery
from ..runtime.control import headless, request_options
from ..runtime.control.host import Host
from ..runtime.control.status import RunResult
from ..runtime.driver import Driver
from ..runtime.storage import folder, outputs
from .start import check_edit_inputs, start_turn


def run(request: EditRequest, host: Host) -> RunResult:
    scene, request = _open(request)
    return headless.run_to_end(start(request, scene, host), scene, host)


def start(request: EditRequest, scene: Any, host: Host) -> Driver:
    if request.out:
        request_options.check_scene_output(request.out, host)
    name = request.name or Path(bpy.data.filepath).stem
    return start_turn(scene, replace(request, dir=request.dir or Path(), name=name), host)


def preflight(request: EditRequest, host: Host) -> None:
    scene, request = _open(request)
    check_edit_inputs(scene, request, request_options.run_options(request, host, request.out))


def _open(request: EditRequest) -> tuple[Any, EditRequest]:
    """The request's scene, in place of the open file, and the request with its folders filled in."""
    if request.scene is None or request.out is None:
        raise InputError("Name the scene, and the .blend file that the result goes to.")
    source = request.scene
    if (source / folder.STATE).is_file():
        if not (result := delivery(source, folder.read_state(source))):
            raise InputError("That run has written no result yet: resume it, or name a .blend file.")
        source, request = result.path, replace(request, run=source)
    assert request.out
    outputs.check_blend(request.out, source)
    return files.open_blend(source), replace(request, dir=request.dir or source.parent)
