"""What each agent of the match loop is shown. The builder never sees the judge's reasoning or scores."""

from pathlib import Path

from ...agents.roles import prompt
from ...schemas.base import inside
from ...schemas.calls import Picture
from ...schemas.fit import Measurements
from ...schemas.state import Mode, Round, State
from ..runtime.calls.paid_calls import Brief, bullets
from ..runtime.storage.folder import TARGET
from .worker_messages import MEASUREMENTS

DREAM_PIXELS = 800_000
"""The area of a dreamed target."""
DREAM_ASPECTS = (0.35, 2.9)
"""The least and the greatest width over height, which stay within 1:3 and 3:1 once the sides are rounded."""
DREAM_SIDE_STEP = 16
"""Pixels. A dreamed target's sides are multiples of this."""


def _size(state: State) -> dict[str, int]:
    assert state.target
    return {"width": state.target.width, "height": state.target.height}


def _evidence(folder: Path, screenshot: str | None, measured: Path, *, critic: bool = False) -> tuple[str, list[tuple[Path, Picture]]]:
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


def builder(
    folder: Path, state: State, mode: Mode, scene: str, screenshot: str | None, measured: Path
) -> Brief:
    parent = state.rounds[state.current]
    failed = [f"Failed check: {check.detail}" for check in parent.failures]
    gaps = [gap.sentence() + (" (major)" if gap.major else "") for gap in parent.gaps or ()]
    rejected = ["The user rejected the scene as it stands."] if parent.rejected else []
    measurements, pictures = _evidence(folder, screenshot, measured)
    text = prompt(
        "builder",
        task=prompt(f"task_{mode}"),
        orders=prompt("orders")
        if state.meshes == "fal"
        else "`order` and `import` are not available in this run.",
        notes=bullets(rejected + state.notes),
        gaps=bullets(failed + gaps),
        measurements=measurements,
        scene=scene,
        **_size(state),
    )
    return Brief(text, pictures)


def critic(folder: Path, state: State, round_: Round) -> Brief:
    assert round_.receipt
    measurements, pictures = _evidence(folder, round_.receipt.path, folder / "rounds" / str(round_.number), critic=True)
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
