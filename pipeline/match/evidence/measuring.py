"""Everything that is measured and drawn about one screenshot, on the render worker's copy of the scene."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from ....schemas.calls import Picture
from ....schemas.checks import Check
from ....schemas.fit import Measurements
from ...blender.render.second_view import second_view
from . import zooms
from .assignments import assign
from .differences import Differences
from .subjects import BACKGROUND, map_subjects

HEAT_LEGEND = "Red: the screenshot is too bright. Blue: too dark. Green: the wrong hue. Dark: they agree."
OUTLINES = "The target, with the outlines of the screenshot's things drawn over it. They should trace it."
SECOND_VIEW = "The same scene from another place, roughly rendered. It shows what is solid and what is flat."


def measure(
    scene: Any,
    target: Image.Image,
    screenshot: Image.Image,
    folder: Path,
    checks: Sequence[Check] = (),
    *,
    for_judge: bool = False,
) -> Measurements:
    """Describe how a screenshot of the scene differs from the target. Pictures are written into `folder`."""
    screenshot = screenshot.resize(target.size, Image.Resampling.BICUBIC)
    subjects = map_subjects(scene, target.size)
    differences = Differences(target, screenshot, subjects)
    failed = defaultdict(set)
    for check in checks:
        if check.blocks and check.subject in subjects.number_of:
            failed[subjects.number_of[check.subject]].add(check.check)

    pictures = [zooms.saved(differences.picture(), folder, "difference.png", HEAT_LEGEND)]
    if crops := differences.crops():
        sheet = zooms.compared(target, screenshot, [crop.box for crop in crops])
        places = "; ".join(f"{list(crop.box)}, at {crop.subject}" for crop in crops)
        caption = f"The worst regions, target above screenshot: {places}."
        pictures.append(zooms.saved(sheet, folder, "crops.png", caption))
    pictures.append(zooms.saved(differences.outlines(), folder, "outlines.png", OUTLINES))
    pictures += _quarters(target, screenshot, folder, grid=True)

    for_critic = _quarters(target, screenshot, folder, grid=False)
    seen = subjects.frame.position[subjects.numbers != BACKGROUND]
    if for_judge and len(seen):
        view = second_view(scene, seen, target.size)
        for_critic.append(zooms.saved(view, folder, "second-view.png", SECOND_VIEW))
    assignments = assign(target, screenshot, subjects, folder)
    return Measurements(
        text=differences.text(failed), pictures=pictures, critic_pictures=for_critic, assignments=assignments
    )


def _quarters(target: Image.Image, screenshot: Image.Image, folder: Path, *, grid: bool) -> list[Picture]:
    """A grid helps a builder to read positions, but would hide from a critic what surfaces look like."""
    return [
        zooms.saved(
            zooms.compared(target, screenshot, [box], grid=grid),
            folder,
            f"{name}-grid.png" if grid else f"{name}.png",
            f"The {name} quarter enlarged, target above screenshot. The rulers are in the target's pixels.",
        )
        for name, box in zooms.quarters(target.size).items()
    ]
