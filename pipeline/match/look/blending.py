"""A look's commands at any strength. The user's Blender runs this while a slider is dragged."""

import numpy as np

from ....schemas.commands import Light, Set
from ....schemas.look import LookPlan, LookTrack

PLAN = "look.json"
"""In the run's folder."""


def commands_at(plan: LookPlan, strength: float) -> list[Set | Light]:
    """For the scene as it was found."""
    if strength == 0:
        return []
    added = [light.model_copy(update={"energy": light.energy * strength}) for light in plan.added]
    return [*(_set(track, strength) for track in plan.tracks), *added]


def adjustments_to(plan: LookPlan, strength: float) -> list[Set]:
    """For a scene that has the look's lights already."""
    added = [
        Set(name=light.name, property="light.energy", value=light.energy * strength) for light in plan.added
    ]
    return [*(_set(track, strength) for track in plan.tracks), *added]


def _set(track: LookTrack, strength: float) -> Set:
    steps = np.linspace(0, 1, len(track.values))
    value = [float(np.interp(strength, steps, component)) for component in zip(*track.values, strict=True)]
    return Set(
        kind=track.kind, name=track.name, property=track.property, value=value if value[1:] else value[0]
    )
