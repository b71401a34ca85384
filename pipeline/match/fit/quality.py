"""Says how like the target a fitted scene is, where it differs most, and what would help."""

import numpy as np

from ....schemas.fit import MatchQuality
from ...geometry.arrays import Array
from ...vision.imaging import blur, nearest, resize
from .candidates import AREA_POWER
from .objective import FINE, Evaluation, Objective
from .protocol import Stage

# The differences, in display values and beyond render noise, that a good match may have: over the whole
# image, and in its worst spot.
GOOD_OVERALL, GOOD_SPOT = 0.012, 0.08
# The blur, in pixels of the comparison, that defines a spot; and how far its noise may pass the usual.
SPOT_SIGMA, NOISE_PEAK = 1.5, 3
# A backdrop that was dimmed by less than this, in display values, still looks white.
VISIBLE_DIMMING = 0.03


UNRELATED = MatchQuality(
    level="unrelated",
    explanation="The target shows something other than this scene, so nothing was changed. "
    "To build what it shows, choose a model. "
    "To take only its light or its view, choose Look (--goal look) or Camera (--goal camera). "
    "If it does show this scene, aim the camera roughly as in the target and run again.",
)
OTHER_SHAPES = (
    "The target has shapes or surfaces that this scene lacks, and no setting supplies them: "
    "choose a model to build them, or model them and run again."
)
STUCK = "Correct that place roughly by hand and run again, or choose a model."
NOT_WHITE = "This view transform cannot show the target's pure white backdrop: Standard can."


def assess(objective: Objective, x: Array, original: Array, *, same_geometry: bool) -> MatchQuality:
    """`original` is the 8-bit target before its backdrop was dimmed."""
    current = objective.evaluate(x, FINE)
    objective.forget_noise()
    noise = objective.noise(current)
    dimming = resize(original / np.float32(255) - objective.image, current.target.grid)
    spots = blur(current.squares, SPOT_SIGMA) - NOISE_PEAK * noise
    # A target with fewer pixels than the comparison has edges that no render matches exactly.
    slack = max(1, current.target.grid[0] / original.shape[1])
    close = current.error - noise.mean() < GOOD_OVERALL**2 and spots.max() < (slack * GOOD_SPOT) ** 2
    advice = [] if close else [STUCK if same_geometry else OTHER_SHAPES]
    if dimming.max() > VISIBLE_DIMMING:
        advice.append(NOT_WHITE)
    if not advice:
        return MatchQuality(level="good")
    difference = np.abs(current.residual + dimming).mean()
    where = "" if close else f", and most {_worst_place(objective.stage, current)}"
    left = f"This is not yet a good match: colors differ by {difference:.1%} on average{where}."
    return MatchQuality(level="partial", explanation=" ".join([left, *advice]))


def _worst_place(stage: Stage, current: Evaluation) -> str:
    objects = nearest(current.frame.objects, current.target.grid)
    errors, areas = np.bincount(objects.ravel(), current.squares.ravel()), np.bincount(objects.ravel())
    number = int((errors / np.maximum(areas, 1) ** AREA_POWER).argmax())
    row, column = np.unravel_index((current.squares * (objects == number)).argmax(), objects.shape)
    vertical = ("top", "middle", "bottom")[3 * row // objects.shape[0]]
    horizontal = ("left", "center", "right")[3 * column // objects.shape[1]]
    owners = [obj for obj in stage.scene_objects.values() if number in obj.ids]
    name = f'"{max(owners, key=lambda obj: len(obj.ids)).name}"' if owners else "the background"
    return f"on {name} ({vertical} {horizontal})"
