"""Refusing what cannot work, before anything is changed."""

from collections.abc import Iterable
from typing import Any

from ....agents.providers import readiness
from ....schemas.errors import InputError
from ....schemas.scope import Scope
from ....schemas.state import State
from ...blender.render import output
from ..context import RunOptions


def check_connection(state: State | None, run_options: RunOptions) -> None:
    generated_meshes = state is not None and state.meshes == "fal"
    readiness.check(run_options.connection, online=run_options.online, generated_meshes=generated_meshes)


def check_scene(scene: Any, scope: Scope) -> None:
    """For a job that changes the scene and renders it."""
    if scene.library:
        raise InputError("The scene is linked from another file, so it cannot be changed.")
    if not (scene.render.engine == "CYCLES" or scene.render.engine.startswith("BLENDER_")):
        raise InputError("The render engine must be Cycles, EEVEE or Workbench.")
    if obstacle := output.obstacle(scene):
        raise InputError(obstacle)
    check_names(scene, [*(scope.objects or ()), *scope.locked])


def check_names(scene: Any, names: Iterable[str]) -> None:
    for name in names:
        if name not in scene.objects:
            raise InputError(f'The scene has no object named "{name}".')
