"""First guesses at a photo's camera: each vanishing point, under each lens, as one of three axes."""

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import QUARTER_TURNS, aim, unit
from ..vanishing_points import find_vanishing_points
from . import parameters
from .edges import PhotoEdges
from .least_squares import GaussianPrior
from .mixture import UNKNOWNS, angles_to, likelihood_ratios
from .parameters import LOG_FOCAL, PITCH, ROLL, YAW

_ANCHORS = 6
_NOMINAL_SIZE = (800, 800)  # at which vanishing points are sought
_LONGEST = 200  # edges that vote
_FOCAL_SIGMAS = np.linspace(-2, 3, 16)  # the lenses that are tried, in the prior's standard deviations
_SPINS = np.radians(np.arange(0, 90, 1.5))  # of the other two axes about the anchor
_VOTE_SIGMA = np.radians(1.2)
_INLIER_ODDS = 0.4  # of an edge running along a given axis, against being clutter
_DISTINCT_ANGLE, _DISTINCT_FOCAL = np.radians(4), 0.2
# How cameras are held, as mixtures of Gaussians: rows of weight, mean and standard deviation in degrees.
_PITCHES = np.array([[0.88, -3, 20], [0.12, -40, 25]])
_ROLLS = np.array([[0.5, 0, 3], [0.5, 0, 13]])


def attitude_log_prior(states: Array) -> Array:
    """What tells the vertical from the other two axes."""
    total = np.zeros(states.shape[:-1])
    for column, (weights, means, sigmas) in ((PITCH, _PITCHES.T), (ROLL, _ROLLS.T)):
        apart = (np.degrees(states[..., column, None]) - means) / sigmas
        total += np.log((weights / sigmas * np.exp(-(apart**2) / 2)).sum(-1) + 1e-30)
    return total


def relabelled(axes: Array, state: Array) -> Array:
    """The states in which one of three axes (columns, in the camera's space) is up, likeliest first."""
    turned = (axes @ np.array(QUARTER_TURNS)).transpose(0, 2, 1)
    states = np.tile(state, (len(turned), 1))
    states[:, PITCH] = np.arcsin(np.clip(-turned[:, 2, 2], -1, 1))
    states[:, YAW] = np.arctan2(turned[:, 0, 2], -turned[:, 1, 2])
    states[:, ROLL] = np.arctan2(turned[:, 2, 0], turned[:, 2, 1])
    states = states[np.abs(states[:, YAW]) <= np.pi / 4 + 1e-9]
    return states[np.argsort(-attitude_log_prior(states))]


def first_guesses(edges: PhotoEdges, prior: GaussianPrior, most: int) -> Array:
    """States that differ from each other, best first."""
    voters = PhotoEdges(*(column[:_LONGEST] for column in edges))
    variances = (voters.sigmas**2 + _VOTE_SIGMA**2).astype(np.float32)
    focals = np.unique((prior.means[LOG_FOCAL] + prior.sigmas[LOG_FOCAL] * _FOCAL_SIGMAS).round(2))
    circle = np.stack([np.cos(_SPINS), np.sin(_SPINS)], -1)
    spins = np.stack([circle, circle[:, ::-1] * (-1, 1)], 1)
    scored = []
    for anchor in _anchors(edges):
        along = likelihood_ratios(voters, angles_to(voters, anchor), variances)
        for log_focal in focals:
            state = np.zeros(UNKNOWNS)
            state[LOG_FOCAL] = log_focal
            basis = aim([*anchor[:2] / np.exp(log_focal), -anchor[2]])
            others = spins @ basis[:, :2].T
            across = likelihood_ratios(
                voters, angles_to(voters, parameters.homogeneous(state, others)), variances
            )
            votes = np.log1p(_INLIER_ODDS * (along + across.sum(1))) @ voters.weights
            best = relabelled(np.column_stack([*others[votes.argmax()], basis[:, 2]]), state)[0]
            scored.append((votes.max() + attitude_log_prior(best), best))
    return _distinct([state for _, state in sorted(scored, key=lambda pair: -pair[0])], most)


def _anchors(edges: PhotoEdges) -> list[Array]:
    side = _NOMINAL_SIZE[0]
    to_image = np.array([[1 / side, 0, -0.5], [0, -1 / side, 0.5], [0, 0, 1]])
    return [
        unit(to_image @ found.point) for found in find_vanishing_points(edges.ends(_NOMINAL_SIZE), _ANCHORS)
    ]


def _distinct(states: list[Array], most: int) -> Array:
    limits = np.array([_DISTINCT_ANGLE, 2 * _DISTINCT_ANGLE, _DISTINCT_ANGLE, _DISTINCT_FOCAL])
    kept = np.empty((0, UNKNOWNS))
    for state in states:
        if len(kept) < most and (np.abs(kept - state)[:, : len(limits)] > limits).any(1).all():
            kept = np.vstack([kept, state])
    return kept
