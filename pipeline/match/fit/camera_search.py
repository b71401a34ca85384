"""Searches for the camera by sliding one render's outlines over the target."""

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array
from ...geometry.transforms import from_rotation_vector, to_rotation_vector
from .edge_matching import RenderEdges, TargetEdges, search
from .jacobian import clip_matrices
from .parameters import ScalarParameter, orbit
from .protocol import Frame
from .unknowns import Term, Unknowns, focus_of, restricted, without

# A move is: around and over the subject, pan and tilt (in half images), roll, zoom, and distance at the
# same framing. Unlike position and rotation, these each change the image in their own way.
SPREAD = np.array([0.2, 0.15, 0.2, 0.2, 0.015, 0.18, 0.15])
APART = np.array([0.14, 0.1, 0.08, 0.08, 1, 0.12, 0.4])
# The render's points on edges, the cameras tried, and the peaks kept.
TEMPLATE_POINTS, CAMERAS, PEAKS = 320, 4500, 3
# The share of a zoom that the lens takes. The rest is a step forward.
LENS_SHARE = 0.3


def viewpoints(
    unknowns: Unknowns, x: Array, frame: Frame, render_edges: RenderEdges, target_edges: TargetEdges
) -> list[tuple[float, Array]]:
    """States with other cameras, each with how much better its outlines match."""
    template = render_edges.template(None, TEMPLATE_POINTS)
    if template is None:
        return []
    # The light may be wrong too, so colours are compared about each image's mean.
    offset = (target_edges.colors - render_edges.display).mean(axis=(0, 1))
    template = replace(template, colors=template.colors + offset)
    terms, subject = unknowns.having("camera"), focus_of(frame)
    # The camera's coordinates come first. The rest can be very many, and are left out of the search.
    head = x[: max(term.span.stop for term in terms)]

    def score(moves: Array, stage: int) -> Array:
        states = restricted(head, _moved(unknowns, head, frame, subject, moves), terms)
        matrices = clip_matrices(unknowns, frame, head, states)
        colors = target_edges.color_score(template, matrices, stage)
        return target_edges.edge_score(template, matrices, stage) + 0.5 * colors

    scores, moves = zip(*search(score, SPREAD, APART, CAMERAS, PEAKS), strict=True)
    found = restricted(x, _moved(unknowns, head, frame, subject, np.array(moves)), terms)
    gains = np.array(scores) - score(np.zeros((1, len(SPREAD))), -1)
    return list(zip(gains, found.clip(unknowns.low, unknowns.high), strict=True))


def with_lens_undone(unknowns: Unknowns, x: Array, frame: Frame, lens: Term) -> Array:
    """The same framing through the original lens, from another distance."""
    assert isinstance(lens.parameter, ScalarParameter)
    move = np.zeros((1, len(SPREAD)))
    move[0, -1] = -x[lens.index[0]] * lens.parameter.unit
    state = restricted(x, _moved(unknowns, x, frame, focus_of(frame), move), unknowns.having("camera"))[0]
    return without(state, [lens])


def _moved(unknowns: Unknowns, x: Array, frame: Frame, subject: Array, moves: Array) -> Array:
    around, over, pan, tilt, roll, zoom, dolly = moves.T
    terms, states = unknowns.having("camera"), np.tile(x, (len(moves), 1))
    orthographic = bool(frame.projection[3, 3])
    lens_zoom = np.zeros_like(zoom)
    for term in terms:
        if isinstance(term.parameter, ScalarParameter) and "shift" not in term.aspect:
            lens_zoom = zoom if orthographic else dolly + LENS_SHARE * zoom
            states[:, term.index[0]] += lens_zoom * (-1 if orthographic else 1) / term.parameter.unit
    if terms[0].subject in unknowns.poses:
        pose, span = unknowns.poses[terms[0].subject]
        offset = frame.camera[:3, 3] - subject
        swing = orbit(offset, around, over)
        position = subject + swing @ offset * np.exp(lens_zoom - zoom)[:, None]
        half_view = 1 / frame.projection[0, 0] / (np.linalg.norm(offset) if orthographic else 1)
        aim = np.stack([tilt * half_view, pan * half_view, roll], axis=1) @ frame.camera[:3, :3].T
        turn = swing @ from_rotation_vector(aim) @ pose.motion(x[span])[:3, :3]
        states[:, span] = pose.coordinates(position, to_rotation_vector(turn))
    return states
