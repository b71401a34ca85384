"""Parts' colours, read from the photo where the built shapes show them."""

import numpy as np
from PIL import Image

from ....schemas.assembly import View
from ....schemas.parts import Finish, Parts, Shape
from ...geometry.arrays import Array
from ...geometry.color import WHITE
from ...vision.imaging import reduced
from ...vision.masks import eroded
from ..assembly.build import build_asset
from ..shapes.part_builder import PartBuilder
from .id_buffer import IdBuffer

_SIDE = 450  # pixels to which the photo is reduced
_FEWEST_PIXELS = 40  # that a part must show
_CAVITY_GAMMA = 0.6  # even the brightest of a cavity is in shade, and the darker it looks the more so

# Percentiles of brightness. Shade only darkens, so the true colour is bright, but short of highlights.
_OUTER_PERCENTILES = (50, 85)
_INNER_PERCENTILES = (55, 85)
_METAL_PERCENTILES = (80, 97)  # metal also mirrors the dark of the room
_MIN_PERCENTILE_PIXELS = 20  # with fewer, all are used

# Telling paints apart. Levels are 8-bit.
_MAIN_PAINT_PERCENTILE = 75  # of distance from the median chromaticity; the rest is labels and trim
_BLACK_LEVEL = 10  # added to each channel, since the hue of near black is noise
_BLACK_SUM = 3 * _BLACK_LEVEL
_SAME_TINT = 0.06  # summed difference in chromaticity within one paint
_OUTER_SHADE = 1.45  # ratio of brightness that the angle to the light explains
_INNER_SHADE = 1.9  # the same, for a cavity
_METAL_CHROMA = 14  # levels between channels: bare metal is grey
_METAL_DARKEST = 90  # a darker grey is paint
_METAL_BRIGHTEST = 235  # and so is a brighter one
_WOOD_WARMTH = 25  # levels by which wood is redder than blue
_ALBEDO_RANGE = 8, 245  # no real surface is pure black or white


def with_colors(parts: Parts, photo: Image.Image, view: View) -> Parts:
    """A copy in which each part that the photo shows has a colour. Stated colours stay."""
    if all(part.shape and part.shape.color for part in parts.parts):
        return parts.model_copy(deep=True)
    asset, image = build_asset(parts, settle=False), reduced(photo, _SIDE)
    buffer = IdBuffer(asset, view, (image.shape[1], image.shape[0]))
    outer: dict[str, Array] = {}
    inner: dict[str, Array] = {}
    for index, (name, visual) in enumerate(buffer.visuals):
        builder = PartBuilder(asset.links[name].part)
        if visual.material in (builder.material, builder.lining):
            pixels = image[eroded(buffer.visual == index, 1)]
            if len(pixels) >= _FEWEST_PIXELS:
                (outer if visual.material == builder.material else inner)[name] = pixels
    result = parts.model_copy(deep=True)
    lit = {name: _paint_color(pixels, _OUTER_PERCENTILES) for name, pixels in outer.items()}
    recipes = {part.name: part.shape or Shape() for part in asset.parts.parts}
    for part in result.parts:
        shape, recipe = part.shape or Shape(), recipes[part.name]
        alike = [name for name in outer if _paint_group(recipes[name]) == _paint_group(recipe)]
        if shape.color or not alike:
            continue
        # Doors that stand at different angles to the light still get one colour.
        own = lit[part.name if part.name in alike else alike[0]]
        pixels = np.vstack([outer[name] for name in alike if _same_paint(own, lit[name], _OUTER_SHADE)])
        color = _paint_color(pixels, _OUTER_PERCENTILES)
        shape.finish = shape.finish or _finish(recipe.finish, color)
        shape.color = _hex(
            _paint_color(pixels, _METAL_PERCENTILES) if shape.finish in ("steel", "chrome") else color
        )
        if not shape.inside_color and part.name in inner:
            lining = _paint_color(inner[part.name], _INNER_PERCENTILES)
            shape.inside_color = (
                shape.color
                if _same_paint(color, lining, _INNER_SHADE)
                else _hex(WHITE * (lining / WHITE) ** _CAVITY_GAMMA)
            )
        part.shape = shape
    return result


def _paint_group(recipe: Shape) -> str | None:
    """Parts of one group usually share a paint: drawers match doors."""
    return "panel" if recipe.kind == "drawer" else recipe.kind


def _paint_color(pixels: Array, percentiles: tuple[int, int]) -> Array:
    """The well-lit colour of the paint that covers the most, so not that of a label or a handle."""
    tints = pixels / (pixels.sum(1, keepdims=True) + _BLACK_SUM)
    distances = np.abs(tints - np.median(tints, 0)).sum(1)
    pixels = pixels[distances <= np.percentile(distances, _MAIN_PAINT_PERCENTILE)]
    low, high = np.percentile(pixels.sum(1), percentiles)
    return np.median(
        pixels[(pixels.sum(1) >= low - 1) & (pixels.sum(1) <= high + 1)]
        if len(pixels) > _MIN_PERCENTILE_PIXELS
        else pixels,
        0,
    )


def _same_paint(a: Array, b: Array, shade: float) -> bool:
    """Whether two colours differ by no more than light and shade do."""
    first, second = a + _BLACK_LEVEL, b + _BLACK_LEVEL
    tint = np.abs(first / first.sum() - second / second.sum()).sum()
    return bool(tint < _SAME_TINT and abs(np.log(first.sum() / second.sum())) < np.log(shade))


def _finish(guessed: Finish | None, color: Array) -> Finish | None:
    """The finish that was guessed for the kind of object, unless the colour rules it out."""
    red, green, blue = color
    if guessed in ("steel", "chrome"):
        return (
            guessed
            if np.ptp(color) < _METAL_CHROMA and _METAL_DARKEST < green < _METAL_BRIGHTEST
            else "paint"
        )
    if guessed == "wood":
        return guessed if red > green > blue and red - blue > _WOOD_WARMTH else "paint"
    return guessed


def _hex(color: Array) -> str:
    return "#" + bytes(np.clip(color, *_ALBEDO_RANGE).round().astype(np.uint8)).hex()
