"""The unknowns as one vector: the camera, then each part's faces, pivot and joint value.

Faces and pivots are positions along the part's own axes, so the rest pose is linear in them.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ....schemas.parts import Joint, Parts
from ...geometry.arrays import Array, listed
from ...geometry.boxes import CORNER_SIGNS, aabb
from ...geometry.transforms import PARALLEL, aligned, rodrigues, rotation
from ..parts.kinematics import motions, photo_values, posed_corners
from ..parts.roles import TURNING, is_door
from . import camera

_UPPER = (CORNER_SIGNS > 0).astype(int)
BOX_CORNERS = len(CORNER_SIGNS)
_FACES = 6  # unknowns of a box: two on each axis
_JOINT_UNKNOWNS = 4  # the pivot and the value
_PER_PART = _FACES + _JOINT_UNKNOWNS
_STEP = 1e-6  # of the finite differences, in each unknown's own unit
_LEVEL_TOLERANCE = 1e-4  # of the height: a face this near the floor or the top is put on it
_VALUE_DECIMALS = 6  # of a stored joint value


def corner_weights(shares: Array) -> Array:
    """Points of a box, in shares of it from -0.5 to 0.5, as weighted sums of its corners."""
    return (0.5 + CORNER_SIGNS * shares[..., None, :]).prod(-1)


class PosedBoxes(NamedTuple):
    """Each part's axes and their origin, its corners and their homogeneous image points, and the eye."""

    axes: Array
    origins: Array
    corners: Array
    projected: Array
    eye: Array


