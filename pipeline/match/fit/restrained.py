"""The fit for a target that shows the same subject with other geometry, as a photograph does.

There, pixel error falls whenever something fades or hides. So only the camera, the lights, whole objects
and plain colours change, and each change needs a reason besides the error.
"""

from collections.abc import Callable

import numpy as np

from ...geometry.arrays import Array
from ...vision import appearance
from ...vision.imaging import sized
from .candidates import Candidates
from .change_review import JUDGED_SHARE, LARGE_SHARE, ChangeReview, is_piece
from .gauss_newton import GaussNewton
from .objective import COARSE, FINE, MEDIUM, ROUGH, Interrupted, LinearizedImage, Objective
from .proposals import EDGE_WIDTH, ProposalSearch
from .protocol import FreeProperty, PropertyKey, RenderRequest, Stage, Values
from .recognition import Recognizer
from .relighting import relit
from .restricted_stage import restricted_stage
from .snapping import OutlineSnapper
from .solution import Solution
from .unknowns import without

# How much better all edges must match for the camera to change.
CAMERA_GAIN = 0.02
# So many of the largest objects are tested for being free to move.
MOST_TESTED = 40
# Only the key light is moved and resized. A picture says too little about where fill lights are, and they
# would wander to wherever they mimic a detail.
MOST_LIGHTS = 1
# The natural log of a ratio. A colour that is off by less may as well be lit differently.
CLEAR_COLOR = 0.3
# The share of the appearance distance that the whole result must remove.
CLEAR_SHARE = 0.03
STEPS = 3


def without_solids(stage: Stage, but: frozenset[str] = frozenset()) -> Stage:
    """Leaves the camera, lights, plain colours, the places of the named solids, and what was asked for."""

    def free(key: PropertyKey, setting: FreeProperty) -> bool:
        if setting.requested or key.kind in ("scene", "world"):
            return True
        if key.kind == "material":
            return key.prop == "base_color"
        if key.name in but:
            return key.prop in ("location", "rotation", "scale")
        return key.name in stage.scene_objects and stage.scene_objects[key.name].kind != "solid"

    return restricted_stage(stage, free)


def _movable(stage: Stage, aspect: float) -> frozenset[str]:
    """The larger props that are whole and stand free."""
    objects = stage.render({}, RenderRequest(sized(aspect, EDGE_WIDTH))).objects
    shares = dict(zip(*np.unique(objects, return_counts=True), strict=True))
    sizes = {
        name: sum(shares.get(number, 0) for number in obj.ids) / objects.size
        for name, obj in stage.scene_objects.items()
        if PropertyKey("object", name, "location") in stage.settings
    }
    props = [name for name, size in sizes.items() if JUDGED_SHARE < size < 2 * LARGE_SHARE]
    whole = [name for name in props if not is_piece(stage, stage.scene_objects[name].ids)]
    footings = {name: stage.support(name) for name in sorted(whole, key=lambda n: -sizes[n])[:MOST_TESTED]}
    return frozenset(name for name, support in footings.items() if not (support.attached or support.carries))


class RestrainedSolver:
    def __init__(
        self,
        stage: Stage,
        picture: LinearizedImage,
        *,
        built: bool,
        stop: Callable[[], bool],
        progress: Callable[[float, str], None],
        improved: Callable[[Values], None],
    ) -> None:
        self._built, self._stop, self._progress, self._improved = built, stop, progress, improved
        height, width = picture.display.shape[:2]
        stage = without_solids(stage, but=_movable(stage, width / height))
        self._objective = objective = Objective(stage, picture, lambda: False)
        self._unknowns = objective.unknowns
        self._candidates = Candidates(objective)
        self._review = ChangeReview(objective, self._candidates, ProposalSearch(objective, self._candidates))
        self._recognizer = Recognizer(objective)
        self._wanted = appearance.features(objective.target(FINE).display)

    def solve(self) -> Solution:
        objective, origin = self._objective, np.zeros(self._unknowns.size)
        objective.calibrate(origin, ROUGH)
        x, before, interrupted = origin, objective.evaluate(origin, MEDIUM), False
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
        after = objective.evaluate(x, MEDIUM) if best < (1 - CLEAR_SHARE) * start else before
        return Solution(objective, before, after, not interrupted, interrupted)

    def _distance(self, x: Array) -> float:
        return float(
            ((self._wanted - appearance.features(self._objective.evaluate(x, FINE).display)) ** 2).sum()
        )

    def _camera(self, x: Array) -> Array:
        """The camera whose edges match best, if they match clearly better than now."""
        objective, terms = self._objective, self._unknowns.having("camera")
        if not terms:
            return x
        now = self._recognizer.resemblance(x)
        found = max([now, *self._recognizer.search(x)], key=lambda resemblance: resemblance.edge_match)
        current = objective.evaluate(found.x, MEDIUM)
        # The lamps are solved alongside only so that wrong light does not pull on the camera.
        lamps = self._unknowns.having("lamp", "exposure")
        refined = self._recognizer.resemblance(
            without(GaussNewton(objective, terms + lamps).run(current, STEPS).x, lamps)
        )
        found = max(found, refined, key=lambda resemblance: resemblance.edge_match)
        return found.x if found.edge_match > now.edge_match + CAMERA_GAIN else x

    def _lights(self, x: Array) -> Array:
        keys = self._candidates.lights(self._objective.evaluate(x, FINE), MOST_LIGHTS)
        return relit(self._objective, x, keys, built=self._built)

    def _places(self, x: Array) -> Array:
        snapper = OutlineSnapper(self._objective)
        return self._review.plausible(snapper.confirmed(x, self._review.plausible(snapper.proposed(x))))

    def _colors(self, x: Array) -> Array:
        """What a builder asked to have solved, or with no builder, the colours whose outlines agree.

        A builder is shown each thing's colour in both pictures, and knows which of a surface's layers is off.
        """
        terms = [term for term in self._unknowns.terms if term.requested]
        if self._built and not terms:
            return x
        current = self._objective.evaluate(x, COARSE)
        if not self._built:
            suspect = self._candidates.tones(current)
            terms += [term for term in self._review.supported_colors(current) if term in suspect]
        x = self._review.recolored(current, terms)
        slight = [term for term in terms if not term.requested and np.abs(x[term.index]).max() < CLEAR_COLOR]
        return self._review.plausible(without(x, slight))
