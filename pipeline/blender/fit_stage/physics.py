"""Remembers how the scene's objects were held, and notices when a change breaks that."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from ...geometry.arrays import Array
from ...match.fit.protocol import Footing
from .contacts import DOWN, SIDES, Contacts, Hold


@dataclass(frozen=True)
class Stance:
    direction: Array
    hold: Hold | None
    slack: float
    reach: float

    @property
    def touching(self) -> bool:
        return self.hold is not None and self.hold.gap <= self.slack


def _stance(contacts: Contacts, group: list[str]) -> Stance:
    slack, reach = contacts.slack(group), contacts.radius(group)
    below = Stance(DOWN, contacts.hold(group, DOWN, reach), slack, reach)
    if not below.touching:
        for side in SIDES:
            beside = Stance(side, contacts.hold(group, side, slack), slack, slack)
            # A floor touches the props on it, but does not hang from them.
            if beside.hold and beside.touching and contacts.radius([beside.hold.on]) > 0.7 * reach:
                return beside
    return below


class Physics:
    def __init__(self, contacts: Contacts, groups: dict[str, list[str]]) -> None:
        """`groups` gives, for each object, the solids that move with it."""
        self._found, self._groups = contacts, groups
        for solid in contacts.solids.values():
            _ = solid.mesh  # Read before the scene changes. The tests on it can wait until they are needed.
        self._stance = cache(lambda name: _stance(contacts, groups[name]))
        self._crossings = cache(lambda name: contacts.crossings(groups[name]) if name in groups else set())
        self._boxes = np.array([contacts.bounds(group) for group in groups.values()]).reshape(-1, 2, 3)
        slacks = np.array([contacts.slack(group) for group in groups.values()])
        self._boxes += slacks[:, None, None] * np.array([[-1], [1]])

    def _carried(self, name: str) -> Iterator[str]:
        """What is held by this object's solids."""
        group = self._groups[name]
        low, high = self._found.bounds(group)
        touching = ((self._boxes[:, 0] <= high) & (self._boxes[:, 1] >= low)).all(axis=1)
        for rider in compress(self._groups, np.asarray(touching)):
            if set(self._groups[rider]) <= set(group):
                continue
            stance = self._stance(rider)
            if stance.hold and stance.touching and stance.hold.on in group:
                yield rider

    def footing(self, name: str) -> Footing:
        stance, carries = self._stance(name), any(self._carried(name))
        attached = bool(self._crossings(name) - {stance.hold.on if stance.hold else None})
        if not stance.hold or not stance.touching:
            middle = np.mean(self._found.bounds(self._groups[name]), axis=0)
            return Footing(-DOWN, stance.hold.foot if stance.hold else middle, False, carries, attached)
        # A ray that grazes a bevel says nothing about the slope of the ground.
        level = np.dot(stance.hold.normal, -stance.direction) < 0.8
        normal = -stance.direction if level else stance.hold.normal
        return Footing(normal, stance.hold.foot, stance.hold.gap >= -stance.slack, carries, attached)

    def offenders(self, contacts: Contacts, changed: set[str]) -> set[str]:
        offenders = set()
        for name in changed & self._groups.keys():
            group = self._groups[name]
            if not contacts.solids.keys() >= set(group):
                offenders.add(name)
                continue
            held = all(self._still_held(contacts, other) for other in (name, *self._carried(name)))
            # Shrinking makes the test lopsided, so a crossing that either side saw at the start is old.
            new = contacts.crossings(group) - self._crossings(name)
            if not held or any(self._crossings(other).isdisjoint(group) for other in new):
                offenders.add(name)
        return offenders

    def _still_held(self, contacts: Contacts, name: str) -> bool:
        stance, group = self._stance(name), self._groups[name]
        if not stance.hold or not contacts.solids.keys() >= set(group):
            return True
        now = contacts.hold(group, stance.direction, stance.reach + stance.slack)
        if now is None:
            return False
        return min(stance.hold.gap, 0) - stance.slack <= now.gap <= max(stance.hold.gap, 0) + stance.slack
