"""Expectation-maximisation of a camera under a mixture of Manhattan frames.

An edge is upright, or runs along a level axis of one of two frames, or is clutter. Frames share the vertical
and are turned freely about it, as the houses of a crooked street are. After the camera, a state has each
frame's turn from the first, how far its corner is from a right angle, and the slope of each level axis.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array
from . import parameters
from .edges import PhotoEdges
from .least_squares import GaussianPrior, minimize
from .parameters import COUNT

FRAMES = 2
TURNS, SKEWS = slice(COUNT, COUNT + FRAMES), slice(COUNT + FRAMES, COUNT + 2 * FRAMES)
SLOPES = slice(COUNT + 2 * FRAMES, None)
UNKNOWNS = COUNT + 4 * FRAMES
DIRECTIONS = 1 + 2 * FRAMES
"""The vertical, then each frame's X, then each one's Y."""
_TURN_SIGMA, _SKEW_SIGMA, _SLOPE_SIGMA = 0.5, np.radians(0.2), np.radians(0.1)
_CROOKEDNESS = np.radians([0.3, 0.8, 2.5])  # of things that are machined, well built, and old or soft
_FIRST_CROOKEDNESS_SHARES = np.array([0.1, 0.4, 0.5])
_FIRST_DIRECTION_SHARE = 0.08
_PRIOR_VOTES = 0.3  # keeps a share from reaching zero, from which it could not return
_TEMPER = 0.5  # edges come in pairs and rows that err alike, so each counts for less than one
_SCAN = np.radians(np.arange(0, 180, 1.0))
USUAL_MISS = np.radians(1.0)


class MixtureFit(NamedTuple):
    """One row for each hypothesis."""

    states: Array
    covariances: Array
    scores: Array
    """The log evidence, in nats, against all edges being clutter."""
    memberships: Array
    """[hypothesis, direction, edge]: the probability that the edge runs that way."""


def vanishing_points(states: Array) -> Array:
    """[..., direction, 3], homogeneous."""
    turns = states[..., TURNS]
    azimuths = np.concatenate([turns, turns + np.pi / 2 + states[..., SKEWS]], -1)
    turned = parameters.rotations(states)
    up = turned[..., 2:, :]
    level = _level(turned, azimuths) + states[..., SLOPES, None] * up
    return parameters.homogeneous(states, np.concatenate([up, level], -2))


def _level(turned: Array, azimuths: Array) -> Array:
    return np.stack([np.cos(azimuths), np.sin(azimuths)], -1) @ turned[..., :2, :]


def likelihood_ratios(edges: PhotoEdges, angles: Array, variances: Array) -> Array:
    """That edges run to a vanishing point, which they miss by these angles, against their being clutter."""
    peaks = (np.sqrt(np.pi / 2 / variances) / edges.clutter).astype(np.float32)
    return peaks * np.exp(np.maximum(angles**2 / (-2 * variances), -30))


def angles_to(edges: PhotoEdges, vanishing: Array) -> Array:
    """[..., point, edge]: the sines by which edges miss vanishing points."""
    single = (
        part.astype(np.float32) for part in (vanishing[..., None, :], edges.middles, edges.directions())
    )
    return parameters.misses(*single)


def with_further_frames(edges: PhotoEdges, states: Array) -> Array:
    """Turn each frame but the first to where it explains most of the edges that are left."""
    variances = (edges.sigmas**2 + USUAL_MISS**2).astype(np.float32)
    level = parameters.homogeneous(states, _level(parameters.rotations(states), _SCAN))
    ratios = likelihood_ratios(edges, angles_to(edges, level), variances)
    ratios = ratios.reshape(len(states), 2, len(_SCAN) // 2, -1).sum(1) * _FIRST_DIRECTION_SHARE
    first = angles_to(edges, vanishing_points(states)[:, [0, 1, 1 + FRAMES]])
    explained = 0.5 + 2 * _FIRST_DIRECTION_SHARE * likelihood_ratios(edges, first, variances).sum(1)
    states = states.copy()
    for frame in range(1, FRAMES):
        best = (np.log1p(ratios / explained[:, None]) @ edges.weights).argmax(1)
        states[:, COUNT + frame] = _SCAN[best]
        explained = explained + ratios[np.arange(len(states)), best]
    return states


def fit_mixture(edges: PhotoEdges, states: Array, prior: GaussianPrior, rounds: int) -> MixtureFit:
    """The prior is on the camera alone. Each frame is expected near where it starts."""
    means = np.hstack([np.broadcast_to(prior.means, (len(states), COUNT)), states[:, COUNT:]])
    means[:, parameters.YAW], means[:, SKEWS] = states[:, parameters.YAW], 0
    sigmas = np.zeros_like(states)
    sigmas[:, :COUNT], sigmas[:, TURNS], sigmas[:, SKEWS] = prior.sigmas, _TURN_SIGMA, _SKEW_SIGMA
    means[:, SLOPES], sigmas[:, SLOPES] = 0, _SLOPE_SIGMA
    sigmas[:, COUNT] = 0  # The first frame's turn is the camera's yaw.
    variances = (edges.sigmas**2 + _CROOKEDNESS[:, None] ** 2).astype(np.float32)
    by_direction = np.full((len(states), DIRECTIONS, 1, 1), _FIRST_DIRECTION_SHARE, np.float32)
    by_crookedness = np.tile(_FIRST_CROOKEDNESS_SHARES[:, None], (len(states), 1, 1, 1)).astype(np.float32)
    rows, directions = np.arange(len(states))[:, None], edges.directions()

    def expect() -> tuple[Array, Array]:
        """[hypothesis, direction, crookedness, edge] responsibilities, and the log likelihoods."""
        angles = angles_to(edges, vanishing_points(states))[:, :, None]
        ratios = likelihood_ratios(edges, angles, variances) * (by_direction * by_crookedness)
        totals = 1 - by_direction.sum((1, 2)) + ratios.sum((1, 2))
        return ratios / totals[:, None, None], np.log(totals) @ edges.weights

    for _ in range(rounds):
        responsibilities, _ = expect()
        votes = responsibilities @ edges.weights.astype(np.float32) + _PRIOR_VOTES / DIRECTIONS
        by_direction[:, :, 0, 0] = votes.sum(2) / (edges.weights.sum() + 4 * _PRIOR_VOTES)
        by_crookedness[:, 0, :, 0] = votes.sum(1) / votes.sum((1, 2))[:, None]
        precisions = (responsibilities / variances).sum(2)
        nearest, scales = precisions.argmax(1), np.sqrt(precisions.max(1) * edges.weights * _TEMPER)

        def residuals(tried: Array, nearest: Array = nearest, scales: Array = scales) -> Array:
            return (
                parameters.misses(vanishing_points(tried)[:, rows, nearest], edges.middles, directions)
                * scales
            )

        posterior = minimize(residuals, states, GaussianPrior(means, sigmas), 1)
        states = posterior.states
    responsibilities, likelihoods = expect()
    scores = _TEMPER * likelihoods - posterior.complexities
    return MixtureFit(states, posterior.covariances, scores, responsibilities.sum(2))
