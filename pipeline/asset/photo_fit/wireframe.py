"""The edges that a photo of the parts should show, cut into short segments, with hidden-line removal."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....schemas.parts import Part, Parts
from ...geometry.arrays import Array
from ...geometry.boxes import with_interval
from ...geometry.surfaces import Surface, lathe
from ...geometry.transforms import apply, unit
from ...vision.cameras import perspective_divide
from ..parts.extents import outline
from ..parts.openings import base_height, front_thickness
from ..parts.pieces import piece_surfaces
from ..parts.recipes import with_shapes
from ..parts.revolved import axis_and_profile, is_revolved, lathe_to_box
from ..parts.roles import outward
from . import camera
from .parameters import BOX_CORNERS, ParameterLayout, PosedBoxes, corner_weights

_UNIT_BOX = np.array([[0.0] * 3, [1.0] * 3])  # a part's whole box, in shares of itself
_ALWAYS_SHOWN = np.array([[0.0, 0, 0, 1], [0, 0, 0, -1]])  # two planes of which exactly one faces any eye
_OUTLINE_DIRECTIONS = np.array(list(itertools.product((-1, -0.4, 0.01, 0.4, 1), repeat=3)))
_SEGMENTS_ACROSS = 22  # along the object's diagonal; each is hidden or shown as a whole
_MIN_EDGE_DIVISOR = 3  # an edge under a third of a segment is left out
_MAX_SEGMENT_LENGTH = camera.IMAGE_SIDE / 8  # image units, so that an edge near the camera cannot dominate
_EPSILON = 1e-9  # image units: keeps the tangent of a segment seen end-on finite
_RAY_EPSILON = np.float32(1e-12)  # likewise, for a ray that is parallel to a face
_RIM_STEP = np.pi / 12  # radians between the facets of a round part
_CREASE = np.cos(np.radians(50))  # faces that meet at a larger angle show a line
_TOE_ROOM = 0.09  # of the depth, by which a plinth is set back
_SMALLEST = 0.12  # of the diagonal; smaller parts' edges are lost among the details

# Occluders: boxes that lie within the parts.
_OCCLUDER_MARGIN = 0.002  # of the diagonal, by which they shrink
_MAX_OCCLUDER_MARGIN = 0.1  # of their own size
_INSCRIBED_SQUARE = 0.36  # half the side of the square in a circle, of its diameter
_CORE_HEIGHTS = [0.1, 0.5, 0.9]  # shares of a round part's height at which its radius is sampled
_CORE_INSET = 0.1  # of the height, left off each end of a curved profile
_TRAY_BOX = 0.06 + 0.88 * _UNIT_BOX  # a drawer's tray is at least this wide and high

# How likely a part is to show the edges that are drawn for it.
_PIECE_CONFIDENCE = 0.6  # pieces are guessed shapes
_RACK_CONFIDENCE = 0.4  # wires only roughly follow their box
_OTHER_CONFIDENCE = 0.15  # handles and the like hardly do


@dataclass(frozen=True)
class Segments:
    """The visible segments, projected into the image."""

    owners: Array
    weights: Array
    """Each one's middle as a weighted sum of its part's corners."""
    points: Array
    tangents: Array
    lengths: Array
    """Discounted where a part may well not have that edge."""
    bends: Array
    """How far the edge turns along the stroke, in radians."""


class _Edge(NamedTuple):
    ends: Array
    planes: Array = _ALWAYS_SHOWN
    """Of the two faces that meet in it. It shows where just one faces the eye, or if it is a crease, both."""
    crease: bool = True
    bend: float = 0.0


class Wireframe:
    """Positions within a part are shares of its box, so that they follow it as it is resized."""

    def __init__(self, layout: ParameterLayout, parts: Parts, *, raised: bool = False) -> None:
        """A `raised` body stands on the feet or the plinth of its recipe, rather than filling its box."""
        self._layout = layout
        shaped = with_shapes(parts)
        assert shaped.root.shape
        self.may_be_raised = shaped.root.shape.base in ("feet", "plinth")
        if not raised:
            shaped.root.shape.base = "flat"
        segments, solids, outlines = [], [], []
        for index, part in enumerate(shaped.subtree()):
            points = outline(shaped, part)
            outlines += [(index, points[k]) for k in np.unique((points @ _OUTLINE_DIRECTIONS.T).argmax(0))]
            if index and max(part.world_size) < _SMALLEST * layout.size:
                continue
            edges, occluders, confidence = _part_edges(shaped, part, layout.size / _SEGMENTS_ACROSS)
            edges = edges or [
                _Edge(_UNIT_BOX, 0 * _ALWAYS_SHOWN)
            ]  # one that never shows, for a part with none
            segments += [(index, confidence, *edge) for edge in edges]
            solids += [(index, block) for block in occluders]
        owners, shares = map(np.array, zip(*outlines, strict=True))
        self.outline = layout.corner_sums(owners, corner_weights(shares))
        """Points whose hull is the silhouette, as weighted sums of corners."""
        columns = map(np.array, zip(*segments, strict=True))
        self._parts, self._confidence, ends, self._planes, self._creases, self._bends = columns
        self.drawn = sorted(set(self._parts.tolist()))
        self._owners = np.array([index for index, _ in solids], int)
        self._occluders = np.array([block for _, block in solids]).reshape(-1, 2, 3)
        self._ends = corner_weights(ends - 0.5)
        self._weights = self._ends.mean(1)

    def visible(self, state: Array, pose: PosedBoxes) -> Segments:
        faces, projected = state[self._layout.faces], pose.projected
        eyes = ((pose.eye - pose.origins)[:, None] @ pose.axes)[:, 0]
        shares = ((eyes - faces[:, 0]) / (faces[:, 1] - faces[:, 0]))[self._parts]
        one, other = np.einsum("nki,ni->kn", self._planes[..., :3], shares) + self._planes[..., 3].T > 0
        shown = np.flatnonzero((one != other) | (one & self._creases))
        shown = shown[~self._hidden(faces, eyes, pose, shown)]
        owners = self._parts[shown]
        points = self._ends[shown] @ projected.reshape(-1, BOX_CORNERS, 3)[owners]
        ends = perspective_divide(points)
        steps = ends[:, 1] - ends[:, 0]
        lengths = np.hypot(*steps.T) + _EPSILON
        return Segments(
            owners,
            self._weights[shown],
            perspective_divide(points[:, 0] + points[:, 1]),
            steps / lengths[:, None],
            np.minimum(lengths, _MAX_SEGMENT_LENGTH) * self._confidence[shown],
            self._bends[shown],
        )

    def _hidden(self, faces: Array, eyes: Array, pose: PosedBoxes, segments: Array) -> Array:
        """Which segments have an occluder between their middle and the eye, by the slab test."""
        layout, owners = self._layout, self._owners
        axes, faces, start = pose.axes[owners], faces[owners], eyes[owners]
        bounds = faces[:, :1] + self._occluders * (faces[:, 1:] - faces[:, :1])
        # Shrunk a little, so that a box hides neither its own edges nor those that are flush with it.
        margin = np.minimum(
            _OCCLUDER_MARGIN * layout.size, _MAX_OCCLUDER_MARGIN * (bounds[:, 1] - bounds[:, 0])
        )
        middles = (
            self._weights[segments, None] @ pose.corners.reshape(-1, BOX_CORNERS, 3)[self._parts[segments]]
        )
        rays = (middles[:, 0] - pose.eye).T.astype(np.float32)
        inverse = 1 / (axes.swapaxes(1, 2).astype(np.float32) @ rays + _RAY_EPSILON)
        low, high = (
            (side - start).astype(np.float32)[..., None] * inverse
            for side in (bounds[:, 0] + margin, bounds[:, 1] - margin)
        )
        enters, leaves = np.minimum(low, high).max(1), np.maximum(low, high).min(1)
        return ((enters < leaves) & (enters < 1)).any(0)


def _part_edges(parts: Parts, part: Part, spacing: float) -> tuple[list[_Edge], list[Array], float]:
    """A part's edges, its occluders, and how likely those edges are to show."""
    assert part.shape
    size, kind, normal = np.array(part.world_size), part.shape.kind, outward(parts, part)
    axis = int(np.argmax(np.abs(normal)))
    if is_revolved(parts, part):
        shaft, profile = axis_and_profile(parts, part)
        surface = lathe([[0, 0], *profile[:-1:2], profile[-1], [0, 1]], round(2 * np.pi / _RIM_STEP))
        edges = _surface_edges(
            Surface(apply(lathe_to_box(size, shaft), surface.vertices), surface.faces), size, spacing
        )
        radius = _INSCRIBED_SQUARE * np.interp(_CORE_HEIGHTS, *profile.T[::-1]).min()
        inset = _CORE_INSET if len(profile) > 2 else 0.0
        core = with_interval(
            0.5 + radius * (2 * _UNIT_BOX - 1), int(np.abs(shaft).argmax()), inset, 1 - inset
        )
        return edges, [core], 1
    if kind == "custom":
        return (
            [edge for piece in piece_surfaces(part) for edge in _surface_edges(piece, size, spacing)],
            [],
            _PIECE_CONFIDENCE,
        )
    if kind == "drawer" and part.parent:
        # Only the front fills the box: the tray behind it is narrower by an unknown amount.
        share = front_thickness(parts, part) / size[axis]
        front = with_interval(_UNIT_BOX, axis, *((0, share) if normal[axis] < 0 else (1 - share, 1)))
        return _box_edges(front, size, spacing), [front, with_interval(_TRAY_BOX, axis, 0, 1)], 1
    if kind == "body" and (base := base_height(parts, part) / size[2]):
        occluders = [with_interval(_UNIT_BOX, 2, base, 1)]
        segments = _box_edges(occluders[0], size, spacing)
        if part.shape.base == "plinth":
            occluders.append(with_interval(with_interval(_UNIT_BOX, 2, 0, base), 1, _TOE_ROOM, 1))
            segments += [
                edge for edge in _box_edges(occluders[1], size, spacing) if edge.ends[:, 2].min() == 0
            ]
        return segments, occluders, 1
    if kind in ("body", "panel", "box", "drawer"):
        return _box_edges(_UNIT_BOX, size, spacing), [_UNIT_BOX], 1
    return _box_edges(_UNIT_BOX, size, spacing), [], _RACK_CONFIDENCE if kind == "rack" else _OTHER_CONFIDENCE


