"""The sidebar's `JobPanels` for Edit: the request, and the conversation below it."""

from pathlib import Path
from typing import Any

from ..operators.state import preferences
from ..operators.state.ui_state import ui_state
from . import match
from .tab import SubPanel
from .text import fits, paragraph, warning_box

ROUND_COLUMNS = 0
"""The conversation takes the place of the rounds."""
PLACEHOLDER = "Say what to change, or ask"
TEXT_LINES = 4
SHOWN_TURNS, SHOWN_CHANGES = 20, 8
MOST_NAMED = 2
PAIR_MARGIN, ICON_UNIT = 66, 20
"""In unscaled pixels: what the sidebar and the box take beside two pictures; an icon of scale 1."""


def draw_goal(form: Any, context: Any, settings: Any) -> None:
    display, column = context.window_manager.design_loop, form.column(align=True)
    column.use_property_split = False
    if hasattr(column, "textbox"):
        column.textbox(display, "request", initial_visible_lines=TEXT_LINES, placeholder=PLACEHOLDER)
    else:  # Before Blender 5.2 a field has one line, so a longer text is also shown whole as it is typed.
        field = column.row()
        field.scale_y = 1.6
        field.prop(display, "request", text="", placeholder=PLACEHOLDER)
        if not fits(context, display.request, beside=0):
            paragraph(column.box(), context, display.request)
    if names := [obj.name for obj in context.selected_objects]:
        from ..pipeline.report.wording import some

        this = f'"This" is {some(names, MOST_NAMED)}.'
        paragraph(form, context, this, icon="RESTRICT_SELECT_OFF", quiet=True)
    form.separator(factor=0.5)


def draw_inputs(form: Any, context: Any, settings: Any) -> None:
    header, body = form.panel("design_loop_edit_scope", default_closed=True)
    header.label(text=match.scope_in_words(settings))
    if body:
        match.draw_scope(body.column(align=True), settings)


def uses_model(settings: Any) -> bool:
    return True


def draw_model_options(form: Any, settings: Any) -> None:
    """Edit has none."""


def buys_meshes(settings: Any) -> bool:
    return False


def draw_start(row: Any, context: Any, settings: Any) -> None:
    row.operator("design_loop.edit", icon="PLAY")
    if ui_state.state:
        anew = row.row(align=True)
        anew.ui_units_x = 3
        anew.prop(context.window_manager.design_loop, "starts_anew", text="New", toggle=True)


def draw_needs(layout: Any, context: Any, settings: Any) -> None:
    if not preferences.provider().has_model:
        box = warning_box(layout, context, "Editing in words needs a model.")
        box.operator("design_loop.connect", text="Connect a Model…")


def draw_finished(box: Any, context: Any, state: Any) -> None:
    """The next step is another request."""


def draw_advanced(layout: Any, form: Any, context: Any) -> None:
    match.draw_lock(layout, context)


def run_name(folder: Path, state: Any) -> str:
    return "Conversation"


class DESIGN_LOOP_PT_conversation(SubPanel):
    bl_label = "Conversation"
    bl_order = 20

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(ui_state.state and ui_state.state.edit.turns) and super().poll(context)

    def draw(self, context: Any) -> None:
        """The latest turn comes first, next to the box in which the next one is typed."""
        state, chosen = ui_state.state, context.window_manager.design_loop.open_turn
        assert state
        count = len(state.edit.turns)
        opened = chosen if 0 <= chosen < count else count - 1
        for index in reversed(range(max(count - SHOWN_TURNS, 0), count)):
            _turn(self.layout.box().column(), context, state, index, is_open=index == opened)
        if not ui_state.running:
            self.layout.operator("design_loop.open_report", text="Open Report", icon="FILE_TEXT")


def _turn(box: Any, context: Any, state: Any, index: int, *, is_open: bool) -> None:
    from ..pipeline.edit import turns  # Not before there is a run: these load the schemas.
    from ..pipeline.report.wording import count, money

    turn = state.edit.turns[index]
    is_undone = turns.is_undone(state, turn, ui_state.scene_round)
    paragraph(box, context, turn.request, icon="USER", most=40 if is_open else 3)
    if turn.reply:
        box.separator(factor=0.4)
        icon = {"asked": "QUESTION", "answered": "INFO", "dropped": "CANCEL"}.get(turn.outcome, "CHECKMARK")
        paragraph(box, context, turn.reply, icon="LOOP_BACK" if is_undone else icon, quiet=is_undone)
    cost, calls = turns.cost_of(state, index), len(turns.calls_of(state, index))
    footer = box.row()
    if turn.round and not is_open:
        footer.operator(
            "design_loop.show_turn", text="Changes", icon="RIGHTARROW", emboss=False
        ).index = index
    spent = footer.row()
    spent.alignment, spent.active = "RIGHT", False
    spent.label(text=("Undone, " if is_undone else "") + (money(cost) if cost else count(calls, "call")))
    if not (is_open and turn.round):
        return
    _before_and_after(box, context, {"Before": turn.before, "After": turns.picture_after(state, turn)})
    for line in turn.changes[:SHOWN_CHANGES]:
        paragraph(box, context, line, icon="DOT")
    if (more := len(turn.changes) - SHOWN_CHANGES) > 0:
        paragraph(box, context, f"And {more} more, under Changes.", quiet=True)
    for check in state.rounds[turn.round].failures[:SHOWN_CHANGES]:
        paragraph(box, context, check.detail, icon="ERROR")
    box.separator(factor=0.5)
    text, icon = ("Bring Back", "LOOP_FORWARDS") if is_undone else ("Go Back to Before", "LOOP_BACK")
    box.operator("design_loop.restore", text=text, icon=icon).round = turn.round if is_undone else turn.parent


def _before_and_after(box: Any, context: Any, pictures: dict[str, Any]) -> None:
    width = context.region.width / context.preferences.system.ui_scale - PAIR_MARGIN
    row = box.row(align=True)
    for name, receipt in pictures.items():
        column = row.column(align=True)
        column.template_icon(
            ui_state.icons.get(receipt.sha256, 0) if receipt else 0, scale=width / ICON_UNIT / 2
        )
        caption = column.row()
        caption.alignment = "CENTER"
        caption.label(text=name)


CLASSES = (DESIGN_LOOP_PT_conversation,)
