"""Priors on the camera and the part boxes: loose on the given numbers, firm on the relations among them.

Every prior is a soft linear constraint on the unknowns. Lengths are in metres.
"""

from collections.abc import Iterable

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import PARALLEL
from ..parts.extents import outline
from ..parts.openings import doors_over, is_closure
from ..parts.recipes import with_shapes
from ..parts.revolved import axis_and_profile, is_revolved
from ..parts.roles import is_door, kind_of, outward
from . import camera
from .consistency import NEAR, floor_and_top, is_inconsistent
from .linear_constraints import CONVENTION, ESTIMATE, GAUSSIAN, LinearConstraint, LinearConstraints
from .parameters import ParameterLayout

Terms = Iterable[tuple[int, float]]
WEAK_PRIORS = 30.0  # a loosening under which little but the evidence counts
_MODE_STEPS = 6  # reweighted steps, enough for the robust weights to settle
_ZERO_WEIGHT = 1e-12  # less is rounding error
_LEVEL_DECIMALS = 6  # heights that agree to a micron are level

# The camera.
_LENS_SIGMA = 0.6  # of the focal length's logarithm: from about 33 to 110 mm
_PITCH_SIGMA, _USUAL_PITCH = 0.5, 0.3  # radians: products are seen from a little above
_ROLL_SIGMA = 0.002  # radians: a tripod's error
_SHIFT_SIGMA = 5  # image units, for a photo that is not cropped
_CROPPED_SHIFT_SIGMA = camera.IMAGE_SIDE / 4  # image units, for one that is

# Sigmas of relations, as shares of the object's diagonal.
_EXACT = 1e-5  # what holds by definition
_FLUSH = 0.0015  # faces that were given as level with each other
_BOUND_FIRMNESS = 3  # times firmer than that, for a face that must not pass another
_SEAT_FIRMNESS = 5  # times firmer, for a door on the face that it shuts on
_GUESSED_FLUSH = 3 * _FLUSH  # faces that are only presumed level
_GAP_SIGMA = 0.3  # of a small gap's own width, added to its sigma
_ROOT_PIVOT_PLAY = 8  # times `_FLUSH`: the root's box says less of where an arm is mounted

# Sizes, as shares of the part's own.
_SIZE_SIGMA = 0.08  # of a guess that came with landmarks
_ROUGH_SIZE_SIGMA = 0.12  # of one that did not
_ROOT_SIZE_FACTOR = 1.5  # times that sigma: the root has no parent to be judged against
_INCONSISTENT_SIZE_FACTOR = 1.2  # times that sigma, for sizes that were guessed one by one
_SMALL_PART_FIRMNESS = 4  # times firmer, for a part too small to measure
_THICKNESS_SIGMA = 0.25  # a panel's thickness is guessed badly, and does not follow its parent
_MIN_SIZE = 0.3  # no box shrinks further, or turns inside out
_MIN_SIZE_SIGMA = 0.01  # which makes that a hard limit
_INCONSISTENT_FACE_ERROR = 0.065  # how far a face is off, where sizes were guessed one by one
_INCONSISTENT_CENTER_SIGMA = 0.02  # the same for a part's middle, of its parent's size

# What counts as what.
_SMALL_PART = 0.12  # of the diagonal: a knob or a button
_THIN = 0.2  # of a part's middle extent: a panel's thickness
_SEAT_REACH = 0.1  # of the diagonal: a door this near its body was meant to shut on it
_SIMILAR_SIZE = 0.3  # log of the ratio of two sizes that were meant to be equal
_SAME_SIZE = 0.005  # the same, for sizes that were given as equal

# Joints. Sigmas are shares of the joint's range.
_MIN_RANGE = 1e-3  # radians or metres, so that a stuck joint has a sigma
_VALUE_SIGMA = 0.1  # of a value that was read from the photo
_SHUT_SIGMA = 0.008  # of a joint that was given as shut
_SHUT_DOF = 1.5  # tails so heavy that any opening costs about the same
_UNSEEN_SHUT_DOF = 0.6  # heavier still, where all joints were given as shut
_LIMIT_SIGMA = 0.1  # past a limit, which is a guess
_REST_SIGMA = 0.001  # past the rest position, which is a stop


