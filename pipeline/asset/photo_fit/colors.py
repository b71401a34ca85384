"""Parts' colours, read from the photo where the built shapes show them."""

import numpy as np
from PIL import Image

from ....schemas.assembly import View
from ....schemas.parts import Finish, Parts, Shape
from ...geometry.arrays import Array
from ...vision.imaging import reduced
from ...vision.masks import eroded
from ..assembly.build import build_asset
from ..shapes.part_builder import PartBuilder
from .id_buffer import IdBuffer

_SIDE, _FEWEST_PIXELS = 450, 40
# Light only takes away, so the truest colour is found among the brighter pixels, short of the highlights.
_OUTSIDE, _INSIDE = (50, 85), (55, 85)
_METAL = (80, 97)  # it mirrors the dark of the room too, so only its brightest shows what it can reflect
_CAVITY_GAMMA = 0.6  # even the brightest of a cavity is in shade, and the darker it looks the more so


def with_colors(parts: Parts, photo: Image.Image, view: View) -> Parts:
    """A copy in which each part that the photo shows has a colour. Stated colours stay."""
    if all(part.shape and part.shape.color for part in parts.parts):
        return parts.model_copy(deep=True)
    asset, image = build_asset(parts, settle=False), reduced(photo, _SIDE)
    sight = IdBuffer(asset, view, (image.shape[1], image.shape[0]))
    outer: dict[str, Array] = {}
    inner: dict[str, Array] = {}
    for index, (name, visual) in enumerate(sight.visuals):
        sketch = PartBuilder(asset.links[name].part)
        if visual.material in (sketch.material, sketch.lining):
            pixels = image[eroded(sight.visual == index, 1)]
            if len(pixels) >= _FEWEST_PIXELS:
                (outer if visual.material == sketch.material else inner)[name] = pixels
    result = parts.model_copy(deep=True)
    lit = {name: _lit(pixels, _OUTSIDE) for name, pixels in outer.items()}
    recipes = {part.name: part.shape or Shape() for part in asset.parts.parts}
    for part in result.parts:
        shape, recipe = part.shape or Shape(), recipes[part.name]
        alike = [name for name in outer if _role(recipes[name]) == _role(recipe)]
        if shape.color or not alike:
            continue
        # Doors that stand at different angles to the light still get one colour.
        own = lit[part.name if part.name in alike else alike[0]]
        pixels = np.vstack([outer[name] for name in alike if _one_paint(own, lit[name], 1.45)])
        color = _lit(pixels, _OUTSIDE)
        shape.finish = shape.finish or _finish(recipe.finish, color)
        shape.color = _hex(_lit(pixels, _METAL) if shape.finish in ("steel", "chrome") else color)
        if not shape.inside_color and part.name in inner:
            lining = _lit(inner[part.name], _INSIDE)
            shape.inside_color = (
                shape.color if _one_paint(color, lining, 1.9) else _hex(255 * (lining / 255) ** _CAVITY_GAMMA)
            )
        part.shape = shape
    return result


def _role(recipe: Shape) -> str | None:
    return "panel" if recipe.kind == "drawer" else recipe.kind


def _lit(pixels: Array, percentiles: tuple[int, int]) -> Array:
    """The well-lit colour of the paint that covers the most, so not that of a label or a handle."""
    tints = pixels / (pixels.sum(1, keepdims=True) + 30)
    distances = np.abs(tints - np.median(tints, 0)).sum(1)
    pixels = pixels[distances <= np.percentile(distances, 75)]
    low, high = np.percentile(pixels.sum(1), percentiles)
    return np.median(
        pixels[(pixels.sum(1) >= low - 1) & (pixels.sum(1) <= high + 1)] if len(pixels) > 20 else pixels, 0
    )


def _one_paint(a: Array, b: Array, shade: float) -> bool:
    """Whether two colours differ by no more than light and shade do."""
    first, second = a + 10, b + 10
    tint = np.abs(first / first.sum() - second / second.sum()).sum()
    return bool(tint < 0.06 and abs(np.log(first.sum() / second.sum())) < np.log(shade))


def _finish(guessed: Finish | None, color: Array) -> Finish | None:
    """The finish that was guessed for the kind of object, unless the colour rules it out."""
    red, green, blue = color
    if guessed in ("steel", "chrome"):
        return guessed if np.ptp(color) < 14 and 90 < green < 235 else "paint"
    if guessed == "wood":
        return guessed if red > green > blue and red - blue > 25 else "paint"
    return guessed


def _hex(color: Array) -> str:
    return "#" + bytes(np.clip(color, 8, 245).round().astype(np.uint8)).hex()
