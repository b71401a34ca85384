"""A camera from marked lines and point pairs. It is quick enough to follow a drag."""

import itertools

import numpy as np

from ....schemas.camera import CameraMarks, SolvedCamera
from ...geometry.arrays import Array
from ..imaging import Size
from . import parameters
from .least_squares import GaussianPrior, Posterior, minimize
from .parameters import COUNT, FRAMINGS, LOG_FOCAL, PITCH, ROLL, SHIFT, YAW
from .placement import standing_place

# Lengths are shares of the picture's longer side.
_LINE_SIGMA, _PAIR_SIGMA = 0.001, 0.002  # how well a hand marks
_SHORTEST_LINE = 0.002  # a line that is only just begun has no direction
_MOST_MISS = 4  # in those standard deviations: marks that miss by more contradict each other
_FRAMING_COSTS = np.array([0, 4, 6])  # nats by which a shift must explain the marks better
_LEVEL_SIGMAS = 2  # a roll within this many standard deviations of none is none
_NEAREST_DEPTH = 0.01  # of the points' mean depth
_USUAL_DISTANCE = 5.0  # metres, to a single paired point
_CENTER_SIGMAS = (10, 10, 5)  # of the pairs' centre: its image point, and its log magnification
CONTRADICTION = "The marks contradict each other"
_STARTS, _STEPS = 4, 25
_GRID = np.array(
    list(
        itertools.product(
            np.radians([-80, -55, -30, -10, 10, 35, 60]),
            np.radians(np.arange(-170, 180, 20)),
            [0],
            [-1.2, 0, 1.2],  # in standard deviations of the prior
        )
    )
)


class _MarkedEvidence:
    """With pairs, a state ends with their centre's image point and log magnification.

    These stay put when the lens changes, as the camera's location does not.
    """

    def __init__(self, marks: CameraMarks, size: Size) -> None:
        ends = parameters.image_points(np.reshape([[m.start, m.end] for m in marks.lines], (-1, 2, 2)), size)
        kept = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) >= _SHORTEST_LINE
        self.middles, self.halves = ends[kept].mean(1), (ends[kept, 1] - ends[kept, 0]) / 2
        self.axes = np.array(["xyz".index(line.axis) for line in marks.lines], int)[kept]
        self.seen = parameters.image_points(np.reshape([pair.pixel for pair in marks.pairs], (-1, 2)), size)
        points = np.reshape([pair.point for pair in marks.pairs], (-1, 3))
        self.center = points.sum(0) / max(1, len(points))
        self.offsets = points - self.center

    def residuals(self, states: Array) -> Array:
        turned = parameters.rotations(states)
        vanishing = parameters.homogeneous(states, turned)[..., self.axes, :]
        errors = parameters.misses(vanishing, self.middles, self.halves) / _LINE_SIGMA
        if not len(self.seen):
            return errors
        center = self._center_in_camera(states)[..., None, :]
        shown = parameters.homogeneous(states, self.offsets @ turned + center)
        apart = shown[..., :2] / np.maximum(shown[..., 2:], -_NEAREST_DEPTH * center[..., 2:]) - self.seen
        return np.concatenate([errors, apart.reshape(*errors.shape[:-1], -1) / _PAIR_SIGMA], -1)

    def completed(self, states: Array) -> Array:
        """Cameras, each with the centre that suits it best by linear least squares."""
        if not len(self.seen):
            return states
        local, slopes = (
            self.offsets @ parameters.rotations(states),
            parameters.rays(states, self.seen)[..., :2],
        )
        sideways, spread = local[..., :2] + slopes * local[..., 2:], slopes - slopes.mean(1, keepdims=True)
        depths = (spread * sideways).sum((1, 2)) / np.maximum((spread**2).sum((1, 2)), 1e-12)
        depths = np.where(depths > 0, depths, _USUAL_DISTANCE)[:, None]
        center = np.hstack([slopes.mean(1) * depths - sideways.mean(1), -depths])
        shown = parameters.homogeneous(states, center[:, None])[:, 0]
        return np.hstack([states, shown[:, :2] / depths, states[:, [LOG_FOCAL]] - np.log(depths)])

    def location(self, state: Array) -> Array:
        return self.center - parameters.rotations(state) @ self._center_in_camera(state)

    @staticmethod
    def _center_in_camera(states: Array) -> Array:
        across = states[..., COUNT : COUNT + 2] + states[..., SHIFT]
        return np.concatenate([across, -np.exp(states[..., [LOG_FOCAL]])], -1) * np.exp(-states[..., -1:])


