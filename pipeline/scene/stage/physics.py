"""Remembers how the scene's objects were held, and notices when a change breaks that."""

from dataclasses import dataclass

import numpy as np

from ...fit.protocol import Array, Footing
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


class Physics:
    def __init__(self, contacts: Contacts, groups: dict[str, list[str]]) -> None:
        """`groups` gives, for each object, the solids that move with it."""
        self._groups = groups
        self._stances = {name: self._stance(contacts, group) for name, group in groups.items()}
        self._crossings = {name: contacts.crossings(group) for name, group in groups.items()}
        self._feet = {name: np.mean(contacts.bounds(group), axis=0) for name, group in groups.items()}
        self._riders: dict[str, list[str]] = {}
        for name, stance in self._stances.items():
            if stance.hold and stance.touching:
                self._riders.setdefault(stance.hold.on, []).append(name)

    @staticmethod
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

    def _carried(self, name: str) -> list[str]:
        group = self._groups[name]
        riders = [rider for solid in group for rider in self._riders.get(solid, ())]
        return [rider for rider in riders if not set(self._groups[rider]) <= set(group)]

    def footing(self, name: str) -> Footing:
        stance, carries = self._stances[name], bool(self._carried(name))
        if not stance.hold or not stance.touching:
            return Footing(-DOWN, stance.hold.foot if stance.hold else self._feet[name], False, carries)
        # A ray that grazes a bevel says nothing about the slope of the ground.
        level = np.dot(stance.hold.normal, -stance.direction) < 0.8
        normal = -stance.direction if level else stance.hold.normal
        return Footing(normal, stance.hold.foot, stance.hold.gap >= -stance.slack, carries)

    def offenders(self, contacts: Contacts, changed: set[str]) -> set[str]:
        offenders = set()
        for name in changed & self._groups.keys():
            group = self._groups[name]
            if not contacts.solids.keys() >= set(group):
                offenders.add(name)
                continue
            held = all(self._still_held(contacts, other) for other in (name, *self._carried(name)))
            # Shrinking makes the test lopsided, so a crossing that either side saw at the start is old.
            new = contacts.crossings(group) - self._crossings[name]
            if not held or any(self._crossings.get(other, set()).isdisjoint(group) for other in new):
                offenders.add(name)
        return offenders

    def _still_held(self, contacts: Contacts, name: str) -> bool:
        stance, group = self._stances[name], self._groups[name]
        if not stance.hold or not contacts.solids.keys() >= set(group):
            return True
        now = contacts.hold(group, stance.direction, stance.reach + stance.slack)
        if now is None:
            return False
        return min(stance.hold.gap, 0) - stance.slack <= now.gap <= max(stance.hold.gap, 0) + stance.slack
