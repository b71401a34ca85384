"""What the air does to the picture: clouds, the glow round a low sun, and haze."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from ...schemas.commands import Graph, Link, Material, Node
from ..geometry.color import GAMMA
from .registry import Degrees, Hex
from .shader_graph import DIGITS, ShaderGraph, Socket, linear
from .textures import noise, patches

Elevation = Annotated[float, Field(ge=-90, le=90)]
Flare = tuple[Hex, Degrees, Elevation, Annotated[float, Field(ge=1, le=180)]]
"""A glow's colour, azimuth, elevation and radius."""

CLOUD_CURVATURE = 0.25
"""Keeps clouds from shrinking to nothing at the horizon, as they would on a flat layer."""
_PREFIX, _MIX = "_haze", "_mix"
"""The start of each haze node's name, and the rest of the last one's."""


def bearing(azimuth: float, elevation: float) -> list[float]:
    """A unit vector. Azimuth 0 is +Y, and 90 is +X."""
    around, up = math.radians(azimuth), math.radians(elevation)
    return [
        round(v, DIGITS)
        for v in (math.sin(around) * math.cos(up), math.cos(around) * math.cos(up), math.sin(up))
    ]


def encoded(color: str) -> list[float]:
    """With gamma, in which colours blend evenly to the eye. In linear light the paler one takes over."""
    return [round(channel ** (1 / GAMMA), DIGITS) for channel in linear(color)]


def decoded(color: Socket) -> Socket:
    return color.graph.node("Gamma", {"Color": color, "Gamma": GAMMA})


def flared(color: Socket, view: Socket, flare: Flare | None) -> Socket:
    """`color` is `encoded`, and `view` a unit vector away from the camera."""
    if flare is None:
        return color
    g, (glow, azimuth, elevation, radius) = view.graph, flare
    angle = g.math("ARCCOSINE", g.vector("DOT_PRODUCT", view, bearing(azimuth, elevation)))
    return g.mix(g.math("POWER", g.step(angle, math.radians(radius) * 1.4, 0), 2.5), color, encoded(glow))


def clouded(clear: Socket, view: Socket, coverage: float, color: str) -> Socket:
    """As `flared`."""
    g, height = view.graph, view.graph.component(view, "z")
    overhead = g.vector("MULTIPLY", g.vector("DIVIDE", view, abs(height) + CLOUD_CURVATURE), (1, 1, 2))
    density = noise(overhead, 0.7, 6, 0.56)
    # Where there is more cloud just above, the camera sees its shaded underside.
    above = noise(g.vector("MULTIPLY_ADD", overhead, (0.96, 0.96, 1), (0, 0, 0.08)), 0.7, 3, 0.5)
    shadow = g.step(above * 1.3 - density * 0.7, -0.3, 1.9)
    cloud = g.mix(shadow * 0.8, encoded(color), g.mix(0.35, [0.7 * c for c in encoded(color)], clear))
    return g.mix(patches(density, coverage, 0.45) * g.step(height, -0.01, 0.09), clear, cloud)


@dataclass(frozen=True)
class Haze:
    """Distance fog as part of each material. A volume would be noisy and slow, and would veil the sky."""

    color: str
    distance: float
    """From the camera, at which half of a thing's own colour is left."""
    start: float = 0
    flare: Flare | None = None

    def over(self, material: Material, metres_per_unit: float = 1) -> Material:
        glows = material.emission_strength > 0 or any(
            node.type == "ShaderNodeEmission" for node in material.nodes
        )
        return material.model_copy(update={"haze": self._graph(metres_per_unit), "sample_emission": glows})

    @lru_cache(1)  # noqa: B019
    def _graph(self, metres_per_unit: float) -> Graph:
        g = ShaderGraph({_MIX: "ShaderNodeMixShader"})
        metres = g.node("CameraData")["View Distance"] * metres_per_unit
        halvings = g.math("MAXIMUM", (metres - self.start) / (self.distance - self.start), 0)
        veil = (1 - g.math("POWER", 0.5, halvings)) * g.node("LightPath")["Is Camera Ray"]
        view = g.vector("MULTIPLY", g.node("NewGeometry")["Incoming"], -1)
        color = flared(g.node("RGB", {"0": encoded(self.color)}), view, self.flare)
        g.set(_MIX, {"0": veil, "2": g.node("Emission", {"Color": decoded(color)})})
        parts = g.parts()
        nodes = [*parts["nodes"], Node(id=_MIX, type="ShaderNodeMixShader")]
        return Graph(
            nodes=[node.model_copy(update={"id": _PREFIX + node.id}) for node in nodes],
            links=[Link(source=_PREFIX + link.source, to=_PREFIX + link.to) for link in parts["links"]],
        )
