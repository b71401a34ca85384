"""Keeps the fit from undoing what the user's notes set differently from the target."""

import numpy as np

from ....schemas.fit import Departures
from ...geometry.arrays import Array
from ...vision.imaging import resize, size_of, sized
from .objective import FINE
from .protocol import FreeProperty, PropertyKey, RenderRequest, Stage
from .restricted_stage import restricted_stage

LEAST_SEEN = 0.05
"""The share of the target that must be unmasked to say how bright the masked part should be."""


def pinned(stage: Stage, departures: Departures) -> Stage:
    """Also holds whatever could make up for a pinned value, as surfaces' colours can for the light's."""
    pins, names = set(departures.pins), set(departures.leave)

    def free(key: PropertyKey, setting: FreeProperty) -> bool:
        obj = stage.scene_objects.get(key.name) if key.kind == "object" else None
        kind = obj.kind if obj else key.kind
        lights = kind in ("light", "world", "scene")
        held = {
            "colors": setting.color or kind == "material",
            "light": lights or kind == "material",
            "camera": kind == "camera",
            "placement": kind == "solid",
        }
        return not (any(held[pin] for pin in pins) or (key.kind == "material" and key.name in names))

    return restricted_stage(stage, free) if pins or names else stage


def mask_of(departures: Departures, size: tuple[int, int]) -> Array:
    mask = np.zeros(size[::-1], bool)
    for box in departures.masks:
        left, top, right, bottom = np.clip(box, 0, size * 2).round().astype(int)
        mask[top:bottom, left:right] = True
    return mask


def masked(image: Array, stage: Stage, departures: Departures) -> Array:
    """The 8-bit target, with the scene itself in the masks, as bright as the rest of the target asks."""
    size = size_of(image)
    mask = mask_of(departures, size)
    if not mask.any():
        return image
    color = resize(stage.render({}, RenderRequest(sized(size[0] / size[1], FINE.width))).color, size)
    if (~mask).mean() > LEAST_SEEN:
        wanted, shown = stage.view.invert(image)[0][~mask], np.minimum(color[~mask], stage.view.white)
        color *= wanted.mean() / max(shown.mean(), 1e-6)
    result = image.copy()
    result[mask] = (255 * stage.view(color[mask])).round()
    return result
