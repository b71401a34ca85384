"""Layer 4: is a render usable? Pixels are rows of RGB display values, from 0 to 1."""

from collections.abc import Callable

import numpy as np

from ...schemas.checks import Check
from .results import FITNESS, result

BLACK = 2.5 / 255
SPIKE = 0.3
"""By how much a firefly outshines all but one of its neighbours."""
MAX_FIREFLIES = 0.0002
"""As a share of the pixels."""


def check_render(
    render: np.ndarray, target: np.ndarray | None = None, again: Callable[[], np.ndarray] | None = None
) -> list[Check]:
    """`again` renders with other noise, and is called only if needed. Without it fireflies are not sought.

    Stars, sparks and highlights come back in the same place, and noise does not.
    """
    broken = int((~np.isfinite(render)).any(-1).sum())
    fault = f"{broken:,} pixels of the render are not numbers. Look for a broken texture or shader value."
    checks = [result(FITNESS, "finite_pixels", "render", broken, fault if broken else None)]
    light = _light(render)
    if target is None or target.max() >= BLACK:
        fault = "The render is all black: nothing is lit, or the camera is inside an object."
        checks.append(
            result(FITNESS, "not_black", "render", light.max(), fault if light.max() < BLACK else None)
        )
    if again:
        allowed, around = max(MAX_FIREFLIES * light.size, 2), _neighbours(light)
        spikes = light - around[-2] > SPIKE
        if spikes.sum() > allowed:
            other = _light(again())
            spikes &= np.maximum(other, _neighbours(other)[-1]) - around[-2] < (light - around[-2]) / 3
        count = int(spikes.sum())
        fault = (
            f"The render has {count:,} fireflies: bright specks of noise. Make small, strong lights larger, "
            "roughen the glass or metal near them, or denoise."
        )
        checks.append(result(FITNESS, "no_fireflies", "render", count, fault if count > allowed else None))
    return checks


def _light(pixels: np.ndarray) -> np.ndarray:
    return np.nan_to_num(pixels, posinf=0, neginf=0).max(-1)


def _neighbours(light: np.ndarray) -> np.ndarray:
    """Each pixel's eight, darkest first."""
    padded, (height, width) = np.pad(light, 1, mode="reflect"), light.shape
    shifts = [(y, x) for y in range(3) for x in range(3) if (y, x) != (1, 1)]
    return np.sort([padded[y : y + height, x : x + width] for y, x in shifts], axis=0)
