"""The tab's first panel, from the inputs down to how the run stands, and its last."""

from typing import Any

from ..agents.providers import registry
from ..pipeline.blender import keys
from ..pipeline.cli.arguments import FAMILIES
from . import inputs, preferences, progress
from .tab import Section, Tab
from .text import paragraph
from .ui_state import board, reviewing, signature

STATUS_ICONS = {"waiting": "QUESTION", "cancelled": "PAUSE", "running": "PAUSE"}
TONE_ICONS = {"good": "CHECKMARK", "neutral": "INFO", "warn": "INFO", "bad": "ERROR"}
SHOWN_WARNINGS = 3


def status_icon(state: Any) -> str:
    from ..pipeline.report.likeness import likeness, tone  # Not before there is a run: it loads the schemas.

    return STATUS_ICONS.get(state.status) or TONE_ICONS[tone(state.status, likeness(state))]


class DESIGN_LOOP_PT_run(Tab):
    bl_label = "Design Loop"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return True

    def draw(self, context: Any) -> None:
        if not board.running and board.made_for != signature(context.scene):
            board.ask_for_refresh()
        if reviewing(context.scene):
            _problem(self.layout, context)
            return
        settings, chosen, jobs = context.scene.design_loop, preferences.current(), self.layout.row()
        jobs.enabled = not board.running
        jobs.prop(settings, "job", expand=True)
        inputs.draw(self.form(), context, settings, chosen)
        if board.running:
            progress.draw(self.layout, context)
            return
        _start(self.layout, settings, chosen)
        _problem(self.layout, context)
        inputs.draw_needs(self.layout, context, settings, chosen)
        if board.state:
            _outcome(self.layout.box().column(), context, board.state)
        if settings.is_example:
            self.layout.operator("design_loop.close_example", icon="BACK")


def _start(layout: Any, settings: Any, chosen: Any) -> None:
    button, matching = layout.row(align=True), settings.job == "match"
    button.scale_y = 1.6
    button.operator("design_loop.run" if matching else "design_loop.asset", icon="PLAY")
    if matching and registry.lookup(chosen.provider).has_model:
        fit = button.row(align=True)
        fit.ui_units_x = 3
        fit.operator("design_loop.run", text="Fit").provider = "none"


def _problem(layout: Any, context: Any) -> None:
    if board.problem:
        box = layout.box()
        box.alert = True
        paragraph(box, context, board.problem, icon="ERROR")


def _outcome(box: Any, context: Any, state: Any) -> None:
    message = "The run was interrupted." if state.status == "running" else state.message
    paragraph(box, context, message, icon=status_icon(state))
    _likeness(box, context, state)
    progress.draw_spent(box, state, int(state.seconds))
    for warning in state.warnings[-SHOWN_WARNINGS:]:
        paragraph(box, context, warning, icon="INFO")
    if board.covered:
        paragraph(
            box, context, "Restoring or resuming this run first takes the later ones back.", icon="INFO"
        )
    elif board.behind:
        paragraph(
            box, context, f"The scene holds round {board.held}; the run is at {state.current}.", icon="INFO"
        )
        box.operator(
            "design_loop.restore", text="Replay Missing Rounds", icon="LOOP_FORWARDS"
        ).round = state.current
    box.separator(factor=0.5)
    if state.has_model:
        box.prop(
            context.window_manager.design_loop, "note", text="", placeholder="Note to the agents", icon="TEXT"
        )
    _next_step(box, state)
    if state.rounds:
        box.operator("design_loop.open_report", text="Open Report", icon="FILE_TEXT")


def _likeness(box: Any, context: Any, state: Any) -> None:
    from ..pipeline.report.likeness import likeness
    from ..pipeline.report.wording import likeness_line

    if state.target and (state.result is not None or state.status == "unmatched"):
        paragraph(box, context, f"Likeness: {likeness_line(likeness(state)).figure}.", icon="IMAGE_DATA")


def _next_step(box: Any, state: Any) -> None:
    if state.pause and state.pause.question != "reply":
        box.operator("design_loop.answer", text="Answer…", icon="QUESTION")
    elif state.status not in ("done", "checks_fail", "unmatched"):
        box.operator("design_loop.resume", icon="PLAY")
    elif state.job == "asset":
        box.operator("design_loop.answer", text="Review Again…", icon="QUESTION")
        if state.output and board.folder:
            if (export := board.folder / state.output.path).is_dir():
                box.operator("wm.path_open", text="Open Export", icon="FILE_FOLDER").filepath = str(export)
            else:
                box.label(text="The export is gone", icon="ERROR")
    elif state.has_model:
        box.operator("design_loop.answer", text="More Rounds…", icon="ADD")


class DESIGN_LOOP_PT_advanced(Section):
    bl_label = "Advanced"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 90

    def draw(self, context: Any) -> None:
        settings, chosen, form = context.scene.design_loop, preferences.current(), self.form()
        if settings.job == "match":
            _match_extras(form, settings, chosen)
            locked = bool(context.object and context.object.get(keys.LOCK))
            text, icon = ("Unlock Selected", "LOCKED") if locked else ("Lock Selected", "UNLOCKED")
            self.layout.operator("design_loop.lock", text=text, icon=icon).locked = not locked
        else:
            for name in ("meshes", *["mesh_folder"] * (settings.meshes == "own"), "base", "export_folder"):
                form.prop(settings, name)
        form.prop(settings, "spec")
        preferences.draw_limits(form, chosen)
        buttons = self.layout.column(align=True)
        buttons.operator("design_loop.example", icon="MONKEY")
        if board.folder:
            buttons.operator("design_loop.blind_rating", icon="HIDE_ON")
            buttons.operator("wm.path_open", text="Open Run Folder", icon="FILE_FOLDER").filepath = str(
                board.folder
            )
        buttons.operator(
            "preferences.addon_show", text="Preferences…", icon="PREFERENCES"
        ).module = preferences.ADDON


def _match_extras(form: Any, settings: Any, chosen: Any) -> None:
    families = form.column(heading="Change", align=True)
    for name in (*FAMILIES, "only_selected"):
        families.prop(settings, name)
    if registry.lookup(chosen.provider).has_model:
        form.prop(settings, "generate_props")
        if settings.tier == "pro":
            form.prop(settings, "target_fps")


CLASSES = (DESIGN_LOOP_PT_run, DESIGN_LOOP_PT_advanced)
