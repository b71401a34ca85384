"""Splits a picture into things, the ground around them, and the shadows on that ground.

Ground is what can be reached from the picture's sides without crossing an edge. A hard shadow has an edge
too, but keeps the ground's hue.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_709
from ...vision.imaging import blur
from ...vision.masks import dilated, eroded

BLACK = 0.01
"""Added before a logarithm, as a share of the picture's mean, so that noise in the dark stays small."""
# An edge is a step in log colour between neighbours. Light alone changes brightness, so that counts less.
BRIGHTNESS_EDGE_WEIGHT = 0.35
FAINTEST_EDGE = 0.03
TEXTURE_EDGES = 2.5
"""Steps below this many times the median are the ground's own texture."""
BARRIER = 0.05
"""The sum of edges that shuts a region off from the sides."""
# How far a shadow's hue may be from the ground's: at least, and for each unit of log darkness along the
# warm and the green axis. Fill light is often cooler or warmer than the key, and seldom greener.
HUE_SLACK = np.array([0.08, 0.05])
SHADOW_HUE_SLACK = np.array([0.3, 0.09])
TONING = 1.2
"""How much of the ground's warmth a deep shadow may also lose, since that may be the key's."""
FAINTEST_SHADOW = 0.1
LIT_TOLERANCE = 0.06
"""In log luminance: ground that is much darker than its fitted level is in shadow, and is left out."""
SURFACE_DEGREE = 4
REFITS = 5
PLAIN_SHARES = (0.2, 0.4)
"""The shares of evenly lit ground in a busy picture and in a plain one."""


@dataclass(frozen=True)
class FigureGround:
    log_color: Array
    figure: Array
    ground: Array
    """A thin band along each outline is neither."""
    lit: Array
    """The log colour that the ground would have at each pixel with nothing on it."""

    @property
    def brightness(self) -> Array:
        return self.log_color @ REC_709

    @property
    def darkness(self) -> Array:
        """The share of the ground's light that is missing."""
        return 1 - np.exp(np.minimum((self.log_color - self.lit) @ REC_709, FAINTEST_SHADOW))

    @property
    def plainness(self) -> float:
        """From 1 for things on a plain backdrop to 0 for a picture that is busy all over."""
        even = self.ground & (np.abs(self.log_color - self.lit).max(axis=-1) < 2 * LIT_TOLERANCE)
        return float(np.interp(even.mean(), PLAIN_SHARES, (0, 1)))


def hue(log_color: Array) -> Array:
    """Warmth, the logarithm of red over blue; and tint, that of green over the other two."""
    red, green, blue = np.moveaxis(log_color, -1, 0)
    return np.stack([red - blue, green - (red + blue) / 2], axis=-1)


def color_of(hues: Array) -> Array:
    """The linear colour of this warmth and tint whose luminance is 1."""
    color = np.exp([hues[0] / 2, hues[1], -hues[0] / 2])
    return color / (color @ REC_709)


def logarithm(linear: Array) -> Array:
    return np.log(np.maximum(linear, 0) + BLACK * linear.mean() + 1e-6)


def split(linear: Array) -> FigureGround:
    log_color = logarithm(linear)
    enclosed = _barrier_to_sides(log_color) > BARRIER
    lit = _lit_ground(log_color, ~dilated(enclosed, 1))
    depth = (lit - log_color) @ REC_709
    slack = HUE_SLACK + SHADOW_HUE_SLACK * np.maximum(depth, 0)[..., None]
    shift = hue(log_color - lit)
    to_neutral = -TONING * hue(lit)[..., 0] * (1 - np.exp(-np.maximum(depth, 0)))
    shift[..., 0] -= shift[..., 0].clip(np.minimum(to_neutral, 0), np.maximum(to_neutral, 0))
    shadow = (depth > FAINTEST_SHADOW) & (np.abs(shift) < slack).all(axis=-1)
    figure = dilated(eroded(enclosed & ~shadow, 1), 1)
    figure = eroded(dilated(figure, 1), 1)
    return FigureGround(log_color, figure, ~dilated(figure, 1), lit)


def _barrier_to_sides(log_color: Array) -> Array:
    """The least sum of edges on the way to two sides. A thing that the frame cuts off touches only one."""
    steps = [
        np.linalg.norm(hue(step), axis=-1) + BRIGHTNESS_EDGE_WEIGHT * np.abs(step @ REC_709)
        for step in (np.diff(log_color, axis=axis) for axis in (0, 1))
    ]
    down, across = (np.maximum(s - max(FAINTEST_EDGE, TEXTURE_EDGES * np.median(s)), 0) for s in steps)
    totals = np.cumsum(np.pad(down, ((1, 0), (0, 0))), 0), np.cumsum(np.pad(across, ((0, 0), (1, 0))), 1)
    cost = np.full((4, *log_color.shape[:2]), np.inf)
    cost[0, 0] = cost[1, -1] = cost[2, :, 0] = cost[3, :, -1] = 0
    for _ in range(3):  # Each pass lets a path turn two more corners.
        for axis, total in enumerate(totals, 1):
            cost = np.minimum.accumulate(cost - total, axis) + total
            cost = np.flip(np.minimum.accumulate(np.flip(cost + total, axis), axis), axis) - total
    return np.sort(cost, axis=0)[1]


def _lit_ground(log_color: Array, ground: Array) -> Array:
    """A smooth surface through the lit ground. Each row has an offset of its own, as for a wall."""
    height, width = ground.shape
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    powers = [(i, j) for i in range(1, SURFACE_DEGREE + 1) for j in range(SURFACE_DEGREE + 1 - i)]
    terms = np.stack([x**i * y**j for i, j in powers], axis=-1)
    weights = start = ground + 1e-4
    for _ in range(REFITS):
        shares = (weights / weights.sum(axis=1, keepdims=True))[..., None]
        centered = terms - (terms * shares).sum(axis=1, keepdims=True)
        weighted = (centered * weights[..., None]).reshape(-1, len(powers)).T
        normal = weighted @ centered.reshape(-1, len(powers)) + 1e-3 * weights.sum() * np.eye(len(powers))
        lit = centered @ np.linalg.solve(normal, weighted @ log_color.reshape(-1, 3))
        lit += (log_color * shares).sum(axis=1, keepdims=True)
        excess = blur((log_color - lit) @ REC_709, 1)
        weights = start / (1 + (np.maximum(-excess, 0) / LIT_TOLERANCE) ** 2) ** 2
    return lit