class Priors(LinearConstraints):
    def __init__(self, layout: ParameterLayout, *, rough: bool) -> None:
        self._layout, self._start = layout, layout.start
        self._constraints: list[LinearConstraint] = []
        self._size_sigma = _ROUGH_SIZE_SIGMA if rough else _SIZE_SIGMA
        self._fronts = [
            bool(part.parent) and is_closure(layout.given, part) and not doors_over(layout.given, part)
            for part in layout.parts
        ]
        self._kinds = [kind_of(layout.given, part) for part in layout.parts]
        self._shaped = with_shapes(layout.given)
        self.inconsistent = is_inconsistent(layout.given)
        self._camera()
        self._scale()
        for index in range(len(layout.parts)):
            self._box(index)
            self._roundness(index)
            self._joint(index)
            siblings = [other for other in range(1, index) if layout.parents[other] == layout.parents[index]]
            alike = [
                other for other in siblings if layout.parts[other].euler_deg == layout.parts[index].euler_deg
            ]
            self._identical_siblings(index, alike)
            self._no_overlap(index, alike)
            if self.inconsistent and index:
                self._aligned_siblings(index, alike)
        super().__init__(self._constraints, len(self._start))

    def mode(self, state: Array) -> Array:
        """The nearest state that the priors alone make likeliest."""
        state, free = state.copy(), self._layout.free
        for _ in range(_MODE_STEPS):
            normal, gradient = self.equations(state, 1)
            state[free] -= np.linalg.solve(normal[np.ix_(free, free)], gradient[free])
        return state

    def with_pivots_snapped(self, state: Array) -> Array:
        """Put each pivot back on an edge of its part if it began on one.

        While fitting it may drift, which stands in for the offsets of real hinges.
        """
        state = state.copy()
        for index in np.flatnonzero(self._layout.turns):
            for slot, faces in zip(self._layout.pivots[index], self._layout.faces[index].T, strict=True):
                offsets = self._start[slot] - self._start[faces]
                if np.abs(offsets).min() < 2 * _FLUSH * self._layout.size:
                    first, side = np.argmin(np.abs(offsets)), np.argmin(np.abs(state[slot] - state[faces]))
                    state[slot] = state[faces[side]] + (offsets[first] if side == first else 0)
        return state

    def _add(
        self,
        terms: Terms,
        sigma: float,
        dof: float = GAUSSIAN,
        *,
        target: float | None = None,
        at_most: bool = False,
    ) -> None:
        """Constrain a weighted sum of unknowns to `target`, which by default is its given value."""
        row: dict[int, float] = {}
        for slot, weight in terms:
            if abs(weight) > _ZERO_WEIGHT:
                row[slot] = row.get(slot, 0) + weight
        now = sum(self._start[slot] * weight for slot, weight in row.items())
        self._constraints.append(
            LinearConstraint(row, now if target is None else target, sigma, dof, at_most)
        )

    def _camera(self) -> None:
        self._add([(camera.LENS, 1)], _LENS_SIGMA, target=camera.USUAL_LENS)
        self._add([(camera.PITCH, 1)], _PITCH_SIGMA, target=_USUAL_PITCH)
        # Most photos are level and uncropped, and knowing so makes depth far more certain.
        self._add([(camera.ROLL, 1)], _ROLL_SIGMA, CONVENTION)
        for slot in range(camera.COUNT)[camera.SHIFT]:
            self._add([(slot, 1)], _SHIFT_SIGMA, CONVENTION)
            self._add([(slot, 1)], _CROPPED_SHIFT_SIGMA)

    def _scale(self) -> None:
        """One photo shows neither size nor position: the floor, the top and the root's middle stay."""
        layout, sigma = self._layout, _EXACT * self._layout.size
        for axis in np.argsort(np.abs(layout.axes[0, 2]))[:2]:
            self._add([(slot, 1) for slot in layout.faces[0, :, axis]], sigma)
        outlines = [outline(layout.given, part) for part in layout.parts]
        for sign, level in zip((-1, 1), floor_and_top(layout.given), strict=True):
            ends = []
            for faces, axes, points in zip(layout.faces, layout.axes, outlines, strict=True):
                point = points[np.argmax(points * np.ptp(self._start[faces], axis=0) @ axes[2] * sign)]
                weights = np.array([0.5 - point, 0.5 + point]) * axes[2] * sign
                ends.append(list(zip(faces.ravel().tolist(), weights.flat, strict=True)))
            levels = [sum(self._start[slot] * weight for slot, weight in end) for end in ends]
            outermost = np.argmin(np.abs(np.subtract(levels, sign * level)).round(_LEVEL_DECIMALS))
            for index, end in enumerate(ends):
                if index == outermost:
                    self._add(end, sigma, target=sign * level)
                else:
                    self._add(end, _FLUSH * layout.size / _BOUND_FIRMNESS, target=sign * level, at_most=True)

    def _box(self, index: int) -> None:
        """A part keeps its size, and its place on its parent as that stretches."""
        layout = self._layout
        sizes, parent = np.array(layout.parts[index].world_size), layout.parents[index]
        for axis, (low, high) in enumerate(layout.faces[index].T):
            size, length = sizes[axis], [(high, 1.0), (low, -1.0)]
            self._add([(high, -1), (low, 1)], _MIN_SIZE_SIGMA * size, target=-_MIN_SIZE * size, at_most=True)
            if parent < 0:
                self._add(length, _ROOT_SIZE_FACTOR * self._size_sigma * size, ESTIMATE)
                continue
            ends = [self._relative_face(index, axis, side) for side in (0, 1)]
            room = np.abs(layout.axes[index, :, axis] @ layout.axes[parent]) @ layout.parts[parent].world_size
            if self.inconsistent:
                # A body that was guessed too large did not take its parts with it.
                self._add([(low, 0.5), (high, 0.5)], _INCONSISTENT_CENTER_SIGMA * max(room, size), ESTIMATE)
            else:
                for end in ends:
                    self._add(end, self._size_sigma * max(room, size) / 2, ESTIMATE)
            if sizes.max() < _SMALL_PART * layout.size:
                self._add(
                    length, self._size_sigma * size / _SMALL_PART_FIRMNESS
                )  # a knob does not stretch with its cabinet
            elif size < _THIN * np.median(sizes):
                self._add(length, _THICKNESS_SIGMA * size)
            elif self.inconsistent:
                self._add(length, _INCONSISTENT_SIZE_FACTOR * self._size_sigma * size, ESTIMATE)
            else:
                self._add(
                    [*ends[1], *((slot, -weight) for slot, weight in ends[0])],
                    self._size_sigma * size,
                    ESTIMATE,
                )
            for side in (0, 1):
                self._flush_face(index, axis, side)

    def _roundness(self, index: int) -> None:
        """What is round stays round."""
        layout, part = self._layout, self._shaped.named(self._layout.parts[index].name)
        if is_revolved(self._shaped, part):
            faces = layout.faces[index].T[axis_and_profile(self._shaped, part)[0] == 0]
            widths = np.diff(self._start[faces])[:, 0]
            ratio = 1 if abs(np.log(widths[0] / widths[1])) < _SIMILAR_SIZE else widths[0] / widths[1]
            self._add(zip(faces.flat, (-1, 1, ratio, -ratio), strict=True), _EXACT * layout.size, target=0)

    def _relative_face(self, index: int, axis: int, side: int) -> list[tuple[int, float]]:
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

    def _flush_face(self, index: int, axis: int, side: int) -> None:
        """A face that is level with one of its parent's, or with a neighbour's, keeps the gap."""
        layout, parent = self._layout, self._layout.parents[index]
        slot, part, size = layout.faces[index, side, axis], layout.parts[index], layout.size
        siblings = [other for other in range(index) if layout.parents[other] == parent]
        is_panel = self._kinds[index] == "panel"
        # A fixed fascia belongs to the front as much as the door beside it.
        meant_flush = self.inconsistent and (self._fronts[index] or (is_panel and part.joint_type == "fixed"))
        normal = outward(layout.given, part)[axis] if self._fronts[index] or meant_flush else 0
        for group in ([parent], siblings):
            gap, face, sign = self._nearest_face(slot, layout.axes[index, :, axis], group)
            terms = [(slot, 1.0), (face, -sign)]
            seat = bool(normal and is_panel and group == [parent])  # a door, on the part that it shuts on
            if meant_flush:
                # The gaps themselves are mistakes: fronts are meant to meet the body and each other.
                if seat and gap < _SEAT_REACH * size and (normal > 0) != side:
                    self._add(terms, _FLUSH * size, target=0)
                elif (
                    not (normal and is_panel)
                    and gap < self._face_error(slot) + self._face_error(face) + NEAR * size
                ):
                    self._add(terms, _GUESSED_FLUSH * size, CONVENTION, target=0)
            elif gap < min(NEAR * size, 0.5 * part.world_size[axis]):
                if seat:
                    self._add(terms, _FLUSH * size / _SEAT_FIRMNESS)
                else:
                    self._add(terms, _FLUSH * size + _GAP_SIGMA * gap, CONVENTION)

    def _face_error(self, face: int) -> float:
        """How far a face may be off where sizes are inconsistent. The root's height is known."""
        index, _, axis = np.argwhere(self._layout.faces == face)[0] if face else (0, 0, 2)
        if (index, axis) == (0, 2):
            return 0.0
        return _INCONSISTENT_FACE_ERROR * self._layout.parts[index].world_size[axis]

    def _nearest_face(self, slot: int, normal: Array, others: list[int]) -> tuple[float, int, float]:
        """The gap to the nearest parallel face of some parts, its slot, and the sign of its axis."""
        cosines = normal @ self._layout.axes[others]
        which, along = np.nonzero(np.abs(cosines) > PARALLEL)
        if not len(which):
            return np.inf, 0, 0.0
        faces, signs = self._layout.faces[others][which, :, along].ravel(), cosines[which, along].repeat(2)
        gaps = np.abs(self._start[slot] - signs * self._start[faces])
        return gaps.min(), faces[gaps.argmin()], signs[gaps.argmin()]

    def _joint(self, index: int) -> None:
        """A joint stays near its value and within its limits, and its pivot keeps its place on the box."""
        layout, joint = self._layout, self._layout.joints[index]
        if not joint.moves:
            return
        slot, turns = layout.values[index], layout.turns[index]
        low, high = joint.si_limits
        reach = max(high - low, _MIN_RANGE)
        if joint.value_in_photo or index in layout.as_shown:
            self._add([(slot, 1)], _VALUE_SIGMA * reach, CONVENTION)
        else:
            # It is either quite shut, or open by any amount.
            dof = _SHUT_DOF if self._start[layout.values].any() else _UNSEEN_SHUT_DOF
            self._add([(slot, 1)], _SHUT_SIGMA * reach, dof)
        # Limits are often guesses, but nothing opens through its rest position.
        for sign, limit in ((1, high), (-1, -low)):
            self._add(
                [(slot, sign)], (_LIMIT_SIGMA if limit else _REST_SIGMA) * reach, target=limit, at_most=True
            )
        if not turns:
            return
        sizes = layout.parts[index].world_size
        for axis, (pivot, faces) in enumerate(zip(layout.pivots[index], layout.faces[index].T, strict=True)):
            share = np.clip((self._start[pivot] - self._start[faces[0]]) / sizes[axis], 0, 1)
            terms = [(pivot, 1), (faces[0], share - 1), (faces[1], -share)]
            if is_door(layout.given, layout.parts[index]):
                # A photo's labeller cannot see which of a door's two faces the hinge is on.
                self._add(terms, 0.5 * sizes[axis] if axis == np.argmin(sizes) else 2 * _FLUSH * layout.size)
            else:
                self._add(terms, _EXACT * layout.size)
        if joint.type == "revolute" and self._kinds[index] not in ("panel", "knob"):
            self._pivot_on_parent(index)

    def _pivot_on_parent(self, index: int) -> None:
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
            self._add(terms, (_ROOT_PIVOT_PLAY if parent == 0 else 2) * _FLUSH * layout.size)

    def _no_overlap(self, index: int, siblings: list[int]) -> None:
        """Doors and drawers that lie side by side do not grow into each other."""
        layout = self._layout
        for other in (other for other in siblings if self._fronts[index] and self._fronts[other]):
            uppers, lowers = layout.faces[[other, index], 1].ravel(), layout.faces[[index, other], 0].ravel()
            overlaps = self._start[uppers] - self._start[lowers]
            k = np.argmin(overlaps)
            if overlaps[k] < NEAR * layout.size:
                self._add(
                    [(uppers[k], 1), (lowers[k], -1)],
                    _FLUSH * layout.size / _BOUND_FIRMNESS,
                    target=0,
                    at_most=True,
                )

    def _aligned_siblings(self, index: int, siblings: list[int]) -> None:
        """Where sizes are inconsistent, like parts with level or mirrored middles get one size."""
        layout, part, sigma = self._layout, self._layout.parts[index], 2 * _FLUSH * self._layout.size
        same_kind = [other for other in siblings if self._kinds[other] == self._kinds[index]]
        square = np.allclose(layout.axes[index], layout.axes[layout.parents[index]])
        if not square:
            return
        for axis in range(3):
            own, host = (layout.faces[k, :, axis] for k in (index, layout.parents[index]))
            here, middle = self._start[own].mean(), self._start[host].mean()
            if abs(here - middle) < sigma:
                self._add(
                    [*((slot, 0.5) for slot in own), *((slot, -0.5) for slot in host)], sigma, CONVENTION
                )
            for other in same_kind:
                faces = layout.faces[other, :, axis]
                if abs(np.log(layout.parts[other].world_size[axis] / part.world_size[axis])) > _SIMILAR_SIZE:
                    continue
                if abs(here - self._start[faces].mean()) < sigma:
                    pairs = [[(own[side], 1), (faces[side], -1)] for side in (0, 1)]
                elif abs(here + self._start[faces].mean() - 2 * middle) < sigma:
                    pairs = [[(own[s], 1), (faces[1 - s], 1), (host[0], -1), (host[1], -1)] for s in (0, 1)]
                else:
                    continue
                for terms in pairs:
                    self._add(terms, sigma, CONVENTION, target=0)
                break

    def _identical_siblings(self, index: int, siblings: list[int]) -> None:
        """Siblings of one size keep one size, stay in line, and stay mirrored if they were."""
        layout, part = self._layout, self._layout.parts[index]
        twins = [
            other
            for other in siblings
            if layout.parts[other].joint_type == part.joint_type
            and np.abs(np.log(np.divide(layout.parts[other].world_size, part.world_size))).max() < _SAME_SIZE
        ]
        if not twins:
            return
        sigma, near = _EXACT * layout.size, _FLUSH * layout.size
        for axis in range(3):
            own, host, others = (layout.faces[k, :, axis] for k in (index, layout.parents[index], twins))
            self._add([(own[1], 1), (own[0], -1), (others[0, 1], -1), (others[0, 0], 1)], sigma)
            here, there, middle = (self._start[faces].mean(-1) for faces in (own, others, host))
            level, mirrored = np.abs(here - there) < near, np.abs(here + there - 2 * middle) < near
            if level.any():
                self._add([(own[0], 1), (others[level.argmax(), 0], -1)], sigma)
            elif mirrored.any():
                self._add(
                    [(own[0], 1), (others[mirrored.argmax(), 1], 1), (host[0], -1), (host[1], -1)], sigma
                )
