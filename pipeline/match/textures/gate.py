"""The gate. A surface that fails one of its checks keeps its own material.

Pasting the target onto anything would look right from the camera. These checks keep the scene right from
other places and under other lights.
"""

import numpy as np

from ....schemas.checks import Check
from ...checks.results import FITNESS, assumption, result
from ...geometry.arrays import Array
from ...geometry.transforms import DIAGONAL
from ...vision.inpainting import smooth_within
from ...vision.masks import dilated
from .delighting import Albedo, brightness, shading, to_log
from .pictures import framed_share, is_convex
from .surfaces import SeenSurface, towards_camera

NO_CARDS, NO_GHOSTS, NO_BAKED_SHADOWS = CHECKS = "no_cards", "no_ghosts", "no_baked_shadows"
CARD_THICKNESS, CARD_GAP = 0.04, 0.15
"""As shares of a surface's extent: how thin a card is, and how far behind it the next thing is."""
MOST_FREE_OUTLINE = 0.5
"""The share of a card's outline that stands free."""
MIN_FRAMED = 0.5
"""The share of a picture's outline along which the target has an edge."""
MIN_OWN_SHARE = 0.3
"""Of a surface's place in the target, what must show that surface."""
MOST_HUE_GAP, MOST_BRIGHTNESS_GAP = 0.75, 1.9
"""Between a material's colour and the target's, as logarithms."""
MOST_PATCHINESS = 0.3
"""How much the hue of a large flat surface may vary from place to place, as a logarithm."""
MOST_SHADING = 1.3
"""The light on a surface may differ from the scene's by this much, as a logarithm."""
MOST_CONTRAST = 0.45
"""Stronger detail on an object, as a logarithm, is the light and shade of another shape."""


class TextureRefusal(Exception):
    """Its text completes "... keeps its own material, because"."""

    def __init__(self, check: str, value: float, reason: str) -> None:
        super().__init__(reason)
        self.check, self.value = check, value

    def as_check(self, name: str) -> Check:
        detail = f'"{name}" keeps its own material, because {self}.'
        if self.check == NO_CARDS:
            return result(FITNESS, self.check, name, self.value, detail, effect="warning")
        return assumption(FITNESS, self.check, name, detail)


def passed(name: str) -> list[Check]:
    return [result(FITNESS, check, name, 0, None) for check in CHECKS]


def check_card(surface: SeenSurface, vertices: Array, *, is_picture: bool) -> None:
    """A card is thin, upright, turned to the camera, and far from what is behind it.

    `vertices` are those of the whole thing that the surface belongs to.
    """
    center, normal = surface.plane
    faces_camera = normal @ towards_camera(surface.frame, center) > DIAGONAL
    thin = np.ptp(vertices @ normal) < CARD_THICKNESS * surface.extent
    if not (thin and faces_camera and abs(normal[2]) < DIAGONAL):
        return
    around = dilated(surface.mask, 3) & ~surface.mask
    behind = (center - surface.frame.position[surface.window][around]) @ normal > CARD_GAP * surface.extent
    free = behind.sum() / max(len(behind), 1)
    if free > MOST_FREE_OUTLINE and not (is_picture and is_convex(surface.mask)):
        raise TextureRefusal(NO_CARDS, free, "it is a flat card where the target may show a solid thing")


def check_framed(surface: SeenSurface, photo: Array) -> None:
    """A real picture ends at its outline. A piece cut from the target goes on beyond it."""
    if (framed := framed_share(surface, photo)) < MIN_FRAMED:
        raise TextureRefusal(NO_CARDS, 1 - framed, "the target shows no picture that ends at its outline")


def check_own_share(surface: SeenSurface, known: Array) -> None:
    if (share := known.sum() / surface.inner.sum()) < MIN_OWN_SHARE:
        raise TextureRefusal(NO_GHOSTS, 1 - share, "the target shows other things in most of its place")


def check_same_thing(surface: SeenSurface, albedo: Albedo) -> None:
    own = to_log(surface.samples(surface.frame.albedo) + 0.02)
    color = np.median(own, axis=0)
    gap = np.median(to_log(np.exp(albedo.log[albedo.known][::3]) + 0.02), axis=0) - color
    hue, level = float(np.std(gap)) * 2, abs(float(brightness(gap)))
    if not surface.is_blank and (hue > MOST_HUE_GAP or level > MOST_BRIGHTNESS_GAP):
        raise TextureRefusal(NO_GHOSTS, hue, "the target shows something of another colour in its place")
    if surface.is_expanse:
        hues = smooth_within(to_log(np.exp(albedo.log) + 0.02), albedo.known, 6)[albedo.known][::7]
        hues -= hues.mean(axis=1, keepdims=True)
        patchiness = float(np.quantile(np.linalg.norm(hues - np.median(hues, axis=0), axis=1), 0.8))
        if patchiness > MOST_PATCHINESS:
            raise TextureRefusal(NO_GHOSTS, patchiness, "the target shows many different things in its place")


def check_shading(surface: SeenSurface, albedo: Albedo) -> None:
    if (gap := float(np.quantile(np.abs(shading(albedo)[albedo.known]), 0.8))) > MOST_SHADING:
        raise TextureRefusal(NO_BAKED_SHADOWS, gap, "the target has deep shadows on it that the scene lacks")
    if not surface.is_expanse and albedo.contrast > MOST_CONTRAST:
        raise TextureRefusal(NO_BAKED_SHADOWS, albedo.contrast, "the target shows shapes on it that it lacks")
