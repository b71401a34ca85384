"""Recognising inconsistent guesses: parts whose sizes were estimated one by one, and no longer meet."""

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.boxes import aabb, extent, overlap_matrix
from ..parts.boxes import bounds_in, box_corners
from ..parts.extents import part_bounds, rest_bounds
from ..parts.openings import doors_over, is_closure, side_frame
from ..parts.roles import is_door

NEAR = 0.012  # of the object's diagonal: faces this close were meant to meet
_SLIGHT_OVERHANG = 0.15  # of a part's height: more than this is meant, like a lid above its body


def is_inconsistent(parts: Parts) -> bool:
    """Whether a door or drawer floats before its body, is sunk in it, overhangs it or cuts into another."""
    near = NEAR * float(np.linalg.norm(extent(rest_bounds(parts))))
    fronts = [part for part in parts.subtree()[1:] if is_closure(parts, part) and not doors_over(parts, part)]
    boxes = np.array([aabb(box_corners(part)) for part in fronts]).reshape(-1, 2, 3)
    crossing = np.triu(overlap_matrix(boxes, boxes, near / 2), 1).any()
    return bool(crossing) or any(_misplaced(parts, part, near) for part in fronts)


def floor_and_top(parts: Parts) -> tuple[float, float]:
    """The object's lowest and highest Z. In an inconsistent guess, slight overhangs are taken for errors."""
    levels = np.array([part_bounds(parts, part)[:, 2] for part in parts.subtree()])
    if is_inconsistent(parts):
        trimmed = np.clip(levels, *levels[0])
        slight = np.abs(trimmed - levels) < _SLIGHT_OVERHANG * np.ptp(levels, axis=1, keepdims=True)
        levels = np.where(slight, trimmed, levels)
    return float(levels.min()), float(levels.max())


def _misplaced(parts: Parts, front: Part, near: float) -> bool:
    frame = side_frame(parts, front)
    own, body = (bounds_in(frame, part) for part in (front, parts.named(str(front.parent))))
    overhang = np.maximum(body[0] - own[0], own[1] - body[1])[[0, 2]]
    floating, buried = body[0, 1] - own[1, 1], own[0, 1] - body[0, 1]
    half_sunk = is_door(parts, front) and min(-floating, -buried) > near / 2
    return bool(floating > near or buried > near / 2 or half_sunk or overhang.max() > near)
