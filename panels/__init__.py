"""Drawing, properties and preferences. Nothing here reads a file while it draws."""

import bpy

from . import by_hand, checks, part_rows, preferences, previews, properties, sidebar

_CLASSES = (
    preferences.Preferences,
    *(cls for module in (part_rows, properties, sidebar, by_hand, checks) for cls in module.CLASSES),
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    by_hand.register()
    checks.register()


def unregister() -> None:
    checks.unregister()
    by_hand.unregister()
    properties.detach()
    previews.close()
    preferences.forget_keys()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
