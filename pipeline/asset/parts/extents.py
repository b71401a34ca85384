"""How far parts really reach: a round one falls short of its box's corners, and pieces stand outside."""

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import CORNER_SIGNS, aabb
from ...geometry.surfaces import lathe
from ...geometry.transforms import apply
from .boxes import box_frame
from .pieces import piece_surfaces
from .revolved import axis_and_profile, is_revolved, lathe_to_box


def outline(parts: Parts, part: Part) -> Array:
    """Points whose hull holds the part, along its own axes and as shares of its box, from -0.5 to 0.5."""
    if is_revolved(parts, part):
        axis, profile = axis_and_profile(parts, part)
        own = apply(lathe_to_box(np.ones(3), axis), lathe(profile, 24).vertices)
    else:
        only_pieces = part.shape and part.shape.kind == "custom"
        own = np.zeros((0, 3)) if only_pieces else CORNER_SIGNS / 2
    return np.vstack([own, *(piece.vertices / part.world_size for piece in piece_surfaces(part))])


def part_bounds(parts: Parts, part: Part) -> Array:
    return aabb(apply(box_frame(part), outline(parts, part) * part.world_size))


def rest_bounds(parts: Parts) -> Array:
    """The bounds of the whole object in the world, with every joint at rest."""
    return aabb([part_bounds(parts, part) for part in parts.parts])
