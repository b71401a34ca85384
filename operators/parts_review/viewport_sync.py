"""Following what the user does to a review's boxes in the viewport."""

from typing import Any

import bpy

from ...pipeline.asset.review import tags
from ...pipeline.blender import gestures
from ..state.redraw import redraw, windows
from . import lifecycle


def follow_edits() -> float | None:
    shown = {window.scene: window for window in windows() if tags.reviewing(window.scene)}
    if gestures.under_way():
        return lifecycle.WAIT_SECONDS
    for scene, window in shown.items():
        active = window.view_layer.objects.active
        if not active or active.mode == "OBJECT":
            from ...pipeline.asset.review import proxies

            proxies.sync(scene)
            redraw("UI")
    return None


@bpy.app.handlers.persistent
def _on_change(scene: Any, *_: Any) -> None:
    if scene and tags.reviewing(scene) and not bpy.app.timers.is_registered(follow_edits):
        bpy.app.timers.register(follow_edits)


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    lifecycle.forget()
    if bpy.app.timers.is_registered(follow_edits):
        bpy.app.timers.unregister(follow_edits)


_HANDLERS = {
    "depsgraph_update_post": _on_change,
    "undo_post": _on_change,
    "redo_post": _on_change,
    "load_pre": _forget,
}


def register() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)


def unregister() -> None:
    _forget()
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
