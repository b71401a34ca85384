"""Refusing what cannot work, before anything is changed."""

from pathlib import Path
from typing import Any

from ...agents import command_line
from ...agents.catalog import Catalog
from ...schemas.errors import InputError
from ...schemas.state import State
from ..blender import space
from ..blender.render import output, viewport
from ..runtime import images
from ..runtime.context import RunOptions

CHOICES = "choose the provider openai (also for local servers) or mailbox"
OFFLINE = "Online access is off: allow it in Preferences > System, or pass --online-mode."


def match(scene: Any, image: Path | None, state: State, run_options: RunOptions) -> None:
    modelless, options = state.provider == "none", state.match
    if image:
        images.check(image)
    elif not options.prompt.strip():
        raise InputError("Give a target image, or a prompt to dream one from.")
    elif modelless:
        raise InputError(f"Dreaming a target needs a model: {CHOICES}, or give a target image.")
    if any(obj.type not in ("CAMERA", "LIGHT") for obj in scene.objects):
        space.require_camera(scene)
    elif modelless:
        raise InputError(f"The scene is empty, and building one needs a model: {CHOICES}.")
    if scene.library:
        raise InputError("The scene is linked from another file, so it cannot be changed.")
    if not (scene.render.engine == "CYCLES" or scene.render.engine.startswith("BLENDER_")):
        raise InputError("The render engine must be Cycles, EEVEE or Workbench.")
    if obstacle := output.obstacle(scene):
        raise InputError(obstacle)
    for name in [*(options.scope.objects or ()), *options.scope.locked]:
        if name not in scene.objects:
            raise InputError(f'The scene has no object named "{name}".')
    if options.target_fps and not (run_options.window and viewport.available(scene)):
        raise InputError("A target frame rate needs a window with a 3D Viewport, and EEVEE or Workbench.")
    connection(state, run_options)


def asset(photo: Path | None, state: State, run_options: RunOptions, *, has_parts: bool) -> None:
    if photo:
        images.check(photo)
    elif not has_parts or state.meshes == "fal":
        raise InputError("Give a photo of the product.")
    if not has_parts and state.provider == "none":
        raise InputError(f"Finding the parts needs a model: {CHOICES}, or give a parts file or a template.")
    connection(state, run_options)


def connection(state: State | None, run_options: RunOptions) -> None:
    given = run_options.connection
    Catalog(given)
    if not all(key.isascii() and key.isprintable() for key in (given.api_key, given.fal_key)):
        raise InputError("An API key has characters that no key has: copy it again.")
    if state and state.meshes == "fal" and given.provider != "replay":
        if given.provider == "none":
            raise InputError(f"Generated meshes start from generated images, which need a model: {CHOICES}.")
        if not run_options.online or not given.fal_key:
            no_key = "There is no fal key: set FAL_KEY, or paste one in the add-on's preferences."
            raise InputError(no_key if run_options.online else OFFLINE)
    if given.provider == "openai":
        if not run_options.online:
            raise InputError(OFFLINE)
        if not given.base_url.startswith(("http://", "https://")) or not given.host:
            raise InputError(
                "The base URL must start with http:// or https://, as in http://localhost:11434/v1."
            )
        if not given.api_key and given.host == "api.openai.com":
            raise InputError(
                "There is no API key: set OPENAI_API_KEY, or paste one in the add-on's preferences."
            )
    elif given.provider == "replay" and not Path(given.replay_from or "?", "calls").is_dir():
        raise InputError("The replay provider needs the folder of an earlier run that has calls (--replay).")
    elif given.provider == "mailbox" and given.agent_command:
        try:
            program = command_line.split(given.agent_command)[0]
        except (ValueError, IndexError):
            raise InputError("The agent command is blank or has an unclosed quote.") from None
        if not command_line.find_program(program):
            raise InputError(f'The agent command\'s program "{program}" was not found.')
