"""What a job says about its stored runs. Reports ask this, so they load neither its workflow nor Blender."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from ...schemas.scorecard import Likeness
from ...schemas.state import Question, Round, State
from .. import job_registry


@dataclass(frozen=True)
class ReportTemplate:
    """A job's variant of the report."""

    path: Path
    """A template that extends `report.html` and fills its blocks."""
    values: dict[str, Any] = field(default_factory=dict)
    """What those blocks need besides the common values."""
    scripts: tuple[Path, ...] = ()


class JobDescription(Protocol):
    image_label: str
    """What the user's image is called, in Title Case."""
    edits_scene: bool
    """Whether its rounds are transactions on the user's scene, which is then its round 0 and its result."""
    result_question: Question
    """The question that approving or rejecting a finished run answers."""

    def likeness(self, state: State, shown: Round | None) -> Likeness:
        """How much the shown round looks like the user's image."""

    def headline(self, state: State, likeness: Likeness) -> str:
        """What a run that is done has achieved, as the title of its report."""

    def has_written_result(self, state: State) -> bool:
        """Whether a run that has chosen a round has also written it to its output."""

    def next_commands(self, state: State) -> list[str]:
        """The commands that answer one of the job's own questions or, with no pause, go on from its result.

        Each is a verb and its options, without the program and the run.
        """

    def report_template(
        self, folder: Path, state: State, shown: Round | None, *, delivered: bool
    ) -> ReportTemplate: ...


def describe(state: State) -> JobDescription:
    description: JobDescription = job_registry.load(state.job, "description").DESCRIPTION
    return description
