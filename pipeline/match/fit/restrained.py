"""The fit for a target that shows the same subject with other geometry, as a photograph does.

There, pixel error falls whenever something fades or hides. So only the camera, the lights, whole objects
and plain colours change, and each change needs a reason besides the error.
"""

from collections.abc import Callable

import numpy as np

from ...geometry.arrays import Array
from ...vision import appearance
from ...vision.imaging import sized
from .candidates import Suspects
from .change_review import JUDGED_SHARE, LARGE_SHARE, SEATED, Review, is_piece
from .descent import Descent
from .objective import COARSE, FINE, MEDIUM, ROUGH, Interrupted, Objective, Picture
from .proposals import SURVEY_WIDTH, Jumps
from .protocol import Key, Setting, Shot, Stage, Values
from .recognition import Recognizer
from .relighting import relit
from .restricted_stage import restricted_stage
from .solution import Solution
from .unknowns import without

# How much better all edges must match for the camera to change, and one object's for it to move.
CAMERA_GAIN, OUTLINE_GAIN = 0.02, 0.1
# So many of the largest objects are tested for being free to move, and so many of those are tried.
MOST_TESTED, MOST_MOVED = 40, 8
MOST_LIGHTS = 6
# The share of the appearance distance that the whole result must remove.
CLEAR_SHARE = 0.03
STEPS = 3


def without_solids(stage: Stage, but: frozenset[str] = frozenset()) -> Stage:
    """Leaves the camera, lights, plain colours, the places of the named solids, and what was asked for."""

    def free(key: Key, setting: Setting) -> bool:
        if setting.requested or key.kind in ("scene", "world"):
            return True
        if key.kind == "material":
            return key.prop == "base_color"
        if key.name in but:
            return key.prop in ("location", "rotation")
        return key.name in stage.things and stage.things[key.name].kind != "solid"

    return restricted_stage(stage, free)


def _movable(stage: Stage, aspect: float) -> frozenset[str]:
    """The larger props that are whole and stand free."""
    objects = stage.render({}, Shot(sized(aspect, SURVEY_WIDTH))).objects
    shares = dict(zip(*np.unique(objects, return_counts=True), strict=True))
    sizes = {
        name: sum(shares.get(number, 0) for number in thing.ids) / objects.size
        for name, thing in stage.things.items()
        if Key("object", name, "location") in stage.settings
    }
    props = [name for name, size in sizes.items() if JUDGED_SHARE < size < 2 * LARGE_SHARE]
    whole = [name for name in props if not is_piece(stage, stage.things[name].ids)]
    footings = {name: stage.footing(name) for name in sorted(whole, key=lambda n: -sizes[n])[:MOST_TESTED]}
    return frozenset(name for name, footing in footings.items() if not (footing.attached or footing.carries))


class RestrainedSolver:
    def __init__(
        self,
        stage: Stage,
        picture: Picture,
        *,
        stop: Callable[[], bool],
        progress: Callable[[float, str], None],
        improved: Callable[[Values], None],
    ) -> None:
        self._stop, self._progress, self._improved = stop, progress, improved
        height, width = picture.display.shape[:2]
        stage = without_solids(stage, but=_movable(stage, width / height))
        self._objective = objective = Objective(stage, picture, lambda: False)
        self._unknowns = objective.unknowns
        self._suspects = Suspects(objective)
        self._jumps = Jumps(objective, self._suspects)
        self._review = Review(objective, self._suspects, self._jumps)
        self._recognizer = Recognizer(objective)
        self._wanted = appearance.features(objective.target(FINE).display)

    def solve(self) -> Solution:
        objective, origin = self._objective, np.zeros(self._unknowns.size)
        objective.calibrate(origin, ROUGH)
        x, before, interrupted = origin, objective.look(origin, MEDIUM), False
        start = best = self._distance(origin)
        steps = [
            ("Fitting the camera", self._camera),
            ("Fitting the lights", self._lights),
            ("Moving objects to their outlines", self._places),
            ("Fitting colors", self._colors),
        ]
        objective.stop = self._stop
        try:
            for number, (name, step) in enumerate(steps):
                self._progress((number + 0.5) / len(steps), name)
                proposal = step(x)
                if (proposal != x).any() and (distance := self._distance(proposal)) < best:
                    x, best = proposal, distance
                    self._improved(self._unknowns.values(x))
                    objective.calibrate(x, ROUGH)
        except Interrupted:
            interrupted = True
        objective.stop = lambda: False
        after = objective.look(x, MEDIUM) if best < (1 - CLEAR_SHARE) * start else before
        return Solution(objective, before, after, not interrupted, interrupted)

    def _distance(self, x: Array) -> float:
        return float(((self._wanted - appearance.features(self._objective.look(x, FINE).display)) ** 2).sum())

    def _camera(self, x: Array) -> Array:
        """The camera whose edges match best, if they match clearly better than now."""
        objective, terms = self._objective, self._unknowns.having("camera")
        if not terms:
            return x
        now = self._recognizer.sighting(x)
        found = max([now, *self._recognizer.search(x)], key=lambda sighting: sighting.edge_match)
        look = objective.look(found.x, MEDIUM)
        # The lamps are solved alongside only so that wrong light does not pull on the camera.
        lamps = self._unknowns.having("lamp", "exposure")
        refined = self._recognizer.sighting(
            without(Descent(objective, terms + lamps).run(look, STEPS).x, lamps)
        )
        found = max(found, refined, key=lambda sighting: sighting.edge_match)
        return found.x if found.edge_match > now.edge_match + CAMERA_GAIN else x

    def _lights(self, x: Array) -> Array:
        return relit(self._objective, x, self._suspects.lights(self._objective.look(x, FINE), MOST_LIGHTS))

    def _places(self, x: Array) -> Array:
        """Move the worst-fitting props, and keep each move that leads to a clearly better outline."""
        objective, unknowns = self._objective, self._unknowns
        look = objective.look(x, MEDIUM)
        names = self._suspects.solids(look, MOST_MOVED, "")
        moves = {name: unknowns.having("placement", subject=name) for name in names}
        terms = [term for own in moves.values() for term in own if term.aspect in ("position", "turn")]
        if not terms:
            return x
        look = Descent(objective, terms).run(self._jumps.solids(look, names), STEPS)
        placed = x.copy()
        for term in unknowns.having("placement"):
            placed[term.index] = look.x[term.index]
        placed = self._review.plausible(placed)
        before, after = self._review.seats(x), self._review.seats(placed)
        for term in unknowns.having("placement"):
            if after.get(term.subject, 0) < max(SEATED, before.get(term.subject, 0) + OUTLINE_GAIN):
                placed[term.index] = 0
        return self._review.plausible(placed)

    def _colors(self, x: Array) -> Array:
        """The colours whose outlines agree, and whatever else the builder asked to have solved."""
        look = self._objective.look(x, COARSE)
        suspect = self._suspects.tones(look)
        terms = [term for term in self._review.founded_colors(look) if term in suspect]
        terms += [term for term in self._unknowns.terms if term.requested]
        return self._review.plausible(self._review.recolored(look, terms))
