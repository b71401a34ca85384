"""What is believed before looking: the given numbers, loosely, and the relations between them, firmly."""

import itertools
from collections.abc import Iterable

import numpy as np

from ...schemas.parts import Part
from ..parts.boxes import SIGNS, Array, bounds_in
from ..parts.openings import closes, side_frame
from ..parts.roles import is_door, kind_of, outward
from . import camera
from .layout import Layout

Terms = Iterable[tuple[int, float]]

# Each belief is a Student's t with these degrees of freedom: the lower, the sooner evidence overrules it.
_GAUSSIAN, _GUESS, _HABIT = 1e6, 5.0, 3.0
LOOSE = 30.0  # a slack under which only the evidence counts
# Shares of the object's diagonal.
_EXACT, _TIED, _NEAR = 1e-5, 0.0015, 0.012
_JUMBLE = 0.065  # how far a face strays when sizes are guessed one by one, as a share of those sizes


class Beliefs:
    """Linear statements about the unknowns, each with a tolerance."""

    def __init__(self, layout: Layout, *, rough: bool) -> None:
        self._layout, self._start = layout, layout.start
        self._rows: list[tuple[Array, float, float, float, bool]] = []
        self._doubt = 0.12 if rough else 0.08
        self._fronts = [bool(part.parent) and closes(layout.given, part) for part in layout.parts]
        self.jumbled = any(
            _misplaced(layout, part) for part in itertools.compress(layout.parts, self._fronts)
        )
        self._camera()
        self._scale()
        for index in range(len(layout.parts)):
            self._box(index)
            self._joint(index)
        for a, b in itertools.combinations(range(len(layout.parts)), 2):
            self._twins(a, b)
            self._apart(a, b)
        self.matrix, self.targets, self.sigmas, self.tails, self.ceilings = map(
            np.array, zip(*self._rows, strict=True)
        )

    def weighed(self, state: Array, slack: float = 1) -> tuple[Array, Array, float]:
        """Each statement's error and weight, and the cost in nats. `slack` loosens those that may yield."""
        errors = self.matrix @ state - self.targets
        sigmas = self.sigmas * np.select([self.tails == _HABIT, self.tails == _GUESS], [slack, slack**0.4], 1)
        precision = (~self.ceilings | (errors > 0)) / sigmas**2
        squares = errors**2 * precision / self.tails
        return errors, precision / (1 + squares), float(self.tails @ np.log1p(squares) / 2)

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
        tail: float = _GAUSSIAN,
        *,
        target: float | None = None,
        ceiling: bool = False,
    ) -> None:
        """A weighted sum is `target`, or at most that. By default it stays as it was."""
        row = np.zeros(len(self._start))
        for slot, weight in terms:
            row[slot] += weight
        self._rows.append((row, float(row @ self._start) if target is None else target, sigma, tail, ceiling))

    def _camera(self) -> None:
        self._say([(camera.LENS, 1)], 0.6, target=camera.USUAL_LENS)
        self._say([(camera.PITCH, 1)], 0.5, target=0.3)
        # Most photos are level and uncropped, and knowing so makes depth far more certain.
        self._say([(camera.ROLL, 1)], 0.002, _HABIT)
        for slot in range(camera.COUNT)[camera.SHIFT]:
            self._say([(slot, 1)], 5, _HABIT)
            self._say([(slot, 1)], camera.FRAME / 4)

    def _scale(self) -> None:
        """One photo shows neither size nor position: the floor, the top and the root's middle stay."""
        layout, sigma = self._layout, _EXACT * self._layout.size
        for axis in np.argsort(np.abs(layout.axes[0, 2]))[:2]:
            self._say([(slot, 1) for slot in layout.faces[0, :, axis]], sigma)
        for sign in (-1, 1):
            ends = []
            for faces, axes in zip(layout.faces, layout.axes, strict=True):
                corner = SIGNS[np.argmax(SIGNS @ axes[2] * sign)] > 0
                ends.append(list(zip(faces[corner.astype(int), range(3)], axes[2] * sign, strict=True)))
            levels = [sum(self._start[slot] * weight for slot, weight in end) for end in ends]
            outermost = int(np.argmax(np.round(levels, 6)))
            middle = sign * layout.parts[outermost].world_center[2]
            if (
                self.jumbled
                and layout.parents[outermost] == 0
                and max(levels) - levels[0] < 0.3 * (max(levels) - middle)
            ):
                outermost = 0  # a door that overhangs its body was merely guessed too large
            for index, end in enumerate(ends):
                if index == outermost:
                    self._say(end, sigma, target=max(levels))
                else:
                    self._say(end, _TIED * layout.size / 3, target=max(levels), ceiling=True)

    def _box(self, index: int) -> None:
        layout = self._layout
        sizes, parent = np.array(layout.parts[index].world_size), layout.parents[index]
        for axis, (low, high) in enumerate(layout.faces[index].T):
            size, length = sizes[axis], [(high, 1.0), (low, -1.0)]
            self._say([(high, -1), (low, 1)], 0.01 * size, target=-0.3 * size, ceiling=True)
            if parent < 0:
                self._say(length, 1.5 * self._doubt * size, _GUESS)
                continue
            ends = [self._carried(index, axis, side) for side in (0, 1)]
            room = np.abs(layout.axes[index, :, axis] @ layout.axes[parent]) @ layout.parts[parent].world_size
            for end in ends:
                self._say(end, self._doubt * max(room, size) / 2, _GUESS)
            if sizes.max() < 0.12 * layout.size:
                self._say(length, self._doubt * size / 4)  # a knob does not stretch with its cabinet
            elif size < 0.2 * np.median(sizes):
                self._say(length, 0.25 * size)
            else:
                self._say(
                    [*ends[1], *((slot, -weight) for slot, weight in ends[0])], self._doubt * size, _GUESS
                )
            for side in (0, 1):
                self._tie(index, axis, side)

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
        leaf = kind_of(layout.given, part) == "panel"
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
                elif not (normal and leaf) and gap < _JUMBLE * (part.world_size[axis] + size / 2):
                    self._say(terms, 3 * _TIED * size, _HABIT, target=0)
            elif gap < min(_NEAR * size, 0.5 * part.world_size[axis]):
                if seat:
                    self._say(terms, _TIED * size / 5)
                else:
                    self._say(terms, _TIED * size + 0.3 * gap, _HABIT)

    def _nearest_face(self, slot: int, normal: Array, others: list[int]) -> tuple[float, int, float]:
        """The gap to the nearest parallel face of some parts, its slot, and the sign of its axis."""
        options = [(np.inf, 0, 0.0)]
        for other in others:
            cosines = normal @ self._layout.axes[other]
            along = int(np.argmax(np.abs(cosines)))
            if abs(sign := cosines[along]) > 0.9999:
                faces = self._layout.faces[other, :, along]
                options += [(abs(self._start[slot] - sign * self._start[face]), face, sign) for face in faces]
        return min(options)

    def _joint(self, index: int) -> None:
        layout, joint = self._layout, self._layout.joints[index]
        if not joint.moves:
            return
        slot, turns = layout.values[index], layout.turns[index]
        low, high = joint.si_limits
        reach = max(high - low, 1e-3)
        if joint.value_in_photo:
            self._say([(slot, 1)], 0.1 * reach, _HABIT)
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

    def _apart(self, a: int, b: int) -> None:
        """Doors and drawers that lie side by side do not grow into each other."""
        layout = self._layout
        beside = self._fronts[a] and self._fronts[b] and layout.parents[a] == layout.parents[b]
        if beside and np.allclose(layout.axes[a], layout.axes[b]):
            uppers, lowers = layout.faces[[a, b], 1].ravel(), layout.faces[[b, a], 0].ravel()
            k = np.argmin(overlaps := self._start[uppers] - self._start[lowers])
            if overlaps[k] < _NEAR * layout.size:
                self._say([(uppers[k], 1), (lowers[k], -1)], _TIED * layout.size / 3, target=0, ceiling=True)

    def _twins(self, a: int, b: int) -> None:
        """Siblings of one size keep one size, stay in line, and stay mirrored if they were."""
        layout, sigma = self._layout, _EXACT * self._layout.size
        first, second, parent = layout.parts[a], layout.parts[b], layout.parents[a]
        if not (
            parent == layout.parents[b]
            and first.joint_type == second.joint_type
            and np.allclose(first.world_size, second.world_size, rtol=0.005)
            and np.allclose(layout.axes[a], layout.axes[b])
        ):
            return
        for one, other, host in zip(*(layout.faces[index].T for index in (a, b, parent)), strict=True):
            self._say([(one[1], 1), (one[0], -1), (other[1], -1), (other[0], 1)], sigma)
            here, there, middle = (self._start[faces].mean() for faces in (one, other, host))
            if abs(here - there) < _TIED * layout.size:
                self._say([(one[0], 1), (other[0], -1)], sigma)
            elif abs(here + there - 2 * middle) < _TIED * layout.size:
                self._say([(one[0], 1), (other[1], 1), (host[0], -1), (host[1], -1)], sigma)


def _misplaced(layout: Layout, front: Part) -> bool:
    """Whether a door or drawer floats before its body, is buried in it, or overhangs it."""
    frame, near = side_frame(layout.given, front), _NEAR * layout.size
    own, body = (bounds_in(frame, part) for part in (front, layout.given.named(str(front.parent))))
    overhang = np.maximum(body[0] - own[0], own[1] - body[1])[[0, 2]]
    floats, buried = body[0, 1] - own[1, 1] > near, own[0, 1] - body[0, 1] > near / 2
    return bool(floats or buried or overhang.max() > near)
