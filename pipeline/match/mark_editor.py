"""Marking a photo by hand for its camera: the marks, the tool that adds the next one, undo, and the solve."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from ...schemas.camera import MOST_MARKS, CameraMarks, KnownLength, MarkedLine, PointPair, SolvedCamera
from ...schemas.errors import InputError
from ..vision.calibration.parameters import pinhole
from ..vision.wireframes import Viewpoint, Wireframe

Tool = Literal["x", "y", "z", "pair", "origin", "length", "height", "adjust"]
Pixel = tuple[float, float]

AXES: tuple[Tool, ...] = ("x", "y", "z")
LINES_PER_AXIS = 2
LEAST_PAIRS = 4
"""Fewer leave the blockout free to jump, so it stays where it is until there are so many."""
SHORTEST_DRAG = 0.01
"""As a share of the photo's longer side. A shorter line or length was a stray click."""
HEADLINES: dict[Tool, str] = {
    "x": "Drag along an edge that runs left to right (X)",
    "y": "Drag along an edge that runs away from you (Y)",
    "z": "Drag along an upright edge (Z)",
    "adjust": "Drag any mark until the grid fits, then press Enter",
    "pair": "Drag a corner of your scene to its place in the photo",
    "origin": "Click where the origin lies on the ground",
    "length": "Drag along a length on the ground that you know",
    "height": "Drag up something that stands on the ground",
}


class Handle(NamedTuple):
    """A point of a mark that can be dragged."""

    group: Literal["lines", "pairs", "length", "origin"]
    number: int = 0
    end: str = ""
    """The mark's field that holds the point."""


