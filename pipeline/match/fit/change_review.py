"""Keeps the fit from lowering the error in ways that nobody wants."""

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import blur, nearest, resize, size_of
from .camera_search import with_lens_undone
from .candidates import MOST_COLORS, Suspects
from .descent import Descent, misfit, price
from .objective import COARSE, MEDIUM, Look, Objective
from .proposals import Jumps
from .protocol import Stage
from .recognition import Recognizer
from .unknowns import SOLID_ROLES, TONE_ROLES, Term, without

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
# No real paint is darker. A photo's shadows and crushed blacks are, and would drive colours to 0.
DARKEST = 0.02
# The share of the image that a solid must cover for its outline to be judged.
JUDGED_SHARE = 0.002
# So many changes are tested by a render each, and must gain this share of their penalty to stay.
MOST_PRUNED, KEPT_SHARE = 30, 0.3
# The shares of a move that are tried in turn, until nothing floats, sinks or intersects.
SHORTENINGS = (0.97, 0.92, 0.8, 0.5, 0.0)
# Gauss-Newton steps: with the old lens, and for the colours of a target with other geometry.
LENS_STEPS, COLOR_STEPS = 4, 5
# The ring around a solid: where its blurred coverage passes the first value, and its own is below the second.
RING_OUTER, RING_INNER = 0.03, 0.05
# A pixel's distance from the background is this quantile of its distances from so many pixels of the ring.
RING_QUANTILE, RING_SAMPLES = 0.4, 64
# The share of a solid that must differ from the ring for something to be there in the target.
PRESENT_SHARE = 0.15
# The coverage above which a pixel is touched by a solid.
TOUCHED = 0.01


def _footprint(one: Look, other: Look) -> Array:
    return ((one.display - other.display) ** 2).sum(axis=-1)


def is_piece(stage: Stage, ids: tuple[int, ...]) -> bool:
    """Whether these objects are children within a larger thing."""
    return any(set(ids) < set(thing.ids) for thing in stage.things.values() if len(thing.ids) > len(ids))


def pruned(objective: Objective, look: Look, terms: list[Term]) -> Array:
    """Undo each of these changes that a render shows to be worth less than its price."""
    doubtful = [term for term in terms if term.role not in TONE_ROLES and look.x[term.index].any()]
    for term in sorted(doubtful, key=lambda term: -term.penalty_weight)[:MOST_PRUNED]:
        trial = objective.look(without(look.x, [term]), look.level)
        footprint = _footprint(trial, look)
        proof = 0 if term.requested else PROOF.get(term.aspect, PROOF.get(term.role, 0))
        bar = KEPT_SHARE * price(objective, look, term, footprint) + proof * misfit(objective, look, footprint)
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
        suspect = set(self._suspects.materials(look, MOST_COLORS))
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
        attempts: dict[str, int] = {}
        while offenders := self._stage.implausible(unknowns.values(x)):
            for name in offenders:
                attempts[name] = attempts.get(name, -1) + 1
                for term in unknowns.having("placement", "shape", subject=name):
                    x[term.index] = wanted[term.index] * SHORTENINGS[attempts[name]]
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

    def proven_camera(self, x: Array) -> Array:
        """Keep a new camera only if the edges match better through it."""
        terms = [term for term in self._unknowns.having("camera") if not term.requested]
        unmoved, recognizer = without(x, terms), Recognizer(self._objective)
        return x if recognizer.sighting(x).edge_match > recognizer.sighting(unmoved).edge_match else unmoved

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
        trial = Descent(objective, [term for term in terms if term is not lens]).run(trial, LENS_STEPS)
        return trial.x if trial.cost < (1 + LENS_PROOF) * look.cost else x

    def unfounded(self, look: Look) -> list[Term]:
        """The terms that could only disguise a solid that differs from the target's.

        These are its shape, its pieces' places and its materials, but for a colour whose outline agrees.
        """
        frame, things = look.frame, self._stage.things
        areas = np.bincount(frame.objects.ravel())
        errors = np.bincount(frame.objects.ravel(), nearest(look.squares, size_of(frame.objects)).ravel())
        shown = np.flatnonzero(areas)
        differing = shown[errors[shown] > ILL_FITTING**2 * areas[shown]]
        if len(differing) > len(shown) / 2:  # The rest agree by chance.
            differing = shown
        mask, numbers = np.isin(frame.objects, differing), set(differing.tolist())
        materials, founded = set(np.unique(frame.materials[mask]).tolist()), self.founded_colors(look)

        def disguises(term: Term) -> bool:
            if term.role in ("albedo", "material"):
                return self._stage.material_ids[term.subject] in materials and term not in founded
            if term.role not in SOLID_ROLES or term.subject not in things:
                return False
            ids = things[term.subject].ids
            return not numbers.isdisjoint(ids) and (term.role == "shape" or is_piece(self._stage, ids))

        return [term for term in self._unknowns.terms if not term.requested and disguises(term)]

    def founded_colors(self, look: Look) -> list[Term]:
        """The colours that cover much of the image, or whose solids' outlines are in the target."""
        frame, drawing = self._jumps.survey(look.x)
        shares = np.bincount(frame.materials.ravel()) / frame.materials.size
        groups = {}
        for name, number in self._stage.material_ids.items():
            if number < len(shares) and shares[number] > JUDGED_SHARE:
                groups[name] = tuple(np.unique(frame.objects[frame.materials == number]).tolist())
        seats = self._jumps.outlines.seats(drawing, groups)
        return [
            term
            for name in groups
            if seats.get(name, 0) > SEATED or shares[self._stage.material_ids[name]] > LARGE_SHARE
            for term in self._unknowns.having("albedo", subject=name)
        ]

    def recolored(self, look: Look, tones: list[Term]) -> Array:
        """Solve these tones for a target with other geometry."""
        objective = self._objective
        self._unknowns.keep_colors_above(DARKEST)
        # The coarse loss lets no region be given up for the sake of the others.
        look = objective.look(np.maximum(look.x, self._unknowns.low), COARSE)
        look = Descent(objective, tones).run(look, COLOR_STEPS)
        return self._true_colors(objective.look(look.x, MEDIUM), tones)

    def _true_colors(self, look: Look, tones: list[Term]) -> Array:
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
            inside, ring = cover > 0.5, (blur(cover, 2.0) > RING_OUTER) & (cover < RING_INNER)
            if not inside.any() or not ring.any() or look.squares[inside].mean() < ILL_FITTING**2:
                continue
            around = look.target.display[ring]
            around = around[:: 1 + len(around) // RING_SAMPLES]
            distance = np.quantile(
                ((look.target.display[inside][:, None] - around) ** 2).mean(axis=-1), RING_QUANTILE, axis=1
            )
            distinct = distance**2 / (distance**2 + (DISTINCT**2) ** 2)
            colors = [term for term in self._suspects.colors_of(look, name) if term in tones]
            if distinct.mean() > PRESENT_SHARE:
                attention[cover > TOUCHED] = 0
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
