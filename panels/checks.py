"""The Checks sub-panel."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import rounds
from .tab import Tab
from .text import paragraph

if TYPE_CHECKING:
    from ..schemas.checks import Check

MOST_SHOWN = 20
ICONS = {"gate": "CANCEL", "question": "QUESTION", "listed": "INFO", "warning": "ERROR"}


@dataclass
class Audit:
    """The latest check that the user asked for."""

    stage: str = ""
    """Empty unless it is in progress."""
    file: str = ""
    """Empty for the open scene."""
    scene: int = 0
    checks: "list[Check]" = field(default_factory=list)
    problem: str = ""


audit = Audit()


def checks_of(context: Any, source: str) -> "list[Check]":
    if source == "round":
        return list(round_.checks) if (round_ := rounds.selected(context)) else []
    return audit.checks if audit.file or audit.scene == context.scene.session_uid else []


def object_of(context: Any, check: "Check") -> Any:
    """An asset's part may have had to take another name than its own."""
    objects = context.view_layer.objects
    named = objects.get(check.subject)
    if named and "part" not in named and f"{check.subject}.001" not in objects:
        return named
    return next((obj for obj in objects if obj.get("part") == check.subject), named)


class DESIGN_LOOP_PT_checks(Tab):
    bl_label = "Checks"
    bl_parent_id = "DESIGN_LOOP_PT_run"
    bl_order = 50
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: Any) -> None:
        if failing := sum(
            check.blocks for source in ("audit", "round") for check in checks_of(context, source)
        ):
            self.layout.label(text=str(failing), icon="CANCEL")

    def draw(self, context: Any) -> None:
        layout = self.layout
        row = layout.row(align=True)
        if audit.stage:
            row.label(text=f"{audit.stage}…", icon="TIME")
            row.operator("design_loop.cancel_check", text="", icon="X")
        else:
            row.operator("design_loop.check_scene", icon="CHECKMARK")
            file = row.row(align=True)
            file.ui_units_x = 3
            file.operator("design_loop.check_file", text="File…")
            layout.prop(context.scene.design_loop, "spec", text="", placeholder="Spec (optional)")
        if audit.problem:
            box = layout.box()
            box.alert = True
            paragraph(box, context, audit.problem, icon="ERROR")
        _results(layout, context, "audit", audit.file or "Scene")
        if round_ := rounds.selected(context):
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
        if (source == "round" or not audit.file) and object_of(context, check):
            button = box.operator("design_loop.select_fault", **label)
            button.source, button.index = source, index
        else:
            box.label(**label)
        paragraph(box, context, check.detail, most=7, quiet=not check.blocks)
    if len(faults) > MOST_SHOWN:
        layout.label(text=f"And {len(faults) - MOST_SHOWN} more")


CLASSES = (DESIGN_LOOP_PT_checks,)
