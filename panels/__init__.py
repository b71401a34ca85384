"""The sidebar, the preferences' page and the overlays. They only draw, from `operators/state/`.

Nothing here reads a file while it draws. The parts review has its panels in `operators/parts_review/`.
"""

import bpy

from . import (
    agent_link,
    changes,
    checks,
    compare,
    edit,
    inputs,
    preferences,
    progress,
    rounds,
    sidebar,
    wipe_handle,
)

_CLASSES = (
    preferences.Preferences,
    *(
        cls
        for module in (inputs, sidebar, compare, wipe_handle, rounds, edit, changes, checks, agent_link)
        for cls in module.CLASSES
    ),
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    compare.register()
    wipe_handle.register()
    progress.register()


def unregister() -> None:
    progress.unregister()
    wipe_handle.unregister()
    compare.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
