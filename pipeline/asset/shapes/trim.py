"""The details that make a housing read as a product: controls, a hob, a keyboard."""

import itertools

import numpy as np

from ....schemas.parts import Parts
from ...geometry.arrays import Array
from ...geometry.boxes import centered_box, extent, grown, overlaps, with_interval
from ...geometry.transforms import X, Y, Z, rigid
from ..parts.boxes import bounds_in
from .materials import BLACK_GLASS, DIGITS, IRON, STEEL, finished
from .part_builder import PartBuilder, puck

_PROUD = 0.0004  # less than the gap to a door, so that trim needs no collider
_SEGMENTS = {"1": "bc", "2": "abged", "3": "abgcd", "0": "abcdef"}
# Each segment's middle and extent, in a digit that is 1 wide and 2 high.
_STROKES = {
    "a": (0, 1, X), "g": (0, 0, X), "d": (0, -1, X),
    "f": (-0.5, 0.5, Z), "b": (0.5, 0.5, Z), "e": (-0.5, -0.5, Z), "c": (0.5, -0.5, Z),
}  # fmt: skip


def draw_controls(builder: PartBuilder, parts: Parts, shell: Array) -> None:
    """A display and keys on the largest patch of the front that no other part covers."""
    frame = builder.frame
    skin = with_interval(shell, 1, shell[0, 1] - 0.01, shell[0, 1] + 0.002)
    others = (bounds_in(frame, part) for part in parts.parts if part.name != builder.part.name)
    patch = _bare_patch(
        skin, [box for box in others if overlaps(box, skin) and box[0, 1] < shell[0, 1] + _PROUD]
    )
    width, _, height = extent(patch)
    if min(width, height) < 0.025:
        return
    center = np.array([patch.mean(0)[0], shell[0, 1], patch.mean(0)[2]])

    def plate(x: float, z: float, size: Array, layer: int) -> Array:
        return centered_box(size + Y * layer * _PROUD) + center + X * x + Z * z

    if width > height:
        size = np.array([min(0.6 * width, 0.3), 0, min(0.6 * height, 0.06)])
        clock, key = (-0.25 * size[0], 0.0), min(0.3 * size[2], 0.07 * size[0])
        keys = [(x * size[0], 0.0) for x in (0.08, 0.19, 0.3, 0.41)]
    else:
        size = np.array([min(0.74 * width, 0.14), 0, min(0.84 * height, 0.34)])
        clock, key = (0.0, 0.36 * size[2]), min(0.17 * size[0], 0.08 * size[2])
        keys = [(x * size[0], z * size[2]) for x in (-0.27, 0, 0.27) for z in np.linspace(-0.38, 0.16, 5)]
    builder.block(plate(0, 0, size, 2), BLACK_GLASS, bevel=_PROUD, solid=False)
    for x, z in keys:
        builder.block(plate(x, z, (X + Z) * key, 3), STEEL, bevel=_PROUD, solid=False)
    digit = 0.6 * key
    for place, number in zip((-2.4, -0.9, 0.9, 2.4), "1230", strict=True):
        for x, z, way in (_STROKES[stroke] for stroke in _SEGMENTS[number]):
            stroke = plate(
                clock[0] + (place + x) * digit, clock[1] + z * digit, (0.62 * way + 0.2 * (X + Z)) * digit, 3
            )
            builder.flat(stroke, DIGITS)


def draw_hob(builder: PartBuilder) -> None:
    """Four burners under two pan supports, standing on the box."""
    width, depth, _ = builder.size
    top, scale = builder.box[1, 2], min(width, depth) / 0.6
    for x, y in itertools.product((-0.23 * width, 0.23 * width), (-0.21 * depth, 0.21 * depth)):
        radius, place = scale * (0.05 if x * y > 0 else 0.037), rigid(offset=(x, y, top))
        builder.spin(
            [[1.5 * radius, 0], [radius, 0.004], [radius, 0.012], [0, 0.012]], STEEL, place, solid=False
        )
        builder.spin(puck(0.85 * radius, 0.012, 0.02, 0.2), IRON, place, solid=False)
        for way, reach in ((X, 0.205 * width), (-X, 0.205 * width), (Y, 0.21 * depth), (-Y, 0.21 * depth)):
            start = place[:3, 3] + Z * 0.027
            builder.tube([start + way * 0.5 * radius, start + way * reach], 0.004, IRON, solid=False)
    for side in (-1, 1):
        frame = centered_box([0.42 * width, 0.85 * depth, 0.008]) + np.array(
            [side * 0.23 * width, 0, top + 0.027]
        )
        windows = [
            with_interval(grown(frame, Z - 0.008), 1, *sorted((end * 0.004, end * (0.425 * depth - 0.008))))
            for end in (-1, 1)
        ]
        builder.block(frame, IRON, holes=windows, bevel=0.002, solid=False)
        for x, y in itertools.product(*grown(frame, -0.004).T[:2]):
            builder.tube([[x, y, top], [x, y, top + 0.025]], 0.0039, IRON, solid=False)
        builder.block(with_interval(frame, 2, top, frame[1, 2]), None)


def draw_keyboard(builder: PartBuilder, top: float) -> None:
    width, depth, _ = builder.size
    pitch = np.array([0.88 * width / 14, 0.46 * depth / 5, 0])

    def key(column: float, row: int, columns: float) -> Array:
        size = pitch * [columns, 1, 0] - 0.16 * pitch + Z * 2 * _PROUD
        return centered_box(size) + pitch * [column + columns / 2 - 7, row, 0] + Z * top

    rows: tuple[list, ...] = (
        [1] * 4 + [6] + [1] * 4,
        [2] + [1] * 10 + [2],
        [1.5] + [1] * 11 + [1.5],
        [1] * 12 + [2],
        [1] * 14,
    )
    for row, widths in enumerate(rows):
        for column, columns in zip(np.cumsum([0, *widths]), widths, strict=False):
            builder.block(key(column, row, columns), IRON, bevel=_PROUD, solid=False)
    pad = centered_box([0.34 * width, 0.32 * depth, _PROUD]) + np.array([0, -0.28 * depth, top])
    builder.block(pad, finished("#8d9197", "plastic"), bevel=_PROUD, solid=False)


def _bare_patch(face: Array, covered: list[Array]) -> Array:
    """The roomiest rectangle of a face that is clear of some boxes, preferring a high one."""
    patches = [face]
    for box in covered:
        split = []
        for patch in patches:
            if not overlaps(patch, box):
                split.append(patch)
                continue
            for axis in (0, 2):
                split.append(with_interval(patch, axis, patch[0, axis], box[0, axis]))
                split.append(with_interval(patch, axis, box[1, axis], patch[1, axis]))
        patches = sorted(split, key=lambda patch: _room(patch, face))[-24:]
    return patches[-1]


def _room(patch: Array, face: Array) -> float:
    width, _, height = np.clip(extent(patch), 0, None)
    return min(width, height, 0.12) ** 2 * (patch.mean(0)[2] - face[0, 2]) * np.sqrt(width)
