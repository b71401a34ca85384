"""Enlarged parts of an image, with rulers in the whole image's pixels."""

import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ....schemas.calls import Picture
from ..fit.protocol import Box

MOST_PIXELS = 1_050_000
"""Of one sheet, rulers aside. Services shrink a much larger image, and its labels with it."""
MOST_ZOOM = 2
GRID_STEP = 50
"""In the image's own pixels."""
RULER_WIDTH, RULER_HEIGHT, TITLE_HEIGHT, GAP, TICK = 36, 18, 20, 6, 4
FONT_SIZE = 14
# A light line beside a dark one shows on any colour.
GRID_LIGHT, GRID_DARK = (0, 255, 255, 110), (0, 0, 0, 50)


def quarters(size: tuple[int, int]) -> dict[str, Box]:
    width, height = size
    columns = {"left": (0, math.ceil(width / 2)), "right": (width // 2, width)}
    rows = {"top": (0, math.ceil(height / 2)), "bottom": (height // 2, height)}
    return {
        f"{row}-{column}": (left, top, right, bottom)
        for row, (top, bottom) in rows.items()
        for column, (left, right) in columns.items()
    }


def enlarged(image: Image.Image, box: Box, zoom: float, title: str, *, grid: bool = False) -> Image.Image:
    """A part of the image under a title, with rulers above it and to its left."""
    left, top, right, bottom = box
    size = max(1, round((right - left) * zoom)), max(1, round((bottom - top) * zoom))
    x0, y0 = RULER_WIDTH, TITLE_HEIGHT + RULER_HEIGHT
    tile = Image.new("RGB", (x0 + size[0], y0 + size[1]))
    tile.paste(image.resize(size, Image.Resampling.LANCZOS, box), (x0, y0))
    draw, font = ImageDraw.Draw(tile, "RGBA"), ImageFont.load_default(FONT_SIZE)
    draw.text((x0, 2), title, "yellow", font)
    for column in _marks(left, right):
        x = x0 + round((column - left) * zoom)
        draw.text((x, y0 - TICK), str(column), "white", font, "mb")
        draw.line((x, y0 - TICK, x, y0), "white")
        if grid:
            draw.line((x, y0, x, tile.height), GRID_LIGHT)
            draw.line((x + 1, y0, x + 1, tile.height), GRID_DARK)
    for row in _marks(top, bottom):
        y = y0 + round((row - top) * zoom)
        draw.text((x0 - TICK - 1, y), str(row), "white", font, "rm")
        draw.line((x0 - TICK, y, x0, y), "white")
        if grid:
            draw.line((x0, y, tile.width, y), GRID_LIGHT)
            draw.line((x0, y + 1, tile.width, y + 1), GRID_DARK)
    return tile


def _marks(low: int, high: int) -> range:
    return range(math.ceil(low / GRID_STEP) * GRID_STEP, high, GRID_STEP)


def compared(
    target: Image.Image,
    screenshot: Image.Image,
    boxes: Sequence[Box],
    *,
    grid: bool = False,
    most_zoom: float = MOST_ZOOM,
) -> Image.Image:
    """One column for each box, all of one size: the target above the screenshot."""
    left, top, right, bottom = boxes[0]
    zoom = min(most_zoom, math.sqrt(MOST_PIXELS / (2 * len(boxes) * (right - left) * (bottom - top))))
    tiles = {
        (column, row): enlarged(image, box, zoom, title, grid=grid)
        for column, box in enumerate(boxes)
        for row, (title, image) in enumerate((("target", target), ("screenshot", screenshot)))
    }
    width, height = (side + GAP for side in tiles[0, 0].size)
    sheet = Image.new("RGB", (width * len(boxes), height * 2))
    for (column, row), tile in tiles.items():
        sheet.paste(tile, (column * width, row * height))
    return sheet


def saved(image: Image.Image, folder: Path, file: str, caption: str) -> Picture:
    folder.mkdir(parents=True, exist_ok=True)
    image.save(folder / file, compress_level=1)
    return Picture(file=file, caption=caption)
