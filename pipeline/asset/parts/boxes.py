"""A part's oriented bounding box."""

from typing import get_args

import numpy as np

from ....schemas.parts import Corner, Part
from ...geometry.arrays import Array
from ...geometry.boxes import CORNER_SIGNS, aabb
from ...geometry.transforms import apply, rigid, rotation

CORNERS: tuple[str, ...] = get_args(Corner)


def box_frame(part: Part) -> Array:
    """From the box's own axes and centre to the world, at rest."""
    return rigid(rotation(part.euler_deg), part.world_center)


def box_corners(part: Part) -> Array:
    """The eight world corners at rest, in the order of `CORNERS`."""
    return apply(box_frame(part), CORNER_SIGNS * part.world_size / 2)


def bounds_in(frame: Array, part: Part) -> Array:
    """The lower and upper corner of a part's box, as seen from another frame."""
    return aabb(apply(np.linalg.inv(frame), box_corners(part)))
