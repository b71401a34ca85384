"""The edges that a photo of the parts should show, as short strokes, and which of them are hidden."""

import itertools
from dataclasses import dataclass

import numpy as np

from ...schemas.parts import Part, Parts
from ..parts.boxes import SIGNS, Array, spliced
from ..parts.openings import base_height, front_thickness
from ..parts.recipes import with_shapes
from ..parts.roles import outward
from . import camera
from .layout import Layout

_WHOLE = np.array([[0.0] * 3, [1.0] * 3])
_STROKES_ACROSS = 22  # the object's diagonal
_RIM_STEP = np.pi / 12
_TOE_ROOM = 0.09  # of the depth
_SMALLEST = 0.12  # of the diagonal; smaller parts' edges are lost among the details


@dataclass(frozen=True)
class Strokes:
    """Those that are in sight, in the image."""

    blends: Array
    """Each one's middle as a weighted sum of corners."""
    points: Array
    tangents: Array
    lengths: Array
    """Discounted where a part may well not have that edge."""
    bends: Array
    """How far the edge turns along the stroke, in radians."""


class Wireframe:
    """Positions within a part are shares of its box, so that they follow it as it is resized."""

    def __init__(self, layout: Layout, *, raised: bool = False) -> None:
        """A `raised` body stands on the feet or the plinth of its recipe, rather than filling its box."""
        self._layout = layout
        shaped = with_shapes(layout.given)
        assert shaped.root.shape
        self.may_be_raised = shaped.root.shape.base in ("feet", "plinth")
        if not raised:
            shaped.root.shape.base = "flat"
        strokes, solids = [], []
        for index, part in enumerate(shaped.subtree()):
            if index and max(part.world_size) < _SMALLEST * layout.size:
                continue
            pairs, blocks, trust = _drawn(shaped, part, layout.size / _STROKES_ACROSS)
            strokes += [(index, pair, trust) for pair in pairs]
            solids += [(index, block) for block in blocks]
        self._parts, ends, self._trust = map(np.array, zip(*strokes, strict=True))
        self._bends = _RIM_STEP * (np.ptp(ends, axis=1).astype(bool).sum(1) > 1)
        self.drawn = sorted(set(self._parts.tolist()))
        self._owners = np.array([index for index, _ in solids], int)
        self._blocks = np.array([block for _, block in solids]).reshape(-1, 2, 3)
        blends = np.zeros((2, len(ends), len(layout.parts), 8))
        shares = np.where(SIGNS > 0, ends[:, :, None], 1 - ends[:, :, None]).prod(-1)
        blends[:, np.arange(len(ends)), self._parts] = shares.swapaxes(0, 1)
        self._ends = blends.reshape(2, len(ends), -1)
        self._middles = self._ends.mean(0)

    def seen(self, state: Array, projected: Array) -> Strokes:
        """`projected` holds the corners' homogeneous image points."""
        shown = np.flatnonzero(~self._hidden(state))
        first, second = camera.divided((self._ends @ projected)[:, shown])
        lengths = np.hypot(*(second - first).T) + 1e-9
        blends = self._middles[shown]
        return Strokes(
            blends,
            camera.divided(blends @ projected),
            (second - first) / lengths[:, None],
            np.minimum(lengths, camera.FRAME / 8) * self._trust[shown],
            self._bends[shown],
        )

    def _hidden(self, state: Array) -> Array:
        layout, owners = self._layout, self._owners
        axes, origins = (values[0, owners] for values in layout.frames(state[None]))
        faces = state[layout.faces[owners]]
        bounds = faces[:, :1] + self._blocks * (faces[:, 1:] - faces[:, :1])
        # Shrunk a little, so that a box hides neither its own edges nor those that are flush with it.
        margin = np.minimum(0.002 * layout.size, 0.1 * (bounds[:, 1] - bounds[:, 0]))
        eye = camera.eye_of(state[: camera.COUNT])
        rays = axes.swapaxes(1, 2) @ (self._middles @ layout.corners(state[None])[0] - eye).T
        start, inverse = ((eye - origins)[:, None] @ axes)[:, 0], 1 / (rays + 1e-12)
        low = (bounds[:, 0] + margin - start)[..., None] * inverse
        high = (bounds[:, 1] - margin - start)[..., None] * inverse
        enters, leaves = np.minimum(low, high).max(1), np.maximum(low, high).min(1)
        return ((enters < leaves) & (enters < 1)).any(0)


def _drawn(parts: Parts, part: Part, spacing: float) -> tuple[list[Array], list[Array], float]:
    """A part's strokes, the blocks with which it hides others, and how likely its edges are to show."""
    assert part.shape
    size, kind, normal = np.array(part.world_size), part.shape.kind, outward(parts, part)
    axis = int(np.argmax(np.abs(normal)))
    if part.shape.round or kind in ("drum", "knob", "cylinder"):
        axis = 2 if kind == "body" else axis
        core = spliced(0.14 + 0.72 * _WHOLE, axis, 0, 1)
        return _rims(axis), [core], 1
    if kind == "drawer" and part.parent:
        # Only the front fills the box: the tray behind it is narrower by an unknown amount.
        share = front_thickness(parts, part) / size[axis]
        front = spliced(_WHOLE, axis, *((0, share) if normal[axis] < 0 else (1 - share, 1)))
        return _box_edges(front, size, spacing), [front, spliced(0.06 + 0.88 * _WHOLE, axis, 0, 1)], 1
    if kind == "body" and (base := base_height(parts, part) / size[2]):
        blocks = [spliced(_WHOLE, 2, base, 1)]
        strokes = _box_edges(blocks[0], size, spacing)
        if part.shape.base == "plinth":
            blocks.append(spliced(spliced(_WHOLE, 2, 0, base), 1, _TOE_ROOM, 1))
            strokes += [ends for ends in _box_edges(blocks[1], size, spacing) if ends[:, 2].min() == 0]
        return strokes, blocks, 1
    if kind in ("body", "panel", "box", "drawer"):
        return _box_edges(_WHOLE, size, spacing), [_WHOLE], 1
    return _box_edges(_WHOLE, size, spacing), [], 0.4 if kind == "rack" else 0.15


def _box_edges(block: Array, size: Array, spacing: float) -> list[Array]:
    strokes = []
    for axis in range(3):
        length = size[axis] * (block[1, axis] - block[0, axis])
        if length < spacing / 3:
            continue
        cuts = np.linspace(block[0, axis], block[1, axis], int(np.ceil(length / spacing)) + 1)
        for across in itertools.product(*np.delete(block, axis, 1).T):
            points = np.insert(np.tile(across, (len(cuts), 1)), axis, cuts, axis=1)
            strokes += list(np.stack([points[:-1], points[1:]], 1))
    return strokes


def _rims(axis: int) -> list[Array]:
    angles = np.arange(0, 2 * np.pi + 1e-6, _RIM_STEP)
    circle = 0.5 + np.c_[np.cos(angles), np.sin(angles)] / 2
    rims = [np.insert(circle, axis, end, axis=1) for end in (0, 1)]
    return [pair for rim in rims for pair in np.stack([rim[:-1], rim[1:]], 1)]
