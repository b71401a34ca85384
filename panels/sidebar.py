"""The main panel, from the inputs down to how the run stands, and the Advanced sub-panel."""

from typing import Any

from ..operators.state import preferences
from ..operators.state.jobs import sidebar_job
from ..operators.state.ui_state import is_review_scene, scene_signature, ui_state
from . import inputs, progress
from .jobs import panels_of
from .preferences import draw_limits
from .tab import SidebarPanel, SubPanel
from .text import paragraph

STATUS_ICONS = {"waiting": "QUESTION", "cancelled": "PAUSE", "running": "PAUSE"}
TONE_ICONS = {"good": "CHECKMARK", "neutral": "INFO", "warn": "INFO", "bad": "ERROR"}
SHOWN_WARNINGS = 3


def status_icon(state: Any) -> str:
    from ..pipeline.report.likeness import likeness, tone  # Not before there is a run: it loads the schemas.

    return STATUS_ICONS.get(state.status) or TONE_ICONS[tone(state.status, likeness(state))]


class DESIGN_LOOP_PT_run(SidebarPanel):
    bl_label = "Design Loop"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return True

    def draw(self, context: Any) -> None:
        if not ui_state.running and ui_state.scene_signature != scene_signature(context.scene):
            ui_state.request_refresh()
        if is_review_scene(context.scene) or ui_state.is_marking():
            _problem(self.layout, context)
            return
        settings, chosen, jobs = context.scene.design_loop, preferences.current(), self.layout.row()
        jobs.enabled = not ui_state.running
        jobs.prop(settings, "job", expand=True)
        if settings.is_example:
            box = self.layout.box().column()
            paragraph(box, context, sidebar_job(settings).example)
            box.separator(factor=0.5)
            box.operator("design_loop.close_example", icon="BACK")
        inputs.draw(self.form(), context, settings, chosen)
        if ui_state.running:
            progress.draw(self.layout, context)
            return
        start = self.layout.row(align=True)
        start.scale_y = 1.6
        panels_of(settings).draw_start(start, context, settings)
        _problem(self.layout, context)
        inputs.draw_needs(self.layout, context, settings, chosen)
        if ui_state.state and not _speaks_for_itself(ui_state.state):
            _outcome(self.layout.box().column(), context, ui_state.state)


def _speaks_for_itself(state: Any) -> bool:
    """A conversation shows how its last turn ended."""
    return bool(state.edit.turns and state.edit.turns[-1].outcome != "open" and not state.warnings)


def _problem(layout: Any, context: Any) -> None:
    if ui_state.problem:
        box = layout.box()
        box.alert = True
        paragraph(box, context, ui_state.problem, icon="ERROR")


def _outcome(box: Any, context: Any, state: Any) -> None:
    message = "The run was interrupted." if state.status == "running" else state.message
    if _awaits_parts(state):  # Its question counts them, and the user may have added some since.
        message = "The parts are waiting for your review."
    paragraph(box, context, message, icon=status_icon(state))
    _likeness(box, context, state)
    progress.draw_spent(box, state, int(state.seconds))
    for warning in state.warnings[-SHOWN_WARNINGS:]:
        paragraph(box, context, warning, icon="INFO")
    if ui_state.has_later_runs:
        paragraph(
            box, context, "Restoring or resuming this run first takes the later ones back.", icon="INFO"
        )
    elif ui_state.is_behind:
        paragraph(
            box,
            context,
            f"The scene holds round {ui_state.scene_round}; the run is at {state.current}.",
            icon="INFO",
        )
        box.operator(
            "design_loop.restore", text="Replay Missing Rounds", icon="LOOP_FORWARDS"
        ).round = state.current
    box.separator(factor=0.5)
    if state.has_model:
        box.prop(
            context.window_manager.design_loop, "note", text="", placeholder="Note to the agents", icon="TEXT"
        )
    _next_step(box, context, state)
    if state.rounds:
        box.operator("design_loop.open_report", text="Open Report", icon="FILE_TEXT")


def _awaits_parts(state: Any) -> bool:
    return bool(state.pause and state.pause.question == "parts")


def _likeness(box: Any, context: Any, state: Any) -> None:
    from ..pipeline.report.likeness import likeness
    from ..pipeline.report.wording import likeness_line

    if (
        state.match.goal == "scene"
        and state.target
        and (state.result is not None or state.status == "unmatched")
    ):
        paragraph(box, context, f"Likeness: {likeness_line(likeness(state)).figure}.", icon="IMAGE_DATA")


def _next_step(box: Any, context: Any, state: Any) -> None:
    if state.pause and state.pause.question != "reply":
        box.operator(
            "design_loop.answer",
            text="Review the Parts" if _awaits_parts(state) else "Answer…",
            icon="QUESTION",
        )
    elif state.status not in ("done", "checks_fail", "unmatched") and state.exit_reason != "asked":
        box.operator("design_loop.resume", icon="PLAY")
    else:
        panels_of(state).draw_finished(box, context, state)


class DESIGN_LOOP_PT_advanced(SubPanel):
    bl_label = "Advanced"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 90

    def draw(self, context: Any) -> None:
        settings, chosen, form = context.scene.design_loop, preferences.current(), self.form()
        panels_of(settings).draw_advanced(self.layout, form, context)
        form.prop(settings, "spec")
        draw_limits(form, chosen)
        buttons = self.layout.column(align=True)
        buttons.operator("design_loop.example", icon="MONKEY")
        if ui_state.folder:
            buttons.operator("design_loop.blind_rating", icon="HIDE_ON")
            buttons.operator("wm.path_open", text="Open Run Folder", icon="FILE_FOLDER").filepath = str(
                ui_state.folder
            )
        buttons.operator(
            "preferences.addon_show", text="Preferences…", icon="PREFERENCES"
        ).module = preferences.ADDON


CLASSES = (DESIGN_LOOP_PT_run, DESIGN_LOOP_PT_advanced)
