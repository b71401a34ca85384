"""Carrying out a `MatchRequest`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...agents.providers import registry
from ...schemas.errors import InputError
from ...schemas.requests import MatchRequest
from ...schemas.spec import Spec
from ...schemas.state import State
from ..blender import files
from ..runtime.context import RunOptions
from ..runtime.control import headless, launch, request_options
from ..runtime.control.host import Host
from ..runtime.control.status import RunResult
from ..runtime.driver import Driver
from ..runtime.storage import images, outputs
from .camera.inputs import read_marks
from .look.inputs import checked_look_request
from .start import check_match_inputs, start_match


def run(request: MatchRequest, host: Host) -> RunResult:
    scene, source = _open(request)
    request = replace(request, dir=request.dir or source.parent, name=request.name or source.stem)
    return headless.run_to_end(start(request, scene, host), scene, host)


def start(request: MatchRequest, scene: Any, host: Host) -> Driver:
    if request.out:
        request_options.check_scene_output(request.out, host)
    name = request.name or Path(bpy.data.filepath).stem
    return start_match(scene, request.dir or Path(), name, request.target, *_prepared(request, host))


def preflight(request: MatchRequest, host: Host) -> None:
    check_match_inputs(_open(request)[0], request.target, *_prepared(request, host))


def _open(request: MatchRequest) -> tuple[Any, Path]:
    """The request's scene, in place of the open file, and the file that its run is named after."""
    if request.out is None:
        raise InputError("Name the .blend file that the result goes to.")
    outputs.check_blend(request.out, request.scene)
    scene = files.open_blend(request.scene) if request.scene else _new_scene(request.target)
    return scene, request.scene or request.out


def _new_scene(target: Path | None) -> Any:
    """An empty scene that renders the target's frame. A user's scene keeps its own settings."""
    scene = files.empty_scene()
    if target:
        size, render = images.upright_size(target), scene.render
        scale = render.resolution_x / max(size)
        render.resolution_x, render.resolution_y = (round(side * scale) for side in size)
    return scene


def _prepared(request: MatchRequest, host: Host) -> tuple[State, RunOptions]:
    request = checked_look_request(request)
    if request.goal == "camera":  # It asks no model, whichever the user prefers.
        request = replace(request, provider=registry.NONE.name)
    run_options = request_options.run_options(request, host, request.out)
    options = {
        "scope": request_options.scope(request),
        "goal": request.goal,
        "marks": read_marks(request),
        "strength": request.strength,
        "textures": request.textures or "built",
        "tier": request.tier,
        "prompt": request.prompt,
        "target_fps": request.target_fps,
    }
    spec = Spec.read(request.spec) if request.spec else None
    limits = request_options.limits(request, host.defaults)
    state = launch.new_state(
        run_options, limits, request.note, own_spec=spec, match=options, meshes=request.meshes
    )
    return state, run_options
