"""Shares out the sections that most need remodelling, each group with enlarged pictures of its own."""

from pathlib import Path

import numpy as np
from PIL import Image

from ....schemas.calls import Picture
from ....schemas.fit import MODELERS, Assignment
from ...geometry.arrays import Array
from ...vision.imaging import box_of, nearest, size_of
from ..fit.protocol import Box
from . import zooms
from .subjects import SubjectMap

SECTIONS_EACH, PICTURES_EACH = 5, 4
FEWEST_SECTIONS = 9
"""With fewer worth remodelling, one builder has time for all."""
LEAST_SHARE, MOST_BOX_SHARE = 0.001, 0.35
"""Of the picture: the pixels that a section must cover, and the most that its box may."""
LEAST_RMS = 0.05
"""In display values. A section that differs by less is left alone."""
PLANE_SHARE, PLANE_FLATNESS = 0.04, 0.93
"""A section this large, whose normals average to this length, is a wall or a floor with no shape to trace."""
MARGIN, MOST_ZOOM = 12, 4


def assign(
    target: Image.Image, screenshot: Image.Image, subjects: SubjectMap, folder: Path
) -> list[Assignment]:
    """Both images are of one size. Pictures are written into `folder`."""
    ranked = _worst_first(np.asarray(target, np.float32) - np.asarray(screenshot), subjects)
    if len(ranked) < FEWEST_SECTIONS:
        return []
    boxes = {n: box_of(subjects.numbers == n) * (target.size * 2) for n in ranked[: MODELERS * SECTIONS_EACH]}
    assignments = []
    for index, group in enumerate(_neighbours(boxes), 1):
        pictures: list[Picture] = []
        for number in group[:PICTURES_EACH]:
            box = _with_margin(boxes[number], target.size)
            sheet = zooms.compared(target, screenshot, [box], grid=True, most_zoom=MOST_ZOOM)
            caption = f"{subjects.label(number)} enlarged, target above screenshot, with the target's pixels."
            pictures.append(zooms.saved(sheet, folder, f"section-{index}-{len(pictures) + 1}.png", caption))
        assignments.append(Assignment(sections=[subjects.names[n] for n in group], pictures=pictures))
    return assignments


def _worst_first(difference: Array, subjects: SubjectMap) -> list[int]:
    squares = nearest((difference**2).mean(axis=-1), size_of(subjects.numbers)) / 255**2
    errors = {}
    for number in subjects.sections:
        mask = subjects.numbers == number
        if mask.mean() < LEAST_SHARE or squares[mask].mean() < LEAST_RMS**2:
            continue
        left, top, right, bottom = box_of(mask)
        flatness = np.linalg.norm(subjects.frame.normal[mask].mean(axis=0))
        is_plane = mask.mean() > PLANE_SHARE and flatness > PLANE_FLATNESS
        if not is_plane and (right - left) * (bottom - top) < MOST_BOX_SHARE:
            errors[number] = squares[mask].sum()
    return sorted(errors, key=lambda number: -errors[number])


def _neighbours(boxes: dict[int, Array]) -> list[list[int]]:
    """Each group is the worst section left and those nearest to it, since these must fit together."""
    left, groups = list(boxes), list[list[int]]()
    while left:
        size = -(-len(left) // (MODELERS - len(groups)))
        distances = {number: float(np.linalg.norm(boxes[number] - boxes[left[0]])) for number in left}
        nearest_first = sorted(left, key=distances.__getitem__)
        groups.append([number for number in left if number in nearest_first[:size]])
        left = [number for number in left if number not in groups[-1]]
    return groups


def _with_margin(box: Array, size: tuple[int, int]) -> Box:
    grown = box + MARGIN * np.array([-1, -1, 1, 1])
    left, top, right, bottom = grown.clip(0, size * 2).round().astype(int).tolist()
    return left, top, right, bottom
