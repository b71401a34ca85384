"""Makes Cycles look like EEVEE, so that little is left for a real EEVEE render to correct."""

from typing import Any

import numpy as np

from ...geometry.arrays import Array
from .overrides import Overrides


def imitate_light_paths(scene: Any, objects: list[Any], overrides: Overrides) -> None:
    overrides.set(scene.cycles, film_exposure=1)
    if scene.eevee.use_raytracing:
        return
    # Without ray tracing EEVEE has no bounced light, and nothing stands between a surface and the world.
    for obj in objects:
        if obj.type != "LIGHT":
            overrides.set(obj, visible_diffuse=False, visible_glossy=False)
    if scene.world:
        overrides.set(scene.world.cycles_visibility, shadow=False)


def imitate_reach(scene: Any, passes: dict[str, Array], groups: dict[str, str]) -> None:
    """EEVEE fades each light out towards the distance at which it falls below the scene's threshold."""
    before = passes["Combined"].copy()
    for name, group in groups.items():
        obj = scene.objects.get(name)
        if obj is None or obj.data.type == "SUN":
            continue
        light = obj.data
        reach_squared = max(light.color) * abs(light.energy) / 100 / max(scene.eevee.light_threshold, 1e-16)
        if light.use_custom_distance:
            reach_squared = light.cutoff_distance**2
        offsets = passes["Position"] - np.array(obj.matrix_world.translation, np.float32)
        share = (offsets**2).sum(axis=-1, keepdims=True) / max(reach_squared, 1e-9)
        lost = passes[f"Combined_{group}"] * (1 - (1 - np.minimum(share, 1) ** 2) ** 2)
        passes[f"Combined_{group}"] -= lost
        passes["Combined"] -= lost
    passes["DiffDir"] *= (passes["Combined"] + 1e-6) / (before + 1e-6)
