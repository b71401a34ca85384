"""The textures of the kinds of stone. `size` is a factor on their patterns."""

from .surface_graph import SurfaceGraph
from .textures import aligned, cell_value, cells, noise, patches, spots, veins, warped


def _rough(g: SurfaceGraph, size: float) -> None:
    relief, weathering = noise(g.position, 0.16 * size, 4, 0.55), noise(g.position, 0.4 * size, 5, 0.75)
    cracks = veins(relief - 0.4, 0.035) * g.step(weathering, 0.5, -1)
    g.shade(relief * 0.1 + noise(g.position, 0.014 * size, 2, 0.85) * 0.13 - (cracks - 0.013) * 0.7)
    g.vary(weathering, (0.19, 0.17, 0.14))
    g.shade((patches(weathering - relief * 0.4, 0.08, 0.12) - 0.09) * 0.3, -0.2)
    # Ledges, where flakes have come away.
    g.emboss((relief + g.step(relief, 0.3, 0.55) * 0.6 + g.step(relief, -0.8, -0.6) * 0.5) * (0.004 * size))
    g.set("surface", {"Specular IOR Level": 0.25})


def _granite(g: SurfaceGraph, size: float) -> None:
    ragged = warped(g.position, 0.004 * size, 0.004 * size)
    crystals, drift = cells(ragged, 0.0035 * size), noise(g.position, 0.07 * size, 4, 0.75)
    # Dark minerals gather in swarms, and leave other places nearly clear.
    mineral = cell_value(crystals) + drift * 0.1
    mica = g.step(mineral, 0.1, -0.05)
    g.shade((mineral - 0.5) * 0.4 + drift * 0.07 + (mica - 0.05) * (4 if g.is_dark else -0.7), 0.12)
    g.vary(noise(g.position, 0.025 * size, 2, 0.7), (0.03, 0.055, 0.1))
    g.shade((0.012 - spots(ragged, 0.016 * size, 0.012)) * 0.9, 0.05)


def _marble(g: SurfaceGraph, size: float) -> None:
    bedding = aligned(g.position, (1, 0.8, 0.6), 3)
    main, fine = noise(bedding, 0.35 * size, 5, 0.55), noise(bedding, 0.11 * size, 4, 0.6)
    lines = veins(main, 0.035) * g.step(fine, -1.5, 1.5) * 0.55 + veins(main, 0.25) * 0.16
    marking = lines + veins(fine, 0.05) * 0.13 + fine * 0.03 - 0.055
    g.shade(marking * (9 if g.is_dark else -1), -0.05)


def _concrete(g: SurfaceGraph, size: float) -> None:
    pits = spots(g.position, 0.012 * size, 0.015)
    g.shade(noise(g.position, 0.5 * size, 6, 0.75) * 0.12 - (pits - 0.015) * 0.55, 0.05)
    g.emboss(noise(g.position, 0.012 * size, 2, 0.7) * (0.00013 * size))


KINDS = {
    "rough": (_rough, 0.85),
    "granite": (_granite, 0.18),
    "marble": (_marble, 0.15),
    "concrete": (_concrete, 0.8),
}
"""Each one's texture and usual roughness."""
