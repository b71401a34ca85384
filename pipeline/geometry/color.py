"""The sRGB transfer function, and the weights that turn colour into grey."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array

GAMMA = 2.2  # the pure power that is nearest to sRGB
WHITE = 255  # the highest 8-bit level
# Weights of red, green and blue: JPEG's luma, and the luminance of linear sRGB.
REC_601 = np.array([0.299, 0.587, 0.114])
REC_709 = np.array([0.2126, 0.7152, 0.0722])


def to_linear(srgb: Array) -> Array:
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: ArrayLike) -> Array:
    values = np.clip(np.asarray(linear), 0, 1)
    return np.where(values < 0.0031308, values * 12.92, 1.055 * values ** (1 / 2.4) - 0.055)
