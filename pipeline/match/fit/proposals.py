"""Proposals beyond the reach of derivatives: for the camera, for solids, for lights and for single values."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import rotation_between, unit
from ...vision.imaging import Size, blur, nearest, resize, sized
from .camera_search import viewpoints
from .candidates import Candidates
from .edge_matching import RenderEdges, TargetEdges, search
from .gauss_newton import GaussNewton, misfit
from .objective import Evaluation, Objective
from .parameters import SHIFT, TURN, ScalarParameter, orbit, ring
from .protocol import Frame, RenderRequest
from .unknowns import REQUESTED_WEIGHT, Term, restricted, without

# In pixels: the width at which edges are matched.
EDGE_WIDTH = 192
# In a solid's radii: how far it is tried to move it out of the frame.
EXITS = (0.8, 1.6, 2.4)
# A solid with fewer pixels counts as hidden.
UNSEEN_PIXELS = 4
# So many whole-number settings are stepped, each at most so many times.
MOST_COUNTS = 4
MOST_STRIDES = 12
# The offsets that a scan tries: in radians, and in normalised coordinates.
TURN_SCAN = np.array([-0.25, 0.25, -0.5, 0.5, -1, 1, -1.57, 1.57, 3.14])
VALUE_SCAN = np.array([-0.7, -0.35, 0.35, 0.7])
# In radians, around the subject and over it.
LIGHT_ORBITS = np.array(
    [(0.35, 0), (-0.35, 0), (0.8, 0), (-0.8, 0), (0, 0.3), (0, -0.3), (1.5, 0), (-1.5, 0)]
)
# The search for a solid: its points on edges, the placements tried, and the peaks kept.
TEMPLATE_POINTS, PLACEMENTS, PEAKS = 120, 1500, 4
# The search's spread in height, as a share of that along the floor, and in turn, in radians.
HEIGHT_SPREAD, TURN_SPREAD = 0.3, 0.4
# In display values: the difference at which a pixel is half unexplained. A solid's own count as the second.
UNEXPLAINED, OWN_PIXELS = 0.05, 0.7
# Against 1 for the edges: the weights of the colours' score, and within it of covering what is unexplained.
COLOR_WEIGHT, UNEXPLAINED_WEIGHT = 0.6, 0.8
# A peak must reach this share of the best one's score, and beat the present edge score by this much.
RIVAL_SHARE, EDGE_GAIN = 0.55, 0.05
# In probe steps. Shorter moves are left to derivatives.
SHORT_MOVE = 1.5
EXIT_DIRECTIONS = 12
# An unseen solid is a candidate within this angle of the worst error, in radians.
NEAR_SPOT = 0.3
# In pixels of the comparison.
SPOT_SIGMA = 1.5
# In normalised coordinates. A scan skips the values this near to the present one.
SCAN_GAP = 0.1
# Gauss-Newton steps for the colours of a solid that is put back, and for the tones after a jump.
PUT_BACK_STEPS, TONE_STEPS = 6, 3
# A jump's predicted gain must pass this many times the noise's own scatter, plus this share of the cost.
NOISE_MARGIN, COST_MARGIN = 5, 0.002
# The shares of the local misfit that a jump must gain: at least, per unit of recolouring, per squared reach.
LEAST_DOUBT, COLOR_DOUBT, DISTANCE_DOUBT = 0.2, 0.6, 0.2
# Widens a solid's blurred mask to take in its rim.
RIM_GAIN = 3
# How far solids are usually misplaced: so many of their radii, or this share of their distance if more.
USUAL_RADII, USUAL_ANGLE = 1.2, 0.09


def rendered_edges(objective: Objective, x: Array, size: Size) -> tuple[Frame, RenderEdges]:
    frame = objective.render(x, RenderRequest(size))
    return frame, RenderEdges(frame, objective.stage.view(blur(frame.color, 1.0)))


class ProposalSearch:
    def __init__(self, objective: Objective, candidates: Candidates) -> None:
        self._objective, self._unknowns, self._candidates = objective, objective.unknowns, candidates
        self.target_edges = TargetEdges(objective.image, sized(objective.aspect, EDGE_WIDTH))

    def render_for_edges(self, x: Array) -> tuple[Frame, RenderEdges]:
        return rendered_edges(self._objective, x, self.target_edges.size)

    def cameras(self, x: Array) -> list[tuple[float, Array]]:
        """States with other cameras, each with how much better its outlines match."""
        if not self._unknowns.having("camera"):
            return []
        return viewpoints(self._unknowns, x, *self.render_for_edges(x), self.target_edges)

    def solids(self, current: Evaluation, names: list[str]) -> Evaluation:
        """Move each solid to where its outline is in the target, if a render agrees."""
        unknowns, candidates = self._unknowns, self._candidates
        names = [name for name in names if name not in unknowns.backdrops and self._rigid_terms(name)]
        colors = {name: candidates.colors_of(current, name) for name in names}
        # A misplaced solid may have taken its background's colour, or shrunk to hide.
        disguise = {
            n: colors[n]
            + [t for t in unknowns.having("placement", subject=n) if t not in self._rigid_terms(n)]
            for n in names
        }
        found = []
        if names:
            plain = without(current.x, [term for name in names for term in disguise[name]])
            frame, render_edges = self.render_for_edges(plain)
            found = [(name, self._places(current, plain, name, frame, render_edges)) for name in names]
        for name in self._unseen(current):
            colors[name] = disguise[name] = []
            summoned = self._moved_into_view(current, name)
            found.append((name, self._places(current, summoned, name, *self.render_for_edges(summoned))))
        for name, places in sorted(found, key=lambda pair: -max((score for score, _ in pair[1]), default=0)):
            start, span = without(current.x, disguise[name]), unknowns.poses[name][1]
            states = []
            for _, coordinates in places:
                states.append(start.copy())
                states[-1][span] = coordinates
            better = self.best(current, states, colors[name], name)
            if not better.x[span].any() or self._improves_destination(current, better, name):
                current = better
        return current

    def restore_hidden(self, current: Evaluation) -> Evaluation:
        """A solid of the wrong colour may have slid out of sight. Try it where it was, freely recoloured."""
        for name, obj in self._objective.stage.scene_objects.items():
            slides = [term for term in self._rigid_terms(name) if current.x[term.index].any()]
            if slides and np.isin(current.frame.objects, obj.ids).sum() < UNSEEN_PIXELS:
                home = self._objective.evaluate(without(current.x, slides), current.level)
                colors = self._candidates.colors_of(home, name)
                free = [replace(term, penalty_weight=REQUESTED_WEIGHT) for term in colors]
                current = min(
                    current,
                    GaussNewton(self._objective, free).run(home, PUT_BACK_STEPS),
                    key=lambda one: one.cost,
                )
        return current

    def _improves_destination(self, before: Evaluation, after: Evaluation, name: str) -> bool:
        """Whether the place that a solid went to is the better for it. Leaving a wrong one is not enough."""
        ids = self._objective.stage.scene_objects[name].ids
        arrival = np.isin(after.frame.objects, ids) & ~np.isin(before.frame.objects, ids)
        return (resize(arrival, after.target.grid) * (after.costs - before.costs)).sum() <= 0

    def counts(self, current: Evaluation) -> Evaluation:
        """Step the whole numbers that are nearest to the worst error, for as long as each step gains."""
        unknowns, scene_objects, spot = (
            self._unknowns,
            self._objective.stage.scene_objects,
            self._worst_spot(current),
        )
        terms = [term for term in unknowns.having("shape") if term.whole and term.subject in scene_objects]
        terms.sort(
            key=lambda term: (not term.requested, np.linalg.norm(scene_objects[term.subject].center - spot))
        )
        for term in terms[:MOST_COUNTS]:
            # Never a leap in the dark: one more level of subdivision is already four times the work.
            strides = [-1, 1]
            for _ in range(MOST_STRIDES):
                moves = np.outer(strides, np.arange(unknowns.size) == term.index[0])
                states = (current.x + moves).clip(unknowns.low, unknowns.high)
                better = self.best(current, [x for x in states if (x != current.x).any()], [], term.subject)
                if better is not current:
                    stride = (better.x - current.x)[term.index[0]]
                    current, strides = better, [stride + np.sign(stride)]
                elif len(strides) == 1:
                    strides = [-1, 1]
                else:
                    break
        return current

    def _rigid_terms(self, name: str) -> list[Term]:
        terms = self._unknowns.having("placement", subject=name)
        return [term for term in terms if term.aspect in ("position", "turn", "height")]

    def _places(
        self, current: Evaluation, x: Array, name: str, frame: Frame, render_edges: RenderEdges
    ) -> list[tuple[float, Array]]:
        pose, span = self._unknowns.poses[name]
        template = render_edges.template(pose.obj.ids, TEMPLATE_POINTS)
        if template is None:
            return []
        index = np.concatenate([term.index for term in self._rigid_terms(name)]) - span.start
        reach = self._reach(name)
        spread = np.array([reach, reach, HEIGHT_SPREAD * reach, 0, 0, TURN_SPREAD])[index]
        to_clip = frame.projection @ np.linalg.inv(frame.camera)
        back = np.linalg.inv(pose.motion(x[span]))
        # Places that something else already explains are less likely.
        unexplained = resize(current.squares / (current.squares + UNEXPLAINED**2), self.target_edges.size)
        unexplained[np.isin(render_edges.objects, pose.obj.ids)] = OWN_PIXELS

        def coordinates(moves: Array) -> Array:
            moved = np.tile(x[span], (len(moves), 1))
            moved[:, index] += moves
            return moved

        def score(moves: Array, stage: int) -> Array:
            matrices = to_clip @ pose.motion(coordinates(moves)) @ back
            colors = self.target_edges.color_score(
                template, matrices, stage, UNEXPLAINED_WEIGHT * unexplained
            )
            return self.target_edges.edge_score(template, matrices, stage) + COLOR_WEIGHT * colors

        peaks = search(score, spread, np.array([1, 1, 1, 1, 1, 2])[index], PLACEMENTS, PEAKS)
        places = [
            (value, coordinates(move[None])[0]) for value, move in peaks if value > RIVAL_SHARE * peaks[0][0]
        ]
        # Only a better outline is a reason to move. Pixel error alone would reward hiding.
        staying = self.target_edges.edge_score(template, to_clip)
        places = [
            (value, place)
            for value, place in places
            if self.target_edges.edge_score(template, to_clip @ pose.motion(place) @ back)
            > staying + EDGE_GAIN
        ]
        if np.array_equal(x[span], current.x[span]):
            # A short move is left to derivatives, where it competes with a change of shape.
            short = SHORT_MOVE * self._rigid_terms(name)[0].step
            places = [(value, place) for value, place in places if np.abs(place - x[span]).max() > short]
        if render_edges.cuts(pose.obj.ids):
            # What belongs just outside the frame has no outline to be found by.
            exits = (
                np.vstack([ring(EXIT_DIRECTIONS, radii) for radii in EXITS]) @ np.eye(2, TURN.stop)[:, index]
            )
            exits = coordinates(exits)
            gone = self.target_edges.outside(template, to_clip @ pose.motion(exits) @ back)
            places += [(0, place) for place in exits[gone][:1]]
        return [*places, (0, np.zeros_like(x[span]))] if current.x[span].any() else places

    def _unseen(self, current: Evaluation) -> list[str]:
        """The few solids, hidden or out of frame, that are nearest to the worst error."""
        scene_objects, spot = self._objective.stage.scene_objects, self._worst_spot(current)
        areas = np.bincount(
            current.frame.objects.ravel(),
            minlength=max(max(t.ids, default=0) for t in scene_objects.values()) + 1,
        )
        distances = {
            name: float(np.linalg.norm(pose.obj.center - spot)) / self._unknowns.distance(pose.obj)
            for name, (pose, _) in self._unknowns.poses.items()
            if pose.obj.ids and areas[list(pose.obj.ids)].sum() < UNSEEN_PIXELS and self._rigid_terms(name)
        }
        return sorted((name for name in distances if distances[name] < NEAR_SPOT), key=distances.__getitem__)[
            :2
        ]

    @staticmethod
    def _worst_spot(current: Evaluation) -> Array:
        costs = blur(current.costs, SPOT_SIGMA)
        return nearest(current.frame.position, current.target.grid).reshape(-1, 3)[costs.argmax()]

    def _moved_into_view(self, current: Evaluation, name: str) -> Array:
        """Put a solid over the worst error, where at least it can be seen."""
        pose, span = self._unknowns.poses[name]
        eye, normal = current.frame.camera[:3, 3], pose.axes[2]
        ray = self._worst_spot(current) - eye
        along = (pose.obj.center - eye) @ normal / (ray @ normal + 1e-9)
        proposal = current.x.copy()
        proposal[span][SHIFT] = (
            (eye + ray * np.clip(along, 0.5, 1) - pose.obj.center) @ pose.axes.T / pose.length
        )
        return restricted(current.x, proposal[None], self._rigid_terms(name))[0]

    def lights(self, x: Array, name: str) -> list[Array]:
        """A light swung around the subject, still aimed at it."""
        terms = [
            t
            for t in self._unknowns.having("light", subject=name)
            if not isinstance(t.parameter, ScalarParameter)
        ]
        if not terms:
            return []
        pose, span = self._unknowns.poses[name]
        motion, back = pose.motion(x[span]), unit(pose.obj.matrix[:3, 2])
        offset = motion[:3, :3] @ pose.pivot + motion[:3, 3] - self._unknowns.focus
        swing = orbit(motion[:3, :3] @ back if pose.obj.light_type == "SUN" else offset, *LIGHT_ORBITS.T)
        aim = swing @ motion[:3, :3] @ back
        turn = rotation_between(back, aim)
        proposals = np.tile(x, (len(swing), 1))
        proposals[:, span] = pose.coordinates(self._unknowns.focus + swing @ offset, turn)
        if pose.aim_distance:
            proposals[:, span][:, TURN] = x[span][TURN]
        return list(restricted(x, proposals, terms))

    def scan(self, x: Array, term: Term) -> list[Array]:
        """A single value across its range."""
        index = term.index[0]
        moves = TURN_SCAN if term.aspect == "turn" else VALUE_SCAN
        values = np.unique(np.clip(x[index] + moves, self._unknowns.low[index], self._unknowns.high[index]))
        return [
            np.where(np.arange(len(x)) == index, value, x)
            for value in values
            if abs(value - x[index]) > SCAN_GAP
        ]

    def best(
        self, current: Evaluation, states: list[Array], tones: list[Term], solid: str = ""
    ) -> Evaluation:
        """Judge states as they would look once `tones` had been solved again."""
        objective = self._objective
        if not states:
            return current
        gauss_newton = GaussNewton(objective, tones)
        bar = gauss_newton.predicted_cost(current)
        trials = [objective.evaluate(state, current.level) for state in states]
        predictions = [gauss_newton.predicted_cost(trial) for trial in trials]
        if (
            min(predictions)
            > bar
            - NOISE_MARGIN * objective.noise(current).mean() * current.target.correlation
            - COST_MARGIN * bar
        ):
            return current
        winner = GaussNewton(objective, tones).run(trials[int(np.argmin(predictions))], TONE_STEPS)
        gain = GaussNewton(objective, tones).run(current, TONE_STEPS).cost - winner.cost
        return winner if gain > (self._required_gain(winner, solid, tones) if solid else 0) else current

    def _required_gain(self, current: Evaluation, name: str, colors: list[Term]) -> float:
        """What a jump must gain. A far, recoloured and still poor match is probably something else."""
        place = resize(
            np.isin(current.frame.objects, self._objective.stage.scene_objects[name].ids), current.target.grid
        )
        boldness = LEAST_DOUBT + COLOR_DOUBT * max(
            (np.abs(current.x[term.index]).max() for term in colors), default=0
        )
        if name in self._unknowns.poses:
            span = self._unknowns.poses[name][1]
            distance = np.linalg.norm(current.x[span][SHIFT]) / self._reach(name)
            boldness += DISTANCE_DOUBT * distance**2 + np.linalg.norm(current.x[span][TURN])
        return float(boldness * misfit(self._objective, current, np.minimum(RIM_GAIN * blur(place, 1.0), 1)))

    def _reach(self, name: str) -> float:
        """How far a solid is usually misplaced, in its radii."""
        obj = self._objective.stage.scene_objects[name]
        return max(USUAL_RADII, USUAL_ANGLE * self._unknowns.distance(obj) / obj.radius)
