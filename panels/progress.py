"""A run in progress, in the sidebar and in the status bar."""

from typing import Any

from ..agents.providers import registry
from .text import fits, paragraph
from .ui_state import board


def draw(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.6
    short = fits(context, board.stage, beside=0)
    waiting = board.stage.startswith("Waiting")
    row.progress(factor=board.fraction, text=board.stage if short else "Waiting" if waiting else "Working")
    if not short:
        paragraph(layout, context, board.stage)
    row = layout.row(align=True)
    row.operator("design_loop.pause", icon="PAUSE")
    row.operator("design_loop.cancel", icon="X")
    if board.state:
        draw_spent(layout, board.state, board.seconds)
        if board.folder and board.stage.startswith("Waiting for a reply"):
            button = layout.operator("wm.path_open", text="Open Requests", icon="FILE_FOLDER")
            button.filepath = str(board.folder / "calls")


def _clock(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"


def draw_spent(layout: Any, state: Any, seconds: int) -> None:
    row = layout.row()
    row.active = board.running
    row.label(text=_clock(seconds), icon="TIME")
    money = row.row()
    money.alignment = "RIGHT"
    if registry.lookup(state.provider).metered or state.cost:
        money.label(text=f"{state.cost:.2f} of {state.limits.max_cost:.2f} USD")
    else:
        money.label(text=f"{state.model_calls} model calls" if state.has_model else "Free")


def draw_status(header: Any, context: Any) -> None:
    if board.running:
        row = header.layout.row(align=True)
        bar = row.row(align=True)
        bar.ui_units_x = 11
        stage = board.stage if len(board.stage) < 26 else "Design Loop"
        bar.progress(factor=board.fraction, text=f"{stage}  {_clock(board.seconds)}")
        row.operator("design_loop.cancel", text="", icon="X")
    elif board.state and board.state.pause and board.state.pause.question != "reply":
        header.layout.operator("design_loop.answer", text="Design Loop Has a Question…", icon="QUESTION")