def solve_marks(marks: CameraMarks, size: Size, prior: GaussianPrior | None = None) -> SolvedCamera:
    """`size` is the photo's, unless the marks name their own. Any marks give a camera, if an unsure one.

    Lines do not tell an axis from its opposite, so the yaw is the one nearest to the prior's. An origin or a
    known length above the horizon raises `InputError`.
    """
    size = (marks.size[0], marks.size[1]) if marks.size else size
    evidence = _MarkedEvidence(marks, size)
    state, covariance = _best_fit(evidence, _with_lens(prior or parameters.usual_prior(), marks.lens))
    errors = evidence.residuals(state)
    miss = float(np.sqrt((errors**2).sum() / max(1, len(errors))))
    location = evidence.location(state) if marks.pairs else standing_place(state, marks, size)
    camera = parameters.solved_camera(
        state, location, size, parameters.errors_of(covariance * max(1, miss**2))
    )
    count = len(evidence.axes)
    in_pixels = errors * np.where(np.arange(len(errors)) < count, _LINE_SIGMA, _PAIR_SIGMA) * max(size)
    camera.miss_px = round(float(np.sqrt((in_pixels**2).sum() / max(1, count + len(marks.pairs)))), 2)
    if miss > _MOST_MISS:
        camera.certainty = "unknown"
        camera.explanation = f"{CONTRADICTION} by {camera.miss_px:.0f} pixels: check each one."
    else:
        camera.explanation = _explanation(camera, count, len(marks.pairs))
    return camera


def _with_lens(prior: GaussianPrior, lens: float | None) -> GaussianPrior:
    if not lens:
        return prior
    known, is_focal = parameters.usual_prior(lens), np.arange(COUNT) == LOG_FOCAL
    return GaussianPrior(*(np.where(is_focal, new, old) for new, old in zip(known, prior, strict=True)))


def _best_fit(evidence: _MarkedEvidence, prior: GaussianPrior) -> tuple[Array, Array]:
    """The state and its covariance: the best of a grid are refined under each framing."""
    grid = np.tile(prior.means, (len(_GRID), 1))
    grid[:, PITCH] = _GRID[:, PITCH]
    grid[:, YAW] += _GRID[:, YAW]
    grid[:, LOG_FOCAL] += _GRID[:, LOG_FOCAL] * prior.sigmas[LOG_FOCAL]
    costs = (prior.whitened(grid) ** 2).sum(1)
    grid = evidence.completed(grid)
    costs += (evidence.residuals(grid) ** 2).sum(1)
    starts = np.repeat(grid[np.argsort(costs)[:_STARTS]], len(FRAMINGS), axis=0)

    means, sigmas = starts.copy(), np.empty_like(starts)
    means[:, :COUNT], sigmas[:] = prior.means, [*prior.sigmas, *_CENTER_SIGMAS][: starts.shape[1]]
    sigmas[:, SHIFT] = np.tile(FRAMINGS, (_STARTS, 1))
    fits = minimize(evidence.residuals, starts, GaussianPrior(means, sigmas), _STEPS)
    best = int(np.argmin(fits.costs + np.tile(_FRAMING_COSTS, _STARTS)))
    return _levelled(evidence, fits, best, GaussianPrior(means[best], sigmas[best])), fits.covariances[best]


def _levelled(evidence: _MarkedEvidence, fits: Posterior, best: int, prior: GaussianPrior) -> Array:
    """The best state, with a level horizon unless the marks say otherwise."""
    state = fits.states[best]
    if state[ROLL] ** 2 > _LEVEL_SIGMAS**2 * fits.covariances[best, ROLL, ROLL]:
        return state
    prior.means[ROLL] = prior.sigmas[ROLL] = 0
    return minimize(evidence.residuals, state[None], prior, _STEPS).states[0]


def _explanation(camera: SolvedCamera, lines: int, pairs: int) -> str:
    counts = ((lines, "marked line"), (pairs, "point pair"))
    used = " and ".join(f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count)
    advice = "mark two lines, far apart, along each of two axes, or pair six points that are not in one plane"
    if camera.certainty == "unknown":
        return f"The marks are too few: {advice}."
    if camera.certainty == "rough":
        return (
            f"Solved roughly from {used}. Lines along a third axis, more pairs or the lens would settle it."
        )
    return f"Solved from {used}."
