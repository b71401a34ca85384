"""Keeps the fit from lowering the error in ways that nobody wants."""

import numpy as np

from .descent import price
from .jumps import Jumps
from .objective import MEDIUM, Look, Objective
from .protocol import Array
from .suspects import Suspects
from .unknowns import TONE_ROLES, Term, without

# A material that covers this share of the image is where it should be, more or less.
LARGE_SHARE = 0.08
# The edge score above which a solid's outline is taken to be in the target.
SEATED = 0.3


class Review:
    def __init__(self, objective: Objective, suspects: Suspects, jumps: Jumps) -> None:
        self._objective, self._unknowns, self._stage = objective, objective.unknowns, objective.stage
        self._suspects, self._jumps = suspects, jumps

    def seats(self, x: Array) -> dict[str, float]:
        groups = {name: thing.ids for name, thing in self._stage.things.items() if thing.ids}
        return self._jumps.outlines.seats(self._jumps.survey(x)[1], groups)

    def seated_colors(self, look: Look) -> list[Term]:
        """The colours of the suspect solids whose outlines are in the target."""
        suspect = set(self._suspects.materials(look, 20))
        numbers = [self._stage.material_ids[name] for name in suspect]
        shown = set(np.unique(look.frame.objects[np.isin(look.frame.materials, numbers)]).tolist())
        seated = [name for name, score in self.seats(look.x).items() if score > SEATED]
        names = [name for name in seated if not shown.isdisjoint(self._stage.things[name].ids)]
        return [
            term for name in names for term in self._suspects.colors_of(look, name) if term.subject in suspect
        ]

    def safe_tones(self, look: Look) -> list[Term]:
        """Leaves out the colours of small things, which may only be misplaced."""
        shares = np.bincount(
            look.frame.materials.ravel(), minlength=max(self._stage.material_ids.values(), default=0) + 1
        )
        large = shares > LARGE_SHARE * look.frame.materials.size
        return [
            term
            for term in self._suspects.tones(look)
            if term.role != "albedo" or large[self._stage.material_ids[term.subject]]
        ]

    def plausible(self, x: Array) -> Array:
        """Take back as much of a solid's change as makes it float, sink or intersect."""
        unknowns, wanted, x = self._unknowns, x, x.copy()
        shares = (0.97, 0.92, 0.8, 0.5, 0.0)
        attempts: dict[str, int] = {}
        while offenders := self._stage.implausible(unknowns.values(x)):
            for name in offenders:
                attempts[name] = attempts.get(name, -1) + 1
                for term in unknowns.having("placement", "shape", subject=name):
                    x[term.index] = wanted[term.index] * shares[attempts[name]]
        return x

    def pruned(self, look: Look) -> Array:
        """Undo each change that a render shows to be worth less than its price."""
        objective = self._objective
        look = objective.look(look.x, MEDIUM)
        doubtful = [
            term for term in self._unknowns.active(look.x) if term.role not in (*TONE_ROLES, "camera")
        ]
        for term in sorted(doubtful, key=lambda term: -term.reluctance)[:30]:
            trial = objective.look(without(look.x, [term]), MEDIUM)
            footprint = ((trial.display - look.display) ** 2).sum(axis=-1)
            if trial.cost - look.cost < 0.3 * price(objective, look, term, footprint):
                look = trial
        return look.x
