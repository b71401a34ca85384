"""How a conversation is shown in reports. Neither bpy nor NumPy may be imported here."""

from pathlib import Path

from ...schemas.scorecard import Likeness
from ...schemas.state import Question, Round, State
from ..report import html
from ..report.job_description import JobDescription, ReportTemplate
from . import turns

TEMPLATE = Path(__file__).with_name("pages") / "edit.html"
PICTURE_SIDE = 384
PICTURED_TURNS = 16
"""Only so many of the latest have their pictures on the page."""


class EditDescription(JobDescription):
    image_label = "Image"
    edits_scene = True
    result_question: Question = "result"

    def likeness(self, state: State, shown: Round | None) -> Likeness:
        return "no_image"

    def headline(self, state: State, likeness: Likeness) -> str:
        return "The scene has been edited" if state.current else "The scene is as it was"

    def has_written_result(self, state: State) -> bool:
        return True

    def next_commands(self, state: State) -> list[str]:
        return ['edit --request "..." --out NEXT.blend']

    def report_template(
        self, folder: Path, state: State, shown: Round | None, *, delivered: bool
    ) -> ReportTemplate:
        listed = []
        for index, turn in enumerate(state.edit.turns):
            is_pictured = turn.round and index >= len(state.edit.turns) - PICTURED_TURNS
            pair = {"Before": turn.before, "After": turns.picture_after(state, turn)} if is_pictured else {}
            pictures = {name: html.embedded(folder, r.path, PICTURE_SIDE) for name, r in pair.items() if r}
            listed.append((turn, turns.cost_of(state, index), pictures))
        return ReportTemplate(TEMPLATE, {"turns": listed})


DESCRIPTION = EditDescription()
