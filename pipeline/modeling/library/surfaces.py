"""Materials. Each varies about the colour asked for, and its textures are sized in metres."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Annotated, Any, Literal, cast

from pydantic import Field

from ....schemas.commands import Material
from .. import natural_textures, stones
from ..registry import Function, Hex, Length, Share, register
from ..shader_graph import linear
from ..surface_graph import SurfaceGraph
from ..textures import (
    along,
    facing_up,
    noise,
    patches,
    stretched,
    veins,
    warped,
)

GROUP = "Surfaces"
Axis = Literal["x", "y", "z"]
Zoom = Annotated[float, Field(ge=0.01, le=1000)]

FROSTED = 0.2
"""The roughness from which a pane blurs what is behind it, and so has to refract."""


def _surface(example: str) -> Callable[[Function], Function]:
    """Registers a surface, and remembers its results: generators ask for their defaults at every call."""

    def add(function: Function) -> Function:
        remembered = lru_cache(maxsize=256)(function)

        @wraps(function)
        def copied(*args: Any, **keywords: Any) -> Any:
            return remembered(*args, **keywords).model_copy()

        return register("surface", GROUP, example)(cast(Function, copied))

    return add


@_surface('paint("#3f6f8f")')
def paint(color: Hex = "#e8e4dc", roughness: Share = 0.45) -> Material:
    """Also plastic, rubber, paper. Any surface's `color` is its mean, unlit."""
    g = SurfaceGraph.new("paint", color, roughness)
    uneven = noise(g.position, 0.15)
    g.shade(uneven * 0.015)
    g.roughen(uneven * (0.07 * roughness))
    return g.material()


@_surface('ceramic("#7fa3a0")')
def ceramic(color: Hex = "#eeeae2", roughness: Share = 0.12) -> Material:
    """Glazed; terracotta at roughness 0.8."""
    g = SurfaceGraph.new("ceramic", color, roughness)
    g.shade(noise(g.position, 0.05, 4, 0.75) * (0.025 + 0.09 * roughness), 0.2)
    g.emboss(noise(g.position, 0.025, 0) * 0.00006)
    return g.material()


@_surface('plaster("#d9c7a5", age=0.6)')
def plaster(color: Hex = "#e3ded3", age: Share = 0.1) -> Material:
    """`age` stains and roughens it."""
    g = SurfaceGraph.new("plaster", color, 0.9)
    runs = noise(stretched(g.position, along("z", 9)), 0.12, 3, 0.7)
    blotches = noise(g.position, 0.9, 5, 0.72)
    g.shade(
        blotches * (0.015 + 0.13 * age) - (patches(runs + blotches * -0.6, 0.25, 1.2) - 0.3) * (0.3 * age),
        0.2,
    )
    g.emboss(noise(g.position, 0.04, 3, 0.75) * (0.0002 + 0.0008 * age))
    return g.material()


@_surface('wood("#a9794a")')
def wood(
    color: Hex = "#a9794a", roughness: Share = 0.45, grain: Axis = "x", figure: Share = 0.5, age: Share = 0
) -> Material:
    """Grain follows a piece's length, else `grain`. `figure` is its contrast; `age` weathers it."""
    g = SurfaceGraph.new("wood", color, min(roughness + 0.4 * age, 1))
    place = g.grain(grain)
    fibres = noise(stretched(place, along("x", 30)), 0.003, 2, 0.7)
    bands = noise(stretched(place, along("x", 22)), 0.05, 3, 0.7)
    # Growth rings are the contours of a smooth field, which makes both straight grain and arches.
    trunk = noise(stretched(place, along("x", 11)), 0.2, 1, 0.25)
    rings = g.math("FRACT", trunk * 5.5 + bands * 0.12 + fibres * 0.05)
    stain = min(max(0.4 / max(*linear(color), 0.01), 1) ** 0.4, 1.6)  # Dark woods show more figure.
    latewood = g.math("POWER", rings, 3) - 0.25
    g.shade(
        (bands * 0.24 + trunk * 0.1 + fibres * 0.17 - latewood * 0.8) * min(figure * stain + 0.4 * age, 1.1),
        0.2,
    )
    if age:
        splits = patches(noise(stretched(place, along("x", 45)), 0.009, 1), 0.05, 0.35)
        g.shade(noise(place, 0.25, 3, 0.7) * (0.15 * age) - (splits - 0.05) * (0.9 * age), -0.15)
    g.roughen(fibres * 0.035)
    g.emboss(fibres * (0.00003 + 0.0003 * age))
    return g.material()


