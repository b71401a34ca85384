"""Remembers how the scene's objects were held, and notices when a change breaks that."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from ...geometry.arrays import Array
from ...match.fit.protocol import Support
from .contacts import DOWN, SIDES, Contacts, Hold


@dataclass(frozen=True)
class RestingContact:
    direction: Array
    hold: Hold | None
    slack: float
    reach: float

    @property
    def touching(self) -> bool:
        return self.hold is not None and self.hold.gap <= self.slack


def _resting_contact(contacts: Contacts, group: list[str]) -> RestingContact:
    slack, reach = contacts.slack(group), contacts.radius(group)
    below = RestingContact(DOWN, contacts.hold(group, DOWN, reach), slack, reach)
    if not below.touching:
        for side in SIDES:
            beside = RestingContact(side, contacts.hold(group, side, slack), slack, slack)
            # A floor touches the props on it, but does not hang from them.
            if beside.hold and beside.touching and contacts.radius([beside.hold.on]) > 0.7 * reach:
                return beside
    return below


class SupportTracker:
    def __init__(self, contacts: Contacts, groups: dict[str, list[str]]) -> None:
        """`groups` gives, for each object, the solids that move with it."""
        self.found, self._groups = contacts, groups
        for solid in contacts.solids.values():
            _ = solid.mesh  # Read before the scene changes. The tests on it can wait until they are needed.
        self._resting_contact = cache(lambda name: _resting_contact(contacts, groups[name]))
        self._crossings = cache(lambda name: contacts.crossings(groups[name]) if name in groups else set())
        self._boxes = np.array([contacts.bounds(group) for group in groups.values()]).reshape(-1, 2, 3)
        slacks = np.array([contacts.slack(group) for group in groups.values()])
        self._boxes += slacks[:, None, None] * np.array([[-1], [1]])

    def _carried(self, name: str) -> Iterator[str]:
        """What is held by this object's solids."""
        group = self._groups[name]
        low, high = self.found.bounds(group)
        touching = ((self._boxes[:, 0] <= high) & (self._boxes[:, 1] >= low)).all(axis=1)
        for rider in compress(self._groups, np.asarray(touching)):
            if set(self._groups[rider]) <= set(group):
                continue
            contact = self._resting_contact(rider)
            if contact.hold and contact.touching and contact.hold.on in group:
                yield rider

    def support(self, name: str) -> Support:
        contact, carries = self._resting_contact(name), any(self._carried(name))
        attached = bool(self._crossings(name) - {contact.hold.on if contact.hold else None})
        if not contact.hold or not contact.touching:
            middle = np.mean(self.found.bounds(self._groups[name]), axis=0)
            return Support(-DOWN, contact.hold.foot if contact.hold else middle, False, carries, attached)
        # A ray that grazes a bevel says nothing about the slope of the ground.
        level = np.dot(contact.hold.normal, -contact.direction) < 0.8
        normal = -contact.direction if level else contact.hold.normal
        return Support(normal, contact.hold.foot, contact.hold.gap >= -contact.slack, carries, attached)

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
        contact, group = self._resting_contact(name), self._groups[name]
        if not contact.hold or not contacts.solids.keys() >= set(group):
            return True
        now = contacts.hold(group, contact.direction, contact.reach + contact.slack)
        if now is None:
            return False
        return min(contact.hold.gap, 0) - contact.slack <= now.gap <= max(contact.hold.gap, 0) + contact.slack
