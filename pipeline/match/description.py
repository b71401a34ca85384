"""How a match is shown in reports. Neither bpy nor NumPy may be imported here."""

from pathlib import Path

from ...schemas.scorecard import Likeness
from ...schemas.state import Question, Round, State
from ..report.job_description import JobDescription, ReportTemplate
from ..report.likeness import judged_likeness

TEMPLATE = Path(__file__).with_name("pages") / "match.html"
REJECT = 'reject --note "..."'
HEADLINES: dict[Likeness, str] = {
    "good_match": "The scene now matches the target",
    "judged_alike": "The scene looks like the target, says the run's critic",
    "partial_match": "The scene matches the target only in part",
    "gaps_left": "The scene still differs from the target",
}
GOAL_HEADLINES = {
    "look": "The scene has taken the target's light",
    "camera": "The camera is set from the target",
}


class MatchDescription(JobDescription):
    image_label = "Target"
    edits_scene = True
    result_question: Question = "result"

    def likeness(self, state: State, shown: Round | None) -> Likeness:
        if state.exit_reason == "target_differs":
            return "target_differs"
        if state.has_model or shown is None or shown.rejected:
            return judged_likeness(shown)
        # With no model there is no critic, and the fit's own measurement stands in for one.
        if shown.quality is None:
            return "not_judged"
        return "good_match" if shown.quality.level == "good" else "partial_match"

    def headline(self, state: State, likeness: Likeness) -> str:
        if state.match.goal != "scene":
            return GOAL_HEADLINES[state.match.goal]
        return HEADLINES.get(likeness, "The run has ended: compare the scene with the target")

    def has_written_result(self, state: State) -> bool:
        return True  # A match saves its best round at every stop.

    def next_commands(self, state: State) -> list[str]:
        if state.pause and state.pause.question == "target":
            return ["approve", REJECT]
        if state.pause:
            return ['approve [--note "..."]', "approve --finish", REJECT]
        if state.status == "done" and state.has_model:
            return ["approve  (for more rounds)", REJECT]
        return []

    def report_template(
        self, folder: Path, state: State, shown: Round | None, *, delivered: bool
    ) -> ReportTemplate:
        return ReportTemplate(TEMPLATE)


DESCRIPTION = MatchDescription()