@_surface("bark()")
def bark(color: Hex = "#5c4b3c", size: Length = 0.035) -> Material:
    """With furrows `size` apart."""
    g = SurfaceGraph.new("bark", color, 0.9)
    ridges = g.step(abs(noise(stretched(g.grain("z"), along("x", 6)), size * 1.3, 2, 0.55)), -0.3, 1.1)
    g.shade((ridges - 0.68) * 1.1 + noise(g.position, size * 0.4, 3, 0.8) * 0.22, 0.1)
    g.vary(noise(g.position, size * 8), (0.08, 0.14, 0.1))
    g.emboss(ridges * (size * 0.25))
    g.set("surface", {"Specular IOR Level": 0.15})
    return g.material()


@_surface('stone("#9a948a", "granite")')
def stone(
    color: Hex = "#8f887c",
    kind: Literal["rough", "granite", "marble", "concrete"] = "rough",
    size: Zoom = 1,
    roughness: Share | None = None,
) -> Material:
    """`size` scales the pattern. Granite and marble are polished."""
    texture, usual = stones.KINDS[kind]
    g = SurfaceGraph.new(
        "stone" if kind == "rough" else kind, color, usual if roughness is None else roughness
    )
    texture(g, size)
    return g.material()


@_surface('leather("#7a4626")')
def leather(color: Hex = "#6b4226", wear: Share = 0.3, roughness: Share = 0.36) -> Material:
    """`wear` creases and scuffs it."""
    g = SurfaceGraph.new("leather", color, roughness)
    patina = noise(g.position, 0.22, 5, 0.75)
    # Creases are long, run down the sides and across the top, and gather in some places only.
    flow = stretched(warped(g.position, 0.3, 0.09), (1, 5, 7))
    folds, slack = noise(flow, 0.035, 2, 0.55), g.step(noise(g.position, 0.25, 0), -1, 1.3)
    creases = veins(folds, 0.09) * slack
    rubbed = g.math("MAXIMUM", facing_up(g), 0) - 0.25
    g.shade(patina * (0.04 + 0.14 * wear) + (rubbed * 0.45 - (creases - 0.04) * 0.7) * wear, 0.1)
    g.roughen(patina * 0.03 + noise(g.position, 0.004, 1) * 0.035)
    g.emboss(
        abs(folds) * (slack + 0.15) * (0.00015 + 0.0011 * wear) + noise(g.position, 0.005, 1, 0.8) * 0.00004
    )
    g.set("surface", {"Specular IOR Level": 0.65})
    return g.material()


@_surface('fabric("#7d8a96")')
def fabric(
    color: Hex = "#b5ab9a", kind: Literal["weave", "velvet", "knit"] = "weave", thread: Length = 0.002
) -> Material:
    g = SurfaceGraph.new("fabric" if kind == "weave" else kind, color, 0.9)
    natural_textures.cloth(g, kind, thread)
    return g.material()


@_surface('metal("#c9a45c", "worn")')
def metal(color: Hex = "#c4c4c4", kind: Literal["polished", "brushed", "worn"] = "brushed") -> Material:
    g = SurfaceGraph.new("metal", color, {"polished": 0.08, "brushed": 0.32, "worn": 0.42}[kind], metallic=1)
    if kind == "polished":
        g.roughen(noise(g.position, 0.05) * 0.015)
    elif kind == "brushed":
        lines = noise(stretched(g.position, (120, 120, 1)), 0.0012, 2, 0.8)
        g.shade(lines * 0.035)
        g.roughen(lines * 0.03)
    else:
        tarnish = noise(g.position, 0.06, 5, 0.75)
        g.shade(tarnish * -0.17, 0.15)
        g.roughen(tarnish * 0.07)
        g.emboss(noise(g.position, 0.02, 1) * 0.0001)
    return g.material()


