"""The photo's straight edges in image units, each weighted by how much a match with it would prove."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...geometry.arrays import Array
from ...vision.imaging import reduced, size_of
from ...vision.lines import detect_segments, perpendicular
from .camera import IMAGE_SIDE

_WORKING_SIDE = 1000  # pixels, for which the detector is tuned
_HALF_STRENGTH_LENGTH = 15  # image units: shorter lines are mostly texture
_CROWD_DISTANCE = 18  # image units within which a parallel line is a neighbour
_CROWD_SINE = 0.1  # of the angle under which two lines are parallel
_FREE_CROWDING = 4  # parallel lines that cost no strength: the edges of a door and its frame make as many
_OUTLINE_STRENGTH = 0.35  # weaker lines do not count towards the silhouette
_BORDER = 8  # image units: lines that end this near the photo's border are of the background
_MIN_OUTLINE_POINTS = 8  # a silhouette needs more ends than four lines have


@dataclass(frozen=True)
class Lines:
    middles: Array
    tangents: Array
    lengths: Array
    strengths: Array
    """From 0 to 1. Faint edges count nearly as much as strong ones."""
    outline: Array | None
    """Points whose hull is the object's silhouette, if the background is plain."""

    @property
    def normals(self) -> Array:
        return perpendicular(self.tangents)


def find_lines(photo: Image.Image) -> Lines:
    image = reduced(photo, _WORKING_SIDE)
    size, found = np.array(size_of(image)), detect_segments(image)
    scale = IMAGE_SIDE / size.max()
    middles, tangents, lengths = (found.middles - size / 2) * scale, found.tangents, found.lengths * scale
    strengths = found.contrasts / (found.contrasts + 1) * lengths / (lengths + _HALF_STRENGTH_LENGTH)
    strengths /= np.sqrt(np.maximum(1, _crowding(middles, tangents, lengths) / _FREE_CROWDING))
    ends = np.vstack([middles + sign * tangents * lengths[:, None] / 2 for sign in (-1, 1)])
    ends = ends[np.tile(strengths > _OUTLINE_STRENGTH, 2)]
    at_border = (np.abs(ends) > size * scale / 2 - _BORDER).any(1)
    plain_background = len(ends) > _MIN_OUTLINE_POINTS and at_border.sum() <= 1
    return Lines(middles, tangents, lengths, strengths, ends if plain_background else None)


def _crowding(middles: Array, tangents: Array, lengths: Array) -> Array:
    """How many lines run close beside each, itself included. In grain or stripes anything finds a match."""
    offsets, normals = middles - middles[:, None], perpendicular(tangents)
    along, across = (np.einsum("abi,ai->ab", offsets, axes) for axes in (tangents, normals))
    half = lengths[:, None] / 2
    shared = np.clip(along + lengths / 2, -half, half) - np.clip(along - lengths / 2, -half, half)
    beside = (np.abs(across) < _CROWD_DISTANCE) & (np.abs(normals @ tangents.T) < _CROWD_SINE)
    return (shared * beside).sum(1) / lengths
