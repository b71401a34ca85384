"""Writes down a solved look: each property's track, the lights to add, and the sentences about them."""

import itertools
from typing import Any

import bpy
import numpy as np

from ....schemas.look import LookPlan
from ...blender.transactions.guard import Guard
from ...geometry.arrays import Array
from ...geometry.color import REC_709
from . import wording
from .balance import LightLevels
from .placing import LampPlace
from .reading import LightReading
from .roles import plain_world_color, settable, world_strengths
from .subject import ShotSubject
from .tracks import lamp_tracks, new_light, power_and_color, track

FAINTEST_NEW_LIGHT = 0.03
"""As a share of the key. A fainter light is not worth adding."""
UNNOTICEABLE_STOPS = 0.05


def make_plan(
    guard: Guard,
    subject: ShotSubject,
    reading: LightReading,
    places: dict[str, LampPlace],
    levels: LightLevels,
    accents: list[Any],
    kept: list[str],
) -> LookPlan:
    """`places` are by role. `accents` are the other lights that may change, and `kept` those that may not."""
    plan = LookPlan(seen=wording.describe_reading(reading), changed=[])
    gain = 2**-levels.exposure  # Whatever may change makes up for the lower exposure.
    for role, place in places.items():
        level = getattr(levels, role)
        if place.lamp:
            name = place.lamp.name
            plan.tracks += lamp_tracks(guard, place, level * gain, subject)
        elif level.max() >= FAINTEST_NEW_LIGHT * levels.key.max():
            name = _unused_name(f"Look {role.title()}")
            plan.added.append(new_light(name, place, level * gain, subject))
        else:
            continue
        plan.changed.append(
            wording.describe_lamp(name, role, place.azimuth, place.angle, level, added=not place.lamp)
        )
    _scale_accents(plan, guard, accents, levels.accents * gain)
    _set_world(plan, guard, levels.world * gain)
    if levels.exposure and (exposure := settable(guard, "exposure", kind="scene")):
        plan.tracks.append(track(exposure, [exposure.get() + levels.exposure]))
        plan.changed.append(f"The exposure is {wording.stops(1 / gain)}, to tone down light that must stay.")
    if kept:
        plan.changed.append(f"Locked, animated or out of scope, and so unchanged: {wording.names(kept)}.")
    if abs(places["key"].azimuth) < abs(reading.azimuth):
        plan.warnings.append("A wall is in the way, so the key is more frontal than the reference's.")
    if levels.excess:
        plan.warnings.append(
            "Light that a look cannot change, from locked lights or glowing materials, keeps the shadows "
            "brighter than the reference's: dim or unlock it, and run again."
        )
    return plan


def _unused_name(name: str) -> str:
    names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(name for name in names if name not in bpy.data.objects)


def _is_noticeable(factor: float) -> bool:
    return bool(abs(np.log2(max(factor, 1e-9))) > UNNOTICEABLE_STOPS)


def _scale_accents(plan: LookPlan, guard: Guard, accents: list[Any], factor: float) -> None:
    if accents and _is_noticeable(factor):
        refs = filter(None, (settable(guard, "light.energy", lamp) for lamp in accents))
        plan.tracks += [track(ref, [ref.get() * factor]) for ref in refs]
        plan.changed.append(
            f"The power of {wording.names([lamp.name for lamp in accents])} is {wording.stops(factor)}."
        )


def _set_world(plan: LookPlan, guard: Guard, level: Array) -> None:
    strengths, (power, color) = world_strengths(guard), power_and_color(level)
    if plain := plain_world_color(guard):
        before = strengths[0].get() * float(np.array(plain.get()) @ REC_709)
        plan.tracks += [track(strengths[0], [power]), track(plain, [color])]
        plan.changed.append(wording.describe_world(float(level @ REC_709) / max(before, 1e-9), level))
    elif strengths and _is_noticeable(power):
        plan.tracks += [track(ref, [ref.get() * power]) for ref in strengths]
        plan.changed.append(wording.describe_world(power, None))