@_surface('glass("#d8efe6", thin=False)')
def glass(
    color: Hex = "#ffffff", roughness: Share = 0, thin: bool = True, reflection: Share = 0.08
) -> Material:
    """Lets light through. Panes are `thin`, and mirror by `reflection`; vessels and drinks are not."""
    g = SurfaceGraph.new("glass", color, roughness, transmission=1)
    clear = g.node("BsdfTransparent", {"Color": g.final_color})
    if thin and roughness < FROSTED:
        grazing = g.math("POWER", g.node("LayerWeight")["Facing"], 5)
        g.set("surface", {"Base Color": (1, 1, 1), "Metallic": 1, "Transmission Weight": 0})
        g.output(g.mix_shaders(grazing * (1 - reflection) + reflection, clear, g.principled))
    else:
        _pass_light(g)
    return g.material()


def _pass_light(g: SurfaceGraph) -> None:
    """Refraction would block lamps, whose light then only arrives as noisy caustics."""
    path = g.node("LightPath")
    lighting = g.math("MAXIMUM", path["Is Shadow Ray"], path["Is Diffuse Ray"])
    g.output(g.mix_shaders(lighting, g.principled, g.node("BsdfTransparent", {"Color": g.final_color})))


@_surface('water("#2f5a5e")')
def water(color: Hex = "#2c4a4c", ripple: Length = 0.4, waves: Share = 0.3, clear: bool = False) -> Material:
    """For one flat face. `ripple` is the wavelength; `clear` shows the bed."""
    g = SurfaceGraph.new("water", color, 0.04, transmission=float(clear))
    g.set("surface", {"IOR": 1.33})
    g.emboss(noise(stretched(g.position, along("x", 1.8)), ripple, 2, 0.45) * (0.05 * ripple * waves))
    if clear:
        _pass_light(g)
    return g.material()


@_surface("foliage()")
def foliage(color: Hex = "#4f7a2e", roughness: Share = 0.5, translucency: Share = 0.6) -> Material:
    """Leaves, petals, lampshades, curtains: light shines through."""
    g = SurfaceGraph.new("foliage", color, roughness)
    g.vary(noise(g.position, 0.06, 1), (0.14, 0.1, 0.05))
    g.set("surface", {"Specular IOR Level": 0.3})
    # Light that has passed through is more saturated, and no more leaves a leaf than reached it.
    passed = g.vector("MULTIPLY", g.final_color, (translucency * 1.1, translucency * 1.1, translucency * 0.7))
    unreflected = g.vector("MAXIMUM", g.vector("SUBTRACT", 1, g.final_color), 0.15)
    through = g.node("BsdfTranslucent", {"Color": g.vector("MINIMUM", passed, unreflected)})
    g.output(g.node("AddShader", {"0": g.principled, "1": through}))
    return g.material()


@_surface('ground("#8a8175", "gravel")')
def ground(
    color: Hex = "#6b5842", kind: Literal["soil", "grass", "gravel", "sand", "snow", "asphalt"] = "soil"
) -> Material:
    g = SurfaceGraph.new(kind, color, 0.6 if kind == "snow" else 0.9)
    natural_textures.terrain(g, kind)
    return g.material()


@_surface('food("#b9772f")')
def food(
    color: Hex = "#c08440", kind: Literal["crust", "crumb", "flesh", "glaze"] = "crust", size: Zoom = 1
) -> Material:
    """Baked crust; cut bread or sponge; fruit, cheese or meat; icing or sauce. `size` scales the pattern."""
    g = SurfaceGraph.new(kind, color, {"crust": 0.55, "crumb": 0.95, "flesh": 0.38, "glaze": 0.18}[kind])
    natural_textures.edible(g, kind, size)
    return g.material()


@_surface('glow("#ffb45e", 1.5)')
def glow(color: Hex = "#ffd9a0", strength: Annotated[float, Field(ge=0, le=1e4)] = 1) -> Material:
    """At strength 1 it shows as `color`. Add a lamp to light things."""
    g = SurfaceGraph.new("glow", color, 1, emission_color=linear(color), emission_strength=strength)
    g.set("surface", {"Emission Color": g.final_color, "Base Color": (0, 0, 0), "Specular IOR Level": 0})
    return g.material()
