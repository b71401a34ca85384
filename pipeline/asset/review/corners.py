"""Guiding the user through the corners that they can click on the photo."""

from dataclasses import dataclass, field

import numpy as np

from ....schemas.parts import Landmark, Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import CORNER_SIGNS
from ...geometry.transforms import rotation
from ..parts.boxes import CORNERS, box_corners
from ..parts.openings import doors_over, is_closure
from ..parts.revolved import is_revolved
from ..parts.roles import outward
from ..photo_fit.landmarks import MIN_LANDMARKS

PhotoPoint = tuple[float, float]
"""On the upright photo, as shares of its width and height from the top left."""

# Around the front, then each side, so that each corner is next to the last.
_BODY = (
    "left-front-top", "right-front-top", "right-front-bottom", "left-front-bottom",
    "right-back-bottom", "right-back-top", "left-back-top", "left-back-bottom",
)  # fmt: skip
_MAX_FRONTS = 6
_SKETCH_TILT_DEG, _SKETCH_TURN_DEG = 66, 32
"""The sketch is a three-quarter view from above."""


@dataclass(frozen=True)
class BoxCorner:
    """A corner of a part's box, named as in `CORNERS`."""

    part: str
    name: str

    @property
    def index(self) -> int:
        return CORNERS.index(self.name)

    @property
    def words(self) -> str:
        side, depth, level = self.name.split("-")
        return f"{level} {depth} {side}"


@dataclass
class CornerPicker:
    """Asks for one corner after another, and collects where each is on the photo, with undo."""

    parts: Parts
    size: tuple[int, int]
    """The photo's, in its own pixels."""
    wanted: list[BoxCorner] = field(init=False)
    marks: dict[BoxCorner, PhotoPoint] = field(init=False)
    cursor: int = 0
    """The index in `wanted` of the corner that the next click places; past the end once all are asked for."""
    _undo_stack: list[tuple[int, dict[BoxCorner, PhotoPoint]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.wanted = [BoxCorner(self.parts.root.name, name) for name in _BODY]
        self.wanted += [corner for part in self._fronts() for corner in _diagonal(self.parts, part)]
        given = {BoxCorner(p.name, mark.corner): mark.pixel for p in self.parts.parts for mark in p.landmarks}
        self.marks = {
            c: (xy[0] / self.size[0], xy[1] / self.size[1]) for c in self.wanted if (xy := given.get(c))
        }
        self.cursor = len(self.wanted) if self.ready else 0

    def _fronts(self) -> list[Part]:
        """The largest doors, lids and drawers that can be seen from outside and have corners."""
        parts = self.parts
        outer = [
            p for p in parts.children(parts.root.name) if is_closure(parts, p) and not doors_over(parts, p)
        ]
        square = [part for part in outer if not is_revolved(parts, part)]
        return sorted(square, key=lambda part: -np.sort(part.world_size)[1:].prod())[:_MAX_FRONTS]

    @property
    def current(self) -> BoxCorner | None:
        return self.wanted[self.cursor] if self.cursor < len(self.wanted) else None

    @property
    def lacking(self) -> int:
        """How many more corners of the root it takes to solve the camera."""
        return max(MIN_LANDMARKS - sum(corner.part == self.parts.root.name for corner in self.marks), 0)

    @property
    def ready(self) -> bool:
        return not self.lacking

    @property
    def headline(self) -> str:
        if not (corner := self.current):
            return "Press Enter to fit" if self.ready else "Click a corner of the sketch"
        return f"{self.cursor + 1}. {corner.part.replace('_', ' ').capitalize()[:40]}: {corner.words}"

    @property
    def advice(self) -> str:
        if not (corner := self.current):
            return "Drag a mark to move it. Click a corner of the sketch to place it again."
        asking = f"Click the {corner.words} corner of the {corner.part.replace('_', ' ')}"
        if corner.part == self.parts.root.name:
            sides = "Left and right are as you face the front."
            return f"{asking}, not of a door or lid on it. Skip it if it is hidden. {sides}"
        return f"{asking}, open or shut, as the sketch shows it. Skip it if it is hidden."

    @property
    def tally(self) -> str:
        if self.lacking:
            return f"Click at least {self.lacking} more on the {self.parts.root.name}."
        return f"{len(self.marks)} corners are enough, and more make the fit closer."

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    def push_undo(self) -> None:
        """Call before each change that is to be one step of `undo`."""
        self._undo_stack.append((self.cursor, dict(self.marks)))

    def undo(self) -> None:
        if self._undo_stack:
            self.cursor, self.marks = self._undo_stack.pop()

    def answer(self, place: PhotoPoint | None) -> None:
        """Say where the current corner is, or with None that it is hidden."""
        if corner := self.current:
            self.push_undo()
            self.marks.pop(corner, None)
            if place:
                self.marks[corner] = place
            later = range(self.cursor + 1, len(self.wanted))
            self.cursor = next(
                (index for index in later if self.wanted[index] not in self.marks), len(self.wanted)
            )

    def marked_parts(self) -> Parts:
        """The parts, with these landmarks in place of any that they had."""
        parts = self.parts.model_copy(deep=True)
        for part in parts.parts:
            part.landmarks = [
                Landmark.model_validate(
                    {"corner": c.name, "pixel": np.multiply(xy, self.size).round(2).tolist()}
                )
                for c, xy in self.marks.items()
                if c.part == part.name
            ]
        return parts

    def sketch(self) -> dict[str, Array]:
        """Each part's corners, seen so that the current one shows: X and Y within ±0.5, Z to the eye."""
        from_left = bool(self.current and self.current.name.startswith("left-back"))
        axes = rotation([_SKETCH_TILT_DEG, 0, -_SKETCH_TURN_DEG if from_left else _SKETCH_TURN_DEG])
        names = dict.fromkeys(corner.part for corner in self.wanted)
        seen = np.array([box_corners(self.parts.named(name)) @ axes for name in names])
        low, high = seen.min((0, 1)), seen.max((0, 1))
        return dict(zip(names, (seen - (low + high) / 2) / (high - low)[:2].max(), strict=True))


def _diagonal(parts: Parts, part: Part) -> list[BoxCorner]:
    """Two opposite corners of the outer face give its size and its pose, whichever side the hinge is on."""
    face = np.flatnonzero(CORNER_SIGNS @ outward(parts, part) > 0)
    return [BoxCorner(part.name, CORNERS[index]) for index in face[1:3]]
