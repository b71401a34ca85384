"""A distance between pictures whose details do not line up. Unlike pixel error, it is not lowered by fading.

As in SSIM, brightness, contrast and structure are compared apart: the colour of each region, how strongly it
varies at each scale, and the pattern of that variation once its strength is divided out.
"""

from itertools import pairwise

import numpy as np

from ..geometry.arrays import Array
from .imaging import blur, size_of

# In pixels of an image about 128 wide: the blurs between which the bands lie, and the size of a region.
BAND_SIGMAS = (1.5, 5.0, 14.0)
REGION_SIGMA = 5.0
# Regions are sampled at every so many pixels.
REGION_STRIDE = 4
# Against 1 for a region's colour. Light that is too flat is noticed far sooner than light that is too dim.
CONTRAST_WEIGHT = 8.0
# And so is a tint, by which a wrong brightness could otherwise be made up in one channel.
HUE_WEIGHT = 3.0
# Where details do not line up, regions are matched best with too little contrast. The whole image's has no
# such bias.
OVERALL_CONTRAST_WEIGHT = 20.0
# Contrast is a ratio, as it is to the eye, so that it cannot be had by overexposing. In display values: what
# is added before the logarithm, and the grey at which a ratio counts as much as a difference.
BLACK_LEVEL, MIDDLE_GREY = 0.1, 0.45
# The display values that one standard deviation of a band's pattern counts as.
STRUCTURE_WEIGHT = 0.03
# In display values. The pattern of a flatter region is noise.
FLAT = 0.01


def features(display: Array) -> Array:
    """A vector whose squared distance from another picture's measures how unlike the two look."""
    width, height = size_of(display)
    regions = max(1, width // REGION_STRIDE), max(1, height // REGION_STRIDE)
    colors = blur(display, REGION_SIGMA, regions)
    level = np.maximum(colors.mean(axis=-1, keepdims=True), 0)
    hues = (colors - level) * (MIDDLE_GREY + BLACK_LEVEL) / (level + BLACK_LEVEL)
    parts = [(1.0, colors), (HUE_WEIGHT, hues)]
    grey = np.log(np.maximum(display.mean(axis=-1), 0) + BLACK_LEVEL) * (MIDDLE_GREY + BLACK_LEVEL)
    overall = []
    for finer, coarser in pairwise([grey, *(blur(grey, sigma) for sigma in BAND_SIGMAS)]):
        band = finer - coarser
        contrast = np.sqrt(blur(band**2, REGION_SIGMA) + FLAT**2)
        parts.append((CONTRAST_WEIGHT, contrast[::REGION_STRIDE, ::REGION_STRIDE]))
        parts.append((STRUCTURE_WEIGHT, band / contrast))
        overall.append(np.sqrt(np.mean(band**2)))
    parts.append((OVERALL_CONTRAST_WEIGHT, np.array(overall)))
    return np.concatenate([weight / part.size**0.5 * part.ravel() for weight, part in parts])
