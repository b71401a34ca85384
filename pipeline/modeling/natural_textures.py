"""The textures of the kinds of fabric, ground and food."""

from .surface_graph import SurfaceGraph
from .textures import along, cell_value, cells, noise, patches, spots, stretched, warped, wave


def cloth(g: SurfaceGraph, kind: str, thread: float) -> None:
    if kind == "velvet":
        nap = noise(stretched(g.position, (1, 1.5, 2.5)), 0.07, 5, 0.72)
        # Seen along its fibres a pile is dark, and across them pale.
        grazing = g.node("LayerWeight")["Facing"] - 0.3
        g.shade(nap * 0.12 + noise(g.position, thread * 1.5, 0) * 0.07 + grazing * 0.9, 0.15)
        g.emboss(noise(g.position, 0.05, 1) * 0.0004)
    elif kind == "weave":
        # Uneven yarns, which show from further off than the threads do.
        warp, weft = (noise(stretched(g.sheet, along(axis, 14)), thread * 3, 2, 1) for axis in "xy")
        threads = noise(g.position, thread * 1.2, 0)
        g.shade((warp + weft) * 0.085 + threads * 0.08 + noise(g.position, 0.12) * 0.03)
        g.emboss(threads * (thread * 0.12))
    else:
        across, down = (g.component(g.sheet, axis) for axis in "xy")
        column = g.math("PINGPONG", across / (thread * 3), 1)
        stitch = wave(column, 2) * (wave(down + column * (thread * 3), thread * 4) * 0.3 + 0.7)
        g.shade((stitch - 0.445) * 0.8 + noise(g.position, thread * 2, 2, 0.8) * 0.09)
        g.emboss(stitch * thread)
    fuzz = g.vector("MINIMUM", g.vector("MULTIPLY_ADD", g.final_color, 1.5, 0.18), 1)
    g.set("surface", {"Sheen Weight": 0.7 if kind == "velvet" else 0.2, "Sheen Tint": fuzz})
    g.set("surface", {"Sheen Roughness": 0.4, "Specular IOR Level": 0.1})


def terrain(g: SurfaceGraph, kind: str) -> None:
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
        tufts = noise(place, 0.25, 3, 0.8)
        g.shade(blades * 0.28 + tufts * 0.26, -0.2)
        g.shade(noise(place, 18, 2) * 0.12, -0.4)
        g.emboss(tufts * 0.014)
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


def edible(g: SurfaceGraph, kind: str, size: float) -> None:
    place = g.position
    if kind == "crust":
        browning, blisters = noise(place, 0.03 * size, 3, 0.6), noise(place, 0.006 * size, 3, 0.7)
        g.shade(browning * 0.15 + blisters * 0.07, 0.45)
        flour = patches(browning + noise(place, 0.0012 * size, 1) * 0.9, 0.2, 1)
        g.vary(flour - 0.35, (0.15, 0.4, 1.1))
        g.roughen(browning * 0.08)
        g.emboss(blisters * (0.00018 * size))
        g.set("surface", {"Specular IOR Level": 0.25})
    elif kind == "crumb":
        bubbles = warped(stretched(place, (1.35, 1, 1)), 0.005 * size, 0.003 * size)
        holes = spots(bubbles, 0.008 * size, 0.07, 0.9)
        pores = noise(place, 0.0018 * size, 2, 0.75)
        g.shade(pores * 0.075 + (0.09 - holes) * 0.4 + noise(place, 0.012 * size) * 0.055, 0.5)
        g.emboss((pores - holes * 12) * (0.0001 * size))
        g.set("surface", {"Specular IOR Level": 0.05})
    elif kind == "flesh":
        g.shade(noise(place, 0.025 * size, 4, 0.7) * 0.055, 0.4)
        g.emboss(noise(place, 0.008 * size, 3, 0.6) * (0.00012 * size))
    else:
        pools = noise(place, 0.015 * size, 2, 0.45)
        g.shade(pools * 0.06, 0.4)
        g.emboss(pools * (0.0002 * size))
    if kind in ("crumb", "flesh"):
        # Light that spreads under the surface is what tells food from chalk. Burley's needs no closed mesh.
        g.set("surface", {"subsurface_method": "BURLEY", "Subsurface Weight": 0.6})
        g.set("surface", {"Subsurface Radius": (1, 0.9, 0.6), "Subsurface Scale": 0.006 * size})
