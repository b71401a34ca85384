"""Changes to a material, each of which returns a new one."""

import re
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, ValidationError

from ....schemas.base import explain
from ....schemas.commands import Link, Material, Node, Setting, Stop
from ...geometry.transforms import unit
from ..registry import Hex, Length, Point, Share, refuse, register
from ..shader_graph import Socket, linear
from ..surface_graph import GIVEN, SurfaceGraph
from ..textures import aligned, cells, facing_up, noise, patches, spots, veins, warped, wave
from .surfaces import GROUP

Stretch = Annotated[float, Field(ge=0.01, le=1000)]
Pattern = Literal["patches", "clouds", "veins", "speckles", "stripes", "checks", "gradient", "tops"]
NodeValue = bool | float | str | list[float] | list[tuple[Share, Hex]]

SHIFT_PER_NODE = 0.37
"""In feature sizes. Shifting by a material's node count keeps its layers from sharing one pattern."""
OCCLUSION_SAMPLES = 2


@register("surface", GROUP, 'layer(stone("#b5a88c", "granite"), "#4a3a2c", "veins", 0.05, 0.15, stretch=6)')
def layer(
    material: Material,
    color: Hex,
    pattern: Pattern = "patches",
    size: Length = 0.1,
    coverage: Share = 0.3,
    opacity: Share = 1,
    stretch: Stretch = 1,
    direction: Point = (1, 0, 0),
) -> Material:
    """A second colour; nest for more. Features `size` m wide stretch along `direction` (the object's axes).
    Stripes repeat along it; a gradient covers that end. Tops: moss, snow, dust, browning.
    """
    g = SurfaceGraph(material)
    place = _pattern_space(g, material, size, stretch, direction)
    if pattern == "patches":
        mask = patches(noise(place, size, 5, 0.68), coverage, 0.25)
    elif pattern == "clouds":
        mask = patches(noise(place, size, 4, 0.6), coverage, 1.8)
    elif pattern == "veins":
        # Sharp cores that fade in and out, in a stain that crumbles into grains.
        course = noise(place, size * 2, 5, 0.62)
        grains, strength = noise(g.position, size * 0.12, 2, 0.8), noise(place, size * 1.3, 1)
        vein = (
            veins(course + grains * 0.05, coverage * 1.2) * 0.7
            + veins(course + grains * 0.2, coverage * 3) * 0.3
        )
        mask = vein * g.step(strength + grains * 0.4, -1.5, 0.9)
    elif pattern == "speckles":
        mask = spots(warped(place, size * 0.7, size * 0.6), size * 1.5, coverage)
    elif pattern == "stripes":
        offset = g.vector("DOT_PRODUCT", g.local, unit(direction).tolist())
        mask = g.math("LESS_THAN", g.math("PINGPONG", offset / size, 0.5), coverage / 2)
    elif pattern == "checks":
        # Shifted a little, since faces often lie right on a boundary.
        squares = aligned(g.local, direction, stretch, size * 0.013)
        mask = g.node("TexChecker", {"Vector": squares, "Scale": 1 / size})["Fac"]
    elif pattern == "gradient":
        centred = g.vector("SUBTRACT", g.node("TexCoord")["Generated"], 0.5)
        height = g.vector("DOT_PRODUCT", centred, (direction / np.abs(direction).sum()).tolist()) + 0.5
        blend = max(min(coverage, 1 - coverage), 0.01)
        mask = g.step(
            height + noise(place, size, 3) * (0.12 * blend), 1 - coverage - blend, 1 - coverage + blend
        )
    else:
        level = 1 - 2 * coverage
        mask = g.step(facing_up(g) + noise(place, size, 4, 0.7) * 0.2, level - 0.25, level + 0.25)
    mask = mask * opacity
    g.cover(mask, linear(color))
    if material.metallic and pattern in ("patches", "speckles", "tops"):
        _dull(g, mask, material.metallic)
    return g.material()


def _pattern_space(
    g: SurfaceGraph, material: Material, size: float, stretch: float, direction: Point
) -> Socket:
    if not unit(direction).any():
        raise refuse("`direction` has no length; give one such as (1, 0, 0).")
    return aligned(g.position, direction, stretch, SHIFT_PER_NODE * size * len(material.nodes))


