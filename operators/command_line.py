"""`blender --background --command design_loop`."""

from typing import Any

import bpy

from . import session

_handles: list[Any] = []


def _execute(argv: list[str]) -> int:
    from ..pipeline.cli import main

    return main.main(list(argv), main.private_stdout(), session.host())


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("design_loop", _execute))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
