"""Asking Blender to draw again what has changed, and nothing else."""

from typing import Any

import bpy


def windows() -> Any:
    manager: Any = bpy.context.window_manager
    return manager.windows


def redraw(*kinds: str, editor: str = "VIEW_3D") -> None:
    for window in windows():
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == editor and region.type in kinds:
                    region.tag_redraw()


def redraw_status_bar() -> None:
    """Python reaches it only by clearing its text, which would take a running operator's hints away."""
    for window in () if bpy.app.background else windows():
        if not window.modal_operators:
            with bpy.context.temp_override(window=window):
                window.workspace.status_text_set(None)
