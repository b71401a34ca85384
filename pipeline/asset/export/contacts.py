"""The colliders of a parent and its child that can meet, which MuJoCo ignores unless they are listed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from ...geometry.boxes import aabb
from ..assembly.model import Asset, RigidLink
from ..parts.kinematics import Motion

MARGIN = 0.02  # metres: limits are soft, and a collider strays between two poses
POSES = 73  # every 5 degrees of a full turn


class Collider(NamedTuple):
    link: RigidLink
    number: int

    @property
    def points(self) -> Array:
        return self.link.colliders[self.number].points


def parent_child_pairs(asset: Asset) -> Iterator[tuple[Collider, Collider]]:
    """Links with a fixed joint count as one with their parent, as they do in MuJoCo."""
    welded: dict[RigidLink, list[Collider]] = {}
    for link in asset.links.values():
        welded.setdefault(_weld_root(asset, link), []).extend(
            Collider(link, number) for number in range(len(link.colliders))
        )
    for link, moving in welded.items():
        if link is asset.root or link.motion.type == "floating":
            continue
        still = welded[_weld_root(asset, asset.parent(link))]
        bounds = np.array([aabb(collider.points) for collider in still]).reshape(-1, 2, 3)
        poses = _poses(link.motion)
        for collider in moving:
            swept = _swept(collider.points, poses)[:, None]
            near = ((swept[:, :, 0] < bounds[:, 1]) & (swept[:, :, 1] > bounds[:, 0])).all(2).any(0)
            yield from ((still[index], collider) for index in np.flatnonzero(near))


def _weld_root(asset: Asset, link: RigidLink) -> RigidLink:
    while link is not asset.root and link.motion.type == "fixed":
        link = asset.parent(link)
    return link


def _poses(motion: Motion) -> Array | None:
    """Transforms along a joint's travel. None for a planar joint, which can go anywhere."""
    low, high = (0, 360) if motion.type == "continuous" else motion.limits
    return np.array([motion.at(value) for value in np.linspace(low, high, POSES)]) if motion.moves else None


def _swept(points: Array, poses: Array | None) -> Array:
    """A bounding box for each step from one pose to the next."""
    if poses is None:
        return np.array([[[-np.inf] * 3, [np.inf] * 3]])
    posed = poses[:, :3, :3] @ points.T + poses[:, :3, 3:]
    steps = np.concatenate([posed[:-1], posed[1:]], axis=2)
    lows, highs = steps.min(2), steps.max(2)
    return np.stack([lows - MARGIN, highs + MARGIN], axis=1)
