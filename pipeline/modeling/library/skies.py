"""Worlds: what lies behind everything, and the light that it gives."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from ....schemas.commands import AnyCommand, Hdri, Stop, World
from ..registry import Degrees, Hex, Share, register
from ..shader_graph import Input, ShaderGraph, Socket, linear
from ..textures import noise, patches
from .lights import GROUP, Brightness, Elevation, bearing, sun

GIVEN = {"background": "ShaderNodeBackground", "output": "ShaderNodeOutputWorld"}
Angle = Annotated[float, Field(ge=1, le=180)]

HDRI_RADIANCE = {
    "city": 1.56, "courtyard": 0.72, "forest": 1.14, "interior": 1.38,
    "night": 0.16, "studio": 0.63, "sunrise": 0.59, "sunset": 0.6,
}  # fmt: skip
"""How bright each image makes white: the mean of a level surface and one that faces any way."""
CLOUD_CURVATURE = 0.18
"""Keeps clouds from shrinking to nothing at the horizon, as they would on a flat layer."""
SKY_ELEVATIONS, SKY_STRENGTHS = (0, 5, 15, 40, 90), (0.5, 0.25, 0.13, 0.09, 0.08)
"""For each height of the sun, the strength at which the Sky Texture is well exposed."""
SUN_KELVINS = (2200, 3000, 4300, 5500, 5800)


@register("environment", GROUP, 'ambient("#dfe6f0", 0.8)')
def ambient(
    color: Hex = "#ffffff", brightness: Brightness = 0.4, backdrop: Hex | None = None
) -> list[AnyCommand]:
    """Even light; walls block it. The camera sees `backdrop`. Use one of ambient, sky, daylight, hdri."""
    if backdrop is None:
        return [World(color=linear(color), strength=brightness)]
    g = ShaderGraph(GIVEN)
    _show(g, linear(backdrop))
    return [World(color=linear(color), strength=brightness, **g.parts())]


@register("environment", GROUP, 'sky(["#e8dcc8", "#9dbbdc", "#4f82c4"], clouds=0.35)')
def sky(
    colors: Annotated[list[Hex], Field(min_length=1, max_length=16)],
    top: Annotated[float, Field(ge=1, le=90)] = 30,
    clouds: Share = 0,
    cloud_color: Hex = "#f4f2ee",
    flare: tuple[Hex, Degrees, Elevation, Angle] | None = None,
    brightness: Brightness = 1,
    light_color: Hex | None = None,
) -> list[AnyCommand]:
    """Shows `colors` from the horizon up to `top` degrees. `flare`: a glow's (color, azimuth, elevation,
    radius). `brightness` and `light_color` change only the light that it gives.
    """
    g = ShaderGraph(GIVEN)
    view = g.vector("NORMALIZE", g.node("TexCoord")["Generated"])
    height = g.component(view, "z")
    stops = [
        Stop(position=i / max(len(colors) - 1, 1), color=linear(color)) for i, color in enumerate(colors)
    ]
    rise = g.math("ARCSINE", height) / math.radians(top)
    seen = g.node(
        "ValToRGB", {"Fac": rise}, ramp=stops, interpolation="CARDINAL" if len(stops) > 2 else "LINEAR"
    )
    if clouds:
        seen = _clouded(g, seen, view, clouds, linear(cloud_color))
    if flare:
        color, azimuth, elevation, radius = flare
        angle = g.math("ARCCOSINE", g.vector("DOT_PRODUCT", view, bearing(azimuth, elevation)))
        seen = g.mix(g.math("POWER", g.step(angle, math.radians(radius) * 1.4, 0), 2.5), seen, linear(color))
    if light_color is None:
        g.set("background", {"Color": seen})
    _show(g, seen)
    return [World(color=linear(light_color or colors[-1]), strength=brightness, **g.parts())]


def _clouded(g: ShaderGraph, clear: Socket, view: Socket, coverage: float, color: list[float]) -> Socket:
    height = g.component(view, "z")
    overhead = g.vector("DIVIDE", view, abs(height) + CLOUD_CURVATURE)
    density = noise(overhead, 0.8, 6, 0.58)
    # Where the cloud thickens towards the zenith, the camera sees its shaded underside.
    above = noise(g.vector("MULTIPLY", overhead, 0.94), 0.8, 2, 0.58)
    shadow = g.step(above * 1.3 - density * 0.8, -0.2, 1.6)
    cloud = g.mix(shadow * 0.75, color, g.mix(0.3, [0.5 * channel for channel in color], clear))
    return g.mix(patches(density, coverage, 0.55) * g.step(height, -0.01, 0.09), clear, cloud)


@register("environment", GROUP, "daylight(240, 20)")
def daylight(
    azimuth: Degrees = 225, elevation: Annotated[float, Field(ge=0, le=90)] = 40, brightness: Brightness = 1
) -> list[AnyCommand]:
    """A physical sky with its sun."""
    g = ShaderGraph(GIVEN)
    g.set(
        "background",
        {"Color": g.node("TexSky", sun_disc=False, sun_elevation=elevation, sun_rotation=azimuth % 360)},
    )
    strength, kelvin = (
        float(np.interp(elevation, SKY_ELEVATIONS, values)) for values in (SKY_STRENGTHS, SUN_KELVINS)
    )
    return [
        World(strength=round(strength * brightness, 5), **g.parts()),
        *sun(azimuth, elevation, brightness, kelvin),
    ]


@register("environment", GROUP, 'hdri("courtyard")')
def hdri(
    image: Hdri = "interior", brightness: Brightness = 0.7, azimuth: Degrees = 0, backdrop: Hex | None = None
) -> list[AnyCommand]:
    """Photographed light, with rich reflections for metal, glass and gloss."""
    g = ShaderGraph(GIVEN)
    view = g.node("Mapping", {"Vector": g.node("TexCoord")["Generated"], "Rotation": (0, 0, azimuth)})
    g.set("background", {"Color": g.node("TexEnvironment", {"Vector": view}, name="hdri")})
    if backdrop:
        _show(g, linear(backdrop))
    world = World(strength=round(brightness / HDRI_RADIANCE[image], 5), **g.parts())
    next(node for node in world.nodes if node.id == "hdri").hdri = image
    return [world]


def _show(g: ShaderGraph, color: Input) -> None:
    """The camera sees this, however strongly the `background` node lights the scene."""
    seen = g.node("Emission", {"Color": color}, name="backdrop")
    g.set(
        "output",
        {"Surface": g.mix_shaders(g.node("LightPath")["Is Camera Ray"], Socket(g, "background"), seen)},
    )
