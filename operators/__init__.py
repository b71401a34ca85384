"""Thin operators, and the timer that steps a run. The pipeline is imported only when it is first needed."""

import bpy

from . import (
    by_hand,
    checks,
    command,
    connect,
    first_run,
    pages,
    parts,
    pauses,
    rounds,
    run,
    session,
    stopping,
)

_CLASSES = [
    cls
    for module in (run, stopping, first_run, connect, parts, pauses, rounds, by_hand, checks, pages)
    for cls in module.CLASSES
]
_WITH_STATE = (session, stopping, command, by_hand, checks, pages)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for module in _WITH_STATE:
        module.register()


def unregister() -> None:
    connect.stop()
    for module in reversed(_WITH_STATE):
        module.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
