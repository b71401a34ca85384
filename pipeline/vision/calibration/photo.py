"""A camera from a photo alone: from its straight edges, and the lens in its EXIF data."""

import itertools

import numpy as np
from PIL import Image

from ....schemas.camera import Axis, CameraErrors, CameraMarks, MarkedLine, SolvedCamera
from ...geometry.arrays import Array, listed
from ...geometry.transforms import unit
from ..imaging import Size
from . import hypotheses, mixture, parameters
from .edges import PhotoEdges, find_edges
from .least_squares import GaussianPrior
from .mixture import FRAMES, MixtureFit
from .parameters import COUNT, FRAMINGS, LOG_FOCAL, PITCH, ROLL, SHIFT, SHIFT_Y, YAW
from .placement import standing_place

_EXIF_LENS_SIGMA = 0.025  # of the logarithm: it is rounded, and changes with the focus
_GUESSES, _CROPPED_GUESSES = 14, 3
_FIRST_ROUNDS, _ROUNDS = 4, 12
_STRAIGHTENED_PITCH_SIGMA = np.radians(0.1)
# What the edges miss by is never mere noise, so differences of score count only in proportion to the score.
_LEAST_TEMPERATURE, _TEMPERATURE_SHARE = 1.5, 0.015
# In units of that temperature: how much better an unusual explanation must be.
_STRAIGHTENED_COST, _CROPPED_COST, _WRONG_EXIF_COST = 3, 3.5, 4
_ERROR_INFLATION = 3  # of the standard deviations, for the same reason
_CORNER_BONUS = 1.0  # two well supported level directions are more often at right angles than not
_RIVAL_QUANTILE = 0.8
_LEAST_UPRIGHT_SHARE = 0.05  # of the edges: most photos have many more, which helps to tell which way is up
_CHANCE_SCORES = ((0, 150), (5, 15))  # votes in all, and the nats that so many edges of leaves or rocks reach
_LEAST_VOTES = 5  # for each of two directions
_LEVEL_SIGMAS = 2
_SAME_FRAME = np.radians(2)  # frames that are turned by less only share out one frame's edges
_LINE_CANDIDATES = 12  # the longest edges of an axis, from which two are chosen to stand for it
TOO_FEW_LINES = "The photo has too few straight lines to tell its camera."


def solve_photo(
    photo: Image.Image, lens: float | None = None, *, lens_is_known: bool = False
) -> SolvedCamera:
    """A lens that is not known for certain is the one in the photo's EXIF data."""
    return solve_edges(find_edges(photo), photo.size, lens, lens_is_known=lens_is_known)


def solve_edges(
    edges: PhotoEdges, size: Size, lens: float | None = None, *, lens_is_known: bool = False
) -> SolvedCamera:
    """Its yaw lays the world's axes along the photo's main lines, and it stands at eye height."""
    priors = [parameters.usual_prior(lens if lens_is_known else None)]
    if lens and not lens_is_known:  # It may be wrong, since a cropped photo keeps the EXIF data of the whole.
        priors.insert(0, parameters.usual_prior(lens, _EXIF_LENS_SIGMA))
    found = [_candidates(edges, prior, _WRONG_EXIF_COST * rank) for rank, prior in enumerate(priors)]
    candidates = list(itertools.chain(*found))
    if not candidates:
        return _unknown(priors[0], size)
    fit = MixtureFit(*map(np.concatenate, zip(*(fit for fit, _, _ in candidates), strict=True)))
    groups = [(prior, cost) for one, prior, cost in candidates for _ in one.states]
    temperature = max(_LEAST_TEMPERATURE, _TEMPERATURE_SHARE * fit.scores.max())
    merits = (fit.scores - fit.scores.max()) / temperature - [cost for _, cost in groups]
    all_votes = fit.memberships @ edges.weights
    upright_shares = all_votes[:, 0] / (all_votes.sum(1) + 1)
    merits += hypotheses.attitude_log_prior(fit.states) + np.log(_LEAST_UPRIGHT_SHARE + upright_shares)
    merits += _CORNER_BONUS * np.log1p(all_votes[:, 1:].reshape(-1, 2, FRAMES).min(1).max(1) / _LEAST_VOTES)
    best = int(merits.argmax())
    votes = all_votes[best]
    errors = _errors(fit, np.exp(merits - merits[best]), best)
    if fit.scores[best] < _chance_score(edges) or np.sort(votes)[-2] < _LEAST_VOTES:
        return _unknown(priors[0], size)
    if parameters.certainty_of(errors) == "unknown":
        return _unknown(priors[0], size)

    state = _settled(edges, fit.states[best], groups[best][0], errors)
    camera = parameters.solved_camera(state, standing_place(state, CameraMarks(), size), size, errors)
    camera.lines = _typical_lines(edges, state, size)
    used_exif = groups[best][0].sigmas[LOG_FOCAL] == _EXIF_LENS_SIGMA
    count = int((fit.memberships[best].sum(0) > 0.5).sum())
    camera.explanation = (
        f"Solved from {count} of the photo's lines{' and its EXIF lens' if used_exif else ''}."
    )
    return camera


