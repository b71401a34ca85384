"""Keeps the fit from lowering the error in ways that nobody wants."""

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import blur, nearest, resize, size_of
from .camera_search import with_lens_undone
from .candidates import MOST_COLORS, Candidates
from .gauss_newton import GaussNewton, misfit, sparsity_penalty
from .objective import COARSE, MEDIUM, Evaluation, Objective
from .proposals import ProposalSearch
from .protocol import Stage
from .recognition import Recognizer
from .unknowns import SOLID_ROLES, TONE_ROLES, Term, without

# A material that covers this share of the image is where it should be, more or less.
LARGE_SHARE = 0.08
# The edge score above which a solid's outline is taken to be in the target.
ALIGNED = 0.3
# And the one below which it is not.
MISALIGNED = 0.05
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


def _footprint(one: Evaluation, other: Evaluation) -> Array:
    return ((one.display - other.display) ** 2).sum(axis=-1)


def is_piece(stage: Stage, ids: tuple[int, ...]) -> bool:
    """Whether these objects are children within a larger object."""
    return any(set(ids) < set(obj.ids) for obj in stage.scene_objects.values() if len(obj.ids) > len(ids))


def pruned(objective: Objective, current: Evaluation, terms: list[Term]) -> Array:
    """Undo each of these changes that a render shows to be worth less than its penalty."""
    doubtful = [term for term in terms if term.role not in TONE_ROLES and current.x[term.index].any()]
    for term in sorted(doubtful, key=lambda term: -term.penalty_weight)[:MOST_PRUNED]:
        trial = objective.evaluate(without(current.x, [term]), current.level)
        footprint = _footprint(trial, current)
        proof = 0 if term.requested else PROOF.get(term.aspect, PROOF.get(term.role, 0))
        bar = KEPT_SHARE * sparsity_penalty(objective, current, term, footprint) + proof * misfit(
            objective, current, footprint
        )
        if trial.cost - current.cost < bar:
            current = trial
    return current.x


