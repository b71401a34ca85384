"""Lamps, set by how bright they make their subject, so that a first guess is well exposed."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ....schemas.commands import AnyCommand, Light
from ...geometry.color import REC_709
from ..atmosphere import Elevation, bearing
from ..registry import Degrees, Hex, Length, Point, refuse, register
from ..shader_graph import DIGITS, linear

GROUP = "Light and air"
Brightness = Annotated[float, Field(ge=0, le=1000)]
LightColor = Hex | Annotated[float, Field(ge=1000, le=20000)]
"""Or a temperature in kelvin."""

WHITE_KELVIN = 6500
PRIMARY_WAVELENGTHS = np.array([620e-9, 550e-9, 450e-9])
"""Metres. A black body sampled at these stands in for its red, green and blue."""
SECOND_RADIATION_CONSTANT = 1.4388e-2
LEAST_LUMINANCE = 0.3
"""A deep blue or red lamp is strengthened no further than one of this luminance."""
SUN_DISTANCE = 10
"""Metres from the origin at which a sun's object stands, out of the way."""
MAX_WATTS, MAX_LAMP_SIZE = 1e9, 1e3
TYPES: dict[str, Literal["AREA", "POINT", "SPOT"]] = {"area": "AREA", "point": "POINT", "spot": "SPOT"}


def _emission(color: str | float, power: float) -> tuple[list[float], float]:
    """A lamp's colour with its brightest channel at 1, and the energy that matches a white `power`."""
    if isinstance(color, str):
        rgb = np.array(linear(color))
    else:
        hot, white = (
            np.expm1(SECOND_RADIATION_CONSTANT / (PRIMARY_WAVELENGTHS * t)) for t in (color, WHITE_KELVIN)
        )
        rgb = white / hot
    if not rgb.any():
        return [0, 0, 0], 0
    rgb /= rgb.max()
    energy = power / max(float(rgb @ REC_709), LEAST_LUMINANCE)
    return rgb.round(DIGITS).tolist(), min(float(f"{energy:.4g}"), MAX_WATTS)


@register("environment", GROUP, "sun(240, 30, color=4500)")
def sun(
    azimuth: Degrees = 225,
    elevation: Elevation = 40,
    brightness: Brightness = 1,
    color: LightColor = 6200,
    softness: Annotated[float, Field(ge=0, le=180)] = 1,
) -> list[AnyCommand]:
    """From `azimuth` (0 is +Y, 90 +X), in degrees. At `brightness` 1, what faces a light shows its own
    colour; lights add up. `color` is hex or kelvin.
    """
    rgb, energy = _emission(color, math.pi * brightness)
    location = [SUN_DISTANCE * v for v in bearing(azimuth, elevation)]
    return [
        Light(
            name="Sun",
            type="SUN",
            location=location,
            look_at=[0, 0, 0],
            energy=energy,
            color=rgb,
            size=softness,
        )
    ]


@register("environment", GROUP, "lamp((-0.6, -0.5, 0.8), (0, 0, 0.1), size=0.4)")
def lamp(
    position: Point,
    target: Point,
    brightness: Brightness = 0.7,
    color: LightColor = "#ffffff",
    kind: Literal["area", "point", "spot"] = "area",
    size: Length | tuple[Length, Length] | None = None,
    cone: Annotated[float, Field(ge=1, le=180)] = 45,
    highlights: bool = True,
) -> list[AnyCommand]:
    """Unseen itself; `brightness` holds at `target`. Small lamps give crisp shadows and glints."""
    distance = math.dist(position, target)
    if distance < 1e-4:
        raise refuse("A lamp's `target` is the point that it lights, so it must differ from its `position`.")
    size = size or distance * (0.5 if kind == "area" else 0.05)
    width, height = (min(side, MAX_LAMP_SIZE) for side in (size if isinstance(size, tuple) else (size, size)))
    # The irradiance on the axis of a disc of the same area, or at that distance from a point.
    spread = math.pi * distance**2 + width * height if kind == "area" else 4 * math.pi * distance**2
    rgb, energy = _emission(color, math.pi * brightness * spread)
    return [
        Light(
            name="Lamp",
            type=TYPES[kind],
            location=list(position),
            look_at=list(target),
            energy=energy,
            color=rgb,
            size=width if kind == "area" else width / 2,
            size_y=height if kind == "area" and height != width else None,
            spot_angle=cone,
            visible_camera=False,
            visible_glossy=highlights,
        )
    ]
