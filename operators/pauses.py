"""The dialog in which the user answers a waiting run, or asks a finished one for more."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, StringProperty

from ..panels.text import paragraph
from ..pipeline import api
from . import resuming, session
from .parts_review import lifecycle
from .state.jobs import description_of
from .state.properties import export_of
from .state.ui_state import ui_state

WIDTH = 560
MAX_REMARKS = 4
_GO_ON = ("approve", "Go On", "Run more rounds")
_REJECT = ("reject", "Reject", "Run more rounds, and never end on this one")
_FINISH = ("finish", "Finish Here", "Keep what there is")
_EDIT = ("edit", "Edit Parts", "Go back to the parts review")
_OTHER_HEIGHT = ("edit", "Use This Height", "Correct the height that you gave")
_DECLINE = ("reject", "Stop", "Send nothing")
# Each question's title and answers. Blender needs the items to outlive the dialog.
DIALOGS: dict[str, tuple[str, list[tuple[str, str, str]]]] = {
    "plan": ("Review the Plan", [("approve", "Start", "Send this and start"), _DECLINE]),
    "target": (
        "Review the Target",
        [
            ("approve", "Use It", "Match this image"),
            ("reject", "Dream Again", "Pay for another"),
            ("finish", "Stop", "End the run"),
        ],
    ),
    "checkpoint": ("Checkpoint", [_GO_ON, _REJECT, _FINISH]),
    "stalled": ("The Run Has Stalled", [_GO_ON, _REJECT, _FINISH]),
    "slow": ("The Scene Is Still Slow", [_GO_ON, _REJECT, _FINISH]),
    "result": ("More Rounds", [_GO_ON, _REJECT]),
    "cost_cap": ("Cost Cap Reached", [_FINISH, ("approve", "Raise the Cap", "Go on with a higher cap")]),
    "unknown_call": (
        "A Paid Call Was Lost",
        [_DECLINE, ("approve", "Send Again", "Risk paying for it twice")],
    ),
    "spec": (
        "Review the Spec",
        [
            ("reject", "Keep the Spec", "Hold to the sealed thresholds"),
            ("approve", "Change It", "Give your reason"),
        ],
    ),
    "parts": ("Review the Parts", [("approve", "Approve", "Build these parts"), _DECLINE]),
    "layout": (
        "Review the Placement",
        [("approve", "Export", "Write the USD, URDF and MJCF files"), _REJECT, _EDIT],
    ),
    "size": (
        "Check the Size",
        [
            ("reject", "Keep the Size", "Leave the parts as large as they are"),
            ("approve", "Resize", "Give the product the other size"),
            _OTHER_HEIGHT,
        ],
    ),
    "edited_export": (
        "The Export Was Edited",
        [
            ("reject", "Stop", "Leave the folder as it is"),
            ("approve", "Keep a Copy and Export", "Copy the edited export to a subfolder, then replace it"),
        ],
    ),
    "failing": (
        "Checks Fail",
        [_EDIT, _REJECT, ("approve", "Export Anyway", "The files will say so")],
    ),
}


def _question() -> str:
    """Which of `DIALOGS` the shown run needs."""
    state = ui_state.state
    if not state:
        return "result"
    question = state.pause.question if state.pause else description_of(state).result_question
    if question == "layout" and state.rounds and not state.rounds[state.current].passes:
        return "failing"
    return question


def _answers(self: Any, context: Any) -> list[tuple[str, str, str]]:
    state, question = ui_state.state, _question()
    answers = DIALOGS.get(question, DIALOGS["result"])[1]
    if state and state.rounds:
        answers = [answer for answer in answers if answer is not _OTHER_HEIGHT]
    if state and question in ("layout", "failing") and not state.has_critic:  # No one makes another round.
        answers = [answer for answer in answers if answer is not _REJECT]
    return answers


class DESIGN_LOOP_OT_answer(bpy.types.Operator):
    """Tell the run how to go on"""

    bl_idname = "design_loop.answer"
    bl_label = "Answer"

    answer: EnumProperty(name="Answer", items=_answers, options={"SKIP_SAVE"})
    note: StringProperty(
        name="Note", description='Steer the agents, as in "warmer, leave the sofa"', options={"SKIP_SAVE"}
    )
    max_cost: FloatProperty(name="New Cap", description="In USD", min=0, options={"SKIP_SAVE"})
    height: FloatProperty(name="Height", description="In meters", min=0, max=100, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if not properties.is_property_set("answer"):
            return ""
        return next((text for name, _, text in _answers(None, context) if name == properties.answer), "")

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("A run is in progress")
        return not ui_state.running

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not (ui_state.state and ui_state.folder and _question() in DIALOGS):
            return {"CANCELLED"}
        display = context.window_manager.design_loop
        display.new_cap, display.new_height = (
            ui_state.state.limits.max_cost + 1,
            ui_state.state.asset.height or 0,
        )
        with session.reporting(self):
            if _question() == "parts":  # A dialog would cover the photo that they are to be compared with.
                lifecycle.show(context)
                return {"FINISHED"}
            return set(
                context.window_manager.invoke_props_dialog(self, width=WIDTH, title=DIALOGS[_question()][0])
            )
        return {"CANCELLED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if not (state := ui_state.state):
            return
        display, question, answers = context.window_manager.design_loop, _question(), _answers(self, context)
        paragraph(layout, context, state.message, width=WIDTH)
        _draw_evidence(layout, context, state)
        if question in ("layout", "failing") and (export := export_of(context.scene.design_loop)):
            paragraph(layout, context, f"It goes to {export}", icon="FILE_FOLDER", width=WIDTH)
        if question == "cost_cap":
            layout.prop(display, "new_cap")
        if _OTHER_HEIGHT in answers:
            layout.prop(display, "new_height")
        if question == "spec":
            layout.prop(
                display, "note", text="Reason", placeholder="Needed for a change; the report shows it"
            )
        elif state.has_model:
            layout.prop(display, "note", placeholder="Warmer, and leave the sofa")
        layout.separator()
        _draw_answers(layout.split(), answers)

    def _given(self, name: str, typed: Any) -> Any:
        """A script's argument, or else what the dialog's field holds."""
        return getattr(self, name) if self.properties.is_property_set(name) else typed

    def execute(self, context: Any) -> set[Any]:
        display = context.window_manager.design_loop
        with session.reporting(self):
            folder = session.shown_folder()
            assert ui_state.state
            question, answer, note = _question(), self.answer, self._given("note", display.note)
            request = api.ResumeRequest(
                run=folder, answer=answer, note=note, export_anyway=question == "failing"
            )
            if question == "parts":
                lifecycle.save_and_close(context)
            if (question, answer) == ("cost_cap", "approve"):
                request.max_cost = max(
                    round(self._given("max_cost", display.new_cap), 4), ui_state.state.limits.max_cost
                )
            if (question, answer) == ("size", "edit"):
                request.answer, request.height = None, round(self._given("height", display.new_height), 6)
            go_on = api.record_answer(request)
            display.note = ""
            session.refresh()
            if go_on:
                session.follow(resuming.resumed(context.scene, folder))
        return {"FINISHED"}


def _draw_answers(row: Any, answers: list[tuple[str, str, str]]) -> None:
    """Each is a button that answers and closes the dialog. Enter presses the first."""
    row.scale_y, row.operator_context = 1.3, "EXEC_DEFAULT"
    for index, (answer, text, _) in enumerate(answers):
        row.template_popup_confirm(
            "design_loop.answer", text=text, cancel_text="", cancel_default=index > 0
        ).answer = answer
    row.template_popup_confirm("", text="", cancel_text="Later")


def _draw_evidence(layout: Any, context: Any, state: Any) -> None:
    shown = None if state.result is None else state.rounds[state.result]
    dreamed = state.pause and state.pause.image
    images = {description_of(state).image_label: state.target.sha256 if state.target else dreamed}
    if shown and shown.receipt:
        images[shown.headline()] = shown.receipt.sha256
    row = layout.row()
    for name, sha256 in images.items():
        if sha256 in ui_state.icons:
            column = row.box().column(align=True)
            column.template_icon(ui_state.icons[sha256], scale=11)
            column.label(text=name)
    if shown:
        failures = [("ERROR", check.detail) for check in shown.failures]
        remarks = [("KEYFRAME", remark) for remark in shown.remarks()]
        for icon, text in (failures + remarks)[:MAX_REMARKS]:
            paragraph(layout, context, text, icon=icon, width=WIDTH, most=3)


CLASSES = (DESIGN_LOOP_OT_answer,)
