"""Colours that are read from the photo."""

import numpy as np
from design_loop.pipeline.asset.photo_fit.colors import with_colors
from design_loop.schemas.parts import Shape
from PIL import Image
from snapshots import VIEW, cupboard


def test_a_metal_takes_a_brighter_colour_than_paint_from_the_same_streaks():
    streaks = 90 + 140 * (np.arange(VIEW.width) % 40 / 40)
    photo = Image.fromarray(np.tile(streaks[:, None], (VIEW.height, 1, 3)).astype(np.uint8))
    greys = {}
    for finish in ("paint", "steel"):
        parts = cupboard(20, 25)
        parts.root.shape = Shape(finish=finish)
        greys[finish] = int(with_colors(parts, photo, VIEW).root.shape.color[1:3], 16)
    assert greys["paint"] + 15 < greys["steel"] <= 230
