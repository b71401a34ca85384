"""A run in progress, in the sidebar and in the status bar."""

from typing import Any

import bpy

from ..agents.providers import registry
from ..operators.state.ui_state import ui_state
from .text import fits, paragraph

STATUS_BAR_CHARACTERS = 25


def draw(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.6
    short = fits(context, ui_state.stage, beside=0)
    waiting = ui_state.stage.startswith("Waiting")
    row.progress(
        factor=ui_state.fraction, text=ui_state.stage if short else "Waiting" if waiting else "Working"
    )
    if not short:
        paragraph(layout, context, ui_state.stage)
    row = layout.row(align=True)
    row.operator("design_loop.pause", icon="PAUSE")
    row.operator("design_loop.cancel", icon="X")
    if ui_state.state:
        draw_spent(layout, ui_state.state, ui_state.seconds)
        if ui_state.folder and ui_state.stage.startswith("Waiting for a reply"):
            button = layout.operator("wm.path_open", text="Open Requests", icon="FILE_FOLDER")
            button.filepath = str(ui_state.folder / "calls")


def _clock(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"


def draw_spent(layout: Any, state: Any, seconds: int) -> None:
    row = layout.row()
    row.active = ui_state.running
    row.label(text=_clock(seconds), icon="TIME")
    money = row.row()
    money.alignment = "RIGHT"
    if registry.lookup(state.provider).metered or state.cost:
        money.label(text=f"{state.cost:.2f} of {state.limits.max_cost:.2f} USD")
    else:
        money.label(text=f"{state.model_calls} model calls" if state.has_model else "Free")


def draw_status(header: Any, context: Any) -> None:
    if ui_state.running:
        row = header.layout.row(align=True)
        bar = row.row(align=True)
        bar.ui_units_x = 11
        stage = ui_state.stage if len(ui_state.stage) <= STATUS_BAR_CHARACTERS else "Design Loop"
        bar.progress(factor=ui_state.fraction, text=f"{stage}  {_clock(ui_state.seconds)}")
        row.operator("design_loop.cancel", text="", icon="X")
    elif ui_state.state and ui_state.state.pause and ui_state.state.pause.question != "reply":
        header.layout.operator("design_loop.answer", text="Design Loop Has a Question…", icon="QUESTION")


def register() -> None:
    header: Any = bpy.types.STATUSBAR_HT_header
    header.prepend(draw_status)
    # Blender keeps the bar as it was at the first status text, such as that of installing this extension,
    # and goes back to that after every later one.
    if hasattr(header, "_draw_orig"):
        header._draw_orig = header.draw


def unregister() -> None:
    bpy.types.STATUSBAR_HT_header.remove(draw_status)
