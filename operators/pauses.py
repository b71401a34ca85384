"""The dialog in which the user answers a waiting run, or asks a finished one for more."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, StringProperty

from ..panels.board import board
from ..panels.text import paragraph
from . import session
from .run import Idle

WIDTH = 460
_AT_A_ROUND = [
    ("approve", "Go On", "Run more rounds"),
    ("reject", "Reject", "Run more rounds, and never end on this one"),
    ("finish", "Finish Here", "Keep the scene as it is"),
]
# Each question's title and answers. Blender needs the items to outlive the dialog.
DIALOGS: dict[str, tuple[str, list[tuple[str, str, str]]]] = {
    "plan": (
        "Review the Plan",
        [("approve", "Start", "Send this and start"), ("reject", "Decline", "Send nothing")],
    ),
    "target": (
        "Review the Target",
        [
            ("approve", "Use It", "Match this image"),
            ("reject", "Dream Again", "Pay for another"),
            ("finish", "Stop", "End the run"),
        ],
    ),
    "checkpoint": ("Checkpoint", _AT_A_ROUND),
    "stalled": ("The Run Has Stalled", _AT_A_ROUND),
    "slow": ("The Scene Is Still Slow", _AT_A_ROUND),
    "result": ("More Rounds", _AT_A_ROUND[:2]),
    "cost_cap": (
        "Cost Cap Reached",
        [("approve", "Raise the Cap", "Go on with a higher cap"), _AT_A_ROUND[2]],
    ),
    "unknown_call": (
        "A Paid Call Was Lost",
        [("reject", "Stop", "Send nothing"), ("approve", "Send Again", "Risk paying for it twice")],
    ),
}


def _question() -> str:
    return board.state.pause.question if board.state and board.state.pause else "result"


class DESIGN_LOOP_OT_answer(Idle, bpy.types.Operator):
    """Tell the run how to go on"""

    bl_idname = "design_loop.answer"
    bl_label = "Answer"

    answer: EnumProperty(
        name="Answer", items=lambda self, context: DIALOGS.get(_question(), DIALOGS["result"])[1], options={"SKIP_SAVE"}
    )
    note: StringProperty(
        name="Note", description='Steer the agents, as in "warmer, leave the sofa"', options={"SKIP_SAVE"}
    )
    max_cost: FloatProperty(
        name="New Cap (USD)", description="Let the run cost up to this", min=0, options={"SKIP_SAVE"}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not board.state or _question() not in DIALOGS:
            return {"CANCELLED"}
        self.max_cost = board.state.limits.max_cost + 1
        return set(
            context.window_manager.invoke_props_dialog(self, width=WIDTH, title=DIALOGS[_question()][0])
        )

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if not (state := board.state):
            return
        paragraph(layout, context, state.message, width=WIDTH)
        shown = state.rounds[state.result] if state.result is not None else None
        images = {"Target": state.target.sha256 if state.target else state.pause and state.pause.image}
        if shown and shown.receipt:
            images[shown.headline()] = shown.receipt.sha256
        row = layout.row()
        for name, sha256 in images.items():
            if sha256 in board.icons:
                column = row.box().column(align=True)
                column.template_icon(board.icons[sha256], scale=9)
                column.label(text=name)
        for gap in ((shown and shown.gaps) or [])[:4]:
            paragraph(
                layout, context, f"{gap.subject}: {gap.difference}", icon="KEYFRAME", width=WIDTH, most=3
            )
        layout.row().prop(self, "answer", expand=True)
        if _question() == "cost_cap" and self.answer == "approve":
            layout.prop(self, "max_cost")
        layout.prop(self, "note")

    def execute(self, context: Any) -> set[Any]:
        from ..pipeline.workflows import steering

        session.refresh()
        if board.folder is None:
            return {"CANCELLED"}
        go_on, answer = False, self.answer
        with session.reporting(self), steering.amended(board.folder) as state:
            if _question() == "cost_cap" and answer == "approve":
                state.limits.max_cost = max(round(self.max_cost, 4), state.limits.max_cost)
            go_on = steering.answer(state, answer, self.note)
        session.refresh()
        if go_on:
            with session.reporting(self):
                session.follow(session.resumed(context.scene, board.folder, {}))
        return {"FINISHED"}


CLASSES = (DESIGN_LOOP_OT_answer,)
