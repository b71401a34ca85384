"""What a look needs of its request and its scene."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ....agents.providers import registry
from ....schemas.errors import InputError
from ....schemas.requests import MatchRequest
from ....schemas.scope import Scope


def checked_look_request(request: MatchRequest) -> MatchRequest:
    """A look asks no model, whichever the user prefers."""
    if request.goal == "look":
        return replace(request, provider=registry.NONE.name)
    if request.strength is not None:
        raise InputError("Only a look has a strength: add --goal look, or leave the strength out.")
    return request


def check_look_inputs(scene: Any, image: Path | None, scope: Scope) -> None:
    if image is None:
        raise InputError("A look is read from a reference image: give one as the target.")
    if not scope.lights:
        raise InputError("A look changes only lights, so the scope must include them.")
    if all(obj.type in ("CAMERA", "LIGHT") for obj in scene.objects):
        raise InputError("The scene is empty, so there is nothing to light.")
    if scene.render.engine == "BLENDER_WORKBENCH":
        raise InputError("Workbench ignores the scene's lights: choose EEVEE or Cycles.")