class ChangeReview:
    def __init__(self, objective: Objective, candidates: Candidates, searcher: ProposalSearch) -> None:
        self._objective, self._unknowns, self._stage = objective, objective.unknowns, objective.stage
        self._candidates, self._search = candidates, searcher

    def edge_scores(self, x: Array) -> dict[str, float]:
        groups = {name: obj.ids for name, obj in self._stage.scene_objects.items() if obj.ids}
        return self._search.target_edges.edge_scores(self._search.render_for_edges(x)[1], groups)

    def aligned_colors(self, current: Evaluation) -> list[Term]:
        """The colours of the suspect solids whose outlines are in the target."""
        suspect = set(self._candidates.materials(current, MOST_COLORS))
        numbers = [self._stage.material_ids[name] for name in suspect]
        shown = set(np.unique(current.frame.objects[np.isin(current.frame.materials, numbers)]).tolist())
        aligned = [name for name, score in self.edge_scores(current.x).items() if score > ALIGNED]
        names = [name for name in aligned if not shown.isdisjoint(self._stage.scene_objects[name].ids)]
        return [
            term
            for name in names
            for term in self._candidates.colors_of(current, name)
            if term.subject in suspect
        ]

    def safe_tones(self, current: Evaluation) -> list[Term]:
        """Leaves out the colours of small things, which may only be misplaced."""
        shares = np.bincount(
            current.frame.materials.ravel(), minlength=max(self._stage.material_ids.values(), default=0) + 1
        )
        large = shares > LARGE_SHARE * current.frame.materials.size
        return [
            term
            for term in self._candidates.tones(current)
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
        return pruned(self._objective, self._objective.evaluate(x, MEDIUM), terms)

    def proven_places(self, x: Array) -> Array:
        """Take back the slides that lead to no better outline. A solid that is too large backs away."""
        objective = self._objective
        slides = [t for t in self._unknowns.active(x) if (t.role, t.aspect) == ("placement", "position")]
        if not slides:
            return x
        now, before, current = (
            self.edge_scores(x),
            self.edge_scores(without(x, slides)),
            objective.evaluate(x, MEDIUM),
        )
        for term in slides:
            if not term.requested and now.get(term.subject, 1) < max(MISALIGNED, before.get(term.subject, 0)):
                trial = objective.evaluate(without(current.x, [term]), MEDIUM)
                if trial.cost - current.cost < SLIDE_PROOF * misfit(
                    objective, current, _footprint(trial, current)
                ):
                    current = trial
        return current.x

    def proven_camera(self, x: Array) -> Array:
        """Keep a new camera only if the edges match better through it."""
        terms = [term for term in self._unknowns.having("camera") if not term.requested]
        unmoved, recognizer = without(x, terms), Recognizer(self._objective)
        return (
            x
            if recognizer.resemblance(x).edge_match > recognizer.resemblance(unmoved).edge_match
            else unmoved
        )

    def proven_lens(self, x: Array) -> Array:
        """Keep a new lens only if stepping back or forward cannot nearly replace it.

        The two differ by perspective alone, which ill-fitting solids distort by more.
        """
        objective, active = self._objective, self._unknowns.active(x)
        lens = next((term for term in active if term.aspect == "camera.lens" and not term.requested), None)
        if lens is None:
            return x
        current = objective.evaluate(x, MEDIUM)
        terms = self._unknowns.having("camera") + [t for t in active if t.role in (*TONE_ROLES, "placement")]
        trial = objective.evaluate(with_lens_undone(self._unknowns, x, current.frame, lens), MEDIUM)
        trial = GaussNewton(objective, [term for term in terms if term is not lens]).run(trial, LENS_STEPS)
        return trial.x if trial.cost < (1 + LENS_PROOF) * current.cost else x

    def unsupported(self, current: Evaluation) -> list[Term]:
        """The terms that could only disguise a solid that differs from the target's.

        These are its shape, its pieces' places and its materials, but for a colour whose outline agrees.
        """
        frame, scene_objects = current.frame, self._stage.scene_objects
        areas = np.bincount(frame.objects.ravel())
        errors = np.bincount(frame.objects.ravel(), nearest(current.squares, size_of(frame.objects)).ravel())
        shown = np.flatnonzero(areas)
        differing = shown[errors[shown] > ILL_FITTING**2 * areas[shown]]
        if len(differing) > len(shown) / 2:  # The rest agree by chance.
            differing = shown
        mask, numbers = np.isin(frame.objects, differing), set(differing.tolist())
        materials, supported = set(np.unique(frame.materials[mask]).tolist()), self.supported_colors(current)

        def disguises(term: Term) -> bool:
            if term.role in ("albedo", "material"):
                return self._stage.material_ids[term.subject] in materials and term not in supported
            if term.role not in SOLID_ROLES or term.subject not in scene_objects:
                return False
            ids = scene_objects[term.subject].ids
            return not numbers.isdisjoint(ids) and (term.role == "shape" or is_piece(self._stage, ids))

        return [term for term in self._unknowns.terms if not term.requested and disguises(term)]

    def supported_colors(self, current: Evaluation) -> list[Term]:
        """The colours that cover much of the image, or whose solids' outlines are in the target."""
        frame, render_edges = self._search.render_for_edges(current.x)
        shares = np.bincount(frame.materials.ravel()) / frame.materials.size
        groups = {}
        for name, number in self._stage.material_ids.items():
            if number < len(shares) and shares[number] > JUDGED_SHARE:
                groups[name] = tuple(np.unique(frame.objects[frame.materials == number]).tolist())
        edge_scores = self._search.target_edges.edge_scores(render_edges, groups)
        return [
            term
            for name in groups
            if edge_scores.get(name, 0) > ALIGNED or shares[self._stage.material_ids[name]] > LARGE_SHARE
            for term in self._unknowns.having("albedo", subject=name)
        ]

    def recolored(self, current: Evaluation, tones: list[Term]) -> Array:
        """Solve these tones for a target with other geometry."""
        objective = self._objective
        self._unknowns.keep_colors_above(DARKEST)
        # The coarse loss lets no region be given up for the sake of the others.
        current = objective.evaluate(np.maximum(current.x, self._unknowns.low), COARSE)
        current = GaussNewton(objective, tones).run(current, COLOR_STEPS)
        return self._true_colors(objective.evaluate(current.x, MEDIUM), tones)

    def _true_colors(self, current: Evaluation, tones: list[Term]) -> Array:
        """Colour each ill-fitting solid by the part of it that covers something in the target.

        The rest covers background, and matching that too would only fade the solid.
        """
        objective, size = self._objective, current.target.grid
        attention, terms, x = np.ones_like(current.weight), [], current.x
        changed = {
            self._stage.material_ids[t.subject] for t in self._unknowns.active(x) if t.role == "albedo"
        }
        shown = set(
            np.unique(current.frame.objects[np.isin(current.frame.materials, list(changed))]).tolist()
        )
        for name, obj in self._stage.scene_objects.items():
            if name in self._unknowns.backdrops or shown.isdisjoint(obj.ids):
                continue
            cover = resize(np.isin(current.frame.objects, obj.ids), size)
            inside, ring = cover > 0.5, (blur(cover, 2.0) > RING_OUTER) & (cover < RING_INNER)
            if not inside.any() or not ring.any() or current.squares[inside].mean() < ILL_FITTING**2:
                continue
            around = current.target.display[ring]
            around = around[:: 1 + len(around) // RING_SAMPLES]
            distance = np.quantile(
                ((current.target.display[inside][:, None] - around) ** 2).mean(axis=-1), RING_QUANTILE, axis=1
            )
            distinct = distance**2 / (distance**2 + (DISTINCT**2) ** 2)
            colors = [term for term in self._candidates.colors_of(current, name) if term in tones]
            if distinct.mean() > PRESENT_SHARE:
                attention[cover > TOUCHED] = 0
                attention[inside] = distinct
                terms += colors
            elif np.abs(current.display[ring] - current.display[inside].mean(axis=0)).mean() < DISTINCT:
                # Nothing is there in the target, and the solid has been painted out.
                x = without(x, colors)
        for _ in range(2 if terms else 0):
            current, gauss_newton = objective.evaluate(x, current.level), GaussNewton(objective, terms)
            current.weight = attention
            x = gauss_newton.propose(current, gauss_newton.model(current))
        return x
