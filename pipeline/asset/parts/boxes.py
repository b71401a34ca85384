"""A part's oriented bounding box."""

from typing import get_args

import numpy as np

from ....schemas.parts import Corner, Part, Parts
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
    """The axis-aligned bounds of a part's box in another frame."""
    return aabb(apply(np.linalg.inv(frame), box_corners(part)))


def parent_of(parts: Parts, part: Part) -> Part:
    return parts.named(str(part.parent))


def unrelated_parts(parts: Parts, part: Part) -> list[Part]:
    """All but the part itself, its parent and its descendants."""
    family = [part.parent, *(child.name for child in parts.subtree(part.name))]
    return [other for other in parts.parts if other.name not in family]
