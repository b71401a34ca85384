"""Drawing, properties and preferences. Nothing here reads a file while it draws."""

import bpy

from . import part_rows, preferences, previews, properties, sidebar

_CLASSES = (preferences.Preferences, *part_rows.CLASSES, *properties.CLASSES, *sidebar.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()


def unregister() -> None:
    properties.detach()
    previews.close()
    preferences.forget_keys()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
