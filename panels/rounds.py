"""What a run did: its rounds, and the runs before it."""

import time
from typing import Any

from ..operators.state.jobs import description_of
from ..operators.state.ui_state import selected_round, ui_state
from .jobs import panels_of
from .sidebar import status_icon
from .tab import StateList, SubPanel
from .text import paragraph

TILES = 5
"""The most rounds that are pictured at once."""
GRID_MARGIN, ICON_UNIT = 66, 20
"""In unscaled pixels: what the sidebar and the box take beside the grid; an icon of scale 1."""


def title(number: int) -> str:
    return f"Round {number}" if number else "Start"


def _error(round_: Any, state: Any) -> str:
    """As a share of the first round's that has one."""
    if round_.error is None:
        return ""
    first = next(each.error for each in state.rounds if each.error is not None)
    share = 100 * round_.error / first if first else 100
    decimals = 0 if share >= 10 else 1 if share >= 1 else 2
    return f"{share:.{decimals}f}%"


class DESIGN_LOOP_PT_rounds(SubPanel):
    bl_label = "Rounds"
    bl_order = 20

    @classmethod
    def poll(cls, context: Any) -> bool:
        is_listed = selected_round(context) is not None and panels_of(ui_state.state).ROUND_COLUMNS
        return bool(is_listed) and super().poll(context)

    def draw(self, context: Any) -> None:
        layout, state = self.layout, ui_state.state
        assert state
        if state.replayed:
            layout.label(text="Replayed, not live", icon="INFO")
        round_, columns = selected_round(context), panels_of(state).ROUND_COLUMNS
        scale = (
            (context.region.width / context.preferences.system.ui_scale - GRID_MARGIN) / ICON_UNIT / columns
        )
        grid = layout.box().grid_flow(row_major=True, columns=columns, even_columns=True, align=False)
        if state.target:
            tile = _tile(grid, state.target, scale)
            _centered(tile, description_of(state).image_label)
            legend = tile.column()
            legend.scale_y, legend.active = 0.8, False
            unscored = "Error:" if state.rounds[-1].error is not None else ""
            _centered(legend, "Score:" if state.rounds[-1].score else unscored)
        shown = [r for r in state.rounds if r.number or r.receipt or len(state.rounds) == 1]
        first = max(min(round_.number - shown[0].number - TILES // 2, len(shown) - TILES), 0)
        for each in shown[first : first + TILES]:
            _round(_tile(grid, each.receipt, scale), state, each, is_selected=each is round_)
        if len(shown) > TILES:
            _pager(layout.row(align=True), round_.number, len(state.rounds) - 1)
        buttons = layout.column(align=True)
        buttons.operator("design_loop.restore", icon="RECOVER_LAST").round = round_.number
        buttons.operator("design_loop.restore", text="Revert Run", icon="LOOP_BACK").round = 0
        _findings(layout, context, round_)


def _tile(grid: Any, image: Any, scale: float) -> Any:
    column = grid.column(align=True)
    column.template_icon(ui_state.icons.get(image.sha256, 0) if image else 0, scale=scale)
    return column


def _centered(layout: Any, text: str, *, alert: bool = False) -> None:
    line = layout.row()
    line.alignment, line.alert = "CENTER", alert
    line.label(text=text)


def _round(tile: Any, state: Any, round_: Any, *, is_selected: bool) -> None:
    number, gaps = round_.number, len(round_.remarks())
    tile.operator("design_loop.select_round", text=title(number), depress=is_selected).round = number
    facts = tile.column(align=True)
    facts.scale_y = 0.8
    if figure := round_.score or _error(round_, state):
        _centered(facts, figure)
    if gaps:
        _centered(facts, "1 gap" if gaps == 1 else f"{gaps} gaps")
    if round_.rejected or not round_.passes:
        _centered(facts, "Rejected" if round_.rejected else "Fails", alert=True)
    if number == ui_state.scene_round and not ui_state.running:
        _centered(facts, "In scene")


def _pager(row: Any, number: int, last: int) -> None:
    steps = {"REW": 0, "TRIA_LEFT": max(number - 1, 0), "TRIA_RIGHT": min(number + 1, last), "FF": last}
    row.label(text=f"{title(number)} of {last}" if number else title(number))
    for icon, to in steps.items():
        row.operator("design_loop.select_round", text="", icon=icon).round = to


def _findings(layout: Any, context: Any, round_: Any) -> None:
    if round_.score and round_.number and round_.error is not None and ui_state.state:
        paragraph(layout, context, f"Pixel error: {_error(round_, ui_state.state)} of the start's.")
    if round_.verdict:
        paragraph(layout, context, f"Judge: {round_.verdict.scores()}.")
    failures = [check.detail for check in round_.failures]
    sections = (
        ("Failing Checks", "ERROR", failures, False),
        ("Gaps", "KEYFRAME", round_.remarks(), False),
        ("Summary", "NONE", [round_.summary] if round_.summary else [], True),
    )
    for name, icon, sentences, closed in sections:
        if sentences:
            header, body = layout.panel(f"design_loop_{name}", default_closed=closed)
            header.label(text=name)
            for sentence in sentences if body else ():
                paragraph(body, context, sentence, icon=icon)


class DESIGN_LOOP_UL_runs(StateList):
    def listed(self) -> list[Any]:
        return ui_state.runs

    def draw_row(self, row: Any, item: Any, index: int) -> None:
        state = item.state
        best = state.rounds[state.current] if len(state.rounds) > 1 else None
        result = best.score or _error(best, state).replace("%", "% error") if best else ""
        name = panels_of(state).run_name(item.path, state)
        picture = ui_state.icons.get(state.target.sha256, 0) if state.target else 0
        row.label(text=f"{name} {item.path.name.lstrip('0')}", icon_value=picture, translate=False)
        facts = row.row(align=True)
        facts.alignment = "RIGHT"
        facts.label(text=result)
        facts.label(icon=status_icon(state))


class DESIGN_LOOP_PT_runs(SubPanel):
    bl_label = "Runs"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 80

    @classmethod
    def poll(cls, context: Any) -> bool:
        others = any(run.path != ui_state.folder for run in ui_state.runs)
        return others and not ui_state.running and super().poll(context)

    def draw(self, context: Any) -> None:
        display, rows = context.window_manager.design_loop, min(len(ui_state.runs), 4)
        self.layout.template_list(
            "DESIGN_LOOP_UL_runs", "", display, "runs", display, "active_run", rows=rows, maxrows=4
        )
        for run in (run for run in ui_state.runs if run.path == ui_state.folder):
            self.layout.label(text=time.strftime("Started %b %d at %H:%M", time.localtime(run.started)))
        paragraph(self.layout, context, "Pick one to see, resume or revert it above.", quiet=True)


CLASSES = (
    DESIGN_LOOP_UL_runs,
    DESIGN_LOOP_PT_rounds,
    DESIGN_LOOP_PT_runs,
)
