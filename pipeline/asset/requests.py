"""Carrying out an `AssetRequest`."""

from pathlib import Path
from typing import Any

from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.requests import AssetRequest
from ...schemas.spec import Spec
from ...schemas.state import State
from ..blender import files
from ..runtime.context import RunOptions
from ..runtime.control import headless, launch, request_options
from ..runtime.control.host import Host
from ..runtime.control.status import RunResult
from ..runtime.driver import Driver
from .parts.templates import template
from .start import check_asset_inputs, start_asset


def run(request: AssetRequest, host: Host) -> RunResult:
    scene = files.empty_scene()
    return headless.run_to_end(start(request, scene, host), scene, host)


def start(request: AssetRequest, scene: Any, host: Host) -> Driver:
    state, run_options = _prepared(request, host)
    return start_asset(
        scene,
        request.dir or Path(),
        request.photo,
        state,
        run_options,
        parts=_given_parts(request),
        meshes=_mesh_folder(request),
        name=request.name,
    )


def preflight(request: AssetRequest, host: Host) -> None:
    has_parts = bool(_given_parts(request) or request.selection)
    check_asset_inputs(request.photo, *_prepared(request, host), has_parts=has_parts)


def _prepared(request: AssetRequest, host: Host) -> tuple[State, RunOptions]:
    run_options = request_options.run_options(request, host, request.out)
    options = {
        "height": request.height,
        "base": request.base,
        "selection": request.selection,
        "from_template": bool(request.template),
    }
    meshes = "own" if _mesh_folder(request) else request.meshes or None
    spec = Spec.read(request.spec) if request.spec else None
    limits = request_options.limits(request, host.defaults)
    state = launch.new_state(
        run_options, limits, request.note, own_spec=spec, job="asset", asset=options, meshes=meshes
    )
    return state, run_options


def _mesh_folder(request: AssetRequest) -> Path | None:
    return Path(request.meshes) if request.meshes and request.meshes not in ("procedural", "fal") else None


def _given_parts(request: AssetRequest) -> Parts | None:
    if request.parts and request.template:
        raise InputError("Give a parts file or a template, not both.")
    if request.parts:
        return Parts.read(request.parts)
    return template(request.template) if request.template else None
