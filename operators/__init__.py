"""Thin operators, and the timer that steps a run. The pipeline is imported only when it is first needed."""

import bpy

from . import command, parts, pauses, rounds, run, session

_CLASSES = (*run.CLASSES, *parts.CLASSES, *pauses.CLASSES, *rounds.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    session.register()
    command.register()


def unregister() -> None:
    command.unregister()
    session.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
