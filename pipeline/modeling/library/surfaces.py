"""Materials. Each varies about the colour asked for, and its textures are sized in metres."""

from typing import Annotated, Literal

from pydantic import Field

from ....schemas.commands import Material
from ..registry import Hex, Length, Share, register
from ..shader_graph import linear
from ..surface_graph import SurfaceGraph
from ..textures import along, cell_value, cells, noise, patches, spots, stretched, veins, warped, wave

GROUP = "Surfaces"
Axis = Literal["x", "y", "z"]


@register("surface", GROUP, 'paint("#3f6f8f")')
def paint(color: Hex = "#e8e4dc", roughness: Share = 0.45) -> Material:
    """Also plastic, rubber, paper. Any surface's `color` is its mean, unlit."""
    g = SurfaceGraph.new("paint", color, roughness)
    uneven = noise(g.position, 0.15)
    g.shade(uneven * 0.015)
    g.roughen(uneven * (0.07 * roughness))
    return g.material()


@register("surface", GROUP, 'ceramic("#7fa3a0")')
def ceramic(color: Hex = "#eeeae2", roughness: Share = 0.12) -> Material:
    """Glazed; terracotta at roughness 0.8."""
    g = SurfaceGraph.new("ceramic", color, roughness)
    g.shade(noise(g.position, 0.05, 4, 0.75) * (0.025 + 0.09 * roughness), 0.2)
    g.emboss(noise(g.position, 0.025, 0) * 0.00006)
    return g.material()


@register("surface", GROUP, 'plaster("#d9c7a5", age=0.6)')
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


@register("surface", GROUP, 'wood("#a9794a")')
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
    latewood = g.math("POWER", rings, 3) - 0.25
    g.shade((bands * 0.2 + fibres * 0.17 - latewood * 0.8) * (figure + 0.4 * age), 0.2)
    if age:
        splits = patches(noise(stretched(place, along("x", 45)), 0.009, 1), 0.05, 0.35)
        g.shade(noise(place, 0.25, 3, 0.7) * (0.15 * age) - (splits - 0.05) * (0.9 * age), -0.15)
    g.roughen(fibres * 0.035)
    g.emboss(fibres * (0.00003 + 0.0003 * age))
    return g.material()


@register("surface", GROUP, "bark()")
def bark(color: Hex = "#5c4b3c", size: Length = 0.035) -> Material:
    """With furrows `size` apart."""
    g = SurfaceGraph.new("bark", color, 0.9)
    ridges = g.step(abs(noise(stretched(g.grain("z"), along("x", 6)), size * 1.3, 2, 0.55)), -0.3, 1.1)
    g.shade((ridges - 0.68) * 1.1 + noise(g.position, size * 0.4, 3, 0.8) * 0.22, 0.1)
    g.vary(noise(g.position, size * 8), (0.08, 0.14, 0.1))
    g.emboss(ridges * (size * 0.25))
    g.set("surface", {"Specular IOR Level": 0.15})
    return g.material()


