"""Worlds: what lies behind everything, and the light that it gives."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from ....schemas.commands import AnyCommand, Hdri, Set, Stop, World
from ..atmosphere import Flare, clouded, decoded, encoded, flared
from ..registry import Degrees, Hex, Share, register
from ..shader_graph import Input, ShaderGraph, Socket, linear
from .lights import GROUP, Brightness, sun

GIVEN = {"background": "ShaderNodeBackground", "output": "ShaderNodeOutputWorld"}

HDRI_RADIANCE = {
    "city": (1.54, 1.56, 1.58),
    "courtyard": (0.76, 0.7, 0.86),
    "forest": (1.07, 1.15, 1.31),
    "interior": (1.58, 1.36, 1.04),
    "night": (0.19, 0.16, 0.13),
    "studio": (0.54, 0.64, 0.72),
    "sunrise": (0.57, 0.6, 0.58),
    "sunset": (0.54, 0.59, 0.84),
}
"""The colour that each image gives to white: the mean of a level surface and one that faces any way."""
SKYLIGHT_SATURATION = 0.6
"""Of a sky's light, against its look. Cameras and eyes discount much of the blue in the shade."""
SKY_ELEVATIONS, SKY_STRENGTHS = (0, 5, 15, 40, 90), (0.4, 0.17, 0.11, 0.09, 0.08)
"""For each height of the sun, the strength at which the Sky Texture is well exposed."""
SUN_KELVINS = (2200, 3000, 4300, 5500, 5800)


@register("environment", GROUP, 'ambient("#dfe6f0", 0.8)')
def ambient(
    color: Hex = "#ffffff", brightness: Brightness = 0.4, backdrop: Hex | None = None
) -> list[AnyCommand]:
    """Even light; walls block it. The camera sees `backdrop`. Use one of ambient, sky, daylight, hdri."""
    g = ShaderGraph(GIVEN)
    if backdrop:
        _show(g, linear(backdrop))
    return _world(g, brightness, color)


@register("environment", GROUP, 'sky(["#e8dcc8", "#9dbbdc", "#4f82c4"], clouds=0.35)')
def sky(
    colors: Annotated[list[Hex], Field(min_length=1, max_length=16)],
    top: Annotated[float, Field(ge=1, le=90)] = 30,
    clouds: Share = 0,
    cloud_color: Hex = "#f4f2ee",
    flare: Flare | None = None,
    brightness: Brightness = 1,
    light_color: Hex | None = None,
) -> list[AnyCommand]:
    """Shows `colors` from the horizon up to `top` degrees. `flare`: a glow's (color, azimuth, elevation,
    radius). `brightness` and `light_color` change only its light. Add a sun.
    """
    g = ShaderGraph(GIVEN)
    view = g.vector("NORMALIZE", g.node("TexCoord")["Generated"])
    stops = [
        Stop(position=i / max(len(colors) - 1, 1), color=encoded(color)) for i, color in enumerate(colors)
    ]
    rise = g.math("ARCSINE", g.component(view, "z")) / math.radians(top)
    seen = g.node("ValToRGB", {"Fac": rise}, name="gradient", extras={"ramp": stops})
    if clouds:
        seen = clouded(seen, view, clouds, cloud_color)
    seen = decoded(flared(seen, view, flare))
    if light_color is None:
        g.set("background", {"Color": g.mix(SKYLIGHT_SATURATION, g.node("RGBToBW", {"Color": seen}), seen)})
    _show(g, seen, reflected=True)
    return _world(g, brightness, light_color or colors[-1])


@register("environment", GROUP, "daylight(240, 20)")
def daylight(
    azimuth: Degrees = 225, elevation: Annotated[float, Field(ge=0, le=90)] = 40, brightness: Brightness = 1
) -> list[AnyCommand]:
    """A physical sky with its sun."""
    g = ShaderGraph(GIVEN)
    # Blender 5 defaults to a brighter model.
    air = g.node(
        "TexSky", sky_type="NISHITA", sun_disc=False, sun_elevation=elevation, sun_rotation=azimuth % 360
    )
    g.set("background", {"Color": air})
    strength, kelvin = (
        float(np.interp(elevation, SKY_ELEVATIONS, values)) for values in (SKY_STRENGTHS, SUN_KELVINS)
    )
    return [*_world(g, strength * brightness), *sun(azimuth, elevation, brightness, kelvin)]


@register("environment", GROUP, 'hdri("courtyard")')
def hdri(
    image: Hdri = "interior", brightness: Brightness = 0.7, azimuth: Degrees = 0, backdrop: Hex | None = None
) -> list[AnyCommand]:
    """White-balanced, with rich reflections for metal, glass and gloss."""
    g = ShaderGraph(GIVEN)
    view = g.node("Mapping", {"Vector": g.node("TexCoord")["Generated"], "Rotation": (0, 0, azimuth)})
    photo = g.node("TexEnvironment", {"Vector": view}, extras={"hdri": image})
    g.set("background", {"Color": g.vector("DIVIDE", photo, HDRI_RADIANCE[image])})
    if backdrop:
        _show(g, linear(backdrop))
    return _world(g, brightness)


def _show(g: ShaderGraph, color: Input, *, reflected: bool = False) -> None:
    """The camera sees this, however strongly the `background` node lights the scene."""
    path = g.node("LightPath")
    shown = path["Is Camera Ray"] + path["Is Singular Ray"] if reflected else path["Is Camera Ray"]
    seen = g.node("Emission", {"Color": color}, name="backdrop")
    g.set("output", {"Surface": g.mix_shaders(shown, Socket(g, "background"), seen)})


def _world(g: ShaderGraph, strength: float, color: str = "#ffffff") -> list[AnyCommand]:
    """Colours in hex show as themselves only through the Standard view transform."""
    return [
        World(color=linear(color), strength=round(strength, 5), **g.parts()),
        Set(kind="scene", property="view_transform", value="Standard"),
    ]
