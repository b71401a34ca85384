"""Haze, which changes all of a program's materials, and shade, which depends on its sun."""

import numpy as np

from .....schemas.commands import Light
from ....geometry.arrays import Array
from ....geometry.transforms import aim, rodrigues, unit
from ...atmosphere import Flare, Haze
from ...library.lights import GROUP
from ...model import Component, Geometry, Placements
from ...noise import fbm
from ...placing import random_points
from ...regions import FlatRegion, Outline, area_vector
from ...registry import Distance, Hex, Length, Share, refuse
from ..pieces import Piece, Thing
from ..state import ProgramState
from .table import define

_LEAF = [(-0.5, 0, 0), (-0.2, -0.3, 0), (0.2, -0.3, 0), (0.5, 0, 0), (0.2, 0.3, 0), (-0.2, 0.3, 0)]
_LEAF_AREA = 0.42
_LEAVES_ACROSS = 4
"""A patch of shade."""
_OVERLAP = 4
"""How many leaves deep a patch is, on average, which leaves it a few flecks of light."""
_MOST_LEAVES = 40_000
"""Past this, leaves are made larger."""


@define(GROUP)
def haze(
    state: ProgramState, color: Hex, distance: Length, start: Distance = 0, flare: Flare | None = None
) -> None:
    """Fades the program's things to `color`, by half at `distance` from the camera. `flare` as in sky."""
    if distance <= start:
        raise refuse("haze(): `distance` must be beyond `start`.")
    state.haze = Haze(color, distance, start, flare)


@define(GROUP)
def dapple(
    state: ProgramState, region: Outline, coverage: Share = 0.6, size: Length = 1, distance: Length = 15
) -> Thing:
    """Shades a region, in patches `size` wide, by unseen leaves `distance` towards an earlier sun."""
    towards, seed = _towards_sun(state), state.next_seed()
    corners = state.to_world(region)
    area, rng = FlatRegion.of(corners), np.random.default_rng(seed)
    cover = _OVERLAP * area.area / _LEAF_AREA
    length = max(size / _LEAVES_ACROSS, np.sqrt(cover / _MOST_LEAVES))
    points = area.draped(area.to_world(random_points(area, int(cover / length**2) + 1, rng)))
    points = points[np.argsort(fbm(points / (2 * size), seed, 3))[: int(coverage * len(points)) + 1]]
    matrices = np.tile(np.eye(4), (len(points), 1, 1))
    matrices[:, :3, :3] = aim(area_vector(corners)) @ rodrigues(
        np.array([0, 0, 1]), rng.uniform(0, 2 * np.pi, len(points))
    )
    # At many depths, so that some shadows are sharper than others.
    matrices[:, :3, 3] = points + np.outer(rng.uniform(0.7, 1.3, len(points)), towards * distance)
    leaf = Geometry.from_faces(np.multiply(_LEAF, length), range(len(_LEAF)))
    piece = Piece(Component("Shade", leaf, copies=Placements(matrices)), np.eye(4), state.line, shadow="only")
    return state.add_pieces([piece])


def _towards_sun(state: ProgramState) -> Array:
    commands = (
        c for section in state.sections.values() for effect in section.effects for c in effect.commands
    )
    suns = [c for c in commands if isinstance(c, Light) and c.type == "SUN" and c.look_at]
    if not suns:
        raise refuse("dapple() needs a sun() or daylight() above it.")
    brightest = max(suns, key=lambda light: light.energy)
    return unit(np.subtract(brightest.location, brightest.look_at or 0))