@register("surface", GROUP, 'stone("#9a948a", "granite")')
def stone(
    color: Hex = "#8f887c",
    kind: Literal["rough", "granite", "marble", "concrete"] = "rough",
    size: Length = 1,
    roughness: Share | None = None,
) -> Material:
    """`size` scales the pattern. Granite and marble are polished."""
    usual = {"rough": 0.85, "granite": 0.18, "marble": 0.15, "concrete": 0.8}[kind]
    g = SurfaceGraph.new(
        "stone" if kind == "rough" else kind, color, usual if roughness is None else roughness
    )
    place = g.position
    if kind == "rough":
        relief = noise(place, 0.12 * size, 4, 0.62)
        g.shade(relief * 0.13 + noise(place, 0.012 * size, 2, 0.8) * 0.12)
        g.vary(noise(place, 0.35 * size, 3, 0.7), (0.19, 0.14, 0.07))
        g.emboss(relief * (0.004 * size))
    elif kind == "granite":
        crystals = cells(warped(place, 0.004 * size, 0.004 * size), 0.0045 * size)
        drift = noise(place, 0.03 * size, 3, 0.7)
        mineral = cell_value(crystals) + drift * 0.13
        g.shade((mineral - 0.5) * 0.55 - (g.step(mineral, 0.2, 0.1) - 0.16) * 0.7)
        g.vary(cell_value(crystals, "y") - 0.5 + noise(place, 0.1 * size) * 0.25, (0.25, 0, -0.25))
    elif kind == "marble":
        bedding = g.node(
            "Mapping", {"Vector": place, "Rotation": (25, 35, 40), "Scale": (3, 1, 1)}, vector_type="TEXTURE"
        )
        main, fine = noise(bedding, 0.35 * size, 5, 0.55), noise(bedding, 0.11 * size, 4, 0.6)
        lines = veins(main, 0.035) * g.step(fine, -1.5, 1.5) * 0.55 + veins(main, 0.25) * 0.13
        darkening = lines + veins(fine, 0.05) * 0.13 + fine * 0.025 - 0.05
        # Dark marbles have pale veins.
        g.shade(darkening * (-1 if max(linear(color)) > 0.15 else 6), -0.05)
    else:
        pits = spots(place, 0.012 * size, 0.015)
        g.shade(noise(place, 0.5 * size, 6, 0.75) * 0.12 - (pits - 0.015) * 0.55, 0.05)
        g.emboss(noise(place, 0.008 * size, 1) * (0.0002 * size))
    return g.material()


@register("surface", GROUP, 'leather("#6b4226")')
def leather(color: Hex = "#6b4226", wear: Share = 0.3, roughness: Share = 0.4) -> Material:
    g = SurfaceGraph.new("leather", color, roughness)
    patina = noise(g.position, 0.16, 5, 0.7)
    folds = noise(stretched(g.position, (1, 2, 1.4)), 0.03, 2, 0.55)
    creases = veins(folds, 0.07) * g.step(patina, -0.8, 1.4)
    g.shade(patina * (0.07 + 0.28 * wear) + (creases - 0.03) * (0.9 * wear), 0.12)
    g.roughen(patina * 0.035 + creases * 0.15)
    g.emboss(
        g.math("POWER", abs(folds), 0.7) * (0.00008 + 0.0003 * wear) + noise(g.position, 0.0018, 0) * 0.00004
    )
    return g.material()


@register("surface", GROUP, 'fabric("#7d8a96")')
def fabric(
    color: Hex = "#b5ab9a", kind: Literal["weave", "velvet", "knit"] = "weave", thread: Length = 0.002
) -> Material:
    g = SurfaceGraph.new("fabric" if kind == "weave" else kind, color, 0.9)
    if kind == "velvet":
        g.shade(noise(g.position, 0.09, 3, 0.65, 0.8) * 0.17 + noise(g.position, thread, 0) * 0.06)
    elif kind == "weave":
        x, y, z = (noise(stretched(g.position, along(axis, 9)), thread, 1, 0.8) for axis in "xyz")
        g.shade((x + y + z) * 0.085 + noise(g.position, 0.12) * 0.03)
        g.emboss(noise(g.position, thread * 1.2, 0) * (thread * 0.12))
    else:
        x, y, z = (g.component(g.local, axis) for axis in "xyz")
        column = g.math(
            "PINGPONG",
            (x + y * g.step(abs(g.component(g.node("TexCoord")["Normal"], "x")), 0.7, 0.71)) / (thread * 3),
            1,
        )
        stitch = g.math("SINE", column * 3.1416) * (
            wave(z + y + column * (thread * 3), thread * 4) * 0.3 + 0.7
        )
        g.shade((stitch - 0.445) * 0.8 + noise(g.position, thread * 2, 2, 0.8) * 0.09)
        g.emboss(stitch * thread)
    sheen = g.vector("MULTIPLY_ADD", g.final_color, 2, 0.05)
    weight = 1 if kind == "velvet" else 0.25
    g.set(
        "surface",
        {
            "Specular IOR Level": 0.1,
            "Sheen Weight": weight,
            "Sheen Roughness": 0.4,
            "Sheen Tint": g.vector("MINIMUM", sheen, 1),
        },
    )
    return g.material()


