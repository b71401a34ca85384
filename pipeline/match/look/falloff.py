"""Places the key so that the backdrop fades across the frame as the reference's ground does.

A near light makes a pool, and a far one lights evenly. The backdrop's direct light is computed for many
places at once, with and without a rim light's pool, and the places are averaged by how well they agree.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...geometry.arrays import Array
from ...geometry.color import REC_709
from ...vision.imaging import nearest, resize
from ..fit.protocol import Frame
from .cast_shadows import directions
from .key_direction import SHADOW_WEIGHT
from .reading import LightReading
from .subject import ShotSubject

GRID = (16, 12)
# Distances are in radii of the subject's frame, and angles in degrees.
DISTANCES = (1.4, 1.8, 2.3, 3.0, 4.2, 7.0, 12.0)
USUAL_DISTANCE, DISTANCE_SPREAD = 2.8, 0.8
TURNS, RISES = (-30, -15, 0, 15, 30), (-14, 0, 14)
TURN_SPREAD, RISE_SPREAD = 18.0, 11.0
LOWEST = 15.0
RIM_AZIMUTH, RIM_ELEVATION, RIM_DISTANCE, RIM_ANGLE = 145.0, 30.0, 2.0, 15.0
RIMS = (0, -0.3, 0.3, -0.6, 0.6)
"""Of a rim light's power over the key's; negative on the left."""
RIM_PENALTY, NEW_LIGHT_PENALTY = 1.3, 2.0
"""In log likelihood. The user's key gives way to an area light only for a clearly better pool."""
EVIDENCE = 12.0
"""The log likelihood that is gained by dividing the miss by e."""
LEAST_MISS = 0.03
LARGEST_GAP = 0.4
"""In log brightness. A larger difference is a change of surface."""


@dataclass(frozen=True)
class KeyPlacement:
    azimuth: float
    elevation: float
    distance: float
    needs_area: bool
    """Whether only an area light makes the reference's pool."""
    rim: float


def place_key(frame: Frame, subject: ShotSubject, reading: LightReading, own_type: str) -> KeyPlacement:
    """`own_type` is that of the scene's key light."""
    points = (nearest(frame.position, GRID) - subject.center) @ subject.axes / subject.radius
    normals = nearest(frame.normal, GRID) @ subject.axes
    turn, rise, distance = np.array(list(product(TURNS, RISES, DISTANCES))).T
    elevation = np.maximum(reading.elevation + rise, LOWEST)
    towards = directions(reading.azimuth + turn, elevation)
    types = list(dict.fromkeys([own_type, "AREA"]))
    keys = np.array([_direct_light(points, normals, towards, distance, kind) for kind in types])
    behind = directions(np.copysign(RIM_AZIMUTH, RIMS), np.full(len(RIMS), RIM_ELEVATION))
    rims = _direct_light(points, normals, behind, np.full(len(RIMS), RIM_DISTANCE), "AREA")
    rims = (rims * np.abs(RIMS)[:, None, None])[:, None, None]
    fill = float(reading.fill @ REC_709)
    ambient = towards[:, 2] * fill / (1 - fill)
    ambient = np.maximum(ambient - (np.abs(RIMS) * behind[:, 2])[:, None, None], 0.3 * ambient)
    misses = _misses(np.log(keys + rims + ambient[..., None, None]), subject, reading)  # [rim, type, place]
    odds = -EVIDENCE * reading.picture.plainness * np.log(misses + LEAST_MISS)
    odds -= 0.5 * ((turn / TURN_SPREAD) ** 2 + (rise / RISE_SPREAD) ** 2)
    odds -= 0.5 * (np.log(distance / USUAL_DISTANCE) / DISTANCE_SPREAD) ** 2
    backlights = np.maximum([reading.backlights[rim > 0] for rim in RIMS[1:]], 0)
    odds[1:] += (reading.picture.plainness * SHADOW_WEIGHT * backlights**2 - RIM_PENALTY)[:, None, None]
    odds[np.array(RIMS) * reading.azimuth > 0] -= RIM_PENALTY  # A rim is usually opposite the key.
    odds[:, 1:] -= NEW_LIGHT_PENALTY
    chances = np.exp(odds - odds.max())
    kind = int(chances.sum(axis=(0, 2)).argmax())
    chances = chances[:, kind] / chances[:, kind].sum()
    places, rim_chances = chances.sum(axis=0), chances.sum(axis=1)
    return KeyPlacement(
        azimuth=float(np.clip(reading.azimuth + places @ turn, -180, 180)),
        elevation=float(places @ elevation),
        distance=float(1 / (places @ (1 / distance))),
        needs_area=kind > 0,
        rim=reading.rim or (float(rim_chances @ RIMS) if rim_chances[0] < 0.5 else 0.0),
    )


def _direct_light(points: Array, normals: Array, towards: Array, distances: Array, kind: str) -> Array:
    """[light, row, column]: what each light gives, if it gives 1 at the subject."""
    towards, distances = towards[:, None, None], distances[:, None, None, None]
    rays = towards if kind == "SUN" else towards - points / distances
    length = np.linalg.norm(rays, axis=-1) + 1e-6
    light = np.maximum((rays * normals).sum(axis=-1), 0) / length**3
    return light * np.maximum((rays * towards).sum(axis=-1), 0) / length if kind == "AREA" else light


def _misses(predicted: Array, subject: ShotSubject, reading: LightReading) -> Array:
    """Rows are compared apart, since a wall or a horizon may lie anywhere in the reference."""
    weights = nearest(subject.backdrop, GRID) * resize(reading.picture.ground, GRID) + 1e-9
    gaps = predicted - resize(reading.picture.lit @ REC_709, GRID)
    rows = (gaps * weights).sum(axis=-1) / weights.sum(axis=-1)
    across = (np.minimum(np.abs(gaps - rows[..., None]), LARGEST_GAP) * weights).sum(axis=(-2, -1))
    pairs = np.minimum(weights.sum(axis=-1)[1:], weights.sum(axis=-1)[:-1])
    down = np.minimum(np.abs(np.diff(rows)), LARGEST_GAP / 2) @ pairs
    return (across + down) / (weights.sum() + 1)
