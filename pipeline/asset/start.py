"""Starting an asset: what its inputs must satisfy, and its new run folder."""

from pathlib import Path
from typing import Any

from ...agents.providers.readiness import CHOOSE_A_MODEL
from ...schemas.errors import InputError
from ...schemas.parts import Parts
from ...schemas.state import State
from ..blender import files
from ..runtime.context import RunOptions
from ..runtime.control import launch, preflight
from ..runtime.driver import Driver
from ..runtime.storage import folder, images, outputs
from . import components, workflow


def start_asset(
    scene: Any,
    base: Path,
    photo: Path | None,
    state: State,
    run_options: RunOptions,
    *,
    parts: Parts | None = None,
    meshes: Path | None = None,
    name: str | None = None,
) -> Driver:
    assert run_options.out
    outputs.check_folder(run_options.out)
    check_asset_inputs(photo, state, run_options, has_parts=bool(parts or state.asset.selection))
    own = components.own_meshes(meshes) if meshes else []

    def prepare(path: Path) -> None:
        components.copy_meshes(own, path)
        if parts:
            workflow.propose(path, parts, state.asset.height)
        elif state.asset.selection:
            files.save_mirror(scene, path / folder.START)

    name = name or (photo.stem if photo else parts.object if parts else state.asset.selection[0])
    return launch.start(scene, folder.create(base, name), photo, state, run_options, prepare)


def check_asset_inputs(photo: Path | None, state: State, run_options: RunOptions, *, has_parts: bool) -> None:
    if photo:
        images.check(photo)
    elif not has_parts or state.meshes == "fal":
        raise InputError("Give a photo of the product.")
    if not has_parts and not state.has_model:
        raise InputError(
            f"Finding the parts needs a model: {CHOOSE_A_MODEL}, or give a parts file or a template."
        )
    preflight.check_connection(state, run_options)