@register("surface", GROUP, 'metal("#c9a45c", "worn")')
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


@register("surface", GROUP, 'glass("#d8efe6", thin=False)')
def glass(
    color: Hex = "#ffffff", roughness: Share = 0, thin: bool = True, reflection: Share = 0.08
) -> Material:
    """Lets light through. `thin` (panes, wrappers) does not refract, and mirrors by `reflection`."""
    g = SurfaceGraph.new("glass", color, roughness, transmission=1)
    clear = g.node("BsdfTransparent", {"Color": g.final_color})
    if thin and roughness < FROSTED:
        grazing = g.math("POWER", g.node("LayerWeight")["Facing"], 5)
        g.set("surface", {"Base Color": (1, 1, 1), "Metallic": 1, "Transmission Weight": 0})
        g.output(g.mix_shaders(grazing * (1 - reflection) + reflection, clear, g.principled))
    else:
        _pass_light(g)
    return g.material()


FROSTED = 0.2
"""The roughness from which a pane blurs what is behind it, and so has to refract."""


def _pass_light(g: SurfaceGraph) -> None:
    """Refraction would block lamps, whose light then only arrives as noisy caustics."""
    path = g.node("LightPath")
    lighting = g.math("MAXIMUM", path["Is Shadow Ray"], path["Is Diffuse Ray"])
    g.output(g.mix_shaders(lighting, g.principled, g.node("BsdfTransparent", {"Color": g.final_color})))


@register("surface", GROUP, 'water("#2f5a5e")')
def water(color: Hex = "#2c4a4c", ripple: Length = 0.4, waves: Share = 0.3, clear: bool = False) -> Material:
    """For one flat face. `ripple` is the wavelength; `clear` shows the bed."""
    g = SurfaceGraph.new("water", color, 0.04, transmission=float(clear))
    g.set("surface", {"IOR": 1.33})
    g.emboss(noise(stretched(g.position, along("x", 1.8)), ripple, 2, 0.45) * (0.05 * ripple * waves))
    if clear:
        _pass_light(g)
    return g.material()


@register("surface", GROUP, "foliage()")
def foliage(color: Hex = "#4f7a2e", roughness: Share = 0.5, translucency: Share = 0.6) -> Material:
    """Leaves, petals, lampshades, curtains: light shines through."""
    g = SurfaceGraph.new("foliage", color, roughness)
    g.vary(noise(g.shifted(g.node("TexCoord")["Object"]), 0.06, 1), (0.14, 0.1, 0.05))
    g.set("surface", {"Specular IOR Level": 0.3})
    # Light that has passed through is more saturated, and no more leaves a leaf than reached it.
    passed = g.vector("MULTIPLY", g.final_color, (translucency * 1.1, translucency * 1.1, translucency * 0.7))
    unreflected = g.vector("MAXIMUM", g.vector("SUBTRACT", 1, g.final_color), 0.15)
    through = g.node("BsdfTranslucent", {"Color": g.vector("MINIMUM", passed, unreflected)})
    g.output(g.node("AddShader", {"0": g.principled, "1": through}))
    return g.material()


