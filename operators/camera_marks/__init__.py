"""Marking lines and points on the target, which give its camera. The scene changes only in the run after.

`marking` takes the clicks, `overlay` draws them, and `panel` has the tools. What they edit is in
`pipeline/match/mark_editor.py`.
"""

from ..state.ui_state import ui_state
from . import marking, overlay, panel

CLASSES = (*marking.CLASSES, *panel.CLASSES)


def register() -> None:
    ui_state.is_marking = lambda: overlay.shown() is not None
    panel.register()


def unregister() -> None:
    panel.unregister()
