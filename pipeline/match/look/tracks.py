"""Turns a light's new place and level into values at each strength. A light swings around the subject."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Euler, Matrix

from ....schemas.commands import Light
from ....schemas.look import LookTrack
from ...blender import space
from ...blender.transactions.guard import Guard
from ...blender.transactions.property_ref import PropertyRef
from ...geometry.arrays import Array
from ...geometry.transforms import from_rotation_vector, rotation_about, rotation_between, unit
from .placing import LampPlace
from .roles import direction_of, settable
from .subject import ShotSubject

STEPS = np.linspace(0, 1, 21)


def track(ref: PropertyRef, values: Sequence[Any]) -> LookTrack:
    """`values` follow the property's own, at even steps."""
    rows = [np.atleast_1d(np.array(value, float)).tolist() for value in (ref.get(), *values)]
    return LookTrack(**ref.property.model_dump(), values=rows)


def power_and_color(level: Array) -> tuple[float, list[float]]:
    """A level for each channel as a factor, and a colour whose strongest channel is 1."""
    power = max(float(level.max()), 1e-9)
    return power, (level / power).tolist()


def new_light(name: str, place: LampPlace, level: Array, subject: ShotSubject) -> Light:
    power, color = power_and_color(level)
    return Light(
        name=name,
        type=place.type,
        location=place.position(subject).tolist(),
        look_at=subject.center.tolist(),
        energy=power * place.energy,
        color=color,
        size=place.shape(subject)["light.size"],
    )


def lamp_tracks(guard: Guard, place: LampPlace, level: Array, subject: ShotSubject) -> list[LookTrack]:
    """Between the two ends, the light on the subject and the light's apparent size change evenly."""
    lamp, steps, (power, color) = place.lamp, STEPS[1:], power_and_color(level)
    distance = max(float(np.linalg.norm(direction_of(lamp, subject))), 1e-6)
    distances = distance * (place.distance / distance) ** steps
    growth = np.ones_like(steps) if place.type == "SUN" else distances / distance

    def eased(before: float, after: float, exponent: int) -> Array:
        return (before + steps * (after / growth[-1] ** exponent - before)) * growth**exponent

    locations, rotations = _orbit(place, subject, distances)
    wanted: dict[str, Any] = {
        "light.energy": eased(lamp.data.energy, power * place.energy, 2),
        "light.color": [color],
        "location": None if place.type == "SUN" else locations,
        "rotation": rotations,
    }
    for name, size in place.shape(subject).items():
        ref = settable(guard, name, lamp)
        wanted[name] = ref and eased(ref.get(), size, 0 if name == "light.spot_angle" else 1)
    refs = {name: settable(guard, name, lamp) for name, values in wanted.items() if values is not None}
    return [track(ref, list(wanted[name])) for name, ref in refs.items() if ref]


def _orbit(place: LampPlace, subject: ShotSubject, distances: Array) -> tuple[list[Array], list[Array]]:
    """Locations and rotations in the light's own terms. It keeps its roll, and turns to face the subject."""
    lamp = place.lamp
    start = unit(direction_of(lamp, subject))
    azimuth, elevation = subject.bearing(start)
    # By way of the camera's side, since the backdrop is on the other.
    swing, rise = place.azimuth - azimuth, place.elevation - elevation
    world, to_local = np.array(lamp.matrix_world), np.linalg.pinv(np.array(space.moving_space(lamp)))
    aim = rotation_between(unit(world[:3, 2]), start)
    level_axis = np.cross(subject.towards(azimuth, 0), (0, 0, 1))
    order = lamp.rotation_mode if len(lamp.rotation_mode) == 3 else "XYZ"
    euler = Euler(lamp.rotation_euler, order) if order == lamp.rotation_mode else lamp.matrix_basis.to_euler()
    locations, rotations = [], []
    for step, distance in zip(STEPS[1:], distances, strict=True):
        turn = rotation_about((0, 0, 1), step * swing) @ rotation_about(level_axis, step * rise)
        locations.append((to_local @ [*(subject.center + distance * turn @ start), 1])[:3])
        basis = (
            to_local[:3, :3] @ turn @ from_rotation_vector(step * aim) @ world[:3, :3] * np.sign(lamp.scale)
        )
        euler = Matrix(basis.tolist()).normalized().to_euler(order, euler)
        rotations.append(np.degrees(euler[:]))
    return locations, rotations
