"""Pure white backdrops, as in product photos.

AgX and Filmic show pure white only at some sixteen times the light that whitens paper. A world that bright
washes everything out, and drives the materials to black to make up for it.
"""

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import nearest, size_of, sized
from .protocol import RenderRequest, Stage

# The 8-bit value from which a pixel is white, and the share of the image that makes a backdrop.
PURE = 247
LEAST_SHARE = 0.2
PAPER = 1.5
"""The linear brightness that such a backdrop is taken to have."""
# In pixels: the width of the render that shows how bright the scene's own backdrop is.
WIDTH = 64


def with_dimmed_backdrop(image: Array, stage: Stage) -> Array:
    """The 8-bit target with a large white backdrop dimmed to paper, unless the scene is brighter already."""
    white = image.min(axis=-1) >= PURE
    if white.mean() < LEAST_SHARE:
        return image
    color = stage.render({}, RenderRequest(sized(image.shape[1] / image.shape[0], WIDTH))).color
    there = color[nearest(white, size_of(color))]
    level = max(PAPER, float(np.median(there)) if there.size else 0)
    return np.minimum(image, round(255 * float(stage.view(np.full((1, 3), level)).mean()))).astype(np.uint8)
