"""Where the points of a plot over the rounds go. The template draws them as SVG."""

import math
from dataclasses import dataclass

# The edges of the plotting area, in the SVG's units.
LEFT, RIGHT, TOP, BOTTOM = 52, 386, 12, 150
INSET = 10
"""Keeps the first and the last point off those edges."""
MAX_ROUND_LABELS = 13


@dataclass(frozen=True)
class Plot:
    points: list[tuple[int, float, float, float]]
    """The round, its value, x and y."""
    levels: list[tuple[float, float]]
    """A value on the vertical axis, and its y."""
    rounds: list[tuple[int, float]]
    """A round on the horizontal axis, and its x."""


def plot(values: dict[int, float], last_round: int, top: float | None = None) -> Plot | None:
    """The vertical axis runs from 0 to `top`, or else to a round number above the values."""
    if not values:
        return None
    ceiling = top or _round_up(min(max(1e-9, *values.values()), 1e9))

    def x(number: int) -> float:
        return round(LEFT + INSET + (RIGHT - LEFT - 2 * INSET) * number / max(last_round, 1), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * min(max(value / ceiling, 0), 1), 1)

    labelled = range(0, last_round + 1, math.ceil((last_round + 1) / MAX_ROUND_LABELS))
    return Plot(
        points=[(number, value, x(number), y(value)) for number, value in values.items()],
        levels=[(level, y(level)) for level in (0, ceiling / 2, ceiling)],
        rounds=[(number, x(number)) for number in labelled],
    )


def _round_up(value: float) -> float:
    power = 10 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 4, 6, 8, 10, 20) if step * power >= value)
