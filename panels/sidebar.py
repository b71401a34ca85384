"""The Design Loop tab of the 3D Viewport's sidebar."""

from typing import Any

import bpy

from ..pipeline.cli.arguments import FAMILIES
from ..pipeline.scene import keys
from . import preferences
from .board import board, signature
from .text import paragraph

STATUS_ICONS = {"done": "CHECKMARK", "waiting": "QUESTION", "checks_fail": "ERROR", "failed": "ERROR"}


class _Tab(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Design Loop"
    layout: Any

    def form(self) -> Any:
        column = self.layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        column.enabled = not board.running
        return column


class DESIGN_LOOP_PT_run(_Tab):
    bl_label = "Design Loop"

    def draw(self, context: Any) -> None:
        if not board.running and board.made_for != signature(context.scene):
            board.ask_for_refresh()
        settings, chosen, jobs = context.scene.design_loop, preferences.current(), self.layout.row()
        jobs.enabled = not board.running
        jobs.prop(settings, "job", expand=True)
        form, matching = self.form(), settings.job == "match"
        (_match_inputs if matching else _asset_inputs)(form, settings, chosen)
        if chosen.provider == "openai" and not (preferences.has_key("api_key") or chosen.base_url):
            form.prop(chosen, "api_key")
        if (settings.generate_props if matching else settings.meshes == "fal") and not preferences.has_key(
            "fal_key"
        ):
            form.prop(chosen, "fal_key")
        if board.running:
            _progress(self.layout, context)
            return
        button = self.layout.row(align=True)
        button.scale_y = 1.6
        button.operator("design_loop.run" if matching else "design_loop.asset", icon="PLAY")
        if matching and chosen.provider != "none":
            fit = button.row(align=True)
            fit.ui_units_x = 3
            fit.operator("design_loop.run", text="Fit").provider = "none"
        if board.problem:
            box = self.layout.box()
            box.alert = True
            paragraph(box, context, board.problem, icon="ERROR")
        if board.state:
            _outcome(self.layout.box(), context, board.state)


def _match_inputs(form: Any, settings: Any, chosen: Any) -> None:
    form.prop(settings, "target")
    if chosen.provider != "none" and not settings.target:
        form.prop(settings, "prompt")
    form.prop(chosen, "provider")
    if chosen.provider != "none":
        form.row().prop(settings, "tier", expand=True)


def _asset_inputs(form: Any, settings: Any, chosen: Any) -> None:
    form.prop(settings, "photo")
    form.prop(settings, "parts_from")
    if name := {"template": "template", "file": "parts_file"}.get(settings.parts_from):
        form.prop(settings, name)
    if settings.parts_from != "selection":
        form.prop(settings, "height")
    form.prop(chosen, "provider")


def _progress(layout: Any, context: Any) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.6
    short = len(board.stage) < 24
    row.progress(factor=board.fraction, text=board.stage if short else "Waiting")
    cancel = row.row(align=True)
    cancel.ui_units_x = 3
    cancel.operator("design_loop.cancel")
    if not short:
        paragraph(layout, context, board.stage)
    spent = f"   {board.state.cost:.2f} USD" if board.state and board.state.provider == "openai" else ""
    layout.label(text=f"{board.seconds // 60}:{board.seconds % 60:02}{spent}", icon="TIME")


def _outcome(box: Any, context: Any, state: Any) -> None:
    message = "The run was interrupted." if state.status == "running" else state.message
    paragraph(box, context, message, icon=STATUS_ICONS.get(state.status, "PAUSE"))
    for warning in state.warnings[-3:]:
        paragraph(box, context, warning, icon="INFO")
    if board.behind:
        paragraph(
            box, context, f"The scene holds round {board.held}; the run is at {state.current}.", icon="INFO"
        )
        box.operator(
            "design_loop.restore", text="Replay Missing Rounds", icon="LOOP_FORWARDS"
        ).round = state.current
    if state.pause and state.pause.question != "reply":
        box.operator("design_loop.answer", text="Answer…", icon="QUESTION")
    elif state.status not in ("done", "checks_fail"):
        box.operator("design_loop.resume", icon="PLAY")
    elif state.job == "asset":
        box.operator("design_loop.answer", text="Review Again…", icon="QUESTION")
        if state.output and board.folder:
            box.operator("wm.path_open", text="Open Export", icon="FILE_FOLDER").filepath = str(
                board.folder / state.output.path
            )
    elif state.provider != "none":
        box.operator("design_loop.answer", text="More Rounds…", icon="ADD")


def _title(number: int) -> str:
    return f"Round {number}" if number else "Start"


class DESIGN_LOOP_UL_rounds(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, name: Any
    ) -> None:
        number = int(item.name)
        if not board.state or number >= len(board.state.rounds):
            return
        round_, first = board.state.rounds[number], board.state.rounds[0]
        flag = "CANCEL" if round_.rejected else "ERROR" if not round_.passes else "BLANK1"
        row = layout.row(align=True)
        row.label(
            text=_title(number),
            icon="RADIOBUT_ON" if number == board.held else flag,
        )
        score = row.row()
        score.alignment = "RIGHT"
        if round_.score:
            score.label(text=round_.score)
        elif round_.error is not None:
            share = 100 * round_.error / first.error if first.error else 0
            score.label(
                text=f"{share:.{0 if share >= 10 else 2}f}% error" if share else f"{round_.error:.2g} error"
            )


class DESIGN_LOOP_PT_rounds(_Tab):
    bl_label = "Rounds"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(board.state and board.state.rounds)

    def draw(self, context: Any) -> None:
        layout, state, display = self.layout, board.state, context.window_manager.design_loop
        assert state
        if state.replayed:
            layout.label(text="Replayed, not live", icon="INFO")
        layout.template_list("DESIGN_LOOP_UL_rounds", "", display, "rounds", display, "active_round", rows=3)
        round_ = state.rounds[min(display.active_round, len(state.rounds) - 1)]
        pictures = layout.row(align=True)
        for name, image in ((board.image_name, state.target), (_title(round_.number), round_.receipt)):
            if image and image.sha256 in board.icons:
                column = pictures.box().column(align=True)
                column.template_icon(
                    board.icons[image.sha256],
                    scale=context.region.width / 62 / context.preferences.system.ui_scale,
                )
                column.label(text=name)
        buttons = layout.column(align=True)
        buttons.operator("design_loop.restore", icon="RECOVER_LAST").round = round_.number
        buttons.operator("design_loop.restore", text="Revert Run", icon="LOOP_BACK").round = 0
        if round_.verdict:
            paragraph(layout, context, f"Judge: {round_.verdict.scores()}.")
        if round_.summary:
            paragraph(layout, context, round_.summary, most=8)
        for check in round_.checks:
            if not check.passed:
                paragraph(layout, context, check.detail, icon="ERROR")
        for remark in round_.remarks():
            paragraph(layout, context, remark, icon="KEYFRAME")


class DESIGN_LOOP_PT_advanced(_Tab):
    bl_label = "Advanced"
    bl_options = {"DEFAULT_CLOSED"}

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
        preferences.draw_limits(form, chosen)
        self.layout.operator(
            "preferences.addon_show", text="Preferences…", icon="PREFERENCES"
        ).module = preferences.ADDON
        if board.folder:
            self.layout.operator("wm.path_open", text="Open Run Folder", icon="FILE_FOLDER").filepath = str(
                board.folder
            )


def _match_extras(form: Any, settings: Any, chosen: Any) -> None:
    families = form.column(heading="Change", align=True)
    for name in (*FAMILIES, "only_selected"):
        families.prop(settings, name)
    if chosen.provider != "none":
        form.prop(settings, "generate_props")
        if settings.tier == "pro":
            form.prop(settings, "target_fps")


CLASSES = (DESIGN_LOOP_UL_rounds, DESIGN_LOOP_PT_run, DESIGN_LOOP_PT_rounds, DESIGN_LOOP_PT_advanced)