def _dull(g: SurfaceGraph, mask: Socket, metallic: float) -> None:
    """What lies on metal, such as rust or paint, is not metal."""
    below = g.get("surface", "Metallic")
    g.set("surface", {"Metallic": (1 - mask) * (metallic if below is None else below)})
    g.roughen(mask * 0.4)


@register("surface", GROUP, 'bump(metal("#c77b55", "polished"), 0.02, 0.001, "dents")')
def bump(
    material: Material,
    size: Length = 0.01,
    depth: Length = 0.001,
    pattern: Literal["noise", "wrinkles", "pebbles", "dents", "ribs"] = "noise",
    stretch: Stretch = 1,
    direction: Point = (1, 0, 0),
) -> Material:
    g = SurfaceGraph(material)
    place = _pattern_space(g, material, size, stretch, direction)
    if pattern == "noise":
        height = noise(place, size, 2, 0.5) * 0.25
    elif pattern == "wrinkles":
        height = (abs(noise(place, size * 2, 1, 0.4, 0.4)) - 0.8) * 0.45
    elif pattern == "ribs":
        height = wave(g.vector("DOT_PRODUCT", g.local, unit(direction).tolist()), size) * 0.5
    else:
        distance = cells(place, size)
        height = (distance * distance - 0.3) * (1.5 if pattern == "dents" else -1.5)
    g.emboss(height * depth)
    # Hollows get less light, which a bump alone does not show.
    g.shade(height * min(2 * depth / size, 0.7))
    return g.material()


@register("surface", GROUP, 'wear(paint("#35604f"), edges="#b9a27c")')
def wear(
    material: Material,
    edges: Hex | None = None,
    dirt: Hex | None = "#2a2118",
    size: Length = 0.02,
    amount: Share = 0.7,
) -> Material:
    """Colours a solid's edges and crevices, `size` wide. Slower to render."""
    g = SurfaceGraph(material)
    ragged = noise(g.position, size * 1.5, 4, 0.75)
    for color, inside in ((dirt, False), (edges, True)):
        if color:
            reach = (g.step(ragged, -1.5, 2) + 0.05) * size if inside else (ragged * 0.4 + 2) * size
            probe = g.node(
                "AmbientOcclusion",
                {"Distance": reach},
                samples=OCCLUSION_SAMPLES,
                inside=inside,
                only_local=inside,
            )
            g.cover(g.step(probe["AO"], 1, 0.4) * amount, linear(color))
    return g.material()


@register(
    "surface",
    GROUP,
    'shader({"v": {"type": "TexVoronoi", "Vector": "position", "Scale": 40}, '
    '"surface": {"Base Color": "v.Color"}})',
)
def shader(nodes: Annotated[dict[str, dict[str, NodeValue]], Field(max_length=100)]) -> Material:
    """Raw nodes: {"n": {"type": "TexNoise", "Vector": "position", "Scale": 9}, "r": {"type": "ValToRGB",
    "Fac": "n.Fac", "ramp": [(0, "#102030"), (1, "#ffffff")]}, "surface": {"Base Color": "r.Color"}}
    """
    try:
        raw = _raw_material(nodes)
    except ValidationError as error:
        raise refuse(f"These nodes are not valid: {explain(error)}.") from None
    g = SurfaceGraph(raw)
    for name, values in nodes.items():
        g.set(name, {key: g.position for key, value in values.items() if value == "position"})
    return g.material()


def _raw_material(nodes: dict[str, dict[str, Any]]) -> Material:
    declared, links = [], []
    for name, values in nodes.items():
        kind = GIVEN.get(name) or values.get("type")
        if not isinstance(kind, str):
            raise refuse(f'The node "{name}" needs a "type", such as "TexNoise".')
        settings, ramp = [], []
        for key, value in values.items():
            if key == "ramp" and isinstance(value, list) and all(isinstance(stop, tuple) for stop in value):
                ramp = [Stop(position=position, color=linear(color)) for position, color in value]
            elif isinstance(value, str) and "." in value:
                links.append(Link(source=value, to=f"{name}.{key}"))
            elif isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value):
                settings.append(Setting(name=key, value=linear(value)))
            elif key != "type":
                settings.append(Setting(name=key, value=value))
        declared.append(
            Node(id=name, type=f"ShaderNode{kind.removeprefix('ShaderNode')}", settings=settings, ramp=ramp)
        )
    return Material(name="Shader", nodes=declared, links=links)