def _candidates(
    edges: PhotoEdges, prior: GaussianPrior, cost: float
) -> list[tuple[MixtureFit, GaussianPrior, float]]:
    """Fits of the photo as whole, as straightened and as cropped, each with its prior and its cost."""
    guesses = hypotheses.first_guesses(edges, prior, _GUESSES)
    if not len(guesses):
        return []
    whole = _fitted(edges, guesses, prior)
    straight_prior, cropped_prior = (GaussianPrior(prior.means, prior.sigmas.copy()) for _ in range(2))
    straight_prior.sigmas[PITCH] = _STRAIGHTENED_PITCH_SIGMA
    straight_prior.sigmas[SHIFT], cropped_prior.sigmas[SHIFT] = FRAMINGS[1:]
    leading = np.vstack(
        [whole.states[np.argsort(-whole.scores)[:_CROPPED_GUESSES]], guesses[:_CROPPED_GUESSES]]
    )
    guesses[:, SHIFT_Y] = np.exp(guesses[:, LOG_FOCAL]) * np.tan(guesses[:, PITCH])
    guesses[:, PITCH] = 0
    return [
        (whole, prior, cost),
        (_fitted(edges, guesses, straight_prior), straight_prior, cost + _STRAIGHTENED_COST),
        (
            mixture.fit_mixture(edges, leading, cropped_prior, 2 * _ROUNDS),
            cropped_prior,
            cost + _CROPPED_COST,
        ),
    ]


def _fitted(edges: PhotoEdges, guesses: Array, prior: GaussianPrior) -> MixtureFit:
    states = mixture.fit_mixture(edges, guesses, prior, _FIRST_ROUNDS).states
    return mixture.fit_mixture(edges, mixture.with_further_frames(edges, states), prior, _ROUNDS)


def _chance_score(edges: PhotoEdges) -> float:
    return float(np.interp(edges.weights.sum(), *_CHANCE_SCORES))


def _errors(fit: MixtureFit, weights: Array, best: int) -> CameraErrors:
    """The best fit's own uncertainty, and the spread of its rivals around it."""
    apart = np.abs(fit.states - fit.states[best]).T
    spread = np.diag([_weighted_quantile(row, weights, _RIVAL_QUANTILE) ** 2 for row in apart])
    return parameters.errors_of(_ERROR_INFLATION**2 * fit.covariances[best] + spread)


def _weighted_quantile(values: Array, weights: Array, share: float) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), share * weights.sum())])


def _settled(edges: PhotoEdges, state: Array, prior: GaussianPrior, errors: CameraErrors) -> Array:
    """A last fit, with a level horizon and one frame unless the photo says otherwise."""
    state, sigmas = state.copy(), prior.sigmas.copy()
    if abs(np.degrees(state[ROLL])) < _LEVEL_SIGMAS * errors.roll:
        sigmas[ROLL] = 0
    second_turn = mixture.TURNS.start + 1
    if abs(np.sin(2 * state[second_turn])) < 2 * _SAME_FRAME:
        state[second_turn] = np.pi / 4
    fit = mixture.fit_mixture(edges, state[None], GaussianPrior(prior.means, sigmas), _ROUNDS)
    return _along_main_frame(fit.states[0], fit.memberships[0] @ edges.weights)


def _along_main_frame(state: Array, votes: Array) -> Array:
    """The camera alone, turned so that it looks along +Y of the frame with most edges, to within 45°."""
    frame = int(votes[1:].reshape(2, FRAMES).sum(0).argmax())
    camera = state[:COUNT].copy()
    camera[YAW] = (state[YAW] - state[mixture.TURNS][frame] + np.pi / 4) % (np.pi / 2) - np.pi / 4
    return camera


def _typical_lines(edges: PhotoEdges, state: Array, size: Size) -> list[MarkedLine]:
    """For each axis two long edges that lie far apart, turned to meet its vanishing point exactly."""
    vanishing = parameters.homogeneous(state, parameters.rotations(state))
    misses = np.abs(mixture.angles_to(edges, vanishing))
    axes: tuple[Axis, ...] = ("x", "y", "z")
    lines = []
    for index, (axis, point) in enumerate(zip(axes, vanishing, strict=True)):
        members = np.flatnonzero((misses.argmin(0) == index) & (misses[index] < mixture.USUAL_MISS))
        if len(members) < _LEAST_VOTES:
            continue
        chosen = PhotoEdges(*(column[members[:_LINE_CANDIDATES]] for column in edges))
        lengths, towards = np.hypot(*chosen.halves.T), unit(point[:2] - chosen.middles * point[2])
        apart = np.abs(((chosen.middles[:, None] - chosen.middles) * towards[:, ::-1] * (1, -1)).sum(-1))
        pair = np.unravel_index((apart * np.minimum.outer(lengths, lengths)).argmax(), apart.shape)
        ends = chosen._replace(halves=towards * lengths[:, None]).ends(size)[list(pair)].round(2)
        lines += [MarkedLine(axis=axis, start=listed(row[:2]), end=listed(row[2:])) for row in ends]
    return lines


def _unknown(prior: GaussianPrior, size: Size) -> SolvedCamera:
    place = standing_place(prior.means, CameraMarks(), size)
    errors = parameters.errors_of(np.diag(prior.sigmas**2))
    camera = parameters.solved_camera(prior.means, place, size, errors)
    camera.explanation = TOO_FEW_LINES
    return camera
