"""A reference's light, and the changes that copy it, in an artist's words."""

import math
from bisect import bisect
from collections.abc import Sequence

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_709
from .figure_ground import hue
from .reading import LightReading

Scale = tuple[Sequence[float], Sequence[str]]
"""Thresholds, and the words below, between and above them."""
SIDES: Scale = (20, 70, 110, 160), ("the front", "the front {}", "the {}", "the back {}", "behind")
SOFTNESS: Scale = (6, 14, 30), ("hard", "fairly hard", "soft", "very soft")
WARMTH: Scale = (-0.5, -0.15, 0.2, 0.8), ("cold", "cool", "neutral", "warm", "very warm")
CONTRAST: Scale = (2.5, 4.5), ("low", "medium", "high")
LEVEL: Scale = (0.35, 0.65, 1.3), ("dark", "subdued", "moderate", "bright")
NOTICEABLE_WARMTH = 0.3
UNSURE = 0.3
MOST_NAMES = 3


def _word(scale: Scale, value: float) -> str:
    return scale[1][bisect(scale[0], value)]


def _warmth(color: Array) -> float:
    return float(hue(np.log(np.maximum(color, 1e-6)))[0])


def side(azimuth: float) -> str:
    return _word(SIDES, abs(azimuth)).format("right" if azimuth > 0 else "left")


def names(items: Sequence[str]) -> str:
    shown = [f'"{name}"' for name in items[:MOST_NAMES]]
    shown += [f"{len(items) - MOST_NAMES} more"] if items[MOST_NAMES:] else []
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def stops(factor: float) -> str:
    change = math.log2(max(factor, 1e-9))
    return f"{'raised' if change > 0 else 'lowered'} by {abs(change):.1f} stops"


def describe_reading(reading: LightReading) -> list[str]:
    ratio, toning = 1 / float(reading.fill @ REC_709), _warmth(reading.fill)
    shadows = (
        f", with {'warmer' if toning > 0 else 'cooler'} shadows" if abs(toning) > NOTICEABLE_WARMTH else ""
    )
    color = _word(WARMTH, _warmth(reading.light * (1 - reading.fill)))
    sentences = [
        f"The reference has a {_word(SOFTNESS, reading.angle)}, {color} key light "
        f"from {side(reading.azimuth)}, about {5 * round(reading.elevation / 5)}° up.",
        f"Its contrast is {_word(CONTRAST, ratio)} (light to shadow about {ratio:.2g}:1){shadows}, "
        f"and its exposure is {_word(LEVEL, float(reading.light @ REC_709))}.",
    ]
    if reading.rim:
        sentences.append(f"A rim light comes from the back {'right' if reading.rim > 0 else 'left'}.")
    if reading.certainty < UNSURE:
        sentences.append(
            "It shows no clear cast shadows, so the key's direction and softness are a best guess."
        )
    return sentences


def describe_lamp(name: str, role: str, azimuth: float, angle: float, level: Array, *, added: bool) -> str:
    light = f"a {_word(SOFTNESS, angle)}, {_word(WARMTH, _warmth(level))} {role} light from {side(azimuth)}"
    return f'"{name}" is {"added as" if added else "now"} {light}.'


def describe_world(factor: float, color: Array | None) -> str:
    tint = "" if color is None else f", and is {_word(WARMTH, _warmth(color))} in color"
    return f"The world is {stops(factor) if factor < 100 else 'turned on'}{tint}."
