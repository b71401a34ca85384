"""The sidebar, the preferences' page and the overlays. They only draw, from `operators/state/`.

Nothing here reads a file while it draws. The parts review has its panels in `operators/parts_review/`.
"""

import bpy

from . import checks, compare, inputs, preferences, progress, rounds, sidebar

_CLASSES = (
    preferences.Preferences,
    *(cls for module in (inputs, sidebar, compare, rounds, checks) for cls in module.CLASSES),
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    compare.register()
    bpy.types.STATUSBAR_HT_header.prepend(progress.draw_status)


def unregister() -> None:
    bpy.types.STATUSBAR_HT_header.remove(progress.draw_status)
    compare.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