@dataclass(kw_only=True)
class MarkEditor:
    marks: CameraMarks
    """Its `size` is set."""
    solver: Callable[[CameraMarks], SolvedCamera]
    blockout: Wireframe
    view: Viewpoint
    """The latest camera that the marks gave, and before that the user's view."""
    tool: Tool = "x"
    metres: float = 1
    """The known length, whether or not it is marked yet."""
    camera: SolvedCamera | None = None
    """None while the marks give none."""
    verdict: str = ""
    """How the solve went, in a sentence."""
    _undo_stack: list[tuple[Tool, CameraMarks]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tool = "pair" if self.marks.pairs else self._next_axis()
        self.metres = self.marks.length.metres if self.marks.length else self.metres
        self._solve()

    @property
    def size(self) -> tuple[int, int]:
        assert self.marks.size
        return self.marks.size[0], self.marks.size[1]

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    def push_undo(self) -> None:
        """Call before each change that is to be one step of `undo`."""
        self._undo_stack.append((self.tool, self.marks.model_copy(deep=True)))

    def undo(self) -> None:
        if self._undo_stack:
            self.tool, self.marks = self._undo_stack.pop()
            self.metres = self.marks.length.metres if self.marks.length else self.metres
            self._solve()

    def clear(self) -> None:
        self.push_undo()
        self.marks = CameraMarks(size=self.marks.size, lens=self.marks.lens)
        self.tool = "pair" if self.tool == "pair" else "x"
        self._solve()

    def handles(self) -> dict[Handle, Pixel]:
        marks, ends = self.marks, ("start", "end")
        found = [Handle("lines", number, end) for number in range(len(marks.lines)) for end in ends]
        found += [Handle("pairs", number, "pixel") for number in range(len(marks.pairs))]
        found += [Handle("length", 0, end) for end in ends if marks.length]
        found += [Handle("origin", 0, "origin")] if marks.origin else []
        return {handle: cast(Pixel, tuple(getattr(self._mark(handle), handle.end))) for handle in found}

    def can_grab(self, handle: Handle) -> bool:
        """Edges meet at corners, so a mark that is asked for can start where another tool's ends."""
        if self.tool == "pair":
            return handle.group == "pairs"
        if self.tool in AXES:
            is_own = handle.group == "lines" and self._mark(handle).axis == self.tool
            return is_own or self._lines_along(self.tool) >= LINES_PER_AXIS
        return self.tool == "adjust" or handle.group == ("origin" if self.tool == "origin" else "length")

    def _mark(self, handle: Handle) -> Any:
        if handle.group == "origin":
            return self.marks
        return (
            self.marks.length
            if handle.group == "length"
            else getattr(self.marks, handle.group)[handle.number]
        )

    def corner_near(self, pixel: Pixel, reach: float) -> list[float] | None:
        """The blockout's corner that shows nearest to a pixel, if one is within so many."""
        if not len(corners := self.blockout.corners(self.view)):
            return None
        distances = np.linalg.norm(self.view.pixels(corners) - pixel, axis=1)
        return list(corners[distances.argmin()].tolist()) if distances.min() <= reach else None

    def begin(self, pixel: Pixel, reach: float) -> Handle | None:
        """Add a mark with the present tool, and return the point of it that follows the pointer."""
        marks, at = self.marks, list(pixel)
        corner = self.corner_near(pixel, reach) if self.tool == "pair" else None
        is_full = max(len(marks.lines), len(marks.pairs)) >= MOST_MARKS
        if is_full or self.tool == "adjust" or (self.tool == "pair" and not corner):
            return None
        self.push_undo()
        if corner:
            marks.pairs = [*(p for p in marks.pairs if p.point != corner), PointPair(point=corner, pixel=at)]
            return Handle("pairs", len(marks.pairs) - 1, "pixel")
        if self.tool == "origin":
            marks.origin = at
            return Handle("origin", 0, "origin")
        if self.tool in AXES:
            marks.lines = [*marks.lines, MarkedLine(axis=self.tool, start=at, end=at)]
            return Handle("lines", len(marks.lines) - 1, "end")
        marks.length = KnownLength(start=at, end=at, metres=self.metres, upright=self.tool == "height")
        return Handle("length", 0, "end")

    def move(self, handle: Handle, pixel: Pixel) -> None:
        setattr(self._mark(handle), handle.end, [round(value, 2) for value in pixel])
        self._solve()

    def drop(self, handle: Handle) -> None:
        """End a drag. After an axis's second line, the tool goes on to the next axis."""
        mark = self._mark(handle)
        if handle.group in ("lines", "length") and math.dist(mark.start, mark.end) < SHORTEST_DRAG * max(
            self.size
        ):
            self.undo()
            return
        is_new_line = len(self.marks.lines) > len(self._undo_stack[-1][1].lines)
        if is_new_line and self._lines_along(self.tool) == LINES_PER_AXIS:
            self.tool = self._next_axis()
        self._solve()

    def remove(self, handle: Handle) -> None:
        self.push_undo()
        if handle.group in ("lines", "pairs"):
            del getattr(self.marks, handle.group)[handle.number]
        else:
            setattr(self.marks, handle.group, None)
        self._solve()

    def set_length(self, metres: float) -> None:
        self.metres = metres
        if self.marks.length:
            self.marks.length.metres = metres
            self._solve()

    def set_lens(self, millimetres: float | None) -> None:
        self.marks.lens = millimetres
        self._solve()

    def _lines_along(self, axis: Tool) -> int:
        return sum(line.axis == axis for line in self.marks.lines)

    def _next_axis(self) -> Tool:
        """Two axes are enough, so a third is not asked for."""
        lacking = [axis for axis in AXES if self._lines_along(axis) < LINES_PER_AXIS]
        return lacking[0] if len(lacking) > 1 else "adjust"

    def _solve(self) -> None:
        self.camera, lacking = None, LEAST_PAIRS - len(self.marks.pairs)
        if not self.marks.lines and lacking > 0:
            self.verdict = (
                f"Pair at least {lacking} more; six that are not in one plane are best."
                if self.marks.pairs
                else "Mark two lines along each of two axes, or pair six corners of your scene."
            )
            return
        try:
            camera = self.solver(self.marks)
        except InputError as error:
            self.verdict = str(error)
            return
        self.verdict = camera.explanation
        if camera.certainty != "unknown":
            self.camera = camera
            self.view = Viewpoint(pinhole(camera).world_to_clip, np.array(camera.location), self.size)
