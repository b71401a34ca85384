"""Finding where colliders overlap: at rest, through a joint's range, and in mixed poses."""

import random
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ....schemas.parts import Parts
from ...geometry.arrays import Array
from ...geometry.boxes import aabb, overlap_matrix, transformed_boxes
from ...geometry.convex import Convex, aabbs, penetration_depth
from ..parts.kinematics import Motion, forward_kinematics
from ..parts.openings import doors_over

JointValues = dict[str, float]
_STEP = 0.01  # metres that a part's farthest point travels between two poses of a sweep
_MOST_STEPS = 160  # in a sweep
_FEWEST_STEPS = 12  # even for a small knob
_CACHE_DECIMALS = 9  # transforms that agree this far share a result
_FIXED_POSES = 3  # all open, and all at each limit
_DRAW_WIDTH = 1.6  # a share is drawn from a range this wide and clamped, to favour the limits
_DRAW_OVERHANG = 0.3  # how far that range starts below 0


class Collision(NamedTuple):
    depth: float
    a: str
    b: str


class CollisionChecker:
    """Tests poses of one asset. `joints` may be changed between calls."""

    def __init__(
        self, parts: Parts, joints: dict[str, Motion], colliders: Mapping[str, list[Convex]]
    ) -> None:
        self.parts, self.joints, self.colliders = parts, joints, colliders
        self._spans = {name: aabbs(solids) for name, solids in colliders.items()}
        self._outlines = np.array([aabb(self._spans[name]) for name in joints])
        self._known: dict[tuple[str, str, bytes], float] = {}
        self.blockers: dict[str, list[str]] = {}
        for name, joint in joints.items():
            over = [door.name for door in doors_over(parts, parts.named(name))]
            self.blockers[name] = over + (self.blockers[joint.parent] if joint.parent else [])

    def deepest(self, pose: JointValues, moving: str | None = None) -> Collision:
        """The worst overlap in a pose; with `moving`, only between what that joint carries and the rest."""
        names, moved = list(self.joints), forward_kinematics(self.joints, pose)
        outlines = np.array(
            [transformed_boxes(o[None], moved[n])[0] for n, o in zip(names, self._outlines, strict=True)]
        )
        near = np.triu(overlap_matrix(outlines, outlines, 0), 1)
        if moving:
            carried = np.isin(names, self.carried_by(moving))
            near &= carried[:, None] != carried
        worst = Collision(0.0, "", "")
        for i, j in np.argwhere(near):
            a, b = names[i], names[j]
            worst = max(worst, Collision(self.between(a, b, np.linalg.inv(moved[b]) @ moved[a]), a, b))
        return worst

    def between(self, a: str, b: str, transform: Array) -> float:
        """The penetration depth of part `a`, moved by a transform, in part `b`. 0 if they are apart."""
        key = (a, b, (transform.round(_CACHE_DECIMALS) + 0.0).tobytes())
        if key not in self._known:
            near = overlap_matrix(transformed_boxes(self._spans[a], transform), self._spans[b], 0)
            if near.any():
                near &= overlap_matrix(
                    self._spans[a], transformed_boxes(self._spans[b], np.linalg.inv(transform)), 0
                )
            worst = 0.0
            for i, j in np.argwhere(near):
                worst = max(
                    worst,
                    penetration_depth(self.colliders[a][i], self.colliders[b][j], transform, above=worst),
                )
            self._known[key] = worst
        return self._known[key]

    def carried_by(self, name: str) -> list[str]:
        """The part and its descendants."""
        return [part.name for part in self.parts.subtree(name)]

    def points(self, name: str) -> Array:
        """The collider vertices of all that a joint carries, at rest."""
        return np.vstack([solid.points for part in self.carried_by(name) for solid in self.colliders[part]])

    def unblocked(self, name: str) -> JointValues:
        """The pose in which the doors that shut a part in are open."""
        return {door: self.joints[door].opened for door in self.blockers[name]}

    def steps(self, name: str, end: float) -> Array:
        """Values from just past 0 to `end`."""
        joint, travel = self.joints[name], abs(end)
        if joint.type != "prismatic":
            radius = np.linalg.norm(np.cross(self.points(name) - joint.pivot, joint.axis), axis=1).max()
            travel = np.radians(travel) * radius
        return (
            np.linspace(0, end, int(np.clip(travel / _STEP, _FEWEST_STEPS, _MOST_STEPS)) + 1)[1:]
            if end
            else np.zeros(0)
        )

    def mixed_poses(self, count: int) -> Iterator[JointValues]:
        """All open, all at each limit, then seeded random poses that favour the ends of each range."""
        chance = random.Random(0)
        movers = {name: joint for name, joint in self.joints.items() if joint.moves}
        yield {name: joint.opened for name, joint in movers.items()}
        for share in [0.0, 1.0, *[None] * (count - _FIXED_POSES)]:
            pose = {}
            for name, (low, high) in ((name, joint.limits) for name, joint in movers.items()):
                drawn = min(max(_DRAW_WIDTH * chance.random() - _DRAW_OVERHANG, 0), 1)
                pose[name] = low + (high - low) * (drawn if share is None else share)
            for name in movers:
                if pose[name]:
                    pose |= self.unblocked(name)
            yield pose
