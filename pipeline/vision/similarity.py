"""Whether two small images show the same things in the same places, whatever their light and colour.

Pixel error cannot tell: a blank image of the right mean colour scores better than a good likeness that is
a little off. So edges and blobs are compared instead, each normalised by the contrast around it.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from .imaging import blur, gradient_orientations

# Blurs, in pixels of an image about 200 wide: before gradients are taken, and of the edges afterwards.
GRADIENT_SIGMA = 0.7
EDGE_TOLERANCE = 1.2
BLOB_SIGMA = 2.0
# A band-pass filter subtracts a blur this many times wider.
BAND_RATIO = 3
# Contrast is normalised over this many pixels, or blob sizes.
NEIGHBOURHOOD = 4.0
# In display values. Fainter gradients and blobs are mostly noise, and fade out.
FAINT_EDGE = 0.012
FAINT_BLOB = 0.01
# Added to each mean square, so that two featureless images are not correlated by their rounding errors.
BLANK = 1e-12


@dataclass(frozen=True)
class Correlation:
    cosine: float
    """1 for the same features, and about 0 for unrelated ones."""
    significance: float
    """How many standard deviations it lies above the correlation of the images shifted against each other."""


def correlation(one: Array, other: Array) -> Correlation:
    spectrum = np.fft.rfft2(one, axes=(0, 1)) * np.fft.rfft2(other, axes=(0, 1)).conj()
    by_shift = np.fft.irfft2(spectrum.sum(axis=-1), one.shape[:2]) / one.size
    scale = np.sqrt(np.mean(one**2) * np.mean(other**2)) + BLANK
    return Correlation(float(by_shift[0, 0] / scale), float(by_shift[0, 0] / (by_shift.std() + BLANK)))


def edges(image: Array) -> Array:
    """Edge orientations as two channels, the same for light on dark as for dark on light."""
    strength, direction = gradient_orientations(blur(image, GRADIENT_SIGMA))
    doubled_angle = np.dstack([direction.real, direction.imag])
    contrast = strength + blur(strength, NEIGHBOURHOOD) + FAINT_EDGE**2
    return _band_pass(doubled_angle / contrast[..., None], EDGE_TOLERANCE)


def blobs(image: Array) -> Array:
    """Where each channel is brighter or darker than its surroundings."""
    band = _band_pass(image, BLOB_SIGMA)
    contrast = blur((band**2).mean(axis=-1), NEIGHBOURHOOD * BLOB_SIGMA) + FAINT_BLOB**2
    return band / np.sqrt(contrast)[..., None]


def edge_share(image: Array) -> float:
    """The share of the image that lies on an edge: low for a few props, and high for most photographs."""
    down, right = np.gradient(blur(image, GRADIENT_SIGMA), axis=(0, 1))
    return float(((right**2 + down**2).mean(axis=-1) > FAINT_EDGE**2).mean())


def _band_pass(image: Array, sigma: float) -> Array:
    return blur(image, sigma) - blur(image, BAND_RATIO * sigma)
