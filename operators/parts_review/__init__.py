"""The parts review's operators and panels. What they do is in `pipeline/asset/review/`.

- `lifecycle` opens and ends a review, and `status` tells whether one is open and which part is active.
- `edit_operators` are the buttons that edit parts, and `viewport_sync` follows edits in the viewport.
- `corner_operators` take clicks on the photo, which `corner_overlay` draws.
- `panels` draw the `widgets`, which show a part's `fields`.
"""

from . import corner_operators, edit_operators, fields, lifecycle, panels, viewport_sync, widgets

CLASSES = tuple(
    cls
    for module in (fields, widgets, panels, lifecycle, edit_operators, corner_operators)
    for cls in module.CLASSES
)


def register() -> None:
    fields.register()
    viewport_sync.register()


def unregister() -> None:
    viewport_sync.unregister()
    fields.unregister()
