"""Keeps the fit from lowering the error in ways that nobody wants."""

import numpy as np

from .descent import Descent, misfit, price
from .imaging import blur, resize
from .jumps import Jumps
from .objective import MEDIUM, Look, Objective
from .protocol import Array
from .suspects import Suspects
from .unknowns import TONE_ROLES, Term, without
from .viewpoints import with_lens_undone

# A material that covers this share of the image is where it should be, more or less.
LARGE_SHARE = 0.08
# The edge score above which a solid's outline is taken to be in the target.
SEATED = 0.3
# And the one below which it is not.
ADRIFT = 0.05
# Where a misfit remains, a change must have removed this much in comparison. Blurring and shrinking
# what does not match always lowers the error, so the changes that can do that need the most proof.
PROOF = {
    "material": 1.5,
    "size": 0.3,
    "proportions": 0.4,
    "tilt": 0.4,
    "turn": 0.15,
    "shape": 0.15,
    "twist": 0.4,
    "light": 0.02,
    "placement": 0.08,
}
LENS_PROOF = 0.3
SLIDE_PROOF = 4
# Differences in display values.
ILL_FITTING = 0.03
DISTINCT = 0.05


def _footprint(one: Look, other: Look) -> Array:
    return ((one.display - other.display) ** 2).sum(axis=-1)


def pruned(objective: Objective, look: Look, terms: list[Term]) -> Array:
    """Undo each of these changes that a render shows to be worth less than its price."""
    doubtful = [term for term in terms if term.role not in TONE_ROLES and look.x[term.index].any()]
    for term in sorted(doubtful, key=lambda term: -term.reluctance)[:30]:
        trial = objective.look(without(look.x, [term]), look.level)
        footprint = _footprint(trial, look)
        proof = 0 if term.requested else PROOF.get(term.aspect, PROOF.get(term.role, 0))
        bar = 0.3 * price(objective, look, term, footprint) + proof * misfit(objective, look, footprint)
        if trial.cost - look.cost < bar:
            look = trial
    return look.x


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

    def pruned(self, x: Array) -> Array:
        terms = [term for term in self._unknowns.terms if term.role != "camera"]
        return pruned(self._objective, self._objective.look(x, MEDIUM), terms)

    def proven_places(self, x: Array) -> Array:
        """Take back the slides that lead to no better outline. A solid that is too large backs away."""
        objective = self._objective
        slides = [t for t in self._unknowns.active(x) if (t.role, t.aspect) == ("placement", "position")]
        if not slides:
            return x
        now, before, look = self.seats(x), self.seats(without(x, slides)), objective.look(x, MEDIUM)
        for term in slides:
            if not term.requested and now.get(term.subject, 1) < max(ADRIFT, before.get(term.subject, 0)):
                trial = objective.look(without(look.x, [term]), MEDIUM)
                if trial.cost - look.cost < SLIDE_PROOF * misfit(objective, look, _footprint(trial, look)):
                    look = trial
        return look.x

    def proven_lens(self, x: Array) -> Array:
        """Keep a new lens only if stepping back or forward cannot nearly replace it.

        The two differ by perspective alone, which ill-fitting solids distort by more.
        """
        objective, active = self._objective, self._unknowns.active(x)
        lens = next((term for term in active if term.aspect == "camera.lens" and not term.requested), None)
        if lens is None:
            return x
        look = objective.look(x, MEDIUM)
        terms = self._unknowns.having("camera") + [t for t in active if t.role in (*TONE_ROLES, "placement")]
        trial = objective.look(with_lens_undone(self._unknowns, x, look.frame, lens), MEDIUM)
        trial = Descent(objective, [term for term in terms if term is not lens]).run(trial, 4)
        return trial.x if trial.cost < (1 + LENS_PROOF) * look.cost else x

    def true_colors(self, look: Look) -> Array:
        """Colour each ill-fitting solid by the part of it that covers something in the target.

        The rest covers background, and matching that too would only fade the solid.
        """
        objective, size = self._objective, look.target.grid
        attention, terms, x = np.ones_like(look.weight), [], look.x
        changed = {
            self._stage.material_ids[t.subject] for t in self._unknowns.active(x) if t.role == "albedo"
        }
        shown = set(np.unique(look.frame.objects[np.isin(look.frame.materials, list(changed))]).tolist())
        for name, thing in self._stage.things.items():
            if name in self._unknowns.backdrops or shown.isdisjoint(thing.ids):
                continue
            cover = resize(np.isin(look.frame.objects, thing.ids), size)
            inside, ring = cover > 0.5, (blur(cover, 2.0) > 0.03) & (cover < 0.05)
            if not inside.any() or not ring.any() or look.squares[inside].mean() < ILL_FITTING**2:
                continue
            around = look.target.display[ring]
            around = around[:: 1 + len(around) // 64]
            distance = np.quantile(
                ((look.target.display[inside][:, None] - around) ** 2).mean(axis=-1), 0.4, axis=1
            )
            distinct = distance**2 / (distance**2 + DISTINCT**4)
            colors = self._suspects.colors_of(look, name)
            if distinct.mean() > 0.15:
                attention[cover > 0.01] = 0
                attention[inside] = distinct
                terms += colors
            elif np.abs(look.display[ring] - look.display[inside].mean(axis=0)).mean() < DISTINCT:
                # Nothing is there in the target, and the solid has been painted out.
                x = without(x, colors)
        for _ in range(2 if terms else 0):
            look, descent = objective.look(x, look.level), Descent(objective, terms)
            look.weight = attention
            x = descent.propose(look, descent.model(look))
        return x
