"""Drawing, properties and preferences. Nothing here reads a file while it draws."""

import bpy

from . import (
    by_hand,
    checks,
    compare,
    inputs,
    part_rows,
    preferences,
    previews,
    progress,
    properties,
    rounds,
    sidebar,
)

_CLASSES = (
    preferences.Preferences,
    *(
        cls
        for module in (part_rows, properties, inputs, sidebar, compare, rounds, by_hand, checks)
        for cls in module.CLASSES
    ),
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    compare.register()
    bpy.types.STATUSBAR_HT_header.prepend(progress.draw_status)
    by_hand.register()


def unregister() -> None:
    by_hand.unregister()
    bpy.types.STATUSBAR_HT_header.remove(progress.draw_status)
    compare.unregister()
    properties.detach()
    previews.close()
    preferences.forget_keys()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
