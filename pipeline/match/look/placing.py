"""Where a light goes: around the subject, at a distance from which nothing blocks it."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...blender import space
from ...blender.fit_stage.overrides import Overrides
from ...geometry.arrays import Array
from ...geometry.transforms import aim
from .subject import ShotSubject

# Distances are in radii of the subject's frame.
NEAREST = 1.2
CLEARANCE = 0.85
"""A light stands at most this share of the way to an obstacle."""
RISES, SWINGS = (0, 12, 25, -15), (1, 0.75, 0.5, 0.25)
"""To clear a wall a light may rise by these degrees, and then keep only these shares of its azimuth."""
ELEVATION_LIMITS = (10.0, 80.0)
FARTHEST_AREA = 300.0
"""In the scene's units. A new light that would stand further off, as over a landscape, is a sun."""
RETREATS = ((1, 1), (1, 0.8), (1.4, 1), (1.4, 0.8), (1, 0.6), (2, 1), (2, 0.6), (3, 0.8), (1, 0.4))
"""Factors on a light's distance and width that are tried in turn, until it is out of the camera's view."""
SPOT_COVER = 2.0
"""A spot's cone is opened until it covers this many radii."""
WATTS = {"AREA": math.pi**2, "POINT": 4 * math.pi**2, "SPOT": 4 * math.pi**2, "SUN": math.pi}
"""What makes a white surface show 1, one unit away from each type of light."""


@dataclass(frozen=True)
class LampPlace:
    lamp: Any
    """The user's light that goes there. None stands for a new one."""
    azimuth: float
    elevation: float
    distance: float
    angle: float
    """Its width in degrees, as the subject sees it."""

    @property
    def type(self) -> Literal["AREA", "POINT", "SPOT", "SUN"]:
        if self.lamp:
            return self.lamp.data.type
        return "AREA" if self.distance < FARTHEST_AREA else "SUN"

    @property
    def energy(self) -> float:
        """With which a white surface at the subject shows about 1."""
        return WATTS[self.type] * (1 if self.type == "SUN" else self.distance**2)

    def position(self, subject: ShotSubject) -> Array:
        return subject.center + self.distance * subject.towards(self.azimuth, self.elevation)

    def shape(self, subject: ShotSubject) -> dict[str, float]:
        """Its sizes as `set` names them. A rectangle keeps its proportions."""
        if self.type == "SUN":
            return {"light.size": self.angle}
        width = 2 * self.distance * math.tan(math.radians(self.angle) / 2)
        if self.lamp is None:
            return {"light.size": width}
        data, scale = self.lamp.data, self.lamp.matrix_world.to_scale()
        if self.type == "AREA":
            width /= math.sqrt(abs(scale.x * scale.y)) or 1
            if data.shape in ("SQUARE", "DISK"):
                return {"light.size": width}
            stretch = math.sqrt(max(data.size, 1e-6) / max(data.size_y, 1e-6))
            return {"light.size": width * stretch, "light.size_y": width / stretch}
        if self.type == "POINT":
            return {"light.size": width / 2}
        cone = max(2 * math.atan(SPOT_COVER * subject.radius / self.distance), data.spot_size)
        return {"light.size": width / 2, "light.spot_angle": math.degrees(cone)}


def unblocked(
    scene: Any, depsgraph: Any, place: LampPlace, subject: ShotSubject, own_space: float
) -> LampPlace:
    """The nearest place with room for a light. What is within `own_space` radii is the subject itself."""

    def room_at(azimuth: float, elevation: float) -> float:
        towards = subject.towards(azimuth, elevation)
        hits = space.hits(scene, depsgraph, subject.center + own_space * subject.radius * towards, towards)
        distances = (math.dist(point, subject.center) for obj, point, _ in hits if obj.visible_shadow)
        return CLEARANCE * next(distances, math.inf)

    ways = [
        (place.azimuth * swing, float(np.clip(place.elevation + rise, *ELEVATION_LIMITS)))
        for swing, rise in product(SWINGS, RISES)
    ]
    azimuth, elevation = max(ways, key=lambda way: min(room_at(*way), NEAREST * subject.radius))
    room = room_at(azimuth, elevation)
    lamp = None if place.type == "SUN" and room < math.inf else place.lamp  # A sun cannot come nearer.
    return _out_of_view(
        LampPlace(lamp, azimuth, elevation, min(place.distance, room), place.angle), subject, room
    )


def _out_of_view(place: LampPlace, subject: ShotSubject, room: float) -> LampPlace:
    """Cycles shades what it sees through an area light a little differently, which shows as an edge."""
    if place.type != "AREA":
        return place
    plane = aim(subject.towards(place.azimuth, place.elevation))[:, :2]
    square = (np.indices((13, 13)).reshape(2, -1).T / 12 - 0.5) @ plane.T
    scale = max(place.lamp.matrix_world.to_scale()[:2]) if place.lamp else 1
    for further, narrower in RETREATS:
        moved = replace(place, distance=min(place.distance * further, room), angle=place.angle * narrower)
        side = 1.2 * scale * max(moved.shape(subject).values())  # With a margin for its roll.
        if not subject.in_view(moved.position(subject) + side * square):
            break
    return moved


def stand_in(scene: Any, place: LampPlace, subject: ShotSubject, overrides: Overrides) -> Any:
    """A white light at a place, until `overrides` is closed. It has the nodes and settings of the user's."""
    data: Any = place.lamp.data.copy() if place.lamp else bpy.data.lights.new("Trial", place.type)
    overrides.callback(bpy.data.lights.remove, data)
    data.animation_data_clear()
    data.energy, data.color = place.energy, (1, 1, 1)
    shape = place.shape(subject)
    if place.type == "AREA":
        data.size, data.size_y = shape["light.size"], shape.get("light.size_y", data.size_y)
    elif place.type == "SUN":
        data.angle = math.radians(shape["light.size"])
    else:
        data.shadow_soft_size = shape["light.size"]
    if place.type == "SPOT":
        data.spot_size = math.radians(shape["light.spot_angle"])
    obj: Any = bpy.data.objects.new("Trial", data)
    overrides.callback(bpy.data.objects.remove, obj)
    scene.collection.objects.link(obj)
    turn = Vector(subject.towards(place.azimuth, place.elevation).tolist()).to_track_quat("Z", "Y")
    scale = place.lamp.matrix_world.to_scale() if place.lamp else None
    obj.matrix_world = Matrix.LocRotScale(place.position(subject).tolist(), turn, scale)
    if place.lamp:
        obj.visible_diffuse, obj.visible_glossy = place.lamp.visible_diffuse, place.lamp.visible_glossy
    return obj
