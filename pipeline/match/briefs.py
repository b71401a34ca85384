"""What each agent of the match loop is shown. The builder never sees the judge's reasoning or scores."""

from dataclasses import dataclass
from pathlib import Path

from ...agents.roles import prompt
from ...schemas.base import inside
from ...schemas.calls import Picture
from ...schemas.fit import Assignment, FitResult, Measurements
from ...schemas.programs import ProgramTrial
from ...schemas.state import Mode, Round, State
from ..runtime.calls.paid_calls import Brief, bullets
from ..runtime.storage.folder import TARGET
from . import round_files
from .drafts import Draft
from .worker_messages import GUIDE, MEASUREMENTS, Briefing

MOST_FAILURES, MOST_NAMED = 12, 60
"""How many failed checks are explained to the builder, and how many more are only named."""
RECENT_FITS = 3
"""The builder is told what the fit changed in this many rounds."""
DREAM_PIXELS = 800_000
"""The area of a dreamed target."""
DREAM_ASPECTS = (0.35, 2.9)
"""The least and the greatest width over height, which stay within 1:3 and 3:1 once the sides are rounded."""
DREAM_SIDE_STEP = 16
"""Pixels. A dreamed target's sides are multiples of this."""


@dataclass(frozen=True)
class Situation:
    """What a round's builders start from."""

    briefing: Briefing
    screenshot: str | None
    measured: Path
    """The folder of that screenshot's measurements."""


def _size(state: State) -> dict[str, int]:
    assert state.target
    return {"width": state.target.width, "height": state.target.height}


def _evidence(
    folder: Path, screenshot: str | None, measured: Path, *, critic: bool = False
) -> tuple[str, list[tuple[Path, Picture]]]:
    """The measurements in words, and the pictures: the target, the screenshot and their differences."""
    pictures = [(folder / TARGET, Picture(file="target.png", caption="The target."))]
    if screenshot is None:
        return "None: there is nothing to render yet.", pictures
    measurements = Measurements.read(measured / MEASUREMENTS)
    pictures.append(
        (inside(folder, screenshot), Picture(file="screenshot.png", caption="The scene as it is now."))
    )
    for picture in (critic and measurements.critic_pictures) or measurements.pictures:
        path = inside(measured, picture.file)
        pictures.append((path, Picture(file=path.name, caption=picture.caption)))
    return measurements.text, pictures


def dream(state: State, frame: tuple[int, int], screenshot: Path | None) -> Brief:
    aspect = min(max(frame[0] / frame[1], DREAM_ASPECTS[0]), DREAM_ASPECTS[1])
    sides = [(DREAM_PIXELS * ratio) ** 0.5 for ratio in (aspect, 1 / aspect)]
    size = [DREAM_SIDE_STEP * round(side / DREAM_SIDE_STEP) for side in sides]
    notes = f"Also:\n{bullets(state.notes)}" if state.notes else ""
    start = prompt("dream_from_scene") if screenshot else ""
    pictures = (
        [(screenshot, Picture(file="scene.png", caption="The scene as it is now."))] if screenshot else []
    )
    return Brief(prompt("dream", prompt=state.match.prompt, start=start, notes=notes), pictures, size)


def builder(folder: Path, state: State, mode: Mode, seen: Situation, assignments: list[Assignment]) -> Brief:
    """`assignments` are what modelers do in the same round."""
    measurements, pictures = _evidence(folder, seen.screenshot, seen.measured)
    program = round_files.current_program(folder, state)
    if not program:  # Later, the target's quarters come paired with the screenshot's.
        pictures[1:1] = [
            (inside(folder / GUIDE, picture.file), picture) for picture in seen.briefing.guide.pictures
        ]
    task = prompt("task_start" if seen.screenshot is None and not program else f"task_{mode}")
    if theirs := [name for assignment in assignments for name in assignment.sections]:
        task += "\n\n" + prompt("task_others", sections=_quoted(theirs))
    return Brief(_round(folder, state, seen.briefing, measurements, task), pictures)