@register("surface", GROUP, 'ground("#8a8175", "gravel")')
def ground(
    color: Hex = "#6b5842", kind: Literal["soil", "grass", "gravel", "sand", "snow", "asphalt"] = "soil"
) -> Material:
    g = SurfaceGraph.new(kind, color, 0.6 if kind == "snow" else 0.9)
    place = g.position
    g.set("surface", {"Specular IOR Level": 0.3 if kind in ("snow", "asphalt") else 0.08})
    broad = noise(place, 2.5, 4, 0.7)
    if kind == "soil":
        clods = noise(place, 0.06, 3, 0.7)
        g.shade(broad * 0.15 + clods * 0.17 + (spots(place, 0.025, 0.04) - 0.04) * 0.8, 0.1)
        g.emboss(clods * 0.005)
    elif kind == "grass":
        blades = noise(place, 0.02, 1, 0.9)
        g.vary(broad, (0.22, 0.13, 0.08))
        g.shade(blades * 0.3 + noise(place, 0.15) * 0.14, -0.1)
        g.emboss(blades * 0.003)
    elif kind == "gravel":
        pebbles = cells(place, 0.022)
        g.shade((cell_value(pebbles) - 0.5) * 1.0 + broad * 0.08)
        g.shade((0.2 - g.step(pebbles, 0.55, 0.85)) * 0.9)
        g.vary(cell_value(pebbles, "y") - 0.5, (0.2, 0, -0.25))
        g.emboss(pebbles * pebbles * -0.014)
    elif kind == "asphalt":
        grit = noise(place, 0.008, 1, 0.8)
        g.shade(broad * 0.12 + grit * 0.25)
        g.emboss(grit * 0.0005)
    else:
        if kind == "sand":
            g.shade(broad * 0.05 + noise(place, 0.003, 1, 0.9) * 0.1, 0.15)
        g.emboss(noise(stretched(place, along("x", 2)), 0.2, 4, 0.45) * 0.008)
    return g.material()


@register("surface", GROUP, 'food("#b9772f")')
def food(
    color: Hex = "#c08440", kind: Literal["crust", "crumb", "flesh", "glaze"] = "crust", size: Length = 1
) -> Material:
    """Baked crust; cut bread or sponge; fruit, cheese or meat; icing or sauce. `size` scales the pattern."""
    g = SurfaceGraph.new(kind, color, {"crust": 0.55, "crumb": 0.95, "flesh": 0.38, "glaze": 0.18}[kind])
    place = g.position
    if kind == "crust":
        browning, blisters = noise(place, 0.035 * size, 4, 0.65), noise(place, 0.005 * size, 2, 0.65)
        g.shade(browning * 0.2 + blisters * 0.08, 0.4)
        g.roughen(browning * 0.06)
        g.emboss(blisters * (0.00022 * size))
        g.set("surface", {"Specular IOR Level": 0.3})
    elif kind == "crumb":
        pores = g.step(noise(place, 0.006 * size, 2, 0.7), 0.2, 2)
        g.shade((0.17 - pores) * 0.42 + noise(place, 0.03 * size) * 0.03, 0.45)
        g.emboss(pores * (-0.0012 * size))
        g.set("surface", {"Specular IOR Level": 0.1})
    elif kind == "flesh":
        g.shade(noise(place, 0.025 * size, 4, 0.7) * 0.1, 0.45)
        g.emboss(noise(place, 0.002 * size, 0) * (0.00004 * size))
    else:
        pools = noise(place, 0.015 * size, 2, 0.45)
        g.shade(pools * 0.06, 0.4)
        g.emboss(pools * (0.0002 * size))
    return g.material()


@register("surface", GROUP, 'glow("#ffb45e", 1.5)')
def glow(color: Hex = "#ffd9a0", strength: Annotated[float, Field(ge=0, le=1e4)] = 1) -> Material:
    """At strength 1 it shows as `color`. Add a lamp to light things."""
    g = SurfaceGraph.new("glow", color, 1, emission_color=linear(color), emission_strength=strength)
    g.set("surface", {"Emission Color": g.final_color, "Base Color": (0, 0, 0), "Specular IOR Level": 0})
    return g.material()
