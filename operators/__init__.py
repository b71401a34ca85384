"""Thin operators, and the timer that steps a run. The pipeline is imported only when it is first needed.

The panels import `state/` from here and some operators draw with theirs, so this file imports nothing
until it registers.
"""

from typing import Any

import bpy


def _classes() -> list[Any]:
    from . import (
        agent_link,
        camera_marks,
        checks,
        connect,
        edit,
        first_run,
        look,
        pages,
        parts_review,
        pauses,
        rounds,
        run,
        stopping,
    )
    from .state import properties

    modules = (
        properties,
        run,
        edit,
        stopping,
        first_run,
        connect,
        parts_review,
        camera_marks,
        pauses,
        rounds,
        look,
        checks,
        pages,
        agent_link,
    )
    return [cls for module in modules for cls in module.CLASSES]


def _stateful_modules() -> tuple[Any, ...]:
    """Those with properties, handlers, timers or keymaps of their own."""
    from . import agent_link, camera_marks, checks, command_line, pages, parts_review, session, stopping
    from .state import properties

    return properties, session, stopping, command_line, parts_review, camera_marks, checks, pages, agent_link


def register() -> None:
    for cls in _classes():
        bpy.utils.register_class(cls)
    for module in _stateful_modules():
        module.register()


def unregister() -> None:
    from . import connect
    from .state import api_keys, overlay_images

    connect.stop()
    for module in reversed(_stateful_modules()):
        module.unregister()
    overlay_images.close()
    api_keys.forget_pasted()
    for cls in reversed(_classes()):
        bpy.utils.unregister_class(cls)