def modeler(folder: Path, state: State, seen: Situation, index: int, assignment: Assignment) -> Brief:
    measurements, pictures = _evidence(folder, seen.screenshot, seen.measured)
    measured = round_files.round_folder(folder, state.current)
    pictures[2:] = [(inside(measured, picture.file), picture) for picture in assignment.pictures]
    task = prompt("task_sections", sections=_quoted(assignment.sections), prefix=f"m{index + 1}_")
    return Brief(_round(folder, state, seen.briefing, measurements, task), pictures)


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _round(folder: Path, state: State, briefing: Briefing, measurements: str, task: str) -> str:
    """What stays the same from round to round comes first, so that a service can cache it."""
    parent, program = state.rounds[state.current], round_files.current_program(folder, state)
    gaps = [gap.sentence() + (" (major)" if gap.major else "") for gap in parent.gaps or ()]
    return prompt(
        "builder_round",
        context=_context(state, briefing, program),
        fitted=bullets(_fit_findings(folder, state)),
        measurements=measurements,
        gaps=bullets(_failed_checks(parent) + gaps),
        task=task,
    )


def mender(folder: Path, state: State, briefing: Briefing, draft: Draft, trial: ProgramTrial) -> Brief:
    """For the builder, when its program goes back."""
    text = prompt(
        "builder_mend",
        context=_context(state, briefing, draft.text),
        situation=prompt("mend_errors" if trial.errors else "mend_slips"),
        problems=bullets([*trial.errors, *draft.unapplied, *trial.slips]),
        printed=f"It printed:\n\n{trial.printed}" if trial.printed else "",
    )
    return Brief(text, _evidence(folder, None, folder)[1])


def _context(state: State, briefing: Briefing, program: str) -> str:
    rejected = ["The user rejected the scene as it stands."] if state.rounds[state.current].rejected else []
    return prompt(
        "builder",
        reference=briefing.reference.replace("\n## ", "\n### "),
        orders=prompt("orders") if state.meshes == "fal" else "",
        textures="" if state.match.textures == "none" else prompt("textures") + "\n\n",
        guide=briefing.guide.text,
        notes=bullets(rejected + state.notes),
        program=f"```python\n{program.rstrip()}\n```" if program else "There is none yet.",
        scene=briefing.scene,
        **_size(state),
    )


def _failed_checks(round_: Round) -> list[str]:
    lines = [f"Failed check: {check.detail}" for check in round_.failures[:MOST_FAILURES]]
    if more := round_.failures[MOST_FAILURES:]:
        lines.append(
            f"Also failed: {', '.join(f'{check.check} on {check.subject}' for check in more[:MOST_NAMED])}."
        )
    return lines


def _fit_findings(folder: Path, state: State) -> list[str]:
    findings = []
    for round_ in round_files.lineage(state)[-RECENT_FITS:]:
        path = round_files.round_folder(folder, round_.number) / round_files.FIT
        if path.exists() and (found := FitResult.read(path).findings):
            findings.append(f"After round {round_.number}: {' '.join(found)}")
    return findings


def critic(folder: Path, state: State, round_: Round) -> Brief:
    assert round_.receipt
    measurements, pictures = _evidence(
        folder, round_.receipt.path, folder / "rounds" / str(round_.number), critic=True
    )
    rules = prompt("gaps", notes=bullets(state.notes), measurements=measurements, **_size(state))
    if state.match.tier == "plus":
        return Brief(prompt("inspector", gap_rules=rules), pictures)
    before = None if round_.parent is None else state.rounds[round_.parent]
    previous = "There is none."
    if before and before.verdict and before.receipt:
        gaps = bullets(gap.sentence() for gap in before.verdict.gaps)
        previous = prompt("judge_previous", scores=before.verdict.scores(), gaps=gaps)
        picture = Picture(file="previous.png", caption="The previous round's screenshot. Do not score it.")
        pictures.append((inside(folder, before.receipt.path), picture))
    return Brief(prompt("judge", gap_rules=rules, previous=previous), pictures)
