"""Picks the objects and materials worth the renders that testing them takes."""

from collections import Counter

import numpy as np

from ...geometry.arrays import Array
from ...vision.imaging import blur, nearest, size_of
from .gauss_newton import LEAST_PENALTY
from .objective import Evaluation, Objective
from .unknowns import Term

# A pixel counts as wrong above the first multiple of its noise, and as a spot above the second.
WRONG, SPOT = 1.5, 5
# An error is divided by its area to this power: between the sum, which favours floors, and the mean.
AREA_POWER = 0.7
# Each earlier try multiplies a candidate's score by this.
REVISIT = 0.4
# In linear light. Highlights above this do not make a light count as brighter.
HIGHLIGHT = 4
MOST_COLORS = 20


class Candidates:
    def __init__(self, objective: Objective) -> None:
        self._objective, self._stage, self._unknowns = objective, objective.stage, objective.unknowns
        self._visits: Counter[tuple[str, str]] = Counter()

    def _ranked(
        self, current: Evaluation, labels: Array, ids: dict[str, tuple[int, ...]], most: int, purpose: str
    ) -> list[str]:
        """By the error above noise on and near each one. Those already tried make way for others."""
        excess = np.maximum(blur(current.costs, 1.0) - WRONG * self._objective.noise(current), 0)
        count = max([labels.max(), *(max(numbers, default=0) for numbers in ids.values())]) + 1
        errors = np.bincount(labels.ravel(), nearest(excess, size_of(labels)).ravel(), count) / labels.size
        areas = np.bincount(labels.ravel(), minlength=count) + 1e-9
        scores = {
            name: error / areas[list(numbers)].sum() ** AREA_POWER * REVISIT ** self._visits[purpose, name]
            for name, numbers in ids.items()
            if (error := errors[list(numbers)].sum()) > LEAST_PENALTY
        }
        chosen = sorted(scores, key=lambda name: -scores[name])[:most]
        if purpose:
            self._visits.update((purpose, name) for name in chosen)
        return chosen

    def has_hot_spot(self, current: Evaluation) -> bool:
        """Whether some place is far above its own noise. One small prop hardly moves the image's mean."""
        return (
            np.maximum(blur(current.costs, 1.0) - SPOT * self._objective.noise(current), 0).mean()
            > 2 * LEAST_PENALTY
        )

    def solids(self, current: Evaluation, most: int, purpose: str) -> list[str]:
        changeable = dict.fromkeys(term.subject for term in self._unknowns.having("placement", "shape"))
        ids = {
            name: self._stage.scene_objects[name].ids
            for name in changeable
            if name in self._stage.scene_objects
        }
        return self._ranked(current, current.frame.objects, ids, most, purpose)

    def materials(self, current: Evaluation, most: int, purpose: str = "") -> list[str]:
        ids = {
            t.subject: (self._stage.material_ids[t.subject],)
            for t in self._unknowns.having("albedo", "material")
        }
        return self._ranked(current, current.frame.materials, dict(ids), most, purpose)

    def lights(self, current: Evaluation, most: int) -> list[str]:
        """The brightest."""
        shares = {
            name: float(np.minimum(image, HIGHLIGHT).mean()) for name, image in current.frame.lamps.items()
        }
        names = dict.fromkeys(term.subject for term in self._unknowns.having("light"))
        return sorted(names, key=lambda name: -shares.get(name, 0))[:most]

    def tones(self, current: Evaluation) -> list[Term]:
        """The terms that need no renders: all lamps, and the colours that are suspect or already changed."""
        names = set(self.materials(current, MOST_COLORS))
        colors = [
            t for t in self._unknowns.having("albedo") if t.subject in names or current.x[t.index].any()
        ]
        return self._unknowns.having("lamp", "exposure") + colors

    def colors_of(self, current: Evaluation, name: str) -> list[Term]:
        """The colours of the materials that show mostly on one solid."""
        materials = current.frame.materials
        own = materials[np.isin(current.frame.objects, self._stage.scene_objects[name].ids)]
        numbers = {
            number for number in np.unique(own) if 2 * (own == number).sum() > (materials == number).sum()
        }
        return [t for t in self._unknowns.having("albedo") if self._stage.material_ids[t.subject] in numbers]
