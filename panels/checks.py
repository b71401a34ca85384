"""The Checks sub-panel."""

from typing import Any

from ..operators.state.check_results import checks_of, latest_check, object_of
from ..operators.state.ui_state import selected_round
from . import rounds
from .tab import SidebarPanel
from .text import paragraph

MOST_SHOWN = 20
ICONS = {"gate": "CANCEL", "question": "QUESTION", "listed": "INFO", "warning": "ERROR"}


class DESIGN_LOOP_PT_checks(SidebarPanel):
    bl_label = "Checks"
    bl_parent_id = "DESIGN_LOOP_PT_run"
    bl_order = 50
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: Any) -> None:
        failing = sum(check.blocks for source in ("audit", "round") for check in checks_of(context, source))
        if failing:
            self.layout.label(text=str(failing), icon="CANCEL")

    def draw(self, context: Any) -> None:
        layout = self.layout
        row = layout.row(align=True)
        if latest_check.stage:
            row.label(text=f"{latest_check.stage}…", icon="TIME")
            row.operator("design_loop.cancel_check", text="", icon="X")
        else:
            row.operator("design_loop.check_scene", icon="CHECKMARK")
            file = row.row(align=True)
            file.ui_units_x = 3
            file.operator("design_loop.check_file", text="File…")
            layout.prop(context.scene.design_loop, "spec", text="", placeholder="Spec (optional)")
        if latest_check.problem:
            box = layout.box()
            box.alert = True
            paragraph(box, context, latest_check.problem, icon="ERROR")
        _results(layout, context, "audit", latest_check.file or "Scene")
        if round_ := selected_round(context):
            _results(layout, context, "round", rounds.title(round_.number))


def _results(layout: Any, context: Any, source: str, title: str) -> None:
    if not (checks := checks_of(context, source)):
        return
    from ..schemas.checks import tally  # Loaded already, since there are checks.

    faults = sorted((not check.blocks, index) for index, check in enumerate(checks) if check.detail)
    good = not any(check.blocks for check in checks)
    paragraph(layout, context, f"{title}: {tally(checks)}", icon="CHECKMARK" if good else "CANCEL")
    if good and source == "round":
        paragraph(layout, context, "Checks do not judge likeness.", quiet=True)
    for _, index in faults[:MOST_SHOWN]:
        check, box = checks[index], layout.box().column()
        label = {"text": check.subject, "icon": ICONS[check.effect], "translate": False}
        if (source == "round" or not latest_check.file) and object_of(context, check):
            button = box.operator("design_loop.select_fault", **label)
            button.source, button.index = source, index
        else:
            box.label(**label)
        paragraph(box, context, check.detail, most=7, quiet=not check.blocks)
    if len(faults) > MOST_SHOWN:
        layout.label(text=f"And {len(faults) - MOST_SHOWN} more")


CLASSES = (DESIGN_LOOP_PT_checks,)
