"""What a run changed in the scene, with the buttons that revert it by kind or one by one."""

from typing import Any

from ..operators.state.ui_state import changes_signature, ui_state
from ..pipeline.blender import keys
from ..schemas.choices import CHANGE_KINDS
from .tab import StateList, SubPanel
from .text import paragraph


class DESIGN_LOOP_UL_changes(StateList):
    def listed(self) -> list[Any]:
        return ui_state.changes

    def draw_row(self, row: Any, item: Any, index: int) -> None:
        if (status := item.status()) == "gone":  # Or renamed, which a new listing follows.
            ui_state.request_changes()
        words = row.row(align=True)
        words.active = status == "applied"
        words.label(text=item.title(), icon=item.icon, translate=False)
        button = row.row(align=True)
        button.enabled = status in ("applied", "reverted")
        icon = {"applied": "LOOP_BACK", "reverted": "LOOP_FORWARDS"}.get(status, "GREASEPENCIL")
        button.operator("design_loop.revert_change", text="", icon=icon, emboss=False).index = index


class DESIGN_LOOP_PT_changes(SubPanel):
    bl_label = "Changes"
    bl_order = 30

    @classmethod
    def poll(cls, context: Any) -> bool:
        owner = f"{ui_state.state.id}/" if ui_state.state and not ui_state.running else None
        held = owner and any(key.startswith(owner) for key in context.scene.get(keys.LEDGER, {}))
        return bool(held) and super().poll(context)

    def draw(self, context: Any) -> None:
        layout, display = self.layout, context.window_manager.design_loop
        if ui_state.changes_signature != changes_signature(context):
            ui_state.request_changes()
        if ui_state.state and (len(ui_state.state.rounds) > 2 or display.changes_of == "round"):
            layout.row().prop(display, "changes_of", expand=True)
        if not ui_state.changes:
            paragraph(layout, context, "The scene holds no such change.", quiet=True)
            return
        if display.changes_of == "run":
            _kinds(layout)
        rows = min(len(ui_state.changes), 6)
        layout.template_list(
            "DESIGN_LOOP_UL_changes", "", display, "changes", display, "active_change", rows=rows, maxrows=6
        )
        _change(
            layout, context, display, ui_state.changes[min(display.active_change, len(ui_state.changes) - 1)]
        )


def _change(layout: Any, context: Any, display: Any, change: Any) -> None:
    if change.colors():
        row = layout.row(align=True)
        row.prop(display, "color_before", text="")
        arrow = row.row()
        arrow.ui_units_x = 1.2
        arrow.label(text=" →")
        row.prop(display, "color_after", text="")
    elif change.values():
        paragraph(layout, context, change.values())
    notes = {
        "reverted": "You reverted this.",
        "edited": "Changed again since.",
    }
    if note := notes.get(change.status()):
        paragraph(layout, context, note, quiet=True)


def _kinds(layout: Any) -> None:
    """A button for each kind of change that is in the scene, or that can be brought back."""
    column = layout.column(align=True)
    column.label(text="Revert by Kind")
    grid = column.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for kind in CHANGE_KINDS:
        changes = [change for change in ui_state.changes if change.kind == kind]
        applied = any(change.status() == "applied" for change in changes)
        if applied or any(change.status() == "reverted" for change in changes):
            icon = "LOOP_BACK" if applied else "LOOP_FORWARDS"
            button = grid.operator("design_loop.revert_kind", text=kind.title(), icon=icon)
            button.kind, button.reapply = kind, not applied


CLASSES = (DESIGN_LOOP_UL_changes, DESIGN_LOOP_PT_changes)
