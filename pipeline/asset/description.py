"""How an asset is shown in reports. Importing this may load neither bpy nor NumPy."""

from pathlib import Path

from ...schemas.errors import InputError
from ...schemas.parts import Part, Parts
from ...schemas.scorecard import Likeness
from ...schemas.state import Question, Round, State
from ..report.job_description import JobDescription, ReportTemplate
from ..report.likeness import judged_likeness
from .run_files import ASSEMBLY, PARTS, iteration

PAGES = Path(__file__).with_name("pages")
ANSWERS: dict[Question, list[str]] = {
    "parts": ["approve", "reject"],
    "layout": ["approve", 'reject --note "..."'],
    "size": ["reject", "approve", "resume --height METRES"],
    "edited_export": ["approve", "resume --out DIR", "reject"],
}


class AssetDescription(JobDescription):
    image_label = "Photo"
    edits_scene = False
    result_question: Question = "layout"

    def likeness(self, state: State, shown: Round | None) -> Likeness:
        return judged_likeness(shown) if state.target else "no_image"

    def headline(self, state: State, likeness: Likeness) -> str:
        differs = ", but still differs from the photo" if likeness == "gaps_left" else ""
        return f"The asset is exported for simulators{differs}"

    def has_written_result(self, state: State) -> bool:
        return state.status in ("done", "checks_fail") and not state.pause

    def next_commands(self, state: State) -> list[str]:
        if state.pause is None:
            return []
        if state.status == "checks_fail":
            return [f"resume  (after editing {PARTS})", "approve --export-anyway"]
        if state.pause.question == "size" and state.rounds:  # The critic's size, not a height.
            return ["reject", "approve"]
        return ANSWERS.get(state.pause.question, [])

    def report_template(
        self, folder: Path, state: State, shown: Round | None, *, delivered: bool
    ) -> ReportTemplate:
        mechanism = None
        if shown:
            from .joint_viewer import packed_mechanism  # It needs NumPy.

            mechanism = packed_mechanism(folder, (iteration(Path(), shown.number) / ASSEMBLY).as_posix())
        values = {"mechanism": mechanism, "parts": [] if delivered else _outline(folder)}
        return ReportTemplate(PAGES / "asset.html", values, (PAGES / "joints.js",) if mechanism else ())


def _outline(folder: Path) -> list[tuple[Part, int]]:
    """Each part and its depth in the tree, from the file that the user reviews, which may be half edited."""
    from ..report.html import stored_file  # `status` needs neither Jinja nor Pillow.

    path = stored_file(folder, PARTS)
    try:
        return Parts.read(path).outline() if path else []
    except InputError:
        return []


DESCRIPTION = AssetDescription()
