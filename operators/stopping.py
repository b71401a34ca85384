"""Pause, Cancel and Esc."""

import time
from typing import Any

import bpy

from . import session
from .state.ui_state import ui_state

WARNING_SECONDS = 4

_warned_at = -float("inf")
_bound: list[tuple[Any, Any]] = []


class _WhileRunning:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return ui_state.running


class DESIGN_LOOP_OT_pause(_WhileRunning, bpy.types.Operator):
    """Stop for now, to look, edit or add a note. A paid reply is waited for"""

    bl_idname = "design_loop.pause"
    bl_label = "Pause"

    def execute(self, context: Any) -> set[Any]:
        session.pause()
        return {"FINISHED"}


class DESIGN_LOOP_OT_cancel(_WhileRunning, bpy.types.Operator):
    """Stop the run and keep what it has done (Esc). It can be resumed"""

    bl_idname = "design_loop.cancel"
    bl_label = "Cancel"

    def execute(self, context: Any) -> set[Any]:
        session.cancel()
        return {"FINISHED"}


class DESIGN_LOOP_OT_escape(_WhileRunning, bpy.types.Operator):
    """Cancel the run, unless the key was meant for something else"""

    bl_idname = "design_loop.escape"
    bl_label = "Cancel Design Loop Run"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        global _warned_at
        # Transforms, menus and text fields take the key before any keymap. Playback and renders do not.
        app: Any = bpy.app
        if context.screen.is_animation_playing or app.is_job_running("RENDER") or session.stopping():
            return {"PASS_THROUGH"}
        # Straight after another Esc, it may be one tap too many for leaving one of those.
        if event.type_prev == "ESC" and time.monotonic() - _warned_at > WARNING_SECONDS:
            _warned_at = time.monotonic()
            self.report({"INFO"}, "Press Esc again to cancel the run")
        else:
            session.cancel()
        return {"FINISHED"}


def register() -> None:
    manager: Any = bpy.context.window_manager
    if config := manager.keyconfigs.addon:
        keymap = config.keymaps.new(name="3D View Generic", space_type="VIEW_3D")
        _bound.append((keymap, keymap.keymap_items.new("design_loop.escape", "ESC", "PRESS")))


def unregister() -> None:
    while _bound:
        keymap, item = _bound.pop()
        keymap.keymap_items.remove(item)


CLASSES = (DESIGN_LOOP_OT_pause, DESIGN_LOOP_OT_cancel, DESIGN_LOOP_OT_escape)