def _box_edges(block: Array, size: Array, spacing: float) -> list[_Edge]:
    segments = []
    for axis in range(3):
        length = size[axis] * (block[1, axis] - block[0, axis])
        if length < spacing / _MIN_EDGE_DIVISOR:
            continue
        cuts = np.linspace(block[0, axis], block[1, axis], int(np.ceil(length / spacing)) + 1)
        for across in itertools.product(*np.delete(block, axis, 1).T):
            points = np.insert(np.tile(across, (len(cuts), 1)), axis, cuts, axis=1)
            segments += [_Edge(ends) for ends in np.stack([points[:-1], points[1:]], 1)]
    return segments


def _surface_edges(surface: Surface, size: Array, spacing: float) -> list[_Edge]:
    """Every edge of a faceted surface. Which of them show depends on the view."""
    points = surface.vertices
    sides: dict[tuple[int, int], tuple[Array, Array]] = {}
    for face in surface.faces:
        ring, following = points[face], points[[*face[1:], face[0]]]
        moments = ring.T @ following
        normal = unit((moments - moments.T)[[1, 2, 0], [2, 0, 1]])
        plane = np.array([*normal * size, -normal @ (ring[0] + size / 2)])
        sides |= dict.fromkeys(itertools.pairwise([*face, face[0]]), (normal, plane))
    edges = []
    for (a, b), (normal, plane) in sides.items():
        if a < b and (b, a) in sides:
            other, length = sides[b, a], float(np.linalg.norm(points[b] - points[a]))
            cuts = np.linspace(points[a], points[b], int(length / spacing) + 2) / size + 0.5
            style = (
                np.array([plane, other[1]]),
                bool(normal @ other[0] < _CREASE),
                _RIM_STEP if length < 2 * spacing else 0.0,
            )
            edges += [_Edge(cuts[k : k + 2], *style) for k in range(len(cuts) - 1)]
    return edges
