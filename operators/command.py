"""`blender --background --command design_loop`."""

from typing import Any

import bpy

from ..panels import preferences

_handles: list[Any] = []


def _execute(argv: list[str]) -> int:
    from ..pipeline.cli import main

    host = main.Host("blender --command design_loop", preferences.values(), bpy.app.online_access)
    return main.main(list(argv), main.private_stdout(), host)


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("design_loop", _execute))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
