"""What is believed before looking: the given numbers, loosely, and the relations between them, firmly."""

from collections.abc import Iterable

import numpy as np

from ...geometry.arrays import Array
from ..parts.extents import outline
from ..parts.openings import closes, doors_over
from ..parts.recipes import with_shapes
from ..parts.revolved import is_turned, turned
from ..parts.roles import is_door, kind_of, outward
from . import camera
from .consistency import NEAR, is_jumbled, standing
from .linear_constraints import GAUSSIAN, GUESS, HABIT, LinearConstraints, Statement
from .parameters import ParameterLayout

Terms = Iterable[tuple[int, float]]

LOOSE = 30.0  # a slack under which only the evidence counts
# Shares of the object's diagonal.
_EXACT, _TIED = 1e-5, 0.0015
_JUMBLE = 0.065  # how far a face strays when sizes are guessed one by one, as a share of those sizes
_ASTRAY = 0.02  # how far a part's middle strays then, as a share of its parent's size


class Priors(LinearConstraints):
    def __init__(self, layout: ParameterLayout, *, rough: bool) -> None:
        self._layout, self._start = layout, layout.start
        self._said: list[Statement] = []
        self._doubt = 0.12 if rough else 0.08
        self._fronts = [
            bool(part.parent) and closes(layout.given, part) and not doors_over(layout.given, part)
            for part in layout.parts
        ]
        self._kinds = [kind_of(layout.given, part) for part in layout.parts]
        self._shaped = with_shapes(layout.given)
        self.jumbled = is_jumbled(layout.given)
        self._camera()
        self._scale()
        for index in range(len(layout.parts)):
            self._box(index)
            self._round(index)
            self._joint(index)
            siblings = [other for other in range(1, index) if layout.parents[other] == layout.parents[index]]
            alike = [
                other for other in siblings if layout.parts[other].euler_deg == layout.parts[index].euler_deg
            ]
            self._twins(index, alike)
            self._apart(index, alike)
            if self.jumbled and index:
                self._in_line(index, alike)
        super().__init__(self._said, len(self._start))

    def mended(self, state: Array) -> Array:
        """The nearest state that the beliefs alone are content with."""
        state, free = state.copy(), self._layout.free
        for _ in range(6):
            normal, gradient = self.equations(state, 1)
            state[free] -= np.linalg.solve(normal[np.ix_(free, free)], gradient[free])
        return state

    def tidied(self, state: Array) -> Array:
        """Put each pivot back on an edge of its part if it began on one.

        While fitting it may drift, which stands in for the offsets of real hinges.
        """
        state = state.copy()
        for index in np.flatnonzero(self._layout.turns):
            for slot, faces in zip(self._layout.pivots[index], self._layout.faces[index].T, strict=True):
                offsets = self._start[slot] - self._start[faces]
                if np.abs(offsets).min() < 2 * _TIED * self._layout.size:
                    first, side = np.argmin(np.abs(offsets)), np.argmin(np.abs(state[slot] - state[faces]))
                    state[slot] = state[faces[side]] + offsets[first] * (side == first)
        return state

    def _say(
        self,
        terms: Terms,
        sigma: float,
        tail: float = GAUSSIAN,
        *,
        target: float | None = None,
        ceiling: bool = False,
    ) -> None:
        """A weighted sum is `target`, or at most that. By default it stays as it was."""
        row: dict[int, float] = {}
        for slot, weight in terms:
            if abs(weight) > 1e-12:
                row[slot] = row.get(slot, 0) + weight
        now = sum(self._start[slot] * weight for slot, weight in row.items())
        self._said.append(Statement(row, now if target is None else target, sigma, tail, ceiling))

    def _camera(self) -> None:
        self._say([(camera.LENS, 1)], 0.6, target=camera.USUAL_LENS)
        self._say([(camera.PITCH, 1)], 0.5, target=0.3)
        # Most photos are level and uncropped, and knowing so makes depth far more certain.
        self._say([(camera.ROLL, 1)], 0.002, HABIT)
        for slot in range(camera.COUNT)[camera.SHIFT]:
            self._say([(slot, 1)], 5, HABIT)
            self._say([(slot, 1)], camera.FRAME / 4)

    def _scale(self) -> None:
        """One photo shows neither size nor position: the floor, the top and the root's middle stay."""
        layout, sigma = self._layout, _EXACT * self._layout.size
        for axis in np.argsort(np.abs(layout.axes[0, 2]))[:2]:
            self._say([(slot, 1) for slot in layout.faces[0, :, axis]], sigma)
        outlines = [outline(layout.given, part) for part in layout.parts]
        for sign, level in zip((-1, 1), standing(layout.given), strict=True):
            ends = []
            for faces, axes, points in zip(layout.faces, layout.axes, outlines, strict=True):
                point = points[np.argmax(points * np.ptp(self._start[faces], axis=0) @ axes[2] * sign)]
                weights = np.array([0.5 - point, 0.5 + point]) * axes[2] * sign
                ends.append(list(zip(faces.ravel().tolist(), weights.flat, strict=True)))
            levels = [sum(self._start[slot] * weight for slot, weight in end) for end in ends]
            outermost = np.argmin(np.abs(np.subtract(levels, sign * level)).round(6))
            for index, end in enumerate(ends):
                if index == outermost:
                    self._say(end, sigma, target=sign * level)
                else:
                    self._say(end, _TIED * layout.size / 3, target=sign * level, ceiling=True)

    def _box(self, index: int) -> None:
        layout = self._layout
        sizes, parent = np.array(layout.parts[index].world_size), layout.parents[index]
        for axis, (low, high) in enumerate(layout.faces[index].T):
            size, length = sizes[axis], [(high, 1.0), (low, -1.0)]
            self._say([(high, -1), (low, 1)], 0.01 * size, target=-0.3 * size, ceiling=True)
            if parent < 0:
                self._say(length, 1.5 * self._doubt * size, GUESS)
                continue
            ends = [self._carried(index, axis, side) for side in (0, 1)]
            room = np.abs(layout.axes[index, :, axis] @ layout.axes[parent]) @ layout.parts[parent].world_size
            if self.jumbled:
                # A body that was guessed too large did not take its parts with it.
                self._say([(low, 0.5), (high, 0.5)], _ASTRAY * max(room, size), GUESS)
            else:
                for end in ends:
                    self._say(end, self._doubt * max(room, size) / 2, GUESS)
            if sizes.max() < 0.12 * layout.size:
                self._say(length, self._doubt * size / 4)  # a knob does not stretch with its cabinet
            elif size < 0.2 * np.median(sizes):
                self._say(length, 0.25 * size)
            elif self.jumbled:
                self._say(length, 1.2 * self._doubt * size, GUESS)
            else:
                self._say(
                    [*ends[1], *((slot, -weight) for slot, weight in ends[0])], self._doubt * size, GUESS
                )
            for side in (0, 1):
                self._tie(index, axis, side)

    def _round(self, index: int) -> None:
        """What is round stays round."""
        layout, part = self._layout, self._shaped.named(self._layout.parts[index].name)
        if is_turned(self._shaped, part):
            faces = layout.faces[index].T[turned(self._shaped, part)[0] == 0]
            widths = np.diff(self._start[faces])[:, 0]
            ratio = 1 if abs(np.log(widths[0] / widths[1])) < 0.3 else widths[0] / widths[1]
            self._say(zip(faces.flat, (-1, 1, ratio, -ratio), strict=True), _EXACT * layout.size, target=0)

    def _carried(self, index: int, axis: int, side: int) -> list[tuple[int, float]]:
        """A face's position, less what it gains from the stretching of the parent's box."""
        layout, parent = self._layout, self._layout.parents[index]
        own, host = self._start[layout.faces[index]], self._start[layout.faces[parent]]
        point = own.mean(0)
        point[axis] = own[side, axis]
        between = layout.axes[parent].T @ layout.axes[index]
        share = np.clip((between @ point - host[0]) / (host[1] - host[0]), 0, 1)
        weights = -np.array([1 - share, share]) * between[:, axis]
        return [
            (layout.faces[index, side, axis], 1),
            *zip(layout.faces[parent].flat, weights.flat, strict=True),
        ]

    def _tie(self, index: int, axis: int, side: int) -> None:
        """A face that is level with one of its parent's, or with a neighbour's, keeps the gap."""
        layout, parent = self._layout, self._layout.parents[index]
        slot, part, size = layout.faces[index, side, axis], layout.parts[index], layout.size
        siblings = [other for other in range(index) if layout.parents[other] == parent]
        leaf = self._kinds[index] == "panel"
        # A fixed fascia belongs to the front as much as the door beside it.
        mended = self.jumbled and (self._fronts[index] or (leaf and part.joint_type == "fixed"))
        normal = outward(layout.given, part)[axis] if self._fronts[index] or mended else 0
        for group in ([parent], siblings):
            gap, face, sign = self._nearest_face(slot, layout.axes[index, :, axis], group)
            terms, seat = [(slot, 1.0), (face, -sign)], bool(normal and leaf and group == [parent])
            if mended:
                # The gaps themselves are mistakes: fronts are meant to meet the body and each other.
                if seat and gap < 0.1 * size and (normal > 0) != side:
                    self._say(terms, _TIED * size, target=0)
                elif not (normal and leaf) and gap < self._stray(slot) + self._stray(face) + NEAR * size:
                    self._say(terms, 3 * _TIED * size, HABIT, target=0)
            elif gap < min(NEAR * size, 0.5 * part.world_size[axis]):
                if seat:
                    self._say(terms, _TIED * size / 5)
                else:
                    self._say(terms, _TIED * size + 0.3 * gap, HABIT)

    def _stray(self, face: int) -> float:
        """How far a face may be off in a jumble. The root's height is known."""
        index, _, axis = np.argwhere(self._layout.faces == face)[0] if face else (0, 0, 2)
        return _JUMBLE * self._layout.parts[index].world_size[axis] * ((index, axis) != (0, 2))

    def _nearest_face(self, slot: int, normal: Array, others: list[int]) -> tuple[float, int, float]:
        """The gap to the nearest parallel face of some parts, its slot, and the sign of its axis."""
        cosines = normal @ self._layout.axes[others]
        which, along = np.nonzero(np.abs(cosines) > 0.9999)
        if not len(which):
            return np.inf, 0, 0.0
        faces, signs = self._layout.faces[others][which, :, along].ravel(), cosines[which, along].repeat(2)
        gaps = np.abs(self._start[slot] - signs * self._start[faces])
        return gaps.min(), faces[gaps.argmin()], signs[gaps.argmin()]

    def _joint(self, index: int) -> None:
        layout, joint = self._layout, self._layout.joints[index]
        if not joint.moves:
            return
        slot, turns = layout.values[index], layout.turns[index]
        low, high = joint.si_limits
        reach = max(high - low, 1e-3)
        if joint.value_in_photo or index in layout.as_shown:
            self._say([(slot, 1)], 0.1 * reach, HABIT)
        else:
            # Either quite shut, or open by any amount. Where all are given as shut, nobody has looked.
            self._say([(slot, 1)], 0.008 * reach, 1.5 if self._start[layout.values].any() else 0.6)
        # Limits are often guesses, but nothing opens through its rest position.
        for sign, limit in ((1, high), (-1, -low)):
            self._say([(slot, sign)], (0.1 if limit else 0.001) * reach, target=limit, ceiling=True)
        if not turns:
            return
        sizes = layout.parts[index].world_size
        for axis, (pivot, faces) in enumerate(zip(layout.pivots[index], layout.faces[index].T, strict=True)):
            share = np.clip((self._start[pivot] - self._start[faces[0]]) / sizes[axis], 0, 1)
            terms = [(pivot, 1), (faces[0], share - 1), (faces[1], -share)]
            if is_door(layout.given, layout.parts[index]):
                # A photo's labeller cannot see which of a door's two faces the hinge is on.
                self._say(terms, 0.5 * sizes[axis] if axis == np.argmin(sizes) else 2 * _TIED * layout.size)
            else:
                self._say(terms, _EXACT * layout.size)
        if joint.type == "revolute" and self._kinds[index] not in ("panel", "knob"):
            self._hung(index)

    def _hung(self, index: int) -> None:
        """An arm's pivot keeps its place on its parent, so that a chain does not come apart."""
        layout, parent = self._layout, self._layout.parents[index]
        pivot, between = layout.pivots[index], layout.axes[parent].T @ layout.axes[index]
        for row, (low, high) in zip(between, layout.faces[parent].T, strict=True):
            share = (row @ self._start[pivot] - self._start[low]) / (self._start[high] - self._start[low])
            terms = [
                *zip(pivot, row, strict=True),
                (low, np.clip(share, 0, 1) - 1),
                (high, -np.clip(share, 0, 1)),
            ]
            self._say(terms, (8 if parent == 0 else 2) * _TIED * layout.size)

    def _apart(self, index: int, siblings: list[int]) -> None:
        """Doors and drawers that lie side by side do not grow into each other."""
        layout = self._layout
        for other in (other for other in siblings if self._fronts[index] and self._fronts[other]):
            uppers, lowers = layout.faces[[other, index], 1].ravel(), layout.faces[[index, other], 0].ravel()
            k = np.argmin(overlaps := self._start[uppers] - self._start[lowers])
            if overlaps[k] < NEAR * layout.size:
                self._say([(uppers[k], 1), (lowers[k], -1)], _TIED * layout.size / 3, target=0, ceiling=True)

    def _in_line(self, index: int, siblings: list[int]) -> None:
        """In a jumble, parts of a kind whose middles are level or mirrored were meant to be of one size."""
        layout, part, sigma = self._layout, self._layout.parts[index], 2 * _TIED * self._layout.size
        kin = [other for other in siblings if self._kinds[other] == self._kinds[index]]
        square = np.allclose(layout.axes[index], layout.axes[layout.parents[index]])
        for axis in range(3 if square else 0):
            own, host = (layout.faces[k, :, axis] for k in (index, layout.parents[index]))
            here, middle = self._start[own].mean(), self._start[host].mean()
            if abs(here - middle) < sigma:
                self._say([*((slot, 0.5) for slot in own), *((slot, -0.5) for slot in host)], sigma, HABIT)
            for other in kin:
                faces = layout.faces[other, :, axis]
                if abs(np.log(layout.parts[other].world_size[axis] / part.world_size[axis])) > 0.3:
                    continue
                if abs(here - self._start[faces].mean()) < sigma:
                    pairs = [[(own[side], 1), (faces[side], -1)] for side in (0, 1)]
                elif abs(here + self._start[faces].mean() - 2 * middle) < sigma:
                    pairs = [[(own[s], 1), (faces[1 - s], 1), (host[0], -1), (host[1], -1)] for s in (0, 1)]
                else:
                    continue
                for terms in pairs:
                    self._say(terms, sigma, HABIT, target=0)
                break

    def _twins(self, index: int, siblings: list[int]) -> None:
        """Siblings of one size keep one size, stay in line, and stay mirrored if they were."""
        layout, part = self._layout, self._layout.parts[index]
        twins = [
            other
            for other in siblings
            if layout.parts[other].joint_type == part.joint_type
            and np.abs(np.log(np.divide(layout.parts[other].world_size, part.world_size))).max() < 0.005
        ]
        sigma, near = _EXACT * layout.size, _TIED * layout.size
        for axis in range(3 if twins else 0):
            own, host, others = (layout.faces[k, :, axis] for k in (index, layout.parents[index], twins))
            self._say([(own[1], 1), (own[0], -1), (others[0, 1], -1), (others[0, 0], 1)], sigma)
            here, there, middle = (self._start[faces].mean(-1) for faces in (own, others, host))
            if (level := np.abs(here - there) < near).any():
                self._say([(own[0], 1), (others[level.argmax(), 0], -1)], sigma)
            elif (mirrored := np.abs(here + there - 2 * middle) < near).any():
                self._say(
                    [(own[0], 1), (others[mirrored.argmax(), 1], 1), (host[0], -1), (host[1], -1)], sigma
                )