class ParameterLayout:
    """Where each unknown lies in the state vector, and the forward model from a state to the image."""

    def __init__(self, parts: Parts, held: Collection[str]) -> None:
        """The parts named in `held` keep their numbers."""
        self.given, self.parts = parts, parts.subtree()
        joints = motions(parts)
        self.joints = list(joints.values())
        names = list(joints)
        self.parents = [names.index(joint.parent) if joint.parent else -1 for joint in self.joints]
        self.axes = np.array([rotation(part.euler_deg) for part in self.parts])
        bounds = aabb(list(posed_corners(parts, photo_values(joints)).values()))
        self.middle, self.size = bounds.mean(0), float(np.linalg.norm(bounds[1] - bounds[0]))

        # Where each unknown is in the vector. Faces are indexed by part, side and axis.
        slots = camera.COUNT + np.arange(len(names) * _PER_PART).reshape(-1, _PER_PART)
        self.faces, self.pivots, self.values = (
            slots[:, :_FACES].reshape(-1, 2, 3),
            slots[:, _FACES:-1],
            slots[:, -1],
        )
        self.start = np.zeros(slots.max() + 1)
        self.turns = np.array([joint.type in TURNING for joint in self.joints])
        # A slanted arm has no shut pose, so one that is given at rest was given as the photo shows it.
        self.as_shown = [
            index
            for index, (part, joint) in enumerate(zip(self.parts, self.joints, strict=True))
            if joint.type == "revolute"
            and not joint.value_in_photo
            and not aligned(self.axes[index], self.axes[0])
            and not is_door(parts, part)
        ]
        self.value_unit = np.where(self.turns, np.radians(1), 1)
        free = np.ones(len(self.start), bool)
        for index, (part, joint) in enumerate(zip(self.parts, self.joints, strict=True)):
            own = self.axes[index]
            self.start[self.faces[index]] = part.world_center @ own + np.outer([-0.5, 0.5], part.world_size)
            self.start[self.pivots[index]] = joint.pivot @ own
            self.start[self.values[index]] = joint.value_in_photo * self.value_unit[index]
            free[self.pivots[index]], free[self.values[index]] = self.turns[index], joint.moves
            free[slots[index]] &= part.name not in held
        self.free = np.flatnonzero(free)
        self.movable = [index for index, slot in enumerate(self.values) if free[slot]]
        self._corner_slots = self.faces[:, _UPPER, np.arange(3)]
        self._directions = np.array([joint.axis for joint in self.joints])
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        self._levels = [np.flatnonzero(np.equal(depths, depth)) for depth in range(1, max(depths) + 1)]
        self._level_parents = [np.take(self.parents, level) for level in self._levels]

        self._plan_derivatives(slots)

    def _plan_derivatives(self, slots: Array) -> None:
        """Compress the Jacobian's columns, given the indices of each part's unknowns.

        A part's image depends on the camera, its own faces and one joint at each depth of the tree, so one
        perturbed state gives one slope of every part. `columns` has the unknown that each slope belongs to.
        """
        chains = np.zeros((len(slots), len(self._levels), _JOINT_UNKNOWNS), int)
        self._perturbations = np.zeros((1 + camera.COUNT + _FACES + chains[0].size, len(self.start)))
        for depth, (level, parents) in enumerate(zip(self._levels, self._level_parents, strict=True)):
            chains[level] = chains[parents]
            chains[level, depth] = slots[level, _FACES:]
        self.columns = np.c_[
            np.tile(camera.SLOTS, (len(slots), 1)), slots[:, :_FACES], chains.reshape(len(slots), -1)
        ]
        for index, columns in enumerate(self.columns):
            own = np.flatnonzero(np.isin(columns, slots[index]))
            self._perturbations[1 + own, columns[own]] = _STEP
        self._perturbations[1 + camera.SLOTS, camera.SLOTS] = _STEP

    def corner_sums(self, owners: Array, weights: Array) -> Array:
        """Points given by weights on their own part's eight corners, as weights on all parts' corners."""
        corner_sums = np.zeros((len(owners), len(self.parts), BOX_CORNERS))
        corner_sums[np.arange(len(owners)), owners] = weights
        return corner_sums.reshape(len(owners), BOX_CORNERS * len(self.parts))

    def with_camera(self, view: Array) -> Array:
        """The state of the given parts, with this camera."""
        return np.concatenate([view, self.start[camera.COUNT :]])

    def stretched(self, state: Array, factors: Array) -> Array:
        """Scaled along the root's axes, which parts at a slant can only nearly follow."""
        state, own = state.copy(), factors @ (self.axes[0].T @ self.axes) ** 2
        scaled = state.copy()
        scaled[self.faces] *= own[:, None]
        scaled[self.pivots] *= own
        state[self.free] = scaled[self.free]
        return state

    def within_height(self, state: Array, floor: float, top: float) -> Array:
        """With upright parts trimmed to the floor and the top, which the solver holds only closely."""
        upright = np.abs(self.axes[:, 2]) > PARALLEL
        slots, signs = self.faces.swapaxes(1, 2)[upright], self.axes[:, 2][upright][:, None]
        levels = np.clip(state[slots] * signs, floor, top)
        ends = np.isclose(levels, [[[floor]], [[top]]], rtol=0, atol=_LEVEL_TOLERANCE * (top - floor))
        state = state.copy()
        state[slots] = np.select(list(ends), [floor, top], levels) * signs
        return state

    def posed(self, state: Array) -> PosedBoxes:
        return self._poses(state[None])[0]

    def projected(self, state: Array) -> Array:
        return self.posed(state).projected

    def derivatives(self, state: Array) -> tuple[PosedBoxes, Array]:
        """With the slopes of the homogeneous image points, by corner, coordinate and the part's `columns`."""
        pose, points = self._poses(state + self._perturbations)
        return pose, np.ascontiguousarray((points[1:] - points[0]).transpose(1, 2, 0)) / _STEP

    def _poses(self, states: Array) -> tuple[PosedBoxes, Array]:
        """The first vector's pose, measured from the object's middle, and every vector's image points."""
        values = states[:, self.values]
        turn = rodrigues(self._directions, values * self.turns)
        pivots = self.axes @ states[:, self.pivots, None]
        offset = pivots - turn @ pivots + ((values * ~self.turns)[..., None] * self._directions)[..., None]
        for level, parents in zip(
            self._levels[1:], self._level_parents[1:], strict=True
        ):  # the root never moves
            offset[:, level] = turn[:, parents] @ offset[:, level] + offset[:, parents]
            turn[:, level] = turn[:, parents] @ turn[:, level]
        axes, origins = turn @ self.axes, offset[..., 0] - self.middle
        corners = states[:, self._corner_slots] @ axes.swapaxes(-1, -2) + origins[:, :, None]
        corners = corners.reshape(len(states), -1, 3)
        points = camera.homogeneous(states[:, : camera.COUNT], corners)
        return PosedBoxes(axes[0], origins[0], corners[0], points[0], camera.eye_of(states[0])), points

    def parts_at(self, state: Array) -> Parts:
        """A copy of the given parts, with the numbers of a state."""
        result = self.given.model_copy(deep=True)
        for index, (before, motion) in enumerate(zip(self.parts, self.joints, strict=True)):
            if self.faces[index, 0, 0] not in self.free:
                continue
            part, own, faces = result.named(before.name), self.axes[index], state[self.faces[index]]
            part.world_size = listed(faces[1] - faces[0])
            part.world_center = listed(own @ faces.mean(0))
            if not motion.moves:
                continue
            # What was inferred is written down, since the value means nothing without it.
            joint = part.joint = part.joint or Joint()
            joint.axis = joint.axis or listed(motion.axis)
            joint.value_in_photo = value = (
                round(state[self.values[index]] / self.value_unit[index], _VALUE_DECIMALS) + 0.0
            )
            if self.turns[index]:
                joint.pivot = listed(own @ state[self.pivots[index]])
            if joint.limits:
                travel = np.abs(motion.axis @ own)
                growth = 1 if self.turns[index] else travel @ part.world_size / (travel @ before.world_size)
                low, high = np.multiply(joint.limits, growth)
                joint.limits = listed([min(low, value), max(high, value)])
        return result
