"""Finds the light that explains the shadows on a picture's ground.

Each column of a thing's outline is taken for an upright slab, as deep as the thing is wide. The slabs'
shadows are drawn for every direction, and compared with the ground's darkness.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import blur, resize, size_of
from ...vision.masks import eroded
from .figure_ground import FigureGround

AZIMUTHS, ELEVATIONS = (
    grid.ravel() for grid in np.meshgrid(np.arange(-175.0, 180, 10), np.arange(14.0, 80, 8))
)
"""The directions that are tried, in degrees. Azimuth 0 is the camera's side, and 90 is to its right."""
FOCAL_LENGTH = 1.4
"""In picture widths: an ordinary lens."""
FLATTEST_VIEW = np.radians(8)
SHRINK = 2
"""Shadows are compared at this fraction of the picture's size."""
SLAB_DEPTHS, SLAB_HEIGHTS = np.linspace(0.1, 0.9, 4), np.linspace(0, 0.95, 20)
OVERHANGS = (0.0, 0.4)
"""The share of its depth that a thing has in front of its foot: none for a can, nearly half for a ball."""
SPREADS = (7.0, 16.0)
"""Degrees: the widths of the lights that are tried, as standard deviations."""
NEARBY = 0.8
"""Ground counts as far from things as this many of their heights."""


@dataclass(frozen=True)
class CastShadows:
    agreement: Array
    """For each direction, the correlation of its shadows with the picture's."""
    masks: Array
    """For each direction, its shadows."""
    darkness: Array
    weights: Array

    def agreement_besides(self, index: int) -> Array:
        """With what is left of the darkness once one direction's shadows are taken out."""
        masks = self.masks.reshape(len(self.masks), -1)
        known = masks[index] - np.average(masks[index], weights=self.weights)
        depth = (known * self.weights) @ self.darkness / ((known * self.weights) @ known + 1e-9)
        return _correlations(masks, self.darkness - depth * known, self.weights)


def directions(azimuths: Array, elevations: Array) -> Array:
    """Unit vectors towards lights: X is to the camera's right, Y is away from it, and Z is up."""
    around, up = np.radians(azimuths), np.radians(elevations)
    return np.stack([np.sin(around) * np.cos(up), -np.cos(around) * np.cos(up), np.sin(up)], axis=-1)


def inset(mask: Array) -> Array:
    """How many pixels each one lies inside a mask."""
    depth = np.zeros(mask.shape, np.float32)
    for _ in range(min(mask.shape) // 4):
        depth += mask
        mask = eroded(mask, 1)
    return depth


def find_shadows(picture: FigureGround, pitch: float) -> CastShadows | None:
    """`pitch` is how far the camera looks down, in radians. None if nothing stands on the ground."""
    slabs = _slabs(picture.figure)
    if not len(slabs) or not picture.ground.any():
        return None
    width, height = size_of(picture.figure)
    size = width // SHRINK, height // SHRINK
    typical = float(np.average(slabs[:, 2], weights=slabs[:, 2]))
    nearby = blur(picture.figure, NEARBY * typical, size)
    ground = resize(picture.ground, size)
    weights = (ground * np.sqrt(nearby / nearby.max())).ravel() + 1e-9
    darkness = (resize(picture.darkness * picture.ground, size) / (ground + 1e-3)).ravel()
    towards = directions(AZIMUTHS, ELEVATIONS)
    scores, masks = [], []
    footprints = [_shadow_masks(slabs, overhang, pitch, (width, height)) for overhang in OVERHANGS]
    for spread, sharp in product(SPREADS, footprints):
        mixing = np.exp((towards @ towards.T - 1) / np.radians(spread) ** 2) * np.cos(np.radians(ELEVATIONS))
        masks.append((mixing / mixing.sum(axis=1, keepdims=True)).astype(np.float32) @ sharp)
        scores.append(_correlations(masks[-1], darkness, weights))
    best = masks[int(np.max(scores[: len(footprints)], axis=1).argmax())]
    return CastShadows(np.max(scores, axis=0), best.reshape(-1, size[1], size[0]), darkness, weights)


def _slabs(figure: Array) -> Array:
    """For each vertical run of the mask: its column, the row of its foot, its length and its depth."""
    changes = np.diff(np.pad(figure.T.astype(int), ((0, 0), (1, 1))))
    (columns, tops), feet = np.nonzero(changes > 0), np.nonzero(changes < 0)[1]
    inside = inset(figure)
    radius = np.maximum.reduce([np.roll(inside, shift, axis=1) for shift in range(-6, 7, 2)])
    chord = 2 * np.sqrt(inside * (2 * radius - inside))
    depths = [chord[top:foot, x].max() for x, top, foot in zip(columns, tops, feet, strict=True)]
    return np.column_stack([columns, feet, feet - tops, depths])


def _shadow_masks(slabs: Array, overhang: float, pitch: float, size: tuple[int, int]) -> Array:
    """[direction, pixel], at the reduced size."""
    width, height = size
    column, foot, length, depth = slabs.T[..., None, None]
    focal = FOCAL_LENGTH * width
    foreshortening = np.sin(np.maximum(pitch + (foot - height / 2) / focal, FLATTEST_VIEW))
    tall = np.maximum(length - 0.7 * depth * foreshortening, 0.3 * length) / np.cos(pitch)
    columns, rows = width // SHRINK, height // SHRINK
    masks = np.zeros((len(AZIMUTHS), rows + 2, columns + 2), np.float32)  # The border takes what is outside.
    for mask, (right, away, up) in zip(masks, directions(AZIMUTHS, ELEVATIONS), strict=True):
        reach = tall * SLAB_HEIGHTS / up
        back = depth * (SLAB_DEPTHS[:, None] - overhang) - away * reach
        scale = 1 / np.maximum(1 + back * np.cos(pitch) / focal, 0.3)
        x = width / 2 + (column + 0.5 - width / 2 - right * reach) * scale
        y = foot - back * foreshortening * scale
        mask[
            (y / SHRINK + 1).clip(0, rows + 1).astype(int), (x / SHRINK + 1).clip(0, columns + 1).astype(int)
        ] = 1
    return masks[:, 1:-1, 1:-1].reshape(len(masks), -1)


def _correlations(masks: Array, darkness: Array, weights: Array) -> Array:
    weights = (weights / weights.sum()).astype(np.float32)
    darkness = darkness - darkness @ weights
    variances = masks**2 @ weights - (masks @ weights) ** 2
    return masks @ (darkness * weights) / np.sqrt((variances + 1e-3) * (darkness**2 @ weights + 1e-4))
