"""`blender --background --command design_loop`, and operators that print what it would.

This is the add-on's only use of the command line's code.
"""

import json
import sys
from typing import TYPE_CHECKING, Any

import bpy

from ..pipeline import api
from . import session
from .state import preferences

if TYPE_CHECKING:
    from ..pipeline.runtime.control.status import RunResult
    from ..pipeline.runtime.driver import Driver

_handles: list[Any] = []


def _execute(argv: list[str]) -> int:
    from ..pipeline.cli import main

    return main.main(list(argv), main.private_stdout(), session.host(), _program())


def finish_and_print(driver: "Driver", scene: Any, request: api.RunRequest, *, as_json: bool) -> "RunResult":
    from ..pipeline.cli import arguments, main, run_output

    stdout = main.private_stdout() if as_json else None
    run = api.finish(driver, scene)
    repeated = arguments.unstored(vars(request) | {"json": as_json})
    output = run_output.describe_run(run, run_output.Invocation(_program(), repeated))
    driver.run.options.log(output.text)
    if stdout:
        print(json.dumps(output.data), file=stdout)
    return run


def _program() -> str:
    """With those of Blender's own options that a later command needs again."""
    words = ["blender"]
    if bpy.app.online_access_override:
        words.append("--online-mode" if bpy.app.online_access else "--offline-mode")
    if "--addons" in sys.argv:
        words += ["--addons", preferences.ADDON]
    return " ".join([*words, "--command", "design_loop"])


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("design_loop", _execute))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
