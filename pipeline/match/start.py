"""Starting a match: what its inputs must satisfy, and its new run folder."""

from pathlib import Path
from typing import Any

import bpy

from ...agents.providers.readiness import CHOOSE_A_MODEL, require_images
from ...schemas.errors import InputError
from ...schemas.state import State
from ..blender import files, space
from ..blender.render import viewport
from ..runtime.context import RunOptions
from ..runtime.control import launch, preflight
from ..runtime.driver import Driver
from ..runtime.storage import folder, images, outputs
from .camera.inputs import check_camera_inputs
from .look.inputs import check_look_inputs


def start_match(
    scene: Any, base: Path, name: str, image: Path | None, state: State, run_options: RunOptions
) -> Driver:
    check_match_inputs(scene, image, state, run_options)
    state.source = "viewport" if run_options.window and viewport.preferred(scene) else "render"
    path, state.scene = folder.create(base, name), scene.name
    state.scene_file = outputs.relative(path, Path(bpy.data.filepath)) if bpy.data.filepath else None
    return launch.start(
        scene, path, image, state, run_options, lambda path: files.save_mirror(scene, path / folder.START)
    )


def check_match_inputs(scene: Any, image: Path | None, state: State, run_options: RunOptions) -> None:
    options = state.match
    if options.goal == "look":
        check_look_inputs(scene, image, options.scope)
    if image:
        images.check(image)
    elif not options.prompt.strip():
        raise InputError("Give a target image, or a prompt to dream one from.")
    else:
        require_images(run_options.connection, "Dreaming a target", ", or give a target image")
    if options.goal == "camera":
        check_camera_inputs(scene, image, options.scope)
    elif any(obj.type not in ("CAMERA", "LIGHT") for obj in scene.objects):
        space.require_camera(scene)
    elif not state.has_model:
        raise InputError(f"The scene is empty, and building one needs a model: {CHOOSE_A_MODEL}.")
    preflight.check_scene(scene, options.scope)
    if options.target_fps and not (run_options.window and viewport.available(scene)):
        raise InputError("A target frame rate needs a window with a 3D Viewport, and EEVEE or Workbench.")
    preflight.check_connection(state, run_options)
